"""One run's evidence while it is being made: what is still to do, and each write as it happens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from db import Database, runs
from db.runs import Run, Slot
from editions import Edition, Plan
from families import Answer, Case, Conversation, Request, Terms, kind_of, points
from judges import Verdict
from labbench.engines.reply import Reply
from labbench.progress import Progress


@dataclass(frozen=True, slots=True)
class Task:
    terms: Terms
    case: Case
    repetition: int

    @property
    def slot(self) -> Slot:
        return Slot(self.terms.name, self.case.id, self.repetition)


def tasks_of(plan: Plan, capabilities: Sequence[str]) -> Iterator[Task]:
    """Every case that a model with these capabilities is asked, in order."""
    for family in plan.families:
        if set(family.terms.needs) <= set(capabilities):
            for repetition in range(family.terms.repetitions):
                yield from (Task(family.terms, case, repetition) for case in family.cases)


class Ledger:
    def __init__(self, db: Database, run: Run, edition: Edition, plan: Plan, progress: Progress) -> None:
        self._db = db
        self._progress = progress
        self._amendment = edition.amendment
        self.run = run
        self.tasks = list(tasks_of(plan, run.capabilities))
        with db.read() as connection:
            self._replied = runs.replied_slots(connection, run)
            self._judged = set(runs.verdicts(connection, run, edition.amendment))
            self._faulted = list(runs.faults(connection, run))

    def to_ask(self) -> list[Task]:
        """Cases that have faulted come last, so that one that crashes the engine cannot hold up the rest."""
        rank = {slot: place for place, slot in enumerate(self._faulted)}
        open_tasks = (task for task in self.unjudged() if self.complete_answers(task) is None)
        return sorted(open_tasks, key=lambda task: rank.get(task.slot, -1))

    def unjudged(self) -> list[Task]:
        return [task for task in self.tasks if task.slot not in self._judged]

    def stored_answers(self, task: Task) -> list[Answer]:
        if task.slot not in self._replied:
            return []
        with self._db.read() as connection:
            return [answer_in(row) for row in runs.replies(connection, self.run, task.slot)]

    def complete_answers(self, task: Task) -> list[Answer] | None:
        answers = self.stored_answers(task)
        if not answers:
            return None
        conversation = kind_of(task.terms.kind).converse(task.terms, task.case)
        next(conversation)
        for answer in answers:
            if next_request(conversation, answer) is None:
                return answers
        return None

    def add_reply(self, task: Task, turn: int, reply: Reply, measured: dict[str, Any]) -> None:
        values = {field.name: getattr(reply, field.name) for field in fields(reply)}
        with self._db.write() as connection:
            runs.add_reply(connection, self.run, task.slot, {"attempt": 0, "turn": turn, **values, **measured})
            self._progress.on_store(connection)
        self._replied.add(task.slot)

    def add_verdict(self, task: Task, verdict: Verdict) -> None:
        earned, possible = points(task.terms, task.case, verdict)
        values = {
            "amendment": self._amendment,
            "judge_version": kind_of(task.terms.kind).judge_version,
            "outcome": verdict.outcome.value,
            "reason": verdict.reason,
            "stage": verdict.stage,
            "fixes": " ".join(verdict.fixes),
            "points": earned,
            "max_points": possible,
            "detail": dict(verdict.detail) or None,
        }
        with self._db.write() as connection:
            runs.add_verdict(connection, self.run, task.slot, values)
            self._progress.on_store(connection)
        self._judged.add(task.slot)

    def note(self, kind: str, text: str, task: Task | None = None) -> None:
        with self._db.write() as connection:
            runs.add_note(connection, self.run, kind, text, task.slot if task else None)


def answer_in(reply: Any) -> Answer:
    """From a reply, fresh or stored."""
    return Answer(reply.content, reply.cut_off, reply.out_of_context)


def next_request(conversation: Conversation, answer: Answer) -> Request | None:
    """None once the case is over. A full context ends any case."""
    try:
        return None if answer.out_of_context else conversation.send(answer)
    except StopIteration:
        return None
