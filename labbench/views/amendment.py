"""What an amendment changes, in words."""

from collections.abc import Sequence

from labbench.reports.amendments import Amendment, CaseChange, KeyChange, Standing
from labbench.views.document import Document, Section, Table, fact, notes, table
from labbench.views.phrases import score_text, words

_MOST_CHANGES = 50


def amendment_document(found: Amendment) -> Document:
    counted = [run for run in found.runs if not run.run.startswith(("probe", "diagnostic", "trial"))]
    rows = {
        "Case": [[run.run, run.model, case.id, *_change(case)] for run in counted for case in run.cases],
        "Family": [
            [r.run, r.model, f.family, _standing(f.before), _standing(f.after)] for r in counted for f in r.families
        ],
    }
    changed, judged = sum(len(run.cases) for run in found.runs), sum(run.judged for run in found.runs)
    unlisted = changed - len(rows["Case"])
    elsewhere = f", {unlisted:,} of them in probes, diagnostics and trials" * bool(unlisted)
    section = Section(
        "amendment",
        "",
        facts=[
            fact("Corrected answer keys", *found.corrected_keys),
            *(fact("Judge", f"{old} becomes {new}") for old, new in found.judges.items()),
        ],
        tables=[
            *([key_table(found.changes)] if found.changes else []),
            *(table(name, ["Run", "Model", name, "Before", "After"], rows[name]) for name in rows if rows[name]),
        ],
        notes=notes(f"Verdicts that change: {changed:,} of {judged:,}{elsewhere}. No model is asked."),
    )
    return Document(f"Amendment {found.amendment} of {found.edition}", [section])


def key_table(changes: Sequence[KeyChange]) -> Table:
    rows = [
        [each.id, each.field or "the answer", each.before[:200], each.after[:200]] for each in changes[:_MOST_CHANGES]
    ]
    more = [[f"and {len(changes) - _MOST_CHANGES:,} more", "", "", ""]] * (len(changes) > _MOST_CHANGES)
    return table("Keys", ["Case", "Field", "Expected before", "Expected after"], rows + more)


def _change(case: CaseChange) -> tuple[str, str]:
    if case.before == case.after:
        return f"{case.points_before:g} points", f"{case.points_after:g} points"
    return words(case.before or "no verdict"), words(case.after)


def _standing(each: Standing) -> str:
    return f"{score_text(each.score)}, {words(each.verdict)}"
