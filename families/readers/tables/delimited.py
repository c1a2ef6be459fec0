"""CSV and its relatives."""

import csv
import io
import re

from families.readers.tables.cells import Row, Sheet, text_cell
from families.readers.text import unfenced, unix_lines

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*(?=\n|$)', re.IGNORECASE)
_FIRST_ROWS = 200


class Delimited:
    def __init__(self, text: str, file: str) -> None:
        text = unfenced(unix_lines(text).removesuffix("\x1a"))  # MS-DOS ends a file with that mark
        stated = _SEPARATOR_LINE.match(text)
        self._text = "\n" * stated[0].count("\n") + text[stated.end() :] if stated else text
        self._separators = [stated[1]] if stated else list(SEPARATORS)
        self._file = file

    def beginnings(self) -> list[Sheet]:
        """By each separator that it may have. The one that yields a header is right, however many commas prose has."""
        return [self.sheet(separator, _FIRST_ROWS) for separator in self._separators]

    def sheet(self, separator: str, most_rows: int | None = None) -> Sheet:
        csv.field_size_limit(max(csv.field_size_limit(), len(self._text)))
        reader = csv.reader(io.StringIO(self._text), delimiter=separator, strict=True, skipinitialspace=True)
        rows: list[Row] = []
        line, fault = 1, ""
        try:
            for cells in reader:
                rows.append(Row(line, [text_cell(cell) for cell in cells]))
                line = reader.line_num + 1
                if len(rows) == most_rows:
                    break
        except csv.Error as error:
            fault = f"{self._file}, line {line}: {error}. Check the quotes in that row."
        notes = [f"separated by {SEPARATORS.get(separator, repr(separator))}"]
        return Sheet(self._file, "", rows, notes=notes, separator=separator, fault=fault)
