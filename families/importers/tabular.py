"""Read another tool's CSV as that tool does: by commas, under the first line, and with every cell as it is."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from families.family import FamilyError
from families.readers import limits
from families.readers.files import read_text


def read_csv(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, str]]]:
    text = read_text(path, encoding)
    limits.require(path, text.count(","), limits.CELLS, "cells")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader, line = csv.reader(io.StringIO(text, newline=""), strict=True), 1
    try:
        titles = [title.strip() for title in next(reader, [])]
        if len(titles) == 1 and (other := next((mark for mark in ";\t" if mark in titles[0]), None)):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=other, strict=True)
            titles = [title.strip() for title in next(reader)]
        if repeated := [title for title in titles if title and titles.count(title) > 1]:
            raise FamilyError(f"{path}: the column {repeated[0]!r} appears twice. Rename or remove one.")
        line = reader.line_num + 1
        for number, cells in enumerate(reader, 1):
            limits.require(path, number, limits.ROWS, "rows")
            if any(cells) and len(cells) != len(titles):
                raise FamilyError(
                    f"{path}, line {line}: it has {len(cells)} cells, and the header has {len(titles)}. Put a cell "
                    "with a comma in quotes."
                )
            if any(cells):
                yield f"{path}, line {line}", dict(zip(titles, cells, strict=True))
            line = reader.line_num + 1
    except csv.Error as error:
        raise FamilyError(f"{path}, line {line}: {error}. Check the quotes in that row.") from None
