"""A report as rows of text: for the terminal, Markdown and CSV."""

import csv
import io
import math
import re
from collections import Counter

from labbench.reports.advice import Interval, Lost
from labbench.reports.results import Report, Result, ToolUse, tool_use_lines
from labbench.reports.speeds import Series, series_lines
from labbench.reports.stages import StageResults, staging_lines
from labbench.runs.flags import FLAGS

COLUMNS = ("Model", "Family", "Verdict", "Score", "Outcomes", "Context", "Read tok/s", "Write tok/s", "Peak MiB")
FIGURES = ("Score", "Context", "Read tok/s", "Write tok/s", "Peak MiB")

_LIMITS = {"model": "the model", "memory": "memory", "cap": "a cap"}
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@]|[\t\r]|(?:[\d\s.,:/%$e+-]*\d[\d\s.,:/%$e+-]*|true|false"
    r"|(?:\d+[ ./-]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ ./-]?\d+)$",
    re.IGNORECASE,
)


def title(report: Report) -> str:
    return f"Edition {report.edition}" + (f", amendment {report.amendment}" if report.amendment else "")


def model_labels(report: Report) -> list[str]:
    """One for each result. A name that several runs have comes with the machine, and if need be with the run."""
    runs = {result.run: result for result in report.results}.values()
    machines = {each.model: {other.machine for other in runs if other.model == each.model} for each in runs}
    placed = {
        each.run: each.model + f" on {each.machine or 'a remote endpoint'}" * (len(machines[each.model]) > 1)
        for each in runs
    }
    times = Counter(placed.values())
    return [placed[each.run] + f" ({each.run})" * (times[placed[each.run]] > 1) for each in report.results]


def rows(report: Report) -> list[list[str]]:
    return [
        [
            label,
            result.family,
            result.verdict.replace("_", " "),
            "-" if result.score is None else f"{score_text(result.score)} / {result.threshold:g}",
            _outcomes(result),
            figure(result.context_tokens),
            figure(result.prompt_tokens_per_second, 1),
            figure(result.generation_tokens_per_second, 1),
            figure(result.peak_memory_mib) + (f" / {result.budget_mib:,}" if result.budget_mib else ""),
        ]
        for label, result in zip(model_labels(report), report.results, strict=True)
    ]


def footnotes(report: Report) -> list[str]:
    by_run: dict[str, list[Result]] = {}
    for result in report.results:
        by_run.setdefault(result.run, []).append(result)
    lines = (
        ["Score is shown against the threshold, and memory against its budget. Each run is one pass."]
        if by_run
        else ["No results yet."]
    )
    for run, results in by_run.items():
        first = results[0]
        facts = [f"{run}: {first.model} on {first.machine or 'a remote endpoint'}", f"{first.sampling} sampling"]
        if first.limited_by:
            facts += [f"context limited by {_LIMITS[first.limited_by]}", f"budget {first.budget_mib:,} MiB"]
        if kin := [
            name for name, (other, *_) in by_run.items() if other.weights_hash == first.weights_hash and name != run
        ]:
            facts += [f"same weights as {', '.join(kin)}"]
        if first.bound_mib:
            facts += [
                f"filled to {first.filled_tokens:,} tokens, which bounds it at {first.bound_mib:,.0f} MiB when full"
            ]
        elif first.filled_tokens and first.filled_tokens != first.context_tokens:
            facts += [f"proved filled to {first.filled_tokens:,} tokens, as deep as the edition goes"]
        if first.cpu_expert_layers:
            facts += [f"the experts of {first.cpu_expert_layers} layers in host memory"]
        facts += [
            f"{result.family} repeated {result.repetitions} times" for result in results if result.repetitions > 1
        ]
        facts += [
            f"{result.draft_acceptance:.0%} of drafted tokens accepted in {result.family}"
            for result in results
            if result.draft_acceptance is not None
        ]
        flags = sorted({flag for result in results for flag in result.flags})
        lines.append(" ".join(["; ".join(facts) + ".", *(FLAGS[flag] for flag in flags)]))
        lines += [f"{run}, {each.family}: {'; '.join(said)}." for each in results if (said := staging_lines(each))]
        lines += [f"{run}, {each.family}, {line}." for each in results for line in series_lines(each)]
        lines += [f"{run}, {each.family}: {line}." for each in results for line in tool_use_lines(each.tool_use)]
    return lines + [f"{voided.run} ({voided.model}) is void. {voided.reason}" for voided in report.voided]


def score_text(score: float | None) -> str:
    """Rounded down, so that a score below the threshold never reads as the threshold."""
    return figure(score and math.floor(score * 10 + 1e-9) / 10, 1)


def reason_text(stage: str | None, reason: str) -> str:
    return f"{stage}: {reason}" if stage else reason


def escaped(text: str) -> str:
    """For Markdown."""
    return re.sub(r"([|<\[*`\\])", r"\\\1", " ".join(text.splitlines()))


def as_csv(report: Report) -> str:
    nested = {"outcomes", "interval", "lost", "tool_use", *StageResults.model_fields, *Series.model_fields}
    records = [
        {"edition": report.edition, **result.model_dump(exclude=nested), **result.outcomes}
        | {"flags": " ".join(result.flags), "stages": "; ".join(staging_lines(result)), "grade": result.grade}
        | {f"{name}_score": result.extended and getattr(result.extended, name) for name in ("base", "plus")}
        | {f"interval_{end}": result.interval and getattr(result.interval, end) for end in Interval.model_fields}
        | {f"lost_to_{cause}": result.lost and getattr(result.lost, cause) for cause in Lost.model_fields}
        | {name: result.tool_use and getattr(result.tool_use, name) for name in ToolUse.model_fields}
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


def _outcomes(result: Result) -> str:
    if result.verdict == "omitted":
        return "lacks a needed capability"
    counts = result.outcomes | {"not asked": result.not_asked}
    return ", ".join(
        f"{count} {name.replace('_', ' ')}" for name, count in counts.items() if count or name == "correct"
    )


def figure(value: float | None, decimals: int = 0) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"
