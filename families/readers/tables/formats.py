"""Tell a table's format by its content, since programs also export web pages and text under the name .xls."""

import re
from email import message_from_bytes
from pathlib import PurePath

from families.family import FamilyError
from families.readers import limits
from families.readers.html import Page, decode_page
from families.readers.tables.cells import Cell, Sheet, Span, sheet_of, text_cell
from families.readers.tables.delimited import Delimited
from families.readers.text import decode

_TEXT = (".csv", ".tsv", ".tab", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xltx", ".xltm", ".xls", ".xlt", ".ods", ".ots", ".fods", ".xml")
TABLE_SUFFIXES = (*_TEXT, *_WORKBOOKS, ".htm", ".html", ".mht", ".mhtml")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
REFUSED_FORMATS = {
    ".prn": "Formatted Text cuts long cells short and does not mark where a cell ends",
    ".slk": "SYLK does not keep long cells or all letters",
    ".dif": "DIF does not keep number formats or all letters",
    ".dbf": "dBASE cuts long cells and column names short",
    ".pdf": "a PDF does not keep cells",
    ".xps": "XPS does not keep cells",
    ".numbers": "it is in the format of Apple Numbers",
    ".xlam": "it is an add-in",
    ".xla": "it is an add-in",
}


def open_table(data: bytes, file: str, encoding: str | None = None) -> list[Sheet] | Delimited:
    if not data.strip():
        raise FamilyError(f"{file} is empty. Save the table again.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from families.readers.tables.workbooks import read_workbook

        return read_workbook(data, file)
    start = data[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    suffix = PurePath(file).suffix.lower()
    if start.startswith(b"mime-version:"):
        pages = (part for part in message_from_bytes(data).walk() if part.get_content_type() == "text/html")
        bodies = ((part.get_payload(decode=True), part) for part in pages)
        return _tables_in(
            [decode_page(body, file, encoding or "") for body, _ in bodies if isinstance(body, bytes)], file
        )
    if re.match(rb"<(?:\?xml|!|\w+[ >\r\n])", start) and (b"<table" in start or suffix not in _TEXT):
        if suffix in (".htm", ".html") or re.search(rb"<html|<table[ >]", start.partition(b"<workbook")[0]):
            return _tables_in([decode_page(data, file, encoding or "")], file)
        from families.readers.tables.xml_sheets import read_xml

        return read_xml(data, file)
    if suffix not in (*_TEXT, ".xls"):
        raise FamilyError(f"{file} is damaged, or is not what its name says. Save it again as .xlsx or CSV.")
    return Delimited(decode(data, file, encoding or ""), file)


def _tables_in(pages: list[str], file: str) -> list[Sheet]:
    tables = [table for html in pages if "<frameset" not in html.lower() for table in Page(html).tables]
    if not tables:
        raise FamilyError(
            f"{file} holds no table. A workbook saved as a web page keeps its sheets in a folder beside it: "
            "give one of the files in there, or save it as .xlsx."
        )
    sheets = []
    for number, table in enumerate(tables, 1):
        cells: dict[tuple[int, int], Cell] = {}
        merged: list[Span] = []
        for row, found in enumerate(table):
            column = 0
            for cell in found:
                while (row, column) in cells:
                    column += 1
                last = min(row + cell.rows, len(table))
                cells |= {(r, c): Cell() for r in range(row, last) for c in range(column, column + cell.columns)}
                cells[row, column] = text_cell(cell.text)
                merged.append((row, last - 1, column))
                limits.require(file, len(cells), limits.CELLS, "cells")
        sheets.append(sheet_of(file, f"Table {number}" if len(tables) > 1 else "", cells, merged))
    return sheets
