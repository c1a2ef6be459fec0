import os
import shutil
import subprocess

import pytest

from db import jobs
from tests.support.bench import wait_for


class Fleet:
    """Worker processes on one PostgreSQL lab, each with the home, locks and model folder of a machine of its own."""

    def __init__(self, bench):
        self._bench = bench
        self.lab = bench.lab()
        self.processes = {}

    def give(self, name, model, file="copy"):
        """Puts a scripted model's weights on that machine, under another name, and gives the copy."""
        folder = self._bench.folder / name / "models"
        folder.mkdir(parents=True, exist_ok=True)
        copied = object.__new__(type(model))
        copied.path = folder / f"{file}.gguf"
        for suffix in (".json", ".gguf"):
            shutil.copy(model.path.with_suffix(suffix), copied.path.with_suffix(suffix))
        return copied

    def spawn(self, name, **settings):
        home = self._bench.folder / name
        own = {"home": home, "lock_dir": home, "cache": home / "cache", "machine": name} | settings
        environment = os.environ | {f"LABBENCH_{key.upper()}": str(value) for key, value in own.items()}
        with (self._bench.folder / f"{name}.log").open("a") as log:
            self.processes[name] = self._bench.spawn("worker", env=environment, stdout=subprocess.DEVNULL, stderr=log)

    def start(self, *names, **settings):
        for name in names:
            self.spawn(name, **settings)
        wait_for(lambda: all(self.alive().get(name) for name in names))

    def alive(self):
        return {each["name"]: each["alive"] for each in self._bench.json("machine", "list")["items"]}

    def job(self, job_id):
        with self.lab.db.read() as connection:
            return jobs.one(connection, job_id)

    def message(self, job_id):
        return next(each["message"] or "" for each in self._bench.json("jobs")["items"] if each["id"] == job_id)

    def wait(self, *job_ids):
        wait_for(lambda: all(self.job(each).state not in jobs.ACTIVE for each in job_ids))
        assert [(self.job(each).state, self.job(each).message) for each in job_ids] == [("done", None)] * len(job_ids)


@pytest.fixture
def fleet(postgres_url, bench):
    bench.set(database_url=postgres_url, machine="desk", worker_silence_seconds=6)
    made = Fleet(bench)
    yield made
    assert [log.name for log in bench.folder.glob("*.log") if "Traceback" in log.read_text()] == []


def registered(bench, model, name="m"):
    """Known to the lab by its hash, and no longer where it was."""
    bench.run("model", "add", name, model, status=0)
    model.path.unlink()
    return name
