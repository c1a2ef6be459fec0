import http.client
import itertools
import json
import logging
import time
import urllib.error
import urllib.request
from collections.abc import Callable

TOKEN_HEADER = "Authorization"
log = logging.getLogger(__name__)


class CrmError(Exception):
    """A request failed."""

    def __init__(self, message: str, status: int | None = None, wait: str | None = None):
        super().__init__(message)
        self.status, self.wait = status, wait


class AuthError(CrmError):
    """The token is no good."""


class _StayHere(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


def _attempt(request: urllib.request.Request, token: str):
    try:
        with urllib.request.build_opener(_StayHere).open(request, None, 10.0) as response:
            return json.load(response)["ids"]
    except urllib.error.HTTPError as error:
        kind = AuthError if error.code in {401, 403} else CrmError
        raise kind(error.read().decode().replace(token, "***"), error.code, error.headers["Retry-After"]) from None
    except (OSError, http.client.HTTPException) as error:
        raise CrmError("no answer") from error


def _insist(request: urllib.request.Request, token: str, sleep: Callable):
    for attempt in itertools.count():
        try:
            return _attempt(request, token)
        except CrmError as error:
            log.warning("attempt %d: %s", attempt, error)
            if attempt == 3 or ((error.status or 500) < 500 and error.status != 429):
                raise
            sleep(float(error.wait) if (error.wait or "").isdigit() else 2.0**attempt)
    return None


def push_contacts(base_url: str, token: str, contacts: list, sleep: Callable = time.sleep) -> list:
    """The new ids."""
    if not base_url.startswith(("http://", "https://")) or not token:
        raise ValueError("bad arguments")
    headers = {TOKEN_HEADER: "Bearer " + token, "Content-Type": "application/json; charset=utf-8"}
    rest, created = iter(contacts), []
    while batch := list(itertools.islice(rest, 50)):
        body = json.dumps({"contacts": batch}, ensure_ascii=False).encode()
        created.extend(_insist(urllib.request.Request(base_url + "/contacts", body, headers), token, sleep))
    return created
