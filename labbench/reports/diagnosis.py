"""Report what a diagnostic found, against the official run that it follows up."""

from pydantic import JsonValue
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run
from labbench.reports.comparison import Comparison, Retried, compare_passes, retried_cases
from labbench.reports.pairing import Changes
from labbench.runs.run_kinds import Diagnostic


class Diagnosis(Comparison):
    variable: str
    value: JsonValue
    retried: list[Retried] | None
    remarks: list[str]


def diagnosis(connection: Connection, run: Run) -> Diagnosis | None:
    """Return None until the diagnostic is complete."""
    diagnostic, official = Diagnostic.model_validate(run.variation), runs.official_of(connection, run)
    comparison = compare_passes(connection, official, run, diagnostic.families)
    if isinstance(comparison, str):
        return None
    edition = editions.get(connection, run.edition_id)
    remarks = []
    old, new = official.applied.reasoning_budget, run.applied.reasoning_budget
    if old != new:
        remarks.append(f"The budget for reasoning, which adds to a reply's limit, went from {old} to {new} tokens.")
    has_reasoned = comparison.before.reasoning_observed or comparison.after.reasoning_observed
    if diagnostic.variable.startswith("reasoning") and not has_reasoned:
        remarks.append("No reply of either run reasoned, so reasoning is not the cause of any difference.")
    if official.context_tokens != run.context_tokens:
        remarks.append(f"The context went from {official.context_tokens} to {run.context_tokens} tokens with it.")
    if diagnostic.retries:
        remarks.append(
            "Only lost cases are retried, so none can break, and someone must be able to tell that an answer is wrong."
        )
    if diagnostic.amendment not in (None, edition.amendment):
        remarks.append(f"The retries went to the cases that were lost at amendment {diagnostic.amendment}.")
    if official.void_reason is not None:
        remarks.append(f"{official.name} has been voided since.")
    return Diagnosis(
        **dict(comparison),
        variable=diagnostic.variable,
        value=diagnostic.value,
        retried=retried_cases(connection, run, edition, diagnostic.families) if diagnostic.retries else None,
        remarks=remarks,
    )


def changes_text(changes: Changes) -> str:
    return (
        f"{changes.conclusion}: {changes.corrected:,} corrected and {changes.broken:,} broken, "
        f"of {changes.cases:,} (exact McNemar test, p = {changes.p_value:.3g})"
    )
