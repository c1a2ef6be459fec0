"""One run as `show` and the API give it: how it was made, and what it found."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run
from db.tables import RunKind
from labbench.base.text import Printable
from labbench.lab import Tariff
from labbench.reports.comparison import Diagnosis, diagnosis
from labbench.reports.probes import ProbeReport, probe_report
from labbench.reports.results import Result, results_of
from labbench.runs.variations import variation_of


class Note(BaseModel):
    at: datetime
    kind: str
    text: Printable


class RunRecord(BaseModel):
    run: str
    kind: RunKind
    purpose: str | None
    """Of a probe or a diagnostic, in a few words."""
    against: str | None
    """The official run that it follows up."""
    edition: str
    model: str
    model_hash: str
    machine: str | None
    started_at: datetime
    void_reason: str | None
    engine: str
    engine_build: str | None
    labbench_version: str
    context_tokens: int | None
    capabilities: list[str]
    applied: dict[str, Any]
    fit: dict[str, Any] | None
    hardware: dict[str, Any] | None
    notes: list[Note]
    results: list[Result]
    """Only an official run has any, since it alone decides whether a criterion is met."""
    diagnosis: Diagnosis | None
    probe: ProbeReport | None


def run_record(connection: Connection, run: Run, tariff: Tariff) -> RunRecord:
    edition, variation = editions.get(connection, run.edition_id), variation_of(run.kind, run.variation)
    derived = {
        "run": run.name,
        "edition": edition.name,
        "model": run.model_name,
        "machine": run.machine and run.machine.label,
        "started_at": run.created_at,
        "notes": [Note(at=note.created_at, kind=note.kind, text=note.text) for note in runs.notes(connection, run)],
        "against": run.official_run_id and f"official-{run.official_run_id}",
        "purpose": variation and variation.purpose,
        "results": []
        if variation
        else results_of(connection, run, edition, editions.listings(connection, edition), tariff),
        "diagnosis": diagnosis(connection, run) if run.kind == "diagnostic" else None,
        "probe": probe_report(connection, run) if run.kind == "probe" else None,
    }
    return RunRecord(
        **{name: derived[name] if name in derived else getattr(run, name) for name in RunRecord.model_fields}
    )
