"""Read an .xlsx workbook row by row, so that a long one takes no more memory than a short one."""

import posixpath
import re
from array import array
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import IO, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from families.readers import limits
from families.readers.archives import Archive
from families.readers.tables.cells import EMPTY, NO_VALUE, SOME_ERROR, Cell, Row, error_cell, typed_cell
from families.readers.tables.marks import BUILT_IN_FORMATS, column_of, workbook_member

OwnCell = str | bool | tuple[str, float, str | int]
"""A cell as the user had it. A number has its text, its value and its format, which is a code or Excel's number."""

DAY_ZERO = datetime.fromisoformat("1899-12-30")
_DAYS_TO_1904 = 1462
_BUILT_IN_TIMES = dict.fromkeys((18, 19, 20, 21, 45, 47), "h:mm:ss") | {46: "[h]:mm:ss"}
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_NOT_OF_THE_PATTERN = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|General', re.IGNORECASE)
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')


class OwnRow(NamedTuple):
    row: Row
    own: list[OwnCell]


class SheetPart(NamedTuple):
    name: str
    member: str
    is_hidden: bool


class Workbook:
    def __init__(self, archive: Archive, file: str, scratch: IO[bytes]) -> None:
        """The texts that its cells share are kept in `scratch`."""
        self._archive, self._file, self._texts, self._ends = archive, file, scratch, array("Q", [0])
        member = workbook_member(archive)
        root, related = ElementTree.fromstring(archive.read(member)), archive.related(member)
        parts = {name: posixpath.join(posixpath.dirname(member), f"{name}.xml") for name in ("styles", "sharedStrings")}
        parts |= dict(related.values())
        self._is_stale = root.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        self._is_1904 = any(stated.get("date1904") in ("1", "true") for stated in root.iterfind("{*}workbookPr"))
        self._formats = _formats_in(archive.read(parts["styles"])) if parts["styles"] in archive else []
        for text in self._elements(parts["sharedStrings"], "sst", "si"):
            self._ends.append(self._ends[-1] + scratch.write(_text_in(text).encode(errors="surrogatepass")))
        self.sheets = [
            SheetPart(sheet.get("name", ""), related[part][1], sheet.get("state", "visible") != "visible")
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            for key, part in sheet.attrib.items()
            if key.endswith("}id") and part in related and related[part][0] == "worksheet"
        ]

    def rows(self, sheet: SheetPart) -> Iterator[OwnRow]:
        """A cell that is merged downwards holds for each of its rows."""
        merged, carried, number = self._merged(sheet), dict[int, tuple[int, Cell, OwnCell]](), 0
        for element in self._elements(sheet.member, "sheetData", "row"):
            number = int(element.get("r") or number + 1)
            carried = {column: held for column, held in carried.items() if held[0] >= number}
            filled, column = {column: (cell, own) for column, (_, cell, own) in carried.items()}, -1
            for stored in element.iterfind("{*}c"):
                column = column_of(stored.attrib["r"]) if stored.get("r") else column + 1
                if len(stored) and column not in filled:
                    filled[column] = self._cell(stored)
                    if (number, column) in merged:
                        carried[column] = (merged[number, column], *filled[column])
            width = max((column + 1 for column, (cell, own) in filled.items() if own != "" or cell.fault), default=0)
            pairs = [filled.get(column, (EMPTY, "")) for column in range(width)]
            if pairs:
                yield OwnRow(Row(number, [cell for cell, _ in pairs]), [own for _, own in pairs])

    def _merged(self, sheet: SheetPart) -> dict[tuple[int, int], int]:
        """Give the last row of each merged cell. They are listed after the rows, so they are looked for first."""
        last_rows, tail = {}, b""
        for piece in self._archive.pieces(sheet.member) if sheet.member in self._archive else ():
            for letters, top, bottom in _MERGED.findall(tail + piece):
                last_rows[int(top), column_of(letters.decode())] = int(bottom)
            tail = piece[-100:]
            limits.require(self._file, len(last_rows), limits.CELLS, "cells")
        return last_rows

    def _cell(self, element: Element) -> tuple[Cell, OwnCell]:
        kind, stored = element.get("t", "n"), element.findtext("{*}v") or ""
        if kind == "e":
            return error_cell(stored or SOME_ERROR), stored or SOME_ERROR
        is_formula = element.find("{*}f") is not None
        if is_formula and kind == "n" and (not stored or (self._is_stale and stored == "0")):
            return Cell(fault=NO_VALUE), ""
        if kind == "b":
            return typed_cell(stored in ("1", "true")), stored in ("1", "true")
        if kind == "d" and stored:
            return typed_cell(datetime.fromisoformat(stored)), stored
        if kind == "n" and stored:
            style = int(element.get("s") or 0)
            return self._number(float(stored), self._formats[style] if style < len(self._formats) else 0)
        if kind == "s" and stored:
            start, end = self._ends[int(stored)], self._ends[int(stored) + 1]
            self._texts.seek(start)
            stored = self._texts.read(end - start).decode(errors="surrogatepass")
        elif (inline := element.find("{*}is")) is not None:
            stored = _text_in(inline)
        return typed_cell(stored), stored

    def _number(self, number: float, number_format: str | int) -> tuple[Cell, OwnCell]:
        code = number_format
        if isinstance(code, int):
            code = BUILT_IN_FORMATS.get(code) or _BUILT_IN_TIMES.get(code, "")
        pattern = _NOT_OF_THE_PATTERN.sub("", code.split(";")[0]).lower()
        value: object = number
        if re.search("[dmyhs]", pattern) and 0 <= number < 2_000_000:
            if "[" in pattern:
                value = timedelta(days=number)
            elif number < 1:
                value = (DAY_ZERO + timedelta(seconds=round(number * 86_400))).time()
            else:
                number += _DAYS_TO_1904 if self._is_1904 else 0
                value = DAY_ZERO + timedelta(days=number)
        cell = typed_cell(value, code)
        return cell, (cell.text + ("%" if cell.unit == "%" else ""), number, number_format)

    def _elements(self, member: str, parent: str, tag: str) -> Iterator[Element]:
        holder = None
        events = ElementTree.iterparse(self._archive.open(member), ("start", "end")) if member in self._archive else ()
        for event, element in events:
            name = element.tag.rpartition("}")[2]
            if event == "start" and name == parent:
                holder = element
            elif event == "end" and name == tag and holder is not None:
                yield element
                holder.clear()  # or it would keep an empty element for each


def _formats_in(styles: bytes) -> list[str | int]:
    root = ElementTree.fromstring(styles)
    codes = {stated.get("numFmtId"): stated.get("formatCode", "") for stated in root.iterfind("{*}numFmts/{*}numFmt")}
    numbers = (style.get("numFmtId", "0") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return [codes.get(number, int(number)) for number in numbers]


def _text_in(element: Element) -> str:
    """Leave out the phonetic readings that Japanese text brings along."""
    text = "".join(piece.text or "" for path in ("{*}t", "{*}r/{*}t") for piece in element.iterfind(path))
    return _ESCAPED.sub(lambda escaped: chr(int(escaped[1], 16)), text)
