"""What every request passes first: the token, and the limit on its size. A route is closed unless it is listed here."""

import secrets
from collections.abc import Callable

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labbench.api.problems import problem
from labbench.catalog import uploads

MAX_BODY_BYTES = 256 * 1024

_UPLOADS = "/api/v1/families"
_OPEN = ("/", "/healthz", "/docs", "/openapi.json")
_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class Authentication:
    def __init__(self, app: ASGIApp, token: Callable[[], str]) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"})
                if scope["path"] != "/docs":  # Swagger UI starts from an inline script
                    headers["Content-Security-Policy"] = _PAGE_POLICY
            await send(message)

        scope["may_enter"] = lambda: self._may_enter(scope)  # a stream asks again, since the token can change
        if not self._may_enter(scope):
            detail = "Send the lab's token, which `labbench serve` prints, as 'Authorization: Bearer TOKEN'."
            await problem(401, detail, {"WWW-Authenticate": "Bearer"})(scope, receive, send_with_headers)
        elif scope["path"] == _UPLOADS:
            await self._app(scope, _limited(scope, receive), send_with_headers)
        elif (body := await _read_body(receive)) is None:
            await problem(413, f"A request may have {MAX_BODY_BYTES:,} bytes.")(scope, receive, send_with_headers)
        else:
            unread = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self._app(scope, replay, send_with_headers)

    def _may_enter(self, scope: Scope) -> bool:
        if scope["path"] in _OPEN or scope["path"].startswith("/static/"):
            return True
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(
            token.strip().encode("latin-1"), self._token().encode()
        )


def _limited(scope: Scope, receive: Receive) -> Receive:
    """An upload goes to disk as it comes. One that states too large a size is refused before any of it is read."""
    stated, received = Headers(scope=scope).get("content-length", ""), 0

    async def limited() -> Message:
        nonlocal received
        if max(received, int(stated) if stated.isdigit() else 0) > uploads.MOST_BYTES:
            raise HTTPException(413, f"An upload may have {uploads.MOST_BYTES >> 20} MiB. Split it into smaller ones.")
        message = await receive()
        received += len(message.get("body", b""))
        return message

    return limited


async def _read_body(receive: Receive) -> bytes | None:
    body: bytes = b""
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        body += bytes(message.get("body", b""))
        if not message.get("more_body") and len(body) <= MAX_BODY_BYTES:
            return body
    return None
