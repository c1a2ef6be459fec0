"""Score the classifier on Banking77's test tickets, from growing samples of its training tickets.

python benchmarks/classifier.py FOLDER

The folder holds train.csv and test.csv. The cipher keeps all that n-grams can use and takes away the meaning, as a
language would that the encoder does not know.
"""

import csv
import random
import sys
import time
from pathlib import Path

from families import Lesson
from labbench.base.progress import Progress
from labbench.learning.classifier import Learnt
from labbench.learning.encoder import Encoder
from labbench.models.encoders import DEFAULT_ENCODER, fetch_encoder

CIPHER = {ord("a") + place: ord("b") + place for place in range(26)}


def tickets(file: Path) -> list[tuple[str, str]]:
    with file.open(newline="") as opened:
        return [(text, label) for text, label in list(csv.reader(opened))[1:]]


def row(taught: list[tuple[str, str]], asked: list[tuple[str, str]], encoder: Encoder | None) -> str:
    started = time.process_time()
    lessons = [Lesson(text, label, {"": label}) for text, label in taught]
    learnt = Learnt(lessons, encoder, Progress())
    has_learnt = time.process_time()
    right = sum(learnt.answer(text, is_practice=False)[0] == label for text, label in asked)
    each_ms = 1000 * (time.process_time() - has_learnt) / len(asked)
    return f"{100 * right / len(asked):.1f} | {has_learnt - started:.0f} s | {each_ms:.1f} ms"


def main(folder: Path) -> None:
    train, test = tickets(folder / "train.csv"), tickets(folder / "test.csv")
    random.Random(7).shuffle(train)
    encoder = Encoder(fetch_encoder(DEFAULT_ENCODER, DEFAULT_ENCODER, Progress()))
    print("| Practice cases | Encoder | Score | Learning | A case |\n|---|---|--:|--:|--:|")
    for count in (1000, 3000):
        print(f"| {count:,} | default | {row(train[:count], test, encoder)} |", flush=True)
    ciphered = [[(text.lower().translate(CIPHER), label) for text, label in rows] for rows in (train[:1000], test)]
    for name, used in (("none", None), ("default", encoder)):
        print(f"| 1,000 in a cipher | {name} | {row(*ciphered, used)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
