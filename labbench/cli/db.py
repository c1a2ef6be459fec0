"""Commands for a lab's database: backup and db copy."""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy import Connection

from db import Database, editions, jobs, lab_copy
from labbench.base.errors import BadInputError, ConflictError, FaultError
from labbench.cli import options
from labbench.cli.output import show, show_json
from labbench.lab import Lab
from labbench.queue import job_queue
from labbench.reports.results import report
from labbench.reports.studies import study_result

app = typer.Typer()
db_app = typer.Typer(help="Move a lab to PostgreSQL.", no_args_is_help=True)
app.add_typer(db_app, name="db")


def _copy_to_postgres(lab: Lab, url: str) -> dict[str, int]:
    """All of it or nothing, and the source stays as it is. Gives the rows by table."""
    if lab.db.file is None:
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


@app.command()
def backup(
    target: Annotated[
        Path | None,
        typer.Argument(metavar="[PATH]", help="A new file, or a folder. Default: backups/ in the home folder."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Make a consistent copy of a SQLite lab, also while it is in use."""
    lab = Lab()
    if lab.db.file is None:
        raise BadInputError("This lab is in PostgreSQL. Back it up with pg_dump.")
    if target is None or target.is_dir():
        target = (target or lab.settings.home / "backups") / f"labbench-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.db"
    if target.exists():
        raise BadInputError(f"{target} exists, and a backup overwrites nothing. Name a new file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    lab.db.backup(target)
    show_json({"path": target.absolute()}) if as_json else show(f"The lab is copied to {target}.")


@db_app.command()
def copy(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty database: postgresql://USER@HOST/DATABASE.")],
    as_json: options.Json = False,
) -> None:
    """Copy this SQLite lab to PostgreSQL, and check that every report is the same there."""
    counts = _copy_to_postgres(Lab(), url)
    if as_json:
        show_json({"rows": counts})
    else:
        show(f"Copied {sum(counts.values()):,} rows, and the reports are equal. To use it, set LABBENCH_DATABASE_URL.")
