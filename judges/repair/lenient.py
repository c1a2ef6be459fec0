"""Read one object or array that is almost JSON, noting each liberty taken. Where two readings exist, it stops."""

import re
from typing import Any, NoReturn

from judges.exact_json import MAX_DEPTH, Number, TooDeepError, build_object
from judges.repair.wrappers import CLOSES_REASONING, INVISIBLE

_CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”“", "”": "”", "„": "“”", "‘": "’‘", "’": "’"}
_UP_TO_QUOTE = {
    opener: re.compile(rf"(?:[^\\{closers}]++|\\.)*+[{closers}]", re.DOTALL)
    for opener, closers in _CLOSING_QUOTES.items()
}
_QUOTES = "".join(_CLOSING_QUOTES)
_LITERALS = {"true": True, "false": False, "null": None}
_PYTHON_LITERALS = {"True": True, "False": False, "None": None}

_GAP = rf"[\s{INVISIBLE}]*+"
_BARE_KEY = r"[\w$](?:[\w$. -]|\\_){0,63}+"
_SPACE = re.compile(_GAP)
_KEY = re.compile(_BARE_KEY)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?+(?:[eE][+-]?[0-9]++)?+")
_WORD = re.compile(r"[\w.+-]*+")
_COMMENT = re.compile(r"(?://|#(?![0-9]))[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f]")

# What may follow the quote that really ends a value.
_STRUCTURE = re.compile(rf"{_GAP}(?:[,\]}}]|\Z)")
_COMMENT_AHEAD = re.compile(rf"{_GAP}(?://|/\*|(?<=\s)#)([^\n]{{0,300}})")
_MEMBER_AHEAD = re.compile(
    rf"{_GAP}[{_QUOTES}][^\n{_QUOTES}]{{0,200}}+[{_QUOTES}]{_GAP}:|[ \t\r]*+\n{_GAP}{_BARE_KEY}:"
)
_ITEM_AHEAD = re.compile(rf"[ \t\r]*+\n{_GAP}(?:[{_QUOTES}\[{{0-9-]|(?i:true|false|null|none)\b)")
_WORD_AHEAD = re.compile(r" ?\w")

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_PYTHON_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.DOTALL)
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\(?!\\)")
_JSON = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_NEEDLESS = {"_", "'"}  # habits from Markdown and Python


class UnreadableError(Exception):
    def __init__(self, detail: str, *, truncated: bool) -> None:
        super().__init__(detail)
        self.truncated = truncated


class Reader:
    """Moves forward only and looks ahead a bounded distance, so it takes linear time."""

    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position
        """After a failure, the start of the token that could not be read."""
        self.fixes: list[str] = []
        self.is_data = False
        """Whether enough was read to tell data from a bracket in a sentence, such as `[sic]` or `{name}`."""

    def value(self, depth: int = 1, *, in_object: bool = False) -> Any:
        char = self._peek(in_object=in_object)
        if char in "{[":
            if depth > MAX_DEPTH:
                raise TooDeepError
            self.position += 1
            return self._object(depth) if char == "{" else self._array(depth)
        if char in _QUOTES:
            return self._string(_MEMBER_AHEAD if in_object else _ITEM_AHEAD)
        return self._word()

    def _object(self, depth: int) -> dict[str, Any]:
        pairs: list[tuple[str, Any]] = []
        while self._has_more("}", after_item=bool(pairs)):
            key = self._key()
            if self._peek(in_object=True) != ":":
                self._fail("a key has no colon after it")
            self.position += 1
            self.is_data = True
            pairs.append((key, self.value(depth + 1, in_object=True)))
        return build_object(pairs)

    def _array(self, depth: int) -> list[Any]:
        items: list[Any] = []
        while self._has_more("]", after_item=bool(items)):
            items.append(self.value(depth + 1))
        return items

    def _has_more(self, closer: str, *, after_item: bool) -> bool:
        in_object, gap_start = closer == "}", self.position
        char = self._peek(in_object=in_object)
        if after_item and char == ",":
            self.position += 1
            self.is_data = True
            if (char := self._peek(in_object=in_object)) == closer:
                self._note("trailing_comma")
        elif after_item and char != closer:
            # On one line, `[1 234]` may be one number and `["a" "b"]` one string.
            on_new_line = "\n" in self.text[gap_start : self.position]
            between_containers = self.text[gap_start - 1] + char in ("}{", "][")
            if not (on_new_line or between_containers or (in_object and char in _QUOTES)):
                self._fail("a value is followed by neither a comma nor a closing bracket")
            self._note("missing_comma")
        if char == closer:
            self.position += 1
        return char != closer

    def _key(self) -> str:
        if self.text[self.position] in _QUOTES:
            return self._string(None)
        key = _KEY.match(self.text, self.position)
        if key is None:
            self._fail("a key is missing")
        self.position = key.end()
        self._note("unquoted_keys")
        return key[0].rstrip().replace("\\_", "_")

    def _word(self) -> Any:
        match = _WORD.match(self.text, self.position)
        assert match is not None
        word = match[0]
        if match.end() == len(self.text):
            self._fail("the text ends inside a value", truncated=True)
        if word in _PYTHON_LITERALS:
            self._note("python_literals")
        elif word not in _LITERALS and not _NUMBER.fullmatch(word):
            self._fail(f"{word[:40] or self.text[self.position]!r} is not a value")
        self.position = match.end()
        return (_LITERALS | _PYTHON_LITERALS)[word] if word.isalpha() else Number(word)

    def _string(self, next_item: re.Pattern[str] | None) -> str:
        """Read a key (`next_item` is None), which ends at its first quote, or a value."""
        opener = self.text[self.position]
        self.is_data = True
        end = self._next_quote(opener, self.position + 1) if next_item is None else self._value_end(opener, next_item)
        raw = self.text[self.position + 1 : end]
        if opener != '"':
            self._note("single_quotes" if opener == "'" else "smart_quotes")
        if _CONTROL.search(raw):
            self._note("control_chars")
        decoded = unescape(raw, python="single_quotes" in self.fixes)
        if decoded is None:
            self._fail("a string mixes escapes with backslashes that are content")
        self.position = end + 1
        text, mended = decoded
        if mended:
            self._note("invalid_escape")
        return text

    def _value_end(self, opener: str, next_item: re.Pattern[str]) -> int:
        text, start = self.text, self.position + 1
        end = first = self._next_quote(opener, start)
        in_quotation = False
        while in_quotation or not self._ends_value(end, next_item):
            before, after = text[end - 1], text[end + 1 : end + 2]
            if after == ":":
                self._fail("a quote inside a string may end a key")
            if opener in "'‘’" and before.isalnum() and after.isalpha():
                pass  # an apostrophe
            elif in_quotation:
                in_quotation = False
            elif not before.isalnum() and not after.isspace():
                in_quotation = True
            elif not (before.isdigit() or (before.isalpha() and _WORD_AHEAD.match(text, end + 1))):
                self._fail("a quote may or may not end its string")
            previous, end = end, self._next_quote(opener, end + 1)
            if CLOSES_REASONING.search(text, start if previous == first else previous, end):
                self._fail("a string runs on past the end of the reasoning")
        if end != first:
            # Brackets that do not pair up mean that the string has swallowed the structure around it.
            body = text[start:end]
            if body.count("{") != body.count("}") or body.count("[") != body.count("]"):
                self._fail("a string with quotes inside has no clear end")
            self._note("inner_quotes")
        return end

    def _ends_value(self, quote: int, next_item: re.Pattern[str]) -> bool:
        if comment := _COMMENT_AHEAD.match(self.text, quote + 1):
            # In `"pipe 2" #5 long"` the odd quote shows that the string goes on.
            return self.text[quote] != '"' or comment[1].count('"') % 2 == 0
        return bool(_STRUCTURE.match(self.text, quote + 1) or next_item.match(self.text, quote + 1))

    def _next_quote(self, opener: str, start: int) -> int:
        match = _UP_TO_QUOTE[opener].match(self.text, start)
        if match is None:
            self._fail("the text ends inside a string", truncated=True)
        return match.end() - 1

    def _peek(self, *, in_object: bool) -> str:
        """The next character that is not space or comment."""
        while True:
            space = _SPACE.match(self.text, self.position)
            assert space is not None
            if space[0].strip(" \t\r\n"):
                self._note("invisible")
            self.position = space.end()
            if self.text[self.position : self.position + 2] in ("", "/"):
                self._fail("the text ends before the closing bracket", truncated=True)
            comment = _COMMENT.match(self.text, self.position)
            # In a list, `#urgent` is more likely a tag that lost its quotes.
            if comment is None or (not in_object and re.match(r"#\w", comment[0])):
                return self.text[self.position]
            self._note("comments")
            self.position = comment.end()

    def _note(self, fix: str) -> None:
        if fix not in self.fixes:
            self.fixes.append(fix)

    def _fail(self, detail: str, *, truncated: bool = False) -> NoReturn:
        raise UnreadableError(detail, truncated=truncated)


def unescape(raw: str, *, python: bool) -> tuple[str, bool] | None:
    """The string's value and whether an invalid escape was mended, or None if it can be read in two ways."""
    if "\\" not in raw:
        return raw, False
    pattern = _PYTHON_ESCAPE if python else _ESCAPE
    codes = set(pattern.findall(raw))
    invalid = {code for code in codes if len(code) == 1 and code not in _JSON}
    is_path = bool(invalid - {"'"}) and _WINDOWS_PATH.search(raw) is not None
    if not is_path and invalid <= _NEEDLESS:
        text = pattern.sub(lambda match: _decode(match[1]), raw)
        return _join_surrogates(text), bool(invalid - {"'"} if python else invalid)
    # The writer was not escaping backslashes, so the `\n` of `docs\new\data` may be content as well.
    valid = codes - invalid - {'"'}
    if valid and (not is_path or "\\" in valid):
        return None
    return pattern.sub(lambda match: match[1] if match[1] in "\"'" else match[0], raw), True


def _decode(code: str) -> str:
    return chr(int(code[1:], 16)) if len(code) > 1 else _JSON.get(code, code)


def _join_surrogates(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
