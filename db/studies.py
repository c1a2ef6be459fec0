"""What makes an edition a study: its protocol and its task lock, byte for byte."""

import hashlib
from typing import NamedTuple

from sqlalchemy import Connection, select

from db.tables import blobs, studies
from db.upserts import insert_if_absent
from editions import Edition


class StudyFiles(NamedTuple):
    protocol: bytes
    lock: bytes


def add(connection: Connection, edition: Edition, files: StudyFiles) -> None:
    rows = [{"hash": hashlib.sha256(content).hexdigest(), "content": content} for content in files]
    connection.execute(insert_if_absent(connection, blobs), rows)
    hashes = {"protocol_hash": rows[0]["hash"], "lock_hash": rows[1]["hash"]}
    connection.execute(insert_if_absent(connection, studies), {"edition_id": edition.id, **hashes})


def files_of(connection: Connection, edition: Edition) -> StudyFiles:
    hashes = connection.execute(select(*studies.c["protocol_hash", "lock_hash"]).filter_by(edition_id=edition.id)).one()
    return StudyFiles(
        *(bytes(connection.execute(select(blobs.c.content).filter_by(hash=each)).scalar_one()) for each in hashes)
    )
