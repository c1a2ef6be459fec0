"""Write a batch as the user's own table with its answers, or any lines, a row at a time. Every text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import xlsxwriter
from sqlalchemy import Connection
from xlsxwriter.exceptions import FileCreateError

from db import batches
from db.batches import Batch, Item
from db.tables import batch_items
from families.kinds.answer_forms import AnswerForm
from families.readers.tables.drafted import guarded
from families.readers.tables.header import folded
from families.readers.tables.sheet_stream import OwnCell
from judges import exact_json
from judges.directions import shown_in_a_cell
from labbench.base.errors import BadInputError
from labbench.base.text import spelled_out
from labbench.reports.batches import form_of, visible
from labbench.sharing.workbook import Form

_MOST_CELL_CHARACTERS = 32_767
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_HARMLESS = re.compile(r'[+-]?\d[\d.,]*%?|="[^"]*"')
"""These begin as a formula does, and are a number or an export's way to keep leading zeros."""
_COLOURS = {"review": "#FDF2D7", "audit": "#DDEBF7"}


class Table(NamedTuple):
    titles: Sequence[str]
    size: int
    confirmed: int
    """The column in which a person writes yes."""
    first_coloured: int = 0
    sheet: str = ""
    separator: str = ""


class Line(NamedTuple):
    cells: Sequence[OwnCell]
    status: str
    name: str
    """For messages."""


def added_titles(own: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    """Give each column that labbench adds its title, which is none that the user's table has."""
    names = [*(f"answer.{name}" if name else "answer" for name in fields), "confidence", "status", "confirmed", "batch"]
    taken, titles = set(map(folded, own)), {}
    for name in (*names, "reason"):
        title = name
        while folded(title) in taken:
            title = f"labbench {title}"
        titles[name] = title
    return titles


def write_table(connection: Connection, batch: Batch, file: Path, form: Form) -> None:
    answers, own = form_of(connection, batch), batch.layout.titles
    added = added_titles(own, answers.fields)
    is_explained = batch_items.c.reason.is_not(None) & ~(batch_items.c.is_sampled & batch_items.c.confirmed.is_(None))
    if not (batch.held_because or batches.count_items(connection, batch, is_explained)):
        del added["reason"]
    titles = [*own, *added.values()]
    lines = (
        Line(_row(batch, item, answers)[: len(titles)], item.status, str(item.number))
        for item in batches.each_item(connection, batch)
    )
    layout, confirmed = batch.layout, titles.index(added["confirmed"])
    write_lines(file, form, Table(titles, batch.size, confirmed, len(own), layout.sheet, layout.separator), lines)


def write_lines(file: Path, form: Form, table: Table, lines: Iterable[Line]) -> None:
    if form == "csv":
        _write_csv(file, table.titles, (line.cells for line in lines), table.separator or ",")
    else:
        _write_workbook(file, table, lines)


def _row(batch: Batch, item: Item, form: AnswerForm) -> list[OwnCell]:
    seen = visible(batch, item)
    own = [*item.cells, *[""] * (len(batch.layout.titles) - len(item.cells))]
    answers = [cell_of((seen.values or {}).get(name), form) for name in form.fields]
    # Rounded down, so that no row seems to reach a cut-off that it misses.
    confidence = None if seen.confidence is None else exact_json.Number(f"{seen.confidence:.8f}"[:-4])
    marks = [item.status, "" if item.confirmed is None else "yes", f"{batch.name}/{item.number}"]
    return [*own, *answers, cell_of(confidence, form), *marks, cell_of(seen.reason, form)]


def cell_of(value: Any, form: AnswerForm) -> OwnCell:
    text = form.shown(value)
    if exact_json.is_number(value) and len(text) <= _MOST_DIGITS and "e" not in text.lower():
        return text, float(value), 0
    return spelled_out(shown_in_a_cell(text).replace("\r\n", "\n"))


def _write_csv(file: Path, titles: Sequence[str], rows: Iterable[Sequence[OwnCell]], separator: str) -> None:
    # Without the mark at its start, Excel takes it for another encoding.
    with file.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as out:
        writer = csv.writer(out, delimiter=separator)
        writer.writerow(map(_as_text, titles))
        writer.writerows(map(_as_text, cells) for cells in rows)


def _as_text(cell: OwnCell) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    text = cell if isinstance(cell, str) else cell[0]
    return text if _HARMLESS.fullmatch(text) else guarded(text)


def _write_workbook(file: Path, table: Table, lines: Iterable[Line]) -> None:
    # Its scratch files hold the items too, so they lie beside the file and go with its folder.
    book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": str(file.parent)})
    is_legal = re.fullmatch(r"[^\[\]:*?/\\']{1,31}", table.sheet)
    sheet, titles, confirmed = book.add_worksheet(table.sheet if is_legal else "items"), table.titles, table.confirmed

    @cache
    def style(number_format: str | int, colour: str | None = None, *, bold: bool = False) -> Any:
        return book.add_format({"num_format": number_format, "bold": bold} | ({"bg_color": colour} if colour else {}))

    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.size, len(titles) - 1)
    sheet.data_validation(1, confirmed, table.size, confirmed, {"validate": "list", "source": ["yes", "no"]})
    for column, title in enumerate(titles):
        sheet.set_column(column, column, max(18, len(title) + 4))
        _write_text(sheet, 0, column, title, style(0, bold=True))
    for number, line in enumerate(lines, 1):
        for column, cell in enumerate(line.cells):
            colour = _COLOURS.get(line.status) if column >= table.first_coloured else None
            if isinstance(cell, bool):
                sheet.write_boolean(number, column, cell)
            elif not isinstance(cell, str):
                sheet.write_number(number, column, cell[1], style(cell[2], colour))
            elif len(cell) > _MOST_CELL_CHARACTERS:
                raise BadInputError(
                    f"Item {line.name} has a text of over {_MOST_CELL_CHARACTERS:,} characters, which no cell of a "
                    "workbook holds. Ask for a .csv file. Nothing is asked again."
                )
            elif cell or colour:
                _write_text(sheet, number, column, cell, style(0, colour))
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    text = text.encode(errors="backslashreplace").decode()
    if not text:
        sheet.write_blank(row, column, None, style)
    elif text.startswith("<r>") and text.endswith("</r>"):  # which the library would take for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
