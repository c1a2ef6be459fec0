"""Seeded tables of office work, an endpoint that answers them at once, and passes that are stored without asking."""

import csv
import json
import random
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from db import Database, editions, runs, totals
from db.runs import Run
from editions import Edition
from families import Answer, judge_case
from labbench.runs.attempts import Attempt, Judged, assignments_of, verdict_row

WORDS = "account card charge delivery invoice late missing order parcel payment refund transfer wrong help".split()  # noqa: SIM905


class Table:
    """With one field it is tickets and their labels. With more it is forms, of labels, numbers and names."""

    def __init__(self, *, labels: int = 10, fields: int = 1) -> None:
        self._labels = [f"{WORDS[n % len(WORDS)]}_{WORDS[n // len(WORDS) % len(WORDS)]}_{n}" for n in range(labels)]
        self._fields = fields

    def answer(self, number: int) -> dict[str, Any]:
        dice = random.Random(number)
        kinds: Sequence[Callable[[], Any]] = (
            lambda: dice.choice(self._labels),
            lambda: dice.randrange(100, 10**6) / 100,
            lambda: f"{dice.choice(WORDS).title()} {dice.randrange(10**4)} Ltd",
        )
        return {f"f{field}": kinds[field % len(kinds)]() for field in range(self._fields)}

    def reply(self, number: int, model: str) -> tuple[str, float]:
        """Give the text and its confidence. One in twelve is wrong, mostly among the less confident."""
        dice, answer = random.Random(f"{model} {number}"), self.answer(number)
        confidence = dice.random()
        if dice.random() < (1 - confidence) ** 2 / 4:
            answer["f0"] = next(label for label in dice.sample(self._labels, 2) if label != answer["f0"])
        return (json.dumps(answer) if self._fields > 1 else answer["f0"]), confidence

    def reply_to(self, request: Any) -> tuple[str, float]:
        item = re.search(r"Item (\d+)", str(request["messages"][-1]["content"]))
        return self.reply(int(item[1]) if item else 0, request["model"])

    def write(self, file: Path, rows: int, *, is_answered: bool = True, corrected: int | None = None) -> Path:
        titles = [f"expected.f{field}" for field in range(self._fields)] if self._fields > 1 else ["expected"]
        with file.open("w", newline="") as out:
            writer = csv.writer(out)
            writer.writerow(["id", "prompt", *titles])
            for number in range(rows):
                prompt = f"Item {number}: " + " ".join(random.Random(-number).choices(WORDS, k=20))
                answer = self.answer(number)
                if number == corrected:
                    answer["f0"] = next(label for label in self._labels if label != answer["f0"])
                writer.writerow([f"r{number}", prompt, *(answer.values() if is_answered else [""] * len(titles))])
        return file


def store_passes(home: Path, name: str, table: Table, *, nights: int = 0) -> None:
    """Store a pass through the edition and through so many dated repeats. Each is a copy of official-1 in all else."""
    with closing(Database(home / "labbench.db")) as lab, lab.write() as connection:
        real, base = runs.official(connection, 1), editions.named(connection, name)
        assert base
        reply = connection.execute(real.tables.replies.select().limit(1)).one()._asdict()
        replies, verdicts = _evidence(editions.content(connection, base), table, reply)
        days = (date(2026, 1, 1) + timedelta(night) for night in range(nights))
        for edition in (base, *(editions.add_dated(connection, base, day) for day in days)):
            run = _add_run(connection, real, edition)
            for stored, rows in ((run.tables.replies, replies), (run.tables.verdicts, verdicts)):
                connection.execute(
                    stored.insert(), [row | {"run_id": run.id, "edition_id": edition.id} for row in rows]
                )
            totals.count_again(connection, "official", run.id)


def _evidence(plan: Any, table: Table, like: dict[str, Any]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    replies, verdicts = [], []
    del like["id"]
    for assignment in assignments_of(plan):
        text, confidence = table.reply(int(assignment.case.id[1:]), "m")
        attempt, slot = Attempt(answers=[Answer(text)]), assignment.slot._asdict()
        verdict = judge_case(assignment.terms, assignment.case, attempt.answers, None)
        replies.append(like | slot | {"content": text, "confidence": confidence, "request_hash": None})
        verdicts.append(slot | verdict_row(assignment, Judged(attempt, verdict), 0))
    return replies, verdicts


def _add_run(connection: Any, like: Run, edition: Edition) -> Run:
    kept = {name: getattr(like, name) for name in ("model_hash", "machine_id", "model_name", "labbench_version")}
    return runs.add(connection, "official", like, edition_id=edition.id, **kept)
