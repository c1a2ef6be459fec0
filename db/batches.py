"""Store and read batches: items, a model's answers and a person's answers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, func, select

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
    """Of its own hidden edition, which has its name and holds its jobs. The one case there is its items' pattern.

    A draft has all its cases there, since they may differ in their weights, budgets and known answers.
    """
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
    remarks: Sequence[str] | None
    """What was noticed while its items were read."""
    learnt_into: int | None
    """The id of the edition that has learnt its answers, which may have been forgotten since."""
    learnt_revisions: int | None
    """The sum of its items' revisions at that time. Any later answer raises the sum."""
    created_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    number: int
    """Its place in the batch, from 1. Its replies have this as their case's id, except in a draft."""
    case_id: str
    """The user's own id, or else its number. It need not be unique."""
    cells: Sequence[Any]
    """The user's own row."""
    prompt: str
    """As the row had it."""
    attachments: Sequence[Sequence[str]] = ()
    """Each one's name as the row had it, and its hash among the batch's files."""
    own_input: str = "{}"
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
    was_found_wrong: bool | None = None
    """Whether any answer of a person's has had it judged wrong, also one that was changed or taken back."""
    returned_in: Sequence[str] | None = None
    """The hashes of the files that have given it a person's answer."""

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


def hold(connection: Connection, batch: Batch) -> Batch:
    """Read it afresh. Nobody else can hold it until the transaction ends."""
    connection.execute(select(batches.c.id).filter_by(id=batch.id).with_for_update(key_share=True))
    return of_edition(connection, batch.edition_id)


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


def numbers(connection: Connection, batch: Batch, *conditions: ColumnElement[bool]) -> set[int]:
    return set(connection.scalars(select(batch_items.c.number).filter_by(batch_id=batch.id).where(*conditions)))


def confirmations(connection: Connection, batch: Batch, *conditions: ColumnElement[bool]) -> dict[int, bool]:
    """Tell of each item, by its number and in order, whether a person has answered it."""
    query = select(batch_items.c.number, batch_items.c.confirmed.is_not(None)).filter_by(batch_id=batch.id)
    return dict(connection.execute(query.where(*conditions).order_by(batch_items.c.number)).all())


def showing_answers_to(connection: Connection, batch: Batch, asked: Collection[bytes]) -> dict[str, int]:
    """Count, by the name of each other batch, how many of these prompts its table shows with a model's answer."""
    item = batch_items.c
    query = select(editions.c.name, func.count(item.fingerprint.distinct())).select_from(batch_items)
    query = query.join(batches).join(editions).where(batches.c.id != batch.id, batches.c.family == batch.family)
    query = query.where(item.fingerprint.in_(asked), item.answer.is_not(None), ~item.is_sampled)
    return dict(connection.execute(query.group_by(editions.c.name)).all())


def fingerprints(connection: Connection, batch: Batch, *conditions: ColumnElement[bool]) -> frozenset[bytes]:
    query = select(batch_items.c.fingerprint).filter_by(batch_id=batch.id).where(*conditions)
    return frozenset(bytes(item) for item in connection.scalars(query) if item is not None)


def change_items(connection: Connection, batch: Batch, by_number: Mapping[int, Mapping[str, Any]]) -> None:
    """Each change must name the same columns."""
    if by_number:
        update = batch_items.update().filter_by(batch_id=batch.id, number=bindparam("changed"))
        connection.execute(update, [{"changed": number, **values} for number, values in by_number.items()])


def forget_answers(connection: Connection, batch: Batch) -> None:
    """Make the model's turn come again, for the items that no person has answered."""
    values: dict[str, Any] = {
        "is_settled": False,
        "answer": None,
        "confidence": None,
        "reason": None,
        "would_be_automatic": False,
    }
    values["status"] = case((batch_items.c.is_sampled, "audit"), else_="review")
    connection.execute(batch_items.update().filter_by(batch_id=batch.id, confirmed=None).values(**values))


def passes(cutoff: float) -> ColumnElement[bool]:
    """Give the condition that the model's answer can be used, and is at least so sure."""
    return batch_items.c.answer.is_not(None) & (func.coalesce(batch_items.c.confidence, 0) >= cutoff)


def apply_cutoff(connection: Connection, batch: Batch, numbers: Sequence[int] | None = None) -> None:
    """Give each item, or these, the status that follows from the batch's cut-off as it is stored now.

    What a person has answered stays as it was then. So does the sample while nothing is automatic, since it still
    tests the items that went out unchecked before.
    """
    cutoff = connection.scalar(select(batches.c.cutoff).filter_by(id=batch.id))
    update = batch_items.update().filter_by(batch_id=batch.id, confirmed=None)
    if numbers is not None:
        update = update.where(batch_items.c.number.in_(numbers))
    is_sampled = batch_items.c.is_sampled
    would_be = is_sampled & batch_items.c.would_be_automatic if cutoff is None else passes(cutoff)
    status = case((is_sampled, "audit"), (would_be, "automatic"), else_="review")
    connection.execute(update.values(would_be_automatic=would_be, status=status))


def count_by_status(connection: Connection, batch: Batch) -> Counter[Status]:
    query = select(batch_items.c.status, func.count()).filter_by(batch_id=batch.id).group_by(batch_items.c.status)
    return Counter(dict(connection.execute(query).all()))


def confirm(connection: Connection, batch: Batch, number: int, answer: str | None, revision: int) -> bool:
    """Store a person's answer, or with None take it back. Tell whether the item was still at this revision."""
    values = {"confirmed": answer, "confirmed_at": None if answer is None else now(), "revision": revision + 1}
    values["is_wrong"] = None
    update = batch_items.update().filter_by(batch_id=batch.id, number=number, revision=revision).values(**values)
    return connection.execute(update).rowcount == 1


def add_output(connection: Connection, batch: Batch, digest: str) -> None:
    connection.execute(insert_if_absent(connection, batch_outputs), {"batch_id": batch.id, "hash": digest})


def is_output(connection: Connection, digest: str) -> bool:
    """Tell whether a file with this hash is a table just as labbench wrote it."""
    return connection.execute(select(batch_outputs).filter_by(hash=digest)).first() is not None


def _batch(row: Row[Any]) -> Batch:
    return Batch(**{field.name: getattr(row, field.name) for field in fields(Batch)})
