"""The run loop: serve the model, ask and store each case, stop the engine, judge what is left."""

from typing import Any

from db import editions, jobs, runs
from db.jobs import Job
from db.runs import Run
from editions import Edition
from families import Answer, Request, kind_of
from hardware import DeviceLock
from labbench import __version__
from labbench.errors import BadInputError, FaultError
from labbench.lab import Lab
from labbench.progress import Progress
from labbench.runs.ledger import Ledger, Task, answer_in, next_request
from labbench.runs.serving import Served, serve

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
    _require_same_judges(edition)
    earlier = run if run and run.void_reason is None else None
    ledger = Ledger(lab.db, earlier, edition, plan) if earlier else None
    if ledger is None or ledger.to_ask():
        with serve(lab, job, plan, earlier, lock, progress) as served:
            ledger = Ledger(lab.db, _open_run(lab, job, earlier, served.facts, progress), edition, plan)
            _Asker(ledger, served, progress).ask_all()
    _judge_the_rest(ledger, progress)


def _require_same_judges(edition: Edition) -> None:
    for kind, frozen in edition.judge_versions.items():
        if (current := kind_of(kind).judge_version) != frozen:
            raise BadInputError(
                f"{edition.name} was judged by {frozen}, and this labbench has {current}. "
                "Their verdicts must not share a table. Freeze a new edition."
            )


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
    def __init__(self, ledger: Ledger, served: Served, progress: Progress) -> None:
        self._ledger = ledger
        self._served = served
        self._progress = progress
        self._flags_noted: set[str] = set()

    def ask_all(self) -> None:
        ledger, progress = self._ledger, self._progress
        tasks = ledger.to_ask()
        progress.begin("asking", ledger.run.name, total=len(ledger.tasks), done=len(ledger.tasks) - len(tasks))
        faults: list[FaultError] = []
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
                    ledger.judge(task, answers)
            progress.advance()
        if faults:
            raise FaultError(f"{len(faults)} of {len(ledger.tasks)} cases faulted. The last: {faults[-1]}")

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
        }
        self._ledger.add_reply(task, turn, reply, measured)
        self._progress.stored_something = True
        for flag in set(flags) - self._flags_noted:
            self._flags_noted.add(flag)
            self._ledger.note(flag, FLAGS[flag])
            self._progress.warn(FLAGS[flag])
        return answer_in(reply)


def _judge_the_rest(ledger: Ledger, progress: Progress) -> None:
    """Judges too heavy to run beside a timed generation, and replies that a crash left without a verdict."""
    if tasks := ledger.unjudged():
        progress.begin("judging", ledger.run.name, total=len(tasks))
    for task in tasks:
        progress.check()
        ledger.judge(task, ledger.stored_answers(task))
        progress.advance()
