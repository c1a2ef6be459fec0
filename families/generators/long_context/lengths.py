"""Make the plain family folder of one length."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from families.generators.long_context.cases import Assembled, assemble
from families.generators.long_context.document import Document, Measure
from families.generators.long_context.questions import OwnQuestion

_OUTPUT_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Built:
    name: str
    length_tokens: int
    cases: Sequence[Assembled]
    unasked: Sequence[OwnQuestion]

    def files(self) -> Iterator[tuple[str, str]]:
        longest_answers = max(len("".join(case.row["expected"].values())) for case in self.cases)
        terms = {
            "name": self.name,
            "description": f"Find and connect passages in about {self.length_tokens:,} tokens of whole documents.",
            "length_tokens": self.length_tokens,
            "score": "fields",
            "max_output_tokens": max(_OUTPUT_TOKENS, longest_answers),
        }
        declaration = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in terms.items())
        yield f"{self.name}/family.toml", declaration
        yield f"{self.name}/cases.jsonl", "".join(json.dumps(c.row, ensure_ascii=False) + "\n" for c in self.cases)


def build_length(
    stem: str,
    documents: Sequence[Document],
    length_tokens: int,
    *,
    cases: int,
    seed: int,
    measure: Measure,
    own: Sequence[OwnQuestion] = (),
) -> Built:
    made, waiting = [], list(own)
    for number in range(1, cases + 1):
        # Each of the user's questions is asked once, and the cases share them evenly.
        share = -(-len(waiting) // (cases - number + 1))
        made.append(assemble(documents, length_tokens, seed, number, measure, own=waiting, most_own=share))
        waiting = [question for question in waiting if question not in made[-1].own]
    size = f"{length_tokens // 1000}k" if length_tokens % 1000 == 0 else length_tokens
    return Built(f"{stem}-{size}", length_tokens, made, waiting)
