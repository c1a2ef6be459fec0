"""What a quality family's result says besides its score: a grade, points by category, and what was lost where."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from families import Family, kind_of

_GRADES = (("A", 90), ("B", 80), ("C", 70), ("D", 60))


class CategoryPoints(BaseModel):
    earned: float
    max: float


def grade_of(score: Fraction) -> str:
    return next((letter for letter, least in _GRADES if score >= least), "F")


def maxima_of(family: Family) -> dict[str, Decimal]:
    """For one pass, and empty for other kinds. From the cases, since one without a delivery leaves no detail."""
    maxima: dict[str, Decimal] = {}
    categories = kind_of(family.terms.kind).categories
    for case in family.cases:
        maxima = {name: maxima.get(name, 0) + most for name, most in categories(case).items()}
    return maxima


def categories_of(maxima: Mapping[str, Decimal], details: Sequence[Mapping[str, Any]]) -> dict[str, CategoryPoints]:
    marked = [detail["categories"] for detail in details if "categories" in detail]
    return {
        name: CategoryPoints(earned=float(sum(Decimal(str(each[name]["earned"])) for each in marked)), max=float(most))
        for name, most in maxima.items()
    }


def points_text(points: CategoryPoints) -> str:
    return f"{points.earned:g}/{points.max:g}"


def finding_lines(findings: Iterable[Mapping[str, Any]]) -> list[str]:
    """Points that were lost for one cause share a line."""
    lines = []
    for (file, line, message, mend), group in groupby(
        findings, lambda each: (each["file"], each["line"], each["message"], each["mend"])
    ):
        lost = ", ".join(f"-{each['points']:g} {each['category']}" for each in group)
        lines += [f"{file}, line {line} ({lost}): {message}", f"    {mend}"]
    return lines
