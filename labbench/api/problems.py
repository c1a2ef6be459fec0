"""Every error leaves as application/problem+json."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from db import StorageError
from families import FamilyError
from hardware import HardwareError
from judges import SandboxError
from labbench.api.remedies import worded
from labbench.base.errors import BadInputError, ConflictError, FaultError, NotFoundError, StoppedError, explain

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


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": "A problem", "content": {_MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status in ("4XX", "503")
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(json.dumps(dict(body) | more), status, headers, _MEDIA_TYPE)


def status_of(error: Exception) -> int:
    """Of an error that `explain` knows."""
    return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))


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
            422, "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        )
    if isinstance(error, StoppedError):
        return problem(503, str(error))
    if explained := explain(error):
        return problem(status_of(error), worded(explained[0], error))
    return problem(500, "A bug in labbench. The daemon's log has the details.")
