"""Backslashes in a string that is almost JSON."""

import re

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_PYTHON_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.DOTALL)
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\(?!\\)")
_JSON = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_NEEDLESS = {"_", "'"}  # habits from Markdown and Python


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
