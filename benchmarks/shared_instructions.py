"""A pass with a family's instructions read once, against one that reads them for every case."""

import argparse
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from measuring import LABBENCH, environment, require, show_ratio, spread, whole_process, write_model

QUEUES = {
    "lost_card": "the card is lost, stolen or was kept by a machine",
    "card_arrival": "a card that was ordered has not come yet",
    "change_pin": "the customer wants another PIN, or has forgotten it",
    "refund": "the customer wants money back for a purchase",
    "exchange_rate": "any question about what a foreign currency costs",
    "top_up": "money that was paid in does not show on the account",
    "close_account": "the customer wants to leave the bank",
    "double_charge": "one purchase appears twice on the statement",
    "transfer": "a payment to another account is late or went astray",
    "other": "none of the above",
}
RULEBOOK = "Route the message to one queue, and answer with the name of that queue alone.\n" + "".join(
    f"- {queue}: {rule}.\n" for queue, rule in QUEUES.items()
)
TROUBLES = {
    "lost_card": "I cannot find my card anywhere",
    "card_arrival": "the card that I ordered has not turned up",
    "change_pin": "I have wanted to choose a new PIN",
    "double_charge": "my statement shows the same coffee twice",
}
DETAILS = (
    "I tried to call you twice this morning, but nobody picked up the phone.",
    "I have been with your bank for eleven years, and this is my first question.",
    "I am abroad until next week, so please answer by email and not by post.",
    "The help pages in the app did not tell me what I should do next about it.",
)
TICKETS = [
    {
        "prompt": f"{opening} Since {day}, {trouble}. {detail} Could somebody please look into this for me soon?",
        "expected": queue,
    }
    for detail in DETAILS
    for day, opening in (("Monday", "Hello."), ("Friday", "Good day."), ("March", "Dear bank."), ("Easter", "Help!"))
    for queue, trouble in TROUBLES.items()
]


class Pass(NamedTuple):
    seconds: float
    """Of all its requests, with the reading of the instructions."""
    shared: float
    """The share of the prompts' tokens that were not read again."""


def one_pass(work: list[object], weights: str, scratch: Path, *, is_cached: bool) -> Pass:
    home = Path(tempfile.mkdtemp(dir=scratch))
    model = write_model(home, weights, max_context=4096, cache_instructions=is_cached)
    whole_process([LABBENCH, "run", model, *work], environment(home, uses_device=True))
    with closing(sqlite3.connect(home / "labbench.db")) as stored:
        sums = "sum(wall_seconds), 1 - 1.0 * sum(read_tokens) / sum(prompt_tokens)"
        found = Pass(*stored.execute(f"SELECT {sums} FROM official_replies").fetchone())
    require(is_cached or not found.shared, "A cache was used although it is off.")
    return found


def main(weights: str, edition: str | None, rounds: int, scratch: Path) -> None:
    (family := scratch / "tickets").mkdir()
    terms = f"instructions = {json.dumps(RULEBOOK)}\nmax_output_tokens = 8\ndescribe_fields = false\n"
    (family / "family.toml").write_text(terms)
    (family / "cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in TICKETS))
    work: list[object] = ["--edition", edition] if edition else ["--family", family]
    passes: dict[bool, list[Pass]] = {True: [], False: []}
    for number in range(rounds):
        for is_cached in (True, False) if number % 2 else (False, True):
            passes[is_cached].append(one_pass(work, weights, scratch, is_cached=is_cached))
    once, always = ([each.seconds for each in passes[is_cached]] for is_cached in (True, False))
    print(f"The instructions are {passes[True][0].shared:.0%} of the prompts.")
    print(f"Seconds: {spread(once, 1)} when they are read once, {spread(always, 1)} when read for each case")
    show_ratio("Times as fast", always, once)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", nargs="?", default="starter:Q8_0")
    parser.add_argument("--edition", help="a bundled edition, in place of the tickets")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.weights, given.edition, given.rounds, Path(folder))
