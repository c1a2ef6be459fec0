"""Outline a family's cases for reports. That loads them all, so the outline is kept by the edition's hashes."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import Connection

from db import editions
from editions import Edition
from families import Family, bundled_families, doubts_about, kind_of, leaked_by_instructions, variants
from families.kinds import field_checks, field_values
from families.sources import bundled_declaration
from labbench.base.statistics import wilson_interval
from labbench.engines.token_counts import fewest_tokens
from labbench.reports.kept import kept
from labbench.reports.stages import maxima_of

_ENOUGH_CASES = 100


@dataclass(frozen=True, slots=True)
class Outline:
    maxima: dict[str, Decimal]
    """A quality family's points by category, over all its repetitions."""
    has_schema: bool
    has_closed_list: bool
    max_output_tokens: int
    """The largest of any case."""
    unjudged: list[str]
    """The fields in which any text would do. The whole answer has the empty name."""
    checks_nothing: bool
    """Whether any text at all would reach the threshold."""
    doubts: list[str]
    """All that `family check` warns of."""
    is_tested: bool
    """Whether its answers are programs that tests judge."""
    has_leak: bool
    compares_prose: bool
    is_bundled: bool
    is_generated: bool


def outline_of(connection: Connection, edition: Edition, family: str) -> Outline:
    def outlines() -> dict[str, Outline]:
        return {family.name: _outline(family) for family in editions.content(connection, edition).families}

    subject = ("outlines", edition.content_hash, edition.key_hash)
    return kept(connection, subject, None, dict[str, Outline], outlines)[family]


def warnings_about(family: Family, count_tokens: Callable[[str], int] = fewest_tokens) -> list[str]:
    terms, kind, warnings = family.terms, kind_of(family.terms.kind), doubts_about(family)
    for case in family.cases:
        text, budget = "".join(answer.text for answer in kind.reference(case)[:1]), variants.budget_of(terms, case)
        if len(text) > budget and (tokens := count_tokens(text)) > budget:
            warnings.append(
                f"The expected answer of {case.id} takes about {tokens:,} tokens, which is more than a reply may "
                "have. Raise max_output_tokens."
            )
            break
    if len(family.cases) < _ENOUGH_CASES and not (terms.depths or terms.length_tokens):
        low, high = wilson_interval(float(terms.threshold) / 100, len(family.cases))
        warnings.append(
            f"Too few cases to settle a close result: with {len(family.cases)}, a model that scores "
            f"{terms.threshold:g} could truly be anywhere from {100 * low:.0f} to {100 * high:.0f}. "
            f"Aim for {_ENOUGH_CASES}."
        )
    return warnings


def _outline(family: Family) -> Outline:
    terms, kind = family.terms, kind_of(family.terms.kind)
    unjudged = [kind.fields.unjudged(case) for case in family.cases]
    # A refusal would earn these.
    free = sum(
        case.weight * (unchecked.parts if terms.score != "cases" else 1)
        for case, unchecked in zip(family.cases, unjudged, strict=True)
        if unchecked.parts and (terms.score != "cases" or unchecked.parts == kind.parts(case))
    )
    worth = sum(case.weight * (kind.parts(case) if terms.score != "cases" else 1) for case in family.cases)
    bundled = bundled_declaration(terms.name)[1] if terms.name in bundled_families() else {}
    bundled = bundled if bundled.get("description") == terms.description else {}
    return Outline(
        {name: most * terms.repetitions for name, most in maxima_of(family).items()},
        any(map(variants.has_schema, family.cases)),
        any(map(field_values.has_closed_list, family.cases)),
        max(variants.budget_of(terms, case) for case in family.cases),
        list(dict.fromkeys(name for unchecked in unjudged for name in unchecked.fields)),
        100 * free >= terms.threshold * worth,
        warnings_about(family),
        bool(terms.stages),
        bool(leaked_by_instructions(family.cases)),
        field_checks.compares_prose(family),
        bool(bundled),
        "generator" in bundled,
    )
