"""The delegation sheet in words: what to do with each family, and what that costs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from labbench.reports.advice import Advice, Decision, Interval
from labbench.reports.results import Report, Result
from labbench.views import tabular
from labbench.views.tabular import figure, model_labels, score_text

ADVICE: dict[Decision, str] = {"delegate": "delegate", "review": "review", "keep_with_a_person": "keep with a person"}
RULE = (
    "Delegate: the score reaches the family's delegate_at, and its whole 95% interval meets the threshold. "
    "Review: the criterion is met, but not that. Keep with a person: it is not met."
)


class Section(NamedTuple):
    heading: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: Sequence[str]
    notes: Sequence[str]


def sections(report: Report) -> list[Section]:
    """The sheet for the terminal and for Markdown."""
    measured = Section("Results", tabular.COLUMNS, tabular.rows(report), tabular.FIGURES, tabular.footnotes(report))
    scored = [(label, each) for label, each in zip(model_labels(report), report.results, strict=True) if each.advice]
    if not scored:
        return [measured]
    advice = Section(
        "Advice",
        ("Model", "Family", "Advice", "Score", "95% interval", "Errors", "Lost to", "Try next"),
        [
            (
                *(label, each.family, advice_text(each.advice), score_text(each.score), interval_text(each.interval)),
                *(each.error_rate or "", lost_text(each), each.next_diagnostic or ""),
            )
            for label, each in scored
        ],
        ("Score", "95% interval"),
        [
            RULE,
            *(f"{label}, {each.family}: {said}" for label, each in scored if (said := doubt_text(each))),
            *_tries(scored),
        ],
    )
    columns = (
        "Model",
        "Family",
        "Without repair",
        "Rescues",
        "Regressions",
        "Seconds",
        "Wh",
        report.currency or "Cost",
    )
    costs = Section(
        "Repair, and cost per correct task",
        columns,
        [
            (
                *(label, each.family, score_text(each.score_without_repair), figure(each.rescues)),
                *(figure(each.regressions), *map(amount_text, (each.seconds_per_correct, each.wh_per_correct))),
                amount_text(each.cost_per_correct) + (f" ({each.cost_basis})" if each.cost_basis else ""),
            )
            for label, each in scored
        ],
        columns[2:],
        ["A dash is a figure that is not known, or a family without a correct case."],
    )
    return [measured, advice, costs, *filter(None, [hardware_section(report)])]


def hardware_section(report: Report) -> Section | None:
    """Only once machines can be compared."""
    if len({result.machine for result in report.results} - {None}) < 2:
        return None
    rows: list[Sequence[str]] = []
    for family in dict.fromkeys(result.family for result in report.results):
        found = [each for each in report.smallest_machines if each.family == family]
        rows += [(family, each.machine, figure(each.memory_mib), each.model, each.run) for each in found]
        rows += [(family, "none of those measured", "-", "", "")] * (not found)
    note = "For each model that meets it; a family's smallest comes first. Having no GPU counts as less than any GPU."
    columns = ("Family", "Machine", "Memory MiB", "Model", "Run")
    return Section("The smallest measured machine that meets the criterion", columns, rows, ["Memory MiB"], [note])


def markdown(report: Report) -> str:
    lines = [f"# {tabular.title(report)}"]
    for heading, columns, rows, figures, notes in sections(report):
        table = [*markdown_table(columns, rows, figures), ""] if rows else []
        lines += ["", f"## {heading}", "", *table, *(f"- {tabular.escaped(note)}" for note in notes)]
    return "\n".join(lines)


def markdown_table(columns: Sequence[str], rows: Sequence[Sequence[str]], figures: Sequence[str]) -> list[str]:
    rule = ["--:" if column in figures else "---" for column in columns]
    return ["| " + " | ".join(map(tabular.escaped, cells)) + " |" for cells in (columns, rule, *rows)]


def advice_text(advice: Decision | None) -> str:
    return ADVICE[advice] if advice else "-"


def interval_text(interval: Interval | None) -> str:
    """Rounded outwards, so that it never seems to clear a threshold that it does not."""
    if interval is None:
        return "-"
    return f"{score_text(interval.low)} to {figure(math.ceil(interval.high * 10 - 1e-9) / 10, 1)}"


def lost_text(result: Result) -> str:
    return ", ".join(f"{count} {cause.replace('_', ' ')}" for cause, count in result.lost or () if count)


def doubt_text(result: Advice) -> str | None:
    """Why the verdict or the advice is less sure than it looks."""
    if result.no_interval_because:
        return f"no interval is valid, since {result.no_interval_because}, so the advice cannot be to delegate."
    if not result.spans_threshold:
        return None
    if result.cases_to_settle is None:
        return "the interval spans the threshold, and no number of cases would settle a score that equals it."
    return f"the interval spans the threshold. At this score, about {result.cases_to_settle:,} cases would settle it."


def amount_text(amount: float | None) -> str:
    """Three significant figures, since a cost per task can be a millionth or a hundred."""
    return figure(amount, max(0, 2 - math.floor(math.log10(amount))) if amount else 0)


def _tries(scored: Sequence[tuple[str, Result]]) -> list[str]:
    first = next((each for _, each in scored if each.next_diagnostic), None)
    return (
        [f"To try one: labbench diagnose {first.run} --family {first.family} --set {first.next_diagnostic}"]
        if first
        else []
    )
