"""The one HTTP client for every engine: streaming, deadlines, and retries while no reply has arrived.

Requests run on an event loop in a thread of its own. So each has its own deadline, any can be cancelled at once, and
several threads can each have one in flight.
"""

import json
import math
import re
import socket
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import count
from typing import Any, Self, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal

from labbench import __version__
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress, describe_time
from labbench.base.settings import Settings
from labbench.base.text import quoted
from labbench.engines.assembly import Assembly, EventStream, parse_json
from labbench.engines.refusals import ServerRefusalError
from labbench.engines.reply import TOO_LONG, Reply

_T = TypeVar("_T")

_CONNECT_SECONDS = 5
_RECONNECT_WITHIN_SECONDS = 3
_RETRIES, _RETRIES_WHEN_LIMITED = 4, 7  # with pauses that double from half a second: 7.5 s, and a minute
_PAUSE_WORTH_TELLING_SECONDS = 5
_TOKENS_IN_A_STALL = 60  # on average over a whole reply: 3 s for each, by default
_MOST_PIECES_PER_TOKEN = 8  # some servers stream by the character
_SHORTEST_SECRET = 8  # a placeholder such as "none" may well be an answer
_SLOWEST_READING_BYTES_PER_SECOND = 40  # about 10 tokens
_LONGEST_RETRY_AFTER_SECONDS = 86_400
_LARGE_REQUEST_BYTES = 1_000_000
_MAX_BODY_BYTES = 64 * 1024 * 1024
# The kernel answers these probes even while the server is busy, so silence with live probes is only a long prefill.
_DEAD_PEER_OPTIONS = (
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 3),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 2),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 4),
    (socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 12_000),
)


class _Deadline:
    """One request's. It moves whenever the reply makes progress."""

    def __init__(self, seconds: float) -> None:
        self.scope = anyio.CancelScope()
        self.began, self.latest = anyio.current_time(), math.inf
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        self.seconds, self.scope.deadline = seconds, min(anyio.current_time() + seconds, self.latest)


class Client:
    def __init__(
        self,
        root: str,
        key: str | None,
        settings: Settings,
        progress: Progress,
        *,
        own_engine: bool,
        loopback: bool,
        key_variable: str | None = None,
    ) -> None:
        """Our own engine is never retried, since its faults are not passing ones. Loopback never goes by a proxy."""
        self.root = root
        self._key, self._key_variable = key, key_variable
        self._settings = settings
        self.progress = progress
        self._own_engine = own_engine
        headers = {"Content-Type": "application/json", "User-Agent": f"labbench/{__version__}"}
        headers |= {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._options: dict[str, Any] = {"headers": headers, "trust_env": not loopback}
        # llama-server can drop a connection that is reused right after a stream.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0 if own_engine else None)
        try:
            timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
            self._http = httpx2.AsyncClient(**self._options, timeout=timeout, limits=limits)
        except (ImportError, ValueError, httpx2.InvalidURL):  # their messages may hold the proxy's password
            raise BadInputError(
                "The environment's proxy must look like http://HOST:PORT. Correct or unset it."
            ) from None

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        self._loop = self._stack.enter_context(start_blocking_portal())
        self._stack.callback(self._loop.call, self._http.aclose)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def json(
        self, path: str, body: Mapping[str, Any] | None = None, *, seconds: float = 60, is_patient: bool = True
    ) -> Any:
        """Unless it is patient, a refusal is not retried."""
        return self._with_retries(path, body, seconds, lambda response, *_: self._whole_body(response), is_patient)

    def chat(
        self,
        path: str,
        body: Mapping[str, Any],
        tokens: int,
        new_assembly: Callable[[float], Assembly] = Assembly,
        translate: Callable[[Any], Any] = lambda chunk: chunk,
    ) -> Reply:
        """For a reply of at most `tokens`. `translate` puts a chunk in OpenAI's form.

        Only the wait for the first token grows with the prompt. After it, a silent stream has stalled.
        """
        reading = sum(len(str(message["content"])) for message in body["messages"]) / _SLOWEST_READING_BYTES_PER_SECOND
        read = partial(self._read_reply, tokens=tokens, new_assembly=new_assembly, translate=translate)
        reply = self._with_retries(path, body, self._settings.prefill_seconds + reading, read)
        # A key that is quoted token by token is whole only now.
        return Reply(**self._cleaned(asdict(reply))) if self._key else reply

    def forward(self, path: str, body: Mapping[str, Any]) -> AbstractContextManager[httpx2.Response]:
        """Another program's request, whose answer and whose retries are that program's business."""
        timeout = httpx2.Timeout(
            self._settings.prefill_seconds + self._settings.stall_seconds, connect=_CONNECT_SECONDS
        )
        return httpx2.stream("POST", self.root + path, content=json.dumps(body), timeout=timeout, **self._options)

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._cleaned(name): self._cleaned(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._cleaned, value))
        return self.without_key(value) if isinstance(value, str) and len(self._key or "") >= _SHORTEST_SECRET else value

    def _with_retries(
        self,
        path: str,
        body: Mapping[str, Any] | None,
        seconds: float,
        read: Callable[[httpx2.Response, _Deadline, float], Awaitable[_T]],
        is_patient: bool = True,
    ) -> _T:
        first_try = time.monotonic()
        for retries in count():
            self.progress.check()
            request = self._loop.start_task_soon(self._exchange, path, body, seconds, read)
            try:
                while wait([request], 0.1).not_done:
                    self.progress.check()
                answer: _T = request.result()
                return answer
            except ServerRefusalError as refusal:
                refusal.args, refusal.key_variable = (self.without_key(str(refusal)),), self._key_variable
                pause = self._pause_after(refusal, retries)
                if pause is None or not is_patient:
                    raise
                first_try = time.monotonic() + pause
                if pause >= _PAUSE_WORTH_TELLING_SECONDS:
                    self.progress.tell(f"{self.root} answered HTTP {refusal.status}. Waiting {describe_time(pause)}.")
            except httpx2.RequestError as error:
                if isinstance(error, httpx2.ReadError) and (size := len(json.dumps(body))) > _LARGE_REQUEST_BYTES:
                    message = f"{self.root} hung up on a request of {size:,} bytes. It may limit their size."
                    raise FaultError(message, case_only=True) from None
                pause = 0.25 * 2**retries
                if self._own_engine or time.monotonic() + pause - first_try > _RECONNECT_WITHIN_SECONDS:
                    reason = self.without_key(cause_of(error))
                    message = f"{self.root} does not answer ({reason}). Check that it is running."
                    raise FaultError(message, outage=None if self._own_engine else "sure") from None
            finally:
                request.cancel()
            self.progress.sleep(pause)
        raise AssertionError

    async def _exchange(
        self,
        path: str,
        body: Mapping[str, Any] | None,
        seconds: float,
        read: Callable[[httpx2.Response, _Deadline, float], Awaitable[_T]],
    ) -> _T:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        deadline, started = _Deadline(seconds), time.monotonic()
        with deadline.scope:
            sending = self._http.stream(method, self.root + path, content=content, extensions={"trace": _probe_peer})
            async with sending as response:
                try:
                    if response.status_code == 200:
                        return await read(response, deadline, started)
                    said = await self._whole_body(response)
                except httpx2.RequestError as error:
                    message = f"{self.root} broke off its reply: {cause_of(error)}."
                    raise FaultError(message, case_only=True, outage="possible") from None
                if response.is_redirect:
                    said = f"moved to {response.headers.get('location', 'another address').partition('?')[0]}"
                raise ServerRefusalError(response.status_code, _page_in(said) or said, _retry_after(response))
        what, remedy = f"made no progress for {deadline.seconds:,.0f} s", "Check that it is working."
        if deadline.scope.deadline == deadline.latest:
            what = f"was still writing one reply after {describe_time(deadline.latest - deadline.began)}"
        if deadline.seconds == self._settings.stall_seconds:
            remedy = "If it is only slow, raise LABBENCH_STALL_SECONDS."
        elif deadline.seconds >= self._settings.prefill_seconds:
            remedy = "If it is only slow, raise LABBENCH_PREFILL_SECONDS."
        raise FaultError(f"{self.root} {what}. {remedy}", case_only=not self._own_engine)

    async def _read_reply(
        self,
        response: httpx2.Response,
        deadline: _Deadline,
        started: float,
        *,
        tokens: int,
        new_assembly: Callable[[float], Assembly],
        translate: Callable[[Any], Any],
    ) -> Reply:
        assembly, stream, is_done = new_assembly(_MOST_PIECES_PER_TOKEN * (tokens + 8)), EventStream(), False
        if not self._own_engine:  # a stream that only drips never stalls
            deadline.latest = deadline.scope.deadline + self._settings.stall_seconds * tokens / _TOKENS_IN_A_STALL
        try:
            if re.search(r"[/+]json\b", response.headers.get("content-type", "")):
                assembly.add(translate(await self._whole_body(response)))
            else:
                is_done = await self._read_stream(
                    response, stream, lambda c: assembly.add(translate(c)), assembly, deadline
                )
        except (httpx2.RequestError, anyio.get_cancelled_exc_class()):
            # A reply that has its end lacks at most its counts.
            if not assembly.finish_reason:
                raise
        if not assembly.finish_reason:
            assembly.end_if_looping()
        if assembly.finish_reason or (is_done and assembly.characters):
            return assembly.reply(time.monotonic() - started)
        if other := self.without_key(stream.other_text.decode(errors="replace")):
            said = quoted(_page_in(other) or other[:200])
            message = f"{self.root} sent no chat reply, but {said}. Check the base URL, and any proxy or sign-in page."
            raise FaultError(message, case_only=True, outage="possible")
        message = f"{self.root} ended its stream before the reply was finished."
        raise FaultError(message, case_only=True, outage="possible")

    async def _read_stream(
        self,
        response: httpx2.Response,
        stream: EventStream,
        add: Callable[[Any], bool],
        assembly: Assembly,
        deadline: _Deadline,
    ) -> bool:
        """Whether the stream said that it was done. It is read to its very end, or its connection would be lost."""
        is_done, patience, pieces = False, deadline.seconds, response.aiter_bytes()
        while assembly.finish_reason != TOO_LONG:
            piece = await anext(pieces, None)
            for data, is_error in stream.feed(b"\n" if piece is None else piece):
                if is_error:
                    raise ServerRefusalError(200, self._parsed(data))
                if data == b"[DONE]":
                    is_done = True
                    deadline.allow(1)
                elif not is_done and add(self._parsed(data)):
                    deadline.allow(self._settings.stall_seconds if assembly.characters else patience)
            if piece is None:
                break
        return is_done

    async def _whole_body(self, response: httpx2.Response) -> Any:
        body = bytearray()
        async for piece in response.aiter_bytes():
            body += piece
            if len(body) >= _MAX_BODY_BYTES:
                break
        return self._parsed(bytes(body))

    def _parsed(self, data: bytes) -> Any:
        """The key goes first, before any message can quote a part of it."""
        is_secret = self._key and len(self._key) >= _SHORTEST_SECRET
        return parse_json(data.replace(self._key.encode(), b"[key]") if self._key and is_secret else data)

    def _pause_after(self, refusal: ServerRefusalError, retries: int) -> float | None:
        most = _RETRIES_WHEN_LIMITED if refusal.status == 429 else _RETRIES
        if self._own_engine or retries >= most or refusal.is_in_stream or not refusal.may_pass:
            return None
        pause: float = 0.5 * 2**retries if refusal.retry_after is None else refusal.retry_after
        return pause if pause <= self.progress.longest_pause_seconds else None


def cause_of(error: BaseException) -> str:
    """The innermost one, since httpx2 says only that all attempts failed."""
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
    is_network = isinstance(inner, Exception) and type(inner).__module__.startswith(("httpcore", "builtins", "socket"))
    return cause_of(inner) if inner and is_network and str(inner) else str(error) or type(error).__name__


async def _probe_peer(event: str, about: dict[str, Any]) -> None:
    if event.endswith("connect_tcp.complete"):
        for option in _DEAD_PEER_OPTIONS:
            about["return_value"].get_extra_info("socket").setsockopt(*option)


def _page_in(said: Any) -> str | None:
    """In a few words, if it is HTML."""
    if not (isinstance(said, str) and re.search(r"<(!doctype|html|head|body)\b", said[:2000], re.IGNORECASE)):
        return None
    title = re.search(r"<title>([^<]{1,200})", said, re.IGNORECASE)
    return "an HTML page" + (f" with the title {title[1].strip()}" if title else "")


def _retry_after(response: httpx2.Response) -> float | None:
    header = response.headers.get("retry-after", "")
    try:
        return min(max(0.0, float(header)), _LONGEST_RETRY_AFTER_SECONDS)
    except ValueError:
        pass
    try:
        seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        return min(max(0.0, seconds), _LONGEST_RETRY_AFTER_SECONDS)
    except (ValueError, TypeError):
        return None
