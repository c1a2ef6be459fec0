"""Store cases and keys as JSON lines, in which a long value that many cases share is stored once.

Instructions, schemas and lists of labels are the same in thousands of cases. A line that repeats such a value has null
in its place, and begins with a map from its name to the line that holds it, and a tab. The hash is always that of the
lines written out in full, so it does not depend on this.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from judges import exact_json

_SHARED = ("system", "schema", "enforced_schema", "tools", "labels", "date_fields", "semantic_fields", "judge")
_SHORTEST_SHARED = 40

Line = tuple[Sequence[Any], Mapping[str, Any]]
"""Some leading values and a record. It is written as one array, or without leading values as the record alone."""


def pack(lines: Iterable[Line]) -> tuple[str, bytes]:
    """Give the hash and the bytes to store."""
    digest, packed, shared = hashlib.sha256(), list[bytes](), _SharedValues()
    for number, (leading, record) in enumerate(lines):
        whole, short, holders = [], [], {}
        for name, value in record.items():
            title = _written(name) + b": "
            text, holder = shared.look_up(name, value, number) if name in _SHARED else (_written(value), number)
            whole.append(title + text)
            short.append(title + text if holder == number else title + b"null")
            if holder != number:
                holders[name] = holder
        digest.update(_line(leading, whole))
        packed.append(
            json.dumps(holders).encode() + b"\t" + _line(leading, short) if holders else _line(leading, short)
        )
    return digest.hexdigest(), b"".join(packed)


def unpack(blob: bytes) -> Iterator[Line]:
    """Records that share a value get the same object, which must not be changed."""
    records: list[dict[str, Any]] = []
    for line in blob.splitlines():
        holders, _, text = line.decode().rpartition("\t")
        written = exact_json.loads(text)
        *leading, record = written if isinstance(written, list) else [written]
        for name, holder in json.loads(holders).items() if holders else ():
            record[name] = records[holder][name]
        records.append(record)
        yield leading, record


class _SharedValues:
    def __init__(self) -> None:
        self._texts: dict[str, tuple[Any, bytes]] = {}
        self._holders: dict[tuple[str, bytes], int] = {}

    def look_up(self, name: str, value: Any, line: int) -> tuple[bytes, int]:
        """Give the value as it is written, and the first line that has it."""
        if name not in self._texts or self._texts[name][0] is not value:
            self._texts[name] = value, _written(value)
        text = self._texts[name][1]
        return text, self._holders.setdefault((name, text), line) if len(text) >= _SHORTEST_SHARED else line


def _written(value: Any) -> bytes:
    return exact_json.dumps(value).encode()


def _line(leading: Sequence[Any], members: Sequence[bytes]) -> bytes:
    record = b"{" + b", ".join(members) + b"}"
    return b"[" + b", ".join([*map(_written, leading), record]) + b"]\n" if leading else record + b"\n"
