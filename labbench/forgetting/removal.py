"""One transaction deletes the rows and leaves the record. The rest follows, and can be repeated."""

from contextlib import ExitStack

from sqlalchemy import Connection

from db import StorageError, batches, editions, erasing, forgotten, jobs, reopening, runs
from db.forgotten import Forgetting
from db.runs import Run
from editions import Edition
from labbench.base.errors import FaultError, explain, is_disk_full
from labbench.forgetting import home
from labbench.forgetting.home import Leftovers
from labbench.forgetting.scope import Scope
from labbench.lab import Lab
from labbench.queue import job_queue, placement
from labbench.reports.audits import batch_without_content
from labbench.reports.history import unanswered_cases
from labbench.reports.observations import observed_in
from labbench.reports.outcomes import without_content
from labbench.reports.repeats import repeats_without_content
from labbench.reports.tasks import applied_as


def jobs_in_the_way(lab: Lab, connection: Connection, scope: Scope, claims: ExitStack) -> list[int]:
    """List the jobs that are being worked on it, or that are reusing its replies. The others are claimed."""
    reusing = {f"official-{run_id}" for run_id in forgotten.runs_that_reuse(connection, scope.edition_ids)}
    taken = {worker.job_id for worker in placement.workers_of(lab, connection) if worker.is_alive}
    in_the_way = []
    for job in jobs.active(connection):
        if job.edition_id not in scope.edition_ids and not (job.state == "running" and job.run_name in reusing):
            continue
        # A queued job that is claimed or taken is waiting for its device.
        is_claimed_here = not claims.enter_context(job_queue.claim(lab, job.id))
        is_elsewhere = job.state == "running" and not placement.is_local(lab, job)
        if is_claimed_here or job.id in taken or (is_elsewhere and not placement.is_abandoned(lab, connection, job)):
            in_the_way.append(job.id)
    return in_the_way


def delete_rows(connection: Connection, scope: Scope, leftovers: Leftovers) -> None:
    """The caller has lifted the triggers."""
    blobs, models, needed_models = scope.blobs, scope.models, list(scope.needed_models)
    by_id = {edition.id: edition for edition in scope.editions}
    if any(run.void_reason for run in scope.runs):
        # Once a void run is gone, nothing would tell that its replies are not trusted.
        reopening.reopen_cases(connection)
    # These come first. A run that is both stored and recorded would count as two looks.
    for result, repeats in repeats_without_content(connection, scope.editions).items():
        forgotten.add_repeats(connection, result, repeats)
    for run in runs.of_editions(connection, scope.edition_ids):
        _record(connection, run, by_id[run.edition_id])
    for batch in batches.listed(connection):
        if batch.edition_id in scope.edition_ids:
            record = batch_without_content(connection, applied_as(connection, batch))
            if record.answered:
                forgotten.add_batch(connection, record)
    erasing.delete_editions(connection, scope.edition_ids)
    erasing.delete_blobs(connection, blobs)
    erasing.delete_models(connection, models)
    forgotten.add(connection, scope.subject.kind, scope.subject.name, needed_models, leftovers.model_dump())


def _record(connection: Connection, run: Run, edition: Edition) -> None:
    drafted = unanswered_cases(connection, edition) if run.kind == "draft" else None
    forgotten.add_run(connection, run, edition, drafted)
    # A dated repeat is no look, and supplies no reply.
    if run.kind == "official" and not edition.base:
        for listing in editions.listings(connection, edition):
            observed = observed_in(connection, run, edition, listing.terms.name)
            outcomes = without_content(observed.by_case())
            forgotten.add_look(connection, run, listing.terms, len(observed.verdicts), outcomes)


def unfinished(lab: Lab) -> list[Forgetting]:
    with lab.db.read() as connection:
        return [past for past in forgotten.listed(connection) if past.leftovers is not None]


def finish(lab: Lab) -> None:
    """Remove the files, and then rewrite the database, for which they may have made room."""
    if not (pending := unfinished(lab)):
        return
    try:
        for past in pending:
            home.remove(lab, Leftovers.model_validate(past.leftovers))
        if any(past.kind != "upload" for past in pending):
            lab.db.scrub(table.name for table in erasing.evidence_tables())
        with lab.db.write() as connection:
            forgotten.mark_finished(connection, [past.id for past in pending])
    except (OSError, StorageError) as error:
        cause = "The disk is full, and the database needs room for two more copies of itself. Free some space."
        if not is_disk_full(error):
            cause = (explain(error) or (str(error), 1))[0]
        raise FaultError(
            f"{pending[-1].name} is removed from the lab, but its text may still be on the disk. {cause} "
            "Then forget it again, to finish."
        ) from error
