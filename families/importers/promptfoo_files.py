"""Find the tests and prompts of a promptfoo configuration, in it and in the files that it names."""

import glob
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from families.family import FamilyError
from families.importers.tabular import read_csv
from families.readers import limits
from families.readers.files import read_json_lines, read_text
from families.readers.promptfoo_cells import assertion_in
from judges import exact_json
from judges.core_yaml import load_yaml

FILE = "file://"
DATA_SUFFIXES = (".yaml", ".yml", ".json")

_PROMPT_SUFFIXES = (*DATA_SUFFIXES, ".txt", ".md", ".j2")
_PROMPT_FILE = re.compile(r"\S+\.(?:[cm]?[jt]s|j2|jsonl?|md|py|txt|ya?ml|csv)(?::\w+)?")
_MOST_LINKS = 20

Test = tuple[str, dict[str, Any]]
"""With the place that it was read from."""


def read_data(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text) if path.suffix.lower() == ".json" else load_yaml(text)
    except (ValueError, RecursionError) as error:
        raise FamilyError(f"{path} is not valid {path.suffix[1:].upper()}: {error}.") from None


def files_at(place: str, folder: Path, written: str) -> list[Path]:
    pattern = written.removeprefix(FILE)
    if "://" in pattern:
        raise FamilyError(f"{place}: labbench fetches nothing, so it cannot read {written}. Save that as a file.")
    if re.search(r"\.(?:[cm]?[jt]s|py|rb)(?::[\w.]+)?$", pattern):
        raise FamilyError(f"{place}: {written} is a program, and an import runs none. Save what it gives as a file.")
    names = [pattern] if (folder / pattern).is_file() else glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    if not (files := [folder / name for name in sorted(names) if (folder / name).is_file()]):
        raise FamilyError(f"{place}: there is no file {pattern!r}. Write its path from {folder.absolute()}.")
    return files


def with_references(place: str, value: Any, root: Any, links: int = 0) -> Any:
    """Put what each `$ref` to another part of the file stands for in its place. A JSON schema keeps its own."""
    if isinstance(value, list):
        return [with_references(place, item, root, links) for item in value]
    if not isinstance(value, dict):
        return value
    if "$ref" not in value:
        return {
            name: one if name == "value" else with_references(place, one, root, links) for name, one in value.items()
        }
    pointer, target = str(value["$ref"]), root
    for step in pointer.split("/")[1:]:
        target = target.get(step) if isinstance(target, dict) else None
    if not pointer.startswith("#/") or target is None or links > _MOST_LINKS:
        raise FamilyError(f"{place}: the $ref {pointer!r} names no part of this file. Write that part out.")
    others = {name: one for name, one in value.items() if name != "$ref"}
    return with_references(place, target | others if isinstance(target, dict) else target, root, links + 1)


def find_tests(place: str, folder: Path, written: Any, encoding: str, links: int = 0) -> Iterator[Test]:
    limits.require(place, links, _MOST_LINKS, "files that name one another", "Write the tests out.")
    if isinstance(written, list):
        limits.require(place, len(written), limits.ROWS, "tests")
        for number, item in enumerate(written, 1):
            yield from find_tests(f"{place}, test {number}", folder, item, encoding, links)
    elif isinstance(written, dict):
        yield place, written
    elif isinstance(written, str):
        for file in files_at(place, folder, written):
            yield from read_test_file(file, folder, encoding, links + 1)
    else:
        raise FamilyError(f"{place}: there are no tests. List them under tests, or name their file there.")


def read_test_file(file: Path, folder: Path, encoding: str, links: int = 0) -> Iterator[Test]:
    suffix = file.suffix.lower()
    if suffix == ".csv":
        yield from ((place, _test_of_row(place, row)) for place, row in read_csv(file, encoding))
    elif suffix == ".jsonl":
        yield from ((place, exact_json.plain(test)) for place, test in read_json_lines(file, encoding))
    elif suffix in DATA_SUFFIXES:
        data = read_data(file)
        yield from find_tests(str(file), folder, with_references(str(file), data, data), encoding, links)
    else:
        raise FamilyError(f"{file} cannot be read as promptfoo's tests. Save them as CSV or YAML.")


def _test_of_row(place: str, row: Mapping[str, str]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    thresholds = {}
    for title, cell in row.items():
        if not title.startswith("__"):
            test["vars"][title] = cell
        elif not cell.strip():
            continue
        elif title.startswith("__expected"):
            test["assert"].append(assertion_in(cell.strip()))
        elif title in ("__prefix", "__suffix"):
            test["options"][title[2:]] = cell
        elif title in ("__description", "__providerOutput", "__metric"):
            test[title[2:]] = cell
        elif title == "__threshold":
            test["threshold"] = _number(place, title, cell)
        elif title.startswith("__metadata"):
            test["metadata"][title.partition(":")[2]] = cell
        elif setting := re.fullmatch(r"__config:__expected([1-9][0-9]*)?:threshold", title):
            thresholds[int(setting[1] or 1) - 1] = _number(place, title, cell)
        else:
            raise FamilyError(f"{place}: the column {title!r} is none of promptfoo's. Rename or remove it.")
    for index, assertion in enumerate(test["assert"]):
        if index in thresholds:
            assertion["threshold"] = thresholds[index]
    return test


def _number(place: str, title: str, cell: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", cell.strip()):
        raise FamilyError(f"{place}: {title} is {cell!r}. Write a number, such as 0.5.")
    return float(cell)


def prompts_in(place: str, folder: Path, written: Any) -> Iterator[str]:
    """Give each template as promptfoo holds it: messages are JSON."""
    for entry in written if isinstance(written, list | dict) else [written]:
        text = (entry.get("raw") or entry.get("id")) if isinstance(entry, dict) else entry
        if not isinstance(text, str):
            raise FamilyError(f"{place}: a prompt is {exact_json.brief(entry)}. Write a text, or file://PATH.")
        if not (re.fullmatch(r"\w+://[^\n]+", text) or _PROMPT_FILE.fullmatch(text)):
            yield text
            continue
        for file in files_at(place, folder, text):
            yield from _prompts_of_file(file, folder)


def _prompts_of_file(file: Path, folder: Path) -> list[str]:
    suffix, text = file.suffix.lower(), read_text(file)
    if suffix not in _PROMPT_SUFFIXES:
        raise FamilyError(f"{file} cannot be read as a prompt. Use {', '.join(_PROMPT_SUFFIXES)}.")
    if suffix == ".txt":
        pieces = re.split(r"(?m)^[ \t]*---[ \t]*$", text.replace("\r\n", "\n"))
        return [piece.strip() for piece in pieces if piece.strip()]
    if suffix not in DATA_SUFFIXES:
        return [text]
    try:
        data = read_data(file)
    except FamilyError:
        return [text]  # it may be valid once it is filled
    return [json.dumps(_with_files(str(file), folder, data), ensure_ascii=False)]


def _with_files(place: str, folder: Path, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_files(place, folder, member) for name, member in value.items()}
    if isinstance(value, list):
        return [_with_files(place, folder, item) for item in value]
    if isinstance(value, str) and value.startswith(FILE):
        file = files_at(place, folder, value)[0]
        return read_data(file) if file.suffix.lower() in DATA_SUFFIXES else read_text(file)
    return value
