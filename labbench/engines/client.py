"""The one HTTP client for every engine: streaming, deadlines, and retries while no reply has arrived.

Requests run on an event loop in a thread of its own. So each has its own deadline, any can be cancelled at once, and
several threads can each have one in flight.
"""

import json
import socket
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import wait
from contextlib import AbstractContextManager, ExitStack
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, Self, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal

from labbench import __version__
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.engines.limits import is_context_refusal
from labbench.engines.reply import TOO_LONG, Assembly, EventStream, Reply, ServerRefusalError, parse_json

_T = TypeVar("_T")

_CONNECT_SECONDS = 5
_RECONNECT_WITHIN_SECONDS = 3
_RETRIES = {429: 7, 500: 4}  # with pauses that double from half a second: a minute, and 7.5 s
_LONGEST_PAUSE_SECONDS = 600
_SLOWEST_READING_BYTES_PER_SECOND = 40  # about 10 tokens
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
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        self.seconds, self.scope.deadline = seconds, anyio.current_time() + seconds


class Client:
    def __init__(
        self, root: str, key: str | None, settings: Settings, progress: Progress, *, own_engine: bool, loopback: bool
    ) -> None:
        """Our own engine is never retried, since its faults are not passing ones. Loopback never goes by a proxy."""
        self.root = root
        self._key = key
        self._settings = settings
        self._progress = progress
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

    def json(self, path: str, body: Mapping[str, Any] | None = None, *, seconds: float = 60) -> Any:
        return self._with_retries(path, body, seconds, lambda response, *_: _whole_body(response))

    def chat(self, path: str, body: Mapping[str, Any]) -> Reply:
        """Only the wait for the first token grows with the prompt. After it, a silent stream has stalled."""
        reading = sum(len(str(message["content"])) for message in body["messages"]) / _SLOWEST_READING_BYTES_PER_SECOND
        return self._with_retries(path, body, self._settings.prefill_seconds + reading, self._read_reply)

    def forward(self, path: str, body: Mapping[str, Any]) -> AbstractContextManager[httpx2.Response]:
        """Another program's request, whose answer and whose retries are that program's business."""
        timeout = httpx2.Timeout(
            self._settings.prefill_seconds + self._settings.stall_seconds, connect=_CONNECT_SECONDS
        )
        return httpx2.stream("POST", self.root + path, content=json.dumps(body), timeout=timeout, **self._options)

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _with_retries(
        self,
        path: str,
        body: Mapping[str, Any] | None,
        seconds: float,
        read: Callable[[httpx2.Response, _Deadline, float], Awaitable[_T]],
    ) -> _T:
        first_try = time.monotonic()
        for retries in count():
            self._progress.check()
            request = self._loop.start_task_soon(self._exchange, path, body, seconds, read)
            try:
                while wait([request], 0.1).not_done:
                    self._progress.check()
                answer: _T = request.result()
                return answer
            except ServerRefusalError as refusal:
                refusal.args = (self.without_key(str(refusal)),)
                pause = self._pause_after(refusal, retries)
                if pause is None:
                    raise
                first_try = time.monotonic() + pause
            except httpx2.RequestError as error:
                if isinstance(error, httpx2.ReadError) and (size := len(json.dumps(body))) > _LARGE_REQUEST_BYTES:
                    message = f"{self.root} hung up on a request of {size:,} bytes. It may limit their size."
                    raise FaultError(message, case_only=True) from None
                pause = 0.25 * 2**retries
                if self._own_engine or time.monotonic() + pause - first_try > _RECONNECT_WITHIN_SECONDS:
                    reason = self.without_key(cause_of(error))
                    raise FaultError(f"{self.root} does not answer ({reason}). Check that it is running.") from None
            finally:
                request.cancel()
            self._progress.sleep(pause)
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
                    said = await _whole_body(response)
                except httpx2.RequestError as error:
                    raise FaultError(f"{self.root} broke off its reply: {cause_of(error)}.", case_only=True) from None
                raise ServerRefusalError(response.status_code, said, _retry_after(response))
        remedy = "Check that it is working."
        if deadline.seconds == self._settings.stall_seconds:
            remedy = "If it is only slow, raise LABBENCH_STALL_SECONDS."
        elif deadline.seconds >= self._settings.prefill_seconds:
            remedy = "If it is only slow, raise LABBENCH_PREFILL_SECONDS."
        raise FaultError(
            f"{self.root} made no progress for {deadline.seconds:,.0f} s. {remedy}", case_only=not self._own_engine
        )

    async def _read_reply(self, response: httpx2.Response, deadline: _Deadline, started: float) -> Reply:
        assembly, is_done = Assembly(), False
        try:
            if "json" in response.headers.get("content-type", ""):
                assembly.add(await _whole_body(response))
            else:
                is_done = await self._read_stream(response, assembly, deadline)
        except (httpx2.RequestError, anyio.get_cancelled_exc_class()):
            # A reply that has its end lacks at most its counts.
            if not assembly.finish_reason:
                raise
        if assembly.finish_reason in ("error", "abort") or not (
            assembly.finish_reason or (is_done and assembly.characters)
        ):
            raise FaultError(f"{self.root} ended its stream before the reply was finished.", case_only=True)
        return assembly.reply(time.monotonic() - started)

    async def _read_stream(self, response: httpx2.Response, assembly: Assembly, deadline: _Deadline) -> bool:
        """Whether the stream said that it was done. It is read to its very end, or its connection would be lost."""
        is_done, patience, stream, pieces = False, deadline.seconds, EventStream(), response.aiter_bytes()
        while assembly.finish_reason != TOO_LONG:
            piece = await anext(pieces, None)
            for data in stream.feed(b"\n" if piece is None else piece):
                if data == b"[DONE]":
                    is_done = True
                    deadline.allow(1)
                elif not is_done and assembly.add(parse_json(data)):
                    deadline.allow(self._settings.stall_seconds if assembly.characters else patience)
            if piece is None:
                break
        return is_done

    def _pause_after(self, refusal: ServerRefusalError, retries: int) -> float | None:
        status = 500 if refusal.status >= 500 and refusal.status != 501 else refusal.status
        if self._own_engine or retries >= _RETRIES.get(status, 0) or is_context_refusal(refusal):
            return None
        pause: float = 0.5 * 2**retries if refusal.retry_after is None else refusal.retry_after
        return pause if pause <= _LONGEST_PAUSE_SECONDS else None


def cause_of(error: BaseException) -> str:
    """The innermost one, since httpx2 says only that all attempts failed."""
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
    is_network = isinstance(inner, Exception) and type(inner).__module__.startswith(("httpcore", "builtins", "socket"))
    return cause_of(inner) if inner and is_network and str(inner) else str(error) or type(error).__name__


async def _probe_peer(event: str, about: dict[str, Any]) -> None:
    if event.endswith("connect_tcp.complete"):
        for option in _DEAD_PEER_OPTIONS:
            about["return_value"].get_extra_info("socket").setsockopt(*option)


async def _whole_body(response: httpx2.Response) -> Any:
    body = bytearray()
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) >= _MAX_BODY_BYTES:
            break
    return parse_json(bytes(body))


def _retry_after(response: httpx2.Response) -> float | None:
    header = response.headers.get("retry-after", "")
    try:
        return max(0.0, float(header))
    except ValueError:
        pass
    try:
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
