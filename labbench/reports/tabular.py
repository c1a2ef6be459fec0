"""A report as rows of text: for the terminal, Markdown and CSV."""

import csv
import io
import math
import re
from collections import Counter

from labbench.reports.results import Report, Result
from labbench.reports.series import Series, series_lines
from labbench.reports.staging import Staging, staging_lines
from labbench.runs.loop import FLAGS

COLUMNS = ("Model", "Family", "Verdict", "Score", "Outcomes", "Context", "Read tok/s", "Write tok/s", "Peak MiB")
FIGURES = ("Score", "Context", "Read tok/s", "Write tok/s", "Peak MiB")

_LIMITS = {"model": "the model", "memory": "memory", "cap": "a cap"}


def title(report: Report) -> str:
    return f"Edition {report.edition}" + (f", amendment {report.amendment}" if report.amendment else "")


def rows(report: Report) -> list[list[str]]:
    runs_by_name = Counter(model for model, _ in {(result.model, result.run) for result in report.results})
    return [
        [
            result.model + (f" ({result.run})" if runs_by_name[result.model] > 1 else ""),
            result.family,
            result.verdict.replace("_", " "),
            "-" if result.score is None else f"{score_text(result.score)} / {result.threshold:g}",
            _outcomes(result),
            figure(result.context_tokens),
            figure(result.prompt_tokens_per_second, 1),
            figure(result.generation_tokens_per_second, 1),
            figure(result.peak_memory_mib),
        ]
        for result in report.results
    ]


def footnotes(report: Report) -> list[str]:
    by_run: dict[str, list[Result]] = {}
    for result in report.results:
        by_run.setdefault(result.run, []).append(result)
    lines = ["Score is shown against the threshold. Each run is one pass."] if by_run else ["No results yet."]
    for run, results in by_run.items():
        first = results[0]
        facts = [f"{run}: {first.model} on {first.machine or 'a remote endpoint'}", f"{first.sampling} sampling"]
        if first.limited_by:
            facts += [f"context limited by {_LIMITS[first.limited_by]}", f"budget {first.budget_mib:,} MiB"]
        if first.filled_tokens and first.filled_tokens != first.context_tokens:
            facts += [f"proved filled to {first.filled_tokens:,} tokens, as deep as the edition goes"]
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
    return lines + [f"{voided.run} ({voided.model}) is void. {voided.reason}" for voided in report.voided]


def score_text(score: float | None) -> str:
    """Rounded down, so that a score below the threshold never reads as the threshold."""
    return figure(score and math.floor(score * 10 + 1e-9) / 10, 1)


def reason_text(stage: str | None, reason: str) -> str:
    return f"{stage}: {reason}" if stage else reason


def markdown(report: Report) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([|<\[*`\\])", r"\\\1", text)

    table = [COLUMNS, ["--:" if column in FIGURES else "---" for column in COLUMNS], *rows(report)]
    lines = ["| " + " | ".join(map(escaped, row)) + " |" for row in table]
    return "\n".join([f"# {title(report)}", "", *lines, "", *(f"- {escaped(line)}" for line in footnotes(report))])


def as_csv(report: Report) -> str:
    records = [
        {
            "edition": report.edition,
            **result.model_dump(exclude={"outcomes", *Staging.model_fields, *Series.model_fields}),
            **result.outcomes,
        }
        | {"flags": " ".join(result.flags), "stages": "; ".join(staging_lines(result)), "grade": result.grade}
        | {f"{name}_score": result.extended and getattr(result.extended, name) for name in ("base", "plus")}
        for result in report.results
    ]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(records[0] if records else ["edition"])
    for record in records:
        # A spreadsheet would run a cell that starts like a formula.
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell for cell in record.values()
        )
    return out.getvalue().rstrip("\n")


def _outcomes(result: Result) -> str:
    if result.verdict == "omitted":
        return "lacks a needed capability"
    counts = result.outcomes | {"not asked": result.not_asked}
    return ", ".join(
        f"{count} {name.replace('_', ' ')}" for name, count in counts.items() if count or name == "correct"
    )


def figure(value: float | None, decimals: int = 0) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"
