"""Some chat templates print today's date, which would make the same case another prompt each day."""

import hashlib
import re
from collections.abc import Collection
from datetime import date
from pathlib import Path

from labbench.base.files import write_whole

PINNED_DATE = "2026-07-01"
TODAY = "today"
"""What a run records in the place of a date that could not be pinned."""

_CALL = re.compile(r"""strftime_now\(\s*(["'])([^"'\\]*)\1\s*\)""")
# llama.cpp gives every template these two.
_VARIABLES = {"date_string": "%d %b %Y", "datetime": "%b %d %Y"}


def prints_date(template: str) -> bool:
    return bool(_CALL.search(template) or _variables_in(template))


def write_pinned(template: str, day: str, arguments: Collection[str], cache: Path) -> Path:
    """A file with the template as it would print on that day. `arguments` are those that the user gives it."""
    spelled = date.fromisoformat(day).strftime
    unset = [name for name in _variables_in(template) if name not in arguments]
    text = "".join(f'{{% set {name} = "{spelled(_VARIABLES[name])}" %}}' for name in unset)
    text += _CALL.sub(lambda call: f'"{spelled(call[2])}"', template)
    file = cache / "templates" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.jinja"
    if not file.exists():
        with write_whole(file, replace=True) as draft:
            draft.write_bytes(text.encode())
    return file


def _variables_in(template: str) -> list[str]:
    return [name for name in _VARIABLES if re.search(rf"\b{name}\b", template)]
