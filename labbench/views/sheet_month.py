"""The part of the sheet that says what a month costs."""

from collections.abc import Iterator, Mapping

from labbench.base.settings import Workload
from labbench.base.text import amount_text
from labbench.reports.monthly import Figures, Monthly
from labbench.reports.results import Report
from labbench.views.agreement import wording
from labbench.views.document import Cell, Section, Text, figures, notes, run_link, table
from labbench.views.phrases import figure, money_range, money_text, range_text

_WAYS = {
    "alone": "works alone",
    "gate": "works alone above its gate",
    "checked": "drafts, and a person checks",
    "by_hand": "is not used",
}
_HOW_IT_IS_COUNTED = (
    "A range runs from the measured error rate to the worst that the evidence allows, and the payback is at the "
    "measured one. A person does an item again by hand if they find it wrong. Items below a gate are done by hand if "
    "the model misses the threshold, or if checking would cost more. People's own errors, blind audits, setting up "
    "and an idle device's power are not counted."
)


def monthly_section(report: Report, labels: Mapping[str, str]) -> Section | None:
    groups: dict[str, list[list[Cell]]] = {}
    unpaid: dict[str, None] = {}
    for result in report.results:
        if month := result.month.monthly:
            run, family = result.about.run, result.about.family
            rows = groups.setdefault(family, [_by_hand(family, report.workloads[family], month)])
            rows.append([run_link(run, labels[run]), family, _way(month), *_cells(month)])
            unpaid |= {month.no_payback_because: None} if month.no_payback_because else {}
    if not groups:
        return None
    totals: list[list[list[Cell]]] = []
    if (total := report.monthly_total) and len(total.runs) > 1:
        by_hand = [f"{money_text(total.manual_cost)} by hand"]
        totals.append([[Text("Total", by_hand), f"{len(total.runs):,} families", "the best for each", *_cells(total)]])
        unpaid |= {total.no_payback_because: None} if total.no_payback_because else {}
    cost = f"Cost, {report.currency}" if report.currency else "Cost"
    say = wording(result.scoring.answered_by for result in report.results if result.month.monthly)
    columns = figures(cost, "Person hours", "Device hours", say("Errors let through"), "Months to pay back")
    agreeing = dict.fromkeys(
        result.about.family for result in report.results if result.scoring.answered_by and result.month.monthly
    )
    left_out = [name for name in dict.fromkeys(result.about.family for result in report.results) if name not in groups]
    return Section(
        "monthly",
        "What a month costs",
        tables=[table("A month", ["Model", "Family", "The model", *columns], *groups.values(), *totals)],
        notes=notes(
            *_assumptions(report, {family: report.workloads[family] for family in groups}),
            f"For {', '.join(agreeing)}, the errors are disagreements with the model whose answers are the key."
            if 0 < len(agreeing) < len(groups)
            else None,
            f"Left out, for lack of advice or of a volume: {', '.join(left_out)}." if left_out else None,
            f"No payback is given where {', or where '.join(unpaid)}." if unpaid else None,
            say(_HOW_IT_IS_COUNTED),
        ),
    )


def _way(month: Monthly) -> Text:
    rest = "a person checks the rest" if month.checks_the_rest else "a person does the rest"
    return Text(_WAYS[month.way], [rest] if month.way == "gate" else [])


def _by_hand(family: str, work: Workload, month: Figures) -> list[Cell]:
    hours = None if work.manual_minutes is None else (work.volume or 0) * work.manual_minutes / 60
    return ["by hand", family, "", money_text(month.manual_cost), figure(hours, 1), "0", "-", "-"]


def _cells(month: Figures) -> list[Cell]:
    return [
        money_range(month),
        figure(month.person_hours, 1),
        amount_text(month.device_hours),
        range_text(month.errors_let_through, month.errors_at_most, amount_text),
        amount_text(month.payback_months),
    ]


def _assumptions(report: Report, workloads: Mapping[str, Workload]) -> Iterator[str]:
    by_text: dict[str, list[str]] = {}
    answered_by = {result.about.family: result.scoring.answered_by for result in report.results}
    for family, work in workloads.items():
        by_text.setdefault(wording([answered_by[family]])("; ".join(_stated(work, report))), []).append(family)
    for text, families in by_text.items():
        yield f"Assumptions{' for ' + ', '.join(families) if len(workloads) > 1 else ''}: {text}."


def _stated(work: Workload, report: Report) -> Iterator[str]:
    def stated(value: float | None, before: str, after: str, otherwise: str) -> str:
        return otherwise if value is None else f"{before} {value:,.10g}{after}"

    unit = f" {report.currency}" if report.currency else ""
    caught = None if work.catch_rate is None else 100 * work.catch_rate
    yield f"{work.volume:,} items a month, like the cases"
    yield stated(work.manual_minutes, "an item takes", " min by hand", "the time for an item by hand is not given")
    yield stated(work.review_minutes, "checking one takes", " min", "the time to check one is not given")
    yield stated(work.hourly_cost, "an hour of a person costs", unit, "the cost of an hour is not given")
    yield stated(
        caught, "a check catches", "% of the errors", "a check catches every error, since no catch rate is given"
    )
    yield stated(work.error_cost, "an unnoticed error costs", unit, "an error costs nothing, since no cost is given")
    yield stated(work.hardware_price, "the hardware costs", unit, "the hardware's price is not given")
    yield stated(report.electricity_price, "a kWh costs", unit, "the price of electricity is not given")
