"""What the text of a query says about its order and its columns."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_NOT_CODE = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_ALIASED = re.compile(
    r"""(?P<expression>.*?[\w)"'`\]])(?:\s+as\s*|\s+|(?<=\)))(?P<alias>\w+|"[^"]*"|'[^']*'|`[^`]*`|\[[^\]]*\])""",
    re.DOTALL,
)
_AGGREGATE = re.compile(r"\b(count|sum|total|avg|min|max|group_concat) *\( *(distinct)?")
_LONGEST_ITEM = 2000
_MOST_SELECTS = 200


class Order(NamedTuple):
    """This is one ORDER BY clause."""

    end: int
    is_outermost: bool
    """One inside brackets orders a subquery or a window, and not the result."""
    is_limited: bool
    offset: str


class Column(NamedTuple):
    """These are the marks by which a column is recognised, the surest first."""

    name: str
    expression: str
    aggregates: tuple[tuple[str, str], ...]
    holds_text: bool


def code_of(query: str) -> str:
    """Put spaces in the place of texts, quoted names and comments."""
    return _NOT_CODE.sub(lambda match: " " * len(match[0]), query)


def orders_in(query: str) -> list[Order]:
    code, orders = code_of(query).lower(), []
    for clause in re.finditer(r"\border\s+by\b", code):
        level = _level_from(code, clause.end())
        limit = re.search(r"\blimit\b.*?(?:\boffset\b(?P<after>.*)|(?P<comma>,.*))?\Z", level, re.DOTALL)
        offset = "0"
        if limit and limit["after"]:
            offset = code[clause.end() + limit.start("after") : clause.end() + len(level)]
        elif limit and limit["comma"]:
            offset = code[clause.end() + limit.start() + len("limit") : clause.end() + limit.start("comma")]
        is_outermost = code.count("(", 0, clause.start()) == code.count(")", 0, clause.start())
        orders.append(Order(clause.end() + (limit.start() if limit else len(level)), is_outermost, bool(limit), offset))
    return sorted(orders)


def described(query: str, names: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> list[Column]:
    """SQLite names a column by its alias, or else by its expression."""
    aliases, columns = _aliases(query), []
    for place, name in enumerate(map(str.lower, names)):
        expression = aliases.get(name, name)
        expression = aliases.get(_bare(expression), expression)  # one of a subquery
        holds_text = any(isinstance(row[place], str) for row in rows)
        columns.append(Column(name, _bare(expression), tuple(_AGGREGATE.findall(expression)), holds_text))
    return columns


def paired_columns(ours: Sequence[Column], theirs: Sequence[Column]) -> list[int]:
    """Give the place of each of our columns among theirs. Those that nothing tells apart keep their order."""
    pairs: dict[int, int] = {}
    for mark in range(len(Column._fields)):
        unpaired = [place for place in range(len(ours)) if place not in pairs]
        free = [place for place in range(len(theirs)) if place not in pairs.values()]
        for value in {ours[place][mark] for place in unpaired}:
            own = [place for place in unpaired if ours[place][mark] == value]
            alike = [place for place in free if theirs[place][mark] == value]
            if len(own) == len(alike) and (len(own) == 1 or Column._fields[mark] == "holds_text"):
                pairs.update(zip(own, alike, strict=True))
    left = iter([place for place in range(len(theirs)) if place not in pairs.values()])
    return [pairs[place] if place in pairs else next(left) for place in range(len(ours))]


def _aliases(query: str) -> dict[str, str]:
    """Give the expression for each alias, in small letters."""
    query = _NOT_CODE.sub(lambda match: " " if match[0][0] in "-/" else match[0], query).lower()
    code, aliases = code_of(query), dict[str, str]()
    for select in list(re.finditer(r"\bselect\b(?: +(?:distinct|all)\b)?", code))[:_MOST_SELECTS]:
        listing = re.split(r"\b(?:from|union|except|intersect|where)\b", _level_from(code, select.end()))[0]
        for item in re.finditer(r"[^,]+", listing):
            text = query[select.end() + item.start() : select.end() + item.end()].strip()
            if len(text) <= _LONGEST_ITEM and (aliased := _ALIASED.fullmatch(text)):
                aliases.setdefault(aliased["alias"].strip("\"'`[]"), aliased["expression"])
    return aliases


def _level_from(code: str, start: int) -> str:
    """Give the code up to the end of its statement or brackets, with spaces in the place of inner brackets."""
    level, depth = [], 0
    for char in code[start:]:
        depth += (char == "(") - (char == ")")
        if depth < 0 or char == ";":
            break
        level.append(" " if depth else char)
    return "".join(level)


def _bare(expression: str) -> str:
    """Without spaces, quotes and the names of tables."""
    return re.sub(r"\b[^\W\d]\w*\.|\s", "", re.sub(r'["`\[\]]', "", expression))
