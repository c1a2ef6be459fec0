"""The delegation sheet as one HTML file that needs nothing else. A publication is drawn by the same templates."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from labbench.reports.results import Report, ToolUse, tool_use_lines
from labbench.reports.speeds import Series, series_lines
from labbench.reports.stages import StageResults, staging_lines
from labbench.runs.flags import FLAGS
from labbench.views import sheet, tabular

_ACROSS = 5  # as many models as fit side by side on A4


class Column(NamedTuple):
    run: str
    label: str
    weights: object
    results: dict[str, Any]
    """By family."""


def sheet_page(report: Report) -> str:
    columns = columns_of(report, {result.run: result.weights_hash for result in report.results})
    shown = {"title": tabular.title(report), "columns": columns, "hardware": sheet.hardware_section(report)}
    return environment().get_template("report.html").render(report=report, **shown)


def columns_of(report: Any, weights: Mapping[str, object]) -> list[Column]:
    """One for each run in the `results` of a report or a publication. `weights` is equal for runs that share theirs."""
    labels = {result.run: label for result, label in zip(report.results, tabular.model_labels(report), strict=True)}
    return [
        Column(run, label, weights[run], {result.family: result for result in report.results if result.run == run})
        for run, label in labels.items()
    ]


@cache
def environment(*packages: str) -> Environment:
    """With the sheet's templates, and those of the packages given."""
    made = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "labbench.views")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters |= {"figure": tabular.figure, "score": tabular.score_text, "span": _span}
    made.filters |= {"advice": sheet.advice_text, "amount": sheet.amount_text, "interval": sheet.interval_text}
    made.globals |= {"FLAGS": FLAGS, "tables_of": _tables_of, "remarks_on": _remarks_on}
    return made


def _tables_of(columns: Sequence[Column]) -> list[list[list[Column]]]:
    """Tables of groups that share weights. A group is split only if it is wider than a page."""
    tables: list[list[list[Column]]] = []
    for _, sharing in groupby(columns, lambda column: column.weights):
        group = list(sharing)
        for start in range(0, len(group), _ACROSS):
            piece = group[start : start + _ACROSS]
            if not tables or sum(map(len, tables[-1])) + len(piece) > _ACROSS:
                tables.append([])
            tables[-1].append(piece)
    return tables


def _remarks_on(result: Any) -> list[str]:
    staging = StageResults.model_validate(result, from_attributes=True)
    use = result.tool_use and ToolUse.model_validate(result.tool_use, from_attributes=True)
    return (
        staging_lines(staging) + series_lines(Series.model_validate(result, from_attributes=True)) + tool_use_lines(use)
    )


def _span(values: Iterable[float | None], decimals: int = 0) -> str:
    known = sorted(value for value in values if value is not None)
    return " to ".join(dict.fromkeys(tabular.figure(end, decimals) for end in known[:1] + known[-1:])) or "-"
