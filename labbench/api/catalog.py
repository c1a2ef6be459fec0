"""These routes serve models, editions and their results."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from families import Capability
from labbench.actions import editions, models, results, sharing, suggestions
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TableForm, TheLab, TheTariff, UntilShutdown, as_download
from labbench.base.errors import BadInputError
from labbench.base.settings import parse_size_mib
from labbench.reports.grid import GridRow, Only
from labbench.reports.new_cases import ToAsk
from labbench.reports.records import EditionRecord, ModelRecord
from labbench.reports.results import Report
from labbench.reports.suggestions import Suggestions
from labbench.views.files import Format, sheet_file

router = APIRouter()

_MEDIA_TYPES = {"md": "text/markdown", "csv": "text/csv", "html": "text/html"}


class NewModel(Body):
    name: Annotated[str, Field(description="Up to 100 letters, digits, dots, colons and hyphens.")]
    model: NamedModel


@router.post("/models", status_code=201, tags=["models"])
def add_model(lab: TheLab, new: NewModel, progress: UntilShutdown) -> ModelRecord:
    """Register a model under a name, for jobs and schedules. 409 if other weights or settings have that name."""
    return models.add_model(lab, new.name, models.find_confined_model(lab, new.model, progress))


@router.get("/models", tags=["models"])
def list_models(lab: TheLab, paging: Paging) -> Page[ModelRecord]:
    """List the registered models."""
    return paging.page(models.list_models(lab, paging.window))


@router.get("/models/suggested", tags=["models"])
def suggest_models(
    lab: TheLab,
    memory_limit: Annotated[str | None, Query(description="Use less memory than is free, such as 15.4GiB.")] = None,
    needs: Annotated[list[Capability] | None, Query(description="List only models with this capability.")] = None,
) -> Suggestions:
    """List the models on this machine that the API may name, and good open ones, with the memory that each needs."""
    try:
        limit_mib = None if memory_limit is None else parse_size_mib(memory_limit)
    except ValueError as error:
        raise BadInputError(f"memory_limit is not a size. {error}.") from None
    return suggestions.suggest_models(lab, memory_limit_mib=limit_mib, needs=needs or (), confined=True)


@router.get("/editions", tags=["editions"])
def list_editions(lab: TheLab, paging: Paging) -> Page[EditionRecord]:
    """List the frozen editions. A bundled one is frozen by its first job."""
    return paging.page(editions.list_editions(lab, paging.window))


@router.get("/editions/{name}", tags=["editions"])
def get_edition(lab: TheLab, name: str) -> EditionRecord:
    """Get an edition's hashes, families and amendments."""
    return editions.describe_edition(lab, editions.find_edition(lab, name))


@router.get("/editions/{name}/results", tags=["editions"])
def get_results(lab: TheLab, name: str, tariff: TheTariff) -> Report:
    """Get the official results, as `labbench report --json` gives them. With a `volume`, they have monthly costs."""
    return results.get_results(lab, name, tariff)


@router.get(
    "/editions/{name}/sheet",
    tags=["editions"],
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def get_sheet(
    lab: TheLab,
    name: str,
    tariff: TheTariff,
    form: Annotated[Format, Query(alias="format", description="The kind of file.")] = "html",
) -> Response:
    """Get the delegation sheet as a file, as `labbench report --format` writes it."""
    return Response(sheet_file(results.get_results(lab, name, tariff), form) + "\n", media_type=_MEDIA_TYPES[form])


@router.get("/editions/{name}/cases", tags=["editions"])
def list_cases(lab: TheLab, name: str, paging: Paging, family: str | None = None, only: Only = "all") -> Page[GridRow]:
    """List each case with its outcome in every official run.

    `family` keeps one family's cases. `only` keeps those that some run lost (`not_correct`), on which the runs differ
    (`disagree`), that every run lost (`all_fail`), or that have a near miss (`near_miss`).
    """
    return paging.page(results.list_outcomes(lab, name, paging.window, family=family, only=only))


@router.get("/editions/{name}/to-ask", tags=["editions"])
def list_to_ask(lab: TheLab, name: str, paging: Paging) -> Page[ToAsk]:
    """For each model that has run an earlier edition of these families, count the cases that are new to it."""
    return paging.page_of_all(results.list_to_ask(lab, name))


@router.get(
    "/editions/{name}/table", tags=["editions"], response_class=Response, responses={200: {"content": {"*/*": {}}}}
)
def get_table(lab: TheLab, name: str, family: str | None = None, form: TableForm = "xlsx") -> Response:
    """Download a family's cases with the key as it stands, after its amendments. Of several, name the `family`.

    It freezes to the same cases and key. Where one table cannot hold the family, it is a zip.
    """
    return as_download(sharing.get_key_table(lab, name, family, form))
