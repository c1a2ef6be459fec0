"""Check a family before any model sees it: its prompts, their length, and its reference answers."""

from pydantic import BaseModel

from families import (
    Case,
    Family,
    Flaws,
    for_each_case,
    images_in,
    judged_wrong_answers,
    kind_of,
    suggest,
    text_of,
)
from judges import Outcome, Sandboxes
from labbench.base.errors import NotFoundError
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.models.tokenizer import YARDSTICK, rough_tokens, yardstick_tokens
from labbench.reports.outlines import warnings_about
from labbench.reports.transcript import Message


class Trial(BaseModel):
    case: str
    answer: str
    """`reference`, `nonsense`, or the stage at which a wrong answer must stop."""
    ok: bool
    text: Printable


class FamilyCheck(BaseModel):
    family: str
    kind: str
    cases: int
    ok: bool
    toolchain: dict[str, str]
    trials: list[Trial]


def check_family(family: Family, sandboxes: Sandboxes, progress: Progress) -> FamilyCheck:
    terms, flaws = family.terms, Flaws(family, sandboxes)
    toolchain = sandboxes.versions(terms.toolchain) if terms.toolchain else {}

    def try_case(case: Case) -> list[Trial]:
        flaw = flaws.of(case)
        trials = [Trial(case=case.id, answer="reference", ok=flaw is None, text=flaw or "correct")]
        for wrong, verdict in () if flaw else judged_wrong_answers(terms, case, sandboxes):
            stops = verdict.outcome is Outcome.INCORRECT
            ending = f"stops at {verdict.stage}" if stops else f"is judged {verdict.outcome}"
            text = f"{ending}: {verdict.reason}".removesuffix(": ")
            trials.append(Trial(case=case.id, answer=wrong.stage, ok=stops and verdict.stage == wrong.stage, text=text))
        return trials

    progress.begin("checking", total=len(family.cases))
    trials: list[Trial] = []
    for tried in for_each_case(try_case, family.cases, [terms], sandboxes):
        trials += tried
        progress.advance()
    if flaw := kind_of(terms.kind).flaw(family, sandboxes):
        trials.append(Trial(case=family.cases[0].id, answer="nonsense", ok=False, text=flaw))
    ok = all(trial.ok for trial in trials)
    return FamilyCheck(
        family=family.name, kind=terms.kind, cases=len(family.cases), ok=ok, toolchain=toolchain, trials=trials
    )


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
    prompts = [_count("\n\n".join(map(text_of, messages))) for messages in contents]
    answers = {case.id: sum(_count(answer.text) for answer in kind.reference(case)[:1]) for case in family.cases}
    shown = by_id[case_id] if case_id else family.cases[0]
    return Preview(
        example=example_of(family, shown),
        tokens=Tokens(
            counted_by="an estimate from characters" if yardstick_tokens("") is None else YARDSTICK,
            total=sum(prompts),
            longest_prompt=max(prompts),
            longest_answer=max(answers.values()),
            images=sum(len(images_in(content)) for messages in contents for content in messages),
        ),
        warnings=warnings_about(family, _count),
    )


def example_of(family: Family, case: Case) -> Example:
    kind = kind_of(family.terms.kind)
    messages = next(kind.converse(family.terms, case)).messages
    return Example.model_validate({"id": case.id, "messages": messages, "expected": kind.expected(case)})


def _count(text: str) -> int:
    counted = yardstick_tokens(text)
    return rough_tokens(len(text)) if counted is None else counted
