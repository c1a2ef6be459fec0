"""Routes for diagnostics, probes and studies. A study is declared only on the machine, since it names programs."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field, JsonValue

from db import editions
from labbench.api.jobs import EXISTING_JOB, Priority, accepted
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, TheLab, UntilShutdown
from labbench.experiments.diagnostics import VARIABLES, read_changes, submit_diagnostic
from labbench.experiments.probes import USUAL_USERS, submit_capacity, submit_probe
from labbench.experiments.studies.registry import find_study
from labbench.models.folders import confined_to
from labbench.reports.records import Submitted
from labbench.reports.studies import StudyResult, study_result
from labbench.runs.run_kinds import Question

router = APIRouter(tags=["experiments"])


class _OfARun(Body):
    run: Annotated[str, Field(examples=["official-1"])]
    families: Annotated[list[str], Field(description="All of the run's, if left out.")] = []
    priority: Priority = 0


class NewDiagnostic(_OfARun):
    set: Annotated[
        dict[str, JsonValue] | str,
        Field(
            description=f"One variable and its value, or the text KEY=VALUE. Variables: {', '.join(VARIABLES)}.",
            examples=[{"temperature": 0.7}],
        ),
    ]


class NewProbe(_OfARun):
    question: Literal[Question, "capacity"]
    cases: Annotated[int, Field(ge=1, strict=True, description="The most from each family.")] = 20
    wordings: list[str] = []
    users: Annotated[list[int], Field(max_length=20, description="For capacity.")] = list(USUAL_USERS)


@router.post("/diagnostics", status_code=202, responses=EXISTING_JOB)
def add_diagnostic(lab: TheLab, new: NewDiagnostic, response: Response, progress: UntilShutdown) -> Submitted:
    """Once the job is done, its run has the `diagnosis`."""
    changes = read_changes([new.set]) if isinstance(new.set, str) else list(new.set.items())
    locate = confined_to(lab.settings.model_dirs)
    return accepted(
        response, submit_diagnostic(lab, new.run, changes, new.families, progress, locate, priority=new.priority)
    )


@router.post("/probes", status_code=202, responses=EXISTING_JOB)
def add_probe(lab: TheLab, new: NewProbe, response: Response) -> Submitted:
    """Once the job is done, its run has the `probe`. For capacity there is a job for each number of users."""
    if new.question == "capacity":
        return accepted(
            response,
            *submit_capacity(lab, new.run, new.families, new.users, most_cases=new.cases, priority=new.priority),
        )
    submitted = submit_probe(
        lab, new.question, new.run, new.families, most_cases=new.cases, wordings=new.wordings, priority=new.priority
    )
    return accepted(response, submitted)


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
