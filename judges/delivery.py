"""Files out of a reply. The format is a line `FILE: path` and a fenced block; the fixes mend only that wrapper."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from judges.repair import MAX_REPLY_CHARS
from judges.verdict import Outcome, Verdict
from judges.wrappers import CLOSES_REASONING, INVISIBLE, OPENS_REASONING, without_end_tokens

_LANGUAGES = {
    ".py": ("python", "py", "python3"),
    ".js": ("javascript", "js", "mjs", "node"),
    ".mjs": ("javascript", "js", "mjs", "node"),
    ".yaml": ("yaml", "yml"),
    ".yml": ("yaml", "yml"),
    ".sh": ("sh", "bash", "shell"),
    ".md": ("markdown", "md"),
    ".rs": ("rust", "rs"),
    ".ts": ("typescript", "ts"),
}
_SHELL = ("bash", "sh", "shell", "console", "text", "plaintext", "output")
_OPENING = re.compile(
    r"(?P<indent> *+)(?P<prose>.{0,400}?[:.] *(?=`{3,}\w+ *$))??(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`]*+)"
)
_PATH = r"[\w./\\~:@+-]{1,200}"
_LABELLED = re.compile(rf"(?:file(?: ?name)?|path|archivo)(?: \d+)? ?: ?({_PATH}?):?(?: ?[(-].*)?", re.IGNORECASE)
_BARE = re.compile(rf"(?:(?:new|updated|modified) )?({_PATH}?):?(?: ?\(.*\):?)?", re.IGNORECASE)
_HAS_SUFFIX = re.compile(r".*\.(py|[cm]?js|ts|json|ya?ml|toml|ini|cfg|txt|md|html|css|csv|sh|sql|c|h|cpp|go|rs|java)")
_IN_COMMENT = re.compile(r"\s*(?:#|//|--|/\*|<!--)(.*?)(?:\*/|-->)?")
_STARTS_AS_CODE = re.compile(
    r"""(?:import|from \S+ import|def|class|async|export|const|function) |#!|@|\"{3}|[{\[\t ]"""
)


@dataclass(frozen=True, slots=True)
class Order:
    """What a case asks to be delivered."""

    files: Sequence[str]
    existing: Mapping[str, str]
    """What the model was shown or has delivered before. These need not be sent again."""
    hidden: Sequence[str] = ()
    function: str | None = None
    """Tells the one file's block from examples of its use."""


@dataclass(frozen=True, slots=True)
class Delivery:
    files: Mapping[str, str]
    fixes: tuple[str, ...] = ()


@dataclass(slots=True)
class _Block:
    above: str
    info: str
    text: str


class _UnreadableError(Exception):
    pass


def write_delivery(files: Mapping[str, str]) -> str:
    parts = []
    for path, text in files.items():
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
        body = text if text.endswith("\n") or not text else text + "\n"
        parts.append(f"FILE: {path}\n{fence}{_languages(path)[0]}\n{body}{fence}")
    return "\n\n".join(parts)


def read_delivery(reply: str, order: Order) -> Delivery | Verdict:
    """A verdict means that there is nothing to run."""
    fixes: list[str] = []
    try:
        files = _files_in(_answer_in(reply, fixes), order, fixes)
    except _UnreadableError as error:
        return Verdict(Outcome.NO_DELIVERY, str(error))
    return accept_files(files, order, fixes)


def accept_files(files: Mapping[str, str], order: Order, fixes: Sequence[str] = ()) -> Delivery | Verdict:
    extra = [path for path in files if path not in order.files]
    for path in extra:
        if re.match(r"/|~|\.\.(/|$)|[A-Za-z]:", path):
            return Verdict(Outcome.INVALID, f"it delivers {path}, which is outside the working folder")
        if path in order.hidden:
            return Verdict(Outcome.INVALID, f"it delivers {path}, which would replace the tests")
        if path not in order.existing or files[path].strip() != order.existing[path].strip():
            return Verdict(Outcome.INVALID, f"it delivers {path}, which was not asked for")
    wanted = {path: files[path] for path in order.files if path in files}
    if not wanted:
        return Verdict(Outcome.NO_DELIVERY, "it delivers none of the files that were asked for")
    if missing := [path for path in order.files if path not in files and path not in order.existing]:
        return Verdict(Outcome.NO_DELIVERY, f"it does not deliver {', '.join(missing)}")
    return Delivery(wanted, tuple(dict.fromkeys([*fixes, *(["unchanged_file"] if extra else [])])))


def _answer_in(reply: str, fixes: list[str]) -> str:
    if len(reply) > MAX_REPLY_CHARS:
        raise _UnreadableError(f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    text = reply.lstrip(INVISIBLE).replace("\r\n", "\n")
    opens = OPENS_REASONING.match(text.lstrip())
    close = CLOSES_REASONING.search(text if opens else _without_blocks(text))  # code may quote such a tag
    if opens and not close:
        raise _UnreadableError("the reasoning never ends")
    if close:
        text = text[close.end() :]
        fixes.append("reasoning")
    text, had_token = without_end_tokens(text)
    fixes += ["end_token"] * had_token
    if not text.strip():
        raise _UnreadableError("the reply is empty")
    return text


def _without_blocks(text: str) -> str:
    """With blanks in the place of all that is inside closed code blocks."""
    lines = text.split("\n")
    for first, last, _ in _fenced(lines):
        if last is not None:
            lines[first + 1 : last] = (" " * len(line) for line in lines[first + 1 : last])
    return "\n".join(lines)


def _files_in(text: str, order: Order, fixes: list[str]) -> dict[str, str]:
    blocks = list(_blocks(text, fixes)) or _unfenced(text, order, fixes)
    files: dict[str, str] = {}
    nameless = []
    for block in blocks:
        written, fix = _name_of(block, order)
        if written is None:
            nameless.append(block)
            continue
        path = posixpath.normpath(written.replace("\\", "/"))
        fixes += [name for name, applied in ((fix, fix), ("path", path != written)) if applied]
        if files.setdefault(path, block.text) != block.text:
            raise _UnreadableError(f"it is ambiguous: it has two versions of {path}")
    for path in (path for path in order.files if path not in files):
        fitting = [block for block in nameless if _language(block) in ("", *_languages(path))]
        spoken_of = [block for block in fitting if _mentioned(block.above, order.files) == [path]]
        if len(order.files) == 1:
            others = [block for block in nameless if _language(block) not in _SHELL]
            files |= _only_block(path, fitting or others, spoken_of, order.function)
            fixes.append("single_block")
        elif len(spoken_of) == 1:
            files[path] = spoken_of[0].text
            fixes.append("name_in_prose")
    return files


def _only_block(path: str, blocks: list[_Block], spoken_of: list[_Block], function: str | None) -> dict[str, str]:
    defining = [block for block in blocks if function and _defines(block.text, function)]
    labelled = [block for block in blocks if _language(block)]
    texts = {block.text for block in defining or (spoken_of if len(labelled) < 2 else []) or labelled or blocks}
    if len(texts) > 1:
        raise _UnreadableError(f"it is ambiguous: {len(texts)} code blocks could be {path}")
    return {path: texts.pop()} if texts else {}


def _fenced(lines: Sequence[str]) -> Iterator[tuple[int, int | None, re.Match[str]]]:
    """Each block's first and last line, and its opening fence. A block that is never closed has no last line."""
    numbers = iter(range(len(lines)))
    for first in numbers:
        if opening := _OPENING.fullmatch(lines[first]):
            yield first, next((number for number in numbers if _closes(lines[number], opening)), None), opening


def _closes(line: str, opening: re.Match[str]) -> bool:
    bare = line.strip()
    # An indented fence belongs to the code, as in a docstring.
    is_outdented = len(line) - len(line.lstrip()) < len(opening["indent"]) + 4
    return is_outdented and bare.startswith(opening["fence"]) and not bare.strip(bare[0])


def _blocks(text: str, fixes: list[str]) -> Iterator[_Block]:
    lines, prose_from = text.split("\n"), 0
    for first, last, opening in _fenced(lines):
        body = "".join(line.removeprefix(opening["indent"]) + "\n" for line in lines[first + 1 : last])
        if last is None and body.rstrip().endswith(opening["fence"]):
            body = body.rstrip().removesuffix(opening["fence"]) + "\n"
            fixes.append("fence")
        elif last is None:
            if not body.strip():
                return  # a stray fence at the very end
            raise _UnreadableError("it is truncated: a code block is never closed")
        fixes += ["fence"] * bool(opening["prose"])
        prose = [line.strip() for line in (*lines[prose_from:first], opening["prose"] or "") if line.strip()]
        yield _Block(prose[-1][-400:] if prose else "", opening["info"].strip()[:400], body)
        prose_from = (last or 0) + 1


def _unfenced(text: str, order: Order, fixes: list[str]) -> list[_Block]:
    fixes.append("no_fence")
    _, *parts = re.split(r"^(FILE: \S+)[ \t]*\n", text, flags=re.MULTILINE)
    if parts:
        return [_Block(name, "", body.strip("\n") + "\n") for name, body in zip(parts[::2], parts[1::2], strict=True)]
    is_code = _STARTS_AS_CODE.match(text.lstrip("\n")) or (order.function and _defines(text, order.function))
    if len(order.files) > 1 or not is_code:
        raise _UnreadableError("the reply has no code block")
    return [_Block("", "", text.strip("\n") + "\n")]


def _name_of(block: _Block, order: Order) -> tuple[str | None, str]:
    """The path as it was written, and the fix that finding it took."""
    if name := _name_line(block.above, order, is_example=_language(block) in _SHELL):
        return name, "" if block.above == f"FILE: {name}" else "name_line"
    for word in re.split(r"""[\s:="']+""", block.info):
        if word in order.files or _HAS_SUFFIX.fullmatch(word):
            return word, "name_in_fence"
    first, _, rest = block.text.partition("\n")
    if re.fullmatch(rf"FILE: {_PATH}", first):
        block.text = rest
        return first.removeprefix("FILE: "), "name_in_block"
    # A comment is content, so it can only pick among the files that were asked for.
    comment = _IN_COMMENT.fullmatch(first[:400])
    name = comment and _name_line(comment[1], order, is_example=False)
    return (name, "name_in_comment") if name in order.files else (None, "")


def _name_line(line: str, order: Order, *, is_example: bool) -> str | None:
    plain = re.sub(r"[*`\"']", "", line).strip()
    plain = re.sub(r"^[#>=\-\s]*(?:\d+[.)]\s*)?", "", plain).rstrip("=#- ")
    if labelled := _LABELLED.fullmatch(plain):
        return labelled[1]
    bare = _BARE.fullmatch(plain)
    if bare is None or (is_example and not bare[1].endswith((".sh", ".txt"))):
        return None
    is_file = bare[1] in order.files or (_HAS_SUFFIX.fullmatch(bare[1]) and bare[1].lower() != "node.js")
    return bare[1] if is_file else None


def _mentioned(line: str, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if re.search(rf"(?<![\w/.-]){re.escape(path)}(?![\w/])", line)]


def _defines(text: str, function: str) -> bool:
    return re.search(rf"^def {re.escape(function)}\b", text, re.MULTILINE) is not None


def _language(block: _Block) -> str:
    return re.split(r"[\s:]", block.info.lower())[0]


def _languages(path: str) -> tuple[str, ...]:
    suffix = posixpath.splitext(path)[1]
    return _LANGUAGES.get(suffix, (suffix[1:],))
