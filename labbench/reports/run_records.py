"""Describe one run as `show` and the API give it: how it was made, and what it found."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.facts import Applied, Fit, Hardware
from db.runs import Run
from db.tables import RunKind
from editions import Edition
from labbench.base.tariff import Tariff
from labbench.base.text import Printable, amount_text
from labbench.reports.capacity import CapacityReport, capacity_report
from labbench.reports.diagnosis import Diagnosis, changes_text, diagnosis
from labbench.reports.pairing import changes_of
from labbench.reports.probe_findings import ProbeReport, probe_report
from labbench.reports.results import Result, results_of
from labbench.runs.run_kinds import variation_of


class Note(BaseModel):
    at: datetime
    kind: str
    text: Printable


class RunRecord(BaseModel):
    run: str
    kind: RunKind
    purpose: str | None
    """A few words say what a probe or a diagnostic asks."""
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
    applied: Applied
    fit: Fit | None
    hardware: Hardware | None
    notes: list[Note]
    results: list[Result]
    """Only an official run has any, since it alone decides whether a criterion is met."""
    diagnosis: Diagnosis | None
    probe: ProbeReport | None
    capacity: CapacityReport | None
    answered_as: Printable | None
    """The name that an endpoint gave its model."""
    summary: list[str]
    """What a complete diagnostic or probe found, in a sentence or a few."""


def run_record(connection: Connection, run: Run, tariff: Tariff) -> RunRecord:
    return run_records(connection, [run], tariff)[0]


def run_records(connection: Connection, listed: Sequence[Run], tariff: Tariff) -> list[RunRecord]:
    """The results of each edition's runs are read together."""
    frozen = {edition_id: editions.get(connection, edition_id) for edition_id in {run.edition_id for run in listed}}
    results: defaultdict[str, list[Result]] = defaultdict(list)
    for edition in frozen.values():
        official = [run for run in listed if run.kind == "official" and run.edition_id == edition.id]
        for result in results_of(connection, official, edition, tariff) if official else ():
            results[result.about.run].append(result)
    return [_record(connection, run, frozen[run.edition_id], results[run.name]) for run in listed]


def _record(connection: Connection, run: Run, edition: Edition, results: list[Result]) -> RunRecord:
    derived = {
        "run": run.name,
        "summary": [],
        "edition": edition.name,
        "model": run.model_name,
        "machine": run.machine and run.machine.label,
        "started_at": run.created_at,
        "notes": [Note(at=note.created_at, kind=note.kind, text=note.text) for note in runs.notes(connection, run)],
        "against": run.official_run_id and f"official-{run.official_run_id}",
        "purpose": variation_of(run).purpose,
        "results": results,
        "diagnosis": diagnosis(connection, run) if run.kind == "diagnostic" else None,
        "probe": probe_report(connection, run) if run.kind == "probe" else None,
        "capacity": capacity_report(connection, run),
        "answered_as": runs.answered_as(connection, run) if run.engine == "endpoint" else None,
    }
    record = RunRecord.model_validate({name: getattr(run, name, None) for name in RunRecord.model_fields} | derived)
    if record.diagnosis:
        record.summary = [f"{changes_text(changes_of(record.diagnosis))}.", *record.diagnosis.remarks]
    elif record.probe:
        record.summary = [f"{family.family}: {family.finding}" for family in record.probe.families]
    elif record.capacity:
        record.summary = [
            f"{amount_text(level.items_per_hour)} items an hour; median wait {amount_text(level.median_seconds)} s."
            for level in record.capacity.levels
            if level.run == run.name
        ]
    return record
