"""Read what audits need of a batch's items."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from db.batches import ITEMS_AT_ONCE, Batch, Item, items
from db.tables import batch_items


class Sampled(NamedTuple):
    number: int
    would_be_automatic: bool
    is_answered: bool
    is_wrong: bool | None


def sample_of(connection: Connection, batch: Batch) -> list[Sampled]:
    item = batch_items.c
    query = select(item.number, item.would_be_automatic, item.confirmed.is_not(None), item.is_wrong)
    return [Sampled(*row) for row in connection.execute(query.filter_by(batch_id=batch.id, is_sampled=True))]


def count_reviewed(connection: Connection, batch: Batch) -> int:
    """Count the items outside the sample that a person has answered."""
    query = select(func.count(batch_items.c.confirmed)).filter_by(batch_id=batch.id, is_sampled=False)
    return connection.execute(query).scalar_one()


def different_answers(connection: Connection, batch: Batch, most: int) -> list[str]:
    query = select(batch_items.c.confirmed).filter_by(batch_id=batch.id).where(batch_items.c.confirmed.is_not(None))
    return list(connection.scalars(query.distinct().limit(most)))


def items_numbered(connection: Connection, batch: Batch, numbers: Sequence[int]) -> dict[int, Item]:
    """A number that the batch lacks is left out."""
    pieces = (numbers[start : start + ITEMS_AT_ONCE] for start in range(0, len(numbers), ITEMS_AT_ONCE))
    return {item.number: item for some in pieces for item in items(connection, batch, batch_items.c.number.in_(some))}
