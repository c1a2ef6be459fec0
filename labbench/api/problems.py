"""Every error leaves as application/problem+json."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from families import FamilyError
from families.family import MissingAnswersError
from hardware import HardwareError
from judges import SandboxError
from labbench.api.remedies import option_of, worded
from labbench.base.errors import (
    BadInputError,
    ConflictError,
    FaultError,
    NotFoundError,
    StoppedError,
    StorageError,
    explain,
)

_MEDIA_TYPE = "application/problem+json"
_STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    BadInputError: 422,
    FamilyError: 422,
    FaultError: 424,  # the hub or the engine's installation, which the request depends on
    HardwareError: 503,
    SandboxError: 503,
    StorageError: 503,
    OSError: 503,
}


_MISSING_ANSWERS = "urn:labbench:problem:missing-answers"


class Problem(BaseModel):
    type: str = Field(
        "about:blank",
        description=f"`{_MISSING_ANSWERS}` for cases that a draft could answer. Else the status says all.",
    )
    title: str
    status: int
    detail: str = Field(description="What is wrong, and the route or the field that would mend it.")
    message: str | None = Field(None, description="The same without routes and fields, to show to a person.")
    option: str | None = Field(None, description="The field of the request that would settle it.")


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": "A problem", "content": {_MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status in ("4XX", "503")
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(json.dumps(body.model_dump(exclude_none=True) | more), status, headers, _MEDIA_TYPE)


def members_of(error: Exception) -> dict[str, Any] | None:
    """Describe an expected error as the arguments of `problem`. A bug gives None."""
    explained = explain(error)
    if explained is None:
        return None
    message = explained[0]
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    members = {"status": status, "detail": worded(message, error), "message": message}
    if isinstance(error, MissingAnswersError):
        members["type"] = _MISSING_ANSWERS
    if option := option_of(error):
        members["option"] = option
    return members


def install(app: FastAPI) -> None:
    for kind in (*_STATUSES, StoppedError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _answer)


def _answer(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        return problem(422, "The body must be JSON, sent with the header Content-Type: application/json.")
    if isinstance(error, RequestValidationError):
        return problem(
            422, "; ".join(f"{'.'.join(map(str, flaw['loc']))}: {flaw['msg']}" for flaw in error.errors()[:5])
        )
    if isinstance(error, StoppedError):
        return problem(503, str(error))
    if members := members_of(error):
        return problem(**members)
    return problem(500, "A bug in labbench. The daemon's log has the details.")
