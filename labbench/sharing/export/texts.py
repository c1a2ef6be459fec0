"""An edition as plain text: a summary, and a bar chart."""

import math
from collections.abc import Iterable
from dataclasses import replace

from labbench.base.text import spelled_out
from labbench.reports.results import Result
from labbench.sharing.export.details import Details, RunDetails
from labbench.views.drift import withdrawal_text
from labbench.views.phrases import score_text
from labbench.views.sheet import sheet, title_of
from labbench.views.sheet_tables import model_labels
from labbench.views.terminal import plain_text

_BAR_CELLS = 50


def summary(details: Details) -> str:
    sections = [replace(section, heading=f"OFFICIAL: {section.heading}") for section in sheet(details.report).sections]
    lines = [*_heading(details), "", plain_text(sections)]
    for heading, listed in (("DIAGNOSTICS", details.diagnostics), ("PROBES", details.probes)):
        if listed:
            lines += ["", f"{heading}: they count in no official result", ""]
            lines += [line for run in listed for line in _findings(run)]
    if amendments := details.edition.amendments:
        lines += ["", "AMENDMENTS", "", *(f"{amendment.amendment}. {amendment.reason}" for amendment in amendments)]
    if details.provenance:
        made_with = details.provenance.model_dump(exclude={"engines"}, exclude_none=True)
        lines += ["", "PROVENANCE", "", *(f"{name}: {value}" for name, value in made_with.items())]
    return _joined(lines)


def chart(details: Details) -> str:
    """Runs keep the report's order, in which those that share weights stand together."""
    report, lines = details.report, _heading(details)
    by_run = model_labels(result.about for result in report.results)
    labels = [spelled_out(by_run[result.about.run]) for result in report.results]
    width = max(map(len, labels), default=0)
    legend = "Official scores from 0 to 100; | is the threshold. The order is no ranking."
    lines.append(legend if labels else "No results yet.")
    for family in details.edition.families if labels else ():
        passes = "one pass" if family.repetitions == 1 else f"{family.repetitions} declared repetitions"
        lines += ["", f"{family.name} (cases: {family.cases:,}; {passes}; threshold {family.threshold:g})"]
        lines += [
            f"  {label:<{width}}  {_bar(result)}"
            for label, result in zip(labels, report.results, strict=True)
            if result.about.family == family.name
        ]
    return _joined(lines + [f"\n{void.run} ({void.model}) is void, and is not drawn." for void in report.voided])


def _bar(result: Result) -> str:
    verdict = result.scoring.verdict.replace("_", " ")
    if result.scoring.score is None:
        return verdict
    # The threshold is rounded up, and a score below it down, so the bar reaches the mark only if the score does.
    mark, filled = (
        math.ceil(result.scoring.threshold * _BAR_CELLS / 100),
        math.floor(result.scoring.score * _BAR_CELLS / 100),
    )
    cells = ("#" * (max(filled, mark) if result.scoring.score >= result.scoring.threshold else filled)).ljust(
        _BAR_CELLS, "."
    )
    undelivered = f"{result.scoring.outcomes['no_delivery']} no delivery"
    bar = f"[{cells[:mark]}|{cells[mark:]}] {score_text(result.scoring.score):>5}  {verdict}, {undelivered}"
    return f"{bar}. {withdrawal_text(result)}" if result.decision.withdrawn else bar


def _heading(details: Details) -> list[str]:
    base = details.edition.dated_from
    dated = [f"A dated edition. It repeats {base} to watch for drift, and is no part of its results."] if base else []
    return [title_of(details.report), *dated]


def _findings(run: RunDetails) -> list[str]:
    said = run.summary or ["Incomplete."] if run.void_reason is None else [f"Void. {run.void_reason}"]
    return [f"{run.run} ({run.model}), {run.purpose}", *(f"  {line}" for line in said)]


def _joined(lines: Iterable[str]) -> str:
    return spelled_out("\n".join(lines)) + "\n"
