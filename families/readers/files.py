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
from typing import Any, NamedTuple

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
    return parse_toml(text, path, exact_numbers=exact_numbers)


def parse_toml(text: str, path: object, *, exact_numbers: bool = True) -> dict[str, Any]:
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


class FileFinder:
    """It finds files as Windows or macOS would: with either slash, in any letter case, with accents composed or not."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, _Listing] = {}

    def find(self, written: str) -> Path | None:
        try:
            path = self._path(written)
            return path if path.is_file() else None
        except (OSError, ValueError):
            return None

    def fitting(self, written: str) -> list[Path]:
        """Give the file of that name, or else those that add an extension to it, since Windows hides extensions."""
        if exact := self.find(written):
            return [exact]
        try:
            path = self._path(written)
            return [file for file in self._listing(path.parent).by_stem.get(_plain(path.name), ()) if file.is_file()]
        except (OSError, ValueError):
            return []

    def _path(self, written: str) -> Path:
        path = self._folder
        for step in Path(written.strip().strip('"').replace("\\", "/")).parts:
            alike = [] if (path / step).exists() else self._listing(path).by_name.get(_plain(step), [])
            path = alike[0] if len(alike) == 1 else path / step
        return path

    def _listing(self, folder: Path) -> "_Listing":
        if folder not in self._listings:
            listing = _Listing({}, {})
            for path in sorted(folder.iterdir()):
                listing.by_name.setdefault(_plain(path.name), []).append(path)
                listing.by_stem.setdefault(_plain(path.stem), []).append(path)
            self._listings[folder] = listing
        return self._listings[folder]


class _Listing(NamedTuple):
    by_name: dict[str, list[Path]]
    by_stem: dict[str, list[Path]]


def find_file(folder: Path, written: str) -> Path | None:
    return FileFinder(folder).find(written)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace")).casefold()


def attachments_folder(source: Path, cases: Path, chosen: Mapping[str, Any], declared: str | None) -> Path:
    """The option is a path from the current folder, and the key one from the `family.toml` at `source`."""
    if declared is None:
        return cases.parent
    folder = (Path() if "attachments" in chosen else source.parent) / Path(declared).expanduser()
    if not folder.is_dir():
        raise FamilyError(f"There is no folder {folder} for the attachments.")
    return folder
