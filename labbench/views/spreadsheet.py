"""Write a report as CSV: one row for each result, with every figure."""

import csv
import io
import re

from pydantic import BaseModel

from labbench.base.text import spelled_out
from labbench.reports.gates import Gate
from labbench.reports.losses import Lost
from labbench.reports.monthly import Monthly
from labbench.reports.resources import ToolUse
from labbench.reports.results import Report, Result
from labbench.reports.scores import Interval
from labbench.reports.speeds import Series
from labbench.reports.stages import StageResults
from labbench.views.drift import withdrawal_text
from labbench.views.phrases import slice_name, stage_lines

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@]|[\t\r]|(?:[\d\s.,:/%$e+-]*\d[\d\s.,:/%$e+-]*|true|false"
    r"|(?:\d+[ ./-]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ ./-]?\d+)$",
    re.IGNORECASE,
)
_NESTED = {
    *("outcomes", "interval", "lost", "tool_use", "caveats", "unjudged_fields", "plain_caveats", "reused_from"),
    *("slices", "without_weak", "worst_field", "lists", "gate", "curve", "shortfall", "remedy", "monthly"),
    *("withdrawn", "void"),
    *StageResults.model_fields,
    *Series.model_fields,
}
_ITEM_COUNTS = ("expected", "found", "extra")


def as_csv(report: Report) -> str:
    records = [
        {"edition": report.edition, **_cells(result), "currency": report.currency, "amendment": report.amendment}
        for result in report.results
    ]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(records[0] if records else ["edition"])
    writer.writerows(map(_as_text, record.values()) for record in records)
    return out.getvalue().rstrip("\n")


def _cells(result: Result) -> dict[str, object]:
    stages, breakdown, shortfall = result.stages, result.breakdown, result.decision.shortfall
    lists = {f"items_{name}": sum(getattr(items, name) for items in breakdown.lists) for name in _ITEM_COUNTS}
    return {
        **{name: value for name, value in result.model_dump().items() if name not in _NESTED},
        **result.scoring.outcomes,
        "flags": " ".join(result.resources.flags),
        "lacks": " ".join(result.scoring.lacks),
        "stages": "; ".join(stage_lines(stages)),
        "grade": stages.grade,
        **{f"{name}_score": stages.extended and getattr(stages.extended, name) for name in ("base", "plus")},
        **_spread("interval_", Interval, result.scoring.interval),
        **_spread("lost_to_", Lost, result.losses.lost),
        **_spread("", ToolUse, result.resources.tool_use),
        "caveats": " ".join(result.caveats.caveats),
        "unjudged_fields": " ".join(result.caveats.unjudged_fields),
        "weak_slices": "; ".join(slice_name(part) for part in breakdown.slices if part.weak),
        "withdrawn": withdrawal_text(result) if result.decision.withdrawn else None,
        "shortfall": shortfall.reason if shortfall else None,
        **(lists if breakdown.lists else dict.fromkeys(lists)),
        **_spread("gate_", Gate, result.decision.gate),
        **_spread("monthly_", Monthly, result.month.monthly),
    }


def _spread(prefix: str, kind: type[BaseModel], record: BaseModel | None) -> dict[str, object]:
    return {prefix + name: getattr(record, name) if record else None for name in kind.model_fields}


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return spelled_out(f"'{cell}" if _NOT_TEXT.match(cell) else cell)
