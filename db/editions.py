"""Frozen editions."""

from functools import partial

from sqlalchemy import Connection, func, select

from db.database import insert_if_absent
from db.tables import answer_keys, blobs, editions
from editions import Edition, Frozen, Listing, Plan, read_listings, thaw

_later = answer_keys.alias()
_CURRENT = (
    select(
        editions.c["id", "name", "content_hash"],
        answer_keys.c["key_hash", "amendment", "judge_versions"],
    )
    .join(answer_keys)
    .where(
        answer_keys.c.amendment
        == select(func.max(_later.c.amendment)).where(_later.c.edition_id == editions.c.id).scalar_subquery()
    )
    .order_by(editions.c.id)
)


def add(connection: Connection, name: str, frozen: Frozen) -> Edition:
    """Store an edition. If the name is taken, nothing is stored and the edition that has it is returned."""
    if existing := named(connection, name):
        return existing
    connection.execute(
        insert_if_absent(connection, blobs), [{"hash": digest, "content": blob} for digest, blob in frozen.blobs.items()]
    )
    new = insert_if_absent(connection, editions).values(name=name, content_hash=frozen.content_hash)
    if edition_id := connection.scalar(new.returning(editions.c.id)):
        key = {"key_hash": frozen.key_hash, "judge_versions": frozen.judge_versions}
        connection.execute(answer_keys.insert().values(edition_id=edition_id, amendment=0, **key))
    return Edition(*connection.execute(_CURRENT.where(editions.c.name == name)).one())


def named(connection: Connection, name: str) -> Edition | None:
    row = connection.execute(_CURRENT.where(editions.c.name == name)).first()
    return Edition(*row) if row else None


def get(connection: Connection, edition_id: int) -> Edition:
    return Edition(*connection.execute(_CURRENT.where(editions.c.id == edition_id)).one())


def listed(connection: Connection, *, after: int = 0, limit: int | None = None) -> list[Edition]:
    return [Edition(*row) for row in connection.execute(_CURRENT.where(editions.c.id > after).limit(limit))]


def listings(connection: Connection, edition: Edition) -> list[Listing]:
    return read_listings(edition, partial(_blob, connection))


def content(connection: Connection, edition: Edition) -> Plan:
    return thaw(edition, partial(_blob, connection))


def _blob(connection: Connection, digest: str) -> bytes:
    return bytes(connection.execute(select(blobs.c.content).where(blobs.c.hash == digest)).scalar_one())
