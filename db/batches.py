"""Store and read batches: items, a model's answers and a person's answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from db.columns import now
from db.facts import Layout
from db.tables import batch_files, batch_items, batch_outputs, batches, editions
from db.upserts import insert_if_absent

Status = Literal["automatic", "review", "audit"]
ITEMS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Batch:
    id: int
    name: str
    edition_id: int
    """Of its own hidden edition, which has its name and holds its jobs. The one case there is its items' pattern."""
    official_run_id: int | None
    """The run that it applies. A draft has none."""
    family: str
    size: int
    layout: Layout
    cutoff: float | None
    """The least confidence of an automatic item, as last decided. None if no item is automatic."""
    held_because: str | None
    """Why no item is automatic."""
    warning: str | None
    """That the share which passes the gate is unlike the measured one."""
    created_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    number: int
    """Its place in the batch, from 1. Its replies have this as their case's id."""
    case_id: str
    """The user's own id, or else its number. It need not be unique."""
    cells: Sequence[Any]
    """The user's own row."""
    prompt: str
    """As the row had it."""
    attachments: Sequence[Sequence[str]] = ()
    """Each one's name as the row had it, and its hash among the batch's files."""
    material: str = "{}"
    """As JSON: where the model is to see something else than in the pattern. Images are among the batch's files."""
    fingerprint: bytes | None = None
    problem: str | None = None
    """Why it cannot be asked."""
    is_sampled: bool = False
    is_settled: bool = False
    """Whether the model has had its turn."""
    answer: str | None = None
    """The model's, after repair, as a JSON object by field. A plain answer has the empty name."""
    confidence: float | None = None
    would_be_automatic: bool = False
    status: Status = "review"
    reason: str | None = None
    """Why the model has given no answer that can be used."""
    confirmed: str | None = None
    """A person's answer, in the form of `answer`."""
    confirmed_at: datetime | None = None
    revision: int = 0
    """How often a person's answer was given, changed or taken back."""
    is_wrong: bool | None = None
    """For a sampled item that a person has answered: how the model's answer is judged by theirs."""

    @property
    def is_blind(self) -> bool:
        """Tell whether all that the model made of it must still be kept from people."""
        return self.is_sampled and self.confirmed is None


_BATCHES = select(batches, editions.c.name).join(editions).order_by(batches.c.id)
_OF_AN_ITEM = [field.name for field in fields(Item)]


def add(connection: Connection, edition_id: int, run_id: int | None, family: str, size: int, layout: Layout) -> bool:
    """Tell whether it is new. If so, the caller adds its items and files in the same transaction."""
    values = {"edition_id": edition_id, "official_run_id": run_id, "family": family, "size": size, "layout": layout}
    return connection.scalar(insert_if_absent(connection, batches).returning(batches.c.id), values) is not None


def add_items(connection: Connection, batch: Batch, new: Iterable[Item]) -> None:
    rows = [{"batch_id": batch.id, **{name: getattr(item, name) for name in _OF_AN_ITEM}} for item in new]
    connection.execute(batch_items.insert(), rows)


def add_file(connection: Connection, batch: Batch, digest: str, content: bytes) -> None:
    row = {"batch_id": batch.id, "hash": digest, "content": content}
    connection.execute(insert_if_absent(connection, batch_files), row)


def file(connection: Connection, batch: Batch, digest: str) -> bytes:
    query = select(batch_files.c.content).filter_by(batch_id=batch.id, hash=digest)
    return bytes(connection.execute(query).scalar_one())


def named(connection: Connection, name: str) -> Batch | None:
    row = connection.execute(_BATCHES.where(editions.c.name == name)).first()
    return _batch(row) if row else None


def of_edition(connection: Connection, edition_id: int) -> Batch:
    """Read the batch whose own edition this is."""
    return _batch(connection.execute(_BATCHES.where(batches.c.edition_id == edition_id)).one())


def listed(connection: Connection, *, after: int = 0, limit: int | None = None) -> list[Batch]:
    """List those that apply a run, oldest first."""
    query = _BATCHES.where(batches.c.id > after, batches.c.official_run_id.is_not(None)).limit(limit)
    return list(map(_batch, connection.execute(query)))


def change(connection: Connection, batch: Batch, **values: Any) -> None:
    connection.execute(batches.update().filter_by(id=batch.id).values(**values))


def item(connection: Connection, batch: Batch, number: int) -> Item | None:
    if not 0 < number <= batch.size:
        return None
    return next(iter(items(connection, batch, batch_items.c.number == number)), None)


def items(
    connection: Connection, batch: Batch, *conditions: ColumnElement[bool], after: int = 0, limit: int | None = None
) -> list[Item]:
    query = select(*batch_items.c[*_OF_AN_ITEM]).filter_by(batch_id=batch.id).where(*conditions)
    query = query.where(batch_items.c.number > after).order_by(batch_items.c.number).limit(limit)
    return [Item(**row) for row in connection.execute(query).mappings()]


def each_item(connection: Connection, batch: Batch, *conditions: ColumnElement[bool]) -> Iterator[Item]:
    """Yield them in order, with few in memory at a time."""
    after = 0
    while some := items(connection, batch, *conditions, after=after, limit=ITEMS_AT_ONCE):
        yield from some
        after = some[-1].number


def count_items(connection: Connection, batch: Batch, *conditions: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(batch_items).filter_by(batch_id=batch.id).where(*conditions)
    return connection.execute(query).scalar_one()


def fingerprints(connection: Connection, batch: Batch) -> frozenset[bytes]:
    query = select(batch_items.c.fingerprint).filter_by(batch_id=batch.id)
    return frozenset(bytes(item) for item in connection.scalars(query) if item is not None)


def change_items(connection: Connection, batch: Batch, by_number: Mapping[int, Mapping[str, Any]]) -> None:
    """Each change must name the same columns."""
    if by_number:
        update = batch_items.update().filter_by(batch_id=batch.id, number=bindparam("changed"))
        connection.execute(update, [{"changed": number, **values} for number, values in by_number.items()])


def confirm(connection: Connection, batch: Batch, number: int, answer: str | None, revision: int) -> bool:
    """Store a person's answer, or with None take it back. Tell whether the item was still at this revision."""
    values = {"confirmed": answer, "confirmed_at": None if answer is None else now(), "revision": revision + 1}
    update = batch_items.update().filter_by(batch_id=batch.id, number=number, revision=revision).values(**values)
    return connection.execute(update).rowcount == 1


def add_output(connection: Connection, batch: Batch, digest: str) -> None:
    connection.execute(insert_if_absent(connection, batch_outputs), {"batch_id": batch.id, "hash": digest})


def is_output(connection: Connection, digest: str) -> bool:
    """Tell whether a file with this hash is a table just as labbench wrote it."""
    return connection.execute(select(batch_outputs).filter_by(hash=digest)).first() is not None


def _batch(row: Row[Any]) -> Batch:
    return Batch(**{field.name: getattr(row, field.name) for field in fields(Batch)})
