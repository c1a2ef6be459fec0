"""Read any kind's prompt, and vary a case for a probe or a retry. What is expected stays the same."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from families.family import Answer, Case, Family, Request, Terms
from families.kinds.schemas import describe_answer, description_in, without_label_list
from families.prompts import images_in, text_of
from judges import Outcome, Verdict, drop_reasoning
from judges.repair.wording import fold

_NOTHING_ELSE = "Write nothing before or after it, and no code fence."


def with_note(case: Case, note: str) -> Case:
    """Add a text after the case's prompt."""
    prompt = case.material["prompt"]
    return _with(case, prompt=f"{prompt}\n\n{note}" if isinstance(prompt, str) else [*prompt, note])


def reminded(case: Case) -> Case:
    """Say the form of a `fields` answer again, last of all."""
    form = description_in(case.material.get("system", "")) or describe_answer(case.material.get("schema"), ())
    return with_note(case, f"{form}\n{_NOTHING_ELSE}")


def constrained(case: Case) -> Case:
    return _with(case, constrained=True)


def held_to(request: Request, labels: Collection[str]) -> Request:
    """Narrow a plain answer's closed list to these labels and null, and no longer spell the list out."""
    assert request.schema
    kept = {fold(label) for label in (*labels, "null")}
    messages = [
        {**message, "content": without_label_list(message["content"])} if message["role"] == "system" else message
        for message in request.messages
    ]
    narrowed = [label for label in request.schema["enum"] if fold(label) in kept]
    return replace(request, messages=messages, schema={**request.schema, "enum": narrowed})


def images_first(case: Case) -> Case:
    prompt = case.material["prompt"]
    return _with(case, prompt=sorted(prompt, key=lambda part: isinstance(part, str))) if images_in(prompt) else case


def mentions(case: Case, text: str) -> bool:
    contents = [case.material.get("system", ""), *(turn["content"] for turn in earlier_turns_of(case)), prompt_of(case)]
    return any(text in text_of(content) for content in contents)


def reworded(case: Case, old: str, new: str) -> Case:
    def changed(part: object) -> object:
        if isinstance(part, list):
            return list(map(changed, part))
        return part.replace(old, new) if isinstance(part, str) else part

    if turns := earlier_turns_of(case):
        case = _with(case, earlier_turns=[{**turn, "content": changed(turn["content"])} for turn in turns])
    return _with(case, **{name: changed(case.material[name]) for name in ("system", "prompt") if name in case.material})


def prompt_of(case: Case) -> Any:
    """Give the prompt as `families.prompts` describes it."""
    return case.material.get("prompt", "")


def earlier_turns_of(case: Case) -> Sequence[Mapping[str, Any]]:
    """Give the messages before the prompt. The first may be the conversation's own system prompt."""
    return case.material.get("earlier_turns", ())  # type: ignore[no-any-return]


def conversation_text(case: Case) -> str:
    """Give the prompt for a person to read, after any earlier turns."""
    turns, prompt = earlier_turns_of(case), text_of(prompt_of(case), "[image]")
    earlier = [f"[{turn['role']}] {text_of(turn['content'], '[image]')}" for turn in turns]
    return "\n\n".join([*earlier, f"[user] {prompt}"]) if turns else prompt


def emptied(case: Case) -> Case:
    """Keep only what stands around a conversation."""
    return _with(case, earlier_turns=earlier_turns_of(case)[: int(case.material.get("shared_turns", 0))], prompt="")


def question_of(case: Case) -> Any:
    """Give what tells it from other cases. "Yes, please" asks something else in each conversation."""
    turns = earlier_turns_of(case)
    return [*turns, prompt_of(case)] if turns else prompt_of(case)


def instructions_of(case: Case) -> str:
    return _without_form(str(case.material.get("system", "")))


@lru_cache(16)
def _without_form(system: str) -> str:
    return system.removesuffix(description_in(system)).strip()


def form_of(case: Case) -> str:
    """Give what the model is told of the answer's form."""
    return " ".join(description_in(str(case.material.get("system", ""))).split())


def instructed(case: Case, instructions: str) -> Case:
    """Put the instructions before the system message of a case that has none of its own."""
    return _with(case, system="\n\n".join(filter(None, (instructions, case.material.get("system")))))


def budget_of(terms: Terms, case: Case) -> int:
    return int(case.material.get("max_output_tokens", terms.max_output_tokens))


def has_schema(case: Case) -> bool:
    return "schema" in case.material


def images_named(material: Mapping[str, Any]) -> list[str]:
    contents = [*(turn["content"] for turn in material.get("earlier_turns", ())), material.get("prompt", "")]
    images = [name for content in contents for name in images_in(content)]
    return images + [material[name] for name in ("database",) if name in material]


def images_by_content(case: Case) -> dict[str, str]:
    """Give the name that each of its images would have if it were read from a file."""
    return {name: hashlib.sha256(load()).hexdigest() for name, load in case.images.items()}


def with_images_renamed(case: Case, names: Mapping[str, str]) -> Case:
    def renamed(content: Any) -> Any:
        if isinstance(content, str):
            return content
        return [
            part if isinstance(part, str) else {**part, "image": names.get(part["image"], part["image"])}
            for part in content
        ]

    if names.keys().isdisjoint(case.images):
        return case
    if turns := earlier_turns_of(case):
        case = _with(case, earlier_turns=[{**turn, "content": renamed(turn["content"])} for turn in turns])
    images = {names.get(name, name): load for name, load in case.images.items()}
    return replace(_with(case, prompt=renamed(prompt_of(case))), images=images)


def with_budget(family: Family, tokens: int) -> Family:
    cases = [_with(case, max_output_tokens=tokens) for case in family.cases]
    return Family(family.terms.model_copy(update={"max_output_tokens": tokens}), cases)


def feedback_on(answer: Answer, verdict: Verdict) -> str:
    """Tell a retry what someone could say who has run the answer but does not know the right one."""
    if answer.cut_off:
        return "An earlier reply to this was too long, and was cut off. Answer again, more briefly."
    if verdict.outcome is not Outcome.INCORRECT:
        problem = f"could not be used: {verdict.reason}"
    elif verdict.stage:
        problem = f"failed at the stage {verdict.stage}: {verdict.reason.rstrip('.')}"
    else:
        problem = "is wrong"  # the reason would give the answer away
    if answer.effects:
        return (
            f"An earlier attempt at this {problem.replace('is wrong', 'went wrong')}. The folder is as it was before."
        )
    said = (drop_reasoning(answer.content) or "").strip()
    quoted = f"An earlier reply to this was:\n{said}\n\nIt" if said else "An earlier reply to this"
    return f"{quoted} {problem}. Answer again, in the form that was asked for."


def _with(case: Case, **material: object) -> Case:
    return replace(case, material={**case.material, **material})


def variant_name(family: str, variant: str) -> str:
    """Name the family under which a probe asks a variant. It is for display, and nothing takes it apart."""
    return f"{family}:{variant}"


def without_needless_budget(terms: Terms, case: Case) -> Case:
    """Leave its output budget to the family, where the two are the same."""
    if budget_of(terms, case) != terms.max_output_tokens:
        return case
    return replace(case, material={name: part for name, part in case.material.items() if name != "max_output_tokens"})
