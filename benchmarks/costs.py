"""Processor time and peak memory of every command and route, on a table of a usual size and on ten times that.

It fails if a command or a route is neither timed here nor listed with the reason why not.
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import psutil
import typer
from filled_lab import TOKEN, daemon
from instant import endpoint
from measuring import LABBENCH, environment, require, whole_process
from office import Table

from labbench.cli.main import app

ROWS = 200
TABLE = Table(labels=12, fields=6)
IMPORTS = {"chat": "log.jsonl", "inspect": "samples.jsonl", "promptfoo": "tests.jsonl"}
NOT_TIMED = {
    "It starts a real engine; see engines.py": ("demo", "fit", "doctor"),
    "It judges code, whose own time decides; see judging.py": (
        "judge",
        "family import humaneval",
        "family build",
        "study",
    ),
    "It needs PostgreSQL": ("db copy", "worker", "machine forget"),
    "It needs a job with faults": ("POST /jobs/{job_id}/dismiss",),
    "It needs a study": ("GET /studies/{name}", "GET /dashboard/study"),
    "It is polled only while work is slow, and is counted with that work": ("GET /tasks/{task}",),
    "It does the same as DELETE /drafts/{name}": ("DELETE /batches/{name}",),
    "It needs work that is under way": ("POST /tasks/{task}/cancel",),
    "It sends or draws one stored file": tuple(
        f"GET /{kind}/{{name}}/items/{{item}}/attachments/{{place}}{pages}"
        for kind in ("batches", "drafts")
        for pages in ("", "/pages")
    ),
    "It never ends": ("serve", "GET /events"),
}


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def commands(url: str) -> Iterator[str]:
    """In an order in which each has what it needs."""
    yield from ("family list", "family new own", "family check t.csv", "edition freeze e --family t.csv --practice 0.1")
    yield from (f"family import {form} {file} --out {form}" for form, file in IMPORTS.items())
    yield from (f"model add {name} {name} --base-url {url}" for name in "mno")
    yield from ("run m --edition e", "run n --edition e", "model list", "edition list", "edition show e")
    yield "model suggest"
    yield from ("report e", "report e --format html", "show official-1", "show official-1 {case}")
    yield from ("compare official-1 official-2", "diagnose official-1 --set retries=1", "probe format official-1")
    yield from ("apply official-1 --items blank.csv --out answered.xlsx", "audit answered.xlsx --learn")
    yield from ("tune m --edition e --out best.toml", "draft m --family blank.csv --out key.xlsx")
    yield from ("edition amend e --family corrected.csv --reason slip", "recipe official-1 --out recipe")
    yield from ("export --edition e --out export", "publish e --out site", "verify site", "backup", "repair")
    yield from (
        "schedule add --edition e --cron 0_3_1_1_* --timezone UTC",
        "schedule list",
        "trends e",
        "schedule remove 1",
    )
    yield from (
        "pause",
        "enqueue o --edition e",
        "jobs",
        "cancel {job}",
        "resume",
        "machine list",
        "void official-2 --reason x",
    )
    yield from (
        "edition freeze chosen --family t.csv --practice 0.3",
        "choose m n --edition chosen",
    )
    yield from ("edition freeze brief --family t.csv", "forget brief --yes")


class Routes:
    """Each is charged the daemon's processor time and that of its helper processes, until any task is done."""

    def __init__(self, client: httpx2.Client, process: psutil.Process, costs: dict[str, Cost]) -> None:
        self._client, self._process, self._costs = client, process, costs

    def __call__(self, route: str, *places: object, **request: Any) -> Any:
        method, path = route.split()
        before = sum(self._process.cpu_times()[:4])
        response = self._client.request(method, re.sub(r"{\w+}", "{}", path).format(*places), **request)
        if "/tasks/" in response.headers.get("location", ""):
            response = self._outcome_of(response.json())
        require(response.is_success, f"{route} answered {response.status_code}: {response.text[:300]}")
        self._costs[route] = Cost(sum(self._process.cpu_times()[:4]) - before, self._process.memory_info().rss / 2**20)
        return response

    def _outcome_of(self, task: dict[str, Any]) -> httpx2.Response:
        while task["state"] == "running":
            time.sleep(0.5)
            task = self._client.get(f"/tasks/{task['task']}").json()
        return (
            httpx2.Response(422, json=task["problem"]) if task["problem"] else httpx2.Response(200, json=task["result"])
        )

    def wait_for_jobs(self) -> None:
        while any(self._client.get("/dashboard/queue").json()[state] for state in ("running", "queued")):
            time.sleep(0.5)


def call_routes(call: Routes, folder: Path, case: str) -> None:
    for route in ("jobs", "machines", "families", "editions", "models", "runs", "probes", "diagnostics", "studies"):
        call(f"GET /{route}")
    for route in ("drafts", "publications", "schedules", "models/suggested", "tasks"):
        call(f"GET /{route}")
    for route in ("summary", "queue", "hardware", "trends", "morning", "tasks"):
        call(f"GET /dashboard/{route}")
    for route in ("", "/results", "/sheet", "/cases", "/to-ask", "/table", "/amendments", "/near-misses", "/prospect"):
        call(f"GET /editions/{{name}}{route}", "e")
    for route in ("", "/cases", "/recipe"):
        call(f"GET /runs/{{run}}{route}", "official-1")
    call("GET /runs/{run}/case", "official-1", params={"id": case})
    call("GET /editions/{name}/key", "e", params={"id": case})
    for route in ("sheet", "task", "comparable"):
        call(f"GET /dashboard/{route}", params={"edition": "e"})
    call("GET /dashboard/run", params={"run": "official-1"})
    tuning = call("GET /tunings", params={"edition": "e"}).json()["items"][0]["id"]
    call("GET /dashboard/tuning", params={"tuning": tuning})
    for route in ("", "/settings"):
        call(f"GET /tunings/{{tuning_id}}{route}", tuning)
    call("GET /exports/{id}", call("POST /exports", json={"edition": "e"}).json()["id"])
    call("GET /publications/{id}", call("POST /editions/{name}/publications", "e", json={}).json()["id"])
    call("POST /editions/{name}/amendments", "e", json={"reason": "slip", "values": {case: {"f1": "1"}}})
    schedule = call("POST /schedules", json={"edition": "e", "cron": "0 3 1 1 *", "timezone": "UTC"}).json()["id"]
    call("DELETE /schedules/{schedule_id}", schedule)
    blank, family = (
        call("POST /families", files={"file": (name, (folder / name).read_bytes())}, data={"blank": "null"}).json()[
            "id"
        ]
        for name in ("blank.csv", "t.csv")
    )
    call("POST /families/{family}/tries", family, json={"model": "m"})
    frozen = call("POST /editions", json={"families": [family]}).json()["name"]
    corrected = call("POST /families", files={"file": ("t.csv", (folder / "corrected.csv").read_bytes())}).json()["id"]
    call(
        "POST /editions/{name}/amendments/from-upload",
        frozen,
        json={"family": corrected, "reason": "slip", "revert": True},
    )
    call("POST /queue/pause")
    call("POST /models", json={"name": "again", "model": "m"})
    job = call("POST /jobs", json={"model": "o", "edition": "e"}).json()["id"]
    call("PATCH /jobs/{job_id}", job, json={"priority": 1})
    for route in ("GET /jobs/{job_id}", "POST /jobs/{job_id}/cancel", "POST /jobs/{job_id}/retry"):
        call(route, job)
    call("POST /tunings", json={"model": "m", "edition": "e"})
    choice = call("POST /choices", json={"models": ["o"], "edition": "chosen"}).json()["id"]
    call("GET /choices", params={"edition": "chosen"})
    for route in ("GET /choices/{choice_id}", "POST /choices/{choice_id}/cancel", "POST /choices/{choice_id}/resume"):
        call(route, choice)
    call("GET /dashboard/choice", params={"choice": choice})
    call("POST /diagnostics", json={"run": "official-1", "set": "retries=1"})
    call("POST /probes", json={"run": "official-1", "question": "repeatability"})
    draft = call("POST /drafts", json={"family": blank, "models": ["m"]}).json()["edition"]
    batch = call("POST /batches", json={"run": "official-3", "items": blank, "audit": 0}).json()["batch"]
    call("POST /queue/resume")
    call.wait_for_jobs()
    call("GET /batches")
    for route in ("", "/items", "/table", "/month"):
        call(f"GET /batches/{{name}}{route}", batch)
    call("GET /batches/{name}/review", batch, params={"status": "review"})
    call("POST /batches/{name}/confirmations", batch, json={"item": 1, "revision": 0, "values": None})
    table = {"file": ("answered.xlsx", call("GET /batches/{name}/table", batch).content)}
    call("POST /audits", json={"table": call("POST /uploads", files=table).json()["upload"]})
    call("GET /uploads")
    call("GET /months")
    for route in ("months", "assurance"):
        call(f"GET /runs/{{run}}/{route}", "official-3", params={"family": "t"})
    call("GET /batches/{name}/audit", batch)
    call("GET /runs/{run}/audits", "official-3")
    call("POST /batches/{name}/learning", batch)
    for route in ("", "/cases", "/table", "/review"):
        call(f"GET /drafts/{{name}}{route}", draft)
    call("GET /drafts/{name}/case", draft, params={"id": "r0"})
    call("POST /drafts/{name}/confirmations", draft, json={"id": "r0", "values": {"f1": "1"}})
    for route in ("", "/cases"):
        call(f"GET /runs/{{run}}/compare/{{other}}{route}", "official-1", "official-4")
    call("GET /dashboard/comparison", params={"run": "official-1", "other": "official-4"})
    call("POST /runs/{run}/void", "official-4", json={"reason": "x"})
    call("GET /forgetting", params={"kind": "edition", "name": "e"})
    call("DELETE /families/{family}", family)
    call("DELETE /drafts/{name}", draft)
    call("DELETE /editions/{name}", "e")


def write_imports(folder: Path, rows: int) -> None:
    files: dict[str, list[Any]] = {form: [] for form in IMPORTS}
    for row in range(rows):
        prompt, answer = f"Read record {row}.", json.dumps(TABLE.answer(row))
        turns = [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
        files["chat"].append({"messages": turns})
        files["inspect"].append({"input": prompt, "target": answer})
        files["promptfoo"].append({"vars": {"prompt": prompt}, "assert": [{"type": "equals", "value": answer}]})
    for form, records in files.items():
        (folder / IMPORTS[form]).write_text("".join(json.dumps(record) + "\n" for record in records))


def measure(folder: Path, rows: int, url: str) -> tuple[dict[str, Cost], list[str]]:
    """Give each one's cost, and the names of all the routes."""
    home, costs = folder / "home", dict[str, Cost]()
    TABLE.write(folder / "t.csv", rows)
    TABLE.write(folder / "corrected.csv", rows, corrected=7)
    TABLE.write(folder / "blank.csv", rows, is_answered=False)
    (folder / "reply.txt").write_text(f"Here it is: {[TABLE.answer(row) for row in range(rows // 100)]}")
    write_imports(folder, rows)
    known = {"case": "", "job": ""}
    for command in commands(url):
        words = [word.replace("_", " ") if "*" in word else word for word in command.format(**known).split()]
        with (folder / "reply.txt").open("rb") as reply:
            process = whole_process(["env", "-C", folder, LABBENCH, *words], environment(home), stdin=reply)
        costs[command.replace(url, "URL")] = Cost(process.cpu_seconds, process.peak_mib)
        if command == "show official-1":
            known["case"] = re.findall(r"\br\d+\b", process.output)[0]
        elif command.startswith("enqueue"):
            known["job"] = re.findall(r"[Jj]ob (\d+)", process.output)[0]
    with daemon(home) as address:
        (process,) = (child for child in psutil.Process().children() if "serve" in child.cmdline())
        signed_in = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "timeout": 600, "trust_env": False}
        with httpx2.Client(base_url=f"http://{address}", **signed_in) as client:
            for route in ("GET /healthz", "GET /metrics"):
                Routes(client, process, costs)(route)
            paths = client.get("/openapi.json").json()["paths"]
            client.base_url = f"http://{address}/api/v1"
            call_routes(Routes(client, process, costs), folder, known["case"])
    return costs, [f"{method.upper()} {path.removeprefix('/api/v1')}" for path in paths for method in paths[path]]


def command_names(command: Any, name: str = "") -> Iterator[str]:
    children = getattr(command, "commands", {})
    for word, child in children.items():
        yield from command_names(child, f"{name} {word}".strip())
    if not children:
        yield name


def require_all_timed(timed: Iterable[str], routes: Iterable[str]) -> None:
    covered = [*timed, *(name for names in NOT_TIMED.values() for name in names)]
    missing = [
        name
        for name in (*command_names(typer.main.get_command(app)), *routes)
        if not any(f"{one} ".startswith(f"{name} ") or name.startswith(f"{one} ") for one in covered)
    ]
    require(not missing, f"These are not timed: {', '.join(missing)}.")


def main(rows: int, scratch: Path) -> None:
    with endpoint(TABLE.reply_to) as server:
        sizes = []
        for size in (rows, 10 * rows):
            (scratch / str(size)).mkdir()
            costs, routes = measure(scratch / str(size), size, server.url)
            require_all_timed(costs, routes)
            sizes.append(costs)
    usual, large = sizes
    print(f"| Work, the dearest first | {rows:,} rows | {10 * rows:,} rows | Peak memory there |")
    for work in sorted(large.keys() & usual.keys(), key=lambda name: -large[name].seconds):
        few, many = usual[work], large[work]
        print(f"| `{work}` | {few.seconds:.2f} s | {many.seconds:.2f} s | {many.peak_mib:,.0f} MiB |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="The usual size.")
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(parser.parse_args().rows, Path(scratch_folder))
