"""Ask a batch's items: the model is served once, and the one asker gets them a few at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from db import batches, editions, jobs, runs
from db.batches import Batch
from db.jobs import Job
from db.runs import Run
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.learning.lessons import lessons_for
from labbench.runs.asker import Asker
from labbench.runs.batch_stores import AppliedStore, DraftStore, unlike_official
from labbench.runs.learners import Learner
from labbench.runs.loop import open_run
from labbench.runs.referee import Referee
from labbench.runs.run_kinds import variation_of
from labbench.runs.seat import Seat
from labbench.runs.serving import ServedModel, Setup

_ITEMS_AT_ONCE = 50
_GOLDEN_SHARE = 0.618


def run_batch(lab: Lab, job: Job, seat: Seat, progress: Progress, on_settled: Callable[[], None]) -> None:
    """Give the model its turn at every item. Called again after any failure, it carries on where that left off."""
    variation, sandboxes = variation_of(job), lab.sandboxes(progress)
    with lab.db.read() as connection:
        batch = batches.of_edition(connection, job.edition_id)
        official = runs.official(connection, batch.official_run_id) if batch.official_run_id else None
        edition, model = editions.get(connection, (official or job).edition_id), jobs.model_of(connection, job)
        plan, earlier = variation.vary(editions.content(connection, edition)), jobs.standing_run(connection, job)
        learner = Learner(lab, model, edition, lessons_for(connection, model, edition), asks_practice=False)
        referee = Referee(connection, variation, earlier, None)
        # An earlier attempt that was served otherwise than the official run is no precedent.
        precedent = None if official and earlier and unlike_official(connection, official, earlier) else earlier
    family = next(family for family in plan.families if family.name == batch.family)
    setup = Setup(lab, job, model, plan, seat, sandboxes, progress, precedent, official, 1, learner)
    with variation.serve(setup) as served:
        run = open_run(replace(setup, earlier=_run_to_resume(lab, batch, earlier, served)), variation, served.facts)
        store = (AppliedStore if official else DraftStore)(lab.db, run, batch, family, referee, progress)
        asker = Asker(store, served, sandboxes, progress)
        done, total = store.counts()
        progress.begin("asking", batch.name, total=total, done=done)
        numbers = _evenly_spread(batch.size)
        while some := list(islice(numbers, _ITEMS_AT_ONCE)):
            items = store.open_items(some)
            assignments = store.without_reply([store.assignment(item) for item in items if not item.problem])
            progress.advance(len(items) - len(assignments))
            asker.ask([assignment for assignment in assignments if not store.was_refused(assignment)])
            # Refusals in a row end an attempt, in case the server is broken. The same items must not end the next.
            for assignment in filter(store.was_refused, assignments):
                asker.ask([assignment])
            if items:
                store.settle(items)
                on_settled()
        store.finish()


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
