"""Back a lab up, or copy it to PostgreSQL."""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from db import Database, editions, jobs, lab_copy
from labbench.base.errors import BadInputError, ConflictError, FaultError
from labbench.lab import Lab
from labbench.queue import job_queue
from labbench.reports.results import report
from labbench.reports.studies import study_result


def back_up(lab: Lab, target: Path | None) -> Path:
    """Copy a SQLite lab to a new file, or into a folder. That is backups/ in the home folder by default."""
    if lab.is_shared:
        raise BadInputError("This lab is in PostgreSQL. Back it up with pg_dump.")
    if target is None or target.is_dir():
        target = (target or lab.settings.home / "backups") / f"labbench-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.db"
    if target.exists():
        raise BadInputError(f"{target} exists, and a backup overwrites nothing. Name a new file.")
    lab.db.backup(target)
    return target


def copy_to_postgres(lab: Lab, url: str) -> dict[str, int]:
    """Copy all of it or nothing, and count the rows by table. The source stays as it is."""
    if lab.is_shared:
        raise BadInputError("This lab is in PostgreSQL already. To copy a SQLite one, unset LABBENCH_DATABASE_URL.")
    if not url.startswith(("postgresql://", "postgres://")):
        raise BadInputError("Give the new database as postgresql://USER@HOST/DATABASE, and its password in PGPASSWORD.")
    with closing(Database(url)) as target, lab.db.read() as old, target.write() as new:
        for job in jobs.active(old):
            with job_queue.claim(lab, job.id) as has_no_worker:
                if not has_no_worker:
                    raise ConflictError(
                        f"Job {job.id} is being worked, and what it stores next would be left behind. Stop it first."
                    )
        if not lab_copy.is_empty(new):
            raise ConflictError(
                f"{target.name} holds a lab already, and labs are never merged. Name an empty database."
            )
        counts = lab_copy.copy_lab(old, new)
        for (name, before), (_, after) in zip(_reports(lab, old), _reports(lab, new), strict=True):
            if before != after:
                raise FaultError(f"The report of {name} differs in the copy, so nothing was copied. Please report it.")
    return counts


def _reports(lab: Lab, connection: Connection) -> Iterator[tuple[str, object]]:
    for edition in editions.listed(connection, of_studies=None):
        if edition.is_study:
            yield edition.name, [arm.tasks for arm in study_result(connection, edition, lab.tariff).arms]
        else:
            yield edition.name, report(connection, edition, lab.tariff)
