"""Figures and short phrases that several views share. What is not known is a dash, never a zero."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from labbench.base.text import amount_text
from labbench.reports.evidence import NULL_LABEL
from labbench.reports.lists import ListItems
from labbench.reports.monthly import Figures
from labbench.reports.slices import Slice
from labbench.reports.stages import CategoryPoints, StageResults
from labbench.views.document import Text, Tone
from labbench.views.sheet_inputs import Interval, ListCounts, SliceCounts, Stages

TONES: dict[str, Tone] = {
    **dict.fromkeys(("meets", "delegate", "correct", "found"), "good"),
    **dict.fromkeys(("review", "incomplete", "no_delivery", "out_of_context", "fault", "invented"), "warn"),
    **dict.fromkeys(("does_not_meet", "invalid", "keep_with_a_person", "incorrect", "misread", "missed"), "bad"),
}


def words(name: str) -> str:
    return name.replace("_", " ")


def state(name: str, *notes: str) -> Text:
    """Show an outcome, a verdict or a piece of advice in its tone."""
    return Text(words(name), notes, TONES.get(name, "plain"))


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {words(name)}" for name, number in by_name.items() if number or name == "correct")


def figure(value: float | None, decimals: int = 0) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"


def span(values: Iterable[int | None]) -> str:
    known = sorted(value for value in values if value is not None)
    return " to ".join(dict.fromkeys(map(figure, known[:1] + known[-1:]))) or "not known"


def score_text(score: float | None) -> str:
    """Round down, so that a score below the threshold never reads as the threshold."""
    return figure(score and math.floor(score * 10 + 1e-9) / 10, 1)


def reason_text(stage: str | None, reason: str) -> str:
    return f"{stage}: {reason}" if stage else reason


def interval_text(interval: Interval | None) -> str:
    """Round outwards, so that it never seems to clear a threshold that it does not."""
    if interval is None:
        return "-"
    return f"{score_text(interval.low)} to {figure(math.ceil(interval.high * 10 - 1e-9) / 10, 1)}"


def money_text(amount: float | None, currency: str | None = None) -> str:
    shown = figure(amount, 2 if amount < 100 else 0) if amount and amount >= 0.01 else amount_text(amount)
    return f"{shown} {currency}" if currency and amount is not None else shown


def percent(share: float, *, up: bool = False) -> str:
    """Round down, or with `up` the other way, so that it never promises too much."""
    scale = 10 if share < 0.1 else 1
    return f"{(math.ceil(100 * scale * share - 1e-9) if up else math.floor(100 * scale * share + 1e-9)) / scale:g}%"


def error_percent(wrong: int, cases: int) -> str:
    """Round to a tenth of a point. It reads 0% or 100% only if that is exact."""
    tenths = round(1000 * wrong / cases)
    return f"{(min(max(tenths, 1), 999) if 0 < wrong < cases else tenths) / 10:g}%"


def range_text(low: float, high: float, text: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(text, (low, high))))


def money_range(month: Figures, currency: str | None = None) -> str:
    """Give a month's cost, or as much of it as is known."""
    if month.person_cost is None:
        return "-"
    known = known_money_range(month, currency)
    return f"{known} plus running it" if month.running_cost is None else known


def known_money_range(month: Figures, currency: str | None) -> str:
    """Add up the parts of a month's cost that are known."""
    known = (month.person_cost or 0) + (month.running_cost or 0)
    amounts = range_text(known + month.cost_of_errors, known + month.cost_of_errors_at_most, money_text)
    return f"{amounts} {currency}" if currency else amounts


def some_of(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def slice_name(part: SliceCounts) -> str:
    if isinstance(part, Slice):
        return group_name(part.by, part.name, part.field)
    return group_name(part.by, None, None)


def list_name(items: ListCounts) -> str | None:
    """A list has no name in a publication, or where it is the whole answer."""
    return items.field if isinstance(items, ListItems) else None


def group_name(by: str, name: str | None, field: str | None) -> str:
    """A publication withholds the name."""
    if not name:
        return f"one {by}"
    if by != "label":
        return f"the {by} {name}"
    if name == NULL_LABEL:
        return f"{field} = null" if field else "no label (null)"
    return f"{field} = {name}" if field else name


def change_text(change: str) -> str:
    """Put a suggested diagnostic, such as `retries=2`, into words that can follow "try"."""
    name, _, value = change.partition("=")
    match name:
        case "reasoning_budget":
            return f"a reasoning budget of {int(value):,} tokens"
        case "max_output_tokens":
            return f"an output budget of {int(value):,} tokens"
        case "retries":
            return count(int(value), "retry", "retries")
        case "reasoning":
            return "letting it reason"
        case "constrain_output":
            return "constrained output"
        case "kv_cache_type":
            return f"a smaller cache ({value})"
    return f"{words(name)} {value}"


def points_text(points: CategoryPoints) -> str:
    return f"{points.earned:g}/{points.max:g}"


def finding_lines(findings: Iterable[Mapping[str, Any]]) -> list[str]:
    """Points that were lost for one cause share a line."""
    lines = []
    for (file, line, message, mend), group in groupby(
        findings, lambda finding: (finding["file"], finding["line"], finding["message"], finding["mend"])
    ):
        lost = ", ".join(f"-{finding['points']:g} {finding['category']}" for finding in group)
        lines += [f"{file}, line {line} ({lost}): {message}", f"    {mend}"]
    return lines


def stage_lines(results: Stages) -> list[str]:
    lines = []
    if isinstance(results, StageResults) and results.categories:
        earned = ", ".join(f"{name} {points_text(points)}" for name, points in results.categories.items())
        lines.append(f"grade {results.grade}: {earned}")
    if results.zero_cases:
        lines.append(f"no points in {results.zero_cases} of its cases, so no total can meet the criterion")
    if stops := [f"{stage.stopped} at {stage.name}" for stage in results.stages or () if stage.stopped]:
        consequence = ", and code that fails cannot meet the criterion" if results.grade else ""
        lines.append(f"stopped: {', '.join(stops)}{consequence}")
    if extended := results.extended:
        lines.append(f"base {extended.base:.1f}, extended {extended.plus:.1f}, a drop of {extended.drop:.1f}")
    if (second := results.second_iteration) and second.judged:
        lines.append(
            f"second iteration: continued in {second.continued} of {second.judged}, regressions: {second.regressions}"
        )
    if results.confined is False:
        lines.append("its code ran without a sandbox")
    return lines
