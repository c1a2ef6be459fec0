"""Gather the state of the whole lab, for the dashboard and for monitoring."""

from typing import NamedTuple, get_args

from pydantic import BaseModel
from sqlalchemy import Connection

from db import StorageError, editions, jobs, models
from db.jobs import State
from editions import bundled_editions
from labbench import __version__
from labbench.base.hashes import digest
from labbench.base.settings import Workload
from labbench.catalog.uploads import MOST_BYTES
from labbench.lab import Lab
from labbench.models.folders import gguf_files
from labbench.queue import placement
from labbench.reports.morning import Morning, morning
from labbench.reports.records import JobRecord, job_record
from labbench.runs.flags import FLAGS

_RECENT_JOBS = 20


class EditionName(BaseModel):
    name: str
    dated_from: str | None


class Summary(BaseModel):
    version: str
    lab: str
    """It tells this lab from another that is served at the same address."""
    machine: str
    paused: bool
    jobs: dict[State, int]
    editions: list[EditionName]
    """The newest comes first."""
    edition_choices: list[str]
    model_choices: list[str]
    workload: Workload
    """These are the settings' monthly figures."""
    upload_mib: int
    flags: dict[str, str]
    """What each of a result's flags means."""


class Queue(BaseModel):
    paused: bool
    running: list[JobRecord]
    queued: list[JobRecord]
    """They are in the order of work."""
    recent: list[JobRecord]
    machines: list[placement.MachineRecord]


class Load(NamedTuple):
    is_paused: bool
    """Whether this machine is."""
    jobs_by_state: dict[State, int]
    active: list[JobRecord]


def get_summary(lab: Lab) -> Summary:
    with lab.db.read() as connection:
        counts, frozen = _jobs_by_state(connection), editions.listed(connection)[::-1]
        registered = [model.name for model in models.registered(connection).values()]
        paused = placement.is_lab_paused(lab, connection)
    files = [str(path.relative_to(folder)) for folder in lab.settings.model_dirs for path in gguf_files([folder])]
    weights = [name for name in files if "mmproj" not in name.lower() and name.isprintable()]
    undated = [edition.name for edition in frozen if not edition.base]
    return Summary(
        version=__version__,
        lab=digest(["lab", lab.salt])[:16],
        machine=lab.machine_name,
        paused=paused,
        jobs=counts,
        editions=[EditionName(name=edition.name, dated_from=edition.base) for edition in frozen],
        edition_choices=list(dict.fromkeys([*undated, *bundled_editions()])),
        model_choices=[*registered, *weights, "starter:Q8_0"],
        workload=lab.tariff.workload,
        upload_mib=MOST_BYTES >> 20,
        flags=FLAGS,
    )


def get_queue(lab: Lab) -> Queue:
    with lab.db.read() as connection:
        active = placement.job_records(lab, connection, jobs.active(connection))
        return Queue(
            paused=placement.is_lab_paused(lab, connection),
            running=[job for job in active if job.state == "running"],
            queued=[job for job in active if job.state == "queued"],
            recent=[job_record(job) for job in jobs.recently_ended(connection, _RECENT_JOBS)],
            machines=placement.machine_records(lab, connection),
        )


def get_morning(lab: Lab) -> Morning:
    with lab.db.read() as connection:
        return morning(connection, lab.tariff)


def get_load(lab: Lab) -> Load:
    with lab.db.read() as connection:
        active = [job_record(job) for job in jobs.active(connection)]
        return Load(jobs.is_paused(connection, lab.machine_name), _jobs_by_state(connection), active)


def does_database_answer(lab: Lab) -> bool:
    try:
        with lab.db.read() as connection:
            jobs.is_paused(connection, "")
    except StorageError:
        return False
    return True


def _jobs_by_state(connection: Connection) -> dict[State, int]:
    counts = jobs.count_by_state(connection)
    return {state: counts.get(state, 0) for state in get_args(State)}
