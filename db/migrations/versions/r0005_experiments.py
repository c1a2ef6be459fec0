"""Add experiments, which the stored tunings become. A probe of capacity states its question, as others do."""

import hashlib
import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _table(name: str, *plain: str, of_json: tuple[str, ...] = ()) -> sa.TableClause:
    return sa.table(name, *map(sa.column, plain), *(sa.column(column, sa.JSON) for column in of_json))


_PASS = ("edition_id", "model_hash", "machine_id")
_JOBS = _table("jobs", "id", "kind", *_PASS, "model_name", "variation_hash", of_json=("source", "variation"))
_MODELS = _table("models", "hash", "weights_hash", of_json=("settings",))
_MACHINES = _table("machines", "id", "name", "device", "device_name", "memory_limit_mib")


def upgrade() -> None:
    experiments = op.create_table(
        "experiments",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("edition_id", sa.Integer, sa.ForeignKey("editions.id"), nullable=False),
        sa.Column("identity_hash", sa.String, nullable=False),
        sa.Column("strategy", sa.JSON, nullable=False),
        sa.UniqueConstraint("edition_id", "kind", "identity_hash"),
    )
    members = op.create_table(
        "experiment_jobs",
        sa.Column("experiment_id", sa.Integer, sa.ForeignKey("experiments.id"), primary_key=True),
        *(sa.Column(name, sa.Integer, primary_key=True, autoincrement=False) for name in ("round", "place")),
        sa.Column("job_id", sa.Integer, sa.ForeignKey("jobs.id"), nullable=False, index=True),
    )
    connection = op.get_bind()
    _move_tunings(connection, experiments, members)
    for job in _jobs_of(connection, "probe"):
        if "users" in job.variation:
            _restate(connection, job, job.variation | {"question": "capacity"})


def _move_tunings(connection: sa.Connection, experiments: sa.Table, members: sa.Table) -> None:
    """Each trial held all the candidates, and named the job before it."""
    trials = _jobs_of(connection, "trial")
    experiment_of: dict[int, int] = {}
    # A trial that was repeated may have several followers. The newest counted, and the others join no round.
    followers = {job.variation.get("previous"): job for job in trials}
    counted: set[int] = set()
    for job in trials:
        if "previous" in job.variation:
            experiment_of[job.id] = experiment_of[job.variation["previous"]]
            continue
        adding = experiments.insert().values(_experiment(connection, job)).returning(experiments.c.id)
        experiment_of[job.id] = connection.execute(adding).scalar_one()
        chain = [job.id]
        while chain[-1] in followers:
            chain.append(followers[chain[-1]].id)
        for number, job_id in enumerate(chain):
            member = {"experiment_id": experiment_of[job.id], "round": number, "place": 0, "job_id": job_id}
            connection.execute(members.insert(), member)
        counted.update(chain)
    for job in sorted(trials, key=lambda job: job.id not in counted):
        position = job.variation.get("position", 0)
        change = job.variation["candidates"][position - 1]["change"] if position else "as given"
        trial = {"experiment": experiment_of[job.id], "position": position, "change": change}
        if "against" in job.variation:
            trial["against"] = job.variation["against"]
        _restate(connection, job, trial)


def _experiment(connection: sa.Connection, first: sa.Row[Any]) -> dict[str, Any]:
    stored = connection.execute(sa.select(_MODELS).filter_by(hash=first.model_hash)).one()
    model = stored._asdict() | {"name": first.model_name, "source": first.source}
    machine = place = None
    if first.machine_id is not None:
        columns = _MACHINES.c["name", "device", "device_name", "memory_limit_mib"]
        machine = connection.execute(sa.select(*columns).where(_MACHINES.c.id == first.machine_id)).one()._asdict()
        place = [machine["name"], machine["device"], machine["memory_limit_mib"]]
    candidates = first.variation["candidates"]
    identity = json.dumps([first.model_hash, place, candidates], sort_keys=True, separators=(",", ":"))
    return {
        "kind": "tuning",
        "edition_id": first.edition_id,
        "identity_hash": hashlib.sha256(identity.encode()).hexdigest(),
        "strategy": {"model": model, "machine": machine, "candidates": candidates},
    }


def _jobs_of(connection: sa.Connection, kind: str) -> list[sa.Row[Any]]:
    return list(connection.execute(sa.select(_JOBS).filter_by(kind=kind).order_by(_JOBS.c.id)))


def _restate(connection: sa.Connection, job: sa.Row[Any], variation: dict[str, Any]) -> None:
    """Rewrite the variation of the job and of its runs, the void ones too. No trigger guards trials or probes."""
    the_pass = {name: getattr(job, name) for name in _PASS}
    new_hash = hashlib.sha256(json.dumps(variation, sort_keys=True).encode()).hexdigest()
    # Two trials may have differed only in the job before them. The one that counts is restated first.
    is_taken = connection.scalar(sa.select(_JOBS.c.id).filter_by(**the_pass, variation_hash=new_hash)) is not None
    restated = {"variation": variation, "variation_hash": job.variation_hash if is_taken else new_hash}
    connection.execute(_JOBS.update().filter_by(id=job.id).values(restated))
    runs = _table(f"{job.kind}_runs", "id", *_PASS, of_json=("variation",))
    for run in connection.execute(sa.select(runs).filter_by(**the_pass)).all():
        if run.variation == job.variation:
            connection.execute(runs.update().filter_by(id=run.id).values(variation=variation))
