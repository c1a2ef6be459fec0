"""Jobs, models and editions as they are shown."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions
from db.jobs import Job, State
from db.models import Model
from editions import Edition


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
    model: str
    model_hash: str
    edition: str
    machine: str | None
    priority: int
    run: str | None
    message: str | None
    cancel_requested: bool
    progress: JobProgress | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def summary(self) -> str:
        if self.progress is None:
            return self.message or ""
        now = self.progress
        return f"{now.phase}: {f'{now.done} of {now.total}' if now.total and now.unit == 'cases' else now.detail}"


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
    threshold: float
    score: str
    repetitions: int
    max_output_tokens: int
    needs: list[str]


class EditionRecord(BaseModel):
    name: str
    edition_hash: str
    key_hash: str
    amendment: int
    dated_from: str | None
    """Set for a dated edition, which watches this one for drift."""
    families: list[FamilyRecord]


def job_record(job: Job) -> JobRecord:
    derived = {
        "model": job.model_name,
        "edition": job.edition_name,
        "machine": job.machine and job.machine.label,
        "run": job.run_name,
    }
    return JobRecord(
        **{name: derived[name] if name in derived else getattr(job, name) for name in JobRecord.model_fields}
    )


def model_record(model: Model) -> ModelRecord:
    return ModelRecord(name=model.name, model_hash=model.hash, weights_hash=model.weights_hash, settings=model.source)


def edition_record(connection: Connection, edition: Edition) -> EditionRecord:
    return EditionRecord(
        name=edition.name,
        edition_hash=edition.content_hash,
        key_hash=edition.key_hash,
        amendment=edition.amendment,
        dated_from=edition.base,
        families=[
            FamilyRecord(cases=listing.cases, **listing.terms.model_dump())
            for listing in editions.listings(connection, edition)
        ],
    )
