"""Read the text files that users write, with errors that name the file, the line and the remedy."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from families.family import FamilyError
from families.readers import limits
from families.readers.text import decode, lines_of, unfenced, unix_lines
from judges import exact_json

_LITTER = ("__pycache__", ".DS_Store", ".git", ".pytest_cache", ".ruff_cache", ".mypy_cache")
# The parser's memory grows with the square of a dotted key's length.
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{limits.NESTING}}}""")


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        limits.require_bytes(path, path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise FamilyError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def read_tree(folder: Path) -> dict[str, str]:
    found = ((path.relative_to(folder), path) for path in sorted(folder.rglob("*")) if path.is_file())
    return {name.as_posix(): read_source(path) for name, path in found if not set(name.parts) & set(_LITTER)}


def read_source(path: Path) -> str:
    # A checkout on Windows must freeze to the same hash.
    return read_text(path).replace("\r\n", "\n")


def read_toml(path: Path, *, exact_numbers: bool = True) -> dict[str, Any]:
    text = unfenced(unix_lines(decode(read_bytes(path, limits.SETTINGS_BYTES), path)))
    if _DEEP_KEY.search(text):
        raise limits.too_deep(path)
    try:
        found = tomllib.loads(text, parse_float=Decimal if exact_numbers else float)
        exact_json.check_depth(found)
    except (RecursionError, exact_json.TooDeepError):
        raise limits.too_deep(path) from None
    except (ValueError, ArithmeticError) as error:
        raise FamilyError(f"{path} is not valid TOML: {error}.") from None
    return found


def read_json_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object and its place, from a file that has one a line or all in one array."""
    text = unfenced(unix_lines(read_text(path, encoding)))
    # No JSON string runs over two lines, so a line that begins thus is a comment.
    text = re.sub(r"(?m)^[ \t]*//.*", "", text)
    limits.require(path, text.count(",") + text.count("{"), limits.CELLS, "values")
    if re.match(r"\s*\[", text):
        limits.require(path, len(items := _parse(text, str(path))), limits.ROWS, "rows")
        for number, item in enumerate(items, 1):
            place = f"{path}, item {number}"
            yield place, _as_object(item, place)
        return
    limits.require(path, sum(1 for _ in islice(re.finditer(r"\S.*", text), limits.ROWS + 1)), limits.ROWS, "rows")
    for number, line in enumerate(lines_of(text), 1):
        if line.strip():
            place = f"{path}, line {number}"
            if line.strip() == "{":
                raise FamilyError(
                    f"{place}: an object runs over several lines. Put each on one line, or all in one [ ]."
                )
            yield place, parse_object(line.rstrip().removesuffix(","), place)


def parse_object(text: str, place: str) -> dict[str, Any]:
    return _as_object(_parse(text, place), place)


def _parse(text: str, place: str) -> Any:
    try:
        return exact_json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        is_comma = text[error.pos :].startswith(("}", "]")) and text[: error.pos].rstrip().endswith(",")
        cause = "there is a comma after the last item. Remove it" if is_comma else error.msg
        raise FamilyError(f"{place}: not valid JSON at {line}character {error.colno}: {cause}.") from None
    except ValueError as error:
        raise FamilyError(f"{place}: {error}.") from None


def _as_object(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise FamilyError(f"{place}: expected a JSON object, found {exact_json.brief(value, 40)}.")
    return value


def find_file(folder: Path, written: str) -> Path | None:
    """As Windows or macOS would: with either slash, in any letter case, and with accents composed or not."""
    path = folder
    try:
        for step in Path(written.strip().strip('"').replace("\\", "/")).parts:
            alike = [] if (path / step).exists() else [each for each in path.iterdir() if _same(each.name, step)]
            path = alike[0] if len(alike) == 1 else path / step
        return path if path.is_file() else None
    except (OSError, ValueError):
        return None


def _same(found: str, written: str) -> bool:
    found = os.fsencode(found).decode(errors="replace")
    return unicodedata.normalize("NFC", found).casefold() == unicodedata.normalize("NFC", written).casefold()


def attachments_folder(source: Path, cases: Path, chosen: Mapping[str, Any], declared: str | None) -> Path:
    """The option is a path from the current folder, and the key one from the `family.toml` at `source`."""
    if declared is None:
        return cases.parent
    folder = (Path() if "attachments" in chosen else source.parent) / Path(declared).expanduser()
    if not folder.is_dir():
        raise FamilyError(f"There is no folder {folder} for the attachments.")
    return folder
