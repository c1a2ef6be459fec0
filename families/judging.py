"""Judge a reply by the rules that hold for every kind of family, before and after its own judge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TypeVar

from families.family import Answer, Case, Terms
from families.kinds.registry import kind_of
from judges import Outcome, Sandboxes, Verdict

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def judge_case(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    return deciding_answer(terms, answers).unfinished() or kind_of(terms.kind).judge(terms, case, answers, sandboxes)


def without_repair(terms: Terms, case: Case, answers: Sequence[Answer], verdict: Verdict) -> Verdict:
    return deciding_answer(terms, answers).unfinished() or kind_of(terms.kind).unrepaired(case, answers, verdict)


def deciding_answer(terms: Terms, answers: Sequence[Answer]) -> Answer:
    # A second iteration is reported beside the verdict, which is on the first delivery.
    return answers[0 if terms.second_iteration else -1]


def for_each_case(
    work: Callable[[_Item], _Result], items: Iterable[_Item], families: Iterable[Terms], sandboxes: Sandboxes
) -> Iterator[_Result]:
    """Yield the results in order. Work on all cores if any of the families executes code.

    Loop over the call itself. In a variable, an error's traceback would keep the work going.
    """
    is_light = all(kind_of(terms.kind).judges_inline for terms in families)
    return map(work, items) if is_light else sandboxes.on_all_cores(work, items)


def points(terms: Terms, case: Case, verdict: Verdict) -> tuple[Decimal, Decimal]:
    """Give the weighted points earned, and the most that the case can give."""
    if terms.score != "cases":
        return case.weight * verdict.parts_correct, case.weight * kind_of(terms.kind).parts(case)
    earned = 1 if verdict.outcome is Outcome.CORRECT else 0
    return case.weight * earned, case.weight
