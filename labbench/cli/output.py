"""Results go to stdout and everything else to stderr. Text from models and files never reaches the terminal raw."""

import json
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from labbench.base.text import spelled_out

if TYPE_CHECKING:
    from labbench.reports.results import Report

_STYLES = {"meets": "green", "correct": "green", "does not meet": "red", "invalid": "red", "incomplete": "yellow"}


def say(text: str) -> None:
    print(spelled_out(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(spelled_out(text), flush=True)


def show_json(value: Any) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2), flush=True)


def show_list(items: Sequence[Any]) -> None:
    """As the API would."""
    show_json({"items": items, "next": None})


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]], figures: Collection[str] = ()) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(column, justify="right" if column in figures else "left", overflow="fold")
    for row in rows:
        cells = ("" if cell is None else spelled_out(str(cell)) for cell in row)
        table.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def show_report(report: "Report") -> None:
    from labbench.views import sheet, tabular

    for number, (heading, columns, rows, figures, notes) in enumerate(sheet.sections(report)):
        show(f"\n{heading}\n" if number else f"{tabular.title(report)}\n")
        if rows:
            show_table(columns, rows, figures)
            show("")
        show("\n".join(notes))


def status_of(report: "Report", *, require: bool) -> int:
    verdicts = {result.verdict for result in report.results}
    if "incomplete" in verdicts:
        return 1
    return 3 if require and ("meets" not in verdicts or not verdicts <= {"meets", "omitted"}) else 0
