"""A lab with many stored passes through one edition, and one pass that is half done. Its rows copy a real pass's."""

import json
import sqlite3
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

from instant import Endpoint, write_cases
from measuring import LABBENCH, environment, require, whole_process

from db import Database, editions, totals

TOKEN = "for-the-benchmark-only"
DATED_RUNS = 4


@contextmanager
def daemon(home: Path) -> Iterator[str]:
    """Gives its address."""
    command, variables = [LABBENCH, "serve", "--port", "0", "--json"], environment(home) | {"LABBENCH_TOKEN": TOKEN}
    with (
        (home / "serve.log").open("a") as log,
        subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            assert process.stdout
            said = ""
            while not said.endswith("}\n"):
                said += (line := process.stdout.readline())
                require(line, "The daemon did not start.")
            yield json.loads(said)["url"].removeprefix("http://")
        finally:
            process.terminate()


def is_wrong(case: int, model: int) -> bool:
    """All models fail one case in ten, and each another in a hundred."""
    return case % 10 == 9 or case % 100 == model % 20


def fill(home: Path, server: Endpoint, *, runs: int, cases: int) -> None:
    """official-1 is the half-done pass. Of the finished ones, the last four are two models on two dated editions."""
    home.mkdir()
    for arguments in (
        ("edition", "freeze", "e", "--family", write_cases(home / "sums.jsonl", cases)),
        ("enqueue", "instant", "--base-url", server.url, "--edition", "e"),
    ):
        whole_process([LABBENCH, *arguments], environment(home))
    before, deadline = server.answered, time.monotonic() + 120
    with daemon(home):
        while server.answered < before + 12:
            require(time.monotonic() < deadline, "The daemon did not work its job.")
            time.sleep(0.05)
    with closing(Database(home / "labbench.db")) as lab, lab.write() as connection:
        base = editions.get(connection, 1)
        dated = [editions.add_dated(connection, base, date(2026, 1, day)).id for day in (1, 2)]
    with closing(sqlite3.connect(home / "labbench.db")) as stored, stored:
        stored.create_function("is_wrong", 2, is_wrong, deterministic=True)
        for model in range(runs - DATED_RUNS):
            _copy(stored, "models", {"hash": f"'{model:064x}'"}, "FROM models AS t WHERE t.rowid = 1")
        passes = [(base.id, model) for model in range(runs - DATED_RUNS)] + [(e, m) for e in dated for m in (0, 1)]
        for run, (edition, model) in enumerate(passes, 2):
            own = {"id": run, "edition_id": edition, "model_hash": f"'{model:064x}'", "model_name": f"'m{model}'"}
            _copy(stored, "official_runs", own, "FROM official_runs AS t WHERE t.id = 1")
            _add_cases(stored, run, edition, range(cases), f"is_wrong(n, {model})")
        (done,) = stored.execute("SELECT count(*) FROM official_verdicts WHERE run_id = 1").fetchone()
        _add_cases(stored, 1, base.id, range(done, cases // 2), "n % 10 = 9")
        for table in ("official_replies", "official_verdicts"):
            (rows,) = stored.execute(f"SELECT count(*) FROM {table}").fetchone()
            require(rows == runs * cases + cases // 2, f"{table} has {rows:,} rows.")
    with closing(Database(home / "labbench.db")) as lab, lab.write() as connection:
        for run in range(1, runs + 2):
            totals.count_again(connection, "official", run)
    # As a worker does when it ends a pass.
    for edition in ("e", "e-2026-01-01", "e-2026-01-02"):
        whole_process([LABBENCH, "report", edition, "--json"], environment(home), statuses=(0, 1))


def _add_cases(stored: sqlite3.Connection, run: int, edition: int, cases: range, wrong: str) -> None:
    numbers = f"WITH RECURSIVE c(n) AS (SELECT {cases.start} UNION ALL SELECT n + 1 FROM c WHERE n + 1 < {cases.stop})"
    own = {"id": "NULL", "run_id": run, "edition_id": edition, "case_id": "'c' || n"}
    own["content"] = f"CAST('sum ' || (n + 7 + ({wrong})) AS BLOB)"
    for table in ("official_replies", "official_verdicts"):
        # The real pass got its first case right, and its tenth wrong.
        source = f"FROM ({numbers} SELECT n FROM c) CROSS JOIN {table} AS t WHERE t.id = iif({wrong}, 10, 1)"
        _copy(stored, table, own, source)


def _copy(stored: sqlite3.Connection, table: str, own: Mapping[str, object], source: str) -> None:
    columns = [name for (name,) in stored.execute("SELECT name FROM pragma_table_info(?)", [table])]
    stored.execute(f"INSERT INTO {table} SELECT {', '.join(str(own.get(c, f't.{c}')) for c in columns)} {source}")
