"""A case's stored replies as attempts, and the verdict on them. Only a diagnostic of retries has more than one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from db.runs import Slot
from editions import Plan
from families import Answer, Case, Conversation, Request, Terms, judge_case, kind_of, points, variants, without_repair
from judges import Outcome, Verdict, Workshop


@dataclass(frozen=True, slots=True)
class Task:
    terms: Terms
    case: Case
    repetition: int

    @property
    def slot(self) -> Slot:
        return Slot(self.terms.name, self.case.id, self.repetition)

    def converse(self, feedback: str | None = None) -> Conversation:
        case = variants.with_note(self.case, feedback) if feedback else self.case
        return kind_of(self.terms.kind).converse(self.terms, case)


@dataclass(frozen=True, slots=True)
class Attempt:
    number: int = 0
    feedback: str | None = None
    answers: Sequence[Answer] = ()
    is_complete: bool = False


@dataclass(frozen=True, slots=True)
class Judged:
    attempt: Attempt
    verdict: Verdict

    @property
    def may_be_retried(self) -> bool:
        # A prompt that did not fit would only grow.
        return self.verdict.outcome not in (Outcome.CORRECT, Outcome.OUT_OF_CONTEXT)


def tasks_of(plan: Plan, capabilities: Sequence[str]) -> Iterator[Task]:
    """Every case that a model with these capabilities is asked, in order."""
    for family in plan.families:
        if set(family.terms.needs) <= set(capabilities):
            for repetition in range(family.terms.repetitions):
                yield from (Task(family.terms, case, repetition) for case in family.cases)


def attempts_in(task: Task, replies: Sequence[Any]) -> list[Attempt]:
    """From the case's stored replies, in order."""
    attempts = []
    for number, group in groupby(replies, lambda reply: reply.attempt):
        rows = list(group)
        answers, conversation = list(map(answer_in, rows)), task.converse(rows[0].feedback)
        next(conversation)
        is_complete = any(next_request(conversation, answer) is None for answer in answers)
        attempts.append(Attempt(number, rows[0].feedback, answers, is_complete))
    return attempts


def judge_attempts(task: Task, attempts: Sequence[Attempt], workshop: Workshop) -> Judged:
    """The first of these complete attempts that is correct, or else the last."""
    for attempt in attempts:
        judged = Judged(attempt, judge_case(task.terms, task.case, attempt.answers, workshop))
        if judged.verdict.outcome is Outcome.CORRECT:
            break
    return judged


def verdict_row(task: Task, judged: Judged, amendment: int) -> dict[str, Any]:
    terms, case, verdict = task.terms, task.case, judged.verdict
    earned, possible = points(terms, case, verdict)
    unrepaired = without_repair(terms, case, judged.attempt.answers, verdict)
    return {
        "amendment": amendment,
        "judge_version": kind_of(terms.kind).judge_version,
        "attempt": judged.attempt.number,
        "outcome": verdict.outcome.value,
        "reason": verdict.reason,
        "stage": verdict.stage,
        "fixes": " ".join(verdict.fixes),
        "points": earned,
        "max_points": possible,
        "unrepaired_points": points(terms, case, unrepaired)[0],
        "unrepaired_correct": unrepaired.outcome is Outcome.CORRECT,
        "detail": dict(verdict.detail) or None,
    }


def answer_in(reply: Any) -> Answer:
    """From a reply, fresh or stored."""
    return Answer(reply.content, reply.cut_off, reply.out_of_context)


def next_request(conversation: Conversation, answer: Answer) -> Request | None:
    """None once the case is over. A full context ends any case."""
    try:
        return None if answer.out_of_context else conversation.send(answer)
    except StopIteration:
        return None
