"""What a workbook says of its cells beside their values: number formats, errors and formulas never worked out."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from families.readers.tables.cells import NO_VALUE, SOME_ERROR, Cell, Span, error_cell

# Those that bear on what is read. The currency ones take their symbol from the computer, so it is not known.
BUILT_IN_FORMATS = (
    {9: "0%", 10: "0.00%", 22: "d/m/y h:mm"}
    | dict.fromkeys((1, 3, 5, 6, 37, 38, 41, 42), "0")
    | dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00")
    | dict.fromkeys((14, 15, 16, 17), "d/m/y")
)


@dataclass(slots=True)
class Marks:
    """Of one sheet, by row and column from 0."""

    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    faults: dict[tuple[int, int], Cell] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    merged: list[Span] = field(default_factory=list)
    far_corner: tuple[int, int] = (0, 0)


def xlsx_marks(archive: ZipFile) -> list[Marks]:
    """For each sheet, in the workbook's order."""
    formats: list[str] = []
    if "xl/styles.xml" in archive.namelist():
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        own = styles.findall("{*}numFmts/{*}numFmt")
        codes = BUILT_IN_FORMATS | {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in own}
        formats = [codes.get(int(each.get("numFmtId", 0)), "") for each in styles.findall("{*}cellXfs/{*}xf")]
    members = related_members(archive, "workbook.xml")
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    # Libraries that write formulas without working them out store a 0, and ask the spreadsheet to do it.
    is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    sheets = book.iterfind("{*}sheets/{*}sheet")
    ids = [value for sheet in sheets for key, value in sheet.attrib.items() if key.endswith("}id")]
    return [_sheet_marks(archive, members[each], dict(enumerate(formats)), is_stale=is_stale) for each in ids]


def related_members(archive: ZipFile, workbook: str) -> dict[str, str]:
    relations = ElementTree.fromstring(archive.read(f"xl/_rels/{workbook}.rels"))
    names = {name.lower(): name for name in archive.namelist()}
    paths = {each.attrib["Id"]: posixpath.normpath(posixpath.join("/xl", each.attrib["Target"])) for each in relations}
    return {key: names.get(path[1:].lower(), "") for key, path in paths.items()}


def _sheet_marks(archive: ZipFile, member: str, formats: dict[int, str], *, is_stale: bool) -> Marks:
    marks, row = Marks(), -1
    for _, element in ElementTree.iterparse(archive.open(member)):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        if element.get("hidden") in ("1", "true"):
            marks.hidden_rows.add(row)
        for cell in element.iterfind("{*}c"):
            column = _column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            stored, kind = cell.findtext("{*}v"), cell.get("t")
            is_blank_text = kind == "inlineStr" or (kind == "str" and stored is not None)
            if len(cell):
                marks.far_corner = (row, max(column, marks.far_corner[1]))
            if kind == "e":
                marks.faults[row, column] = error_cell(stored or SOME_ERROR)
            elif cell.find("{*}f") is not None and (not (stored or is_blank_text) or (is_stale and stored == "0")):
                marks.faults[row, column] = Cell(fault=NO_VALUE)
            elif stored and (code := formats.get(int(cell.get("s", 0)))):
                marks.formats[row, column] = code
        element.clear()
    return marks


def _column(reference: str) -> int:
    letters = re.sub(r"[^A-Z]", "", reference.upper())
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
