"""The delegation sheet: what to do with each family, why, and what that costs. Each part has a module of its own."""

from collections.abc import Mapping
from dataclasses import replace

from labbench.reports.results import Report
from labbench.runs.flags import FLAGS
from labbench.views.document import Cell, Column, Document, Section, Table, Text, fact, figures, notes, run_link, table
from labbench.views.phrases import count, figure, interval_text, percent, score_text, state, words
from labbench.views.sheet_advice import decisions_section, outcomes_text, scores_section
from labbench.views.sheet_gates import gates_section
from labbench.views.sheet_inputs import SheetReport
from labbench.views.sheet_lists import lists_section
from labbench.views.sheet_losses import losses_section
from labbench.views.sheet_month import monthly_section
from labbench.views.sheet_opening import answer_section
from labbench.views.sheet_resources import costs_section, hardware_section, resources_section, speed_tables
from labbench.views.sheet_slices import slices_section
from labbench.views.sheet_tables import model_labels

_GUIDE = {
    "Families and cases": "A family is one kind of task, and its cases are examples with known answers. A program "
    "judged each answer. The results hold for work that is like these cases.",
    "The promise": "Of the items that no person looks at, at most a stated share are wrong, with 95% confidence. "
    "“Delegate” is that promise for all items, and a gate is the same promise for those that the model is surest of. "
    "The share, and the threshold that a score must reach, were frozen with the edition.",
    "Looks": "Each official run on the same cases is a look, and another chance for a model to pass by luck. So the "
    "more looks there have been, the more proof each one needs. Advice can change when another model is run.",
    "The interval": "The range in which the model's true rate of success plausibly lies (Wilson, 95%). Fewer cases "
    "make it wider. A family with partial credit, weights or repetitions has none.",
    "No ranking": "Models stand in the order in which they ran, and those with the same weights stand together, so "
    "that every setting that was tried is in view. A few points between two models may be chance.",
    "Repair": "Fixed rules tidy an answer's wrapping, such as a stray code fence, and never change a value. A program "
    "that uses the model without such tidying will get the score without repair.",
    "Dashes and tokens": "A dash means that a figure is unknown or does not apply. It never means zero. A token is a "
    "short word or a piece of one, and Wh are watt-hours.",
}


def guide(report: SheetReport) -> Section:
    return Section("reading", "How to read this", terms=[fact(name, report.say(text)) for name, text in _GUIDE.items()])


def sheet(report: Report, *, is_of_one_run: bool = False) -> Document:
    sections = result_sections(SheetReport.of(report), is_of_one_run=is_of_one_run)
    if void := void_section(report):
        sections.append(void)
    return Document(title_of(report), sections)


def void_section(report: Report) -> Section | None:
    voided = [run_link(void.run, f"{void.run} ({void.model}) is void. {void.reason}") for void in report.voided]
    return Section("void", "Void runs", notes=voided) if voided else None


def result_sections(
    report: SheetReport, *, labels: Mapping[str, str] | None = None, is_of_one_run: bool = False
) -> list[Section]:
    """A publication has these too, apart from the three that need the lab's own report.

    Give `labels` where the report is a part of a larger one, so that a model has the same name in both.
    """
    if not report.results:
        return [Section("scores", "", "No results yet.")]
    labels = labels or model_labels(result.about for result in report.results)
    scored = [result for result in report.results if result.scoring.score is not None]
    sections = [
        answer_section(report, labels),
        decisions_section(report, labels),
        scores_section(report, labels),
        slices_section(report.private, labels, is_whole=is_of_one_run) if report.private else None,
        lists_section(report, labels, is_whole=is_of_one_run),
        gates_section(report, labels),
        monthly_section(report.private, labels) if report.private else None,
        losses_section(report, scored, labels) if scored else None,
        costs_section(report, scored, labels) if scored else None,
        resources_section(report, labels),
        hardware_section(report.private) if report.private else None,
    ]
    return list(filter(None, sections))


def title_of(report: Report) -> str:
    return f"Edition {report.edition}" + (f", amendment {report.amendment}" if report.amendment else "")


def summary(report: Report) -> Document:
    """Lay out what `run` prints: the answer, and one table."""
    shown, labels = SheetReport.of(report), model_labels(result.about for result in report.results)
    flagged = dict.fromkeys((result.about.run, flag) for result in report.results for flag in result.resources.flags)
    said = [Text(f"{run}: {FLAGS[flag]}", tone="warn") for run, flag in flagged]
    said += [
        Text(f"{labels[result.about.run]}, {result.about.family}: {count(near, 'near miss', 'near misses')}.")
        for result in report.results
        if (near := result.breakdown.near_misses)
    ]
    more = f"The evidence: labbench report {report.edition}. The cases: labbench show {report.results[0].about.run}"
    # A pass of speed families alone was made for their speeds.
    speeds = speed_tables(shown.results, labels) if all(result.series.speeds for result in report.results) else []
    scores = Section("scores", "", tables=speeds or [_summary_table(shown, labels)], notes=notes(*said, more))
    return Document(title_of(report), [replace(answer_section(shown, labels), heading=""), scores])


def _summary_table(report: SheetReport, labels: Mapping[str, str]) -> Table:
    rows: list[list[Cell]] = [
        [
            *(labels[result.about.run], result.about.family, result.about.run, state(result.scoring.verdict)),
            *(score_text(result.scoring.score), interval_text(result.scoring.interval)),
            words(result.decision.advice or "-"),
            percent(result.decision.automatic_share) if result.decision.advice else "-",
            outcomes_text(result) if result.scoring.verdict != "omitted" else "",
            *(figure(result.resources.context_tokens), figure(result.resources.generation_tokens_per_second, 1)),
        ]
        for result in report.results
    ]
    columns: list[Column | str] = ["Model", "Family", "Run", "Verdict", *figures("Score", "95% interval"), "Advice"]
    return table("Scores", [*columns, *figures("Alone"), "Outcomes", *figures("Context", "Write tok/s")], rows)
