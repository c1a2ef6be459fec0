"""Column types that behave the same on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from sqlalchemy import JSON, DateTime, Dialect, LargeBinary, String, TypeDecorator


class Verbatim(TypeDecorator[str]):
    """Text from outside, kept as bytes: PostgreSQL's text cannot hold a NUL, and no UTF-8 a lone surrogate."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.encode(errors="surrogatepass")

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else bytes(value).decode(errors="surrogatepass")


class Exact(TypeDecorator[Decimal]):
    """A decimal kept as text. SQLite would round it to a float, and 79.999… does not meet 80."""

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
    """A pydantic record, kept as JSON."""

    impl = JSON
    cache_ok = True

    def __init__(self, record: type[BaseModel]) -> None:
        super().__init__(none_as_null=True)
        self.record = record

    def process_bind_param(self, value: BaseModel | None, dialect: Dialect) -> Any:
        return None if value is None else value.model_dump()

    def process_result_value(self, value: Any, dialect: Dialect) -> BaseModel | None:
        return None if value is None else self.record.model_validate(value)


def now() -> datetime:
    return datetime.now(UTC)
