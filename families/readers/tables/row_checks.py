"""Refuse the rows of a table that are no cases, or whose cells cannot be used."""

import re

from families.family import FamilyError
from families.readers.tables.cells import Row, Sheet, others_too
from families.readers.tables.delimited import SEPARATORS
from families.readers.tables.header import Columns, folded

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?total(?:s|es?| general| général)?|totaal|sum[am]?e?"
    r"|gesamt(?:summe|ergebnis)?|итого|合計|合计):?"
)


def is_total(text: str) -> bool:
    return len(text) < 30 and bool(_TOTAL.fullmatch(folded(text)))


def check_rows(sheet: Sheet, columns: Columns, rows: list[Row]) -> None:
    header = columns.header
    named = max(index for index, cell in enumerate(header.cells) if cell.text) + 1
    widths, titles = {len(row.cells) for row in rows}, [header.at(index).text for index in columns.asking]
    for row in rows:
        first = _first_text(row)
        asked = [row.at(index).text for index in columns.asking]
        # A separator inside a cell shifts the cells after it, which shows only in the count.
        is_padded = len(widths) == 1 and not any(cell.text for cell in row.cells[len(header.cells) :])
        if sheet.separator and (len(row.cells) < named or (len(row.cells) > len(header.cells) and not is_padded)):
            raise FamilyError(
                f"{sheet.place(row)}: {len(row.cells)} cells under {len(header.cells)} columns. Give each row as "
                f"many, and put quotes around a cell that has {SEPARATORS.get(sheet.separator, 'separators')}."
            )
        if header.number and asked == titles:
            raise FamilyError(f"{sheet.place(row)}: the header is repeated here. Keep it to one row, at the top.")
        if is_total(first) and set(asked) <= {"", first} and (row is rows[-1] or not any(asked)):
            raise FamilyError(f"{sheet.place(row)}: {first!r} looks like a row of totals, not a case. Remove that row.")
    for index in sorted(columns.used):
        if faulty := [row for row in rows if row.at(index).fault]:
            others = others_too([(sheet.place(row, index), row.at(index).text) for row in faulty[1:]])
            place = sheet.place(faulty[0], index)
            raise FamilyError(f"{place}, under {columns.title(index)!r}: {faulty[0].at(index).fault}{others}")


def require_prompts(sheet: Sheet, columns: Columns, rows: list[Row]) -> None:
    for row in rows:
        if not any(row.at(index).text for index in columns.asking):
            raise FamilyError(
                f"{sheet.place(row)}: the prompt is empty, in the row that has {_first_text(row)[:40]!r}. Write one, "
                "or remove the row if it holds units, totals or a note."
            )


def _first_text(row: Row) -> str:
    return next((cell.text for cell in row.cells if cell.text), "")
