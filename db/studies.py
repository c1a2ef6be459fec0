"""What makes an edition a study: its protocol and its task lock, byte for byte."""

import hashlib
from typing import NamedTuple

from sqlalchemy import Connection, select

from db.database import insert_if_absent
from db.tables import blobs, studies
from editions import Edition


class Papers(NamedTuple):
    protocol: bytes
    lock: bytes


def add(connection: Connection, edition: Edition, papers: Papers) -> None:
    rows = [{"hash": hashlib.sha256(content).hexdigest(), "content": content} for content in papers]
    connection.execute(insert_if_absent(connection, blobs), rows)
    hashes = {"protocol_hash": rows[0]["hash"], "lock_hash": rows[1]["hash"]}
    connection.execute(insert_if_absent(connection, studies), {"edition_id": edition.id, **hashes})


def papers_of(connection: Connection, edition: Edition) -> Papers:
    hashes = connection.execute(select(*studies.c["protocol_hash", "lock_hash"]).filter_by(edition_id=edition.id)).one()
    return Papers(
        *(bytes(connection.execute(select(blobs.c.content).filter_by(hash=each)).scalar_one()) for each in hashes)
    )
