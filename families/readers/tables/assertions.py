"""Keep promptfoo's assertions from being read as answers: no model would reply `contains: 18`."""

from families.family import FamilyError
from families.readers.promptfoo_cells import assertion_in, is_assertion
from families.readers.tables.cells import Row, Sheet
from families.remedies import Import, Option


def refuse_promptfoo_columns(sheet: Sheet, header: Row) -> None:
    """A lone `__expected` with nothing but plain answers may still be named as the column of answers."""
    columns = [index for index, cell in enumerate(header.cells) if cell.text.startswith("__expected")]
    for row in sheet.rows if columns else ():
        for index in columns if row.number > header.number else ():
            text = row.at(index).text
            if text and (index != columns[0] or assertion_in(text) != {"type": "equals", "value": text}):
                raise FamilyError(
                    f"{sheet.place(row, index)}: {text[:60]!r} is an assertion of promptfoo's, and no answer. Import "
                    "the file, which keeps its meaning.",
                    Import("promptfoo"),
                )


def refuse_assertions(sheet: Sheet, header: Row, column: int, title: str) -> None:
    for row in sheet.rows:
        if row.number > header.number and is_assertion(text := row.at(column).text):
            raise FamilyError(
                f"{sheet.place(row, column)}: {text[:60]!r} looks like an assertion of promptfoo's. Name the column "
                "__expected and import the file, or say that this is the text to expect.",
                Import("promptfoo"),
                Option("as_text", title),
            )
