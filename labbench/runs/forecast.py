"""Forecast the work ahead, and how long it should take at the speed so far. This is never part of a result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from db.facts import Applied
from editions import Plan
from families import images_in, text_of
from labbench.engines.reply import Reply
from labbench.models.tokenizer import rough_tokens
from labbench.runs.attempts import Assignment, assignments_of

_SHARE_WORTH_TELLING = 1 / 3
_SECONDS_WORTH_TELLING = 30


class Size(NamedTuple):
    shared_tokens: int
    """What stands before the case's own prompt, and may be read once for many cases."""
    own_tokens: int
    answer_tokens: int
    images: int
    begins_anew: bool
    """Whether the case before it has other instructions."""

    @property
    def tokens_not_cached(self) -> int:
        return self.own_tokens + (self.shared_tokens if self.begins_anew else 0)


def sizes_of(
    assignments: Iterable[Assignment], applied: Applied, nearest_tokens: Mapping[str, int] = {}
) -> Iterator[tuple[Assignment, Size]]:
    """`nearest_tokens` is by family. Each case has its own nearest examples, so no cache holds them."""
    before = None
    for assignment in assignments:
        request = assignment.as_sent(next(assignment.converse()))
        texts = [text_of(message["content"]) for message in request.messages]
        first_own = len(texts) - 1 - request.own_turns
        instructions, prompt = texts[:first_own], "".join(texts[first_own:])
        examples = (text for example in applied.examples.get(request.family, ()) for text in example.values())
        instructions += [applied.system_prompt, *examples]
        shared, own = rough_tokens(sum(map(len, instructions))), rough_tokens(len(prompt)) + 1
        own += nearest_tokens.get(request.family, 0)
        if not request.may_share_prefix:
            shared, own = 0, shared + own
        written = rough_tokens(sum(len(answer.text) for answer in assignment.kind.reference(assignment.case))) + 1
        images = sum(len(images_in(message["content"])) for message in request.messages)
        yield assignment, Size(shared, own, written, images, begins_anew=instructions != before)
        before = instructions


def describe_work(plan: Plan) -> str:
    sizes = [size for _, size in sizes_of(assignments_of(plan), Applied())]
    read, written = sum(size.tokens_not_cached for size in sizes), sum(size.answer_tokens for size in sizes)
    images, whole = sum(size.images for size in sizes), sum(size.shared_tokens + size.own_tokens for size in sizes)
    cases = "case" if len(sizes) == 1 else "cases"
    pictures = f" and {images:,} images" if images else ""
    uncached = f" A server that reads the instructions for each case reads {_rounded(whole)}."
    return (
        f"{plan.name}: {len(sizes):,} {cases}, with about {_rounded(read)} tokens{pictures} "
        f"to read and {_rounded(written)} to write, before any reasoning.{uncached if whole > 2 * read else ''}"
    )


def describe_examples(plan: Plan, model_name: str, nearest_tokens: Mapping[str, int]) -> str:
    tokens = sum(nearest_tokens.get(assignment.base_family, 0) for assignment in assignments_of(plan))
    return f"{model_name} reads about {_rounded(tokens)} more tokens of nearest examples, which cannot be cached."


class Forecast:
    """Reading goes by the prompts' length. Writing goes by the expected answers', at each family's own pace."""

    def __init__(
        self,
        assignments: Iterable[Assignment],
        context_tokens: int | None,
        applied: Applied,
        at_once: int = 1,
        nearest_tokens: Mapping[str, int] = {},
    ) -> None:
        self._is_cached, self._at_once = applied.cache_instructions, at_once
        self._sizes = {
            assignment.slot: size
            for assignment, size in sizes_of(assignments, applied, nearest_tokens)
            # A prompt that does not fit is refused at once.
            if size.shared_tokens + size.own_tokens < (context_tokens or float("inf"))
        }
        self._to_read = sum(map(self._tokens_to_read, self._sizes.values()))
        self._to_write: Counter[str] = Counter()
        for slot, size in self._sizes.items():
            self._to_write[slot.family] += size.answer_tokens
        self._read, self._reading_seconds = 0, 0.0
        self._written: Counter[str] = Counter()
        self._writing_seconds: dict[str, float] = {}
        self._begun: set[str] = set()
        self._told_end: float | None = None

    def add(self, assignment: Assignment, reply: Reply) -> None:
        family, seconds = assignment.terms.name, reply.wall_seconds
        if size := self._sizes.pop(assignment.slot, None):
            is_first = family not in self._begun and size.begins_anew
            self._begun.add(family)
            self._to_read -= self._tokens_to_read(size)
            self._to_write[family] -= size.answer_tokens
            # The time that instructions take once says nothing of the cases to come.
            if is_first and "shared_seconds" in reply.reported:
                seconds -= reply.reported["shared_seconds"]
                size = size._replace(begins_anew=False)
            elif reply.out_of_context or (is_first and size.shared_tokens > size.own_tokens):
                return
            self._read += self._tokens_to_read(size)
            self._written[family] += size.answer_tokens
        if self._written[family]:
            reading = min(reply.read_seconds or 0.0, seconds)
            self._reading_seconds += reading
            self._writing_seconds[family] = self._writing_seconds.get(family, 0.0) + seconds - reading

    @property
    def seconds_left(self) -> float | None:
        if not self._read:
            return None
        usual = sum(self._writing_seconds.values()) / self._written.total()
        paces = {family: seconds / self._written[family] for family, seconds in self._writing_seconds.items()}
        writing = sum(tokens * paces.get(family, usual) for family, tokens in self._to_write.items())
        return (self._to_read * self._reading_seconds / self._read + writing) / self._at_once

    def news(self, now: float) -> float | None:
        """Give the seconds left, if they are the first estimate or far from the last that this gave."""
        if (left := self.seconds_left) is None or left < 1:
            return None
        margin = max(_SECONDS_WORTH_TELLING, _SHARE_WORTH_TELLING * left)
        if self._told_end is not None and abs(now + left - self._told_end) <= margin:
            return None
        self._told_end = now + left
        return left

    def _tokens_to_read(self, size: Size) -> int:
        return size.tokens_not_cached if self._is_cached else size.shared_tokens + size.own_tokens


def _rounded(tokens: int) -> str:
    return f"{float(f'{tokens:.2g}'):,.0f}"
