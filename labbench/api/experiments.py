"""These routes serve diagnostics, probes and studies. A study names programs, so it is declared on the machine."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field, JsonValue

from labbench.actions import follow_ups, studies
from labbench.actions.follow_ups import USUAL_USERS, VARIABLES, ProbeQuestion, read_changes
from labbench.api.jobs import EXISTING_JOB, Priority, accepted
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, TheLab, UntilShutdown
from labbench.reports.records import Submitted
from labbench.reports.studies import StudyResult

router = APIRouter(tags=["experiments"])


class _OfARun(Body):
    run: Annotated[str, Field(description="The official run to follow up.", examples=["official-1"])]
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
    question: Annotated[ProbeQuestion, Field(description="As for `labbench probe`.")]
    cases: Annotated[int, Field(ge=1, strict=True, description="The most from each family.")] = 20
    wordings: Annotated[list[str], Field(description="For wording: the two texts.")] = []
    users: Annotated[list[int], Field(max_length=20, description="For capacity: the numbers of users at once.")] = list(
        USUAL_USERS
    )


@router.post("/diagnostics", status_code=202, responses=EXISTING_JOB)
def add_diagnostic(lab: TheLab, new: NewDiagnostic, response: Response, progress: UntilShutdown) -> Submitted:
    """Repeat an official run with one variable changed. Once the job is done, its run has the `diagnosis`."""
    changes = read_changes([new.set]) if isinstance(new.set, str) else list(new.set.items())
    submissions = follow_ups.queue_diagnostic(
        lab, new.run, changes, new.families, progress, is_confined=True, priority=new.priority
    )
    return accepted(response, submissions)


@router.post("/probes", status_code=202, responses=EXISTING_JOB)
def add_probe(lab: TheLab, new: NewProbe, response: Response) -> Submitted:
    """Ask a few of a run's cases in several ways. Once the job is done, its run has the `probe`.

    For capacity there is a job for each number of users, and their runs have the `capacity`.
    """
    submissions = follow_ups.queue_probe(
        lab,
        new.question,
        new.run,
        new.families,
        most_cases=new.cases,
        wordings=new.wordings,
        users=new.users,
        priority=new.priority,
    )
    return accepted(response, submissions)


@router.get("/studies")
def list_studies(lab: TheLab, paging: Paging) -> Page[StudyResult]:
    """List the frozen studies, each with its result so far."""
    return paging.page(studies.list_studies(lab, paging.window))


@router.get("/studies/{name}")
def get_study(lab: TheLab, name: str) -> StudyResult:
    """Get a study's result, as `labbench study report --json` gives it."""
    return studies.get_study(lab, name)
