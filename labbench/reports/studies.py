"""Report a study's result and each arm's tasks. It is worked out in one way, whichever arm does better."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from statistics import median
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, jobs, models, runs, studies
from db.jobs import Job
from db.runs import Run
from editions import Edition
from families.kinds import repository
from judges import Outcome
from labbench.base.hashes import sha256
from labbench.base.statistics import wilson_interval
from labbench.base.tariff import Tariff
from labbench.base.text import Printable
from labbench.reports.costs import money_for, ratio, spent_on, summed
from labbench.reports.pairing import Paired, pair
from labbench.reports.scores import Interval
from labbench.runs.attempts import Assignment, Attempt, assignments_of, attempts_in
from labbench.runs.run_kinds import Arm


class TaskResult(BaseModel):
    id: str
    outcome: Outcome | None
    """None while the patch waits for its verdict."""
    reason: Printable
    has_patch: bool
    exit_status: int | None
    stopped_at: str | None
    """The limit that ended it."""
    wall_seconds: float
    """Time in tools included."""
    input_tokens: int | None
    output_tokens: int | None
    turns: int | None
    cost: float | None
    usage_missing: bool


class ArmFigures(BaseModel):
    arm: str
    run: str | None
    model: str
    agent: str | None
    """None for labbench's own tool loop."""
    finished: int
    judged: int
    resolved: int
    resolved_ids: list[str]
    resolved_rate: float | None
    """Of all locked tasks, from 0 to 1. Like all figures below, null until both arms have all verdicts."""
    interval: Interval | None
    stopped_at_a_limit: int
    harness_errors: int
    usage_missing: int
    cost_missing: int
    currency: str | None
    total_cost: float | None
    cost_per_resolved: float | None
    """Null if any task's cost is missing."""
    cost_per_resolved_at_least: float | None
    """Then, from the costs that were reported."""
    median_input_tokens: float | None
    median_output_tokens: float | None
    median_turns: float | None
    median_wall_seconds: float | None


class ArmResult(ArmFigures):
    versions: str | None
    job_state: str
    tasks: list[TaskResult]


class StudyAmendment(BaseModel):
    amendment: int
    reason: str
    created_at: datetime
    key_hash: str


class StudyFacts(BaseModel):
    study: str
    state: Literal["frozen", "unfinished", "awaiting_harness", "complete"]
    varies: str | None
    n_tasks: int
    protocol_sha256: str
    tasks_lock_sha256: str
    edition_hash: str
    amendments: list[StudyAmendment]
    voided_runs: list[str]
    smoke_runs: list[str]
    paired: Paired | None
    """What the second arm corrects and breaks, against the first."""


class StudyResult(StudyFacts):
    arms: list[ArmResult]


def study_result(connection: Connection, edition: Edition, tariff: Tariff) -> StudyResult:
    tasks, files = locked_tasks(connection, edition), studies.files_of(connection, edition)
    counted = arm_jobs(connection, edition)
    done = [task_results(connection, edition, job, tasks, tariff) for _, job in counted]
    # Figures over the tasks so far would invite stopping when they look good.
    is_complete = bool(done) and all(
        sum(result.outcome is not None for result in results) == len(tasks) for results in done
    )
    arms = [
        _arm_result(arm, job, jobs.standing_run(connection, job), results, tariff, is_complete=is_complete)
        for (arm, job), results in zip(counted, done, strict=True)
    ]
    state: Literal["frozen", "unfinished", "awaiting_harness", "complete"] = "frozen"
    if is_complete:
        state = "complete"
    elif arms:
        awaits = repository.findings_of(tasks[0].case) is not None and all(arm.finished == len(tasks) for arm in arms)
        state = "awaiting_harness" if awaits else "unfinished"
    rights = [{task.case.id: int(task.case.id in arm.resolved_ids) for task in tasks} for arm in arms]
    every_run = runs.listed(connection, "study", edition_id=edition.id)
    smoke_runs = [run.name for run in every_run if Arm.model_validate(run.variation).smoke]
    return StudyResult(
        study=edition.name,
        state=state,
        varies=counted[0][0].varies if counted else None,
        n_tasks=len(tasks),
        protocol_sha256=sha256(files.protocol),
        tasks_lock_sha256=sha256(files.lock),
        edition_hash=edition.content_hash,
        amendments=[StudyAmendment(**row._asdict()) for row in editions.amendments(connection, edition)[1:]],
        voided_runs=[run.name for run in every_run if run.void_reason and run.name not in smoke_runs],
        smoke_runs=smoke_runs,
        paired=pair(*rights) if state == "complete" else None,
        arms=arms,
    )


def locked_tasks(connection: Connection, edition: Edition) -> list[Assignment]:
    return list(assignments_of(editions.content(connection, edition)))


def finished_attempt(connection: Connection, run: Run, task: Assignment) -> tuple[Attempt, list[Any]] | None:
    """Give the finished attempt with its replies."""
    replies = runs.replies(connection, run, task.slot)
    attempt = next((attempt for attempt in attempts_in(task, replies) if attempt.is_complete), None)
    return (attempt, [reply for reply in replies if reply.attempt == attempt.number]) if attempt else None


def task_results(
    connection: Connection, edition: Edition, job: Job, tasks: Sequence[Assignment], tariff: Tariff
) -> list[TaskResult]:
    """Give the results of the tasks that the job has finished."""
    if (run := jobs.standing_run(connection, job)) is None:
        return []
    verdicts = runs.verdicts(connection, run, edition.amendment)
    prices = models.prices_of(connection, [run.model_hash])[run.model_hash]
    attempts = ((task, finished_attempt(connection, run, task)) for task in tasks)
    return [
        _task_result(task, *finished, verdicts.get(task.slot), prices, tariff)
        for task, finished in attempts
        if finished
    ]


def _arm_result(
    arm: Arm, job: Job, run: Run | None, done: list[TaskResult], tariff: Tariff, *, is_complete: bool
) -> ArmResult:
    resolved = [task.id for task in done if task.outcome is Outcome.CORRECT]
    judged, whole = sum(task.outcome is not None for task in done), done if is_complete else []
    total = summed(task.cost for task in whole) if whole else None
    known = [task.cost for task in whole if task.cost is not None]
    low, high = wilson_interval(len(resolved) / len(whole), len(whole)) if whole else (0, 0)
    return ArmResult(
        arm=arm.name,
        run=run and run.name,
        model=job.model_name,
        agent=arm.agent and arm.agent.name,
        versions=run and run.engine_build,
        job_state=job.state,
        finished=len(done),
        judged=judged,
        resolved=len(resolved),
        resolved_ids=resolved,
        resolved_rate=len(resolved) / len(whole) if whole else None,
        interval=Interval(low=100 * low, high=100 * high) if whole else None,
        stopped_at_a_limit=sum(task.stopped_at is not None for task in done),
        harness_errors=sum(task.reason == repository.harness_reason("error") for task in done),
        usage_missing=sum(task.usage_missing for task in done),
        cost_missing=sum(task.cost is None for task in done),
        currency="USD" if arm.agent else tariff.currency,
        total_cost=ratio(total, 1),
        cost_per_resolved=ratio(total, len(resolved)),
        cost_per_resolved_at_least=ratio(sum(known), len(resolved)) if known and total is None else None,
        **{
            f"median_{name}": _median(getattr(task, name) for task in whole)
            for name in ("input_tokens", "output_tokens", "turns", "wall_seconds")
        },
        tasks=done,
    )


def _task_result(
    task: Assignment,
    attempt: Attempt,
    replies: Sequence[Any],
    verdict: Any,
    prices: Mapping[str, float],
    tariff: Tariff,
) -> TaskResult:
    # A prompt that was refused as too long has no figures, and needs none.
    answered = [reply for reply in replies if reply.finish_reason != "refused"]
    spent = spent_on(answered)
    last = attempt.answers[-1]
    if agent := replies[0].reported.get("agent"):
        ending = {"exit_status": agent["exit_status"], "stopped_at": agent["stopped_at"]}
        ending |= {"turns": agent["usage"]["turns"], "cost": agent["usage"]["cost_usd"]}
    else:
        limits = {
            "the context": last.out_of_context,
            "the output budget": last.cut_off,
            "the turn limit": last.tool_calls,
        }
        ending = {"exit_status": None, "stopped_at": next((name for name, met in limits.items() if met), None)}
        ending |= {"turns": len(replies), "cost": ratio(money_for(spent, prices, tariff), 1)}
    return TaskResult(
        id=task.case.id,
        outcome=verdict and verdict.outcome,
        reason=verdict.reason if verdict else "no verdict yet",
        has_patch=bool(repository.patch_in(attempt.answers)),
        wall_seconds=round(sum(reply.wall_seconds + (reply.tool_seconds or 0) for reply in replies), 3),
        input_tokens=spent.prompt_tokens,
        output_tokens=spent.completion_tokens,
        usage_missing=spent.prompt_tokens is None or spent.completion_tokens is None,
        **ending,
    )


def _median(figures: Iterable[float | None]) -> float | None:
    """Take the median of the tasks that have the figure."""
    known = [figure for figure in figures if figure is not None]
    return ratio(median(known), 1) if known else None


def arm_jobs(connection: Connection, edition: Edition, *, smoke: bool = False) -> list[tuple[Arm, Job]]:
    arms = [(Arm.model_validate(job.variation), job) for job in jobs.of_edition(connection, edition.id)]
    return sorted((pair for pair in arms if bool(pair[0].smoke) == smoke), key=lambda pair: pair[0].position)
