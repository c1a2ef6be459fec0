"""The one HTTP client for every engine: streaming, deadlines, and retries while no reply has arrived."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, Self, TypeVar

from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.engines.limits import is_context_refusal
from labbench.engines.reply import TOO_LONG, Assembly, Reply, ServerRefusalError, events, parse_json
from labbench.engines.watchdog import Watchdog
from labbench.engines.wire import Response, Wire, WireError

_T = TypeVar("_T")

_RECONNECT_WITHIN_SECONDS = 3
_RETRIES = {429: 7, 500: 4}  # with pauses that double from half a second: a minute, and 7.5 s
_LONGEST_PAUSE_SECONDS = 600
_SLOWEST_READING_BYTES_PER_SECOND = 40  # about 10 tokens
_MAX_BODY_BYTES = 64 * 1024 * 1024


class Client:
    def __init__(
        self, root: str, key: str | None, settings: Settings, progress: Progress, *, own_engine: bool, loopback: bool
    ) -> None:
        """Our own engine is never retried, since its faults are not passing ones."""
        self.root = root
        self._key = key
        self._settings = settings
        self._progress = progress
        self._own_engine = own_engine
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        # llama-server can drop a connection that is reused right after a stream.
        self._wire = Wire(root, headers, lambda new: self._watchdog.watch(new), reuse=not own_engine, loopback=loopback)
        self._watchdog = Watchdog(progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.close()
        self._wire.close()

    def json(self, path: str, body: Mapping[str, Any] | None = None, *, seconds: float = 60) -> Any:
        return self._exchange(path, body, seconds, lambda response, _: _whole_body(response))

    def chat(self, path: str, body: Mapping[str, Any]) -> Reply:
        """Only the wait for the first token grows with the prompt. After it, a silent stream has stalled."""
        reading = sum(len(str(message["content"])) for message in body["messages"]) / _SLOWEST_READING_BYTES_PER_SECOND
        return self._exchange(path, body, self._settings.prefill_seconds + reading, self._read_reply)

    def forward(self, path: str, body: Mapping[str, Any]) -> AbstractContextManager[Response]:
        """Another program's request, whose answer and whose retries are that program's business."""
        seconds = self._settings.prefill_seconds + self._settings.stall_seconds
        return self._wire.request(path, json.dumps(body).encode(), silence_seconds=seconds)

    def _exchange(
        self, path: str, body: Mapping[str, Any] | None, seconds: float, read: Callable[[Response, float], _T]
    ) -> _T:
        content = None if body is None else json.dumps(body).encode()
        first_try = time.monotonic()
        for retries in count():
            self._progress.check()
            self._watchdog.allow(seconds)
            started, response = time.monotonic(), None
            try:
                with self._wire.request(path, content) as response:
                    if response.status == 200:
                        return read(response, started)
                    raise ServerRefusalError(response.status, _whole_body(response))
            except ServerRefusalError as refusal:
                refusal.args = (self.without_key(str(refusal)),)
                pause = self._pause_after(refusal, response, retries)
                if pause is None:
                    raise
                first_try = time.monotonic() + pause
            except WireError as error:
                self._raise_if_we_hung_up()
                if response is not None:
                    raise FaultError(f"{self.root} broke off its reply: {error}.", case_only=True) from None
                pause = 0.25 * 2**retries
                if self._own_engine or time.monotonic() + pause - first_try > _RECONNECT_WITHIN_SECONDS:
                    reason = self.without_key(str(error))
                    raise FaultError(f"{self.root} does not answer ({reason}). Check that it is running.") from None
            finally:
                self._watchdog.rest()
            self._progress.sleep(pause)
        raise AssertionError

    def _read_reply(self, response: Response, started: float) -> Reply:
        assembly, ended = Assembly(), False
        if "json" in response.header("content-type"):
            assembly.add(_whole_body(response))
        else:
            ended = self._read_stream(response, assembly)
        if not assembly.finish_reason:
            self._raise_if_we_hung_up()
        if assembly.finish_reason in ("error", "abort") or not (
            assembly.finish_reason or (ended and assembly.characters)
        ):
            raise FaultError(f"{self.root} ended its stream before the reply was finished.", case_only=True)
        return assembly.reply(time.monotonic() - started)

    def _read_stream(self, response: Response, assembly: Assembly) -> bool:
        """Whether the stream said that it was done."""
        done, patience = False, self._watchdog.allowed_seconds
        try:
            # Read to the very end, or the connection could not be used again.
            for data in events(response.pieces()):
                if data == b"[DONE]":
                    done = True
                    self._watchdog.allow(1)
                elif not done and assembly.add(parse_json(data)):
                    self._watchdog.allow(self._settings.stall_seconds if assembly.characters else patience)
                if assembly.finish_reason == TOO_LONG:
                    break
        except WireError:
            # A reply that has its end lacks at most its counts.
            if not assembly.finish_reason:
                raise
        return done

    def _raise_if_we_hung_up(self) -> None:
        self._progress.check()
        if self._watchdog.expired:
            seconds, remedy = self._watchdog.allowed_seconds, "Check that it is working."
            if seconds == self._settings.stall_seconds:
                remedy = "If it is only slow, raise LABBENCH_STALL_SECONDS."
            elif seconds >= self._settings.prefill_seconds:
                remedy = "If it is only slow, raise LABBENCH_PREFILL_SECONDS."
            raise FaultError(
                f"{self.root} made no progress for {seconds:,.0f} s. {remedy}",
                case_only=not self._own_engine,
            ) from None

    def _pause_after(self, refusal: ServerRefusalError, response: Response | None, retries: int) -> float | None:
        status = 500 if refusal.status >= 500 and refusal.status != 501 else refusal.status
        if self._own_engine or response is None or retries >= _RETRIES.get(status, 0) or is_context_refusal(refusal):
            return None
        asked = _retry_after(response.header("retry-after"))
        pause: float = 0.5 * 2**retries if asked is None else asked
        return pause if pause <= _LONGEST_PAUSE_SECONDS else None

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _whole_body(response: Response) -> Any:
    body = bytearray()
    for piece in response.pieces():
        body += piece
        if len(body) >= _MAX_BODY_BYTES:
            break
    return parse_json(bytes(body))


def _retry_after(header: str) -> float | None:
    try:
        return max(0.0, float(header))
    except ValueError:
        pass
    try:
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
