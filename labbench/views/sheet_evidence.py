"""The sheet beyond the score: where a model fails, which items need a person, and a month's cost."""

from collections.abc import Mapping, Sequence

from labbench.reports.results import Report, Result
from labbench.reports.slices import Slice
from labbench.views.document import Cell, Column, Link, Mark, Section, Table, Text, figures, notes, run_link, table
from labbench.views.phrases import amount_text, figure, money_text, percent, slice_name

CHART = Column(Text(""), "chart")

_MOST_ROWS, _MOST_ROWS_OF_A_RUN = 12, 100
_WAYS = {
    "alone": "works alone",
    "gate": "works alone above its gate",
    "checked": "drafts, and a person checks",
    "by_hand": "is not used",
}


def slices_section(report: Report, labels: Mapping[str, str], *, is_whole: bool) -> Section | None:
    sliced = [each for each in report.results if any(part.name for part in each.slices)]
    # A table for each model and family would bury the weak ones.
    is_brief = len(sliced) > 3 and not is_whole
    groups = [
        rows
        for each in sliced
        if (rows := _slice_rows(each, labels, most=0 if is_brief else _MOST_ROWS_OF_A_RUN if is_whole else _MOST_ROWS))
    ]
    columns: list[Column | str] = ["Model", "Family", "Slice", *figures("Right"), CHART, "", "Given in its place"]
    said = "No field, label or tag is weak." if sliced and not any(p.weak for e in sliced for p in e.slices) else ""
    if not sliced:
        return None
    return Section(
        "slices",
        "Where it fails",
        finding=said,
        intro="A slice is weak when it lies below the threshold by more than chance, allowing for how many slices "
        "there are. A slice of a few cases can be bad without being marked.",
        tables=[table("Slices", columns, *groups)] if groups else [],
        notes=notes("Only the weak slices are listed. A run's own page has them all, as does --json." * is_brief),
    )


def gates_section(report: Report, labels: Mapping[str, str]) -> Section | None:
    rated = [each for each in report.results if each.curve or each.gate]
    unrated: dict[str, dict[str, None]] = {}
    for each in (e for e in report.results if e.advice not in (None, "delegate") and not (e.curve or e.gate)):
        unrated.setdefault(each.no_gate_because or "", {})[f"{each.family} with {labels[each.run]}"] = None
    said = notes(*(f"There is no gate for {_some(list(names))}: {why}." for why, names in unrated.items()))
    if not rated:
        return Section("gates", "Which items need a person", notes=said) if said else None
    return Section(
        "gates",
        "Which items need a person",
        notes=said,
        intro="Each answer comes with the model's confidence in it. A gate is a cut-off above which the error rate "
        "stays within the bound, with 95% confidence. It holds only for these weights, settings and prompts.",
        tables=[
            table(
                "Gates",
                ["Model", "Family", "Gate", *figures("Without a person", "Wrong there"), "Weak slices"],
                [_gate_row(e, labels) for e in rated],
            ),
            *(_curve(each, labels) for each in rated if len(rated) <= 3 and each.curve),
        ],
    )


def monthly_section(report: Report, labels: Mapping[str, str]) -> Section | None:
    work, currency = report.workload, report.currency
    groups: dict[str, list[list[Cell]]] = {}
    for result in report.results:
        if found := result.monthly:
            hours = None if work.manual_minutes is None else (work.volume or 0) * work.manual_minutes / 60
            by_hand: list[Cell] = [
                "by hand",
                result.family,
                "",
                money_text(found.manual_cost),
                figure(hours, 1),
                "0",
                "-",
                "-",
            ]
            at_least = found.cost is None and found.person_cost is not None
            groups.setdefault(result.family, [by_hand]).append(
                [
                    *(run_link(result.run, labels[result.run]), result.family, _WAYS[found.way]),
                    Text(money_text(found.person_cost), ["plus running it"]) if at_least else money_text(found.cost),
                    *(figure(found.person_hours, 1), amount_text(found.device_hours)),
                    *(amount_text(found.errors_let_through), amount_text(found.payback_months)),
                ]
            )
    if not groups:
        return None

    def stated(value: float | None, text: str, what: str) -> str:
        return f"{what} is not given" if value is None else text.format(f"{value:,.10g}")

    unit = f" {currency}" if currency else ""
    assumptions = [
        f"each family has {work.volume:,} items a month, like its cases",
        stated(work.manual_minutes, "an item takes {} min by hand", "the time for an item by hand"),
        stated(work.review_minutes, "checking one takes {} min", "the time to check one"),
        stated(
            work.hourly_cost,
            "an hour of a person costs {}" + unit.replace("{", "{{").replace("}", "}}"),
            "the cost of an hour",
        ),
        stated(work.hardware_price, "the hardware costs {}", "the hardware's price"),
        stated(report.electricity_price, "a kWh costs {}", "the price of electricity"),
    ]
    columns = figures(
        f"Cost{',' * bool(unit)}{unit}", "Person hours", "Device hours", "Errors let through", "Months to pay back"
    )
    return Section(
        "monthly",
        "What a month costs",
        tables=[table("A month", ["Model", "Family", "The model", *columns], *groups.values())],
        notes=notes(
            f"Assumptions: {'; '.join(assumptions)}.",
            "A person who checks finds every error, and does that item again by hand. Items below a gate are done by "
            "hand if the model misses the threshold, or if checking would take longer. People's own errors, setting "
            "up and an idle device's power are not counted. A dash is unknown, or never pays back.",
        ),
    )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)


def _slice_rows(result: Result, labels: Mapping[str, str], *, most: int) -> list[list[Cell]]:
    ranked = sorted(result.slices, key=lambda each: (not each.weak, each.correct / each.cases))
    shown = [each for place, each in enumerate(ranked) if place < most or (each.weak and place < _MOST_ROWS_OF_A_RUN)]
    rows: list[list[Cell]] = [
        [
            *(("", "") if place else (run_link(result.run, labels[result.run]), result.family)),
            Text(slice_name(each), link=_wrong_cases(result, each)),
            f"{each.correct:,} of {each.cases:,}",
            Text(
                "",
                tone="bad" if each.weak else "plain",
                marks=_share_marks(100 * each.correct / each.cases, result.threshold),
            ),
            Text("weak", tone="bad") if each.weak else "",
            ", ".join(f"{name} ×{times:,}" for name, times in list((each.confused_with or {}).items())[:3]),
        ]
        for place, each in enumerate(shown)
    ]
    if rows and most and (left := ranked[len(shown) :]):
        rows.append(["", "", f"{len(left):,} more", f"{percent(left[0].correct / left[0].cases)} or more", "", "", ""])
    return rows


def _wrong_cases(result: Result, part: Slice) -> Link | None:
    where = {"run": result.run, "family": result.family, "only": "wrong", "by": part.by, "name": part.name}
    return Link("case", where | ({"field": part.field} if part.field else {})) if part.correct < part.cases else None


def _share_marks(share: float, line: float) -> Sequence[Mark]:
    return [Mark("band", "track", 0, 100), Mark("band", "share", 0, share), Mark("line", "threshold", line)]


def _gate_row(result: Result, labels: Mapping[str, str]) -> list[Cell]:
    start: list[Cell] = [run_link(result.run, labels[result.run]), result.family]
    if (gate := result.gate) is None:
        return [*start, Text("none", [result.no_gate_because or ""]), "-", "-", ""]
    through = [
        f"{slice_name(each)}: {each.through_gate or 'none'} of its {each.cases - each.correct:,} errors pass"
        for each in result.slices
        if each.weak
    ]
    return [
        *start,
        f"confidence of {_cutoff(gate.cutoff)} or more",
        percent(gate.automatic_share),
        Text(f"{gate.wrong:,} of {gate.cases:,}", [f"at most {percent(gate.error_bound, up=True)}"]),
        "; ".join(through[:_MOST_ROWS]) or "none",
    ]


def _curve(result: Result, labels: Mapping[str, str]) -> Table:
    points, allowed = result.curve or [], 100 - result.delegate_at
    scale = 100 / max(2 * allowed, 1, *(100 * each.wrong / each.cases for each in points))
    rows: list[list[Cell]] = [
        [
            percent(each.share),
            _cutoff(each.cutoff),
            f"{each.wrong:,} of {each.cases:,}",
            f"{each.wrong / each.cases:.1%}",
            Text(
                "",
                tone="good" if result.gate and each.cases <= result.gate.cases else "plain",
                marks=_share_marks(scale * 100 * each.wrong / each.cases, scale * allowed),
            ),
        ]
        for each in points
    ]
    title, chart = f"Most confident ({labels[result.run]}, {result.family})", Text(f"against the {allowed:g}% allowed")
    return table(title, [title, *figures("Confidence from", "Wrong", "Error rate"), Column(chart, "chart")], rows)


def _cutoff(value: float) -> str:
    """Rounded up, and with the digits that tell it from 1, so that using it lets no more through."""
    digits = next((n for n in range(3, 12) if value < 1 - 10 ** (2 - n)), 12)
    return f"{min(-(-value // 10**-digits) * 10**-digits, 1):.{digits}f}"
