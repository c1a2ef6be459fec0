"""Describe jobs, models and editions as they are shown."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions
from db.jobs import Job, State
from db.models import Model
from db.tables import RunKind
from editions import Edition, outdated_judges
from labbench.runs.run_kinds import Heat, variation_of


class JobProgress(BaseModel):
    phase: str
    detail: str
    done: int
    total: int | None
    unit: str
    seconds_left: int | None
    memory_mib: int | None
    budget_mib: int | None


class JobRecord(BaseModel):
    id: int
    state: State
    kind: RunKind
    purpose: str | None
    """Of a probe or a diagnostic, in a few words."""
    choice: int | None
    """The race that it is a heat of."""
    model: str
    model_hash: str
    edition: str
    machine: str | None
    """Null for a remote endpoint, and while a job for any machine waits."""
    anywhere: bool
    priority: int
    run: str | None
    message: str | None
    cancel_requested: bool
    progress: JobProgress | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    not_before: datetime | None
    """When the daemon will try again, after a fault."""

    @property
    def summary(self) -> str:
        if self.progress is None:
            return self.message or ""
        now = self.progress
        return f"{now.phase}: {f'{now.done} of {now.total}' if now.total and now.unit == 'cases' else now.detail}"


class Submitted(JobRecord):
    others: list[JobRecord]
    """For `all`: the jobs on the other machines."""


class ModelRecord(BaseModel):
    name: str
    model_hash: str
    weights_hash: str
    settings: dict[str, Any]


class FamilyRecord(BaseModel):
    name: str
    kind: str
    description: str
    cases: int
    practice_cases: int
    """Beside those."""
    threshold: float
    delegate_at: float
    score: str
    repetitions: int
    max_output_tokens: int
    needs: list[str]


class AmendmentRecord(BaseModel):
    amendment: int
    reason: str
    created_at: datetime
    key_hash: str
    judge_versions: dict[str, str]


class EditionRecord(BaseModel):
    name: str
    edition_hash: str
    key_hash: str
    amendment: int
    amendments: list[AmendmentRecord]
    outdated_judges: dict[str, str]
    """Old versions, each with this labbench's. With any, the edition takes no run until it is amended."""
    dated_from: str | None
    """Set for a dated edition, which watches this one for drift."""
    families: list[FamilyRecord]


def job_record(job: Job) -> JobRecord:
    variation = variation_of(job)
    derived = {
        "purpose": variation.purpose,
        "choice": variation.experiment if isinstance(variation, Heat) else None,
        "model": job.model_name,
        "edition": job.edition_name,
        "machine": job.machine and job.machine.label,
        "run": job.run_name,
    }
    return JobRecord(
        **{name: derived[name] if name in derived else getattr(job, name) for name in JobRecord.model_fields}
    )


def submitted_record(submitted: Sequence[Job]) -> Submitted:
    first, *others = map(job_record, submitted)
    return Submitted(**dict(first), others=others)


def model_record(model: Model) -> ModelRecord:
    return ModelRecord(
        name=model.name, model_hash=model.hash, weights_hash=model.weights_hash, settings=model.source.model_dump()
    )


def edition_record(connection: Connection, edition: Edition) -> EditionRecord:
    return EditionRecord(
        name=edition.name,
        edition_hash=edition.content_hash,
        key_hash=edition.key_hash,
        amendment=edition.amendment,
        amendments=[AmendmentRecord(**row._asdict()) for row in editions.amendments(connection, edition)[1:]],
        outdated_judges=outdated_judges(edition),
        dated_from=edition.base,
        families=[
            FamilyRecord(cases=listing.cases, practice_cases=listing.practice_cases, **listing.terms.model_dump())
            for listing in editions.listings(connection, edition)
        ],
    )
