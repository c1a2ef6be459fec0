"""Ask a served model a run's open cases, and store each reply as it comes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from db.runs import Slot
from families import Answer, Request, deciding_answer, text_of, variants
from judges import SandboxError, Sandboxes
from labbench.base.errors import FaultError
from labbench.base.progress import Progress, describe_time
from labbench.base.text import quoted
from labbench.engines.limits import ran_out_of_reasoning
from labbench.engines.reply import Reply
from labbench.models.tokenizer import yardstick_tokens
from labbench.runs.attempts import Assignment, Attempt, answer_in, judge_attempts, work_through
from labbench.runs.flags import DROPPED, FLAGS, REASONING_CUT, SCALAR_ENGINE
from labbench.runs.forecast import Forecast
from labbench.runs.reuse import request_hash
from labbench.runs.serving import ServedModel
from labbench.runs.store import RunStore
from labbench.runs.warm_up import warm_up

_FAULTS_IN_A_ROW = 3


class Asker:
    def __init__(self, store: RunStore, served: ServedModel, sandboxes: Sandboxes, progress: Progress) -> None:
        self._sandboxes = sandboxes
        self._store = store
        self._served = served
        self._progress = progress
        self._flags_noted: set[str] = set()
        self._require_same_model(served.answers_as)
        self._assignments = store.to_ask()
        self._known = {assignment.slot for assignment in self._assignments if self._has_earlier_reply(assignment)}
        new = (assignment for assignment in self._assignments if assignment.slot not in self._known)
        self._forecast = Forecast(
            new,
            served.facts.context_tokens,
            served.facts.applied,
            store.variation.requests_at_once,
            served.nearest_tokens,
        )
        self._warm_up: dict[str, float | None] = {}
        self._recording = threading.Lock()
        self._last_asked: tuple[Slot, int, int] | None = None

    def ask_all(self) -> list[Exception]:
        """Ask the open cases, and return the faults that spoilt only their own case."""
        store, progress, assignments, known = self._store, self._progress, self._assignments, self._known
        if known:
            progress.tell(
                f"{store.run.model_name}: reusing earlier replies for {len(known):,} of {len(assignments):,} cases."
            )
        done = len(store.assignments) - len(assignments) + len(known)
        progress.begin("asking", store.run.name, total=len(store.assignments), done=done)
        progress.phase.has_equal_steps = False
        return self.ask(assignments)

    def ask(self, assignments: Sequence[Assignment]) -> list[Exception]:
        """Ask these within the phase that has begun. A batch gives its items a few at a time."""
        store, progress, known = self._store, self._progress, self._known
        faults: list[Exception] = []
        in_a_row = 0
        with self._mapping() as map_over:
            for assignment, fault in zip(assignments, self._faults(assignments, map_over), strict=True):
                if fault is None:
                    in_a_row = 0
                else:
                    faults.append(fault)
                if isinstance(fault, FaultError):
                    in_a_row += 1
                    if not fault.case_only or in_a_row == _FAULTS_IN_A_ROW:
                        raise fault
                progress.advance(assignment.slot not in known)
                if store.ends_early():
                    return []
        return faults

    def _faults(
        self, assignments: Sequence[Assignment], map_over: Callable[..., Iterator[Exception | None]]
    ) -> Iterator[Exception | None]:
        variation = self._store.variation
        for _, (first, *others) in groupby(assignments, lambda assignment: assignment.terms.name):
            if variation.warms_up:
                self._warm_up = {"warm_up_seconds": warm_up(self._served, first, variation.requests_at_once)}
            yield from map_over(self._fault_in, [first, *others])

    def _has_earlier_reply(self, assignment: Assignment) -> bool:
        if not (self._store.may_reuse and self._served.chat):
            return False
        request = self._served.with_examples(assignment.as_sent(next(assignment.converse())))
        known_as = request_hash(self._served.chat.dialect, request, assignment.repetition)
        return self._store.earlier_reply(assignment, known_as) is not None

    @contextmanager
    def _mapping(self) -> Iterator[Callable[..., Iterator[Exception | None]]]:
        if (at_once := self._store.variation.requests_at_once) == 1:
            yield map
            return
        with ThreadPoolExecutor(at_once, "user") as users:
            try:
                yield users.map
            except BaseException:
                self._progress.stop("Another of its requests has failed.")
                raise

    def _fault_in(self, assignment: Assignment) -> Exception | None:
        self._progress.check(between_cases=True)
        try:
            self._work(assignment)
        except (FaultError, SandboxError) as fault:
            self._store.add_fault(assignment, fault)
            return fault
        return None

    def _work(self, assignment: Assignment) -> None:
        store = self._store
        stored = store.attempts(assignment)
        attempt = self._finish(assignment, stored[-1] if stored else Attempt())
        # Judging would hold a user back from their next request.
        is_light = assignment.kind.judges_inline and store.variation.requests_at_once == 1
        if not (store.variation.has_key and (is_light or store.needs_verdicts_at_once)):
            return
        done = [*(earlier for earlier in stored[:-1] if earlier.is_complete), attempt]
        judged = judge_attempts(assignment, done, self._sandboxes)
        for _ in range(len(done), store.retries + 1):
            if not judged.may_be_retried:
                break
            feedback = variants.feedback_on(deciding_answer(assignment.terms, attempt.answers), judged.verdict)
            attempt = self._finish(assignment, Attempt(attempt.number + 1, feedback))
            judged = judge_attempts(assignment, [attempt], self._sandboxes)
        store.add_verdict(assignment, judged)

    def _finish(self, assignment: Assignment, attempt: Attempt) -> Attempt:
        if attempt.is_complete:
            return attempt
        if attempt.answers and assignment.kind.workspaces:
            attempt = self._store.restart(assignment, attempt)
        on_effects = partial(self._store.add_effects, assignment, attempt)
        if agent := self._served.agent:
            self._begin_measuring()
            reply, effects = agent(assignment)
            answer = self._record(assignment, attempt, 0, reply, self._measured(reply))
            on_effects(0, effects)
            return replace(attempt, answers=[replace(answer, effects=effects)], is_complete=True)
        return work_through(assignment, attempt, self._sandboxes, partial(self._ask, assignment, attempt), on_effects)

    def _ask(self, assignment: Assignment, attempt: Attempt, turn: int, request: Request) -> Answer:
        model, chat = self._served.model, self._served.chat
        request, draw = self._served.with_examples(assignment.as_sent(request)), assignment.draw(attempt)
        assert model
        known_as = request_hash(chat.dialect, request, draw) if chat else None
        if known_as and (earlier := self._store.earlier_reply(assignment, known_as)):
            return self._record(assignment, attempt, turn, *earlier)
        prompt = (
            "\n\n".join(text_of(message["content"]) for message in request.messages)
            if assignment.terms.length_tokens
            else ""
        )
        counted = yardstick_tokens(prompt) if prompt else None
        # Only the turn before it may be in the engine's cache, and only in work that starts over after an interruption.
        goes_on = bool(assignment.kind.workspaces) and self._last_asked == (
            assignment.slot,
            attempt.number,
            turn - 1,
        )
        self._last_asked = (assignment.slot, attempt.number, turn)
        self._begin_measuring()
        reply = model.ask(request, repetition=draw, cached=goes_on)
        shown = {"examples": list(request.examples)} if request.examples else {}
        reply = replace(reply, reported={**reply.reported, **shown, **self._warm_up, "ended_at": time.time()})
        self._require_same_model(None if self._served.engine else reply.reported.get("model"))
        measured = self._measured(reply) | {"yardstick_tokens": counted, "request_hash": known_as}
        return self._record(assignment, attempt, turn, reply, measured)

    def _require_same_model(self, name: str | None) -> None:
        """Check the name in an endpoint's replies, since a gateway may fall back on another model."""
        store = self._store
        if name and store.answered_as not in (None, name):
            raise FaultError(
                f"The server now answers as {quoted(name)}, and {store.run.name} began with "
                f"{quoted(store.answered_as or '')}. If that model is gone for good, void the run and make it again.",
                outage="sure",
            )
        store.answered_as = store.answered_as or name

    def _begin_measuring(self) -> None:
        if self._served.engine:
            self._served.engine.begin_measuring()

    def _measured(self, reply: Reply) -> dict[str, Any]:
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
            "images_shrunk": engine and engine.shrinks_images,
            "slow_cache": engine and engine.has_slow_cache,
            DROPPED: reply.reported.get("dropped"),
        }
        is_alone = self._store.variation.requests_at_once == 1
        return {
            "peak_memory_mib": usage and usage.peak_memory_mib,
            "energy_joules": usage.energy_joules if usage and is_alone else None,
            "flags": " ".join(flag for flag, is_raised in raised.items() if is_raised),
        }

    def _record(
        self, assignment: Assignment, attempt: Attempt, turn: int, reply: Reply, measured: dict[str, Any]
    ) -> Answer:
        with self._recording:
            self._store.add_reply(assignment, attempt, turn, reply, measured)
            if "reused_from" not in measured:
                self._forecast.add(assignment, reply)
                self._progress.phase.forecast_seconds = self._forecast.seconds_left
                if left := self._forecast.news(time.monotonic()):
                    name = self._store.run.model_name
                    self._progress.tell(f"{name}: about {describe_time(left)} to go, at its speed so far.")
            for flag in set(measured["flags"].split()) - self._flags_noted:
                self._flags_noted.add(flag)
                text = FLAGS[flag]
                if flag == DROPPED:
                    text += f" They are: {', '.join(reply.reported.get('dropped', ()))}."
                self._store.note(flag, text)
                self._progress.warn(text)
        return answer_in(reply)
