"""Ask a served model a run's open cases, one request at a time, and store each reply as it comes."""

from dataclasses import replace
from functools import partial

from families import Answer, Request, deciding_answer, text_of, variants
from judges import SandboxError, Workshop
from labbench.engines.limits import ran_out_of_reasoning
from labbench.engines.reply import Reply
from labbench.errors import FaultError
from labbench.progress import Progress, describe_time
from labbench.runs.attempts import Attempt, Task, answer_in, judge_attempts, work_through
from labbench.runs.flags import FLAGS, REASONING_CUT, SCALAR_ENGINE
from labbench.runs.forecast import Forecast
from labbench.runs.ledger import Ledger
from labbench.runs.serving import Served
from labbench.yardstick import yardstick_tokens

_FAULTS_IN_A_ROW = 3


class Asker:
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
                self._work(task)
            except (FaultError, SandboxError) as fault:
                ledger.note("fault", str(fault), task)
                faults.append(fault)
                in_a_row += isinstance(fault, FaultError)
                if isinstance(fault, FaultError) and (not fault.case_only or in_a_row == _FAULTS_IN_A_ROW):
                    raise
            else:
                in_a_row = 0
            finally:
                ledger.commit()  # a judge that fails must not cost the reply
            progress.advance()
        return faults

    def _work(self, task: Task) -> None:
        ledger = self._ledger
        stored = ledger.attempts(task)
        attempt = self._finish(task, stored[-1] if stored else Attempt())
        # A retry depends on the verdict before it, so there even code is judged at once: between generations.
        if not (ledger.retries or task.kind.judges_inline):
            return
        done = [*(each for each in stored[:-1] if each.is_complete), attempt]
        judged = judge_attempts(task, done, self._workshop)
        for _ in range(len(done), ledger.retries + 1):
            if not judged.may_be_retried:
                break
            feedback = variants.feedback_on(deciding_answer(task.terms, attempt.answers), judged.verdict)
            attempt = self._finish(task, Attempt(attempt.number + 1, feedback))
            judged = judge_attempts(task, [attempt], self._workshop)
        ledger.add_verdict(task, judged)

    def _finish(self, task: Task, attempt: Attempt) -> Attempt:
        if attempt.is_complete:
            return attempt
        if attempt.answers and task.kind.open_desk:
            attempt = self._ledger.restart(task, attempt)
        on_effects = partial(self._ledger.add_effects, task, attempt)
        if agent := self._served.agent:
            self._begin_measuring()
            reply, effects = agent(task)
            answer = self._store(task, attempt, 0, reply)
            on_effects(0, effects)
            return replace(attempt, answers=[replace(answer, effects=effects)], is_complete=True)
        return work_through(task, attempt, self._workshop, partial(self._ask, task, attempt), on_effects)

    def _ask(self, task: Task, attempt: Attempt, turn: int, request: Request) -> Answer:
        prompt = "\n\n".join(text_of(each["content"]) for each in request.messages) if task.terms.length_tokens else ""
        counted = yardstick_tokens(prompt) if prompt else None
        # A retry draws with a seed of its own, as a repetition does.
        draw = task.repetition + (attempt.number * task.terms.repetitions if attempt.feedback else 0)
        assert self._served.model
        self._ledger.commit()
        self._begin_measuring()
        return self._store(task, attempt, turn, self._served.model.ask(request, repetition=draw, turn=turn), counted)

    def _begin_measuring(self) -> None:
        if self._served.engine:
            self._served.engine.begin_measuring()

    def _store(self, task: Task, attempt: Attempt, turn: int, reply: Reply, counted: int | None = None) -> Answer:
        served, engine = self._served, self._served.engine
        usage = engine.usage() if engine else None
        raised = {
            "intruded": usage and usage.intruded,
            "throttled": usage and usage.throttling,
            "over_budget": usage and usage.peak_memory_mib > served.facts["fit"]["budget_mib"],
            "unbudgeted_reasoning": reply.reasoned and not served.facts["applied"]["reasoning_budget"],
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
        self._ledger.add_reply(task, attempt, turn, reply, measured)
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
