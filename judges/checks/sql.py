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

from judges.checks.sql_syntax import Order, code_of, described, orders_in, paired_columns
from judges.repair.wrappers import drop_reasoning, unwrap
from judges.sandbox import SandboxError
from judges.sandbox.provider import BrokenReferenceError
from judges.verdict import Outcome, Verdict

SQL_VERSION = "sql-2"
QUERY_SECONDS = 10
"""Of processor time, so that a busy machine changes no verdict."""
MOST_ROWS = 100_000

_PROGRAM = Path(__file__).parents[1] / "inside" / "queries.py"
_MEMORY_BYTES = 2 * 1024**3
_FENCED = re.compile(r"```([\w-]*)[ \t]*\r?\n(.*?)```", re.DOTALL)
_STARTS_A_QUERY = re.compile(
    r"^[ \t]*(?:select|with +(?:recursive +)?\S+ *(?:as\b|\()|values(?= *\()"
    r"|insert|update|delete|drop|create|alter|pragma|attach)\b",
    re.I | re.M,
)
_WAYS = ("ASC", "DESC")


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
    problem = f"the query fails: {got.error}" if got.error else _difference(database, reference, query, wanted, got)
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
        return (text if _STARTS_A_QUERY.match(code_of(text).lstrip()) else ""), tuple(fixes)
    # After the semicolon there may be an explanation. A second statement is left in, to fail.
    query = text if not code_of(text[: start.start()]).strip() else text[start.start() :]
    end = code_of(query).find(";") + 1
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


def has_tie_at_limit(database: bytes, reference: str) -> bool:
    """Tell whether the database leaves it to chance which rows a LIMIT keeps."""
    if not any(order.is_limited for order in orders_in(reference)):
        return False
    width = len(run_queries(database, [reference])[0].columns)
    up, down = run_queries(database, _with_ties_broken(reference, width))
    return not (up.error or down.error) and Counter(up.rows) != Counter(down.rows)


def _difference(database: bytes, reference: str, query: str, wanted: Result, got: Result) -> str:
    if len(got.columns) != len(wanted.columns):
        return f"expected {len(wanted.columns)} columns, got {len(got.columns)}"
    # The columns are read as they stand, or as their names and expressions say. No order is tried for its values.
    places = paired_columns(described(reference, *wanted[:2]), described(query, *got[:2]))
    rearranged = [tuple(row[place] for place in places) for row in got.rows]
    readings = [rearranged] if rearranged == got.rows else [rearranged, got.rows]
    problems = [_row_difference(database, reference, wanted, rows) for rows in readings]
    if all(problems) and any(order.is_limited and not order.is_outermost for order in orders_in(reference)):
        for variant in _with_ties_broken(reference, 0):
            (other,) = run_queries(database, [variant])
            if not other.error and other.rows != wanted.rows:
                problems += [_row_difference(database, variant, other, rows) for rows in readings]
    return problems[0] if all(problems) else ""


def _row_difference(database: bytes, reference: str, wanted: Result, rows: Sequence[tuple[Any, ...]]) -> str:
    if len(rows) != len(wanted.rows):
        return f"expected {len(wanted.rows):,} rows, got {len(rows):,}"
    if rows == wanted.rows:
        return ""
    missing = Counter(wanted.rows) - Counter(rows)
    problem = f"it lacks the row {str(next(iter(missing)))[:200]}" if missing else ""
    order = next((order for order in orders_in(reference) if order.is_outermost), None)
    if order is None or (missing and not order.is_limited):
        return problem
    if _differs_only_by_ties(database, reference, order, wanted, rows):
        return ""
    return problem or "the rows are right, but in another order"


def _differs_only_by_ties(
    database: bytes, reference: str, order: Order, wanted: Result, rows: Sequence[tuple[Any, ...]]
) -> bool:
    """Tied rows may come in any order, and a LIMIT may keep any of them. They move when ties are broken both ways."""
    width = len(wanted.columns)
    unlimited = [f"{reference[: order.end]}{_tie_breaker(width, way)} LIMIT {MOST_ROWS}" for way in _WAYS]
    up, down, offset = run_queries(database, [*unlimited, f"SELECT CAST(({order.offset}) AS INTEGER)"])
    skipped = 0 if offset.error else max(offset.rows[0][0], 0)
    if up.error or down.error or offset.error or skipped + len(rows) > len(up.rows):
        # The whole order is too large, so only the rows that the LIMIT keeps are known.
        up, down = run_queries(database, _with_ties_broken(reference, width))
        skipped = 0
    if up.error or down.error or len(up.rows) < len(rows):
        return False
    for start, stop in _tied_groups(up.rows, down.rows):
        if start >= skipped + len(rows):
            break
        given = Counter(rows[max(start - skipped, 0) : max(stop - skipped, 0)])
        if given - (Counter(up.rows[start:stop]) | Counter(down.rows[start:stop])):
            return False
    return True


def _with_ties_broken(query: str, width: int) -> list[str]:
    """Give the query in both ways. A subquery's ties are broken by its first column, the outermost by `width`."""
    variants = []
    for way in _WAYS:
        variant = query
        for order in reversed(orders_in(query)):
            breaker = _tie_breaker(width if order.is_outermost else int(order.is_limited), way)
            variant = variant[: order.end] + breaker + variant[order.end :]
        variants.append(variant)
    return variants


def _tie_breaker(width: int, way: str) -> str:
    """It starts a line, since a comment may end the one before."""
    return "\n" + "".join(f", {column} {way}" for column in range(1, width + 1)) + " "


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


def _comparable(value: Any) -> Any:
    # Two ways to one sum differ in the last bits.
    return float(f"{value:.12g}") if isinstance(value, float) else str(value) if isinstance(value, dict) else value
