"""Whether a real model's confidence in a list sorts right answers from wrong ones, however long the list is.

The cases are generated minutes of a meeting, in which it must find the people.
"""

import argparse
import json
import math
import random
import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from bare_engine import Engine, call, engine_of, started
from measuring import LABBENCH

from judges import AnswerKey, Outcome, exact_json, judge_fields
from judges.repair.wrappers import CLOSES_REASONING
from labbench.engines.confidence import answer_logprobs

FIRST = "Ada Bram Chloe Dev Elif Femi Greta Hugo Ines Jonas Kaya Luis Mira Nils Omar Pia Rosa Sven Tara Ugo".split()  # noqa: SIM905
LAST = "Abara Berg Costa Dunn Eze Falk Gill Horn Iqbal Jung Kovac Lund Moss Novak Ortiz Park Quist Roth Sato".split()  # noqa: SIM905
ABOUT_A_PERSON = (
    "{} opened with the budget.",
    "The figures came from {}.",
    "{} will call the supplier.",
    "A question by {} was left open.",
    "{} disagreed.",
    "The notes go to {}.",
)
ABOUT_NOBODY = ("The {} Street office is closed.", "{} Logistics sent a quote.", "The room was cold.")
INSTRUCTIONS = 'List the full name of every person. Reply with JSON alone: {"list": [string, ...]}'

FIGURES: dict[str, Callable[[Sequence[float]], float]] = {
    "Product (ours)": sum,
    "Least sure token": min,
    "Geometric mean": statistics.fmean,
}


class Rated(NamedTuple):
    items: int
    is_correct: bool
    logprobs: list[float]


def minutes(dice: random.Random) -> tuple[str, list[str]]:
    names = [f"{first} {dice.choice(LAST)}" for first in dice.sample(FIRST, dice.randint(1, 20))]
    sentences = [dice.choice(ABOUT_A_PERSON).format(name) for name in names]
    sentences += [dice.choice(ABOUT_NOBODY).format(dice.choice(LAST)) for _ in range(dice.randint(0, 2))]
    return " ".join(dice.sample(sentences, len(sentences))), names


def ask(engine: Engine, port: int, dice: random.Random) -> Rated | None:
    """None for a reply without a readable answer, which no gate passes anyway."""
    prompt, expected = minutes(dice)
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": prompt}]
    body = engine.request | {"messages": messages, "max_tokens": 512, "logprobs": True, "top_logprobs": 1}
    body |= {"chat_template_kwargs": {"enable_thinking": False}}
    (choice,) = call(engine, port, "/v1/chat/completions", body)[0]["choices"]
    key = AnswerKey(exact_json.loads(json.dumps({"list": expected})), unordered=["list"])
    outcome = judge_fields(key, choice["message"]["content"]).outcome
    tokens = [(token["token"], token["logprob"]) for token in choice["logprobs"]["content"]]
    logprobs = answer_logprobs(tokens, CLOSES_REASONING.pattern)
    if outcome is Outcome.NO_DELIVERY or not logprobs:
        return None
    return Rated(len(expected), outcome is Outcome.CORRECT, logprobs)


def sorting(replies: Sequence[Rated], figure: Callable[[Sequence[float]], float]) -> float:
    """How often a right answer has a higher figure than a wrong one: the area under the ROC curve."""
    right, wrong = ([figure(one.logprobs) for one in replies if one.is_correct == side] for side in (True, False))
    wins = [(high > low) + (high == low) / 2 for high in right for low in wrong]
    return statistics.fmean(wins) if wins else math.nan


def main(weights: str, cases: int, scratch: Path) -> None:
    (one := scratch / "one.jsonl").write_text(json.dumps({"prompt": "Say yes.", "expected": "yes"}) + "\n")
    (model := scratch / "model.toml").write_text(f'weights = "{weights}"\nmax_context = 2048\nreasoning = "off"\n')
    engine = engine_of([LABBENCH, "run", model, "--family", one], scratch / "home")
    dice = random.Random("Names")
    with started(engine) as port:
        replies = [reply for _ in range(cases) if (reply := ask(engine, port, dice))]
    middle = statistics.median_low(reply.items for reply in replies)
    halves = {
        "All": replies,
        f"Up to {middle} names": [reply for reply in replies if reply.items <= middle],
        "Longer": [reply for reply in replies if reply.items > middle],
    }
    print("| Lists | Wrong |", *(f"{name} |" for name in FIGURES))
    for size, some in halves.items():
        wrong = f"{sum(not reply.is_correct for reply in some)} of {len(some)}"
        print(f"| {size} | {wrong} |", *(f"{sorting(some, figure):.2f} |" for figure in FIGURES.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", help="An absolute path.")
    parser.add_argument("--cases", type=int, default=120)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.weights, given.cases, Path(folder))
