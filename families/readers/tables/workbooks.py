"""Excel's workbooks. Calamine reads the values; it has no number formats, and takes an error for an empty cell."""

import re
import struct
import zlib
from io import BytesIO
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from families.family import FamilyError
from families.readers import limits
from families.readers.archives import Archive
from families.readers.tables.binary_marks import xls_marks, xlsb_marks
from families.readers.tables.cells import Sheet, require_within_limits, scripted_cell, sheet_of, typed_cell
from families.readers.tables.marks import Marks, workbook_member, xlsx_marks
from families.readers.tables.xml_sheets import read_xml

_END_OF_CELL = re.compile(rb"</(?:\w+:)?(?:c|table-cell)>")
_END_OF_ROW = re.compile(rb"</(?:\w+:)?(?:table-)?row>")
_DAMAGE = (CalamineError, BadZipFile, zlib.error, struct.error, SyntaxError, LookupError, ValueError, EOFError, OSError)


def read_workbook(data: bytes, file: str) -> list[Sheet]:
    try:
        archive = Archive(data, file) if data.startswith(b"PK") else None
        if archive:
            _count_before_reading(archive, file)
        if archive and "content.xml" in archive:
            return read_xml(archive.read("content.xml"), file)
        if archive is None and "EncryptedPackage".encode("utf-16-le") in data:
            raise PasswordError
        if archive is None:
            marks = xls_marks(data)
        else:
            marks = xlsb_marks(archive) if workbook_member(archive).endswith(".bin") else xlsx_marks(archive)
            data = data if list(archive.members) == archive.zip.namelist() else archive.repacked()
        # Calamine sets memory aside for every cell up to the last, and ends the process if there is not enough.
        limits.require_bytes(file, sum(each.characters for each in marks), limits.UNPACKED_BYTES, "unpacked")
        for number, each in enumerate(marks, 1):
            require_within_limits(file, str(number), each.far_corner)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        return [
            _sheet(book, file, about.name, marks[index], is_hidden=about.visible != SheetVisibleEnum.Visible)
            for index, about in enumerate(book.sheets_metadata)
            if about.typ == SheetTypeEnum.WorkSheet
        ]
    except PasswordError:
        raise FamilyError(f"{file} needs a password. Save a copy without one.") from None
    except NotImplementedError:
        raise FamilyError(f"{file} is in the format of Excel 95 or older. Save it as .xlsx.") from None
    except _DAMAGE:
        raise FamilyError(
            f"{file} is damaged, has a password or is not a workbook. Save it again as .xlsx or CSV."
        ) from None


def _count_before_reading(archive: Archive, file: str) -> None:
    """Far quicker than parsing. A cell without a value has no closing tag."""
    cells = 0
    for member in (name for name in archive.members if name.endswith(".xml")):
        rows = 0
        for piece in archive.pieces(member):
            counts = [len(_END_OF_CELL.findall(row)) for row in _END_OF_ROW.split(piece)]
            cells, rows = cells + sum(counts), rows + sum(map(bool, counts[:-1]))
            limits.require(file, rows - 1, limits.ROWS, "rows")
            limits.require(file, cells, limits.CELLS, "cells")


def _sheet(book: CalamineWorkbook, file: str, name: str, marks: Marks, *, is_hidden: bool) -> Sheet:
    found = book.get_sheet_by_name(name)
    cells = {
        (row, column): typed_cell(value, marks.formats.get((row, column), ""))
        for row, values in enumerate(found.to_python(skip_empty_area=False))
        for column, value in enumerate(values)
        if value != ""
    }
    cells |= {place: scripted_cell(cells[place], text) for place, text in marks.scripted.items() if place in cells}
    merged = [(top, bottom, left) for (top, left), (bottom, _) in found.merged_cell_ranges or ()]
    sheet = sheet_of(file, name, cells | marks.faults, merged + marks.merged, is_hidden=is_hidden)
    if hidden := sum(row.number - 1 in marks.hidden_rows for row in sheet.rows):
        sheet.notes.append(f"hidden or filtered rows are included ({hidden:,})")
    return sheet
