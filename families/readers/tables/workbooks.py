"""Excel's workbooks. Calamine reads the values; it has no number formats, and takes an error for an empty cell."""

import struct
import zlib
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from families.family import FamilyError
from families.readers.tables.binary_marks import xls_marks, xlsb_marks
from families.readers.tables.cells import Sheet, column_letters, sheet_of, typed_cell
from families.readers.tables.marks import Marks, xlsx_marks
from families.readers.tables.xml_sheets import read_xml

_MOST_CELLS = 30_000_000
_DAMAGE = (CalamineError, BadZipFile, zlib.error, struct.error, SyntaxError, LookupError, ValueError, EOFError, OSError)


def read_workbook(data: bytes, file: str) -> list[Sheet]:
    try:
        archive = ZipFile(BytesIO(data)) if data.startswith(b"PK") else None
        if archive and "content.xml" in archive.namelist():
            return read_xml(archive.read("content.xml"), file)
        if not archive and "EncryptedPackage".encode("utf-16-le") in data:
            raise PasswordError
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        if archive is None:
            marks = xls_marks(data)
        else:
            marks = xlsb_marks(archive) if "xl/workbook.bin" in archive.namelist() else xlsx_marks(archive)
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


def _sheet(book: CalamineWorkbook, file: str, name: str, marks: Marks, *, is_hidden: bool) -> Sheet:
    last_row, last_column = marks.far_corner
    # Calamine sets memory aside for every cell up to the last, and ends the process if there is not enough.
    if last_row * last_column > _MOST_CELLS:
        raise FamilyError(
            f"{file}: the sheet {name!r} reaches to {column_letters(last_column)}{last_row + 1}. "
            "Delete the stray cells, or copy the table to a new workbook."
        )
    found = book.get_sheet_by_name(name)
    cells = {
        (row, column): typed_cell(value, marks.formats.get((row, column), ""))
        for row, values in enumerate(found.to_python(skip_empty_area=False))
        for column, value in enumerate(values)
        if value != ""
    }
    merged = [(top, bottom, left) for (top, left), (bottom, _) in found.merged_cell_ranges or ()]
    sheet = sheet_of(file, name, cells | marks.faults, merged + marks.merged, is_hidden=is_hidden)
    if hidden := sum(row.number - 1 in marks.hidden_rows for row in sheet.rows):
        sheet.notes.append(f"hidden or filtered rows are included ({hidden:,})")
    return sheet
