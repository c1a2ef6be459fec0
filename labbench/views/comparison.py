"""Word two passes over the same cases: a diagnostic against its official run, or two official runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from labbench.base.text import amount_text
from labbench.reports.comparison import Comparison, Retried
from labbench.reports.diagnosis import Diagnosis, changes_text
from labbench.reports.pairing import Changes, changes_of
from labbench.views.difference import answer
from labbench.views.document import Cell, Section, Table, case_link, fact, figures, notes, run_link, table
from labbench.views.phrases import figure, score_text, state


class Spent(Protocol):
    context_tokens: int | None
    prompt_tokens: int | None
    completion_tokens: int | None
    wall_seconds: float | None
    energy_wh: float | None
    peak_memory_mib: float | None
    reasoning_observed: int


class Pass(NamedTuple):
    run: str
    model: str
    spent: Spent


class FamilyChanges(NamedTuple):
    family: str
    score_before: float
    score_after: float
    changes: Changes


def changes_section(before: Pass, after: Pass, changes: Changes, families: Sequence[FamilyChanges]) -> Section:
    """Word a comparison without naming any case, as a publication does."""
    rows = [
        [
            *(family, score_text(score_before), score_text(score_after)),
            *map(figure, (counted.cases, counted.corrected, counted.broken)),
            *(f"{counted.p_value:.3g}", counted.conclusion),
        ]
        for family, score_before, score_after, counted in families
    ]
    names = [f"{side.model} ({side.run})" if before.model == after.model else side.model for side in (before, after)]
    columns = figures(*names, "Cases", "Corrected", "Broken", "p")
    return Section(
        "comparison",
        f"From {names[0]} to {names[1]}",
        finding=f"{names[1]} against {names[0]}: {changes_text(changes)}.",
        intro="The test is two-sided, and a repeated case counts once.",
        tables=[table("By family", ["Family", *columns, "Conclusion"], rows), _spent(before, after)],
    )


def comparison_section(comparison: Comparison) -> Section:
    before, after = (Pass(side.run, side.model, side) for side in (comparison.before, comparison.after))
    families = [
        FamilyChanges(pair.family, pair.score_before, pair.score_after, changes_of(pair))
        for pair in comparison.families
    ]
    section = changes_section(before, after, changes_of(comparison), families)
    left_out = {run: cases for run, cases in comparison.cases_left_out.items() if cases}
    changed = {"Corrected": comparison.corrected, "Broken": comparison.broken}
    remarks, retried = (comparison.remarks, comparison.retried) if isinstance(comparison, Diagnosis) else ([], None)
    return replace(
        section,
        answers=[] if isinstance(comparison, Diagnosis) else [answer(comparison)],
        facts=[
            *(fact(label, *(case_link(comparison.run, name) for name in cases)) for label, cases in changed.items()),
            *(fact(f"Left out of {run}", *(case_link(run, name) for name in cases)) for run, cases in left_out.items()),
        ],
        tables=[*section.tables, _retries(comparison.run, retried)] if retried else section.tables,
        notes=notes(*_limits(comparison), *remarks),
    )


def _limits(comparison: Comparison) -> Iterator[str]:
    if comparison.left_out:
        yield f"Left out, since one run was omitted: {', '.join(comparison.left_out)}"
    before, after = comparison.before.edition, comparison.after.edition
    if before != after:
        caution = "" if comparison.has_same_cases else " Their instructions and budgets may differ."
        yield (
            f"These are two editions, {before} and {after}. The scores are of the {comparison.cases:,} cases that have "
            f"the same prompt and answer in both.{caution}"
        )
    for change in comparison.asked_otherwise:
        yield f"Between the two, labbench changed how it asks: {change}."


def _spent(before: Pass, after: Pass) -> Table:
    rows: list[list[Cell]] = [
        [
            *(run_link(run), model),
            *map(figure, (spent.context_tokens, spent.prompt_tokens, spent.completion_tokens)),
            *map(amount_text, (spent.wall_seconds, spent.energy_wh)),
            *map(figure, (spent.peak_memory_mib, spent.reasoning_observed)),
        ]
        for run, model, spent in (before, after)
    ]
    columns = figures("Context", "Prompt tokens", "Reply tokens", "Seconds", "Wh", "Peak MiB", "Replies that reasoned")
    return table("Spent", ["Run", "Model", *columns], rows)


def _retries(run: str, retried: list[Retried]) -> Table:
    rows: list[list[Cell]] = [
        [case_link(run, case.id), state(case.outcome), figure(case.attempts), amount_text(case.seconds_to_correct)]
        for case in retried
    ]
    return table("Retries", ["Case", "Outcome", *figures("Attempts", "Seconds to correct")], rows)
