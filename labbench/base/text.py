"""Make text from models and files fit for a terminal, a plain file or JSON. What is stored stays as it came."""

import math
import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from judges.directions import REORDERING

# What would drive a terminal or reorder the text around it, and what XML or UTF-8 cannot hold.
_UNWRITABLE = re.compile(rf"[\x00-\x08\x0b-\x1f\x7f-\x9f{REORDERING}\ud800-\udfff\ufffe\uffff]")


def spelled_out(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def quoted(text: str) -> str:
    """Quote another program's words inside one of our messages."""
    return f"“{spelled_out(' '.join(text.split())).rstrip('.')}”"


def before_quotations(message: str) -> str:
    """Keep only our own words. What follows them, a server's error or an engine's log, may repeat a prompt."""
    ours, *theirs = re.split(r":? ?[“\n]", message, maxsplit=1)
    return spelled_out(ours.rstrip(".") + "." if theirs else message)


def amount_text(amount: float | None) -> str:
    """Give three significant figures, since a cost per task can be a millionth or a hundred."""
    if amount is None:
        return "-"
    decimals = max(0, 2 - math.floor(math.log10(amount))) if amount else 0
    return f"{amount:,.{decimals}f}"


def _spelled(value: Any) -> Any:
    if isinstance(value, dict):
        return {_spelled(key): _spelled(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_spelled, value))
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


Printable = Annotated[str, BeforeValidator(_spelled)]
PrintableData = Annotated[dict[str, Any], BeforeValidator(_spelled)]
