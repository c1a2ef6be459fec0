"""Gather what a draft's models propose, and describe the draft and its cases."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from db import batches, drafts, editions, jobs, runs
from db.batches import Batch, Item
from db.cache import cached
from db.jobs import Job
from db.runs import Run
from db.tables import batch_items
from families import Case, Family, Terms
from families.kinds import field_values, open_answers
from families.kinds.answer_forms import AnswerForm, UnusableError, Values
from families.kinds.answered import KeyMaker
from families.readers.files import parse_toml
from judges import exact_json
from judges.checks.numbers import written_number
from judges.repair.wording import fold
from labbench.base.text import Printable
from labbench.reports.answer_inputs import AnswerInput, InputChooser
from labbench.reports.records import JobRecord, job_record
from labbench.reports.transcript import Part
from labbench.runs.attempts import answer_in

State = Literal["drafting", "drafted", "faulted", "cancelled", "cannot_see"]


class DraftRecord(BaseModel):
    name: str
    family: str
    cases: int
    confirmed: int
    """This counts only what was confirmed in the lab, and not in a downloaded table."""
    blind: int = Field(description="The cases that no model is asked, for a person to answer alone.")
    state: State = Field(description="`drafted` once every job is done, and some model has had its say.")
    problem: Printable | None = Field(description="Why some model has no say, though its job has ended.")
    lost_documents: list[Printable] = Field(description="Those that were gone when a lab of 0.2.0 was upgraded.")
    jobs: list[JobRecord]


class DraftedCase(BaseModel):
    id: str
    disagreement: Printable
    confirmed: bool
    blind: bool
    revision: int = Field(description="A confirmation should quote it.")
    values: dict[Printable, Printable]
    """Each field's value is as a person would type it."""


class WholeDraftedCase(DraftedCase):
    by_model: dict[str, dict[Printable, Printable] | None]
    instructions: Printable
    prompt: list[Part]


class Proposal(NamedTuple):
    number: int
    """Of its item."""
    case: Case
    values: Values
    """What the table had, and for the other fields what most models gave."""
    by_model: Mapping[str, Values | None]
    """None for a reply that cannot be read."""
    disagreement: str = ""
    confidence: float = 1
    disputed: Sequence[str] = ()
    """The fields on which the models disagree."""


class Row(NamedTuple):
    """This is a proposal with what a person has made of it."""

    proposal: Proposal
    item: Item

    @property
    def values(self) -> Values:
        return self.proposal.values if self.item.confirmed is None else exact_json.loads(self.item.confirmed)

    @property
    def is_confirmed(self) -> bool:
        return self.item.confirmed is not None or open_answers.is_answered(self.proposal.case)


def draft_record(connection: Connection, batch: Batch, among: Sequence[Job] | None = None) -> DraftRecord:
    """With `among`, only those jobs count."""
    (listing,) = editions.listings(connection, editions.get(connection, batch.edition_id))
    its_jobs = jobs.of_edition(connection, batch.edition_id) if among is None else among
    ends = [_end_of(connection, job, listing.terms) for job in its_jobs]
    states = {state for state, _ in ends}
    by_precedence: tuple[State, ...] = ("drafting", "faulted", "drafted", "cannot_see")
    return DraftRecord(
        name=batch.name,
        family=batch.family,
        cases=batch.size,
        confirmed=batches.count_items(connection, batch, batch_items.c.confirmed.is_not(None)),
        blind=listing.practice_cases,
        state=next((state for state in by_precedence if state in states), "cancelled"),
        problem=" ".join(problem for _, problem in ends if problem) or None,
        lost_documents=batch.layout.lost_files,
        jobs=list(map(job_record, its_jobs)),
    )


def _end_of(connection: Connection, job: Job, terms: Terms) -> tuple[State, str]:
    if job.state in ("queued", "running"):
        return "drafting", ""
    if job.state == "cancelled":
        return "cancelled", f"The job of {job.model_name} was cancelled."
    if job.state != "done":
        return "faulted", f"The job of {job.model_name} faulted: {job.message}"
    if (run := jobs.standing_run(connection, job)) is None:
        return "cancelled", f"The run of {job.model_name} is void."
    if not run.is_asked(terms):
        return "cannot_see", f"{terms.name} has images, and {job.model_name} cannot see. Draft with a vision model."
    return "drafted", ""


class Review:
    """This is a draft as a person works through it. A model whose job is not done has no say yet."""

    def __init__(self, connection: Connection, batch: Batch, among: Sequence[Job] | None = None) -> None:
        self._connection, self.batch = connection, batch
        self.family: Family = editions.content(connection, editions.get(connection, batch.edition_id)).families[0]
        self.declared = parse_toml(batch.layout.declaration, batch.name)
        its_jobs = jobs.of_edition(connection, batch.edition_id) if among is None else among
        done = [run for job in its_jobs if job.state == "done" and (run := jobs.standing_run(connection, job))]
        names = Counter(run.model_name for run in done)
        self._runs = {
            f"{run.model_name} ({run.name})" if names[run.model_name] > 1 else run.model_name: run
            for run in done
            if run.is_asked(self.family.terms)
        }

    @cached_property
    def form(self) -> AnswerForm:
        layout, key = self.batch.layout, (self.batch.name, self.batch.created_at)
        return cached(self._connection, "answer forms", key, lambda: AnswerForm(self.family, layout.decimal))

    @cached_property
    def proposals(self) -> Mapping[str, Proposal]:
        """Give them by their cases' ids: the disputed ones, the blind ones, and then the least sure ones first."""
        # The review asks again for every page and every case, and a finished run's replies never change.
        return cached(self._connection, "proposals", self._identity, self._gather)

    @property
    def _identity(self) -> Hashable:
        of_runs = tuple((label, run.name, run.created_at) for label, run in self._runs.items())
        return self.batch.name, self.batch.created_at, of_runs

    @cached_property
    def keys(self) -> KeyMaker:
        def with_declared_lists() -> KeyMaker:
            # A list that no row has filled yet would otherwise be read as one text.
            keys = KeyMaker(self.family)
            for name in self.declared.get("lists", ()):
                shape = keys.shape.members.get(name) if name else keys.shape
                if shape and shape.types <= {"null"}:
                    shape.add(["text"])
            return keys

        key = ("keys", self.batch.name, self.batch.created_at)
        return cached(self._connection, "answer forms", key, with_declared_lists)

    @property
    def closed_lists(self) -> set[str]:
        """The labels of a few answered rows are seldom all, so only a list that the user wrote down is closed."""
        return self.keys.labels.keys() - set(self.declared.get("labels_from", ()))

    @property
    def inputs(self) -> list[AnswerInput]:
        def choose() -> list[AnswerInput]:
            chooser = InputChooser(self.keys, self.batch.layout.decimal, self.closed_lists)
            return chooser.inputs(proposal.values for proposal in self.proposals.values())

        return cached(self._connection, "answer forms", ("inputs", self._identity), choose)

    def rows(self, proposals: Sequence[Proposal]) -> Iterator[Row]:
        for start in range(0, len(proposals), batches.ITEMS_AT_ONCE):
            some = proposals[start : start + batches.ITEMS_AT_ONCE]
            items = drafts.items(self._connection, self.batch, [proposal.number for proposal in some])
            yield from (Row(proposal, items[proposal.number]) for proposal in some)

    def shown(self, name: str, value: Any) -> str:
        """Write a value as a person would type it. Only a declared list has bars between its items."""
        if isinstance(value, list) and name not in self.declared.get("lists", ()):
            return field_values.as_typed(value)
        return self.form.shown(value)

    def typed_out(self, values: Values) -> dict[str, str]:
        return {name: self.shown(name, value) for name, value in values.items()}

    def typed_by_model(self, proposal: Proposal) -> dict[str, dict[str, str] | None]:
        by_model = proposal.by_model.items()
        return {model: None if values is None else self.typed_out(values) for model, values in by_model}

    def record(self, row: Row) -> DraftedCase:
        return DraftedCase(
            id=row.proposal.case.id,
            disagreement=row.proposal.disagreement,
            confirmed=row.is_confirmed,
            blind=row.item.is_sampled,
            revision=row.item.revision,
            values=self.typed_out(row.values),
        )

    def _gather(self) -> dict[str, Proposal]:
        numbers = drafts.numbers(self._connection, self.batch)
        open_cases = [case for case in self.family.cases if not open_answers.is_answered(case)]
        drafted = []
        for start in range(0, len(open_cases), batches.ITEMS_AT_ONCE):
            some = open_cases[start : start + batches.ITEMS_AT_ONCE]
            replies = {name: self._replies(run, some) for name, run in self._runs.items()}
            for case in some:
                its_replies = {name: by_case.get(case.id) for name, by_case in replies.items()}
                drafted.append(self._proposal(numbers[case.id], case, its_replies))
        drafted.sort(key=lambda proposal: proposal.confidence)
        blind, answered = (
            [Proposal(numbers[case.id], case, dict(field_values.values(case)), {}) for case in cases]
            for cases in (self.family.practice, filter(open_answers.is_answered, self.family.cases))
        )
        disputed = [proposal for proposal in drafted if proposal.disagreement]
        agreed = [proposal for proposal in drafted if not proposal.disagreement]
        return {proposal.case.id: proposal for proposal in (*disputed, *blind, *agreed, *answered)}

    def _replies(self, run: Run, cases: Sequence[Case]) -> Mapping[str, Any]:
        return runs.first_replies(self._connection, run, self.family.name, [case.id for case in cases])

    def _proposal(self, number: int, case: Case, replies: Mapping[str, Any]) -> Proposal:
        values = dict(field_values.values(case))
        by_model = {name: self._read(reply) for name, reply in replies.items()}
        read = {name: answer for name, answer in by_model.items() if answer is not None}
        said = [f"no readable answer from {name}" for name in by_model.keys() - read.keys()]
        disputed = []
        for field in [name for name, value in values.items() if value is None and read]:
            meanings = [_meaning(answer[field], self.batch.layout.decimal) for answer in read.values()]
            votes = Counter(meanings)
            values[field] = list(read.values())[meanings.index(votes.most_common(1)[0][0])][field]
            if len(votes) > 1:
                disputed.append(field)
                given = ", ".join(f"{name} {exact_json.brief(answer[field])}" for name, answer in read.items())
                said.append(f"{field or 'answer'}: {given}")
        confidences = [reply.confidence for reply in replies.values() if reply and reply.confidence is not None]
        return Proposal(number, case, values, by_model, "; ".join(sorted(said)), min(confidences, default=1), disputed)

    def _read(self, reply: Any) -> Values | None:
        try:
            return None if reply is None else self.form.proposed(answer_in(reply))
        except UnusableError:
            return None


def _meaning(value: Any, decimal: str) -> object:
    """Give a key that is equal for two values that differ only in how they are written."""
    if exact_json.is_number(value):
        return value
    if not isinstance(value, str):
        return exact_json.dumps(value)
    number = written_number(value)
    if number and not number.unit and not value.startswith("0"):
        return number.value(decimal)
    return (fold(value).rstrip("."),)
