"""What release 0.2.0 stored of a tuning and of a capacity probe, after the migration."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from db import experiments, jobs
from labbench.actions.tunings import get_tuning, list_tunings
from labbench.queue.experiments import submit
from labbench.runs.run_kinds import Capacity, variation_of
from labbench.strategies.tuning import TuningStrategy

RECORDED = Path(__file__).parents[1] / "releases" / "0.2.0" / "labbench.db.gz"
TRIAL_JOBS = [11, 12, 13, 14, 15]


@pytest.fixture
def old_lab(bench):
    (bench.home / "labbench.db").write_bytes(gzip.decompress(RECORDED.read_bytes()))
    with closing(sqlite3.connect(bench.home / "labbench.db", isolation_level=None)) as connection:
        yield connection


def old_variation(old_lab, job_id):
    return json.loads(old_lab.execute("SELECT variation FROM jobs WHERE id = ?", [job_id]).fetchone()[0])


def test_a_chain_of_trials_becomes_one_tuning(bench, old_lab):
    (tuning,) = list_tunings(bench.lab(), "tuned-1")
    assert (tuning.id, tuning.finished) == (11, True)
    assert [trial.job for trial in tuning.trials] == TRIAL_JOBS
    assert [trial.change for trial in tuning.trials if trial.kept] == ["as given"]


def test_a_trial_that_an_older_rule_kept_stays_kept(bench, old_lab):
    old_lab.execute("UPDATE jobs SET run_id = 1 WHERE id = 13")  # the same results as the first trial's
    for job_id in (14, 15):
        raced = json.dumps(old_variation(old_lab, job_id) | {"against": 13})
        old_lab.execute("UPDATE jobs SET variation = ? WHERE id = ?", [raced, job_id])
    kept = [(trial.job, trial.standing) for trial in get_tuning(bench.lab(), 11).trials if trial.kept]
    assert kept == [(11, None), (13, "no better")]


def test_of_two_followers_the_newer_counts(bench, old_lab):
    old_lab.execute("CREATE TEMPORARY TABLE twin AS SELECT * FROM jobs WHERE id = 15")
    old_lab.execute("UPDATE twin SET id = 30, variation_hash = 'other'")
    old_lab.execute("INSERT INTO jobs SELECT * FROM twin")
    assert [trial.job for trial in get_tuning(bench.lab(), 11).trials] == [11, 12, 13, 14, 30]
    purposes = {job["id"]: job["purpose"] for job in bench.json("jobs")["items"]}
    assert purposes[15] == purposes[30]


def test_repeating_the_tuning_queues_nothing(bench, old_lab):
    candidates, lab = old_variation(old_lab, 11)["candidates"], bench.lab()
    with lab.db.write() as connection:
        first = jobs.one(connection, 11)
        strategy = TuningStrategy(model=jobs.model_of(connection, first), machine=first.machine, candidates=candidates)
        stored = experiments.begun_by(connection, "tuning", 11)
        assert TuningStrategy.model_validate(stored.strategy) == strategy
        assert submit(lab, connection, first.edition_id, strategy) == (first, False)
    assert [trial.job for trial in get_tuning(lab, 11).trials] == TRIAL_JOBS


def test_repeating_a_capacity_probe_finds_its_job(bench, old_lab):
    probe = Capacity(question="capacity", official_run_id=1, users=2, cases={"sums": ["c1", "c2", "c3"]})
    with bench.lab().db.write() as connection:
        job = jobs.one(connection, 9)
        model = jobs.model_of(connection, job)
        again = jobs.enqueue(connection, job.edition_id, model, job.machine, kind="probe", variation=probe.stored())
        assert again == (job, False)
        assert variation_of(jobs.standing_run(connection, job)) == probe
