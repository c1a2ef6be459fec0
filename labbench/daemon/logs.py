"""The daemon's log: one JSON object a line, on stderr.

More people read a log than the lab, so it leaves out what a server or an engine said, which may repeat a prompt.
"""

import json
import logging
from collections.abc import Callable
from datetime import UTC, datetime
from traceback import format_tb

from labbench.base.errors import explain
from labbench.base.text import before_quotations
from labbench.engines.refusals import ServerRefusalError

_log = logging.getLogger(__name__)

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": _our_words(record.getMessage()),
            **{name: _our_words(value) for name, value in vars(record).items() if name not in _BUILT_IN},
        }
        if record.exc_info:
            line["traceback"] = "Traceback (most recent call last):\n" + _traceback_of(record.exc_info[1])
        return json.dumps(line, default=str)


def _our_words(value: object) -> object:
    return before_quotations(value) if isinstance(value, str) else value


def _traceback_of(error: BaseException | None) -> str:
    if error is None:
        return ""
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    said = "" if isinstance(error, ServerRefusalError) else before_quotations(str(error))
    return "".join([_traceback_of(earlier), *format_tb(error.__traceback__), f"{type(error).__name__}: {said}\n"])


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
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
