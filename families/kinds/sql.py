"""In the `sql` kind the model sees a database's schema and writes a query, and the rows that it gives decide."""

import hashlib
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from families.family import Answer, Case, Family, FamilyError, Rows, Terms
from families.kind import Kind
from families.kinds.rows import CaseMaker, Row, RowOptions, converse
from families.readers.files import find_file, read_text
from families.readers.validation import split_terms
from judges import Outcome, Sandboxes, Verdict
from judges.checks.sql import SQL_VERSION, has_tie_at_limit, judge_query, run_queries

TELLS_THE_SCHEMA = "The SQLite database has this schema:"

_SCRIPT_SECONDS = 60
_MOST_BYTES = 256 * 1024 * 1024
_CHANGES_BY_ITSELF = re.compile(r"\brandom(?:blob)? *\(|'now'|\bcurrent_(?:date|time|timestamp)\b", re.IGNORECASE)


class _Options(RowOptions):
    database: str


def _from_rows(given: Rows) -> Family:
    terms, options = split_terms({"max_output_tokens": 1024} | given.declared, _Options, given.source)
    if terms.score != "cases":
        raise FamilyError(f"{given.source}: a query is right or wrong. Remove score.")
    if (file := find_file(given.source.parent, options.database)) is None:
        raise FamilyError(
            f"{given.source}: there is no database '{options.database}'. Write its path from this folder."
        )
    content, schema = _read_database(file)
    told = f"{TELLS_THE_SCHEMA}\n\n{schema}\n\nReply with one SQLite query alone, and no explanation."
    maker, name = CaseMaker(given, terms, options), hashlib.sha256(content).hexdigest()
    for place, row in maker.rows(Row):
        maker.add(place, row, told, {"database": name}, {}, **{name: lambda: content})
        _check_reference(place, row.expected)
    return maker.family()


def _read_database(file: Path) -> tuple[bytes, str]:
    """Give a copy that holds also what is still in its write-ahead log, and its schema."""
    if file.stat().st_size > _MOST_BYTES:
        raise FamilyError(f"{file} is larger than 256 MiB. Make a smaller copy, with a part of its rows.")
    try:
        with closing(sqlite3.connect(":memory:")) as copy:
            if file.suffix.lower() == ".sql":
                copy.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
                # A script may come from an upload, and must not run or grow for ever.
                deadline = time.monotonic() + _SCRIPT_SECONDS
                copy.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
                copy.execute(f"PRAGMA max_page_count = {_MOST_BYTES // 4096}")
                copy.executescript(read_text(file))
            else:
                with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as source:
                    source.backup(copy)
            listing = (
                "SELECT sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"
            )
            if not (statements := [f"{sql};" for (sql,) in copy.execute(listing)]):
                raise FamilyError(f"{file} has no tables.")
            content = bytearray(copy.serialize())
    except sqlite3.Error as error:
        raise FamilyError(f"{file} cannot be read as a SQLite database or script: {error}.") from None
    # The header's journal mode would keep it from opening in memory, and its counters would change the edition's hash.
    content[18:20], content[24:28], content[40:44], content[92:100] = b"\1\1", bytes(4), bytes(4), bytes(8)
    return bytes(content), "\n".join(statements)


def _check_reference(place: str, query: object) -> None:
    if not isinstance(query, str):
        raise FamilyError(f"{place}: expected must be a query, as text.")
    if match := _CHANGES_BY_ITSELF.search(query):
        raise FamilyError(f"{place}: with {match[0]}, the query would give other rows each time. Write a fixed value.")


def _database(case: Case) -> bytes:
    return case.images[case.material["database"]]()


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    return judge_query(_database(case), case.key["expected"], answers[-1].content)


def _doubts(family: Family) -> list[str]:
    results = run_queries(_database(family.cases[0]), [case.key["expected"] for case in family.cases])
    empty = [case.id for case, result in zip(family.cases, results, strict=True) if not (result.rows or result.error)]
    said = (
        f"In {family.name}, the reference gives no rows for {', '.join(empty[:10])}, so any query without rows passes."
    )
    doubts = [f"{said} Add rows to the database."] if empty else []
    if tied := [case.id for case in family.cases if has_tie_at_limit(_database(case), case.key["expected"])]:
        doubts.append(
            f"In {family.name}, the reference has a tie at its LIMIT for {', '.join(tied[:10])}. Any of the tied rows "
            "passes, but a query that gives them all does not. Say in the prompt how ties are broken."
        )
    return doubts


def _with_key(case: Case, text: str) -> Case:
    _check_reference(place := f"The answer key of {case.id}", text)
    return replace(case, key={**case.key, "expected": text.strip()}, origin=place)


KIND = Kind(
    from_rows=_from_rows,
    converse=converse,
    deepest=lambda terms, case: next(converse(terms, case)),
    judge=_judge,
    judge_version=SQL_VERSION,
    reference=lambda case: [Answer(case.key["expected"])],
    expected=lambda case: str(case.key["expected"]),
    judges_inline=False,
    unrepaired=lambda _, __, verdict: (
        Verdict(Outcome.NO_DELIVERY, "it is not a bare query") if verdict.fixes else verdict
    ),
    doubts=_doubts,
    with_key=_with_key,
    example=lambda case: (prompt, case.key["expected"]) if isinstance(prompt := case.material["prompt"], str) else None,
    has_confidence=True,
)
