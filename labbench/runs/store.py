"""Hold one run's evidence while it is being made: what is still to do, and each write as it happens."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from typing import Any

from sqlalchemy import Connection

from db import Database, runs
from db.runs import Run
from db.tables import RESTARTED, UNLIKE
from editions import Edition, Plan
from families import Effects, variants
from labbench.base.progress import Progress
from labbench.engines.reply import Reply
from labbench.runs.attempts import Assignment, Attempt, Judged, assignments_of, attempts_in, verdict_row
from labbench.runs.referee import Referee
from labbench.runs.reuse import EarlierReplies
from labbench.runs.run_kinds import variation_of

_REPLY_COLUMNS = [field.name for field in fields(Reply)]
_MEASURED_COLUMNS = ("peak_memory_mib", "energy_joules", "yardstick_tokens", "request_hash")


class RunStore:
    def __init__(
        self, db: Database, run: Run, edition: Edition, plan: Plan, referee: Referee, progress: Progress
    ) -> None:
        self._db = db
        self._referee = referee
        self._progress = progress
        self._amendment = edition.amendment
        self.run = run
        self.variation = variation_of(run)
        self.retries = self.variation.retries
        with db.read() as connection:
            self.answered_as = runs.answered_as(connection, run)
            earlier = EarlierReplies(connection, run) if self.variation.reuses_replies else None
            self._earlier = earlier if earlier and earlier.runs else None
            self._recall(connection)
        self.assignments = self._in_order(assignments_of(plan, run))

    def _recall(self, connection: Connection) -> None:
        self._replied = runs.replied_slots(connection, self.run)
        self._judged = set(runs.verdicts(connection, self.run, self._amendment))
        self._faulted = list(runs.faults(connection, self.run))

    def _in_order(self, assignments: Iterable[Assignment]) -> list[Assignment]:
        ordered = self._referee.in_order(assignments)
        shown = [example["prompt"] for examples in self.run.applied.examples.values() for example in examples]
        if shown:
            # A case that is an example is asked without itself, and the engine must then read the instructions again.
            ordered.sort(key=lambda assignment: variants.prompt_of(assignment.case) in shown)
        return ordered

    @property
    def needs_verdicts_at_once(self) -> bool:
        """Tell whether what is asked next depends on them. Then even code is judged between two generations."""
        return self.retries > 0 or self._referee.is_watching

    def ends_early(self) -> bool:
        if not self._referee.is_watching:
            return False
        with self._db.read() as connection:
            return self._referee.ends(connection, self.run)

    def to_ask(self) -> list[Assignment]:
        """Cases that have faulted come last, so that one that crashes the engine cannot hold up the rest."""
        rank = {slot: place for place, slot in enumerate(self._faulted)}
        open_assignments = (
            assignment for assignment in self.unjudged() if len(self.complete_attempts(assignment)) <= self.retries
        )
        return sorted(open_assignments, key=lambda assignment: rank.get(assignment.slot, -1))

    def has_faulted_before(self) -> bool:
        """Tell whether a case that is still open had a fault in an earlier attempt at the job."""
        return not self._judged.issuperset(self._faulted)

    def unjudged(self) -> list[Assignment]:
        return [assignment for assignment in self.assignments if assignment.slot not in self._judged]

    def attempts(self, assignment: Assignment) -> list[Attempt]:
        if assignment.slot not in self._replied:
            return []
        with self._db.read() as connection:
            return attempts_in(assignment, runs.replies(connection, self.run, assignment.slot))

    def complete_attempts(self, assignment: Assignment) -> list[Attempt]:
        return [attempt for attempt in self.attempts(assignment) if attempt.is_complete]

    @property
    def may_reuse(self) -> bool:
        return self._earlier is not None

    def earlier_reply(self, assignment: Assignment, request_hash: str) -> tuple[Reply, dict[str, Any]] | None:
        """Find one that this run may take over, with what was measured beside it."""
        if self._earlier is None:
            return None
        with self._db.read() as connection:
            row = self._earlier.find(connection, request_hash, assignment.case.id, self.answered_as)
        is_alike = row is not None and self._earlier.was_timed_alike(row)
        if row is None or (assignment.terms.depths and not is_alike):  # such a family is there to be timed
            return None
        measured = {name: getattr(row, name) for name in _MEASURED_COLUMNS}
        flags = row.flags.split()
        if not is_alike:
            flags.append(UNLIKE)
        measured |= {"reused_from": row.id, "flags": " ".join(flags)}
        return Reply(**{name: getattr(row, name) for name in _REPLY_COLUMNS}), measured

    def add_reply(
        self, assignment: Assignment, attempt: Attempt, turn: int, reply: Reply, measured: dict[str, Any]
    ) -> None:
        with self._db.write() as connection:
            runs.add_reply(connection, self.run, assignment.slot, reply_row(attempt, turn, reply, measured))
            # A case with tools starts again after a failure, so its replies are no progress until it ends.
            if not assignment.kind.workspaces:
                self._progress.on_store(connection)
        self._replied.add(assignment.slot)

    def add_effects(self, assignment: Assignment, attempt: Attempt, turn: int, effects: Effects) -> None:
        values = {"attempt": attempt.number, "turn": turn, "calls": len(effects.results), **asdict(effects)}
        with self._db.write() as connection:
            runs.add_effects(connection, self.run, assignment.slot, values)
            if effects.final is not None:
                self._progress.on_store(connection)

    def restart(self, assignment: Assignment, attempt: Attempt) -> Attempt:
        """Begin the attempt that takes the place of one whose folder is gone."""
        text = f"{assignment.terms.name}/{assignment.case.id} was interrupted, and starts again from a clean folder."
        with self._db.write() as connection:
            if not any(
                note.text == text and note.attempt == attempt.number for note in runs.notes(connection, self.run)
            ):
                runs.add_note(connection, self.run, RESTARTED, text, assignment.slot, attempt.number)
        self._progress.tell(text)
        return Attempt(attempt.number + 1, attempt.feedback)

    def add_verdict(self, assignment: Assignment, judged: Judged) -> None:
        row = verdict_row(assignment, judged, self._amendment)
        with self._db.write() as connection:
            runs.add_verdicts(connection, self.run, {assignment.slot: row})
            self._progress.on_store(connection)
        self._judged.add(assignment.slot)

    def add_fault(self, assignment: Assignment, fault: Exception) -> None:
        self.note("fault", str(fault), assignment)

    def note(self, kind: str, text: str, assignment: Assignment | None = None) -> None:
        with self._db.write() as connection:
            runs.add_note(connection, self.run, kind, text, assignment.slot if assignment else None)


def reply_row(attempt: Attempt, turn: int, reply: Reply, measured: dict[str, Any]) -> dict[str, Any]:
    place = {"attempt": attempt.number, "turn": turn, "feedback": attempt.feedback}
    return place | {name: getattr(reply, name) for name in _REPLY_COLUMNS} | measured
