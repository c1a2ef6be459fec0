"""The run loop: serve the model, ask and store each case, stop the engine, judge what is left."""

import logging
from collections.abc import Sequence
from typing import Any

from db import editions, jobs, models, runs
from db.jobs import Job
from db.runs import Run
from editions import Edition
from families import Answer, Request, Terms, for_each_case, judge_case, kind_of, text_of
from hardware import DeviceLock
from judges import SandboxError, Verdict, Workshop
from labbench import __version__
from labbench.errors import BadInputError, FaultError, StoppedError
from labbench.lab import Lab
from labbench.progress import Progress, describe_time
from labbench.runs.forecast import Forecast
from labbench.runs.ledger import Ledger, Task, answer_in, next_request
from labbench.runs.serving import Served, serve
from labbench.yardstick import yardstick_tokens

_log = logging.getLogger(__name__)

_FAULTS_IN_A_ROW = 3
_MUST_REPEAT = {"engine_build": "engine build", "context_tokens": "context", "applied": "settings in effect"}
FLAGS = {
    "intruded": "Another program came onto the device, so memory and speed are not this model's alone.",
    "throttled": "The device slowed itself down (heat or power), so speeds may be low.",
    "over_budget": "Memory went above the budget.",
    "unbudgeted_reasoning": "The model reasons at the cost of its answer's budget. Give it a reasoning_budget.",
}


def run_job(lab: Lab, job: Job, lock: DeviceLock | None, progress: Progress) -> None:
    """Returns when every case has a verdict. Called again after any failure, it carries on where that left off."""
    with lab.db.read() as connection:
        edition = editions.get(connection, job.edition_id)
        plan = editions.content(connection, edition)
        run = runs.named(connection, job.run_name or "")
        model = models.with_hash(connection, job.model_hash, job.model_name, job.source)
    _require_same_judges(edition)
    earlier = run if run and run.void_reason is None else None
    ledger = Ledger(lab.db, earlier, edition, plan, progress) if earlier else None
    workshop = lab.workshop(progress)
    if ledger is None or ledger.to_ask():
        _check_toolchains(
            [task.terms for task in ledger.to_ask()] if ledger else [f.terms for f in plan.families], workshop, progress
        )
        with serve(lab, model, job.machine, plan, earlier, lock, progress) as served:
            ledger = Ledger(lab.db, _open_run(lab, job, earlier, served.facts, progress), edition, plan, progress)
            faults = _Asker(ledger, served, workshop, progress).ask_all()
    else:
        faults = []
    if faults := faults + _judge_the_rest(ledger, workshop, progress):
        summary = f"{len(faults)} of {len(ledger.tasks)} cases faulted. The last: {faults[-1]}"
        raise FaultError(summary, lasting=all(isinstance(fault, SandboxError) for fault in faults))


def _require_same_judges(edition: Edition) -> None:
    for kind, frozen in edition.judge_versions.items():
        if (current := kind_of(kind).judge_version) != frozen:
            raise BadInputError(
                f"{edition.name} was judged by {frozen}, and this labbench has {current}. "
                "Their verdicts must not share a table. Freeze a new edition."
            )


def _check_toolchains(to_ask: Sequence[Terms], workshop: Workshop, progress: Progress) -> None:
    """Before the model is loaded. One family's missing tool is no reason to lose the night for the others."""
    toolchains = {terms.toolchain for terms in to_ask}
    problems = []
    for toolchain in filter(None, toolchains):
        try:
            workshop.versions(toolchain)
        except SandboxError as error:
            problems.append(str(error))
    if problems and len(problems) == len(toolchains):
        raise FaultError(problems[0], lasting=True)
    for problem in set(problems):
        progress.warn(f"{problem} Until then, the replies that need it are stored and not judged.")
    if any(toolchains) and not problems and not workshop.is_confined:
        progress.warn("The sandbox cannot start, so model-written code will run without one. The run records it.")


def _open_run(lab: Lab, job: Job, earlier: Run | None, facts: dict[str, Any], progress: Progress) -> Run:
    changes = [
        f"{label} changed" + ("" if key == "applied" else f" from {getattr(earlier, key)} to {facts[key]}")
        for key, label in _MUST_REPEAT.items()
        if earlier and getattr(earlier, key) != facts[key]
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
        run = runs.add(connection, job.kind, {**the_pass, **facts, "labbench_version": __version__})
        jobs.change(connection, job.id, ("running",), run_id=run.id)
    return run


class _Asker:
    def __init__(self, ledger: Ledger, served: Served, workshop: Workshop, progress: Progress) -> None:
        self._workshop = workshop
        self._ledger = ledger
        self._served = served
        self._progress = progress
        self._flags_noted: set[str] = set()
        self._tasks = ledger.to_ask()
        self._forecast = Forecast(self._tasks, served.facts["context_tokens"])

    def ask_all(self) -> list[Exception]:
        """Returns the faults that spoilt only their own case."""
        ledger, progress, tasks = self._ledger, self._progress, self._tasks
        progress.begin("asking", ledger.run.name, total=len(ledger.tasks), done=len(ledger.tasks) - len(tasks))
        faults: list[Exception] = []
        in_a_row = 0
        for task in tasks:
            progress.check(between_cases=True)
            try:
                answers = self._converse(task)
            except FaultError as fault:
                ledger.note("fault", str(fault), task)
                faults.append(fault)
                in_a_row += 1
                if not fault.case_only or in_a_row == _FAULTS_IN_A_ROW:
                    raise
            else:
                in_a_row = 0
                if kind_of(task.terms.kind).judges_inline:
                    ledger.add_verdict(task, judge_case(task.terms, task.case, answers, self._workshop))
            progress.advance()
        return faults

    def _converse(self, task: Task) -> list[Answer]:
        stored = self._ledger.stored_answers(task)
        answers: list[Answer] = []
        conversation = kind_of(task.terms.kind).converse(task.terms, task.case)
        request: Request | None = next(conversation)
        while request is not None:
            turn = len(answers)
            answers.append(stored[turn] if turn < len(stored) else self._ask(task, turn, request))
            request = next_request(conversation, answers[-1])
        return answers

    def _ask(self, task: Task, turn: int, request: Request) -> Answer:
        served, sampler = self._served, self._served.sampler
        prompt = "\n\n".join(text_of(each["content"]) for each in request.messages) if task.terms.length_tokens else ""
        counted = yardstick_tokens(prompt) if prompt else None
        if sampler:
            sampler.begin()
        reply = served.model.ask(request, repetition=task.repetition, turn=turn)
        usage = sampler.usage() if sampler else None
        raised = {
            "intruded": usage and usage.intruded,
            "throttled": usage and usage.throttling,
            "over_budget": usage and usage.peak_memory_mib > served.facts["fit"]["budget_mib"],
            "unbudgeted_reasoning": reply.reasoned and not served.facts["applied"]["reasoning_budget"],
        }
        flags = [flag for flag, is_raised in raised.items() if is_raised]
        measured = {
            "peak_memory_mib": usage and usage.peak_memory_mib,
            "energy_joules": usage and usage.energy_joules,
            "flags": " ".join(flags),
            "yardstick_tokens": counted,
        }
        self._ledger.add_reply(task, turn, reply, measured)
        self._forecast.add(task, reply)
        is_first, left = self._progress.phase.forecast_seconds is None, self._forecast.seconds_left
        self._progress.phase.forecast_seconds = left
        if is_first and left:
            self._progress.tell(
                f"{self._ledger.run.model_name}: about {describe_time(left)} to go, at its first speed."
            )
        for flag in set(flags) - self._flags_noted:
            self._flags_noted.add(flag)
            self._ledger.note(flag, FLAGS[flag])
            self._progress.warn(FLAGS[flag])
        return answer_in(reply)


def _judge_the_rest(ledger: Ledger, workshop: Workshop, progress: Progress) -> list[Exception]:
    """Judges too heavy to run beside a timed generation, and replies that a crash left without a verdict."""
    ready = [(task, answers) for task in ledger.unjudged() if (answers := ledger.complete_answers(task))]
    if ready:
        progress.begin("judging", ledger.run.name, total=len(ready))

    def judge(work: tuple[Task, list[Answer]]) -> Verdict | SandboxError:
        task, answers = work
        try:
            return judge_case(task.terms, task.case, answers, workshop)
        except SandboxError as error:
            return error
        except StoppedError:
            raise
        except Exception as error:  # one strange reply must not keep the others from their verdicts
            _log.exception("a judge failed")
            return SandboxError(f"The judge failed on this reply: {error!r}. Please report it.")

    faults: list[Exception] = []
    for (task, _), found in zip(ready, for_each_case(judge, ready, {t.terms for t, _ in ready}, workshop), strict=True):
        progress.check()
        if isinstance(found, SandboxError):
            ledger.note("fault", str(found), task)
            faults.append(found)
        else:
            ledger.add_verdict(task, found)
        progress.advance()
    return faults
