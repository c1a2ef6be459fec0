"""Report what a code or quality family's result has besides its score: stages, categories and a grade."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pydantic import BaseModel

from families import Family, Terms, kind_of
from judges import Outcome, Tally
from labbench.reports.scores import score_of

_GRADES = (("A", 90), ("B", 80), ("C", 70), ("D", 60))


class CategoryPoints(BaseModel):
    earned: float
    max: float


class StageFigures(BaseModel):
    name: str
    stopped: int
    score: float
    """The weighted share of all cases that got past this stage."""


class Extended(BaseModel):
    base: float
    plus: float
    drop: float


class Iteration(BaseModel):
    judged: int
    """Second deliveries that built on a correct first one."""
    continued: int
    regressions: int
    """Tests that the first delivery passed and the second does not."""


class StageResults(BaseModel):
    """Each is null for a family that has no such thing, or is not complete."""

    stages: list[StageFigures] | None = None
    extended: Extended | None = None
    second_iteration: Iteration | None = None
    toolchain: dict[str, str] | None = None
    confined: bool | None = None
    grade: str | None = None
    categories: dict[str, CategoryPoints] | None = None
    zero_cases: int | None = None
    """With any, a family that is scored in points does not meet its criterion."""


def stage_results(
    terms: Terms, tally: Tally, details: Sequence[Mapping[str, Any]], maxima: Mapping[str, Decimal] = {}
) -> StageResults:
    """`maxima` are a quality family's points by category, over all its repetitions."""
    stages: list[StageFigures] = []
    past = tally.points
    for name in reversed(terms.stages):
        stages.insert(0, StageFigures(name=name, stopped=tally.stopped[name], score=100 * past / tally.max_points))
        past += tally.stopped_points[name]
    scores = {stage.name: stage.score for stage in stages}
    base, plus = scores.get("base"), scores.get("plus")
    ran = [detail for detail in details if "toolchain" in detail]
    return StageResults(
        stages=stages or None,
        extended=None if base is None or plus is None else Extended(base=base, plus=plus, drop=base - plus),
        second_iteration=_iteration(detail["iteration"] for detail in details if "iteration" in detail)
        if terms.second_iteration
        else None,
        # A toolchain can be updated between two attempts at one job.
        toolchain={
            name: " and ".join(sorted({detail["toolchain"][name] for detail in ran})) for name in terms.toolchain
        }
        if ran
        else None,
        confined=all(detail["confined"] for detail in ran) if ran else None,
        grade=grade_of(score_of(tally)) if maxima else None,
        categories=categories_of(maxima, details) or None,
        zero_cases=tally.zeros if terms.score == "points" else None,
    )


def _iteration(iterations: Iterable[Mapping[str, Any]]) -> Iteration:
    judged = list(iterations)
    return Iteration(
        judged=len(judged),
        continued=sum(iteration["outcome"] == Outcome.CORRECT for iteration in judged),
        regressions=sum(len(iteration["regressions"] or ()) for iteration in judged),
    )


def grade_of(score: Fraction) -> str:
    return next((letter for letter, least in _GRADES if score >= least), "F")


def maxima_of(family: Family) -> dict[str, Decimal]:
    """Give one pass's maxima, or none for other kinds. They come from the cases: an undelivered one has no detail."""
    maxima: dict[str, Decimal] = {}
    categories = kind_of(family.terms.kind).deliveries.categories
    for case in family.cases:
        maxima = {name: maxima.get(name, 0) + most for name, most in categories(case).items()}
    return maxima


def categories_of(maxima: Mapping[str, Decimal], details: Sequence[Mapping[str, Any]]) -> dict[str, CategoryPoints]:
    marked = [detail["categories"] for detail in details if "categories" in detail]
    return {
        name: CategoryPoints(
            earned=float(sum(Decimal(str(marks[name]["earned"])) for marks in marked)), max=float(most)
        )
        for name, most in maxima.items()
    }
