"""Group a case's stored replies into attempts, and judge them. Retries and restarts make further attempts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from db.facts import Facts
from db.runs import Slot
from editions import Plan
from families import (
    Answer,
    Case,
    Conversation,
    Effects,
    Family,
    Kind,
    Request,
    Terms,
    judge_case,
    kind_of,
    points,
    variants,
    without_repair,
)
from judges import Outcome, Sandboxes, ToolCall, Verdict
from labbench.engines.reply import answer_text, to_send_back


@dataclass(frozen=True, slots=True)
class Assignment:
    """An assignment is one repetition of one case, as a run puts it to its model."""

    terms: Terms
    case: Case
    repetition: int
    variant_of: str | None = None

    @property
    def base_family(self) -> str:
        """Give the name of its family in the edition."""
        return self.variant_of or self.terms.name

    @property
    def slot(self) -> Slot:
        return Slot(self.terms.name, self.case.id, self.repetition)

    @property
    def kind(self) -> Kind:
        return kind_of(self.terms.kind)

    def converse(self, feedback: str | None = None) -> Conversation:
        case = variants.with_note(self.case, feedback) if feedback else self.case
        return self.kind.converse(self.terms, case)

    def as_sent(self, request: Request) -> Request:
        # Speed is measured with no cache, and without the work of computing probabilities.
        is_timed = bool(self.terms.depths)
        return replace(
            request,
            family=self.base_family,
            wants_confidence=self.kind.has_confidence and not is_timed,
            may_share_prefix=not is_timed,
        )

    def draw(self, attempt: "Attempt") -> int:
        """Give what is added to the seed. A retry draws with a seed of its own, as a repetition does."""
        return self.repetition + (attempt.number * self.terms.repetitions if attempt.feedback else 0)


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


def assignments_of(plan: Plan, run: Facts | None = None) -> Iterator[Assignment]:
    """List every case in order, without those of the families that this run is omitted from."""
    for family in plan.families:
        if run is None or run.is_asked(family.terms):
            for repetition in range(family.terms.repetitions):
                yield from (Assignment(family.terms, case, repetition, family.variant_of) for case in family.cases)


def deepest_requests(families: Iterable[Family]) -> list[Request | None]:
    """Give for each case one that needs as much context as the case can, or None if nobody can tell."""
    assignments = [Assignment(family.terms, case, 0, family.variant_of) for family in families for case in family.cases]
    return [
        (request := assignment.kind.deepest(assignment.terms, assignment.case)) and assignment.as_sent(request)
        for assignment in assignments
    ]


def attempts_in(assignment: Assignment, replies: Sequence[Any]) -> list[Attempt]:
    """Group the case's stored replies, which are in order, into attempts."""
    attempts = []
    for number, group in groupby(replies, lambda reply: reply.attempt):
        rows = list(group)
        attempt = Attempt(number, rows[0].feedback, list(map(stored_answer, rows)))
        last = attempt.answers[-1]
        # Work in a folder is over only once the folder is on record. A reply that was cut off needs none.
        is_recorded = not assignment.kind.workspaces or last.effects is not None or last.unfinished() is not None
        attempts.append(
            replace(attempt, is_complete=is_recorded and len(list(requests_of(assignment, attempt))) == len(rows))
        )
    return attempts


def requests_of(assignment: Assignment, attempt: Attempt) -> Iterator[Request]:
    """Rebuild the request for each stored answer, and the next if there is one."""
    conversation = assignment.converse(attempt.feedback)
    yield next(conversation)
    for answer in attempt.answers:
        if (request := next_request(conversation, answer)) is None:
            return
        yield request


def work_through(
    assignment: Assignment,
    attempt: Attempt,
    sandboxes: Sandboxes,
    ask: Callable[[int, Request], Answer],
    on_effects: Callable[[int, Effects], None] = lambda _, __: None,
) -> Attempt:
    """Replay the answers that the attempt has, and ask for the rest. Both functions are given the turn."""
    answers: list[Answer] = []
    conversation = assignment.converse(attempt.feedback)
    request: Request | None = next(conversation)
    with (
        assignment.kind.workspaces.open(assignment.terms, assignment.case, sandboxes)
        if assignment.kind.workspaces
        else nullcontext() as workspace
    ):
        while request is not None:
            turn = len(answers)
            answer = attempt.answers[turn] if turn < len(attempt.answers) else ask(turn, request)
            if workspace:
                answer = replace(answer, effects=workspace.act(() if answer.unfinished() else answer.tool_calls))
            request = next_request(conversation, answer)
            if workspace and (effects := answer.effects):
                effects = effects if request else replace(effects, final=workspace.final())
                on_effects(turn, effects)
                answer = replace(answer, effects=effects)
            answers.append(answer)
    return replace(attempt, answers=answers, is_complete=True)


def is_ready(assignment: Assignment, attempts: Sequence[Attempt], retries: int) -> bool:
    """Tell whether these complete attempts are all that the case will get, and can be judged."""
    return len(attempts) > retries and assignment.kind.can_judge(assignment.case, attempts[-1].answers)


def judge_attempts(assignment: Assignment, attempts: Sequence[Attempt], sandboxes: Sandboxes) -> Judged:
    """Judge these complete attempts until one is correct. Return that one, or else the last."""
    for attempt in attempts:
        judged = Judged(attempt, judge_case(assignment.terms, assignment.case, attempt.answers, sandboxes))
        if judged.verdict.outcome is Outcome.CORRECT:
            break
    return judged


def verdict_row(assignment: Assignment, judged: Judged, amendment: int) -> dict[str, Any]:
    terms, case, verdict = assignment.terms, assignment.case, judged.verdict
    earned, possible = points(terms, case, verdict)
    unrepaired = without_repair(terms, case, judged.attempt.answers, verdict)
    return {
        "amendment": amendment,
        "judge_version": assignment.kind.judge_version,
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
        "parts": assignment.kind.fields.compared(case, judged.attempt.answers[-1], verdict.outcome) or None,
    }


def answer_in(reply: Any) -> Answer:
    """Read the answer in a reply, fresh or stored."""
    calls = [ToolCall(**call) for call in reply.tool_calls or ()]
    return Answer(
        answer_text(reply), reply.cut_off, reply.out_of_context, tool_calls=calls, send_back=to_send_back(reply)
    )


def stored_answer(row: Any) -> Answer:
    if row.results is None:
        return answer_in(row)
    return replace(answer_in(row), effects=Effects(row.results, row.malformed_calls, row.tool_seconds, row.final))


def next_request(conversation: Conversation, answer: Answer) -> Request | None:
    """Give None once the case is over. A full context ends any case."""
    try:
        return None if answer.out_of_context else conversation.send(answer)
    except StopIteration:
        return None
