"""Routes that follow an official run up: diagnostics, probes, comparisons, voiding and amendments."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field, JsonValue, StrictBool

from labbench import catalog
from labbench.api.jobs import EXISTING_JOB, Priority, accepted
from labbench.api.requests import Body, TheLab, UntilShutdown
from labbench.follow_ups.amending import apply_amendment, corrected_by_hand, draft_amendment, require_reason
from labbench.follow_ups.diagnosing import VARIABLES, read_changes, submit_diagnostic
from labbench.follow_ups.probing import submit_probe
from labbench.follow_ups.voiding import void_run
from labbench.models.folders import confined_to
from labbench.reports.amendment import Amendment
from labbench.reports.comparison import Comparison, compare
from labbench.reports.evidence import RunRecord, find_run
from labbench.reports.records import Submitted
from labbench.runs.variations import Question

router = APIRouter(tags=["follow-ups"])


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
    question: Question
    cases: Annotated[int, Field(ge=1, strict=True, description="The most from each family.")] = 20
    wordings: list[str] = []


class Voiding(Body):
    reason: str


class NewAmendment(Body):
    reason: str = ""
    keys: Annotated[dict[str, str], Field(description="By case: its `expected`, as the case's route gives it.")] = {}
    dry_run: StrictBool = False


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
    """Once the job is done, its run has the `probe`."""
    submitted = submit_probe(
        lab, new.question, new.run, new.families, most_cases=new.cases, wordings=new.wordings, priority=new.priority
    )
    return accepted(response, submitted)


@router.get("/runs/{run}/compare/{other}")
def compare_runs(lab: TheLab, run: str, other: str) -> Comparison:
    """What the other run corrects and breaks."""
    with lab.db.read() as connection:
        return compare(connection, find_run(connection, run), find_run(connection, other))


@router.post("/runs/{run}/void")
def void(lab: TheLab, run: str, voiding: Voiding) -> RunRecord:
    return void_run(lab, run, voiding.reason)


@router.post("/editions/{name}/amendments")
def amend(lab: TheLab, name: str, new: NewAmendment, progress: UntilShutdown) -> Amendment:
    """Without `keys`, it only brings in this labbench's judges."""
    if not new.dry_run:
        require_reason(new.reason)
    edition = catalog.find(lab, name)
    draft = draft_amendment(lab, edition, corrected_by_hand(lab, edition, new.keys), new.reason, progress)
    return draft.preview if new.dry_run else apply_amendment(lab, draft)
