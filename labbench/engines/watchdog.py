"""End a blocked HTTP read from outside: on a stop request, a deadline, or a peer that has vanished."""

import socket
import threading
import time
from contextlib import suppress

from labbench.base.progress import Progress

# The kernel answers these probes even while the server is busy, so silence with live probes is only a long prefill.
_DEAD_PEER_OPTIONS = (
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 3),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 2),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 4),
    (socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 12_000),
)


class Watchdog:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._socket: socket.socket | None = None
        self._deadline: float | None = None
        self._closed = threading.Event()
        self.expired = False
        self.allowed_seconds = 0.0
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def allow(self, seconds: float) -> None:
        self.expired, self.allowed_seconds = False, seconds
        self._deadline = time.monotonic() + seconds

    def rest(self) -> None:
        self._deadline = None

    def close(self) -> None:
        self._closed.set()

    def watch(self, connected: socket.socket) -> None:
        self._socket = connected
        for option in _DEAD_PEER_OPTIONS:
            connected.setsockopt(*option)

    def _watch(self) -> None:
        while not self._closed.wait(0.25):
            deadline = self._deadline
            if deadline is not None and self._socket and (self._progress.stopping or time.monotonic() > deadline):
                self.expired = True
                with suppress(OSError):
                    # The plain method: a TLS socket's own would take its state away from the thread that reads it.
                    socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
