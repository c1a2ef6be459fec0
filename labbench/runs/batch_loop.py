"""Ask a batch's items: the model is served once, and the one asker gets them a few at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from db import batches, editions, jobs, runs
from db.batches import Batch, Item
from db.facts import CLASSIFIER
from db.jobs import Job
from db.runs import Run, Slot
from db.tables import batch_items
from editions import Plan
from families import Family
from families.answer_forms import AnswerForm, UnusableError
from families.items import case_of
from judges import exact_json
from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.engines.reply import Reply
from labbench.lab import Lab
from labbench.learning.lessons import lessons_for
from labbench.runs.asker import Asker
from labbench.runs.attempts import Assignment, Attempt, answer_in
from labbench.runs.learners import Learner
from labbench.runs.loop import open_run
from labbench.runs.referee import Referee
from labbench.runs.run_kinds import variation_of
from labbench.runs.seat import Seat
from labbench.runs.serving import ServedModel, Setup
from labbench.runs.store import RunStore, reply_row

_ITEMS_AT_ONCE = 50
_GOLDEN_SHARE = 0.618


def run_batch(lab: Lab, job: Job, seat: Seat, progress: Progress, on_settled: Callable[[], None]) -> None:
    """Give the model its turn at every item. Called again after any failure, it carries on where that left off."""
    variation, sandboxes = variation_of(job), lab.sandboxes(progress)
    with lab.db.read() as connection:
        batch, own_edition = batches.of_edition(connection, job.edition_id), editions.get(connection, job.edition_id)
        (pattern,) = editions.content(connection, own_edition).families
        official = runs.official(connection, variation.followed_run_id)
        edition, model = editions.get(connection, official.edition_id), jobs.model_of(connection, job)
        plan, earlier = editions.content(connection, edition), jobs.standing_run(connection, job)
        learner = Learner(lab, model, edition, lessons_for(connection, model, edition), asks_practice=False)
        referee = Referee(connection, variation, earlier, None)
        # An earlier attempt that was served otherwise than the official run is no precedent.
        precedent = None if earlier is None or unlike_official(connection, official, earlier) else earlier
    form = AnswerForm(next(family for family in plan.families if family.name == batch.family))
    setup = Setup(lab, job, model, plan, seat, sandboxes, progress, precedent, official, 1, learner)
    with variation.serve(setup) as served:
        run = open_run(replace(setup, earlier=_run_to_resume(lab, batch, earlier, served)), variation, served.facts)
        store = _BatchStore(lab.db, run, own_edition, Plan(batch.name, []), referee, progress)
        asker = Asker(store, served, sandboxes, progress)
        with lab.db.read() as connection:
            done = batches.count_items(connection, batch, batch_items.c.is_settled)
        progress.begin("asking", batch.name, total=batch.size, done=done)
        numbers = _evenly_spread(batch.size)
        while some := list(islice(numbers, _ITEMS_AT_ONCE)):
            with lab.db.read() as connection:
                items = batches.items(connection, batch, batch_items.c.number.in_(some), ~batch_items.c.is_settled)
                replied = runs.first_replies(connection, run, batch.family, [str(item.number) for item in items])
            to_ask = [item for item in items if not (item.problem or str(item.number) in replied)]
            progress.advance(len(items) - len(to_ask))
            assignments = [_assignment(lab, batch, pattern, item) for item in to_ask]
            asker.ask([assignment for assignment in assignments if not store.was_refused(assignment)])
            # Refusals in a row end an attempt, in case the server is broken. The same items must not end the next.
            for assignment in filter(store.was_refused, assignments):
                asker.ask([assignment])
            if items:
                store.settle(batch, official, form, items)
                on_settled()


def unlike_official(connection: Connection, official: Run, run: Run) -> str | None:
    """Say what was otherwise for a batch's run than was measured. A smaller context only refuses some items."""
    differences = official.differences(run)
    if "engine build" in differences:
        return f"the engine build is {run.engine_build}, and {official.name} measured {official.engine_build}"
    if "settings in effect" in differences:
        then, now = official.applied.model_dump(), run.applied.model_dump()
        names = sorted(name for name in {*then, *now} if then.get(name) != now.get(name))
        return f"the settings in effect are not those that {official.name} measured ({', '.join(names)})"
    then_as, now_as = (runs.answered_as(connection, either) for either in (official, run))
    if run.engine == "endpoint" and now_as and now_as != then_as:
        return f"the server answers as {now_as[:100]!r}, and {official.name} measured {(then_as or '')[:100]!r}"
    return None


def _run_to_resume(lab: Lab, batch: Batch, earlier: Run | None, served: ServedModel) -> Run | None:
    """One batch must not mix two models' answers. The old ones go before the new run begins, in case of a kill."""
    with lab.db.write() as connection:
        name = runs.answered_as(connection, earlier) if earlier else None
        if earlier and name and served.answers_as not in (None, name):
            runs.void(connection, earlier, "It could not be resumed: the server answers as another model.")
            earlier = None
        if earlier is None or earlier.differences(served.facts):
            batches.forget_answers(connection, batch)
    return earlier


def _evenly_spread(size: int) -> Iterator[int]:
    """Give each number from 1 once. The first few then stand for all, even if the table is sorted."""
    step = next(step for step in range(int(_GOLDEN_SHARE * size) or 1, size + 1) if math.gcd(step, size) == 1)
    return (place * step % size + 1 for place in range(size))


def _assignment(lab: Lab, batch: Batch, pattern: Family, item: Item) -> Assignment:
    case = case_of(pattern.cases[0], str(item.number), exact_json.loads(item.material), partial(_file, lab, batch))
    return Assignment(pattern.terms, case, 0)


def _file(lab: Lab, batch: Batch, digest: str) -> bytes:
    with lab.db.read() as connection:
        return batches.file(connection, batch, digest)


class _BatchStore(RunStore):
    """It remembers nothing of the items that are done, since the asker is never given one of them."""

    def _recall(self, connection: Connection) -> None:
        self._replied, self._judged, self._faulted = set(), set(), []
        self._unwritten: dict[Slot, dict[str, Any]] = {}
        self._refusals: dict[str, str] = {}
        self._refused_before = {note.case_id for note in runs.notes(connection, self.run) if note.kind == "refused"}
        self._outage: FaultError | None = None

    def add_reply(
        self, assignment: Assignment, attempt: Attempt, turn: int, reply: Reply, measured: dict[str, Any]
    ) -> None:
        if self.run.engine == CLASSIFIER:  # a write to the disk takes longer than its answer
            self._unwritten[assignment.slot] = reply_row(attempt, turn, reply, measured)
        else:
            super().add_reply(assignment, attempt, turn, reply, measured)
            self._replied.clear()

    def add_fault(self, assignment: Assignment, fault: Exception) -> None:
        """Keep apart what the item itself may have caused, which must not stop the others."""
        if isinstance(fault, FaultError) and fault.case_only and fault.outage != "sure":
            self._refusals[assignment.case.id] = str(fault)
            self.note("refused", str(fault), assignment)
        else:
            super().add_fault(assignment, fault)
            self._outage = fault if isinstance(fault, FaultError) else None

    def was_refused(self, assignment: Assignment) -> bool:
        return assignment.case.id in self._refused_before

    def settle(self, batch: Batch, official: Run, form: AnswerForm, items: Sequence[Item]) -> None:
        """Read these items' stored replies, and give each its answer or the reason why it has none."""
        if self._outage:
            raise self._outage
        with self._db.write() as connection:
            batches.hold(connection, batch)
            runs.add_replies(connection, self.run, self._unwritten)
            replies = runs.first_replies(connection, self.run, batch.family, [str(item.number) for item in items])
            changes = {item.number: self._outcome(form, item, replies.get(str(item.number))) for item in items}
            batches.change_items(connection, batch, changes)
            # Another model's answers are never automatic, and must not test the measured one's promise either.
            if unlike_official(connection, official, self.run) is None:
                batches.apply_cutoff(connection, batch, list(changes))
            self._progress.on_store(connection)
        self._unwritten.clear()
        self._refusals.clear()

    def _outcome(self, form: AnswerForm, item: Item, reply: Any) -> dict[str, Any]:
        outcome: dict[str, Any] = {"is_settled": True, "answer": None, "confidence": None, "reason": item.problem}
        if reply is None:
            return outcome | {"reason": item.problem or self._refusals[str(item.number)]}
        try:
            return outcome | {"answer": exact_json.dumps(form.read(answer_in(reply))), "confidence": reply.confidence}
        except UnusableError as error:
            return outcome | {"reason": str(error)}
