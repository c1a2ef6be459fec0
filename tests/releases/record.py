"""Record this release for all later ones to be tested against: python -m tests.releases.record"""

import gzip
import json
import shutil
import tempfile
from datetime import date
from pathlib import Path

import pytest

from db import editions, runs
from db.tables import RUN_TABLES
from labbench import __version__
from tests.experiments.studies.conftest import Study, fixes_if
from tests.releases import surface
from tests.support.audits import answered, batch_of, break_promise, delegated_run, saved
from tests.support.bench import Bench
from tests.support.endpoint import Endpoint, calls, turn_of
from tests.support.tickets import tickets


def work_months(bench, endpoint):
    """A month that is learnt from, one that breaks the promise, a forgotten edition, and a choice."""
    delegated_run(bench, endpoint)
    run = bench.json("report", "tickets-1")["results"][0]["run"]
    batch, rows = batch_of(bench, range(2000, 2010), 4, run)
    bench.json("audit", saved(bench, answered(rows)), "--learn")
    break_promise(bench, run=run)
    bench.json("run", run, "--family", tickets(bench, 3, "secret"))
    bench.json("forget", "secret-1", "--yes")
    bench.toml("n-grams.toml", weights="classifier", encoder="none")
    chosen = bench.json("choose", "n-grams.toml", run, "--family", tickets(bench, 60, "routed", instructions="Route."))
    return [
        *("report tickets-1", "report routed-1", f"/choices/{chosen['id']}", f"/runs/{run}/audits"),
        *("/batches", f"/batches/{batch['batch']}/items", "/drafts", "/editions/tickets-2"),
    ]


def fill(bench, endpoint):
    """Every kind of family and of run. Gives the commands and routes whose answers must last."""
    for kind in ("code", "agentic"):
        bench.run("family", "new", kind, "--kind", kind, status=0)
    (solution,) = (file.read_text() for file in Path().glob("code/exercises/*/reference/*"))

    def script(request):
        if "tools" in request:
            return "Done." if turn_of(request) else calls(("write", {"path": "total.txt", "content": "945"}))
        return '```json\n{"sum": 101}\n```' if "Add" in str(request["messages"]) else f"```python\n{solution}```"

    endpoint.script = script
    bench.run("edition", "freeze", "e", "--family", bench.sums(), "./code", "./agentic", status=0)
    prices = {"input_price_per_million": 1, "output_price_per_million": 4}
    bench.toml("paid.toml", base_url=endpoint.url, served_name="paid", capabilities=["tools"], **prices)
    with bench.lab().db.write() as connection:
        editions.add_dated(connection, editions.named(connection, "e"), date(2026, 3, 1))
    bench.write("blank.csv", "id,prompt\nd1,Add 1 and 100.\n")
    for command in (
        "model add paid paid.toml",
        f"run paid {bench.model(wrong_every=2, context_tokens=256)} --edition e",
        "run paid --edition e-2026-03-01",
        "diagnose official-1 --set retries=1",
        "diagnose official-1 --set temperature=0.5",
        "probe format official-1",
        "void official-2 --reason Redone.",
        "run home/models/m.gguf --edition e",
        f"edition amend e --family {bench.sums(tolerance=1)} --reason Rounding.",
        "enqueue home/models/m.gguf --edition e-2026-03-01",
        "publish e --out publication",
        "probe capacity official-1 --family sums --users 1,2",
        f"run paid --family {bench.sums(40, 'tuned', practice=0.5)}",
        "tune paid --edition tuned-1 --out best.toml",
        "draft paid --family blank.csv --fields sum --out draft.csv",
    ):
        bench.run(*command.split(), status=0)
    bench.json("schedule", "add", "--edition", "e", "--cron", "0 22 * * *", "--timezone", "UTC")
    endpoint.script = fixes_if("easy", "Take care")
    Study(bench, endpoint).run()
    monthly = work_months(bench, endpoint)
    with bench.lab().db.read() as connection:
        names = [run.name for kind in RUN_TABLES if kind != "batch" for run in runs.listed(connection, kind)]
    return [
        *("report e", "report e-2026-03-01", "trends e", "compare official-1 official-4", "study report s"),
        *("edition list", "model list", "jobs", "schedule list", *(f"show {name}" for name in names)),
        *("show official-1 monthly-total", "show official-1 late-fee", "show diagnostic-1 c3", "show study-2 shop-2"),
        *monthly,
    ]


def main():
    target = Path(__file__).with_name(__version__).absolute()
    if target.exists():
        raise SystemExit(f"{target} exists, and what was released stays as it is. Raise the version.")
    endpoint = Endpoint()
    with tempfile.TemporaryDirectory(prefix="lab-") as folder, pytest.MonkeyPatch.context() as patch:
        bench = Bench(Path(folder), patch)
        bench.set(machine="desk")
        answers = {question: surface.answer_to(bench, question) for question in fill(bench, endpoint)}
        shutil.copytree("publication", target / "publication")
        (target / "labbench.db.gz").write_bytes(gzip.compress(Path(bench.json("backup")["path"]).read_bytes()))
        for name, content in {"answers": answers, "openapi": surface.openapi(bench.lab())}.items():
            (target / f"{name}.json").write_text(json.dumps(content, separators=(",", ":")) + "\n")
        (target / "commands.txt").write_text("".join(f"{fact}\n" for fact in sorted(surface.command_facts())))
        bench.close()
    endpoint.close()


if __name__ == "__main__":
    main()
