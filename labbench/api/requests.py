"""What routes take from a request, and the guard on what a caller may name."""

import json
import re
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field, model_validator

from db.models import Model
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.tariff import Stated, Tariff
from labbench.catalog.models import model_of_run, resolve
from labbench.lab import Lab
from labbench.models.folders import confined_to
from labbench.models.identity import identify
from labbench.models.settings import EndpointSettings, LocalSettings

_ENDPOINT_KEYS = EndpointSettings.model_fields.keys() - LocalSettings.model_fields.keys()


async def _lab(request: Request) -> Lab:
    lab: Lab = request.app.state.lab
    return lab


async def _progress(request: Request) -> Progress:
    progress: Progress = request.app.state.progress
    return progress


TheLab = Annotated[Lab, Depends(_lab)]
UntilShutdown = Annotated[Progress, Depends(_progress)]
NamedModel = Annotated[
    str | dict[str, Any],
    Field(
        description="A registered name, `starter[:QUANT]`, `hf:OWNER/REPO[:QUANT]` or a file in a model folder; "
        'the name of a run, for its model; or `{"weights": ...}` with the keys of a settings file.',
        examples=["starter:Q8_0"],
    ),
]


class Body(BaseModel, extra="forbid"):
    @model_validator(mode="before")
    @classmethod
    def _storable(cls, data: Any) -> Any:
        if isinstance(data, dict):
            try:
                json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
            except (ValueError, RecursionError):
                raise ValueError("it holds NaN, half of a surrogate pair, or too much nesting") from None
        return data


def model_named(lab: Lab, named: str | dict[str, Any], progress: Progress) -> Model:
    """No setting names a program, a flag or a variable, so paths and endpoints are all that need guarding."""
    locate = confined_to(lab.settings.model_dirs)
    if isinstance(named, str) and (model := model_of_run(lab, named)):
        return model
    if isinstance(named, str):
        return resolve(lab, named, progress, locate)
    if refused := sorted(_ENDPOINT_KEYS & named.keys()):
        raise BadInputError(
            f"{', '.join(refused)} cannot be set through the API. Declare an endpoint on the machine, with "
            "`labbench model add`, and queue it by its name."
        )
    return identify(lab, named, "model", progress, locate)


def as_download(content: bytes, name: str, media_type: str) -> Response:
    return Response(
        content, headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}, media_type=media_type
    )


def _tariff(
    lab: TheLab,
    volume: int | None = None,
    manual_minutes: float | None = None,
    review_minutes: float | None = None,
    hourly_cost: float | None = None,
    hardware_price: float | None = None,
    catch_rate: float | None = None,
    error_cost: float | None = None,
    per_family: Annotated[
        list[str] | None, Query(description="One family's own figure, as FAMILY.FIGURE=VALUE: tickets.volume=2000.")
    ] = None,
) -> Tariff:
    given = {"volume": volume, "manual_minutes": manual_minutes, "review_minutes": review_minutes}
    given |= {"hourly_cost": hourly_cost, "hardware_price": hardware_price}
    given |= {"catch_rate": catch_rate, "error_cost": error_cost}
    figures: list[Stated] = [(None, name, value) for name, value in given.items() if value is not None]
    for written in per_family or ():
        if not (match := re.fullmatch(r"([^=]+)\.(\w+)=(.*)", written)):
            raise BadInputError(f"per_family is {written!r}. Write FAMILY.FIGURE=VALUE, as in tickets.volume=2000.")
        figures.append((match[1], match[2], match[3]))
    return lab.tariff.with_figures(figures)


TheTariff = Annotated[Tariff, Depends(_tariff)]
