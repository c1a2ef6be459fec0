"""These routes correct an edition's answer key."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, StrictBool, StrictInt

from labbench.actions import amendments, editions
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, CaseId, TheLab, UntilShutdown
from labbench.reports.amendments import Amendment, AmendmentHistory
from labbench.reports.keys import CaseKey
from labbench.reports.near_misses import NearMissesOfField

router = APIRouter(tags=["editions"])


@router.get("/editions/{name}/key")
def get_key(lab: TheLab, name: str, case: CaseId) -> CaseKey:
    """Get a case's key as an amendment takes it: its values, its rules, and the rules that it could gain."""
    return amendments.get_key(lab, name, case)


@router.get("/editions/{name}/near-misses")
def list_near_misses(
    lab: TheLab,
    name: str,
    paging: Paging,
    run: Annotated[str | None, Query(description="Only this official run's.")] = None,
) -> Page[NearMissesOfField]:
    """List the fields that have near misses in the official runs that stand."""
    return paging.page_of_all(amendments.list_near_misses(lab, name, run))


@router.get("/editions/{name}/amendments")
def list_amendments(
    lab: TheLab,
    name: str,
    paging: Paging,
    case: Annotated[
        str | None, Query(description="Only those that corrected this case, with only its changes.")
    ] = None,
) -> Page[AmendmentHistory]:
    """List the amendments, each with its `changes` by case and field."""
    return paging.page_of_all(editions.list_amendments(lab, editions.find_edition(lab, name), case))


class ChangedRule(Body):
    field: str = ""
    name: Annotated[str, Field(description="As its key's `rules` or `addable_rules` give it.")]
    before: Annotated[str | None, Field(description="Its value now, or the empty text. Null adds the rule.")] = None
    after: Annotated[str | None, Field(description="Its new value, as it is typed. Null removes the rule.")] = None


class NewAmendment(Body):
    reason: Annotated[str, Field(description="What was wrong. It stays on record, and only a dry run may lack it.")] = (
        ""
    )
    keys: Annotated[dict[str, str], Field(description="By case: its `expected`, as the case's route gives it.")] = {}
    accept: Annotated[list[str], Field(description="Near misses to accept, each as CASE or RUN:CASE.")] = []
    accept_fields: Annotated[
        list[str], Field(description="Accept all near misses of these, each as FIELD or RUN:FIELD.")
    ] = []
    values: Annotated[dict[str, dict[str, str]], Field(description="By case and field: the value as it is typed.")] = {}
    rules: Annotated[dict[str, list[ChangedRule]], Field(description="By case. A spelling is the rule `accept`.")] = {}
    undo: Annotated[StrictInt | None, Field(description="Take back this amendment, and keep the later ones.")] = None
    dry_run: Annotated[StrictBool, Field(description="Only preview what would change.")] = False
    previewed: Annotated[str | None, Field(description="The preview's `token`. 409 if the edition has moved on.")] = (
        None
    )


@router.post("/editions/{name}/amendments")
def amend(lab: TheLab, name: str, new: NewAmendment, progress: UntilShutdown) -> Amendment:
    """Correct the answer key, and judge the stored replies to the corrected cases again. No model is asked.

    Without any correction, it only brings in this labbench's judges.
    """
    if not new.dry_run:
        amendments.require_reason(new.reason)
    edition = editions.find_edition(lab, name)
    corrections = amendments.Corrections(
        typed={**new.keys, **new.values},
        accept=new.accept,
        accept_fields=new.accept_fields,
        undo=new.undo,
        rules={case: [amendments.RuleChange(**dict(rule)) for rule in rules] for case, rules in new.rules.items()},
    )
    pending = amendments.preview_amendment(lab, edition, corrections, new.reason, progress, previewed=new.previewed)
    return pending.preview if new.dry_run else amendments.apply_amendment(lab, pending)
