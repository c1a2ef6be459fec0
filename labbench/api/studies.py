"""Routes that show studies. One is declared and started only on the machine, since it names programs."""

from functools import partial

from fastapi import APIRouter

from db import editions
from labbench.api.paging import Page, Paging
from labbench.api.requests import TheLab
from labbench.studies.outcome import StudyResult, study_result
from labbench.studies.registry import find_study

router = APIRouter(tags=["studies"])


@router.get("/studies")
def list_studies(lab: TheLab, paging: Paging) -> Page[StudyResult]:
    with lab.db.read() as connection:
        found = editions.listed(connection, after=paging.after, limit=paging.fetch, of_studies=True)
        return paging.by_id(((each.id, each) for each in found), partial(study_result, connection, tariff=lab.tariff))


@router.get("/studies/{name}")
def get_study(lab: TheLab, name: str) -> StudyResult:
    """The same as `labbench study report --json`."""
    edition = find_study(lab, name)
    with lab.db.read() as connection:
        return study_result(connection, edition, lab.tariff)
