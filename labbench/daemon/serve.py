"""The daemon: the API, one worker and the timers, in one process; or only the API, or only the worker."""

import logging
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from types import FrameType
from urllib.parse import quote

import uvicorn
from apscheduler.schedulers.background import BackgroundScheduler

from families.remedies import Option
from labbench.actions.forgetting import CacheKeeper
from labbench.api.app import create_app
from labbench.base.errors import BadInputError
from labbench.base.expiry import expire_uploads
from labbench.base.progress import Progress
from labbench.daemon.local_worker import LocalWorker
from labbench.daemon.logs import log_as_json, logging_failures
from labbench.daemon.postgres_worker import PostgresWorker
from labbench.daemon.webhook import Webhook
from labbench.lab import Lab
from labbench.queue.firings import note_due

_log = logging.getLogger(__name__)

_TICK_SECONDS = 2


class Daemon:
    def __init__(self, lab: Lab, host: str, port: int) -> None:
        self._lab = lab
        self._webhook = Webhook(lab)
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise BadInputError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another port.", Option("port", "N")
            ) from None
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        # asyncio sets this only on its own sockets. Without it, each answer waits 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}"
        # A fragment is never sent, so the token reaches no log on the way.
        self.sign_in_link = f"{self.url}/#token={quote(lab.token, safe='')}"

    def run(self, *, works: bool = True) -> None:
        """Until SIGTERM or Ctrl-C. The job in hand goes back in the queue."""
        log_as_json()
        worker, requests = _worker_for(self._lab) if works else None, Progress()

        def stop() -> None:
            if worker:
                worker.stop()
            requests.stop("The daemon is stopping.")

        app = create_app(self._lab, requests, is_working=worker.is_working if worker else lambda: not requests.stopping)
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)
        _log.info("started", extra={"url": self.url})
        with _in_the_background(self._lab, worker, self._webhook.announce):
            try:
                _Server(config, stop).run([self._socket])
            finally:
                stop()


def run_worker(lab: Lab) -> None:
    """Until SIGTERM or Ctrl-C. The webhook is left to the daemon with the API, so that only that one needs its URL."""
    log_as_json()
    worker = _worker_for(lab)
    _log.info("started", extra={"machine": lab.machine_name, "device": lab.device.id})
    with _in_the_background(lab, worker), suppress(KeyboardInterrupt):
        while worker.is_alive():
            time.sleep(1)


def _worker_for(lab: Lab) -> LocalWorker:
    if lab.db.file:
        return LocalWorker(lab)
    return PostgresWorker(lab)


@contextmanager
def _in_the_background(lab: Lab, worker: LocalWorker | None, *chores: Callable[[], None]) -> Iterator[None]:
    timers = BackgroundScheduler(timezone=UTC)
    tidying = (lambda: expire_uploads(lab.settings.home), CacheKeeper(lab).clear_if_due)
    for chore in (lambda: note_due(lab, datetime.now(UTC)), *tidying, *chores):
        timers.add_job(logging_failures(chore), "interval", seconds=_TICK_SECONDS, next_run_time=datetime.now(UTC))
    if worker:
        worker.start()
    timers.start()
    try:
        yield
    finally:
        timers.shutdown(wait=False)
        if worker:
            worker.stop()
            worker.join(15)
        _log.info("stopped")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stop: Callable[[], None]) -> None:
        super().__init__(config)
        self._stop = stop

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn's own handler raises the signal again afterwards, which would make a clean stop look like a failure.
        self.should_exit = True
        self._stop()
