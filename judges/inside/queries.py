"""Run SQL queries on a copy of a database, in a process of their own. It is run as a script.

Its input is a line of JSON with the queries and limits, and then the database. It prints a line for each query.
"""

import json
import resource
import sqlite3
import sys
from typing import Any

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_MOST_RESULT_BYTES = 64 * 1024 * 1024


def _result(database: sqlite3.Connection, query: str, most_rows: int) -> dict[str, Any]:
    try:
        cursor = database.execute(query)
        rows = cursor.fetchmany(most_rows + 1)
        if len(rows) > most_rows or sum(len(str(row)) for row in rows) > _MOST_RESULT_BYTES:
            return {"error": f"it gives more than {most_rows:,} rows or 64 MiB"}
        return {"columns": [column[0] for column in cursor.description or ()], "rows": rows}
    except (sqlite3.Error, ValueError, MemoryError) as error:
        return {"error": (str(error) or "it takes too much memory").replace("not authorized", "it may only read")}


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    database = sqlite3.connect(":memory:")
    database.deserialize(sys.stdin.buffer.read())
    database.text_factory = lambda data: data.decode(errors="surrogateescape")
    database.execute("PRAGMA temp_store = MEMORY")
    database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
    for limit, most in {
        resource.RLIMIT_AS: request["bytes"],
        resource.RLIMIT_CPU: request["seconds"],
        resource.RLIMIT_CORE: 0,
    }.items():
        resource.setrlimit(limit, (most, most))
    for query in request["queries"]:
        print(
            json.dumps(_result(database, query, request["rows"]), default=lambda blob: {"blob": blob.hex()}), flush=True
        )


if __name__ == "__main__":
    main()
