"""Store and find drafts. A draft is a batch that applies no run, and whose own edition holds all its cases."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, select

from db import batches
from db.batches import Batch, Item
from db.tables import batch_items
from db.tables import batches as batches_table
from families import Family, fingerprint
from families.kinds import open_answers
from families.unanswered import WrittenRow, folder_above

LOST = ""
"""Stands for the hash of a document that was gone before the lab kept a draft's documents."""


def listed(connection: Connection) -> list[int]:
    """List their editions' ids, oldest first."""
    query = select(batches_table.c.edition_id).filter_by(official_run_id=None)
    return list(connection.scalars(query.order_by(batches_table.c.edition_id)))


def items_of(family: Family, rows: Sequence[WrittenRow], hashes: Mapping[Path, str]) -> list[Item]:
    """Make one for each case. `hashes` are those of the rows' files."""
    folder = folder_above(rows)
    return [
        Item(
            number=number,
            case_id=case.id,
            cells=row.cells,
            prompt=row.prompt,
            attachments=[(file.relative_to(folder).as_posix(), hashes[file]) for file in row.files],
            fingerprint=fingerprint(family.terms, case),
        )
        for number, (case, row) in enumerate(zip(family.cases, rows, strict=True), 1)
    ]


def numbers(connection: Connection, batch: Batch) -> dict[str, int]:
    """Give each item's number, by its case's id."""
    query = select(*batch_items.c["case_id", "number"]).filter_by(batch_id=batch.id)
    return dict(connection.execute(query.order_by(batch_items.c.number)).all())


def items(connection: Connection, batch: Batch, wanted: Iterable[int]) -> dict[int, Item]:
    return {item.number: item for item in batches.items(connection, batch, batch_items.c.number.in_(wanted))}


def complete_migrated(connection: Connection, batch: Batch, family: Family) -> None:
    """Give a draft of 0.2.0 all its items, and take in those of its documents that are still there."""
    confirmed = {item.case_id: item.confirmed for item in batches.each_item(connection, batch)}
    sources = map(open_answers.source_in_old_draft, family.cases)
    rows = [WrittenRow(prompt, [Path(os.path.normpath(path)) for path in paths]) for prompt, paths in sources]
    hashes = dict.fromkeys((file for row in rows for file in row.files), LOST)
    for file in hashes:
        with suppress(OSError):
            content = file.read_bytes()
            hashes[file] = hashlib.sha256(content).hexdigest()
            batches.add_file(connection, batch, hashes[file], content)
    connection.execute(batch_items.delete().filter_by(batch_id=batch.id))
    made = [
        replace(item, confirmed=confirmed.get(item.case_id), revision=int(item.case_id in confirmed))
        for item in items_of(family, rows, hashes)
    ]
    batches.add_items(connection, batch, made)
    lost = [name for item in made for name, digest in item.attachments if digest == LOST]
    layout = {"decimal": open_answers.decimal_of(family), "lost_files": list(dict.fromkeys(lost))}
    batches.change(connection, batch, family=family.name, size=len(made), layout=batch.layout.model_copy(update=layout))
