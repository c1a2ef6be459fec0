"""These routes serve runs and their evidence."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from labbench.actions import results, runs
from labbench.actions.void_runs import void_run
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, CaseId, TheLab
from labbench.reports.cases import CaseRecord, WholeCase
from labbench.reports.comparison import Comparison
from labbench.reports.differences import DifferingCase, Only
from labbench.reports.filters import CaseFilter
from labbench.reports.run_records import RunRecord

router = APIRouter(tags=["runs"])

_OneFamily = Annotated[str | None, Query(description="One of the other run's families. All, if left out.")]
_OneEdition = Annotated[str | None, Query(description="Only the runs on this edition.")]


@router.get("/runs")
def list_official_runs(lab: TheLab, paging: Paging, edition: _OneEdition = None) -> Page[RunRecord]:
    """List the official runs, void ones too."""
    return paging.page(runs.list_runs(lab, "official", edition, paging.window))


@router.get("/probes")
def list_probes(lab: TheLab, paging: Paging, edition: _OneEdition = None) -> Page[RunRecord]:
    """List the runs of probes. Each has its `probe` or `capacity` once it is complete."""
    return paging.page(runs.list_runs(lab, "probe", edition, paging.window))


@router.get("/diagnostics")
def list_diagnostics(lab: TheLab, paging: Paging, edition: _OneEdition = None) -> Page[RunRecord]:
    """List the runs of diagnostics. Each has its `diagnosis` once it is complete."""
    return paging.page(runs.list_runs(lab, "diagnostic", edition, paging.window))


@router.get("/runs/{run}")
def get_run(lab: TheLab, run: str) -> RunRecord:
    """Get a run of any kind, such as `official-12`, with its settings, loads, hardware, notes and results.

    `summary` has sentences on what a complete diagnostic or probe found, and is otherwise empty.
    """
    return runs.get_run(lab, run)


@router.get("/runs/{run}/cases")
def list_run_cases(lab: TheLab, run: str, paging: Paging, wanted: Annotated[CaseFilter, Depends()]) -> Page[CaseRecord]:
    """List a run's cases with their outcomes.

    `family` keeps one family's. `only` keeps this run's `wrong` answers or near misses, or filters as the edition's
    cases do. `by`, `name` and `field` keep one of a result's slices. `since` names another run, and keeps the cases
    whose reply differs from that run's.
    """
    return paging.page(runs.list_cases(lab, run, wanted, paging.window))


@router.get("/runs/{run}/case")
def get_case(lab: TheLab, run: str, case: CaseId, paging: Paging) -> Page[WholeCase]:
    """Get one case with its prompt, requests, raw reply and answer key: an item for each repetition."""
    return paging.page_of_all(runs.get_case(lab, run, case))


@router.get("/runs/{run}/compare/{other}")
def compare_runs(lab: TheLab, run: str, other: str, family: _OneFamily = None) -> Comparison:
    """Get what the other run corrects and breaks, and whether the difference is more than chance."""
    return results.compare_runs(lab, run, other, family)


@router.get("/runs/{run}/compare/{other}/cases")
def list_differing_cases(
    lab: TheLab, run: str, other: str, paging: Paging, family: _OneFamily = None, only: Only = "differ"
) -> Page[DifferingCase]:
    """List the cases that the other run breaks and corrects.

    `only` keeps those that are `broken` or `corrected`. With `changed`, it adds those whose reply alone differs.
    """
    return paging.page_of_all(results.list_differing_cases(lab, run, other, family=family, only=only))


class Voiding(Body):
    reason: Annotated[str, Field(description="It is shown wherever the run is listed.")]


@router.post("/runs/{run}/void")
def void(lab: TheLab, run: str, voiding: Voiding) -> RunRecord:
    """Void a run permanently. It stays listed, and the same pass can be made again."""
    return void_run(lab, run, voiding.reason)
