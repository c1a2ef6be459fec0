"""Hold what a model makes of a batch's items: as their answers under an official run, or as a draft's proposals."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from db import Database, batches, editions, runs
from db.batches import Batch, Item
from db.facts import CLASSIFIER
from db.runs import Run, Slot
from db.tables import batch_items
from editions import Plan
from families import Answer, Case, Family
from families.kinds.answer_forms import AnswerForm, UnusableError
from families.kinds.items import case_of
from judges import Outcome, Verdict, exact_json
from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.engines.reply import Reply
from labbench.runs.attempts import Assignment, Attempt, Judged, answer_in, verdict_row
from labbench.runs.referee import Referee
from labbench.runs.store import RunStore, reply_row


def unlike_official(connection: Connection, official: Run, run: Run) -> str | None:
    """Say what was otherwise for a batch's run than was measured. A smaller context only refuses some items."""
    differences = official.differences(run)
    if "engine build" in differences:
        return f"the engine build is {run.engine_build}, and {official.name} measured {official.engine_build}"
    if "settings in effect" in differences:
        then, now = official.applied.model_dump(), run.applied.model_dump()
        names = sorted(name for name in {*then, *now} if then.get(name) != now.get(name))
        return f"the settings in effect are not those that {official.name} measured ({', '.join(names)})"
    then_as, now_as = (runs.answered_as(connection, either) for either in (official, run))
    if run.engine == "endpoint" and now_as and now_as != then_as:
        return f"the server answers as {now_as[:100]!r}, and {official.name} measured {(then_as or '')[:100]!r}"
    return None


class BatchStore(RunStore, ABC):
    """It remembers nothing of the items that are done, since the asker is never given one of them."""

    def __init__(
        self, db: Database, run: Run, batch: Batch, family: Family, referee: Referee, progress: Progress
    ) -> None:
        """`family` is the one whose answers the items' are like."""
        with db.read() as connection:
            self._edition = editions.get(connection, batch.edition_id)
        super().__init__(db, run, self._edition, Plan(batch.name, []), referee, progress)
        self._batch, self._family, self._form = batch, family, AnswerForm(family)

    @abstractmethod
    def counts(self) -> tuple[int, int]:
        """Count the items at which the model has had its turn, and all at which it gets one."""

    @abstractmethod
    def open_items(self, numbers: Sequence[int]) -> list[Item]:
        """Give those of these items that are not settled."""

    @abstractmethod
    def assignment(self, item: Item) -> Assignment: ...

    @abstractmethod
    def _settle(self, connection: Connection, items: Sequence[Item]) -> None: ...

    def finish(self) -> None:
        """Raise if the job must not count as done, although every item has had its turn."""

    def _recall(self, connection: Connection) -> None:
        self._replied, self._judged, self._faulted = set(), set(), []
        self._unwritten: dict[Slot, dict[str, Any]] = {}
        self._refusals: dict[str, str] = {}
        self._refused_before = {note.case_id for note in runs.notes(connection, self.run) if note.kind == "refused"}
        self._outage: FaultError | None = None

    def add_reply(
        self, assignment: Assignment, attempt: Attempt, turn: int, reply: Reply, measured: dict[str, Any]
    ) -> None:
        if self.run.engine == CLASSIFIER:  # a write to the disk takes longer than its answer
            self._unwritten[assignment.slot] = reply_row(attempt, turn, reply, measured)
        else:
            super().add_reply(assignment, attempt, turn, reply, measured)
            self._replied.clear()

    def add_fault(self, assignment: Assignment, fault: Exception) -> None:
        """Keep apart what the item itself may have caused, which must not stop the others."""
        if isinstance(fault, FaultError) and fault.case_only and fault.outage != "sure":
            self._refusals[assignment.case.id] = str(fault)
            self.note("refused", str(fault), assignment)
        else:
            super().add_fault(assignment, fault)
            self._outage = fault if isinstance(fault, FaultError) else None

    def was_refused(self, assignment: Assignment) -> bool:
        return assignment.case.id in self._refused_before

    def without_reply(self, assignments: Sequence[Assignment]) -> list[Assignment]:
        with self._db.read() as connection:
            replied = self._replies(connection, [assignment.case.id for assignment in assignments])
        return [assignment for assignment in assignments if assignment.case.id not in replied]

    def settle(self, items: Sequence[Item]) -> None:
        """Read these items' stored replies, and store what has become of each."""
        if self._outage:
            raise self._outage
        with self._db.write() as connection:
            batches.hold(connection, self._batch)
            runs.add_replies(connection, self.run, self._unwritten)
            self._settle(connection, items)
            self._progress.on_store(connection)
        self._unwritten.clear()
        self._refusals.clear()

    def _replies(self, connection: Connection, case_ids: Sequence[str]) -> Mapping[str, Any]:
        return runs.first_replies(connection, self.run, self._batch.family, case_ids)


class AppliedStore(BatchStore):
    """Each item gets the model's answer, or the reason why it has none."""

    def counts(self) -> tuple[int, int]:
        with self._db.read() as connection:
            return batches.count_items(connection, self._batch, batch_items.c.is_settled), self._batch.size

    def open_items(self, numbers: Sequence[int]) -> list[Item]:
        with self._db.read() as connection:
            return batches.items(connection, self._batch, batch_items.c.number.in_(numbers), ~batch_items.c.is_settled)

    def assignment(self, item: Item) -> Assignment:
        case = case_of(self._pattern.cases[0], str(item.number), exact_json.loads(item.own_input), self._file)
        return Assignment(self._pattern.terms, case, 0)

    @cached_property
    def _pattern(self) -> Family:
        with self._db.read() as connection:
            return editions.content(connection, self._edition).families[0]

    def _file(self, digest: str) -> bytes:
        with self._db.read() as connection:
            return batches.file(connection, self._batch, digest)

    def _settle(self, connection: Connection, items: Sequence[Item]) -> None:
        replies = self._replies(connection, [str(item.number) for item in items])
        changes = {item.number: self._outcome(item, replies.get(str(item.number))) for item in items}
        batches.change_items(connection, self._batch, changes)
        # Another model's answers are never automatic, and must not test the measured one's promise either.
        if unlike_official(connection, runs.official(connection, self._batch.official_run_id), self.run) is None:
            batches.apply_cutoff(connection, self._batch, list(changes))

    def _outcome(self, item: Item, reply: Any) -> dict[str, Any]:
        outcome: dict[str, Any] = {"is_settled": True, "answer": None, "confidence": None, "reason": item.problem}
        if reply is None:
            return outcome | {"reason": item.problem or self._refusals[str(item.number)]}
        try:
            return outcome | {
                "answer": exact_json.dumps(self._form.read(answer_in(reply))),
                "confidence": reply.confidence,
            }
        except UnusableError as error:
            return outcome | {"reason": str(error)}


class DraftStore(BatchStore):
    """Several models share a draft's items, so each run keeps its own say: a reply, and whether that can be read."""

    @cached_property
    def _cases(self) -> dict[str, Case]:
        """A model that cannot see is asked nothing of a draft with images."""
        return {case.id: case for case in self._family.cases} if self.run.is_asked(self._family.terms) else {}

    def counts(self) -> tuple[int, int]:
        with self._db.read() as connection:
            return len(runs.verdicts(connection, self.run, self._amendment)), len(self._cases)

    def open_items(self, numbers: Sequence[int]) -> list[Item]:
        with self._db.read() as connection:
            items = batches.items(connection, self._batch, batch_items.c.number.in_(numbers))
            slots = {item.number: self.assignment(item).slot for item in items if item.case_id in self._cases}
            settled = runs.verdicts(connection, self.run, self._amendment, list(slots.values()))
        return [item for item in items if item.number in slots and slots[item.number] not in settled]

    def assignment(self, item: Item) -> Assignment:
        return Assignment(self._family.terms, self._cases[item.case_id], 0)

    def finish(self) -> None:
        with self._db.read() as connection:
            if self._cases and not runs.count_replies(connection, self.run):
                *_, last = runs.faults(connection, self.run).values()
                raise FaultError(f"The server refused every case. The last: {last}")

    def _settle(self, connection: Connection, items: Sequence[Item]) -> None:
        replies, verdicts = self._replies(connection, [item.case_id for item in items]), {}
        for assignment in map(self.assignment, items):
            if (reply := replies.get(assignment.case.id)) is None:
                runs.add_note(connection, self.run, "fault", self._refusals[assignment.case.id], assignment.slot)
                continue
            answer = answer_in(reply)
            judged = Judged(Attempt(answers=[answer]), answer.unfinished() or self._verdict(assignment, answer))
            verdicts[assignment.slot] = verdict_row(assignment, judged, self._amendment)
        runs.add_verdicts(connection, self.run, verdicts)

    def _verdict(self, assignment: Assignment, answer: Answer) -> Verdict:
        try:
            self._form.proposed(answer)
        except UnusableError as error:
            return Verdict(Outcome.NO_DELIVERY, str(error))
        parts = assignment.kind.parts(assignment.case)
        return Verdict(Outcome.CORRECT, "it can be read, and there is no key to judge it by", parts)
