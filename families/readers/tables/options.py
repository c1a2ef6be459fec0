"""What a user can declare about a table, by option or in `family.toml`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from families.readers.tables.delimited import SEPARATOR_NAMES
from judges.checks.dates import Order


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _flat(columns: Any) -> Any:
    """TOML reads `expected.total = "Total"` as a table inside a table."""
    if not isinstance(columns, dict) or not isinstance(columns.get("expected"), dict):
        return columns
    fields = {f"expected.{name}": title for name, title in columns["expected"].items()}
    return {role: title for role, title in columns.items() if role != "expected"} | fields


def _mark(value: Any) -> Any:
    named = {".": "point", "dot": "point", ",": "comma"}
    return named.get(value.lower(), value.lower()) if isinstance(value, str) else value


def _order(value: Any) -> Any:
    named = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
    return named.get(value.lower(), value.lower()) if isinstance(value, str) else value


def _separator(value: Any) -> Any:
    named = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {"pipe": "|", "\\t": "\t"}
    mark = named.get(str(value).lower().removesuffix("s"), value)
    if not (mark is None or (isinstance(mark, str) and len(mark) == 1 and not mark.isalnum() and mark not in '"\r\n ')):
        raise ValueError("Write comma, semicolon, tab, bar, or the mark itself")
    return mark


class TableOptions(BaseModel, frozen=True, extra="forbid"):
    column: Annotated[dict[str, Annotated[list[str], BeforeValidator(_listed)]], BeforeValidator(_flat)] = {}
    """The titles of the columns that have each role."""
    decimal: Annotated[Literal["point", "comma"] | None, BeforeValidator(_mark)] = None
    dates: Annotated[Order | None, BeforeValidator(_order)] = None
    as_text: Annotated[list[str], BeforeValidator(_listed)] = []
    sheet: Annotated[str | None, BeforeValidator(lambda v: str(v) if isinstance(v, int) else v)] = None
    separator: Annotated[str | None, BeforeValidator(_separator)] = None
    header_row: Annotated[int, Field(ge=0)] | None = None
    """As a spreadsheet or an editor numbers it. With 0 there is no header, and the columns are A, B and so on."""
    encoding: str | None = None
    blank: Literal["null", "unknown"] | None = None
    labels_from: list[str] = []
    """The columns of answers whose values are a closed list. The empty name stands for the only one."""
    lists: Annotated[list[str], BeforeValidator(_listed)] = []
    """The columns of answers whose cells hold several values."""
    fields: list[str] | None = None
    """For a draft: the answers to ask for, beside those that have columns."""
    attachments: str | None = None
    """The folder that their paths start from."""
