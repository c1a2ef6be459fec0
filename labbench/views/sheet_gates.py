"""The part of the sheet that says which items need a person."""

from collections.abc import Mapping

from labbench.views.document import Cell, Column, Section, Table, Text, figures, notes, run_link, table
from labbench.views.phrases import error_percent, percent, slice_name, some_of
from labbench.views.sheet_inputs import SheetReport, SheetResult
from labbench.views.sheet_tables import share_marks, subject

_MOST_WEAK_SLICES = 12
_MOST_CURVES = 3


def gates_section(report: SheetReport, labels: Mapping[str, str]) -> Section | None:
    rated = [result for result in report.results if result.decision.curve]
    unrated: dict[str, dict[str, None]] = {}
    for result in report.results:
        if result.decision.advice not in (None, "delegate") and not result.decision.curve:
            name = f"{result.about.family} with {labels[result.about.run]}"
            unrated.setdefault(result.say(result.decision.no_gate_because or ""), {})[name] = None
    said = notes(*(f"There is no gate for {some_of(list(names))}: {why}." for why, names in unrated.items()))
    if not rated:
        return Section("gates", "Which items need a person", notes=said) if said else None
    columns: list[Column | str] = [
        "Model",
        "Family",
        "Gate",
        *figures("Without a person", report.say("Wrong there")),
        "Weak slices",
    ]
    curves = [_curve(result, labels) for result in rated] if len(rated) <= _MOST_CURVES else []
    return Section(
        "gates",
        "Which items need a person",
        notes=said,
        intro=report.say(
            "Each answer comes with the model's confidence in it. A gate is a cut-off above which the error rate "
            "stays within the bound, with 95% confidence. It holds only for these weights, settings and prompts."
        ),
        tables=[table("Gates", columns, [_gate_row(result, labels) for result in rated]), *curves],
    )


def _gate_row(result: SheetResult, labels: Mapping[str, str]) -> list[Cell]:
    start: list[Cell] = [run_link(result.about.run, labels[result.about.run]), result.about.family]
    if (gate := result.decision.gate) is None:
        return [*start, Text("none", [result.say(result.decision.no_gate_because or "")]), "-", "-", ""]
    errors = result.say("errors")
    through = [
        f"{slice_name(part)}: {part.through_gate or 'none'} of its {part.cases - part.correct:,} {errors} pass"
        for part in result.weak_slices
    ]
    return [
        *start,
        f"confidence of {_cutoff(gate.cutoff)} or more" if gate.cutoff else "every item passes",
        percent(gate.automatic_share),
        Text(f"{gate.wrong:,} of {gate.cases:,}", [f"at most {percent(gate.error_bound, up=True)}"]),
        "; ".join(through[:_MOST_WEAK_SLICES]) or "none",
    ]


def _curve(result: SheetResult, labels: Mapping[str, str]) -> Table:
    points, gate, allowed = result.decision.curve or [], result.decision.gate, 100 - result.scoring.delegate_at
    scale = 100 / max(2 * allowed, 1, *(100 * point.wrong / point.cases for point in points))
    rows: list[list[Cell]] = [
        [
            percent(point.share),
            _cutoff(point.cutoff),
            f"{point.wrong:,} of {point.cases:,}",
            error_percent(point.wrong, point.cases),
            Text(
                "",
                tone="good" if gate and point.cutoff >= gate.cutoff else "plain",
                marks=share_marks(scale * 100 * point.wrong / point.cases, scale * allowed),
            ),
        ]
        for point in points
    ]
    title, chart = f"Most confident ({subject(result.about, labels)})", Text(f"against the {allowed:g}% allowed")
    return table(
        title,
        [title, *figures("Confidence from", result.say("Wrong"), result.say("Error rate")), Column(chart, "chart")],
        rows,
    )


def _cutoff(value: float) -> str:
    """Round it up, with the digits that tell it from 1, so that using it lets no more through."""
    digits = next((n for n in range(3, 12) if value < 1 - 10 ** (2 - n)), 12)
    return f"{min(-(-value // 10**-digits) * 10**-digits, 1):.{digits}f}"
