"""To the `sql` judge, a query is right if it gives the rows that the reference query gives."""

import json
import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from judges.repair.wrappers import drop_reasoning, unwrap
from judges.sandbox import SandboxError
from judges.sandbox.provider import BrokenReferenceError
from judges.verdict import Outcome, Verdict

SQL_VERSION = "sql-1"
QUERY_SECONDS = 10
"""Of processor time, so that a busy machine changes no verdict."""
MOST_ROWS = 100_000

_PROGRAM = Path(__file__).parents[1] / "inside" / "queries.py"
_MEMORY_BYTES = 2 * 1024**3
_FENCED = re.compile(r"```([\w-]*)[ \t]*\r?\n(.*?)```", re.DOTALL)
_STARTS_A_QUERY = re.compile(
    r"^[ \t]*(?:select|with +(?:recursive +)?\S+ *(?:as\b|\()|values *\("
    r"|insert|update|delete|drop|create|alter|pragma|attach)\b",
    re.I | re.M,
)
_NOT_CODE = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/""", re.DOTALL)


class Result(NamedTuple):
    columns: Sequence[str] = ()
    rows: Sequence[tuple[Any, ...]] = ()
    error: str = ""


def judge_query(database: bytes, reference: str, reply: str) -> Verdict:
    query, fixes = query_in(reply)
    if not query:
        return Verdict(Outcome.NO_DELIVERY, "the reply holds no query")
    wanted = reference_result(database, reference)
    (got,) = run_queries(database, [query])
    problem = f"the query fails: {got.error}" if got.error else _difference(database, reference, wanted, got)
    return Verdict(Outcome.INCORRECT, problem, fixes=fixes) if problem else Verdict(Outcome.CORRECT, "", 1, fixes=fixes)


def reference_result(database: bytes, reference: str) -> Result:
    (result,) = run_queries(database, [reference])
    if result.error or not result.columns:
        raise BrokenReferenceError(f"Its reference query fails: {result.error or 'it is no query'}. Correct it.")
    return result


def query_in(reply: str) -> tuple[str, tuple[str, ...]]:
    """Of several queries in code blocks, the last one counts."""
    final = drop_reasoning(reply) or ""
    text, fixes = unwrap(final)
    if final != reply:
        fixes.insert(0, "reasoning")
    blocks = [
        code for language, code in _FENCED.findall(text) if "sql" in language.lower() or _STARTS_A_QUERY.match(code)
    ]
    if blocks:
        return blocks[-1].strip(), (*fixes, "prose", "fence")
    if (start := _STARTS_A_QUERY.search(text)) is None:
        return (text if _STARTS_A_QUERY.match(_code_of(text).lstrip()) else ""), tuple(fixes)
    # After the semicolon there may be an explanation. A second statement is left in, to fail.
    query = text if not _code_of(text[: start.start()]).strip() else text[start.start() :]
    end = _code_of(query).find(";") + 1
    query = query[:end] if end and not _STARTS_A_QUERY.search(query[end:]) else query
    if query != text:
        fixes.append("prose")
    return query, tuple(fixes)


def run_queries(database: bytes, queries: Sequence[str]) -> list[Result]:
    request = {"queries": queries, "seconds": QUERY_SECONDS * len(queries), "rows": MOST_ROWS, "bytes": _MEMORY_BYTES}
    command = [sys.executable, "-I", "-S", str(_PROGRAM)]
    done = subprocess.run(command, input=json.dumps(request).encode() + b"\n" + database, capture_output=True, env={})
    if done.returncode in (-signal.SIGXCPU, -signal.SIGKILL):
        return [Result(error=f"it takes more than {QUERY_SECONDS} s")] * len(queries)
    if done.returncode:
        raise SandboxError(f"SQLite could not be run: {done.stderr[-300:].decode(errors='replace')}")
    results = map(json.loads, done.stdout.splitlines())
    return [
        Result(
            result.get("columns", ()),
            [tuple(map(_comparable, row)) for row in result.get("rows", ())],
            result.get("error", ""),
        )
        for result in results
    ]


def _difference(database: bytes, reference: str, wanted: Result, got: Result) -> str:
    if len(got.columns) != len(wanted.columns):
        return f"expected {len(wanted.columns)} columns, got {len(got.columns)}"
    if len(got.rows) != len(wanted.rows):
        return f"expected {len(wanted.rows):,} rows, got {len(got.rows):,}"
    rows, ours, theirs = got.rows, [name.lower() for name in wanted.columns], [name.lower() for name in got.columns]
    if Counter(rows) != Counter(wanted.rows) and sorted(ours) == sorted(set(theirs)):
        rows = [tuple(row[theirs.index(name)] for name in ours) for row in rows]
    if missing := Counter(wanted.rows) - Counter(rows):
        return f"it lacks the row {str(next(iter(missing)))[:200]}"
    if rows == wanted.rows or (end := _end_of_order(reference)) is None:
        return ""
    # Rows that the reference leaves tied may come in any order. Those move when ties are broken both ways.
    breakers = ("".join(f", {column} {way}" for column in range(1, len(ours) + 1)) for way in ("ASC", "DESC"))
    up, down = run_queries(database, [f"{reference[:end]}\n{breaker} {reference[end:]}" for breaker in breakers])
    groups = (
        _tied_groups(up.rows, down.rows)
        if not (up.error or down.error)
        else [(place, place + 1) for place in range(len(rows))]
    )
    is_in_order = all(Counter(rows[start:stop]) == Counter(wanted.rows[start:stop]) for start, stop in groups)
    return "" if is_in_order else "the rows are right, but in another order"


def _tied_groups(up: Sequence[tuple[Any, ...]], down: Sequence[tuple[Any, ...]]) -> list[tuple[int, int]]:
    groups, start, surplus = [], 0, dict[tuple[Any, ...], int]()
    for stop, pair in enumerate(zip(up, down, strict=False), 1):
        for row, step in zip(pair, (1, -1), strict=True):
            if count := surplus.pop(row, 0) + step:
                surplus[row] = count
        if not surplus or stop == len(up):
            groups.append((start, stop))
            start = stop
    return groups


def _end_of_order(query: str) -> int | None:
    """Find where the outermost ORDER BY ends. One inside brackets orders a subquery or a window, not the result."""
    outer, depth = "", 0
    for char in _code_of(query):
        depth += (char == "(") - (char == ")")
        outer += " " if depth else char
    order = re.search(r"\border\s+by\b.*?(?=\blimit\b|;|\Z)", outer, re.IGNORECASE | re.DOTALL)
    return order.end() if order else None


def _code_of(query: str) -> str:
    """Put spaces in the place of texts, quoted names and comments."""
    return _NOT_CODE.sub(lambda match: " " * len(match[0]), query)


def _comparable(value: Any) -> Any:
    # Two ways to one sum differ in the last bits.
    return float(f"{value:.12g}") if isinstance(value, float) else str(value) if isinstance(value, dict) else value
