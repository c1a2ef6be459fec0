"""Two passes over the same cases in words: a diagnostic against its official run, or two official runs."""

from pydantic import JsonValue
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run
from labbench.reports.comparison import Comparison, Paired, Retried, compare_passes, retried_cases
from labbench.runs.run_kinds import Diagnostic
from labbench.views.document import Cell, Section, Table, case_link, fact, figures, notes, run_link, table
from labbench.views.phrases import amount_text, figure, score_text, state


class Diagnosis(Comparison):
    variable: str
    value: JsonValue
    retried: list[Retried] | None
    remarks: list[str]


def diagnosis(connection: Connection, run: Run) -> Diagnosis | None:
    """None until the diagnostic is complete."""
    diagnostic, official = Diagnostic.model_validate(run.variation), runs.official_of(connection, run)
    found = compare_passes(connection, official, run, diagnostic.families)
    if isinstance(found, str):
        return None
    edition = editions.get(connection, run.edition_id)
    budgets = [each.applied.reasoning_budget for each in (official, run)]
    remarks = {
        f"The budget for reasoning, which adds to a reply's limit, went from {budgets[0]} to {budgets[1]} tokens.": (
            budgets[0] != budgets[1]
        ),
        "No reply of either run reasoned, so reasoning is not the cause of any difference.": (
            diagnostic.variable.startswith("reasoning")
            and not (found.before.reasoning_observed or found.after.reasoning_observed)
        ),
        f"The context went from {official.context_tokens} to {run.context_tokens} tokens with it.": (
            official.context_tokens != run.context_tokens
        ),
        "Only lost cases are retried, so none can break, and someone must be able to tell that an answer is wrong.": (
            diagnostic.retries
        ),
        f"The retries went to the cases that were lost at amendment {diagnostic.amendment}.": (
            diagnostic.amendment not in (None, edition.amendment)
        ),
        f"{official.name} has been voided since.": official.void_reason is not None,
    }
    return Diagnosis(
        **dict(found),
        variable=diagnostic.variable,
        value=diagnostic.value,
        retried=retried_cases(connection, run, edition, diagnostic.families) if diagnostic.retries else None,
        remarks=[text for text, applies in remarks.items() if applies],
    )


def paired_text(found: Paired) -> str:
    return (
        f"{found.conclusion}: {len(found.corrected):,} corrected and {len(found.broken):,} broken, of {found.cases:,} "
        f"(exact McNemar test, p = {found.p_value:.3g})"
    )


def comparison_section(found: Comparison, *, names_cases: bool = True) -> Section:
    rows = [
        [
            *(each.family, score_text(each.score_before), score_text(each.score_after)),
            *map(figure, (each.cases, len(each.corrected), len(each.broken))),
            *(f"{each.p_value:.3g}", each.conclusion),
        ]
        for each in found.families
    ]
    names = [
        f"{side.model} ({side.run})" if found.before.model == found.after.model else side.model
        for side in (found.before, found.after)
    ]
    left_out = {run: cases for run, cases in found.cases_left_out.items() if cases}
    columns = figures(*names, "Cases", "Corrected", "Broken", "p")
    changed = {"Corrected": found.corrected, "Broken": found.broken} if names_cases else {}
    remarks, retried = (found.remarks, found.retried) if isinstance(found, Diagnosis) else ([], None)
    editions_ = f"{found.before.edition} and {found.after.edition}"
    return Section(
        "comparison",
        f"From {names[0]} to {names[1]}",
        finding=f"{names[1]} against {names[0]}: {paired_text(found)}.",
        intro="The test is two-sided, and a repeated case counts once.",
        facts=[
            *(fact(label, *(case_link(found.run, name) for name in cases)) for label, cases in changed.items()),
            *(fact(f"Left out of {run}", *(case_link(run, name) for name in cases)) for run, cases in left_out.items()),
        ],
        tables=[
            table("By family", ["Family", *columns, "Conclusion"], rows),
            _spent(found),
            *([_retries(found.run, retried)] if retried else []),
        ],
        notes=notes(
            f"Left out, since one run was omitted: {', '.join(found.left_out)}" * bool(found.left_out),
            f"These are two editions, {editions_}. The scores are of the {found.cases:,} cases that have the same "
            "prompt and answer in both. Their instructions and budgets may differ."
            * (found.before.edition != found.after.edition),
            *(f"Between the two, labbench changed how it asks: {each}." for each in found.asked_otherwise),
            *remarks,
        ),
    )


def _spent(found: Comparison) -> Table:
    rows: list[list[Cell]] = [
        [
            *(run_link(side.run), side.model),
            *map(figure, (side.context_tokens, side.prompt_tokens, side.completion_tokens)),
            *map(amount_text, (side.wall_seconds, side.energy_wh)),
            *map(figure, (side.peak_memory_mib, side.reasoning_observed)),
        ]
        for side in (found.before, found.after)
    ]
    columns = figures("Context", "Prompt tokens", "Reply tokens", "Seconds", "Wh", "Peak MiB", "Replies that reasoned")
    return table("Spent", ["Run", "Model", *columns], rows)


def _retries(run: str, retried: list[Retried]) -> Table:
    rows: list[list[Cell]] = [
        [case_link(run, each.id), state(each.outcome), figure(each.attempts), amount_text(each.seconds_to_correct)]
        for each in retried
    ]
    return table("Retries", ["Case", "Outcome", *figures("Attempts", "Seconds to correct")], rows)
