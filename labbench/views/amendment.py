"""Put what an amendment changes into words."""

from collections.abc import Sequence

from labbench.reports.amendments import Amendment, CaseChange, KeyChange, Standing
from labbench.views.document import Document, Section, Table, fact, notes, table
from labbench.views.phrases import score_text, words

_MOST_CHANGES = 50


def amendment_document(amendment: Amendment) -> Document:
    counted = [run for run in amendment.runs if not run.run.startswith(("probe", "diagnostic", "trial"))]
    rows = {
        "Case": [[run.run, run.model, case.id, *_change(case)] for run in counted for case in run.cases],
        "Family": [
            [run.run, run.model, family.family, _standing(family.before), _standing(family.after)]
            for run in counted
            for family in run.families
        ],
    }
    changed, judged = sum(len(run.cases) for run in amendment.runs), sum(run.judged for run in amendment.runs)
    unlisted = changed - len(rows["Case"])
    elsewhere = f", {unlisted:,} of them in probes, diagnostics and trials" if unlisted else ""
    section = Section(
        "amendment",
        "",
        facts=[
            fact("Corrected answer keys", *amendment.corrected_keys),
            *(fact("Judge", f"{old} becomes {new}") for old, new in amendment.judges.items()),
        ],
        tables=[
            *([key_table(amendment.changes)] if amendment.changes else []),
            *(table(name, ["Run", "Model", name, "Before", "After"], rows[name]) for name in rows if rows[name]),
        ],
        notes=notes(f"Verdicts that change: {changed:,} of {judged:,}{elsewhere}. No model is asked."),
    )
    return Document(f"Amendment {amendment.amendment} of {amendment.edition}", [section])


def key_table(changes: Sequence[KeyChange]) -> Table:
    rows = [
        [change.id, change.field or "the answer", change.before[:200], change.after[:200]]
        for change in changes[:_MOST_CHANGES]
    ]
    if len(changes) > _MOST_CHANGES:
        rows.append([f"and {len(changes) - _MOST_CHANGES:,} more", "", "", ""])
    return table("Keys", ["Case", "Field", "Expected before", "Expected after"], rows)


def _change(case: CaseChange) -> tuple[str, str]:
    if case.before == case.after:
        return f"{case.points_before:g} points", f"{case.points_after:g} points"
    return words(case.before or "no verdict"), words(case.after)


def _standing(standing: Standing) -> str:
    return f"{score_text(standing.score)}, {words(standing.verdict)}"
