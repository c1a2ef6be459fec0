"""Check every request's token and size first. A route is closed unless it is listed here."""

import secrets
from collections.abc import Callable

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labbench.actions import uploads
from labbench.api.problems import problem

MAX_BODY_BYTES = 256 * 1024

_UPLOADS = ("/api/v1/families", "/api/v1/uploads")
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
        else:
            await self._app(scope, _limited(scope, receive), send_with_headers)

    def _may_enter(self, scope: Scope) -> bool:
        if scope["path"] in _OPEN or scope["path"].startswith("/static/"):
            return True
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(
            token.strip().encode("latin-1"), self._token().encode()
        )


def _limited(scope: Scope, receive: Receive) -> Receive:
    """Refuse a request that states too large a size before any of it is read."""
    most, refusal = MAX_BODY_BYTES, f"A request may have {MAX_BODY_BYTES:,} bytes."
    if scope["path"] in _UPLOADS:
        most = uploads.MOST_BYTES
        refusal = f"An upload may have {most >> 20} MiB. Split it into smaller ones."
    stated, received = Headers(scope=scope).get("content-length", ""), 0

    async def limited() -> Message:
        nonlocal received
        if stated.isdigit() and int(stated) > most:
            raise HTTPException(413, refusal)
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise HTTPException(413, refusal)
        return message

    return limited
