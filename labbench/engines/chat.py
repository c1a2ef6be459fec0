"""Ask a model one request, and turn whatever comes back into a reply or a fault."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from httpx2 import Response

from families import Request
from labbench.base.errors import FaultError
from labbench.engines.client import Client
from labbench.engines.dialects import Dialect
from labbench.engines.limits import is_context_refusal, is_unreadable_call, mark_limits, room_left
from labbench.engines.reply import Reply, ServerRefusalError
from labbench.engines.text_calls import with_text_calls

REMEDIES = {
    401: "Check the key that api_key_env names.",
    402: "Check the account's credit.",
    403: "Check the key that api_key_env names.",
    404: "Check the base URL and the served name.",
    429: "Repeat the command when the limit has reset.",
}


class Chat:
    def __init__(
        self,
        client: Client,
        path: str,
        dialect: Dialect,
        context_tokens: int | None,
        count_tokens: Callable[[str], int] | None = None,
        *,
        calls_in_text: bool = False,
    ) -> None:
        self._client = client
        self._path = path
        self._count_tokens = count_tokens
        self._calls_in_text = calls_in_text
        self._wants_newer_limit = False
        self.dialect = dialect
        self.context_tokens = context_tokens

    def ask(self, request: Request, *, repetition: int = 0, turn: int = 0) -> Reply:
        body = self.dialect.body(request, repetition=repetition, turn=turn)
        started = time.monotonic()
        try:
            reply, room = self._send(body)
            if self.dialect.has_envelope(request):
                reply = replace(reply, reported={**reply.reported, "envelope": True})
            return mark_limits(
                with_text_calls(reply) if request.tools and self._calls_in_text else reply,
                request,
                reasoning_budget=self.dialect.reasoning_budget,
                context_tokens=(reply.prompt_tokens or 0) + room if room else self.context_tokens,
                count_tokens=self._count_tokens,
            )
        except ServerRefusalError as refusal:
            if request.tools and is_unreadable_call(refusal):
                call = {"id": "", "name": "", "arguments": str(refusal)}
                return Reply(tool_calls=[call], finish_reason="tool_calls", wall_seconds=time.monotonic() - started)
            if is_context_refusal(refusal):
                counted = {"refused_tokens": refusal.prompt_tokens} if refusal.prompt_tokens else {}
                reason = f"the prompt does not fit: {refusal}"
                return Reply(finish_reason="refused", out_of_context=reason, reported=counted)
            raise self._fault(refusal) from None

    def forward(self, body: Mapping[str, Any], *, turn: int) -> AbstractContextManager[Response]:
        """An outside agent's request, under this model's name and settings."""
        own = {"model": self.dialect.served_name, **self.dialect.applied().request}
        if self.dialect.server == "llama.cpp":
            own["cache_prompt"] = turn > 0
        return self._client.forward(self._path, {**body, **own})

    def without_key(self, text: str) -> str:
        return self._client.without_key(text)

    def _send(self, body: dict[str, Any]) -> tuple[Reply, int | None]:
        """The reply, and the room that the context left for it if that was less than its budget."""
        if self._wants_newer_limit and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        try:
            return self._client.chat(self._path, body), None
        except ServerRefusalError as refusal:
            if refusal.status != 400:
                raise
            limit = "max_tokens" if "max_tokens" in body else "max_completion_tokens"
            if room := room_left(refusal):
                return self._client.chat(self._path, body | {limit: room}), room
            # OpenAI's API behind a gateway, where its address does not give it away.
            if limit == "max_tokens" and "max_completion_tokens" in str(refusal) and not is_context_refusal(refusal):
                self._wants_newer_limit = True
                return self._send(body)
            raise

    def _fault(self, refusal: ServerRefusalError) -> FaultError:
        remedy = REMEDIES.get(refusal.status, "")
        if refusal.status == 400 and "temperature" in str(refusal):
            remedy = "This model allows no greedy sampling: give it a settings file with temperature = 1."
        status = "an error" if refusal.status == 200 else f"HTTP {refusal.status}"
        message = f"{self._client.root} answered {status}: {str(refusal).rstrip('.')}. {remedy}".strip()
        return FaultError(message, case_only=not remedy, lasting=bool(remedy) and refusal.status != 429)
