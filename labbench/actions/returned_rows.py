"""Find what a person must hear about a returned table, beyond the answers that are taken from it."""

from collections.abc import Mapping, Sequence

from db import batches
from db.tables import batch_items
from families.readers.tables.cells import Cell
from families.readers.tables.returned import ReturnedRow
from judges import exact_json
from labbench.base.progress import Progress
from labbench.catalog.audits import Given, read_answers
from labbench.lab import Lab
from labbench.reports.batches import form_of, permission_for, visible
from labbench.reports.tasks import Applied
from labbench.sharing.batch_table import added_titles


def unconfirmed_edits(
    lab: Lab, source: Applied, unconfirmed: Sequence[tuple[ReturnedRow, Mapping[str, Cell]]]
) -> list[str]:
    """Give the places of the rows outside the sample in which a person has changed the model's answer."""
    batch, by_number = source.batch, {row.number: (row, cells) for row, cells in unconfirmed}
    if not by_number:
        return []
    rewritten = []
    with lab.db.read() as connection:
        form = form_of(connection, batch)
        for item in batches.each_item(connection, batch, batch_items.c.confirmed.is_(None), ~batch_items.c.is_sampled):
            if item.number in by_number:
                cells, shown = by_number[item.number][1], visible(batch, item).values or {}
                if any(cell.text and cell.text != form.shown(shown.get(name)) for name, cell in cells.items()):
                    rewritten.append(Given(item, cells))
    if not rewritten:
        return []
    # A spreadsheet rewrites numbers and dates by itself, so only their values tell.
    reading = read_answers(lab, source, rewritten, Progress(), separator=unconfirmed[0][0].header.sheet.separator)
    edited = [
        item.number
        for item, answer, _ in reading.changed
        if item.answer is None or not exact_json.same(exact_json.loads(item.answer), exact_json.loads(answer))
    ]
    return [by_number[number][0].place for number in sorted([*edited, *reading.problems])]


def no_longer_automatic(lab: Lab, source: Applied, rows: Sequence[ReturnedRow]) -> tuple[int, str]:
    """Count the unchecked items that went out as automatic and would not now, and say why.

    A void, an amendment or another look can come between writing a table and reading it back.
    """
    batch, item = source.batch, batch_items.c
    with lab.db.read() as connection:
        cutoff, held_because = permission_for(connection, batch, lab.tariff)
        title = added_titles(batch.layout.titles, form_of(connection, batch).fields)["status"]
        # The table may be filtered, and the lab's statuses may be newer than it.
        went_out = {row.number for row in rows if row.says(title, "automatic")}
        went_out |= batches.numbers(connection, batch, item.status == "automatic")
        failing = [] if cutoff is None else [~batches.passes(cutoff)]
        held = batches.numbers(connection, batch, item.confirmed.is_(None), *failing)
    return len(went_out & held), held_because or f"The gate of {source.run.name} is narrower now."
