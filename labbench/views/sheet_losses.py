"""The part of the sheet that says where cases were lost, and what to try next."""

from collections.abc import Mapping, Sequence

from labbench.reports.results import Result
from labbench.views.document import Action, Cell, Column, Link, Mark, Section, Text, figures
from labbench.views.phrases import change_text, counts, score_text
from labbench.views.sheet_inputs import SheetReport, SheetResult
from labbench.views.sheet_tables import CHART, result_table

_CAUSES = {
    "content": "wrong content",
    "format": "unreadable format",
    "output_budget": "ran out of output budget",
    "reasoning_budget": "ran out of reasoning budget",
    "context": "did not fit the context",
}


def losses_section(report: SheetReport, scored: Sequence[SheetResult], labels: Mapping[str, str]) -> Section:
    own_results = [result.private for result in scored if result.private]
    to_diagnose = [result for result in own_results if result.losses.next_diagnostic]
    to_tune = [result for result in own_results if result.losses.try_tuning]

    def cells(result: SheetResult) -> list[Cell]:
        losses = result.losses
        repair = {"rescued": losses.rescues, "spoiled": losses.regressions}
        return [
            Text("", marks=_marks(result)),
            counts(dict(losses.lost or ())) or "nothing",
            Text(
                score_text(losses.score_without_repair), [f"{cases} {what}" for what, cases in repair.items() if cases]
            ),
            *([_next_step(result.private)] if result.private and (to_diagnose or to_tune) else []),
        ]

    columns: list[Column | str] = [CHART, "Lost to", *figures("Score without repair")]
    commands = []
    if to_diagnose or to_tune:
        columns.append("Try next")
    if to_diagnose:
        worst = min(to_diagnose, key=lambda result: result.scoring.score or 0)
        change = f"{worst.about.run} --family {worst.about.family} --set {worst.losses.next_diagnostic}"
        commands.append(f"To try one: labbench diagnose {change}")
    if to_tune:
        has_practice = any(result.scoring.practice_cases for result in own_results)
        cases = f"--edition {report.edition}" if has_practice else "--family PATH --practice 0.3"
        commands.append(f"To find better settings: labbench tune MODEL {cases} --out best.toml")
    return Section(
        "losses",
        "Where the lost cases went",
        intro=report.say(
            "The full bar is all of a family's cases. Losses other than wrong content can often be fixed by a "
            "setting. “Rescued” cases were right only after repair."
        ),
        legend=[Text(report.say(meaning), marks=[Mark("band", cause, 0, 100)]) for cause, meaning in _CAUSES.items()],
        tables=[result_table("Losses", report.edition, labels, columns, scored, cells)],
        commands=commands,
    )


def _next_step(result: Result) -> Text:
    run, family = result.about.run, result.about.family
    if (change := result.losses.next_diagnostic) is None:
        return Text("tune", link=Link("tune", {"run": run})) if result.losses.try_tuning else Text("-")
    label = f"Try {change_text(change)} for {family} of {run}"
    request = {"run": run, "set": change, "families": [family]}
    return Text(change_text(change), action=Action(label, "/diagnostics", request))


def _marks(result: SheetResult) -> list[Mark]:
    marks, lost, start = [Mark("band", "track", 0, 100)], dict(result.losses.lost or ()), 0.0
    for cause in filter(lost.get, _CAUSES):
        end = start + 100 * lost[cause] / result.scoring.asked
        marks.append(Mark("band", cause, start, end))
        start = end
    return marks
