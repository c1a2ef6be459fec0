"""OpenDocument and XML Spreadsheet 2003. Both state each cell's type, and how it is shown."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from xml.etree.ElementTree import Element, ParseError, fromstring

from families.family import FamilyError
from families.readers import limits
from families.readers.notation import lowered, raised
from families.readers.tables.cells import (
    NO_VALUE,
    Cell,
    Sheet,
    Span,
    error_cell,
    round_to,
    scripted_cell,
    sheet_of,
    text_cell,
    typed_cell,
)

_NAMED_FORMATS = {"Percent": "0.00%", "Euro Currency": "0.00€", "General Date": "", "General": ""} | dict.fromkeys(
    ("Fixed", "Standard", "Currency"), "0.00"
)
_MOST_REPEATS = 10_000

_Scripts = Mapping[str, Callable[[str], str]]
"""What marks a raised or lowered text, by the name of its style."""


def read_xml(data: bytes, file: str) -> list[Sheet]:
    try:
        root = fromstring(data.lstrip())
        if _tag(root) == "Workbook":
            return _excel_sheets(root, file)
        if (spreadsheet := root.find("{*}body/{*}spreadsheet")) is not None:
            styles = root.findall("{*}automatic-styles/{*}style")
            hidden = {_stated(s)["name"] for s in styles if any(_stated(each).get("display") == "false" for each in s)}
            scripts = {_stated(style)["name"]: _script_of(style) for style in styles}
            return [_open_sheet(table, file, hidden, scripts) for table in spreadsheet.iterfind("{*}table")]
    except RecursionError:
        raise limits.too_deep(file) from None
    except (ParseError, ValueError, KeyError) as error:
        raise FamilyError(f"{file} has a password or is damaged ({error}). Save it again as .xlsx or CSV.") from None
    raise FamilyError(f"{file} is not a spreadsheet. Save the table as .xlsx, CSV or XML Spreadsheet 2003.")


def _excel_sheets(root: Element, file: str) -> list[Sheet]:
    formats: dict[str | None, str] = {}
    for style in root.iterfind("{*}Styles/{*}Style"):
        own = style.find("{*}NumberFormat")
        code = formats.get(_stated(style).get("Parent"), "") if own is None else _stated(own).get("Format", "")
        formats[_stated(style)["ID"]] = _NAMED_FORMATS.get(code, "d/m/y" if code.endswith(" Date") else code)
    return [_excel_sheet(sheet, file, formats) for sheet in root.iterfind("{*}Worksheet")]


def _excel_sheet(sheet: Element, file: str, formats: dict[str | None, str]) -> Sheet:
    cells: dict[tuple[int, int], Cell] = {}
    merged: list[Span] = []
    column_styles: dict[int, str | None] = {}
    column, row = 0, -1
    for stated in map(_stated, sheet.iterfind("{*}Table/{*}Column")):
        first = int(stated.get("Index", column + 1)) - 1
        column = first + 1 + int(stated.get("Span", 0))
        column_styles |= dict.fromkeys(range(first, min(column, _MOST_REPEATS)), stated.get("StyleID"))
    for line in sheet.iterfind("{*}Table/{*}Row"):
        row, column = int(_stated(line).get("Index", row + 2)) - 1, -1
        for element in line.iterfind("{*}Cell"):
            stated = _stated(element)
            column = int(stated.get("Index", column + 2)) - 1
            style = stated.get("StyleID") or _stated(line).get("StyleID") or column_styles.get(column)
            cells[row, column] = _excel_cell(element, formats.get(style, ""))
            merged.append((row, row + int(stated.get("MergeDown", 0)), column))
            column += int(stated.get("MergeAcross", 0))
        row += int(_stated(line).get("Span", 0))
    is_hidden = "Hidden" in (sheet.findtext("{*}WorksheetOptions/{*}Visible") or "")
    return sheet_of(file, _stated(sheet).get("Name", ""), cells, merged, is_hidden=is_hidden)


def _excel_cell(element: Element, number_format: str) -> Cell:
    if (data := element.find("{*}Data")) is None:
        return Cell(fault=NO_VALUE if "Formula" in _stated(element) else "")
    kind, text = _stated(data).get("Type"), "".join(data.itertext())
    if kind == "DateTime":
        moment = datetime.fromisoformat(text)
        return typed_cell(moment.time() if moment.year < 1900 else moment, number_format)
    if kind == "Number" and text.strip():
        return typed_cell(float(text), number_format)
    if kind in ("Error", "Boolean"):
        return error_cell(text) if kind == "Error" else typed_cell(text == "1")
    return scripted_cell(text_cell(text), _excel_text(data)) if len(data) else text_cell(text)


def _excel_text(element: Element) -> str:
    text = (element.text or "") + "".join(_excel_text(child) + (child.tail or "") for child in element)
    return {"Sup": raised, "Sub": lowered}.get(_tag(element), str)(text)


def _script_of(style: Element) -> Callable[[str], str]:
    """The position is `super`, `sub`, or a percentage of the font's height."""
    position = "".join(_stated(each).get("text-position", "") for each in style)
    if position.startswith(("sub", "-")):
        return lowered
    return raised if re.match("super|[1-9]", position) else str


def _open_sheet(table: Element, file: str, hidden_styles: set[str], scripts: _Scripts) -> Sheet:
    cells: dict[tuple[int, int], Cell] = {}
    merged: list[Span] = []
    row = 0
    for line in _open_rows(table):
        rows, column = int(_stated(line).get("number-rows-repeated", 1)), 0
        for element in line:
            stated, cell = _stated(element), _open_cell(element, scripts)
            columns = int(stated.get("number-columns-repeated", 1))
            if (cell.text or cell.fault) and _tag(element) == "table-cell":
                if rows * columns > _MOST_REPEATS:
                    raise ValueError(f"one cell is repeated {rows * columns:,} times")
                cells |= {(row + down, column + across): cell for down in range(rows) for across in range(columns)}
                merged.append((row, row + int(stated.get("number-rows-spanned", 1)) - 1, column))
            column += columns
        row += rows
        limits.require(file, len(cells), limits.CELLS, "cells")
    stated = _stated(table)
    return sheet_of(file, stated.get("name", ""), cells, merged, is_hidden=stated.get("style-name") in hidden_styles)


def _open_rows(parent: Element) -> Iterator[Element]:
    for element in parent:
        if _tag(element) == "table-row":
            yield element
        elif "row" in _tag(element):
            yield from _open_rows(element)


def _open_cell(element: Element, scripts: _Scripts) -> Cell:
    # LibreOffice states a second value-type after the standard one, and only that one tells of errors.
    stated = _stated(element)
    kind, shown = stated.get("value-type"), _open_lines(element, {})
    if kind == "error":
        return error_cell(shown)
    if text_cell(shown).fault and shown.strip("#"):
        return text_cell(shown)
    if kind in ("float", "percentage", "currency"):
        return _open_number(float(stated["value"]), shown, "%" if kind == "percentage" else stated.get("currency", ""))
    if kind == "date":
        return typed_cell(datetime.fromisoformat(stated["date-value"]), "d/m/y" if shown and ":" not in shown else "")
    if kind == "boolean":
        return typed_cell(stated["boolean-value"] == "true")
    if "formula" in stated and kind is None and element.find("{*}p") is None:
        return Cell(fault=NO_VALUE)
    if element.find("{*}p//{*}span") is not None:
        return scripted_cell(text_cell(shown), _open_lines(element, scripts))
    return text_cell(shown or stated.get("string-value", ""))


def _open_number(value: float, shown: str, unit: str) -> Cell:
    cell, digits = typed_cell(value, "%" if unit == "%" else ""), re.sub(r"\D", "", shown)
    if not isinstance(cell.value, Decimal) or not digits:
        return cell
    if not unit and int(digits) == value and re.fullmatch(r"0[\d\- ]+|\d+-[\d-]+|[A-Za-z]+-\d+", shown):
        return Cell(shown, is_code=True)
    places = (n for n in range(7) if abs(round_to(Decimal(cell.text), n)).scaleb(n) == int(digits))
    rounded = round_to(cell.value, next(places, 10))
    return replace(cell, unit=unit, shown=None if rounded == cell.value else rounded)


def _open_lines(cell: Element, scripts: _Scripts) -> str:
    return "\n".join(_open_text(line, scripts) for line in cell.iterfind("{*}p"))


def _open_text(element: Element, scripts: _Scripts) -> str:
    if _tag(element) == "s":
        return " " * min(int(_stated(element).get("c", 1)), _MOST_REPEATS)
    inner = "".join(_open_text(child, scripts) + (child.tail or "") for child in element)
    text = {"tab": "\t", "line-break": "\n"}.get(_tag(element), (element.text or "") + inner)
    return scripts.get(_stated(element).get("style-name", ""), str)(text) if scripts else text


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _stated(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
