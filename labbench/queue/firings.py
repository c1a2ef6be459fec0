"""Fire schedules in two steps. The timer only notes that a date has come. The worker carries that out between jobs,
because it may hash whole files of weights, which must not happen beside a timed generation.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import takewhile

from sqlalchemy import Connection

from db import editions, jobs, models, schedules
from db.jobs import MAX_FAULTED_NIGHTS
from db.models import Model
from db.schedules import Schedule
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.learning.lessons import can_classify, taught
from labbench.models.folders import new_weights
from labbench.queue import cron, placement
from labbench.runs.loop import require_same_judges

_log = logging.getLogger(__name__)


def note_due(lab: Lab, moment: datetime) -> None:
    due = []
    with lab.db.read() as connection:
        for schedule in schedules.listed(connection):
            last = next((row.local_date for row in schedules.last_firings(connection, schedule, 1)), None)
            times = cron.firing_times(schedule.cron, schedule.timezone, schedule.created_at, last)
            due += [(schedule, day) for day, _ in takewhile(lambda time: time[1] <= moment, times)]
    if due:
        with lab.db.write() as connection:
            for schedule, day in due:
                schedules.add_firing(connection, schedule, day)


def carry_out(lab: Lab, progress: Progress) -> None:
    with lab.db.read() as connection:
        waiting = [(schedules.get(connection, key), days) for key, days in schedules.open_firings(connection).items()]
    for schedule, (*missed, day) in waiting:
        # Its own machine has its watched folders. A lab on SQLite has only one, whatever its name is by now.
        place = lab.machine_name if lab.db.file else schedule.machine
        if place.partition("/")[0] not in (lab.machine_name, placement.ANY, placement.ALL):
            continue
        candidates, remarks = _candidates(lab, schedule, progress)
        # One transaction, so that a firing queues all its jobs or, after a crash, is still to be carried out.
        with lab.db.write() as connection:
            if not schedules.hold_firing(connection, schedule, day):
                continue
            for earlier in missed:
                schedules.close_firing(connection, schedule, earlier, f"Missed, and made up for on {day}.")
            try:
                with connection.begin_nested():
                    require_same_judges(editions.get(connection, schedule.edition_id))
                    act = _fill if schedule.mode == "fill" else _repeat
                    summary = " ".join(
                        [*act(lab, connection, replace(schedule, machine=place), day, candidates), *remarks]
                    )
            except BadInputError as error:  # such as a machine that has been forgotten
                summary = f"Nothing was queued. {error}"
            schedules.close_firing(connection, schedule, day, summary)
        _log.info("schedule fired", extra={"schedule": schedule.id, "date": day, "summary": summary})


def _candidates(lab: Lab, schedule: Schedule, progress: Progress) -> tuple[list[Model], list[str]]:
    with lab.db.read() as connection:
        registered = list(models.registered(connection).values())
        has_others = any(worker.machine.name != lab.machine_name for worker in placement.workers_of(lab, connection))
    chosen = [model for model in registered if not schedule.models or model.name in schedule.models]
    discovered, remarks = new_weights(lab, registered, progress) if schedule.mode == "fill" else ([], [])
    if schedule.mode == "fill" and schedule.machine in (placement.ANY, placement.ALL) and has_others:
        remarks.append(f"Only the folders of {lab.machine_name} were searched.")
    if unable := [model.name for model in chosen if _has_nothing_to_learn(lab, model, schedule)]:
        remarks.append(f"Left out {', '.join(unable)}, since the edition has no closed list with practice cases.")
    return [*(model for model in chosen if model.name not in unable), *discovered], remarks


def _has_nothing_to_learn(lab: Lab, model: Model, schedule: Schedule) -> bool:
    if not model.source.is_classifier:
        return False
    with lab.db.read() as connection:
        return not can_classify(connection, editions.get(connection, schedule.edition_id))


def _fill(lab: Lab, connection: Connection, schedule: Schedule, _: date, candidates: Sequence[Model]) -> list[str]:
    queued, given_up = [], []
    for model in candidates:
        submitted = placement.enqueue(
            lab, connection, model, schedule.edition_id, schedule.machine, schedule_id=schedule.id
        )
        if any(is_new for _, is_new in submitted):
            queued.append(model.name)
        if any(job.state == "faulted" for job, _ in submitted):
            given_up.append(model.name)
    return _sentences(queued, given_up)


def _repeat(lab: Lab, connection: Connection, schedule: Schedule, day: date, candidates: Sequence[Model]) -> list[str]:
    unfinished = [job for job in jobs.active(connection) if job.schedule_id == schedule.id]
    # One machine that is behind or switched off is no reason for the others to miss a night.
    behind = {job.device_key for job in unfinished}
    everyone = placement.machines_named(lab, connection, placement.ALL) if schedule.machine == placement.ALL else []
    if unfinished and (None in behind or all(machine.device_key in behind for machine in everyone)):
        return [f"Skipped, because {unfinished[0].edition_name} is unfinished."]
    base = editions.get(connection, schedule.edition_id)
    given_up = [
        model.name
        for model in candidates
        if schedules.faulted_nights(connection, base.id, taught(connection, model, base.id).hash, MAX_FAULTED_NIGHTS)
        == MAX_FAULTED_NIGHTS
    ]
    wanted = [model for model in candidates if model.name not in given_up]
    if not wanted:
        return _sentences([], given_up)
    edition = editions.add_dated(connection, base, day)
    if edition.base != base.name:
        return [f"Skipped, because the name {edition.name} belongs to another edition."]
    for model in wanted:
        placement.enqueue(lab, connection, model, edition.id, schedule.machine, but_for=behind, schedule_id=schedule.id)
    sentences = [f"Froze {edition.name}.", *_sentences([model.name for model in wanted], given_up)]
    if behind:
        sentences.append(f"Left out {', '.join(sorted(map(str, behind)))}, which is behind.")
    return sentences


def _sentences(queued: list[str], given_up: list[str]) -> list[str]:
    sentences = [f"Queued {', '.join(queued)}." if queued else "Nothing to queue."]
    if given_up:
        sentences.append(
            f"Left out for faulting again and again, until queued by hand on this edition: {', '.join(given_up)}."
        )
    return sentences
