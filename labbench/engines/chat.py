"""Ask a model one request, and turn whatever comes back into a reply or a fault."""

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

from httpx2 import Response

from families import Request
from labbench.base.errors import FaultError
from labbench.base.text import quoted
from labbench.engines import ollama
from labbench.engines.assembly import Assembly
from labbench.engines.client import Client
from labbench.engines.dialects import BARE_ROOT, MAY_BE_DROPPED, WITH_TOOLS, Dialect
from labbench.engines.grammars import preamble_of
from labbench.engines.limits import BY_LOOP, BY_PARSER, BY_POLICY, mark_limits
from labbench.engines.model_hosts import ask_about
from labbench.engines.refusals import ServerRefusalError
from labbench.engines.reply import LOOPED, REFUSED, UNPARSED, Reply
from labbench.engines.text_calls import malformed_call, with_text_calls
from labbench.engines.token_counts import fewest_tokens
from labbench.engines.truncation import was_cut

_SHARE_THAT_MAY_BE_CACHED = 0.03


class Chat:
    def __init__(
        self,
        client: Client,
        api: str,
        dialect: Dialect,
        context_tokens: int | None,
        count_tokens: Callable[[str], int] | None = None,
        *,
        calls_in_text: bool = False,
    ) -> None:
        """`api` is the path of the OpenAI routes. Only our own engine, which cuts no prompt, counts tokens for us."""
        self._client = client
        self._api = api
        self._count_tokens = count_tokens
        self._calls_in_text = calls_in_text
        self._last_read = ""
        self.dialect = dialect
        self.context_tokens = context_tokens

    def ask(self, request: Request, *, repetition: int = 0, cached: bool = False) -> Reply:
        started = time.monotonic()
        try:
            reply, context = self._within_context(request, partial(self._send, repetition=repetition, cached=cached))
        except ServerRefusalError as refusal:
            body = self.dialect.body(request, repetition=repetition, cached=cached)
            reply = self._lost_by_the_model(refusal, request)
            return replace(reply, wall_seconds=time.monotonic() - started, sent=_without_messages(body))
        notes = {"envelope": self.dialect.has_envelope(request), "dropped": self.dialect.not_applied(request)}
        reply = replace(reply, reported={**reply.reported, **{name: each for name, each in notes.items() if each}})
        reply = mark_limits(
            with_text_calls(reply, request, is_asked_for=self._calls_in_text),
            request,
            allowed=self.dialect.allowed_tokens(request),
            context_tokens=context,
            count_tokens=self._count_tokens or fewest_tokens,
        )
        counted = None if reply.out_of_context or self._count_tokens else reply.prompt_tokens
        if counted and was_cut(request, counted, self.context_tokens, self._count):
            return replace(reply, cut_off=None, out_of_context=f"the server cut the prompt to {counted:,} tokens")
        if request.tools and reply.cut_off == BY_PARSER:
            return replace(reply, cut_off=None, tool_calls=[malformed_call(reply.content)])
        return reply

    def forward(self, body: Mapping[str, Any], *, turn: int) -> AbstractContextManager[Response]:
        """An outside agent's request, under this model's name and settings."""
        own = {"model": self.dialect.served_name, **self.dialect.applied().request}
        if self.dialect.server == "llama.cpp":
            own["cache_prompt"] = turn > 0
        return self._client.forward(f"{self._api}/chat/completions", {**body, **own})

    def learn_preamble(self, props: Mapping[str, Any]) -> None:
        """Ask llama.cpp, whose /props these are, how the model's answers begin."""
        route = self._api.removesuffix("/v1") + "/apply-template"
        arguments = {"chat_template_kwargs": self.dialect.applied().request.get("chat_template_kwargs", {})}

        def render(messages: Sequence[Mapping[str, str]]) -> str:
            answer = ask_about(self._client, route, {"messages": messages, **arguments}, is_needed=False)
            return str(answer.get("prompt", ""))

        self.dialect = replace(self.dialect, preamble=preamble_of(props.get("chat_template") or "", render))

    def without_key(self, text: str) -> str:
        return self._client.without_key(text)

    def _within_context(self, request: Request, send: Callable[..., Reply]) -> tuple[Reply, int | None]:
        """With the context. Some servers refuse a prompt that fits, because the whole output budget would not."""
        try:
            return send(request), self.context_tokens
        except ServerRefusalError as refusal:
            if not (context := refusal.stated_context):
                raise
            # The refusal's own count may be no more than the least that would be refused.
            counted = send(request, tokens=1).prompt_tokens
            if counted is None or counted >= context:
                raise
        try:
            return send(request, tokens=context - counted), context
        except ServerRefusalError as refusal:
            if not refusal.stated_context:
                raise
            # Some servers refuse a total that only reaches the context.
            return send(request, tokens=max(1, context - counted - 1)), context

    def _send(self, request: Request, *, tokens: int | None = None, **how: Any) -> Reply:
        """A field that the server refuses by name is left out from then on."""
        dialect = self.dialect
        body, allowed = dialect.body(request, tokens=tokens, **how), tokens or dialect.allowed_tokens(request)
        may_ask_twice = dialect.server == "ollama" and dialect.schema(request) is not None
        assembly = partial(Assembly, has_envelope=dialect.has_envelope(request), may_ask_twice=may_ask_twice)
        try:
            if dialect.ollama_context is None:
                reply = self._client.chat(f"{self._api}/chat/completions", body, allowed, assembly)
            else:
                translate = partial(ollama.as_chunk, is_read_whole=self._begins_anew(body))
                reply = self._client.chat(
                    self._api.removesuffix("/v1") + "/api/chat", body, allowed, assembly, translate
                )
        except ServerRefusalError as refusal:
            if refusal.is_the_cases_doing:
                raise
            if (name := _to_drop(refusal, body)) and name not in dialect.dropped:
                self.dialect = replace(dialect, dropped=(*dialect.dropped, name))
                return self._send(request, tokens=tokens, **how)
            if not ("logprobs" in body and refusal.status in (400, 422)):
                raise
            # Confidence is no reason to lose a case, and not every server says what it refuses.
            reply = self._send(replace(request, wants_confidence=False), tokens=tokens, **how)
            self.dialect = replace(self.dialect, dropped=(*self.dialect.dropped, "logprobs"))
            return reply
        return replace(reply, sent=_without_messages(body))

    def _begins_anew(self, body: Mapping[str, Any]) -> bool:
        """Whether next to nothing of the prompt can be in the server's cache from the one before."""
        before, self._last_read = self._last_read, json.dumps(body["messages"])
        return (
            not before.startswith(self._last_read[: int(_SHARE_THAT_MAY_BE_CACHED * len(self._last_read))])
            or not before
        )

    def _count(self, request: Request) -> int | None:
        try:
            return self._send(request, tokens=1).prompt_tokens
        except ServerRefusalError as refusal:
            if refusal.may_pass:
                raise refusal.as_fault(self._client.root) from None
            return None

    def _lost_by_the_model(self, refusal: ServerRefusalError, request: Request) -> Reply:
        """Raises a fault if the trouble is the server's."""
        if refusal.is_unparsed_output and request.tools:
            return Reply(tool_calls=[malformed_call(str(refusal))], finish_reason=UNPARSED)
        if refusal.is_unparsed_output:
            return Reply(finish_reason=UNPARSED, cut_off=BY_PARSER, reported={"error": str(refusal)})
        if refusal.is_about_a_loop:
            return Reply(finish_reason=LOOPED, cut_off=BY_LOOP, reported={"error": str(refusal)})
        if refusal.is_by_policy:
            return Reply(finish_reason=REFUSED, cut_off=BY_POLICY, reported={"error": str(refusal)})
        if not refusal.is_about_context:
            raise refusal.as_fault(self._client.root) from None
        if self._count_tokens is None and str(refusal).startswith("Context size has been exceeded"):
            message = f"{self._client.root} shares its context with other requests: {quoted(str(refusal))}."
            raise FaultError(message, case_only=True, outage="possible") from None
        counted = {"refused_tokens": refusal.prompt_tokens} if refusal.prompt_tokens else {}
        return Reply(finish_reason=REFUSED, out_of_context=f"the prompt does not fit: {refusal}", reported=counted)


def _to_drop(refusal: ServerRefusalError, body: Mapping[str, Any]) -> str | None:
    if refusal.wants_an_object:
        return BARE_ROOT
    name = refusal.unwanted([name for name in MAY_BE_DROPPED if name in body])
    is_about_tools = "tools" in body and re.search(r"\btools\b", str(refusal))
    return name + WITH_TOOLS if name and is_about_tools and name != "max_tokens" else name


def _without_messages(body: Mapping[str, Any]) -> dict[str, Any]:
    # The empty places keep the order of the fields.
    return {name: [] if name in ("messages", "tools") else value for name, value in body.items()}
