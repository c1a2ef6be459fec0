"""Ask a served model a run's open cases, one request at a time, and store each reply as it comes."""

from dataclasses import replace
from functools import partial

from families import Answer, Request, deciding_answer, text_of
from families.kinds import variants
from judges import SandboxError, Sandboxes
from labbench.base.errors import FaultError
from labbench.base.progress import Progress, describe_time
from labbench.engines.limits import ran_out_of_reasoning
from labbench.engines.reply import Reply
from labbench.models.tokenizer import yardstick_tokens
from labbench.runs.attempts import Attempt, Task, answer_in, judge_attempts, work_through
from labbench.runs.flags import FLAGS, REASONING_CUT, SCALAR_ENGINE
from labbench.runs.forecast import Forecast
from labbench.runs.served_model import ServedModel
from labbench.runs.store import RunStore

_FAULTS_IN_A_ROW = 3


class Asker:
    def __init__(self, store: RunStore, served: ServedModel, sandboxes: Sandboxes, progress: Progress) -> None:
        self._sandboxes = sandboxes
        self._store = store
        self._served = served
        self._progress = progress
        self._flags_noted: set[str] = set()
        self._tasks = store.to_ask()
        self._forecast = Forecast(self._tasks, served.facts.context_tokens)

    def ask_all(self) -> list[Exception]:
        """Returns the faults that spoilt only their own case."""
        store, progress, tasks = self._store, self._progress, self._tasks
        progress.begin("asking", store.run.name, total=len(store.tasks), done=len(store.tasks) - len(tasks))
        faults: list[Exception] = []
        in_a_row = 0
        for task in tasks:
            progress.check(between_cases=True)
            try:
                self._work(task)
            except (FaultError, SandboxError) as fault:
                store.note("fault", str(fault), task)
                faults.append(fault)
                in_a_row += isinstance(fault, FaultError)
                if isinstance(fault, FaultError) and (not fault.case_only or in_a_row == _FAULTS_IN_A_ROW):
                    raise
            else:
                in_a_row = 0
            progress.advance()
        return faults

    def _work(self, task: Task) -> None:
        store = self._store
        stored = store.attempts(task)
        attempt = self._finish(task, stored[-1] if stored else Attempt())
        # A retry depends on the verdict before it, so there even code is judged at once: between generations.
        if not (store.retries or task.kind.judges_inline):
            return
        done = [*(each for each in stored[:-1] if each.is_complete), attempt]
        judged = judge_attempts(task, done, self._sandboxes)
        for _ in range(len(done), store.retries + 1):
            if not judged.may_be_retried:
                break
            feedback = variants.feedback_on(deciding_answer(task.terms, attempt.answers), judged.verdict)
            attempt = self._finish(task, Attempt(attempt.number + 1, feedback))
            judged = judge_attempts(task, [attempt], self._sandboxes)
        store.add_verdict(task, judged)

    def _finish(self, task: Task, attempt: Attempt) -> Attempt:
        if attempt.is_complete:
            return attempt
        if attempt.answers and task.kind.open_workspace:
            attempt = self._store.restart(task, attempt)
        on_effects = partial(self._store.add_effects, task, attempt)
        if agent := self._served.agent:
            self._begin_measuring()
            reply, effects = agent(task)
            answer = self._record(task, attempt, 0, reply)
            on_effects(0, effects)
            return replace(attempt, answers=[replace(answer, effects=effects)], is_complete=True)
        return work_through(task, attempt, self._sandboxes, partial(self._ask, task, attempt), on_effects)

    def _ask(self, task: Task, attempt: Attempt, turn: int, request: Request) -> Answer:
        prompt = "\n\n".join(text_of(each["content"]) for each in request.messages) if task.terms.length_tokens else ""
        counted = yardstick_tokens(prompt) if prompt else None
        # A retry draws with a seed of its own, as a repetition does.
        draw = task.repetition + (attempt.number * task.terms.repetitions if attempt.feedback else 0)
        assert self._served.model
        self._begin_measuring()
        return self._record(task, attempt, turn, self._served.model.ask(request, repetition=draw, turn=turn), counted)

    def _begin_measuring(self) -> None:
        if self._served.engine:
            self._served.engine.begin_measuring()

    def _record(self, task: Task, attempt: Attempt, turn: int, reply: Reply, counted: int | None = None) -> Answer:
        served, engine = self._served, self._served.engine
        usage = engine.usage() if engine else None
        raised = {
            "intruded": usage and usage.intruded,
            "throttled": usage and usage.throttling,
            "over_budget": usage and served.facts.fit and usage.peak_memory_mib > served.facts.fit.budget_mib,
            "unbudgeted_reasoning": reply.reasoned and not served.facts.applied.reasoning_budget,
            REASONING_CUT: served.chat and ran_out_of_reasoning(reply, served.chat.dialect),
            "shared_processor": engine and engine.has_shared_the_processor(),
            SCALAR_ENGINE: engine and engine.is_scalar,
        }
        flags = [flag for flag, is_raised in raised.items() if is_raised]
        measured = {
            "peak_memory_mib": usage and usage.peak_memory_mib,
            "energy_joules": usage and usage.energy_joules,
            "flags": " ".join(flags),
            "yardstick_tokens": counted,
        }
        self._store.add_reply(task, attempt, turn, reply, measured)
        self._forecast.add(task, reply)
        is_first, left = self._progress.phase.forecast_seconds is None, self._forecast.seconds_left
        self._progress.phase.forecast_seconds = left
        if is_first and left and left >= 1:
            name = self._store.run.model_name
            self._progress.tell(f"{name}: about {describe_time(left)} to go, at the speed of its first reply.")
        for flag in set(flags) - self._flags_noted:
            self._flags_noted.add(flag)
            self._store.note(flag, FLAGS[flag])
            self._progress.warn(FLAGS[flag])
        return answer_in(reply)
