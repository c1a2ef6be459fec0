"""Report a run's cases, and one case with its verdict and everything that was said."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, Row

from db import editions, runs
from db.cache import cached
from db.runs import Run, Slot
from editions import Plan
from families import kind_of, suggest
from families.kinds.field_values import as_typed, as_typed_in
from families.rules import JudgedAnswer
from judges import ABSENT, Outcome
from judges import Part as AnswerPart
from labbench.base.errors import NotFoundError, Step
from labbench.base.text import Printable, PrintableData
from labbench.reports.groups import lists_among
from labbench.reports.requests import bodies_of
from labbench.reports.rules import FreeField, JudgedRule, free_fields, judged_rules
from labbench.reports.transcript import Part, Turn, parts_of, turns_of
from labbench.runs.attempts import Assignment, answer_in, assignments_of
from labbench.runs.run_kinds import variation_of

_ITEM_OUTCOMES = {"right": "found", "wrong": "misread", "missing": "missed", "extra": "invented"}


class CaseRecord(BaseModel):
    id: str
    family: str
    repetition: int
    outcome: Outcome | None
    """None for a case that has not been asked yet."""
    reason: Printable
    stage: str | None = None
    fixes: list[str] = []
    points: float | None = None
    near_miss: PrintableData | None = None
    """By field, and as JSON text: the values that lost the case, and that a person might accept."""


class EarlierVerdict(BaseModel):
    amendment: int
    outcome: Outcome
    reason: Printable


class CaseDetail(CaseRecord):
    expected: Printable
    """The answer key as JSON text, in which numbers keep their digits; for code, the reference solution."""
    can_amend: bool
    """Whether an amendment takes a corrected `expected` as text."""
    earlier_verdicts: list[EarlierVerdict]
    detail: PrintableData
    """For code: a stage's `log`, the `toolchain`, and a second `iteration`. For a folder: its `checks`."""
    turns: list[Turn]
    final: PrintableData | None
    """After work with tools: the folder's `changes` by path, with null for a removal; or a repository's `patch`."""


class FieldRecord(BaseModel):
    field: Printable
    """Empty for a plain answer."""
    expected: Printable
    """As a person would type it. Null is the empty text."""
    given: Printable | None
    """Null if the reply does not have it."""
    correct: bool | None


class ItemRecord(BaseModel):
    """This is an expected item of a list beside the one that was paired with it."""

    outcome: Literal["found", "misread", "missed", "invented"]
    expected: Printable | None
    given: Printable | None
    wrong_fields: list[Printable]


class ListRecord(BaseModel):
    field: Printable
    items: list[ItemRecord]


class WholeCase(CaseDetail):
    base_id: str
    base_family: str
    """The case's names in the edition. They differ from `id` and `family` in a probe, which asks variants."""
    requests: list[PrintableData]
    """The bodies, exactly as they were sent."""
    prompt: list[Part]
    fields: list[FieldRecord]
    lists: list[ListRecord]
    tags: list[Printable]
    kind: str
    rules: list[JudgedRule]
    free_fields: list[FreeField]
    """The `rules` judge these, and their `expected` is compared with nothing."""


def find_run(connection: Connection, name: str) -> Run:
    run = runs.named(connection, name)
    if run and run.kind == "batch":
        batch = editions.get(connection, run.edition_id).name
        raise NotFoundError(f"{name} asked the batch {batch}, whose replies stay hidden so that its audit is blind.")
    if run:
        return run
    raise NotFoundError(
        f"There is no run {name!r}. Runs have names like official-12. See which there are.", Step("list_runs")
    )


class _Asked(NamedTuple):
    assignments: list[Assignment]
    by_case_id: dict[str, list[Assignment]]
    families: int
    base_families: int


class RunCases:
    def __init__(self, connection: Connection, run: Run) -> None:
        edition = editions.get(connection, run.edition_id)
        self._connection = connection
        self._amendment = edition.amendment
        self._run = run
        self._faults = runs.faults(connection, run)
        key = (
            edition.content_hash,
            edition.key_hash,
            run.kind,
            json.dumps([run.variation, run.capabilities, run.engine]),
        )
        self.assignments, self._by_case_id, self._families, self._base_families = cached(
            connection, "assignments", key, lambda: _asked(editions.content(connection, edition), run)
        )

    def records(self, assignments: Sequence[Assignment]) -> list[CaseRecord]:
        verdicts = self._verdicts(assignments)
        return [self._record(assignment, verdicts.get(assignment.slot)) for assignment in assignments]

    def details(self, written: str) -> list[WholeCase]:
        """Give one for each repetition. The family may be left out of the id where only one has such a case."""
        family, _, case_id = written.partition("/")
        bare = self._by_case_id.get(written, [])
        matching = [assignment for assignment in self._by_case_id.get(case_id, ()) if assignment.terms.name == family]
        matching = bare + matching if self._families == 1 else matching or bare
        if len({assignment.terms.name for assignment in matching}) != 1:
            hint = suggest(written, {self.name_of(assignment) for assignment in matching or self.assignments})
            raise NotFoundError(
                f"{self._run.name} has {'several cases' if matching else 'no case'} {written!r}. {hint}"
            )
        return list(map(self._whole, matching))

    def _whole(self, assignment: Assignment) -> WholeCase:
        detail, replies = self.detail(assignment), runs.replies(self._connection, self._run, assignment.slot)
        parts = runs.parts(self._connection, self._run, self._amendment, assignment.slot) or ()
        verdict = self._verdicts([assignment]).get(assignment.slot)
        answers = [answer_in(reply) for reply in replies if verdict and reply.attempt == verdict.attempt]
        judged = JudgedAnswer(answers[-1], detail.outcome, detail.detail, parts) if answers and detail.outcome else None
        return WholeCase(
            **dict(detail),
            base_id=case_name(assignment.base_family, assignment.case.id, families=self._base_families),
            base_family=assignment.base_family,
            requests=bodies_of(self._connection, self._run, assignment, replies),
            prompt=parts_of(assignment.case),
            fields=_fields(assignment, parts),
            lists=[
                ListRecord(field=listed.path, items=list(map(_item, listed.parts))) for listed in lists_among(parts)
            ],
            tags=list(assignment.case.tags),
            kind=assignment.terms.kind,
            rules=judged_rules(assignment.kind, assignment.case, judged),
            free_fields=free_fields(assignment.kind, assignment.case),
        )

    def detail(self, assignment: Assignment) -> CaseDetail:
        kind, verdict = kind_of(assignment.terms.kind), self._verdicts([assignment]).get(assignment.slot)
        earlier = runs.verdicts_before(self._connection, self._run, assignment.slot, self._amendment)
        replies = runs.replies(self._connection, self._run, assignment.slot)
        return CaseDetail(
            **dict(self._record(assignment, verdict)),
            expected=kind.expected(assignment.case),
            can_amend=kind.with_key is not None,
            earlier_verdicts=[
                EarlierVerdict(amendment=number, outcome=row.outcome, reason=row.reason)
                for number, row in earlier.items()
            ],
            detail=dict(verdict.detail or {}) if verdict else {},
            turns=turns_of(self._connection, self._run, assignment, replies),
            final=replies[-1].final if replies else None,
        )

    def _verdicts(self, assignments: Sequence[Assignment]) -> dict[Slot, Row[Any]]:
        return runs.verdicts(
            self._connection, self._run, self._amendment, [assignment.slot for assignment in assignments]
        )

    def _record(self, assignment: Assignment, verdict: Row[Any] | None) -> CaseRecord:
        place: dict[str, Any] = {
            "id": self.name_of(assignment),
            "family": assignment.terms.name,
            "repetition": assignment.repetition,
        }
        if verdict:
            derived = {"fixes": verdict.fixes.split(), "near_miss": (verdict.detail or {}).get("near_miss")}
            return CaseRecord(**verdict._asdict() | place | derived)
        if fault := self._faults.get(assignment.slot):
            return CaseRecord(**place, outcome=Outcome.FAULT, reason=fault)
        return CaseRecord(**place, outcome=None, reason="no verdict yet")

    def name_of(self, assignment: Assignment) -> str:
        return case_name(assignment.terms.name, assignment.case.id, families=self._families)


def _fields(assignment: Assignment, parts: Sequence[AnswerPart]) -> list[FieldRecord]:
    typed = partial(as_typed_in, assignment.case)
    if not parts:
        values = assignment.kind.fields.values(assignment.case).items()
        return [FieldRecord(field=name, expected=typed(value), given=None, correct=None) for name, value in values]
    return [
        FieldRecord(
            field=part.path,
            expected=typed(part.expected),
            given=None if part.given is ABSENT else typed(part.given),
            correct=part.outcome == "right",
        )
        for part in parts
    ]


def _item(item: AnswerPart) -> ItemRecord:
    wrong = [cell.path.removeprefix(f"{item.path}.") for cell in item.parts if cell.outcome != "right"]
    outcome, expected, given = _ITEM_OUTCOMES[item.outcome], _typed(item.expected), _typed(item.given)
    return ItemRecord.model_validate({"outcome": outcome, "expected": expected, "given": given, "wrong_fields": wrong})


def _typed(value: Any) -> str | None:
    return None if value is ABSENT else as_typed(value)


def _asked(plan: Plan, run: Run) -> _Asked:
    asked = variation_of(run).vary(plan)
    indexed = _Asked(
        list(assignments_of(asked, run)),
        {},
        max(len(plan.families), len(asked.families)),
        len(plan.families),
    )
    for assignment in indexed.assignments:
        indexed.by_case_id.setdefault(assignment.case.id, []).append(assignment)
    return indexed


def case_name(family: str, case_id: str, *, families: int) -> str:
    """`families` is how many its edition has."""
    return f"{family}/{case_id}" if families > 1 else case_id


def field_name(path: str) -> str:
    """Name a near miss's field in every row of its list: `lines.0.name` is `lines.name`. A plain answer is `answer`."""
    return ".".join(part for part in path.split(".") if not part.isdigit()) or "answer"
