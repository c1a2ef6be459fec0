"""The dashboard's and the results' routes with 1,000,000 stored verdicts against 10,000: 20 clients, a job running.

The edition that is asked for grows a hundredfold. The running job is on that edition, and already half done.
"""

import argparse
import http.client
import json
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from filled_lab import DATED_RUNS, TOKEN, daemon, fill, is_wrong
from instant import Endpoint, endpoint
from measuring import require, show_ratio, spread

CLIENTS = 20
SECONDS = 15
SECONDS_A_CASE = 0.1
RESULTS = "/editions/e/results"
ROUTES = (
    *("/dashboard/summary", "/dashboard/queue", "/dashboard/hardware", "/dashboard/trends"),
    "/dashboard/task?edition=e",
    *("/editions/e", RESULTS, "/editions/e/sheet", "/editions/e/cases?cursor={case}"),
    *("/editions/e/cases?only=disagree", "/runs", "/runs/{run}", "/runs/{run}/cases?cursor={case}"),
    "/runs/{run}/case?id=c{case}",
)
Times = dict[str, list[float]]


class Shape(NamedTuple):
    runs: int
    cases: int


class Visit:
    """One daemon, on a lab of its own."""

    def __init__(self, address: str, shape: Shape, server: Endpoint, answered_before: int) -> None:
        self._address, self._shape, self._server = address, shape, server
        self._stored_before = shape.cases // 2 - answered_before
        self._correct = {
            f"m{model}": sum(not is_wrong(case, model) for case in range(shape.cases))
            for model in range(shape.runs - DATED_RUNS)
        }

    def browse(self, seed: int, seconds: float) -> list[tuple[str, float]]:
        """Every route in turn, with no pause, until the time is up; at least once."""
        dice, taken, end = random.Random(seed), list[tuple[str, float]](), time.monotonic() + seconds
        with closing(http.client.HTTPConnection(self._address)) as connection:
            while not taken or time.monotonic() < end:
                for route in dice.sample(ROUTES, len(ROUTES)):
                    run, case = dice.randint(1, self._shape.runs + 1), dice.randrange(self._shape.cases - 100)
                    # The case that the endpoint has just been asked is not stored yet.
                    due = self._stored_before + self._server.answered - 1
                    path, began = route.format(run=f"official-{run}", case=case), time.perf_counter()
                    connection.request("GET", f"/api/v1{path}", headers={"Authorization": f"Bearer {TOKEN}"})
                    response = connection.getresponse()
                    body = response.read()
                    taken.append((route, time.perf_counter() - began))
                    require(response.status == 200, f"{path} answered {response.status}: {body[:200]!r}")
                    if route == RESULTS:
                        self._check_results(json.loads(body), due)
                    elif "cursor" in route:
                        ids = [item["id"] for item in json.loads(body)["items"]]
                        require(ids == [f"c{n}" for n in range(case, case + 100)], f"{path} gave other cases.")
        return taken

    def _check_results(self, report: Any, due: int) -> None:
        outcomes = {result["model"]: result["outcomes"] for result in report["results"]}
        judged = sum(outcomes.pop("instant").values())
        require(judged >= due, f"The running job has {due} verdicts, and the results show {judged}.")
        require(judged < self._shape.cases, "The job ended too soon.")
        require({model: each["correct"] for model, each in outcomes.items()} == self._correct, "A score is wrong.")


def measure(lab: Path, shape: Shape, server: Endpoint) -> tuple[Times, float]:
    """With the seconds that one client took over all routes before that, on a daemon that had just started."""
    home = shutil.copytree(lab, lab.with_name("in-use"))
    os.sync()
    before = server.answered
    with daemon(home) as address, ThreadPoolExecutor(CLIENTS) as clients:
        visit = Visit(address, shape, server, before)
        first = sum(seconds for _, seconds in visit.browse(-1, 0))
        before, times = server.answered, defaultdict(list)
        for taken in clients.map(visit.browse, range(CLIENTS), [SECONDS] * CLIENTS):
            for route, seconds in taken:
                times[route].append(seconds)
        require(server.answered > before + SECONDS, "The job was not running.")
    shutil.rmtree(home)
    return times, first


def first_visit_without_figures(lab: Path, shape: Shape, server: Endpoint) -> float:
    """As after an upgrade, when the figures that the workers prepared are out of date."""
    shutil.rmtree(lab / "figures")
    before = server.answered
    with daemon(lab) as address:
        return sum(seconds for _, seconds in Visit(address, shape, server, before).browse(-1, 0))


def p95(times: Times, *routes: str) -> float:
    return 1000 * statistics.quantiles((each for route in routes for each in times[route]), n=20)[-1]


def main(rounds: int, large_runs: int, scratch: Path) -> None:
    shapes = {"small": Shape(20, 500), "large": Shape(large_runs, 1_000_000 // large_runs)}
    with endpoint() as server:
        server.delay_seconds = SECONDS_A_CASE
        for name, shape in shapes.items():
            fill(scratch / name, server, **shape._asdict())
        found = [[measure(scratch / name, shape, server) for name, shape in shapes.items()] for _ in range(rounds)]
        cold = first_visit_without_figures(scratch / "large", shapes["large"], server)
    small, large = ([each[side][0] for each in found] for side in (0, 1))
    for side, shape in enumerate(shapes.values()):
        requests = spread((sum(map(len, each[side][0].values())) for each in found), 0)
        print(f"{shape.runs} runs of {shape.cases:,} cases: {requests} requests a round, without an error.")
        print(f"  The first visit to every route took {spread(each[side][1] for each in found)} s.")
    print(f"  Without prepared figures it took {cold:.1f} s.")
    target = "at most 3" if large_runs == shapes["small"].runs else "none"
    print(f"{'p95, ms':36}{'10,000':>8}{'1,000,000':>10}  Ratio")
    for label, routes in {**{route: (route,) for route in ROUTES}, "All routes": ROUTES}.items():
        few, many = ([p95(times, *routes) for times in side] for side in (small, large))
        show_ratio(f"{label:36}{statistics.median(few):8,.0f}{statistics.median(many):10,.0f} ", many, few, target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--runs", type=int, default=20, help="how many runs share the 1,000,000 verdicts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.rounds, arguments.runs, Path(folder))
