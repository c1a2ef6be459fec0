"""Store and read frozen editions."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, func, select

from db.cache import cached
from db.tables import (
    RUN_TABLES,
    answer_keys,
    batches,
    blobs,
    dated_editions,
    editions,
    fingerprints,
    studies,
    table_readings,
)
from db.upserts import insert_if_absent
from editions import Edition, Frozen, Listing, Plan, blobs_of, read_listings, thaw
from families import Fingerprints

_later, _base = answer_keys.alias(), editions.alias()
_CURRENT: Select[*tuple[Any, ...]] = (
    select(
        *editions.c["id", "name", "content_hash"],
        *answer_keys.c["key_hash", "amendment", "judge_versions"],
        _base.c.name,
        dated_editions.c.local_date,
        studies.c.edition_id.is_not(None),
        batches.c.id.is_not(None) & batches.c.official_run_id.is_(None),
        batches.c.official_run_id.is_not(None),
    )
    .join_from(editions, answer_keys)
    .outerjoin(dated_editions, dated_editions.c.edition_id == editions.c.id)
    .outerjoin(studies, studies.c.edition_id == editions.c.id)
    .outerjoin(batches, batches.c.edition_id == editions.c.id)
    .outerjoin(_base, _base.c.id == dated_editions.c.base_id)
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
    _add_blobs(connection, frozen)
    add_fingerprints(connection, frozen.content_hash, frozen.fingerprints)
    for digest, load in frozen.images.items():
        connection.execute(insert_if_absent(connection, blobs), {"hash": digest, "content": load()})
    new = insert_if_absent(connection, editions).values(name=name, content_hash=frozen.content_hash)
    if edition_id := connection.scalar(new.returning(editions.c.id)):
        key = {"key_hash": frozen.key_hash, "judge_versions": frozen.judge_versions}
        connection.execute(answer_keys.insert().values(edition_id=edition_id, amendment=0, **key))
    return Edition(*connection.execute(_CURRENT.where(editions.c.name == name)).one())


def add_fingerprints(connection: Connection, content_hash: str, by_family: Mapping[str, Fingerprints]) -> None:
    rows = [{"content_hash": content_hash, "family": name, **cases._asdict()} for name, cases in by_family.items()]
    connection.execute(insert_if_absent(connection, fingerprints), rows)


def fingerprints_in(connection: Connection, content_hash: str) -> dict[str, Fingerprints]:
    """Read the fingerprints by family."""
    rows = connection.execute(select(fingerprints).filter_by(content_hash=content_hash))
    return {row.family: Fingerprints(row.scored, row.practice) for row in rows}


def remember_reading(connection: Connection, edition: Edition, family: str, options: Mapping[str, Any]) -> None:
    """Keep how the family's table was first read."""
    if options:
        row = {"edition_id": edition.id, "family": family, "options": dict(options)}
        connection.execute(insert_if_absent(connection, table_readings), row)


def reading_of(connection: Connection, edition: Edition, family: str) -> dict[str, Any]:
    """Give nothing for a family that came from no table, or was frozen before readings were kept."""
    query = select(table_readings.c.options).join(editions)
    query = query.where(editions.c.name == (edition.base or edition.name), table_readings.c.family == family)
    return connection.scalar(query) or {}


def add_dated(connection: Connection, base: Edition, day: date) -> Edition:
    """Store the base's content and amendments under a dated name.

    As with `add`, a name that is taken stores nothing.
    """
    name = f"{base.name}-{day.isoformat()}"
    new = insert_if_absent(connection, editions).values(name=name, content_hash=base.content_hash)
    if edition_id := connection.scalar(new.returning(editions.c.id)):
        keys = connection.execute(select(answer_keys).filter_by(edition_id=base.id)).mappings()
        connection.execute(answer_keys.insert(), [{**key, "edition_id": edition_id} for key in keys])
        connection.execute(dated_editions.insert().values(edition_id=edition_id, base_id=base.id, local_date=day))
    return Edition(*connection.execute(_CURRENT.where(editions.c.name == name)).one())


def amend(connection: Connection, amended: Sequence[Edition], frozen: Frozen, reason: str) -> None:
    """Give each edition its next answer key."""
    _add_blobs(connection, frozen)
    key = {"key_hash": frozen.key_hash, "judge_versions": frozen.judge_versions, "reason": reason}
    rows = [{"edition_id": edition.id, "amendment": edition.amendment + 1, **key} for edition in amended]
    connection.execute(answer_keys.insert(), rows)


def amendments(connection: Connection, edition: Edition) -> list[Row[Any]]:
    """List them from number 0, which is the key that the edition was frozen with and has no reason."""
    query = select(*answer_keys.c["amendment", "key_hash", "judge_versions", "reason", "created_at"])
    return list(connection.execute(query.filter_by(edition_id=edition.id).order_by(answer_keys.c.amendment)))


def dated_from(connection: Connection, base: Edition) -> list[Edition]:
    """List its dated editions, oldest first."""
    query = _CURRENT.where(dated_editions.c.base_id == base.id).order_by(None).order_by(dated_editions.c.local_date)
    return [Edition(*row) for row in connection.execute(query)]


class Repeat(NamedTuple):
    run_id: int
    model_hash: str
    machine_id: int | None
    date: date | None
    """None for a run of the base edition itself."""


def repeats_of(connection: Connection, base: str) -> list[Repeat]:
    """List the official runs of an edition and of its dated editions that are not void, the latest date first."""
    official = RUN_TABLES["official"].runs
    base_id = select(editions.c.id).filter_by(name=base).scalar_subquery()
    query = (
        select(*official.c["id", "model_hash", "machine_id"], dated_editions.c.local_date)
        .outerjoin_from(official, dated_editions, dated_editions.c.edition_id == official.c.edition_id)
        .where(
            official.c.voided_at.is_(None), (official.c.edition_id == base_id) | (dated_editions.c.base_id == base_id)
        )
        .order_by(dated_editions.c.local_date.desc().nulls_last(), official.c.id.desc())
    )
    return [Repeat._make(row) for row in connection.execute(query)]


def named(connection: Connection, name: str) -> Edition | None:
    row = connection.execute(_CURRENT.where(editions.c.name == name)).first()
    return Edition(*row) if row else None


def get(connection: Connection, edition_id: int) -> Edition:
    return Edition(*connection.execute(_CURRENT.where(editions.c.id == edition_id)).one())


def listed(
    connection: Connection, *, after: int = 0, limit: int | None = None, of_studies: bool | None = False
) -> list[Edition]:
    """List plain editions, or those of studies; with None, both. Those of drafts and batches are left out."""
    query = _CURRENT.where(editions.c.id > after, batches.c.id.is_(None))
    query = query.limit(limit)
    if of_studies is not None:
        query = query.where(studies.c.edition_id.is_not(None) if of_studies else studies.c.edition_id.is_(None))
    return [Edition(*row) for row in connection.execute(query)]


def listings(connection: Connection, edition: Edition) -> list[Listing]:
    return read_listings(edition, partial(_blob, connection))


def listing_of(connection: Connection, edition: Edition, family: str) -> Listing:
    """Read a family that the edition is known to have."""
    return next(listing for listing in listings(connection, edition) if listing.terms.name == family)


def content(connection: Connection, edition: Edition) -> Plan:
    def image(digest: str) -> bytes:
        with connection.engine.connect() as later:
            return _blob(later, digest)

    key = (edition.name, edition.content_hash, edition.key_hash)
    return cached(connection, "editions", key, partial(thaw, edition, partial(_blob, connection), image))


def blob_hashes(connection: Connection, edition: Edition) -> set[str]:
    """List its blobs at every amendment, without the images."""
    keys = [key.key_hash for key in amendments(connection, edition)]
    study = connection.execute(select(*studies.c["protocol_hash", "lock_hash"]).filter_by(edition_id=edition.id))
    return blobs_of(edition.content_hash, keys, partial(_blob, connection)) | set(study.first() or ())


def everything(connection: Connection) -> list[Edition]:
    """List the editions of every kind."""
    return [Edition(*row) for row in connection.execute(_CURRENT)]


def _add_blobs(connection: Connection, frozen: Frozen) -> None:
    rows = [{"hash": digest, "content": blob} for digest, blob in frozen.blobs.items()]
    connection.execute(insert_if_absent(connection, blobs), rows)


def _blob(connection: Connection, digest: str) -> bytes:
    return bytes(connection.execute(select(blobs.c.content).where(blobs.c.hash == digest)).scalar_one())
