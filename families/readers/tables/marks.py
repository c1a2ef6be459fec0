"""What a workbook says of its cells beside their values: formats, errors, strikes and formulas without a value."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from families.readers.archives import Archive
from families.readers.notation import lowered, raised
from families.readers.tables.cells import NO_VALUE, SOME_ERROR, Cell, Span, error_cell, struck_cell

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
    scripted: dict[tuple[int, int], str] = field(default_factory=dict)
    """The texts of which some is raised or lowered."""
    hidden_rows: set[int] = field(default_factory=set)
    merged: list[Span] = field(default_factory=list)
    far_corner: tuple[int, int] = (0, 0)
    characters: int = 0
    """Of the texts that cells share, counted for each cell."""

    def reach(self, row: int, column: int) -> None:
        self.far_corner = (max(row, self.far_corner[0]), max(column, self.far_corner[1]))


@dataclass(slots=True)
class _Book:
    """What a workbook's sheets share. Styles and texts go by their numbers."""

    is_stale: bool
    formats: dict[int, str] = field(default_factory=dict)
    struck_styles: set[int] = field(default_factory=set)
    text_lengths: list[int] = field(default_factory=list)
    struck_texts: dict[int, str] = field(default_factory=dict)
    scripted_texts: dict[int, str] = field(default_factory=dict)


def workbook_member(archive: Archive) -> str:
    named = [name for kind, name in archive.related("").values() if kind == "officeDocument" and name in archive]
    return [*named, "xl/workbook.bin" if "xl/workbook.bin" in archive else "xl/workbook.xml"][0]


def xlsx_marks(archive: Archive) -> list[Marks]:
    """For each sheet, in the workbook's order."""
    root = ElementTree.fromstring(archive.read(member := workbook_member(archive)))
    related, beside = archive.related(member), partial(posixpath.join, posixpath.dirname(member))
    parts = {"styles": beside("styles.xml"), "sharedStrings": beside("sharedStrings.xml")} | dict(related.values())
    # Libraries that write formulas without working them out store a 0, and ask the spreadsheet to do it.
    book = _Book(is_stale=root.find("{*}calcPr[@fullCalcOnLoad='1']") is not None)
    if parts["styles"] in archive:
        _read_styles(book, ElementTree.fromstring(archive.read(parts["styles"])))
    for text in _elements(archive, parts["sharedStrings"], "si") if parts["sharedStrings"] in archive else ():
        if (rest := _unstruck(text)) is not None:
            book.struck_texts[len(book.text_lengths)] = rest
        if scripted := _scripted(text):
            book.scripted_texts[len(book.text_lengths)] = scripted
        book.text_lengths.append(sum(map(len, text.itertext())))
    sheets = root.iterfind("{*}sheets/{*}sheet")
    ids = [value for sheet in sheets for key, value in sheet.attrib.items() if key.endswith("}id")]
    return [_sheet_marks(archive, related[each][1], book) if each in related else Marks() for each in ids]


def _read_styles(book: _Book, root: Element) -> None:
    own = root.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN_FORMATS | {_number(each, "numFmtId"): each.get("formatCode", "") for each in own}
    struck = {number for number, font in enumerate(root.iterfind("{*}fonts/{*}font")) if _is_struck(font)}
    for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        book.formats[number] = codes.get(_number(style, "numFmtId"), "")
        book.struck_styles |= {number} if _number(style, "fontId") in struck else set()


def _sheet_marks(archive: Archive, member: str, book: _Book) -> Marks:
    marks, row = Marks(), -1
    for element in _elements(archive, member, "row") if member in archive else ():
        row, column = (_number(element, "r") or row + 2) - 1, -1
        if element.get("hidden") in ("1", "true"):
            marks.hidden_rows.add(row)
        for cell in element.iterfind("{*}c"):
            column = column_of(cell.attrib["r"]) if cell.get("r") else column + 1
            if len(cell):
                marks.reach(row, column)
                _mark(marks, (row, column), cell, book)
    return marks


def _mark(marks: Marks, place: tuple[int, int], cell: Element, book: _Book) -> None:
    stored, kind, style = cell.findtext("{*}v"), cell.get("t"), _number(cell, "s")
    is_blank_text = kind == "inlineStr" or (kind == "str" and stored is not None)
    rest = _unstruck(inline) if (inline := cell.find("{*}is")) is not None else None
    scripted = None if inline is None else _scripted(inline)
    if kind == "s" and stored:
        marks.characters += book.text_lengths[int(stored)]
        rest, scripted = book.struck_texts.get(int(stored)), book.scripted_texts.get(int(stored))
    if scripted:
        marks.scripted[place] = scripted
    if kind == "e":
        marks.faults[place] = error_cell(stored or SOME_ERROR)
    elif cell.find("{*}f") is not None and (not (stored or is_blank_text) or (book.is_stale and stored == "0")):
        marks.faults[place] = Cell(fault=NO_VALUE)
    elif rest is not None or (style in book.struck_styles and (stored or inline is not None)):
        marks.faults[place] = struck_cell(rest or "")
    elif stored and (code := book.formats.get(style)):
        marks.formats[place] = code


def _elements(archive: Archive, member: str, tag: str) -> Iterator[Element]:
    for _, element in ElementTree.iterparse(archive.open(member)):
        if element.tag.rpartition("}")[2] == tag:
            yield element
            element.clear()


def _unstruck(text: Element) -> str | None:
    """The rest of a text of which some is struck out."""
    runs = text.findall("{*}r")
    kept = [run for run in runs if not _is_struck(run.find("{*}rPr"))]
    return "".join(run.findtext("{*}t", "") for run in kept) if len(kept) < len(runs) else None


def _scripted(text: Element) -> str | None:
    if text.find("{*}r/{*}rPr/{*}vertAlign") is None:
        return None
    pieces = [text.findtext("{*}t", "")]
    for run in text.iterfind("{*}r"):
        alignment = run.find("{*}rPr/{*}vertAlign")
        position = "" if alignment is None else alignment.get("val", "")
        pieces.append({"superscript": raised, "subscript": lowered}.get(position, str)(run.findtext("{*}t", "")))
    return "".join(pieces)


def _is_struck(font: Element | None) -> bool:
    strike = None if font is None else font.find("{*}strike")
    return strike is not None and strike.get("val") not in ("0", "false")


def _number(element: Element, name: str) -> int:
    return int(element.get(name) or 0)


def column_of(reference: str) -> int:
    letters = re.sub(r"[^A-Z]", "", reference.upper())
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
