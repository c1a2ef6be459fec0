"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from families.readers import limits
from families.readers.tables.cells import Row, Sheet, text_cell
from families.readers.text import lines_of, unfenced, unix_lines

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*(?=\n|$)', re.IGNORECASE)
_FIRST_ROWS = 200
_FIRST_CHARACTERS = 20_000
_MARKDOWN_RULE = re.compile(r":?-{2,}:?|:-:?|-:")


class Delimited:
    def __init__(self, text: str, file: str, *, is_whole: bool = True) -> None:
        """If the text is only a file's start, its last row may be cut short."""
        self._is_whole = is_whole
        text = unfenced(unix_lines(text).removesuffix("\x1a"))  # MS-DOS ends a file with that mark
        stated = _SEPARATOR_LINE.match(text)
        self._text = "\n" * stated[0].count("\n") + text[stated.end() :] if stated else text
        self._separators = [stated[1]] if stated else list(SEPARATORS)
        self._file = file

    @property
    def start(self) -> str:
        return self._text[:_FIRST_CHARACTERS].rpartition("\n")[0]

    def beginnings(self) -> list[Sheet]:
        """Read its first rows by each separator that it may have."""
        return [self.sheet(separator, _FIRST_ROWS) for separator in self._separators]

    def sheet(self, separator: str, most_rows: int | None = None) -> Sheet:
        csv.field_size_limit(max(csv.field_size_limit(), len(self._text)))
        limits.require(self._file, self._text.count(separator), limits.CELLS, "cells")
        if most_rows is None:
            with suppress(csv.Error):
                filled = sum(1 for _ in islice(filter(any, self._reader(separator)), limits.ROWS + _FIRST_ROWS))
                limits.require(self._file, filled - 1, limits.ROWS, "rows")
        reader = self._reader(separator)
        rows: list[Row] = []
        line, fault = 1, ""
        try:
            for cells in reader:
                if cells and not (separator == "|" and is_markdown_rule(cells)):
                    rows.append(Row(line, [text_cell(cell) for cell in cells]))
                line = reader.line_num + 1
                if len(rows) == most_rows:
                    break
        except csv.Error as error:
            if self._is_whole or "end of data" not in str(error):
                fault = f"{self._file}, line {line}: {error}. Check the quotes in that row."
        notes = [f"separated by {SEPARATORS.get(separator, repr(separator))}"]
        return Sheet(self._file, "", rows, notes=notes, separator=separator, fault=fault)

    def _reader(self, separator: str) -> Any:
        return split_lines(self.lines(), separator)

    def lines(self) -> Iterator[str]:
        return lines_of(self._text)


def split_lines(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)


def is_markdown_rule(cells: list[str]) -> bool:
    """Tell whether it is the line of dashes under a header, in a table that was copied from a chat."""
    return any(cells) and all(_MARKDOWN_RULE.fullmatch(cell.strip()) for cell in cells if cell)
