"""The daemon's log: one JSON object a line, on stderr."""

import json
import logging
from collections.abc import Callable
from datetime import UTC, datetime

from labbench.base.errors import explain

_log = logging.getLogger(__name__)

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _BUILT_IN},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    # Libraries stay quiet: at lower levels they log URLs, and a webhook's is a secret.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    logging.getLogger("procrastinate").setLevel(logging.CRITICAL)  # its failures come back to us as errors
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    logging.getLogger("labbench").setLevel(logging.INFO)
    logging.raiseExceptions = False  # the log may be on the disk that is full


def log_failure(error: Exception) -> None:
    if explained := explain(error):
        _log.error(explained[0])
    else:
        _log.error("unexpected error", exc_info=error)


def logging_failures(chore: Callable[[], None]) -> Callable[[], None]:
    def guarded() -> None:
        try:
            chore()
        except Exception as error:
            log_failure(error)

    return guarded
