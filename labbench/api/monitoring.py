"""These routes give the daemon's health and Prometheus metrics to the machines that watch it."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from pydantic import BaseModel

from hardware import MIB
from labbench.actions import overview
from labbench.api.problems import RESPONSES
from labbench.api.requests import TheLab

public = APIRouter(tags=["monitoring"])
guarded = APIRouter(tags=["monitoring"])


class Health(BaseModel):
    status: Literal["ok"]


@public.get("/healthz", responses={503: RESPONSES["503"]})
def get_health(lab: TheLab, request: Request) -> Health:
    """Say whether the worker is alive and the database answers. It needs no token, so it gives no detail."""
    if not overview.does_database_answer(lab):
        raise HTTPException(503, "The database does not answer.")
    if not request.app.state.is_working():
        raise HTTPException(503, "The worker has stopped.")
    return Health(status="ok")


@guarded.get("/metrics", response_class=PlainTextResponse)
def get_metrics(lab: TheLab) -> PlainTextResponse:
    """Get the queue, the jobs' progress and the device's free memory, for Prometheus."""
    # Read afresh from the database, so that the figures survive a restart and include `labbench run`.
    registry = CollectorRegistry()

    def gauge(name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"labbench_{name}", text, labels, registry=registry)

    load = overview.get_load(lab)
    gauge("queue_paused", "1 while the queue is paused").set(load.is_paused)
    by_state = gauge("jobs", "Jobs in each state", "state")
    for state, count in load.jobs_by_state.items():
        by_state.labels(state).set(count)
    gauge("device_free_bytes", "Free memory on the device").set(round(lab.device.free_mib() * MIB))
    labels = ("model", "edition", "phase", "job")
    of_job = {
        "done": (gauge("job_steps_done", "Cases or bytes done in a job's phase", *labels), 1),
        "total": (gauge("job_steps", "Cases or bytes in a job's phase", *labels), 1),
        "memory_mib": (gauge("job_memory_bytes", "Memory that a job's engine holds", *labels), MIB),
        "budget_mib": (gauge("job_budget_bytes", "A job's memory budget", *labels), MIB),
    }
    for job in load.active:
        if job.progress is None:
            continue
        for key, (metric, scale) in of_job.items():
            value = getattr(job.progress, key)
            if value is not None:
                metric.labels(job.model, job.edition, job.progress.phase, job.id).set(value * scale)
    return PlainTextResponse(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
