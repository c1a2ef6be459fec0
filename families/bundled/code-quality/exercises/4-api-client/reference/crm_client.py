"""Send contacts to the CRM."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

BATCH_SIZE = 50
WAITS_SECONDS = (1, 2, 4)
TIMEOUT_SECONDS = 30
CONNECTIONS = {"http": HTTPConnection, "https": HTTPSConnection}


class CrmError(Exception):
    """The CRM did not take a batch. Its own words are left out, since they may quote the token."""

    def __init__(self, status: int | None) -> None:
        super().__init__(f"The CRM answered {status}." if status else "The CRM cannot be reached.")
        self.status = status


class AuthError(CrmError):
    """The CRM refused the token."""


class _Reply(NamedTuple):
    status: int | None
    retry_after: str = ""
    body: bytes = b""


def push_contacts(base_url: str, token: str, contacts: list[dict], sleep: Callable = time.sleep) -> list:
    """Send the contacts in batches, and return their ids."""
    address = urlsplit(base_url)
    if not token or address.scheme not in CONNECTIONS:
        raise ValueError("A token and an http or https address are needed.")
    ids = []
    for start in range(0, len(contacts), BATCH_SIZE):
        ids += _push_batch(address, token, contacts[start : start + BATCH_SIZE], sleep)
    return ids


def _push_batch(address: SplitResult, token: str, batch: list[dict], sleep: Callable) -> list:
    reply = _post(address, token, batch)
    for seconds in WAITS_SECONDS:
        if not (reply.status in (None, 429) or reply.status >= 500):
            break
        sleep(int(reply.retry_after) if reply.retry_after.isdecimal() else seconds)
        reply = _post(address, token, batch)
    if reply.status in range(200, 300):
        return json.loads(reply.body)["ids"]
    raise (AuthError if reply.status in (401, 403) else CrmError)(reply.status)


def _post(address: SplitResult, token: str, batch: list[dict]) -> _Reply:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        with closing(CONNECTIONS[address.scheme](address.netloc, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("POST", f"{address.path}/contacts", json.dumps({"contacts": batch}).encode(), headers)
            response = connection.getresponse()
            return _Reply(response.status, response.getheader("Retry-After", ""), response.read())
    except (OSError, HTTPException):
        return _Reply(None)
