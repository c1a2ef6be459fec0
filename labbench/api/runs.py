"""Routes for runs and their evidence."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from db import runs
from db.tables import RunKind
from labbench import catalog
from labbench.api.paging import Page, Paging
from labbench.api.requests import TheLab
from labbench.lab import Lab
from labbench.reports.evidence import CaseDetail, CaseRecord, RunCases, RunRecord, find_run, run_record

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
def list_run_cases(lab: TheLab, run: str, paging: Paging) -> Page[CaseRecord]:
    with lab.db.read() as connection:
        cases = RunCases(connection, find_run(connection, run))
        found = cases.records(cases.tasks[paging.after : paging.after + paging.fetch])
    return paging.by_id(enumerate(found, paging.after + 1), lambda item: item)


@router.get("/runs/{run}/case")
def get_case(lab: TheLab, run: str, case: Annotated[str, Query(alias="id")], paging: Paging) -> Page[CaseDetail]:
    """One case with its prompt, raw reply and answer key: an item for each repetition."""
    with lab.db.read() as connection:
        return paging.by_position(RunCases(connection, find_run(connection, run)).details(case), lambda item: item)


def _list(lab: Lab, kind: RunKind, paging: Paging, edition: str | None) -> Page[RunRecord]:
    edition_id = None if edition is None else catalog.find(lab, edition).id
    with lab.db.read() as connection:
        found = runs.listed(connection, kind, edition_id=edition_id, after=paging.after, limit=paging.fetch)
        return paging.by_id(((run.id, run) for run in found), partial(run_record, connection, tariff=lab.tariff))
