"""Routes for models, editions and their results."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field, StrictBool

from db import editions, models
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, TheTariff, UntilShutdown, as_download, model_named
from labbench.base.errors import BadInputError, ConflictError
from labbench.catalog.amendments import (
    apply_amendment,
    corrected_by_hand,
    draft_amendment,
    require_reason,
    with_near_misses,
)
from labbench.catalog.editions import find_edition
from labbench.catalog.models import register
from labbench.reports.amendments import Amendment, AmendmentHistory, history_of
from labbench.reports.grid import GridRow, Only, case_grid
from labbench.reports.new_cases import ToAsk, to_ask
from labbench.reports.records import EditionRecord, ModelRecord, edition_record, model_record
from labbench.reports.results import Report, report
from labbench.sharing.workbook import MEDIA_TYPES, Form, key_rows, table_file
from labbench.views.files import Format, sheet_file

router = APIRouter()

_MEDIA_TYPES = {"md": "text/markdown", "csv": "text/csv", "html": "text/html"}


class NewModel(Body):
    name: str
    model: NamedModel


@router.post("/models", status_code=201, tags=["models"])
def add_model(lab: TheLab, new: NewModel, progress: UntilShutdown) -> ModelRecord:
    return model_record(register(lab, new.name, model_named(lab, new.model, progress)))


@router.get("/models", tags=["models"])
def list_models(lab: TheLab, paging: Paging) -> Page[ModelRecord]:
    with lab.db.read() as connection:
        return paging.by_id(models.registered(connection, after=paging.after, limit=paging.fetch).items(), model_record)


@router.get("/editions", tags=["editions"])
def list_editions(lab: TheLab, paging: Paging) -> Page[EditionRecord]:
    with lab.db.read() as connection:
        found = editions.listed(connection, after=paging.after, limit=paging.fetch)
        return paging.by_id(((edition.id, edition) for edition in found), partial(edition_record, connection))


@router.get("/editions/{name}", tags=["editions"])
def get_edition(lab: TheLab, name: str) -> EditionRecord:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return edition_record(connection, edition)


@router.get("/editions/{name}/results", tags=["editions"])
def get_results(lab: TheLab, name: str, tariff: TheTariff) -> Report:
    """The same as `labbench report --json`."""
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return report(connection, edition, tariff)


@router.get(
    "/editions/{name}/sheet",
    tags=["editions"],
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def get_sheet(
    lab: TheLab, name: str, tariff: TheTariff, form: Annotated[Format, Query(alias="format")] = "html"
) -> Response:
    """The same as `labbench report --format`."""
    return Response(sheet_file(get_results(lab, name, tariff), form) + "\n", media_type=_MEDIA_TYPES[form])


@router.get("/editions/{name}/cases", tags=["editions"])
def list_cases(lab: TheLab, name: str, paging: Paging, family: str | None = None, only: Only = "all") -> Page[GridRow]:
    """Each case with its outcome in every official run."""
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        rows = case_grid(connection, edition, family=family, only=only, after=paging.after)
        return paging.by_id(rows, lambda row: row)


@router.get("/editions/{name}/to-ask", tags=["editions"])
def list_to_ask(lab: TheLab, name: str, paging: Paging) -> Page[ToAsk]:
    """For each model that has run an earlier edition of these families, how few cases are new to it."""
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return paging.by_position(to_ask(connection, edition), lambda each: each)


@router.get(
    "/editions/{name}/table", tags=["editions"], response_class=Response, responses={200: {"content": {"*/*": {}}}}
)
def get_table(
    lab: TheLab, name: str, family: str | None = None, form: Annotated[Form, Query(alias="format")] = "xlsx"
) -> Response:
    """A family's cases with the key as it stands, after its amendments."""
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        families = editions.content(connection, edition).families
    if len(chosen := [each for each in families if family in (None, each.name)]) != 1:
        raise BadInputError(f"Name one `family` of {name}: {', '.join(each.name for each in families)}.")
    return as_download(table_file(key_rows(chosen[0]), form), f"{chosen[0].name}.{form}", MEDIA_TYPES[form])


@router.get("/editions/{name}/amendments", tags=["editions"])
def list_amendments(lab: TheLab, name: str, paging: Paging) -> Page[AmendmentHistory]:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return paging.by_position(history_of(connection, edition), lambda each: each)


class NewAmendment(Body):
    reason: str = ""
    keys: Annotated[dict[str, str], Field(description="By case: its `expected`, as the case's route gives it.")] = {}
    accept: Annotated[list[str], Field(description="Near misses to accept, each as CASE or RUN:CASE.")] = []
    values: Annotated[dict[str, dict[str, str]], Field(description="By case and field: the value as it is typed.")] = {}
    dry_run: StrictBool = False
    previewed: Annotated[str | None, Field(description="The preview's `token`. 409 if the edition has moved on.")] = (
        None
    )


@router.post("/editions/{name}/amendments", tags=["editions"])
def amend(lab: TheLab, name: str, new: NewAmendment, progress: UntilShutdown) -> Amendment:
    """Without `keys`, `values` and `accept`, it only brings in this labbench's judges."""
    if not new.dry_run:
        require_reason(new.reason)
    edition = find_edition(lab, name)
    moved_on = ConflictError(f"{name} has changed since the preview, so nothing was stored. Preview it again.")
    if new.previewed is not None and not new.previewed.startswith(f"{edition.amendment}-"):
        raise moved_on
    corrected = with_near_misses(lab, edition, corrected_by_hand(lab, edition, {**new.keys, **new.values}), new.accept)
    draft = draft_amendment(lab, edition, corrected, new.reason, progress)
    if new.previewed not in (None, draft.preview.token):
        raise moved_on
    return draft.preview if new.dry_run else apply_amendment(lab, draft)
