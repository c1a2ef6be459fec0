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
    was_found_wrong: bool | None
    returned_in: Sequence[str] | None


def sample_of(connection: Connection, batch: Batch) -> list[Sampled]:
    item = batch_items.c
    is_answered = item.confirmed.is_not(None)
    query = select(
        item.number, item.would_be_automatic, is_answered, item.is_wrong, item.was_found_wrong, item.returned_in
    )
    return [Sampled(*row) for row in connection.execute(query.filter_by(batch_id=batch.id, is_sampled=True))]


class Workload(NamedTuple):
    """This counts what people have still to do in a batch, and what they have done."""

    to_audit: int
    to_review: int
    revisions: int


def workload_of(connection: Connection, batch: Batch) -> Workload:
    item = batch_items.c
    to_audit = func.count().filter(item.confirmed.is_(None), item.status == "audit")
    to_review = func.count().filter(item.confirmed.is_(None), item.status == "review")
    query = select(to_audit, to_review, func.coalesce(func.sum(item.revision), 0))
    return Workload(*connection.execute(query.where(item.batch_id == batch.id)).one())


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
