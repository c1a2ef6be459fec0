"""Read a `quality` family: a case from each folder in `exercises`, with the checks of its `exercise.toml`."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from families.exercises import Contents, Edits, ExerciseFile, edited_files, exercise_folders, prompt_for, read_contents
from families.family import Case, Family, FamilyError, Terms
from families.files import read_toml, split_terms, suggest, validate
from judges import Limits
from judges.delivery import write_delivery
from judges.rubric import Check

_TESTS = "tests/checks.py"
_STOPS = ("syntax", "execution")


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limits: dict[str, Any] = {}


class _QualityExercise(ExerciseFile):
    checks: Annotated[list[dict[str, Any]], Field(min_length=1)]
    wrong: dict[str, Edits] = Field(default_factory=dict)


def read_quality_family(folder: Path, declared: dict[str, Any]) -> Family:
    source = folder / "family.toml"
    terms, options = split_terms({"max_output_tokens": 8192, "score": "points"} | declared, _Options, source)
    if terms.score != "points":
        raise FamilyError(f"{source}: a quality family is scored in points. Remove score.")
    limits = validate(Limits, options.limits, f"{source}, limits")
    terms = terms.model_copy(update={"toolchain": ("python", "ruff")})
    return Family(terms, [_read_case(each, terms, limits) for each in exercise_folders(folder)])


def _read_case(folder: Path, terms: Terms, limits: Limits) -> Case:
    source = folder / "exercise.toml"
    stated = validate(_QualityExercise, read_toml(source), source)
    contents = read_contents(folder, stated.files)
    checks = [validate(Check, check, f"{source}, check {n}") for n, check in enumerate(stated.checks, 1)]
    _check_rubric(folder, checks, stated.files, contents)
    stops = terms.model_copy(update={"stages": _STOPS})
    material = {"prompt": _prompt(contents, checks, stated.files), "files": stated.files, "base": contents.base}
    key = {
        "checks": [check.model_dump(exclude_defaults=True) for check in checks],
        "tests": _TESTS,
        "limits": limits.model_dump(),
        "hidden": contents.hidden,
        "reference": {path: (contents.base | contents.reference)[path] for path in stated.files},
        "wrong": {name: edited_files(source, name, edits, stops, contents) for name, edits in stated.wrong.items()},
    }
    return Case(stated.id or folder.name, stated.weight, material, key, str(folder))


def _check_rubric(folder: Path, checks: list[Check], files: list[str], contents: Contents) -> None:
    source = folder / "exercise.toml"
    if not any(check.category == "execution" for check in checks):
        raise FamilyError(f"{source}: nothing shows that the code runs. Add a check in the category execution.")
    if sum(check.parses for check in checks) != 1:
        raise FamilyError(f"{source}: give exactly one check parses = true. It reports the syntax errors of all files.")
    if any(check.ruff or check.static for check in checks) and not any(path.endswith(".py") for path in files):
        raise FamilyError(f"{source}: ruff and static read Python files, and none is asked for. Use a test.")
    if _TESTS not in contents.hidden:
        raise FamilyError(f"{folder / _TESTS} is missing. Write in it the tests that the checks name.")
    written = re.findall(r"\bdef (test\w*)", contents.hidden[_TESTS])
    named = [check.test for check in checks if check.test]
    for name in named:
        if name not in written:
            raise FamilyError(f"{source}: {_TESTS} has no {name}. {suggest(name, written)}")
        if named.count(name) > 1:
            raise FamilyError(f"{source}: two checks name {name}. Give each its own test.")
    if unused := [name for name in written if name not in named]:
        raise FamilyError(f"{source}: no check names {unused[0]}, so it would never run. Add one, or remove the test.")


def _prompt(contents: Contents, checks: list[Check], files: list[str]) -> str:
    """The rules of style come from the checks themselves, so that none is scored without having been told."""
    rules = [
        f"- {check.remedy}" + f" (ruff {', '.join(check.ruff)})" * bool(check.ruff)
        for check in checks
        if check.ruff or check.static
    ]
    parts = [
        contents.brief,
        "\n".join(["These rules are scored too, and no comment switches one off:\n", *rules]) if rules else "",
        # Not through `prompt_for`, which would allow a file that exists to be left out.
        f"These files exist already:\n\n{write_delivery(contents.base)}" if contents.base else "",
    ]
    return prompt_for("\n\n".join(filter(None, parts)), {}, files)
