"""Read a reply as code blocks, each with the prose that leads up to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from judges.repair.json_repair import MAX_REPLY_CHARS
from judges.repair.wrappers import CLOSES_REASONING, INVISIBLE, OPENS_REASONING, without_end_tokens

_OPENING = re.compile(
    r"(?P<indent> *+)(?P<prose>(?:FILE: \S+|.{0,400}?[:.]) *(?=`{3,}\w+ *$))??(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`]*+)"
)
_FILE_LINE = re.compile(r"^(FILE: \S+)[ \t]*(?:\n|\Z)", re.MULTILINE)
_WHOLLY_FENCED = re.compile(r"\s*+(`{3,}+)(?:markdown\n|md\n|(?<=````)\n(?=FILE: ))(.*)\n\1", re.DOTALL)
_COMMAND = re.compile(r"(?:\$|python3?|node|pip3?|npm|curl|pytest) [^=]")
_LINE_CHARS = 400
_MOST_MARKS = 2000


class UnreadableError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Block:
    prose: Sequence[str]
    """The lines since the last block."""
    info: str
    text: str

    @property
    def above(self) -> str:
        return self.prose[-1] if self.prose else ""

    @property
    def language(self) -> str:
        return re.split(r"[\s:]", self.info.lower())[0] or ("shell" if _COMMAND.match(self.text) else "")


def answer_in(reply: str, fixes: list[str]) -> str:
    """Give the reply without its reasoning and end tokens."""
    if len(reply) > MAX_REPLY_CHARS:
        raise UnreadableError(f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    text = reply.lstrip(INVISIBLE).replace("\r\n", "\n")
    opens = OPENS_REASONING.match(text.lstrip())
    close = CLOSES_REASONING.search(text) if opens else _unopened_end_of_reasoning(text)
    if opens and not close:
        raise UnreadableError("the reasoning never ends")
    if close:
        text = text[close.end() :]
        fixes.append("reasoning")
    text, had_token = without_end_tokens(text)
    if had_token:
        fixes.append("end_token")
    if not text.strip():
        raise UnreadableError("the reply is empty")
    return text


def blocks_in(text: str, fixes: list[str]) -> list[Block]:
    """Where there is no fence, `FILE:` lines divide the text."""
    if (whole := _WHOLLY_FENCED.fullmatch(text)) and "```" in whole[2]:
        text = whole[2]
        fixes.append("fence")
    if text.count("```") + text.count("~~~") + text.count("FILE: ") > _MOST_MARKS:
        raise UnreadableError(f"it has more than {_MOST_MARKS:,} fences and file names")
    blocks, prose = [], list[str]()
    for block in _fenced_blocks(text, fixes):
        prose += block.prose
        if not _FILE_LINE.match(block.text):
            blocks.append(Block(prose, block.info, block.text))
            prose = []
            continue
        fixes.append("name_in_block")
        *sections, last = _sections(block.text, block.info)
        # A name alone in a fence is that of the next block.
        blocks, prose = ([*blocks, *sections, last], []) if last.text.strip() else (blocks + sections, [last.above])
    if not blocks and (blocks := _sections(text, "")):
        fixes.append("no_fence")
    return blocks


def _sections(text: str, info: str) -> list[Block]:
    _, *parts = _FILE_LINE.split(text)
    return [Block([name], info, body.strip("\n") + "\n") for name, body in zip(parts[::2], parts[1::2], strict=True)]


def _unopened_end_of_reasoning(text: str) -> re.Match[str] | None:
    """Code may quote such a tag, and reasoning may leave a fence open."""
    lines = text.split("\n")
    starts_with_code = text.lstrip().startswith(("FILE:", "```", "~~~"))
    for first, last, _ in _fences(lines):
        for number in range(first + 1, last or first):
            if starts_with_code or not CLOSES_REASONING.fullmatch(lines[number]):
                lines[number] = " " * len(lines[number])
    return CLOSES_REASONING.search("\n".join(lines))


def _fences(lines: Sequence[str]) -> Iterator[tuple[int, int | None, re.Match[str]]]:
    """Find each block's first and last line, and its opening fence. A block that is never closed has no last line."""
    numbers = iter(range(len(lines)))
    for first in numbers:
        if opening := _OPENING.fullmatch(lines[first]):
            yield first, next((number for number in numbers if _closes(lines[number], opening)), None), opening


def _closes(line: str, opening: re.Match[str]) -> bool:
    bare = line.strip()
    # An indented fence belongs to the code, as in a docstring.
    is_outdented = len(line) - len(line.lstrip()) < len(opening["indent"]) + 4
    return is_outdented and bare.startswith(opening["fence"]) and not bare.strip(bare[0])


def _fenced_blocks(text: str, fixes: list[str]) -> Iterator[Block]:
    lines, prose_from = text.split("\n"), 0
    for first, last, opening in _fences(lines):
        body = "".join(line.removeprefix(opening["indent"]) + "\n" for line in lines[first + 1 : last])
        if last is None and body.rstrip().endswith(opening["fence"]):
            body = body.rstrip().removesuffix(opening["fence"]) + "\n"
            fixes.append("fence")
        elif last is None:
            if not body.strip():
                return  # a stray fence at the very end
            raise UnreadableError("it is truncated: a code block is never closed")
        if opening["prose"]:
            fixes.append("fence")
        prose = [line.strip()[-_LINE_CHARS:] for line in (*lines[prose_from:first], opening["prose"] or "")]
        yield Block(list(filter(None, prose)), opening["info"].strip()[:_LINE_CHARS], body)
        prose_from = (last or 0) + 1
