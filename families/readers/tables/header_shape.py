"""Find a header whose titles are the user's own, by how it differs from the rows above and below it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from families.readers.tables.cells import Cell, Row
from judges.checks.dates import date_readings
from judges.checks.numbers import written_number
from judges.repair.wording import is_blank

_MOST_COLUMNS = 30
_MOST_TITLE_WORDS = 5
_LONGEST_TITLE = 40
_MOST_ROWS_WITHOUT_DATA = 10
_YEAR = re.compile(r"(?:19|20)\d\d")
# These only tip the scale between rows that look alike.
_USUAL_TITLE = re.compile(
    "id|nr\\.?|text[eo]?|question|answer|input|output|label|category|class|message|subject|description|file|name|date"
    "|amount|total|frage|antwort|kategorie|nachricht|datei|datum|betrag|summe|pregunta|respuesta|categoría|mensaje"
    "|archivo|fecha|importe|réponse|catégorie|fichier|montant|pergunta|resposta|domanda|risposta|vraag|antwoord",
    re.IGNORECASE,
)
_CAPTION = re.compile(r"[:：](?:\s|$)|(?<!\d)(?:19|20)\d\d(?!\d)|^#.")


@dataclass(frozen=True, slots=True)
class Likeliest:
    row: Row
    rival: Row | None = None
    """Another row that may as well be the header."""


def likeliest_header(rows: Sequence[Row]) -> Likeliest:
    """`rows` are the first ones that are not empty."""
    body = _Body(rows)
    pairs = enumerate(pairwise(rows), 1)
    before_data = next((count for count, pair in pairs if all(map(body.is_data, pair))), _MOST_ROWS_WITHOUT_DATA)
    candidates = rows[:before_data]
    doubts = [body.doubts(place) for place in range(len(candidates))]
    place = doubts.index(min(doubts))
    best = candidates[place]
    if not body.stands_out(best):
        # A header with an empty row under it looks the same as a caption above one.
        earlier = [row for row in candidates[:place] if body.is_full(row) and not body.is_data(row)]
        return Likeliest(best, earlier[-1] if earlier else None)
    is_tied = doubts[place + 1 : place + 2] == [doubts[place]] and body.stands_out(rows[place + 1], in_columns=2)
    return Likeliest(best, rows[place + 1] if is_tied else None)


def has_values(row: Row) -> bool:
    """Tell whether it holds a number or a date, which a header seldom does unless it is a year."""
    return any(_is_value(cell) and not _YEAR.fullmatch(cell.text) for cell in row.cells[:_MOST_COLUMNS])


class _Body:
    """This is what the columns of a table usually hold."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        width = min(max(len(row.cells) for row in rows), _MOST_COLUMNS)
        filled = {column: [row.at(column) for row in rows if row.at(column).text] for column in range(width)}
        self._usual = {column: cells for column, cells in filled.items() if 2 * len(cells) > len(rows)}
        self._counts = {column: Counter(cell.text for cell in cells) for column, cells in self._usual.items()}
        self._of_values, self._of_prose, self._of_labels = set[int](), set[int](), set[int]()
        for column, cells in self._usual.items():
            if 2 * sum(map(_is_value, cells)) >= len(cells):
                self._of_values.add(column)
            elif 2 * sum(map(_is_prose, cells)) >= len(cells):
                self._of_prose.add(column)
            elif 2 * sum(self._recurs(column, cell) for cell in cells) >= len(cells):
                self._of_labels.add(column)
        self._is_spaced = 2 * sum(map(self._has_gap_below, range(len(rows)))) > len(rows)

    def is_full(self, row: Row) -> bool:
        # A program that writes its row numbers leaves their column without a title.
        may_lack_title = {0} & self._of_values if len(self._usual) > 2 else set()
        return all(row.at(column).text for column in self._usual.keys() - may_lack_title)

    def is_data(self, row: Row) -> bool:
        return self.is_full(row) and (self._has_answers(row) or any(map(_is_prose, row.cells)))

    def stands_out(self, row: Row, in_columns: int = 1) -> bool:
        """Tell whether it is unlike the data, in at least so many columns that have a pattern."""
        return len(self._of_values | self._of_prose | self._of_labels) >= in_columns and not self.is_data(row)

    def doubts(self, place: int) -> int:
        """Weigh what speaks against this row as the header."""
        row, below = self._rows[place], self._rows[place + 1 : place + 2]
        doubts = 0
        if not self.is_full(row):
            doubts += 2 if sum(bool(cell.text) for cell in row.cells) > 1 else 5
        if self._has_answers(row):
            doubts += 3
        elif any(_USUAL_TITLE.fullmatch(cell.text) for cell in row.cells):
            doubts -= 1
        if any(map(_is_prose, row.cells)):
            doubts += 1
        is_caption = any(_CAPTION.search(cell.text) for cell in row.cells)
        is_set_off = self._has_gap_below(place) and not self._is_spaced
        doubts += is_caption + is_set_off
        # The cases begin right under a header. The first may have a rare label, so labels alone prove little.
        should_show = self._of_values or (self._of_labels and (is_caption or is_set_off))
        if should_show and below and not self._has_answers(below[0]):
            doubts += 1
        return doubts

    def _has_answers(self, row: Row) -> bool:
        cells = {column: row.at(column) for column in self._usual if row.at(column).text}
        cells = {column: cell for column, cell in cells.items() if not self._is_year_as_title(column, cell)}
        return any(
            _is_value(cell) or self._recurs(column, cell) or (column in self._of_values and is_blank(cell.text))
            for column, cell in cells.items()
        )

    def _is_year_as_title(self, column: int, cell: Cell) -> bool:
        return bool(_YEAR.fullmatch(cell.text)) and not all(other.text.isdigit() for other in self._usual[column][-3:])

    def _recurs(self, column: int, cell: Cell) -> bool:
        return self._counts[column][cell.text] > 1

    def _has_gap_below(self, place: int) -> bool:
        row, below = self._rows[place], self._rows[place + 1 : place + 2]
        lines = 1 + sum(cell.text.count("\n") for cell in row.cells)
        return bool(below) and below[0].number > row.number + lines


def _is_value(cell: Cell) -> bool:
    if cell.value is not None or cell.is_code:
        return True
    return len(cell.text) < _LONGEST_TITLE and bool(
        cell.text.isdigit() or written_number(cell.text) or date_readings(cell.text)
    )


def _is_prose(cell: Cell) -> bool:
    is_sentence = (" " in cell.text and cell.text.endswith(("?", "!"))) or cell.text.endswith(("。", "？"))
    return is_sentence or len(cell.text) > _LONGEST_TITLE or len(cell.text.split()) > _MOST_TITLE_WORDS
