"""Work a batch's job, keep its statuses true to the advice, and watch the share that passes the gate."""

from db import batches
from db.batches import Batch
from db.jobs import Job
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.reports.batches import (
    Permission,
    chance_of_difference,
    decision_for,
    measured_share,
    permission_for,
    share_so_far,
)
from labbench.runs.batch_loop import run_batch
from labbench.runs.seat import Seat

_LEVEL_AT_THE_END = 0.01
_LEVEL_ON_THE_WAY = 0.001
"""For each look while the items are asked. There is one whenever their number has doubled."""


def work_batch(lab: Lab, job: Job, seat: Seat, progress: Progress) -> None:
    with lab.db.read() as connection:
        batch = batches.of_edition(connection, job.edition_id)
    rounds = 0

    def look() -> None:
        nonlocal rounds
        rounds += 1
        if rounds.bit_count() == 1:
            _watch(lab, batch, progress, _LEVEL_ON_THE_WAY)

    run_batch(lab, job, seat, progress, look)
    _watch(lab, batch, progress, _LEVEL_AT_THE_END)


def with_current_statuses(lab: Lab, batch: Batch) -> Batch:
    """The advice can change after the items were asked: with another look, an amendment or a broken promise."""
    with lab.db.read() as connection:
        batch = batches.of_edition(connection, batch.edition_id)
        permission = permission_for(connection, batch, lab.tariff)
    if permission == Permission(batch.cutoff, batch.held_because):
        return batch
    with lab.db.write() as connection:
        batches.change(connection, batch, **permission._asdict())
        batches.apply_cutoff(connection, batch)
        return batches.of_edition(connection, batch.edition_id)


def _watch(lab: Lab, batch: Batch, progress: Progress, level: float) -> None:
    batch, warning = with_current_statuses(lab, batch), None
    with lab.db.read() as connection:
        measured = None if batch.cutoff is None else measured_share(decision_for(connection, batch, lab.tariff))
        seen = measured and share_so_far(connection, batch, measured.cutoff)
    if measured and seen and chance_of_difference(measured, seen) <= level:
        passing = "pass the gate" if batch.cutoff else f"have a confidence of {measured.cutoff:.3g} or more"
        warning = (
            f"These items are unlike the cases that were measured: {seen.passed / seen.of:.0%} of {seen.of:,} "
            f"{passing}, against {measured.passed / measured.of:.0%} of {measured.of:,}. The promise may not hold for "
            "them. Have the audit rows answered before you rely on the automatic ones."
        )
        if batch.warning is None:
            progress.warn(warning)
    if warning != batch.warning and (warning or level == _LEVEL_AT_THE_END):
        with lab.db.write() as connection:
            batches.change(connection, batch, warning=warning)
