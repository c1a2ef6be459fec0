"""Files out of a reply. The format is a line `FILE: path` and a fenced block; the fixes mend only that wrapper."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judges.code.blocks import Block, UnreadableError, answer_in, blocks_in
from judges.verdict import Outcome, Verdict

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
_SHELL = ("bash", "sh", "shell", "console", "output")
_PATH = r"[\w./\\~:@+-]{1,200}"
_LABELLED = re.compile(rf"(?:file(?: ?name)?|archivo)(?: \d+)? ?: ?({_PATH}?)[:.]?(?: ?\(.*| -.*)?", re.IGNORECASE)
_BARE = re.compile(rf"(?:(?:new|updated|modified) )?({_PATH}?):?(?: ?\(.*\):?| [-–—] .*)?", re.IGNORECASE)
_UNCHANGED = re.compile(r"unchanged|no changes?\b|not (?:changed|modified)", re.IGNORECASE)
_PROGRAM = re.compile(r"(?!node\.js$).*\.(py|[cm]?js|ts|sh|c|h|cpp|go|rs|java)", re.IGNORECASE)
_IN_COMMENT = re.compile(r"\s*(?:#|//|--|/\*|<!--)(.*?)(?:\*/|-->)?")
_DEFINITION = re.compile(
    r"^(?:export +)?(?:default +)?(?:async +)?(?:def|class|function|func|fn) +(\w+)"
    r"|^(?:export +)?const +(\w+) *= *(?:async *)?(?:\([^()\n]*\) *=>|function)",
    re.MULTILINE,
)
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
        files = _files_in(answer_in(reply, fixes), order, fixes)
    except UnreadableError as error:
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


def _files_in(text: str, order: Order, fixes: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    nameless = []
    for block in blocks_in(text, fixes) or _bare_code(text, order, fixes):
        written, fix = _name_of(block, order)
        if written is None:
            nameless.append(block)
            continue
        path = _resolved(written, order)
        if block.language in ("diff", "patch") and block.language not in _languages(path):
            raise UnreadableError(f"it has a diff in the place of the whole file {path}")
        if path in order.existing and block.text.count("\n") == 1 and _UNCHANGED.search(block.text):
            fixes.append("unchanged_file")
            continue
        fixes += [name for name, applied in ((fix, fix), ("path", path != written)) if applied]
        if path in files and files[path] != block.text:
            if _only_illustrates(block.text, files[path]) or _imports(block.text, path):
                continue
            if _defined_in(files[path]) and not _defined_in(files[path]) & _defined_in(block.text):
                raise UnreadableError(
                    f"it is ambiguous: it has two parts of {path}, and neither is a version of the other"
                )
            fixes.append("last_version")
        files[path] = block.text
    # Once the reply names its files, a block without a name is a remark on one that exists, not its replacement.
    open_paths = [path for path in order.files if path not in files and not (files and path in order.existing)]
    by_language = not files
    for path in open_paths:
        if found := _block_for(path, nameless, order, by_language=by_language):
            files[path], fix = found
            fixes.append(fix)
    return files


def _bare_code(text: str, order: Order, fixes: list[str]) -> list[Block]:
    is_code = _STARTS_AS_CODE.match(text.lstrip("\n")) or (order.function and _defines(text, order.function))
    if len(order.files) > 1 or not is_code:
        raise UnreadableError("the reply has no code block")
    fixes.append("no_fence")
    return [Block([], "", text.strip("\n") + "\n")]


def _block_for(path: str, nameless: list[Block], order: Order, *, by_language: bool) -> tuple[str, str] | None:
    """The text of the one nameless block that can be this file, and the fix."""
    own = [block for block in nameless if not _imports(block.text, path)]
    labelled = [block for block in own if block.language in _languages(path)]
    fitting = labelled or [block for block in own if not block.language]
    spoken_of = [block for block in fitting if _mentioned(block.above, order.files) == [path]]
    if len(order.files) == 1:
        defining = [block for block in own if order.function and _defines(block.text, order.function)]
        others = [block for block in nameless if block.language not in _SHELL]
        chosen = defining or (spoken_of if spoken_of == fitting[:1] else fitting) or others
        texts = list(dict.fromkeys(block.text for block in reversed(chosen)))[::-1]
        whole = [
            text for text in texts if not any(_only_illustrates(text, other) for other in texts if other != text)
        ] or texts
        if len(whole) > 1 and not all(_defined_in(text) & _defined_in(whole[-1]) for text in whole):
            raise UnreadableError(f"it is ambiguous: {len(whole)} code blocks could be {path}")
        return (whole[-1], "single_block" if len(whole) == 1 else "last_version") if whole else None
    if len(spoken_of) == 1:
        return spoken_of[0].text, "name_in_prose"
    is_alone = [other for other in order.files if _languages(other) == _languages(path)] == [path]
    if by_language and is_alone and len(labelled) == 1 and path not in order.existing:
        return labelled[0].text, "language"
    return None


def _defined_in(code: str) -> set[str]:
    return {first or second for first, second in _DEFINITION.findall(code)}


def _only_illustrates(block: str, code: str) -> bool:
    """Whether the block quotes a part of the code, or shows its use."""
    defined, own = _defined_in(code), _defined_in(block)
    if not defined or defined & own:
        return block.strip() in code and block.strip() != code.strip()
    is_example = all(re.match(r"main$|test|Test|example|demo", name) for name in own)
    return is_example and any(re.search(rf"\b{re.escape(name)}\b", block) for name in defined)


def _name_of(block: Block, order: Order) -> tuple[str | None, str]:
    """The path as it was written, and the fix that finding it took."""
    if name := _name_line(block.above, block, order):
        return name, "" if block.above == f"FILE: {name}" else "name_line"
    for word in re.split(r"""[\s:="']+""", block.info):
        if _is_a_file(word, order):
            return word, "name_in_fence"
    # A comment is content, so it can only pick among the files that were asked for.
    comment = _IN_COMMENT.fullmatch(block.text.partition("\n")[0][:400])
    if comment and (name := _name_line(comment[1], block, order)) in order.files:
        return name, "name_in_comment"
    # Sentences may stand between a file's label or heading and its block.
    for line in reversed(block.prose):
        if name := _name_line(line, block, order):
            is_heading = line.startswith(("#", "**")) and _resolved(name, order) in order.files
            is_meant = (is_heading or _LABELLED.fullmatch(_plain(line))) and not any(
                map(_UNCHANGED.search, block.prose)
            )
            return (name, "name_line") if is_meant else (None, "")
    return None, ""


def _name_line(line: str, block: Block, order: Order) -> str | None:
    labelled, bare = _LABELLED.fullmatch(_plain(line)), _BARE.fullmatch(_plain(line))
    name = labelled[1] if labelled else bare[1] if bare and _is_a_file(bare[1], order) else None
    is_command = block.language in _SHELL and line != f"FILE: {name}" and not (name or "").endswith(".sh")
    return None if is_command else name


def _plain(line: str) -> str:
    unmarked = re.sub(r"[*`\"']", "", line).replace("\\_", "_").strip()
    return re.sub(r"^[#>=\-\s]*(?:\d+[.)]\s*)?", "", unmarked).rstrip("=#- ")


def _is_a_file(word: str, order: Order) -> bool:
    """Without a label, the name of a data file above a block is more often an example of input."""
    return _resolved(word, order) in (*order.files, *order.hidden) or _PROGRAM.fullmatch(word) is not None


def _resolved(written: str, order: Order) -> str:
    path = posixpath.normpath(written.replace("\\", "/"))
    longer = [asked for asked in order.files if asked.endswith(f"/{path}")]
    return longer[0] if len(longer) == 1 and path not in (*order.files, *order.existing) else path


def _mentioned(line: str, paths: Sequence[str]) -> list[str]:
    names = {path: f"{re.escape(path)}|{re.escape(posixpath.basename(path))}" for path in paths}
    return [path for path, name in names.items() if re.search(rf"(?<![\w/.-])(?:{name})(?![\w/])", line)]


def _defines(text: str, function: str) -> bool:
    return re.search(rf"^def {re.escape(function)}\b", text, re.MULTILINE) is not None


def _imports(text: str, path: str) -> bool:
    """Then it shows how to use the file, and is not the file."""
    module, name = re.escape(posixpath.splitext(path)[0].replace("/", ".")), re.escape(posixpath.basename(path))
    return (
        re.search(rf"""^(?:(?:from|import) {module}(?![\w.])|import\b.*/{name}["'])""", text, re.MULTILINE) is not None
    )


def _languages(path: str) -> tuple[str, ...]:
    suffix = posixpath.splitext(path)[1]
    return _LANGUAGES.get(suffix, (suffix[1:],))
