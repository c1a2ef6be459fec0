"""Simulate `labbench choose` on recorded outcomes, beside asking every candidate every case.

python benchmarks/choosing.py OUTCOMES.jsonl [DRAWS]

Each line has a `model` and `right`, a 1 or a 0 for each case. A draw takes 12 models in a random order and 1,000 cases,
300 of them for practice. The real strategy and races decide. No change of settings alters an outcome, so that no tuning
trial is dropped early for being worse.
"""

import json
import random
import statistics
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from db.facts import Source
from db.models import Model
from labbench.runs.racing import CaseResult
from labbench.strategies.choice import ChoiceStrategy
from labbench.strategies.standings import Entrant, Rules
from labbench.strategies.strategy import JobResult
from labbench.strategies.tuning import Candidate

CANDIDATES, ROWS, PRACTICE = 12, 1000, 300
# As for a closed list. The last two make a reply cheaper.
CHANGES = {"constraint": 1.0, "reasoning": 3.0, "sampling": 1.0, "more examples": 1.0, "examples": 0.5, "none": 0.3}


class Chosen(NamedTuple):
    requests: float
    """As a share of asking everyone everything."""
    points_behind: float
    """The best of the 12, on all 1,000 cases."""


def simulate(outcomes: list[str], seed: int) -> Chosen:
    dice = random.Random(seed)
    right, cases = dice.sample(outcomes, CANDIDATES), dice.sample(range(len(outcomes[0])), ROWS)
    changes = [Candidate(change=name, settings={"change": name}) for name in CHANGES]
    entrants = [
        Entrant(model=Model(str(place), "", "", {}, Source()), machine=None, size_mib=1, gains={}, changes=changes)
        for place in range(CANDIDATES)
    ]
    rules = Rules(seconds=None, race_cases=PRACTICE, official_requests=ROWS - PRACTICE, needs=[], finalists=1)
    strategy, results = ChoiceStrategy(rules=rules, entrants=entrants), []
    while True:
        (wanted,) = strategy.next_jobs(0, results, lambda model, new: replace(model, source=Source(**new)))
        place, heat = int(wanted.model.name), wanted.variation
        if heat.kind == "official":
            break
        cost = CHANGES.get(wanted.model.source.model_dump().get("change"), 1.0)
        race = heat.race_against(results[heat.against - 1].cases) if heat.against else None
        asked = {}
        for case in race.order() if race else cases[:PRACTICE]:
            asked[case] = CaseResult(right[place][case] == "1", cost, cost * 1.3**place)
            if race and race.is_hopeless(asked):
                break
        job = SimpleNamespace(
            id=len(results) + 1, kind="trial", state="done", variation=heat.stored(), finished_at=None
        )
        job.source, job.message = wanted.model.source, None
        results.append(JobResult(job, wanted.model, asked, []))
    scores = [100 * statistics.fmean(marks[case] == "1" for case in cases) for marks in right]
    requests = sum(len(result.cases) for result in results) + ROWS - PRACTICE
    return Chosen(requests / (CANDIDATES * ROWS), max(scores) - scores[place])


def read_outcomes(path: Path) -> list[str]:
    return [json.loads(line)["right"] for line in path.read_text().splitlines()]


def main() -> None:
    outcomes, draws = read_outcomes(Path(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 1000
    requests, behind = zip(*(simulate(outcomes, seed) for seed in range(draws)), strict=True)
    print(f"Requests: {statistics.mean(requests):.1%} on average, and at most {max(requests):.1%}.")
    print(f"Over a third of the requests: {statistics.mean(share > 1 / 3 for share in requests):.1%} of {draws} draws.")
    print(f"Within 2 points of the best: {statistics.mean(points <= 2 for points in behind):.1%}.")
    print(f"Behind the best: {statistics.mean(behind):.2f} points on average.")


if __name__ == "__main__":
    main()
