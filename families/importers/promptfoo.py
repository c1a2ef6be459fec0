"""Import promptfoo's tests: a configuration, or a file of tests with a prompt."""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from families.family import FamilyError
from families.importers import promptfoo_files as files
from families.importers.imported import Imported, UnusableError, tags_from
from families.importers.messages import asked, checked_messages
from families.importers.nunjucks import as_javascript, filled, variables_in
from families.importers.promptfoo_files import DATA_SUFFIXES, FILE, Test
from families.kinds import promptfoo
from families.readers import limits
from families.readers.files import read_text
from families.readers.promptfoo_cells import listed_in
from families.remedies import Option
from judges.checks.assertions import HONOURED, SET
from judges.core_yaml import load_yaml

# Each changes what is asked or judged, in a way that labbench cannot follow.
_UNSUPPORTED_KEYS = (
    *("transform", "postprocess", "transformVars", "transformResponse", "assertScoringFunction", "providerOutput"),
    *("storeOutputAs", "extensions", "nunjucksFilters", "scenarios", "redteam", "path"),
)
_OF_A_REQUEST = ("tools", "functions", "response_format", "systemPrompt", "system_prompt", "instructions", "stop")
_NOT_TEXT = re.compile(r"\.(?:pdf|png|jpe?g|gif|webp|bmp|svg|tiff?|heic|mp[34]|wav|webm)$", re.IGNORECASE)
_MOST_PASSES = 5


def read_tests(
    path: Path, *, prompt: str | None = None, without: Collection[str] = (), encoding: str | None = None
) -> Imported:
    """`prompt` is a template, its file, or the number of one of the configuration's. `without` names assertions."""
    imported = Imported(path, {"kind": promptfoo.NAME})
    config, tests = _read(path, encoding or "")
    _refuse_unsupported(path, config, tests, without)
    template = _template(path, config, tests, prompt, imported)
    tags = tags_from([_part(place, test, "metadata") for place, test in tests])
    for number, (place, test) in enumerate(tests):
        options = _part(place, test, "options")
        whole = f"{options.get('prefix') or ''}{template}{options.get('suffix') or ''}"
        combinations = list(_combinations(place, path.parent, test))
        for variant, variables in enumerate(combinations, 1):
            try:
                if not (assertions := _assertions(place, path.parent, test["assert"], variables, without)):
                    raise UnusableError("it has no assertion")
                row = asked(_messages(place, whole, variables), imported) | {"assertions": assertions}
            except UnusableError as reason:
                imported.leave_out(place, reason)
                continue
            others = {"threshold": test.get("threshold"), "description": test.get("description"), "tags": tags[number]}
            row |= {name: value for name, value in others.items() if value not in (None, [])}
            name = f"{number + 1}.{variant}" if len(combinations) > 1 else str(number + 1)
            imported.rows.append((place, {"id": name, **row}))
        limits.require(path, len(imported.rows), limits.ROWS, "cases")
    described = [str(config.get("description") or "").strip()]
    if without:
        described.append(f"Without promptfoo's assertions {', '.join(sorted(without))}.")
    if description := " ".join(filter(None, described)):
        imported.declared["description"] = description
    if own := sorted({key for holder in _settings(config) for key in _OF_A_REQUEST if key in holder}):
        imported.remarks.append(f"No model is given the providers' own {', '.join(own)}.")
    imported.remarks.append("Replies are judged as promptfoo judges them: as they came, with no format repair.")
    return imported


def _read(path: Path, encoding: str) -> tuple[dict[str, Any], list[Test]]:
    """Give the configuration, and the tests with its defaults."""
    data, place = files.read_data(path) if path.suffix.lower() in DATA_SUFFIXES else None, str(path)
    is_config = isinstance(data, dict) and data.keys() & {"tests", "prompts", "providers", "scenarios"}
    if not is_config:
        return {}, [_with_defaults(test, {}, path.parent) for test in files.read_test_file(path, path.parent, encoding)]
    config: dict[str, Any] = files.with_references(place, data, data)
    _refuse_keys(place, config)
    default = next(files.find_tests(place, path.parent, config.get("defaultTest") or {}, encoding), (place, {}))
    default = _with_defaults(default, {}, path.parent)
    tests = files.find_tests(place, path.parent, config.get("tests"), encoding)
    return config, [_with_defaults(test, default[1], path.parent) for test in tests]


def _part(place: str, test: Mapping[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(part := test.get(name) or {}, dict):
        raise FamilyError(f"{place}: {name} must be a mapping of names to values.")
    return part


def _with_defaults(placed: Test, default: Mapping[str, Any], folder: Path) -> Test:
    place, test = placed
    if isinstance(test.get("vars"), str):
        test = test | {"vars": files.read_data(files.files_at(place, folder, test["vars"])[0])}
    merged = {name: _part(place, default, name) | _part(place, test, name) for name in ("vars", "options", "metadata")}
    inherited = [] if _part(place, test, "options").get("disableDefaultAsserts") else default.get("assert", [])
    assertions = [*inherited, *_listed(place, folder, test.get("assert") or [])]
    return place, {**default, "description": None, **test, **merged, "assert": assertions}


def _listed(place: str, folder: Path, written: Any, *, may_name_files: bool = True) -> Iterator[dict[str, Any]]:
    for assertion in written if isinstance(written, list) else [written]:
        if may_name_files and isinstance(assertion, str) and assertion.startswith(FILE):
            for file in files.files_at(place, folder, assertion):
                yield from _listed(place, folder, files.read_data(file), may_name_files=False)
        elif not (isinstance(assertion, dict) and isinstance(assertion.get("type"), str)):
            raise FamilyError(f"{place}: an assertion has no type. Write it as {{type: contains, value: TEXT}}.")
        elif assertion["type"] == SET:
            members = _listed(place, folder, assertion.get("assert") or [], may_name_files=may_name_files)
            yield assertion | {"assert": list(members)}
        else:
            yield assertion


def _settings(config: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Give each provider and prompt that is more than a name, and its `config`."""
    for written in (config.get("providers"), config.get("prompts")):
        for entry in written if isinstance(written, list) else ():
            if isinstance(entry, dict):
                yield from (holder for holder in (entry, entry.get("config")) if isinstance(holder, dict))


def _refuse_keys(place: str, holder: Mapping[str, Any], names: Collection[str] = _UNSUPPORTED_KEYS) -> None:
    if name := next((name for name in names if holder.get(name)), None):
        raise FamilyError(f"{place}: {name} is not supported, and changes what is asked or judged. Remove it.")


def _refuse_unsupported(path: Path, config: Mapping[str, Any], tests: Sequence[Test], without: Collection[str]) -> None:
    counts, firsts = Counter[str](), dict[str, str]()

    def count(place: str, assertions: Sequence[Mapping[str, Any]]) -> None:
        for assertion in assertions:
            name = assertion["type"].removeprefix("not-")
            if name in without or assertion["type"] in without:
                continue
            if name in HONOURED:
                _refuse_keys(place, assertion)
                count(place, assertion["assert"] if name == SET else ())
            else:
                counts[name] += 1
                firsts.setdefault(name, place)

    for holder in _settings(config):
        _refuse_keys(str(path), holder, ["transform"])
    for place, test in tests:
        _refuse_keys(place, test, (*_UNSUPPORTED_KEYS, "prompts"))
        _refuse_keys(place, test["options"])
        count(place, test["assert"])
    if counts:
        named = "; ".join(f"{name} ({times:,}, such as {firsts[name]})" for name, times in counts.items())
        raise FamilyError(
            f"These assertions are not supported: {named}. labbench runs no program of promptfoo's, and lets no model "
            f"judge. It honours {', '.join(HONOURED)}. Remove the others, or judge without them.",
            Option("without", ",".join([*without, *counts])),
        )


def _template(path: Path, config: Mapping[str, Any], tests: Sequence[Test], chosen: str | None, into: Imported) -> str:
    names = list(dict.fromkeys(name for _, test in tests for name in test["vars"]))
    if chosen and not chosen.isdigit():
        own = list(files.prompts_in("The prompt", Path(), chosen))
    elif config.get("prompts"):
        own = list(files.prompts_in(str(path), path.parent, config["prompts"]))
    elif not config and (beside := sorted(path.parent.glob("promptfooconfig.y*ml"))):
        raise FamilyError(
            f"{path} holds only tests, and their prompt may be in {beside[0]}. Import that file, or give the prompt.",
            Option("prompt", "TEMPLATE"),
        )
    elif "prompt" in names or len(names) == 1:
        name = "prompt" if "prompt" in names else names[0]
        own = [f"{{{{ {name} }}}}"]
        into.remarks.append(f"The file has no prompt, so each test's {name} is asked as it stands.")
    else:
        example = " ".join(f"{{{{{name}}}}}" for name in names[:5])
        raise FamilyError(f"{path} has no prompt. Give one, or its file.", Option("prompt", example or "TEMPLATE"))
    number = int(chosen) if chosen and chosen.isdigit() else 1 if len(own) == 1 else 0
    if not 1 <= number <= len(own):
        listed = "".join(f"\n  {place}. {text[:70]!r}" for place, text in enumerate(own, 1))
        raise FamilyError(
            f"There are {len(own)} prompts, and a family has one:{listed}\nChoose.", Option("prompt", "1")
        )
    template = own[number - 1]
    used = variables_in(template) or frozenset()
    if unknown := sorted(used - set(names)):
        if used.isdisjoint(names):
            raise FamilyError(f"The prompt uses {unknown[0]!r}, which no test has. They have: {', '.join(names)}.")
        into.remarks.append(f"No test has the prompt's {', '.join(unknown)}, which is left empty, as in promptfoo.")
    return template


def _combinations(place: str, folder: Path, test: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A list of texts makes a test of each, and so do several files."""
    choices = []
    for value in test["vars"].values():
        if test["options"].get("disableVarExpansion"):
            choices.append([value])
        elif isinstance(value, str) and value.startswith(FILE):
            choices.append([f"{FILE}{file.absolute()}" for file in files.files_at(place, folder, value)])
        else:
            choices.append(value if isinstance(value, list) and value and isinstance(value[0], str) else [value])
    limits.require(place, math.prod(map(len, choices)), limits.ROWS, "combinations of its variables")
    for values in product(*choices):
        variables = {name: _loaded(place, folder, value) for name, value in zip(test["vars"], values, strict=True)}
        for _ in range(_MOST_PASSES):
            before = variables
            variables = {name: _with_others(place, value, before) for name, value in before.items()}
            if variables == before:
                break
        yield variables


def _loaded(place: str, folder: Path, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not value.startswith(FILE):
        return value.removesuffix("\n")
    if _NOT_TEXT.search(value):
        raise FamilyError(f"{place}: {value} is no text. List such files in a table's column 'attachment' instead.")
    file = files.files_at(place, folder, value)[0]
    if file.suffix.lower() in (".yaml", ".yml"):
        return json.dumps(files.read_data(file), ensure_ascii=False, separators=(",", ":"))
    return read_text(file).strip()


def _with_others(place: str, value: Any, variables: Mapping[str, Any]) -> Any:
    """A variable may use the others. One with braces that name none is only text."""
    if not (isinstance(value, str) and (used := variables_in(value)) and used <= variables.keys()):
        return value
    text = filled(place, value, variables)
    limits.require_bytes(place, len(text), limits.FILE_BYTES // 10)
    return text


def _messages(place: str, template: str, variables: Mapping[str, Any]) -> list[dict[str, Any]]:
    def inside(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: inside(member) for name, member in value.items()}
        if isinstance(value, list):
            return list(map(inside, value))
        return filled(place, value, variables) if isinstance(value, str) else value

    try:
        written = json.loads(template)
    except ValueError:
        written = None
    if isinstance(written, list):
        return checked_messages(place, inside(written))
    text = filled(place, template, variables)
    is_yaml = text.strip().startswith("- role:")
    if not (is_yaml or re.match(r'\s*\[\s*\{\s*"(?:role|content)"', text)):
        return [{"role": "user", "content": text}]
    try:
        return checked_messages(place, load_yaml(text) if is_yaml else json.loads(text))
    except ValueError as error:
        raise FamilyError(f"{place}: once filled, the prompt is no valid list of messages: {error}.") from None


def _assertions(
    place: str, folder: Path, written: Sequence[Any], variables: Mapping[str, Any], without: Collection[str]
) -> list[dict[str, Any]]:
    kept = []
    for assertion in written:
        name = assertion["type"].removeprefix("not-")
        if name in without or assertion["type"] in without:
            continue
        own = {key: assertion[key] for key in ("type", "weight") if key in assertion}
        if name in (SET, "levenshtein") and "threshold" in assertion:
            own["threshold"] = assertion["threshold"]
        if name == SET:
            own["assert"] = _assertions(place, folder, assertion["assert"], variables, without)
        elif (value := _value(place, folder, name, assertion.get("value"), variables)) is not None:
            own["value"] = value
        if own.get("assert") != []:
            kept.append(own)
    return kept


def _value(place: str, folder: Path, name: str, written: Any, variables: Mapping[str, Any]) -> Any:
    """Give it filled, and in the one form that the kind takes."""

    def resolved(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not value.startswith(FILE):
            return filled(place, value, variables)
        file = files.files_at(place, folder, value)[0]
        return files.read_data(file) if file.suffix.lower() in DATA_SUFFIXES else read_text(file).strip()

    value = list(map(resolved, written)) if isinstance(written, list) else resolved(written)
    if name.endswith("-json"):
        with suppress(ValueError):
            return load_yaml(value) if isinstance(value, str) else value
    elif name.endswith(("-all", "-any")):
        return list(map(as_javascript, value)) if isinstance(value, list) else listed_in(as_javascript(value))
    elif name == "word-count" and as_javascript(value).strip().isdecimal():
        return dict.fromkeys(("min", "max"), int(as_javascript(value)))
    return as_javascript(value) if isinstance(value, int | float) else value
