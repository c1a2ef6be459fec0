"""What a code family's result says besides its score: where cases stopped, and how a second iteration went."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from families import Terms
from judges import Outcome, Tally
from labbench.reports.grading import CategoryPoints, categories_of, grade_of, points_text
from labbench.reports.scoring import score_of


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


class Staging(BaseModel):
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


def staging_of(
    terms: Terms, tally: Tally, details: Sequence[Mapping[str, Any]], maxima: Mapping[str, Decimal] = {}
) -> Staging:
    """`maxima` are a quality family's points by category, over all its repetitions."""
    stages: list[StageFigures] = []
    past = tally.points
    for name in reversed(terms.stages):
        stages.insert(0, StageFigures(name=name, stopped=tally.stopped[name], score=100 * past / tally.max_points))
        past += tally.stopped_points[name]
    scores = {stage.name: stage.score for stage in stages}
    base, plus = scores.get("base"), scores.get("plus")
    ran = [detail for detail in details if "toolchain" in detail]
    return Staging(
        stages=stages or None,
        extended=None if base is None or plus is None else Extended(base=base, plus=plus, drop=base - plus),
        second_iteration=_iteration(each["iteration"] for each in details if "iteration" in each)
        if terms.second_iteration
        else None,
        # A toolchain can be updated between two sittings of one run.
        toolchain={name: " and ".join(sorted({each["toolchain"][name] for each in ran})) for name in terms.toolchain}
        if ran
        else None,
        confined=all(detail["confined"] for detail in ran) if ran else None,
        grade=grade_of(score_of(tally)) if maxima else None,
        categories=categories_of(maxima, details) or None,
        zero_cases=tally.zeros if terms.score == "points" else None,
    )


def staging_lines(staging: Staging) -> list[str]:
    lines = []
    if staging.categories:
        earned = ", ".join(f"{name} {points_text(points)}" for name, points in staging.categories.items())
        lines.append(f"grade {staging.grade}: {earned}")
    if staging.zero_cases:
        lines.append(f"no points in {staging.zero_cases} of its cases, so no total can meet the criterion")
    if stops := [f"{stage.stopped} at {stage.name}" for stage in staging.stages or () if stage.stopped]:
        lines.append(f"stopped: {', '.join(stops)}")
    if extended := staging.extended:
        lines.append(f"base {extended.base:.1f}, extended {extended.plus:.1f}, a drop of {extended.drop:.1f}")
    if (second := staging.second_iteration) and second.judged:
        lines.append(
            f"second iteration: continued in {second.continued} of {second.judged}, regressions: {second.regressions}"
        )
    return lines + ["its code ran without a sandbox"] * (staging.confined is False)


def _iteration(iterations: Iterable[Mapping[str, Any]]) -> Iteration:
    found = list(iterations)
    return Iteration(
        judged=len(found),
        continued=sum(each["outcome"] == Outcome.CORRECT for each in found),
        regressions=sum(len(each["regressions"] or ()) for each in found),
    )
