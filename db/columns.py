"""These column types behave the same on SQLite and PostgreSQL."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from sqlalchemy import JSON, DateTime, Dialect, LargeBinary, String, TypeDecorator

from families.fingerprints import FINGERPRINT_BYTES
from judges import ABSENT, Part, exact_json


class Verbatim(TypeDecorator[str]):
    """Text from outside is kept as bytes: PostgreSQL's text cannot hold a NUL, and no UTF-8 a lone surrogate."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.encode(errors="surrogatepass")

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else bytes(value).decode(errors="surrogatepass")


class Exact(TypeDecorator[Decimal]):
    """A decimal is kept as text. SQLite would round it to a float, and 79.999… does not meet 80."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> str | None:
        return None if value is None else f"{value:f}"

    def process_result_value(self, value: str | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value)


class Moment(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Typed(TypeDecorator[Any]):
    """A pydantic record is kept as JSON."""

    impl = JSON
    cache_ok = True

    def __init__(self, record: type[BaseModel]) -> None:
        super().__init__(none_as_null=True)
        self.record = record

    def process_bind_param(self, value: BaseModel | None, dialect: Dialect) -> Any:
        return None if value is None else value.model_dump()

    def process_result_value(self, value: Any, dialect: Dialect) -> BaseModel | None:
        return None if value is None else self.record.model_validate(value)


class Parts(TypeDecorator[Sequence[Part]]):
    """A verdict's parts are kept as JSON in which numbers keep their digits."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Sequence[Part] | None, dialect: Dialect) -> bytes | None:
        return None if value is None else json.dumps(list(map(_stored, value)), separators=(",", ":")).encode()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Sequence[Part] | None:
        return None if value is None else list(map(_part, json.loads(bytes(value))))


def _stored(part: Part) -> list[Any]:
    expected, given = (None if value is ABSENT else exact_json.dumps(value) for value in (part.expected, part.given))
    return [part.path, part.outcome, expected, given, *map(_stored, part.parts)]


def _part(stored: list[Any]) -> Part:
    path, outcome, expected, given, *inner = stored
    expected, given = (ABSENT if text is None else exact_json.loads(text) for text in (expected, given))
    return Part(path, outcome, expected, given, list(map(_part, inner)))


class FingerprintSet(TypeDecorator[frozenset[bytes]]):
    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: frozenset[bytes] | None, dialect: Dialect) -> bytes | None:
        return None if value is None else b"".join(sorted(value))

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> frozenset[bytes]:
        joined = bytes(value or b"")
        return frozenset(
            joined[start : start + FINGERPRINT_BYTES] for start in range(0, len(joined), FINGERPRINT_BYTES)
        )


def now() -> datetime:
    return datetime.now(UTC)
