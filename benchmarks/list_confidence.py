"""Whether a real model's confidence in a list sorts right answers from wrong ones, however long the list is.

The cases are generated: the people in a meeting's minutes, and the lines of an order that is written as prose.
"""

import argparse
import json
import math
import random
import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
GOODS = "pens folders staplers lamps chairs cables mugs labels toners binders monitors envelopes".split()  # noqa: SIM905
ORDERS = ("Please send {n} {goods} at {price} each.", "We need {goods}, {n} of them, for {price} apiece.")
CHANGED = "Add {was} {goods} at {price} each; no, make that {n}."

FIGURES: dict[str, Callable[[Sequence[float]], float]] = {
    "Product (ours)": sum,
    "Least sure token": min,
    "Geometric mean": statistics.fmean,
}


class Task(NamedTuple):
    instructions: str
    make: Callable[[random.Random], tuple[str, list[Any]]]


class Rated(NamedTuple):
    items: int
    is_correct: bool
    logprobs: list[float]


def minutes(dice: random.Random) -> tuple[str, list[Any]]:
    names = [f"{first} {dice.choice(LAST)}" for first in dice.sample(FIRST, dice.randint(1, 20))]
    sentences = [dice.choice(ABOUT_A_PERSON).format(name) for name in names]
    sentences += [dice.choice(ABOUT_NOBODY).format(dice.choice(LAST)) for _ in range(dice.randint(0, 2))]
    return " ".join(dice.sample(sentences, len(sentences))), names


def order(dice: random.Random) -> tuple[str, list[Any]]:
    lines = [
        {"item": goods, "quantity": dice.randint(2, 40), "price": dice.randint(2, 90)}
        for goods in dice.sample(GOODS, dice.randint(1, 10))
    ]
    sentences = [
        dice.choice([*ORDERS * 4, CHANGED]).format(
            n=line["quantity"], goods=line["item"], price=line["price"], was=line["quantity"] + dice.randint(1, 9)
        )
        for line in lines
    ]
    return " ".join(sentences), lines


TASKS = {
    "Names": Task('List the full name of every person. Reply with JSON alone: {"list": [string, ...]}', minutes),
    "Order lines": Task(
        "List the order's lines. Reply with JSON alone, on one line: "
        '{"list": [{"item": string, "quantity": number, "price": number}, ...]}',
        order,
    ),
}


def ask(engine: Engine, port: int, task: Task, dice: random.Random) -> Rated | None:
    """None for a reply without a readable answer, which no gate passes anyway."""
    prompt, expected = task.make(dice)
    messages = [{"role": "system", "content": task.instructions}, {"role": "user", "content": prompt}]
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
    print("| Task | Lists | Wrong |", *(f"{name} |" for name in FIGURES))
    with started(engine) as port:
        for name, task in TASKS.items():
            dice = random.Random(name)
            replies = [reply for _ in range(cases) if (reply := ask(engine, port, task, dice))]
            middle = statistics.median_low(reply.items for reply in replies)
            halves = {
                "All": replies,
                f"Up to {middle} items": [reply for reply in replies if reply.items <= middle],
                "Longer": [reply for reply in replies if reply.items > middle],
            }
            for size, some in halves.items():
                wrong = f"{sum(not reply.is_correct for reply in some)} of {len(some)}"
                print(f"| {name} | {size} | {wrong} |", *(f"{sorting(some, how):.2f} |" for how in FIGURES.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", help="An absolute path.")
    parser.add_argument("--cases", type=int, default=120, help="Of each task.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.weights, given.cases, Path(folder))
