"""Open the cases again whose replies came from a run that has since been voided.

A stored reply is final, so the run that reused them is voided too. A new run takes its place, with all its other cases.
"""

from sqlalchemy import ColumnElement, Connection, FromClause, Table, exists, func, select

from db import jobs, reuse, runs
from db.runs import Run
from db.tables import CASE_KEY, RUN_TABLES
from db.tables import jobs as jobs_table

REOPENED = "reopened"
"""The kind of note that tells of it, on the void run and on the new one."""

_RUNS, _REPLIES = RUN_TABLES["official"].runs, RUN_TABLES["official"].replies


def reopen_cases(connection: Connection, *, workers_have_stopped: bool = False) -> list[str]:
    """Return a sentence for each run that was replaced. One that is being made is left for the next call."""
    reused, source = _REPLIES.alias(), _REPLIES.alias()
    standing = select(_RUNS.c.id).where(_RUNS.c.voided_at.is_(None))
    query = select(reused.c.run_id, func.min(source.c.run_id), func.count().filter(reused.c.turn == 0))
    query = query.where(reused.c.run_id.in_(standing), _is_from_a_void_run(reused, source)).group_by(reused.c.run_id)
    running = {job.run_name for job in jobs.active(connection) if job.state == "running"}
    said = []
    for run_id, source_id, cases in connection.execute(query.order_by(reused.c.run_id)).all():
        run, void = (runs.official(connection, number) for number in (run_id, source_id))
        if workers_have_stopped or run.name not in running:
            said.append(_replace(connection, run, void, cases))
    return said


def _is_from_a_void_run(reused: FromClause, source: FromClause) -> ColumnElement[bool]:
    """A reply that lives on in the run which replaced its own is still trusted."""
    twin, void = _REPLIES.alias(), select(_RUNS.c.id).where(_RUNS.c.voided_at.is_not(None))
    same_reply = (twin.c[name] == source.c[name] for name in ("request_hash", "created_at"))
    lives_on = exists().where(*same_reply, reuse.is_original(twin), twin.c.run_id.not_in(void))
    return (reused.c.reused_from == source.c.id) & source.c.run_id.in_(void) & ~lives_on


def _replace(connection: Connection, run: Run, void: Run, cases: int) -> str:
    def stays(table: Table) -> ColumnElement[bool]:
        reused, source = _REPLIES.alias(), _REPLIES.alias()
        same_case = (reused.c[name] == table.c[name] for name in ("run_id", *CASE_KEY))
        return ~exists().where(*same_case, _is_from_a_void_run(reused, source))

    runs.void(connection, run, f"{cases:,} of its replies came from {void.name}, which has since been voided.")
    kept = ("edition_id", "model_hash", "machine_id", "model_name", "labbench_version", "created_at")
    new = runs.add(connection, "official", run, **{name: getattr(run, name) for name in kept})
    runs.copy_evidence(connection, run, new, ("replies", "effects", "notes", "verdicts"), stays)
    text = (
        f"{run.name} reused {cases:,} replies of {void.name}, so those cases are open again. {new.name} takes its "
        "place and keeps its other replies. Run the model on that edition again to finish it."
    )
    for noted in (void, new):
        runs.add_note(connection, noted, REOPENED, text)
    its_job = jobs_table.update().filter_by(kind="official", run_id=run.id)
    connection.execute(its_job.filter_by(state="done").values(state="faulted", message=text))
    connection.execute(its_job.values(run_id=new.id))
    return text
