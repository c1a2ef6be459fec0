"""Rewrite a JavaScript regex without flags, so that `regex` matches the same texts."""

import re

from judges.checks.patterns import PatternError

_SPACES = r"\t\n\v\f\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|k<\w+>|.)"
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{\d+(?:,\d*)?\}}|\(\?(?:<[=!]|<\w+>|.?)|.", re.DOTALL)
_IN_A_SET = re.compile(rf"{_ESCAPE}|\[", re.DOTALL)
_GROUP = re.compile(r"\(\?(?:[:=!]|<[=!]|<\w+>)")
_OTHERWISE = {
    ".": r"[^\n\r\u2028\u2029]",
    "$": r"\Z",
    "{": r"\{",
    "[]": "(?!)",
    "[^]": r"(?s:.)",
    r"\s": f"[{_SPACES}]",
    r"\S": f"[^{_SPACES}]",
}


def from_javascript(pattern: str) -> str:
    return "(?a)" + "".join(_token(pattern, token) for token in _TOKEN.findall(pattern))


def _token(pattern: str, token: str) -> str:
    if token in _OTHERWISE:
        return _OTHERWISE[token]
    if token.startswith("(?") and not _GROUP.fullmatch(token):
        raise PatternError(f"The regex /{pattern}/ has {token}, which promptfoo's regexes do not know")
    if token.startswith("[") and len(token) > 1:
        return "[" + _IN_A_SET.sub(lambda inner: _in_a_set(pattern, inner[0]), token[1:-1]) + "]"
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    return _checked(pattern, token)


def _in_a_set(pattern: str, token: str) -> str:
    return {"[": r"\[", r"\s": _SPACES}.get(token) or _checked(pattern, token)


def _checked(pattern: str, token: str) -> str:
    if re.fullmatch(r"\\[A-Za-z]", token) and token[1] not in "bBdDfnrStvwW":
        raise PatternError(f"The regex /{pattern}/ has {token}, which promptfoo takes for a plain letter")
    return token
