"""These routes serve the monthly work: how far each batch has come, and what a task's audits show."""

from typing import Annotated

from fastapi import APIRouter, Query

from labbench.actions import months
from labbench.actions.months import AssuredAudit, Month, MonthlyTask
from labbench.api.paging import Page
from labbench.api.requests import TheLab

router = APIRouter(tags=["batches"])

_Family = Annotated[str, Query(description="One of the run's families.")]


@router.get("/months")
def list_monthly_tasks(lab: TheLab) -> Page[MonthlyTask]:
    """List the tasks that have a batch, the latest first, each under the run that its next items should get."""
    return Page(items=months.list_monthly_tasks(lab), next=None)


@router.get("/runs/{run}/months")
def get_monthly_task(lab: TheLab, run: str, family: _Family) -> MonthlyTask:
    """Tell whether an official run takes items, and list all the batches of its task."""
    return months.get_monthly_task(lab, run, family)


@router.get("/runs/{run}/assurance")
def get_assurance(lab: TheLab, run: str, family: _Family) -> AssuredAudit:
    """Tell how far the audits bear a run's promise out. One that `holds` is only not broken."""
    return months.get_assured_audit(lab, run, family)


@router.get("/batches/{name}/month")
def get_month(lab: TheLab, name: str) -> Month:
    """Get a batch with its next `step`, the items that wait for a person, and the edition that has learnt from it."""
    return months.get_month(lab, name)
