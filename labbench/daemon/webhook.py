"""Tell the operator's webhook of each ended job and broken promise: at least once, also across a restart."""

import html
import logging
import time
from datetime import UTC, datetime, timedelta

import httpx2
from pydantic_core import to_jsonable_python

from db import alarms, editions, jobs
from db.jobs import Job
from labbench.base.errors import BadInputError
from labbench.base.text import before_quotations, spelled_out
from labbench.lab import Lab
from labbench.reports.audits import Alarm, alarm_record
from labbench.reports.records import job_record
from labbench.reports.results import report
from labbench.reports.trends import withdrawn_results
from labbench.views.audit import alarm_text
from labbench.views.drift import withdrawal_text

_log = logging.getLogger(__name__)

_STALE_AFTER = timedelta(days=1)
_LONGEST_PAUSE_SECONDS = 600


class Webhook:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._url = lab.settings.webhook_url.get_secret_value() if lab.settings.webhook_url else None
        if self._url and not self._url.startswith(("http://", "https://")):
            raise BadInputError("The setting webhook_url must start with http:// or https://.")
        self._pause = 1
        self._not_before = 0.0

    def announce(self) -> None:
        if time.monotonic() < self._not_before:
            return
        with self._lab.db.read() as connection:
            ended = jobs.unannounced(connection)
            raised = [alarm for alarm in alarms.listed(connection) if not alarm.announced_at]
        # An alarm is news however long the daemon was away.
        for alarm in raised:
            if self._url and not self._deliver(self._url, _alarm_body(alarm_record(alarm)), {"alarm": alarm.id}):
                return
            with self._lab.db.write() as connection:
                alarms.mark_announced(connection, alarm)
        for job in ended:
            is_news = job.finished_at and datetime.now(UTC) - job.finished_at < _STALE_AFTER
            if self._url and is_news and not self._deliver(self._url, self._job_body(job), {"job": job.id}):
                return
            with self._lab.db.write() as connection:
                jobs.mark_announced(connection, job)

    def _job_body(self, job: Job) -> dict[str, object]:
        with self._lab.db.read() as connection:
            # The other kinds number their runs apart.
            only = [job.run_id] if job.run_id and job.kind == "official" else []
            edition = editions.get(connection, job.edition_id)
            results = report(connection, edition, self._lab.tariff, only=only).results
            lowered = withdrawn_results(connection, edition.base or edition.name, self._lab.tariff) if results else []
        withdrawn = [result for result in lowered if result.about.model_hash == job.model_hash]
        verdicts = "; ".join(f"{result.about.family}: {result.scoring.verdict.replace('_', ' ')}" for result in results)
        # Chat services show `text` and ignore the rest.
        record = job_record(job)
        if job.message:
            record.message = f"{before_quotations(job.message)} `labbench jobs` says more."
        subject = f"{job.model_name} on {job.edition_name}" + (f" ({record.purpose})" if record.purpose else "")
        lines = [f"{subject} is {job.state}. {record.message or verdicts}".strip()]
        lines += [f"{result.about.run} on {result.about.family}: {withdrawal_text(result)}" for result in withdrawn]
        text = "\n".join(map(_inert, lines))
        return {"event": f"job.{job.state}", "text": text, "job": record, "results": results, "withdrawn": withdrawn}

    def _deliver(self, url: str, body: dict[str, object], logged: dict[str, object]) -> bool:
        try:
            response = httpx2.post(url, json=to_jsonable_python(body), timeout=10)
            problem = None if response.is_success else f"HTTP {response.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            problem = type(error).__name__  # the message would hold the URL
        if problem:
            _log.warning("webhook failed", extra=logged | {"reason": problem})
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
            self._not_before = time.monotonic() + self._pause
            return False
        self._pause = 1
        return True


def _alarm_body(alarm: Alarm) -> dict[str, object]:
    text = _inert(f"{alarm.run} on {alarm.family}. {alarm_text(alarm)}")
    return {"event": "promise.broken", "text": text, "alarm": alarm}


def _inert(text: str) -> str:
    """Chat services act on <!channel> and @everyone."""
    return html.escape(spelled_out(text), quote=False).replace("@", "@\u200b")
