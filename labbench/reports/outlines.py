"""What reports need to know of a family's cases. Kept by the edition's hashes, since finding it loads them all."""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import Connection

from db import editions
from db.cache import cached
from editions import Edition
from families import Family, kind_of
from families.kinds import variants
from labbench.reports.stages import maxima_of


@dataclass(frozen=True, slots=True)
class Outline:
    maxima: dict[str, Decimal]
    """A quality family's points by category, over all its repetitions."""
    has_schema: bool
    max_output_tokens: int
    """The largest of any case."""
    unjudged: list[str]
    """The fields in which any text would do. The whole answer has the empty name."""
    checks_nothing: bool
    """Whether any text at all would reach the threshold."""
    doubts: list[str]


def outline_of(connection: Connection, edition: Edition, family: str) -> Outline:
    def outlines() -> dict[str, Outline]:
        return {each.name: _outline(each) for each in editions.content(connection, edition).families}

    return cached(connection, "figures", ("outlines", edition.content_hash, edition.key_hash), outlines)[family]


def _outline(family: Family) -> Outline:
    terms, kind = family.terms, kind_of(family.terms.kind)
    unjudged = [kind.unjudged(case) for case in family.cases]
    # A refusal would earn these.
    free = sum(
        case.weight * (each.parts if terms.score != "cases" else each.parts == kind.parts(case))
        for case, each in zip(family.cases, unjudged, strict=True)
        if each.parts
    )
    worth = sum(case.weight * (kind.parts(case) if terms.score != "cases" else 1) for case in family.cases)
    return Outline(
        {name: most * terms.repetitions for name, most in maxima_of(family).items()},
        any(map(variants.has_schema, family.cases)),
        max(variants.budget_of(terms, case) for case in family.cases),
        list(dict.fromkeys(name for each in unjudged for name in each.fields)),
        100 * free >= terms.threshold * worth,
        kind.doubts(family),
    )
