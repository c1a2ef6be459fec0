"""The run loop: serve the model, ask and store each case, stop the engine, judge what is left."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from sqlalchemy import Connection

from db import editions, jobs, models, runs
from db.jobs import Job
from db.runs import Run
from editions import Edition, outdated_judges
from families import Terms, for_each_case
from hardware import DeviceLock, heavy_work, processor_of
from judges import Outcome, SandboxError, Sandboxes
from labbench import __version__
from labbench.base.errors import BadInputError, FaultError, StoppedError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.runs.asker import Asker
from labbench.runs.attempts import Attempt, Judged, Task, is_ready, judge_attempts
from labbench.runs.served_model import serve
from labbench.runs.store import RunStore
from labbench.runs.variations import Arm, Diagnostic, Variation, variation_of, varied

_log = logging.getLogger(__name__)


def run_job(lab: Lab, job: Job, lock: DeviceLock | None, progress: Progress) -> None:
    """Returns when every case has a verdict. Called again after any failure, it carries on where that left off."""
    variation = variation_of(job.kind, job.variation)
    with lab.db.read() as connection:
        edition = editions.get(connection, job.edition_id)
        plan = varied(editions.content(connection, edition), variation)
        earlier = jobs.standing_run(connection, job)
        official = runs.named(connection, f"official-{(job.variation or {}).get('official_run_id')}")
        model = models.with_hash(connection, job.model_hash, job.model_name, job.source)
    require_same_judges(edition)
    store = RunStore(lab.db, earlier, edition, plan, progress) if earlier else None
    sandboxes = lab.sandboxes(progress)
    if store is None or store.to_ask():
        _check_toolchains(
            [task.terms for task in store.to_ask()] if store else [f.terms for f in plan.families], sandboxes, progress
        )
        serving = partial(serve, lab, model, job.machine, plan, lock, progress, earlier=earlier, like=official)
        if isinstance(variation, Arm):
            from labbench.runs.agents.arms import serve_arm

            service = serve_arm(variation, model, plan, serving, sandboxes, partial(_last_fault, lab, job.id))
        else:
            service = serving()
        with service as served:
            _require_one_change(official, variation, served.facts)
            store = RunStore(lab.db, _open_run(lab, job, earlier, served.facts, progress), edition, plan, progress)
            faults = Asker(store, served, sandboxes, progress).ask_all()
    else:
        faults = []
    with heavy_work(lab.settings.lock_dir) if store.unjudged() else nullcontext():
        faults += _judge_the_rest(store, sandboxes, progress)
    if faults:
        summary = f"{len(faults)} of {len(store.tasks)} cases faulted. The last: {faults[-1]}"
        if store.has_faulted_before() and isinstance(faults[-1], FaultError):
            summary += " If a server always refuses a case, reword or remove it, which makes a new edition."
        raise FaultError(summary, lasting=all(not isinstance(fault, FaultError) or fault.lasting for fault in faults))


def require_same_judges(edition: Edition) -> None:
    command = "study amend FILE" if edition.is_study else f"edition amend {edition.base or edition.name}"
    for frozen, current in outdated_judges(edition).items():
        raise BadInputError(
            f"{edition.name} was judged by {frozen}, and this labbench has {current}. Their verdicts must not share a "
            f"table. Judge its replies again, with no inference: labbench {command} --reason 'upgrade to {current}'"
        )


def _differences(run: Run, facts: dict[str, Any]) -> dict[str, tuple[object, object]]:
    """What was otherwise for the run than it is now, of the things that one run must not mix."""
    pairs: dict[str, tuple[object, object]] = {
        "engine build": (run.engine_build, facts["engine_build"]),
        "processor": (processor_of(run.hardware), processor_of(facts["hardware"])),
        "context": (run.context_tokens, facts["context_tokens"]),
        "settings in effect": (run.applied, facts["applied"]),
    }
    return {name: (then, now) for name, (then, now) in pairs.items() if then != now}


def _require_one_change(official: Run | None, variation: Variation | None, facts: dict[str, Any]) -> None:
    if not (official and isinstance(variation, Diagnostic)):
        return
    for name, (then, now) in _differences(official, facts).items():
        if name == "processor" or (name == "engine build" and variation.variable != "engine"):
            raise BadInputError(
                f"{official.name} ran on the {name} {then}, and this is {now}, so two things would differ. "
                f"Go back to that one, or void {official.name} and make the pass again."
            )


def _check_toolchains(to_ask: Sequence[Terms], sandboxes: Sandboxes, progress: Progress) -> None:
    """Before the model is loaded. One family's missing tool is no reason to lose the night for the others."""
    toolchains = {terms.toolchain for terms in to_ask}
    problems = []
    for toolchain in filter(None, toolchains):
        try:
            sandboxes.versions(toolchain)
        except SandboxError as error:
            problems.append(str(error))
    if problems and len(problems) == len(toolchains):
        raise FaultError(problems[0], lasting=True)
    for problem in set(problems):
        progress.warn(f"{problem} Until then, the replies that need it are stored and not judged.")
    if any(toolchains) and not problems and not sandboxes.is_confined:
        progress.warn("The sandbox cannot start, so model-written code will run without one. The run records it.")


def _open_run(lab: Lab, job: Job, earlier: Run | None, facts: dict[str, Any], progress: Progress) -> Run:
    changes = [
        f"{name} changed" + ("" if isinstance(now, dict) else f" from {then} to {now}")
        for name, (then, now) in (_differences(earlier, facts) if earlier else {}).items()
    ]
    with lab.db.write() as connection:
        if earlier and not changes:
            runs.add_note(connection, earlier, "resumed", "The run was resumed.")
            return earlier
        if earlier:
            reason = f"It could not be resumed: its {' and its '.join(changes)}."
            runs.void(connection, earlier, reason)
            progress.warn(f"{earlier.name} is void, and a new pass starts. {reason}")
        the_pass = {key: getattr(job, key) for key in ("edition_id", "model_hash", "machine_id", "model_name")}
        if variation := variation_of(job.kind, job.variation):
            the_pass |= {"variation": job.variation, **variation.model_dump(include={"official_run_id"})}
        run = runs.add(connection, job.kind, {**the_pass, **facts, "labbench_version": __version__})
        if isinstance(variation, Diagnostic) and variation.retries:
            _copy_first_attempts(connection, run, variation.families)
        jobs.change(connection, job.id, ("running",), run_id=run.id)
    return run


def _last_fault(lab: Lab, job_id: int, task: Task) -> str:
    """The case's last fault in the job's run, or nothing."""
    with lab.db.read() as connection:
        run = runs.named(connection, jobs.one(connection, job_id).run_name or "")
        return runs.faults(connection, run).get(task.slot, "") if run else ""


def _copy_first_attempts(connection: Connection, run: Run, families: Sequence[str]) -> None:
    """Retries start from the official replies, which are never asked for again."""
    official = runs.official_of(connection, run)
    runs.copy_replies(connection, official, run, families)
    verdicts = runs.verdicts(connection, official, editions.get(connection, run.edition_id).amendment)
    correct = {slot: row for slot, row in verdicts.items() if row.outcome == Outcome.CORRECT}
    runs.add_verdicts(
        connection, run, {slot: row._asdict() for slot, row in correct.items() if slot.family in families}
    )


def _judge_the_rest(store: RunStore, sandboxes: Sandboxes, progress: Progress) -> list[Exception]:
    """Judges too heavy to run beside a timed generation, and replies that a crash left without a verdict."""
    stored = ((task, store.complete_attempts(task)) for task in store.unjudged())
    ready = [(task, attempts) for task, attempts in stored if is_ready(task, attempts, store.retries)]
    if ready:
        progress.begin("judging", store.run.name, total=len(ready))

    def judge(work: tuple[Task, list[Attempt]]) -> Judged | SandboxError:
        try:
            return judge_attempts(*work, sandboxes)
        except SandboxError as error:
            return error
        except StoppedError:
            raise
        except Exception as error:  # one strange reply must not keep the others from their verdicts
            _log.exception("a judge failed")
            return SandboxError(f"The judge failed on this reply: {error!r}. Please report it.")

    faults: list[Exception] = []
    for (task, _), found in zip(
        ready, for_each_case(judge, ready, {t.terms for t, _ in ready}, sandboxes), strict=True
    ):
        progress.check()
        if isinstance(found, SandboxError):
            store.note("fault", str(found), task)
            faults.append(found)
        else:
            store.add_verdict(task, found)
        progress.advance()
    return faults
