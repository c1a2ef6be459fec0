"""Forecast the work ahead, and how long it should take at the speed so far. This is never part of a result."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, get_args

from editions import Plan
from families import Capability, Case, Terms, images_in, kind_of, text_of
from labbench.engines.reply import Reply
from labbench.models.tokenizer import rough_tokens
from labbench.runs.attempts import Assignment, assignments_of


class Size(NamedTuple):
    prompt_tokens: int
    answer_tokens: int
    images: int


def size_of(terms: Terms, case: Case) -> Size:
    kind = kind_of(terms.kind)
    contents = [message["content"] for message in next(kind.converse(terms, case)).messages]
    return Size(
        rough_tokens(sum(len(text_of(content)) for content in contents)) + 1,
        rough_tokens(sum(len(answer.text) for answer in kind.reference(case))) + 1,
        sum(len(images_in(content)) for content in contents),
    )


def describe_work(plan: Plan) -> str:
    sizes = [size_of(assignment.terms, assignment.case) for assignment in assignments_of(plan, get_args(Capability))]
    read, written, images = map(sum, zip(*sizes, strict=True))
    cases = "case" if len(sizes) == 1 else "cases"
    pictures = f" and {images:,} images" if images else ""
    return (
        f"{plan.name}: {len(sizes):,} {cases}, with about {_rounded(read)} tokens{pictures} "
        f"to read and {_rounded(written)} to write, before any reasoning."
    )


class Forecast:
    """Reading goes by the prompts' length. Writing goes by the expected answers', at each family's own pace."""

    def __init__(self, assignments: Iterable[Assignment], context_tokens: int | None) -> None:
        sizes = ((assignment.slot, size_of(assignment.terms, assignment.case)) for assignment in assignments)
        # A prompt that does not fit is refused at once.
        self._sizes = {slot: size for slot, size in sizes if size.prompt_tokens < (context_tokens or float("inf"))}
        self._to_read = sum(size.prompt_tokens for size in self._sizes.values())
        self._to_write: Counter[str] = Counter()
        for slot, size in self._sizes.items():
            self._to_write[slot.family] += size.answer_tokens
        self._read, self._reading_seconds = 0, 0.0
        self._written: Counter[str] = Counter()
        self._writing_seconds: dict[str, float] = {}

    def add(self, assignment: Assignment, reply: Reply) -> None:
        # Shared instructions are read once, so their time says nothing of the cases to come.
        seconds = reply.wall_seconds - reply.reported.get("shared_seconds", 0.0)
        family, reading = assignment.terms.name, min(reply.read_seconds or 0.0, seconds)
        if size := self._sizes.pop(assignment.slot, None):
            self._to_read -= size.prompt_tokens
            self._to_write[family] -= size.answer_tokens
            if not reply.out_of_context:
                self._read += size.prompt_tokens
                self._written[family] += size.answer_tokens
        if self._written[family]:
            self._reading_seconds += reading
            self._writing_seconds[family] = self._writing_seconds.get(family, 0.0) + seconds - reading

    @property
    def seconds_left(self) -> float | None:
        if not self._read:
            return None
        usual = sum(self._writing_seconds.values()) / self._written.total()
        paces = {family: seconds / self._written[family] for family, seconds in self._writing_seconds.items()}
        writing = sum(tokens * paces.get(family, usual) for family, tokens in self._to_write.items())
        return self._to_read * self._reading_seconds / self._read + writing


def _rounded(tokens: int) -> str:
    return f"{float(f'{tokens:.2g}'):,.0f}"
