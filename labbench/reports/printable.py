"""A lone surrogate cannot be written as UTF-8. What is stored keeps it; what is shown spells it out."""

from typing import Annotated, Any

from pydantic import BeforeValidator


def _spelled(value: Any) -> Any:
    if isinstance(value, dict):
        return {_spelled(key): _spelled(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_spelled, value))
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


Printable = Annotated[str, BeforeValidator(_spelled)]
PrintableData = Annotated[dict[str, Any], BeforeValidator(_spelled)]
