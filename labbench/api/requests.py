"""Take from a request what routes need, and give a file in reply."""

import json
import re
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field, model_validator

from labbench.actions.download import Download
from labbench.actions.sharing import MEDIA_TYPES, Form
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.tariff import Stated, Tariff
from labbench.lab import Lab

_MEDIA_TYPES = MEDIA_TYPES | {"zip": "application/zip", "toml": "application/toml"}


async def _lab(request: Request) -> Lab:
    lab: Lab = request.app.state.lab
    return lab


async def _progress(request: Request) -> Progress:
    progress: Progress = request.app.state.progress
    return progress


TheLab = Annotated[Lab, Depends(_lab)]
UntilShutdown = Annotated[Progress, Depends(_progress)]
CaseId = Annotated[str, Query(alias="id", description="The case's id, as the list of cases gives it.")]
TableForm = Annotated[Form, Query(alias="format", description="The kind of file.")]
NewLabels = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=200)]],
    Field(max_length=100, description="Labels that the family's list lacks, and that are no slips."),
]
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


def as_download(download: Download) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name)}"}
    return Response(download.content, headers=headers, media_type=_MEDIA_TYPES[download.name.rpartition(".")[2]])


def _figure(meaning: str) -> Any:
    return Query(description=f"For the monthly costs: {meaning}.")


def _tariff(
    lab: TheLab,
    volume: Annotated[int | None, _figure("items a month")] = None,
    manual_minutes: Annotated[float | None, _figure("minutes to do one item by hand")] = None,
    review_minutes: Annotated[float | None, _figure("minutes to check one of the model's answers")] = None,
    hourly_cost: Annotated[float | None, _figure("what an hour of a person costs")] = None,
    hardware_price: Annotated[float | None, _figure("the price of the card to be bought")] = None,
    catch_rate: Annotated[float | None, _figure("the share of errors that a check finds, or else 1")] = None,
    error_cost: Annotated[float | None, _figure("what an error that nobody finds costs, or else 0")] = None,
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
