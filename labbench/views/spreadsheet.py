"""A report as CSV: one row for each result, with every figure."""

import csv
import io
import re

from labbench.reports.advice import Interval, Lost
from labbench.reports.gates import Gate
from labbench.reports.monthly import Monthly
from labbench.reports.results import Report, ToolUse
from labbench.reports.speeds import Series
from labbench.reports.stages import StageResults
from labbench.views.phrases import slice_name, stage_lines

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@]|[\t\r]|(?:[\d\s.,:/%$e+-]*\d[\d\s.,:/%$e+-]*|true|false"
    r"|(?:\d+[ ./-]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ ./-]?\d+)$",
    re.IGNORECASE,
)


def as_csv(report: Report) -> str:
    nested = {
        "outcomes",
        "interval",
        "lost",
        "tool_use",
        "caveats",
        *("unjudged_fields", "plain_caveats", "reused_from", "slices", "without_weak", "gate", "curve", "monthly"),
        *StageResults.model_fields,
        *Series.model_fields,
    }
    records = [
        {"edition": report.edition, **result.model_dump(exclude=nested), **result.outcomes}
        | {"flags": " ".join(result.flags), "stages": "; ".join(stage_lines(result)), "grade": result.grade}
        | {f"{name}_score": result.extended and getattr(result.extended, name) for name in ("base", "plus")}
        | {f"interval_{end}": result.interval and getattr(result.interval, end) for end in Interval.model_fields}
        | {f"lost_to_{cause}": result.lost and getattr(result.lost, cause) for cause in Lost.model_fields}
        | {name: result.tool_use and getattr(result.tool_use, name) for name in ToolUse.model_fields}
        | {"caveats": " ".join(result.caveats), "unjudged_fields": " ".join(result.unjudged_fields)}
        | {"weak_slices": "; ".join(slice_name(each) for each in result.slices if each.weak)}
        | {f"gate_{name}": result.gate and getattr(result.gate, name) for name in Gate.model_fields}
        | {f"monthly_{name}": result.monthly and getattr(result.monthly, name) for name in Monthly.model_fields}
        | {"currency": report.currency, "amendment": report.amendment}
        for result in report.results
    ]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(records[0] if records else ["edition"])
    writer.writerows(map(_as_text, record.values()) for record in records)
    return out.getvalue().rstrip("\n")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NOT_TEXT.match(cell) else cell
