"""The rules that hold for every kind of family, before and after its own judge."""

from collections.abc import Sequence
from decimal import Decimal

from families.family import Answer, Case, Terms
from families.kinds import kind_of
from judges import Outcome, Verdict


def judge_case(terms: Terms, case: Case, answers: Sequence[Answer]) -> Verdict:
    last = answers[-1]
    if last.out_of_context:
        return Verdict(Outcome.OUT_OF_CONTEXT, last.out_of_context)
    if last.cut_off:
        return Verdict(Outcome.NO_DELIVERY, last.cut_off)
    return kind_of(terms.kind).judge(case, answers)


def points(terms: Terms, case: Case, verdict: Verdict) -> tuple[Decimal, Decimal]:
    """The weighted points earned, and the most that the case can give."""
    if terms.score == "fields":
        return case.weight * verdict.parts_correct, case.weight * kind_of(terms.kind).parts(case)
    return case.weight * (verdict.outcome is Outcome.CORRECT), case.weight
