"""Two passes over the same cases in words: a diagnostic against its official run, or two official runs."""

from collections.abc import Iterator

from labbench.base.text import amount_text
from labbench.reports.comparison import Comparison, Retried
from labbench.reports.diagnosis import Diagnosis, paired_text
from labbench.views.document import Cell, Section, Table, case_link, fact, figures, notes, run_link, table
from labbench.views.phrases import figure, score_text, state


def comparison_section(comparison: Comparison, *, names_cases: bool = True) -> Section:
    rows = [
        [
            *(family.family, score_text(family.score_before), score_text(family.score_after)),
            *map(figure, (family.cases, len(family.corrected), len(family.broken))),
            *(f"{family.p_value:.3g}", family.conclusion),
        ]
        for family in comparison.families
    ]
    names = [
        f"{side.model} ({side.run})" if comparison.before.model == comparison.after.model else side.model
        for side in (comparison.before, comparison.after)
    ]
    left_out = {run: cases for run, cases in comparison.cases_left_out.items() if cases}
    columns = figures(*names, "Cases", "Corrected", "Broken", "p")
    changed = {"Corrected": comparison.corrected, "Broken": comparison.broken} if names_cases else {}
    remarks, retried = (comparison.remarks, comparison.retried) if isinstance(comparison, Diagnosis) else ([], None)
    return Section(
        "comparison",
        f"From {names[0]} to {names[1]}",
        finding=f"{names[1]} against {names[0]}: {paired_text(comparison)}.",
        intro="The test is two-sided, and a repeated case counts once.",
        facts=[
            *(fact(label, *(case_link(comparison.run, name) for name in cases)) for label, cases in changed.items()),
            *(fact(f"Left out of {run}", *(case_link(run, name) for name in cases)) for run, cases in left_out.items()),
        ],
        tables=[
            table("By family", ["Family", *columns, "Conclusion"], rows),
            _spent(comparison),
            *([_retries(comparison.run, retried)] if retried else []),
        ],
        notes=notes(*_limits(comparison), *remarks),
    )


def _limits(comparison: Comparison) -> Iterator[str]:
    if comparison.left_out:
        yield f"Left out, since one run was omitted: {', '.join(comparison.left_out)}"
    before, after = comparison.before.edition, comparison.after.edition
    if before != after:
        yield (
            f"These are two editions, {before} and {after}. The scores are of the {comparison.cases:,} cases that have "
            "the same prompt and answer in both. Their instructions and budgets may differ."
        )
    for change in comparison.asked_otherwise:
        yield f"Between the two, labbench changed how it asks: {change}."


def _spent(comparison: Comparison) -> Table:
    rows: list[list[Cell]] = [
        [
            *(run_link(side.run), side.model),
            *map(figure, (side.context_tokens, side.prompt_tokens, side.completion_tokens)),
            *map(amount_text, (side.wall_seconds, side.energy_wh)),
            *map(figure, (side.peak_memory_mib, side.reasoning_observed)),
        ]
        for side in (comparison.before, comparison.after)
    ]
    columns = figures("Context", "Prompt tokens", "Reply tokens", "Seconds", "Wh", "Peak MiB", "Replies that reasoned")
    return table("Spent", ["Run", "Model", *columns], rows)


def _retries(run: str, retried: list[Retried]) -> Table:
    rows: list[list[Cell]] = [
        [case_link(run, case.id), state(case.outcome), figure(case.attempts), amount_text(case.seconds_to_correct)]
        for case in retried
    ]
    return table("Retries", ["Case", "Outcome", *figures("Attempts", "Seconds to correct")], rows)
