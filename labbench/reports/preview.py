"""What a model will see of a family, how long that is, and whether there is enough of it."""

from pydantic import BaseModel

from families import Family, doubts_about, images_in, kind_of, suggest, text_of
from labbench.errors import NotFoundError
from labbench.reports.printable import Printable
from labbench.reports.statistics import wilson_interval
from labbench.reports.transcript import Message
from labbench.yardstick import YARDSTICK, rough_tokens, yardstick_tokens

_ENOUGH_CASES = 100


class Tokens(BaseModel):
    counted_by: str
    total: int
    longest_prompt: int
    longest_answer: int
    images: int


class Example(BaseModel):
    id: str
    messages: list[Message]
    expected: Printable


class Preview(BaseModel):
    example: Example
    tokens: Tokens
    warnings: list[str]


def preview(family: Family, case_id: str | None) -> Preview:
    terms, kind = family.terms, kind_of(family.terms.kind)
    by_id = {case.id: case for case in family.cases}
    if case_id is not None and case_id not in by_id:
        raise NotFoundError(f"{family.name} has no case {case_id!r}. {suggest(case_id, by_id)}")
    requests = {case.id: next(kind.converse(terms, case)) for case in family.cases}
    contents = [[message["content"] for message in request.messages] for request in requests.values()]
    prompts = [_count("\n\n".join(map(text_of, each))) for each in contents]
    answers = {case.id: _count(kind.reference(case)[0].text) for case in family.cases}
    shown = by_id[case_id] if case_id else family.cases[0]
    warnings = doubts_about(family)
    if tight := [name for name, tokens in answers.items() if tokens > requests[name].max_output_tokens]:
        warnings.append(
            f"The expected answer of {tight[0]} takes about {answers[tight[0]]:,} tokens, which is more than a reply "
            "may have. Raise max_output_tokens."
        )
    if len(by_id) < _ENOUGH_CASES and not (terms.depths or terms.length_tokens):
        low, high = wilson_interval(float(terms.threshold) / 100, len(by_id))
        warnings.append(
            f"Too few cases to settle a close result: with {len(by_id)}, a model that scores {terms.threshold:g} could "
            f"truly be anywhere from {100 * low:.0f} to {100 * high:.0f}. Aim for {_ENOUGH_CASES}."
        )
    return Preview(
        example=Example.model_validate(
            {"id": shown.id, "messages": requests[shown.id].messages, "expected": kind.expected(shown)}
        ),
        tokens=Tokens(
            counted_by="an estimate from characters" if yardstick_tokens("") is None else YARDSTICK,
            total=sum(prompts),
            longest_prompt=max(prompts),
            longest_answer=max(answers.values()),
            images=sum(len(images_in(content)) for each in contents for content in each),
        ),
        warnings=warnings,
    )


def _count(text: str) -> int:
    counted = yardstick_tokens(text)
    return rough_tokens(len(text)) if counted is None else counted
