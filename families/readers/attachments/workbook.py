"""A workbook as text: each sheet's rows, with cells set apart by bars."""

import zipfile
from io import BytesIO

from families.family import FamilyError
from families.readers.notation import one_line, table_lines
from families.readers.tables.cells import Cell
from families.readers.tables.layout import read_sheets


def read_workbook(data: bytes, name: str, remarks: list[str]) -> str:
    texts = []
    for sheet in read_sheets(data, name):
        rows = [row for row in sheet.rows if not row.is_empty]
        if rows and sheet.is_hidden:
            remarks.append(f"{name}: the hidden sheet {sheet.name!r} is not shown.")
        elif rows:
            remarks += [f"{name}: {note}." for note in sheet.notes]
            for row in rows:
                for column, cell in enumerate(row.cells):
                    if cell.fault and not cell.text:
                        raise FamilyError(f"{sheet.place(row, column)}: {cell.fault}")
            lines = table_lines([[_shown(cell) for cell in row.cells] for row in rows])
            texts.append("\n".join([f"[Sheet: {sheet.name}]", *lines] if sheet.name else lines))
    if zipfile.is_zipfile(BytesIO(data)):
        members = [each.replace("\\", "/") for each in zipfile.ZipFile(BytesIO(data)).namelist()]
        if any(member.startswith(("xl/drawings/", "xl/comments", "Pictures/", "Object ")) for member in members):
            remarks.append(f"{name}: its pictures, charts and comments are not shown.")
    return "\n\n".join(texts)


def _shown(cell: Cell) -> str:
    """A merged cell is shown once, or its amount would be counted in each of its rows."""
    if cell.is_continued:
        return ""
    return " ".join(filter(None, (one_line([cell.with_scripts or cell.text]), cell.unit)))
