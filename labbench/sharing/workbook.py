"""Write cases as a table that reads back as a family, such as an edition's corrected key."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import xlsxwriter

from families.kinds.field_values import as_typed
from families.readers.tables import downloaded, drafted
from judges import exact_json
from judges.directions import shown_in_a_cell
from labbench.base.errors import BadInputError
from labbench.base.text import spelled_out

Form = Literal["xlsx", "csv"]
Rows = Sequence[Mapping[str, Any]]

MEDIA_TYPES = {"xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "csv": "text/csv"}

_MOST_CELL_CHARACTERS = 32_767
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_WIDTHS = {"prompt": 60, "attachment": 30}


def require_room(rows: Rows, form: Form) -> None:
    for row in rows if form == "xlsx" else ():
        if any(len(as_typed(value)) > _MOST_CELL_CHARACTERS for value in row.values()):
            raise BadInputError(
                f"The case {row['id']} has a text of over {_MOST_CELL_CHARACTERS:,} characters, which no cell of a "
                "workbook holds. Ask for a .csv file, or attach the text as a file."
            )


def table_file(rows: Rows, form: Form) -> bytes:
    """A model's text stays text, whatever it begins with. Columns that say nothing are left out."""
    require_room(rows, form)
    always = ("expected", downloaded.RULES)
    titles = [
        title
        for title in dict.fromkeys(title for row in rows for title in row)
        if title.startswith(always) or any(row.get(title) not in (None, "") for row in rows)
    ]
    return _workbook(titles, rows) if form == "xlsx" else _csv(titles, rows)


def _text(value: Any) -> str:
    return spelled_out(shown_in_a_cell(as_typed(value)).replace("\r\n", "\n"))


def _csv(titles: Sequence[str], rows: Rows) -> bytes:
    writer = csv.writer(out := io.StringIO())
    writer.writerow(drafted.guarded(_text(title)) for title in titles)
    for row in rows:
        cells = (row.get(title) for title in titles)
        writer.writerow(
            _text(value) if exact_json.is_number(value) else drafted.guarded(_text(value)) for value in cells
        )
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel takes it for another encoding


def _workbook(titles: Sequence[str], rows: Rows) -> bytes:
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("cases"), book.add_format({"bold": True})
        style = book.add_format({"valign": "top"})
        sheet.freeze_panes(1, 1)
        for column, title in enumerate(titles):
            sheet.write_string(0, column, _text(title), bold)
            sheet.set_column(column, column, _WIDTHS.get(title, max(14, len(title) + 2)))
            for number, row in enumerate(rows, 1):
                value = row.get(title)
                if (
                    exact_json.is_number(value)
                    and len(_text(value)) <= _MOST_DIGITS
                    and "e" not in _text(value).lower()
                ):
                    sheet.write_number(number, column, value, style)
                elif _text(value):
                    sheet.write_string(number, column, _text(value), style)
                else:
                    sheet.write_blank(number, column, None, style)
    return out.getvalue()
