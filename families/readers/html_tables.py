"""The cells of a parsed page's tables, each in the column where a browser puts it."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from families.readers import limits
from families.readers.notation import inner_table, one_line, settled

_BLOCKS = {"p", "div", "li", "tr", "table", "blockquote", "pre", "hr", "dt", "dd", "section", "article", "ul", "ol"}
_BLOCKS |= {"center", "caption", *(f"h{level}" for level in range(1, 7))}
_MOST_SPANNED = 1000


class PageCell(NamedTuple):
    rows: int
    columns: int
    text: str


def mend(root: Any) -> None:
    """A browser ends a cell at the next one, also where a tag in it was left open. The parser nests them."""
    for element in reversed(list(root.iter("tr", "td", "th"))):
        edges = ("table",) if element.tag == "tr" else ("table", "tr")
        left_open = None
        for outer in element.iterancestors("table", "tr", "td", "th"):
            if outer.tag in edges:
                break
            left_open = outer
        if left_open is not None:
            left_open.addnext(element)
    for cell in list(root.iter("td", "th")):
        holder = next(cell.iterancestors("table", "tr"), None)
        if holder is not None and holder.tag == "table":
            row = cell.getprevious()
            if row is None or row.get("implied") is None:
                cell.addprevious(row := cell.makeelement("tr", implied=""))
            row.append(cell)


def cells_of(table: Any) -> list[list[PageCell]]:
    return [[PageCell(*_spans(cell), _text_in(cell)) for cell in _cells(row)] for row in _rows(table)]


def simplify(root: Any, name: object) -> None:
    """Leave only full grids of plain cells. The library takes other tables for layout, and drops their empty cells."""
    tables = root.xpath("//table[not(ancestor::table)]")
    while tables:
        table = tables.pop()
        blocks = _blocks_of(table, name)
        for row in _rows(table):
            for cell in _cells(row):
                cell.drop_tree()
        # What is left, a caption or text between the cells, stands above the table in a browser too.
        for rest in table.xpath(". | .//caption | .//thead | .//tbody | .//tfoot | .//tr"):
            if rest is table or next(rest.iterancestors("table"), table) is table:
                rest.tag = "div"
        tables += _outermost_tables(table)
        for block in blocks:
            if isinstance(block, list):
                _add_grid(table, block)
            else:
                block.tag, block.tail = "div", None
                table.append(block)
                tables += _outermost_tables(block)


def _blocks_of(table: Any, name: object) -> list[Any]:
    """Give runs of rows as texts. A cell that only frames other content, as in most mail, stays an element."""
    rows = _rows(table)
    has_one_column = all(len(_cells(row)) <= 1 for row in rows)
    is_sparse = all(sum(bool(cell.text_content().strip()) for cell in _cells(row)) <= 1 for row in rows)
    if has_one_column or is_sparse:
        return [cell for row in rows for cell in _cells(row)]
    blocks: list[Any] = []
    for row, texts in zip(rows, _grid(table, name), strict=True):
        cells = _cells(row)
        if len(cells) == 1 and cells[0].find(".//table") is not None:
            blocks.append(cells[0])
        elif any(texts):
            if not (blocks and isinstance(blocks[-1], list)):
                blocks.append([])
            blocks[-1].append(texts)
    return blocks


def _grid(table: Any, name: object) -> list[list[str]]:
    grid, size, group = [], 0, None
    covered_until: dict[int, int] = {}
    for number, row in enumerate(_rows(table)):
        if row.getparent() is not group:  # no cell reaches from the head into the body
            group, covered_until = row.getparent(), {}
        texts: list[str] = []
        for cell in _cells(row):
            while covered_until.get(len(texts), 0) > number:
                texts.append("")
            down, across = _spans(cell)
            covered_until |= dict.fromkeys(range(len(texts), len(texts) + across), number + down)
            texts += [one_line([_text_in(cell)]), *[""] * (across - 1)]
            limits.require(name, size + len(texts), limits.CELLS, "cells")
        size += len(texts)
        grid.append(texts)
    limits.require(name, len(grid) * max(map(len, grid), default=0), limits.CELLS, "cells")
    return grid


def _add_grid(parent: Any, rows: list[list[str]]) -> None:
    """Columns that are empty throughout are left out, since they only make room."""
    used = sorted({column for row in rows for column, text in enumerate(row) if text})
    parent.append(table := parent.makeelement("table"))
    for row in rows:
        table.append(line := parent.makeelement("tr"))
        for column in used:
            line.append(cell := parent.makeelement("td"))
            cell.text = row[column] if column < len(row) else ""


def _outermost_tables(element: Any) -> list[Any]:
    return [table for table in element.iter("table") if next(table.iterancestors("table"), None) is None]


def _rows(table: Any) -> list[Any]:
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    return sorted(rows, key=lambda row: {"thead": -1, "tfoot": 1}.get(row.getparent().tag, 0))


def _cells(row: Any) -> list[Any]:
    """Pages wrap cells in other elements, such as a form."""
    return [cell for cell in row.iter("td", "th") if next(cell.iterancestors("tr")) is row]


def _spans(cell: Any) -> tuple[int, int]:
    down, across = (re.match(r"\s*(\d{1,9})", cell.get(name, "")) for name in ("rowspan", "colspan"))
    rows = (int(down[1]) or limits.ROWS) if down else 1  # 0 means all that follow
    return rows, min(max(int(across[1]), 1), _MOST_SPANNED) if across else 1


def _text_in(cell: Any) -> str:
    pieces: list[str] = []
    for piece in _pieces(cell, is_verbatim=False):
        if piece is not None:
            pieces.append(piece)
        elif not next((earlier for earlier in reversed(pieces) if earlier.strip(" ")), "\n").endswith("\n"):
            pieces.append("\n")
    lines = (re.sub(r" {2,}", " ", line).strip() for line in settled("".join(pieces)).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _text_between_cells(table: Any) -> str:
    """Such as its caption."""
    copy = deepcopy(table)
    for cell in [cell for row in _rows(copy) for cell in _cells(row)]:
        cell.drop_tree()
    return " ".join(copy.itertext())


def _pieces(element: Any, *, is_verbatim: bool) -> Iterator[str | None]:
    """None is the edge of a block."""

    def spaced(text: str | None) -> str:
        return (text or "") if is_verbatim else re.sub(r"[ \t\r\n]+", " ", text or "")

    yield spaced(element.text)
    for child in element:
        if child.tag in _BLOCKS:
            yield None
        if child.tag == "table":
            yield from (spaced(_text_between_cells(child)), None)
            yield inner_table([row for row in _grid(child, "A table inside a cell") if any(row)])
        else:
            yield {"br": "\n", "li": "- "}.get(child.tag, "")
            yield from _pieces(child, is_verbatim=is_verbatim or child.tag == "pre")
        if child.tag in _BLOCKS:
            yield None
        yield spaced(child.tail)
