"""Draw an edition's dated repeats as a table, with the nights that were missed."""

from collections.abc import Sequence

from labbench.reports.trends import Point, Series
from labbench.views.document import Cell, Section, Text, figures, table
from labbench.views.phrases import figure, score_text


def trends_section(all_series: Sequence[Series]) -> Section:
    columns = figures("Score", "Write tok/s", "Context", "Replies changed")
    return Section(
        "trends",
        "",
        finding=f"Dated editions of {all_series[0].edition}. They watch for drift, and are no part of its results. "
        "Each night is compared with the last complete one.",
        tables=[table("Trends", ["Model", "Family", "Date", *columns, "What changed"], *map(_rows, all_series))],
    )


def _rows(series: Series) -> list[list[Cell]]:
    by_date = {point.date: _cells(point) for point in series.points}
    by_date |= {night.date: ["-", "-", "-", "-", Text(f"missed. {night.why}", tone="warn")] for night in series.missed}
    return [[series.model, series.family, str(day), *by_date[day]] for day in sorted(by_date)]


def _cells(point: Point) -> list[Cell]:
    score, used = point.result.scoring.score, point.result.resources
    return [
        *(score_text(score), figure(used.generation_tokens_per_second, 1), figure(used.context_tokens)),
        Text(figure(point.replies_changed), ["drift"] if point.drift else [], "warn" if point.drift else None),
        "; ".join(point.changes),
    ]
