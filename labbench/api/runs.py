"""Routes for runs and their evidence."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from db import runs
from db.tables import RunKind
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, TheLab
from labbench.catalog.editions import find_edition
from labbench.catalog.void_runs import void_run
from labbench.lab import Lab
from labbench.reports.cases import CaseRecord, RunCases, WholeCase, find_run
from labbench.reports.comparison import Comparison, compare
from labbench.reports.filters import CaseFilter, chosen_assignments
from labbench.reports.run_records import RunRecord, run_record, run_records

router = APIRouter(tags=["runs"])


@router.get("/runs")
def list_official_runs(lab: TheLab, paging: Paging, edition: str | None = None) -> Page[RunRecord]:
    return _list(lab, "official", paging, edition)


@router.get("/probes")
def list_probes(lab: TheLab, paging: Paging, edition: str | None = None) -> Page[RunRecord]:
    return _list(lab, "probe", paging, edition)


@router.get("/diagnostics")
def list_diagnostics(lab: TheLab, paging: Paging, edition: str | None = None) -> Page[RunRecord]:
    return _list(lab, "diagnostic", paging, edition)


@router.get("/runs/{run}")
def get_run(lab: TheLab, run: str) -> RunRecord:
    with lab.db.read() as connection:
        return run_record(connection, find_run(connection, run), lab.tariff)


@router.get("/runs/{run}/cases")
def list_run_cases(lab: TheLab, run: str, paging: Paging, wanted: Annotated[CaseFilter, Depends()]) -> Page[CaseRecord]:
    with lab.db.read() as connection:
        cases = RunCases(connection, stored := find_run(connection, run))
        found = cases.records(
            chosen_assignments(connection, stored, cases, wanted)[paging.after : paging.after + paging.fetch]
        )
    return paging.by_id(enumerate(found, paging.after + 1), lambda item: item)


@router.get("/runs/{run}/case")
def get_case(lab: TheLab, run: str, case: Annotated[str, Query(alias="id")], paging: Paging) -> Page[WholeCase]:
    """One case with its prompt, raw reply and answer key: an item for each repetition."""
    with lab.db.read() as connection:
        return paging.by_position(RunCases(connection, find_run(connection, run)).details(case), lambda item: item)


def _list(lab: Lab, kind: RunKind, paging: Paging, edition: str | None) -> Page[RunRecord]:
    edition_id = None if edition is None else find_edition(lab, edition).id
    with lab.db.read() as connection:
        found = runs.listed(connection, kind, edition_id=edition_id, after=paging.after, limit=paging.fetch)
        records = run_records(connection, found, lab.tariff)
    return paging.by_id(zip((run.id for run in found), records, strict=True), lambda record: record)


class Voiding(Body):
    reason: str


@router.get("/runs/{run}/compare/{other}")
def compare_runs(lab: TheLab, run: str, other: str) -> Comparison:
    """What the other run corrects and breaks."""
    with lab.db.read() as connection:
        return compare(connection, find_run(connection, run), find_run(connection, other))


@router.post("/runs/{run}/void")
def void(lab: TheLab, run: str, voiding: Voiding) -> RunRecord:
    return void_run(lab, run, voiding.reason)
