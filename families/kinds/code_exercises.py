"""Read a `code` family: its stages from `family.toml`, and a case from each folder in `exercises`."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from families.family import Case, Family, FamilyError, Terms
from families.kinds.exercises import (
    Contents,
    Edits,
    ExerciseFile,
    Paths,
    Toolchain,
    edited_files,
    exercise_folders,
    prompt_for,
    read_contents,
)
from families.readers.files import read_source, read_toml
from families.readers.validation import split_terms, validate
from judges import Limits
from judges.code.calls import Comparison
from judges.code.stages import Stage
from judges.inside import wire

_PARSED = (".py", ".js", ".mjs", ".cjs", ".json")
_JAVASCRIPT = (".js", ".mjs", ".cjs")
_CHANGE = "change"


class _Options(BaseModel, extra="forbid"):
    stages: Annotated[list[dict[str, Any]], Field(min_length=1)]
    toolchain: Toolchain = ["python"]
    second_iteration: bool = False
    limits: dict[str, Any] = {}


class _Change(BaseModel, extra="forbid"):
    files: Paths
    stage: dict[str, Any] = {"tests": "tests/change.py"}


class _CodeExercise(ExerciseFile):
    wrong: dict[str, Edits] = Field(default_factory=dict)
    change: _Change | None = None
    function: Annotated[str, Field(pattern=r"^\w+$")] | None = None
    tolerance: Annotated[Decimal, Field(ge=0)] = Decimal(0)
    comparison: Comparison = "equal"


def read_code_family(folder: Path, declared: dict[str, Any]) -> Family:
    source = folder / "family.toml"
    terms, options = split_terms({"max_output_tokens": 8192} | declared, _Options, source)
    stages = [validate(Stage, stage, f"{source}, stage {n}") for n, stage in enumerate(options.stages, 1)]
    names = tuple(stage.name for stage in stages)
    if len({*names, _CHANGE}) <= len(names):
        raise FamilyError(f"{source}: give each stage its own name, and none the name {_CHANGE!r}.")
    if not stages[-1].runs_tests:
        raise FamilyError(f"{source}: the last stage proves nothing by a test. End with one that does.")
    limits = validate(Limits, options.limits, f"{source}, limits")
    derived = {"stages": names, "toolchain": tuple(options.toolchain), "second_iteration": options.second_iteration}
    terms = terms.model_copy(update=derived)
    return Family(terms, [_read_case(each, terms, stages, limits) for each in exercise_folders(folder)])


def _read_case(folder: Path, terms: Terms, stages: list[Stage], limits: Limits) -> Case:
    source = folder / "exercise.toml"
    stated = validate(_CodeExercise, read_toml(source), source)
    contents = read_contents(folder, stated.files)
    for stage in stages:
        _check_stage(folder, stage, terms, stated, contents.hidden)
    material: dict[str, Any] = {
        "prompt": prompt_for(contents.brief, contents.base, stated.files),
        "files": stated.files,
    }
    material |= {"base": contents.base} if contents.base else {}
    if (folder / "stub.py").exists():
        if len(stated.files) > 1:
            raise FamilyError(f"{folder / 'stub.py'} needs an exercise of one file. Remove it.")
        material["stub"] = read_source(folder / "stub.py").removesuffix("\n") + "\n"
    key = {
        "stages": [stage.model_dump(exclude_defaults=True) for stage in stages],
        "limits": limits.model_dump(),
        "hidden": contents.hidden,
        "reference": contents.reference,
        "wrong": {name: edited_files(source, name, edits, terms, contents) for name, edits in stated.wrong.items()},
        **stated.model_dump(include={"function", "tolerance", "comparison"}, exclude_defaults=True),
    }
    if terms.second_iteration:
        material["change"], key["change"] = _read_change(folder, terms, stated, contents)
    return Case(stated.id or folder.name, stated.weight, material, key, str(folder))


def _read_change(
    folder: Path, terms: Terms, stated: _CodeExercise, first: Contents
) -> tuple[dict[str, Any], dict[str, Any]]:
    if stated.change is None:
        raise FamilyError(
            f"{folder / 'exercise.toml'}: the family has a second iteration. Add [change], with its files."
        )
    existing = first.base | first.reference
    contents = read_contents(folder / _CHANGE, stated.change.files, existing)
    if replaced := sorted(contents.hidden.keys() & first.hidden.keys()) or sorted(contents.base):
        raise FamilyError(
            f"{folder / _CHANGE}: a change only adds tests, so that regressions count. Move {replaced[0]}."
        )
    stage = validate(Stage, stated.change.stage | {"name": _CHANGE}, f"{folder / 'exercise.toml'}, change.stage")
    _check_stage(folder / _CHANGE, stage, terms, stated, first.hidden | contents.hidden)
    return (
        {"prompt": prompt_for(contents.brief, {}, stated.change.files, existing), "files": stated.change.files},
        {"stage": stage.model_dump(exclude_defaults=True), "hidden": contents.hidden, "reference": contents.reference},
    )


def _check_stage(folder: Path, stage: Stage, terms: Terms, stated: _CodeExercise, hidden: Mapping[str, str]) -> None:
    if (path := stage.tests or stage.calls) and path not in hidden:
        raise FamilyError(f"{folder / path} is missing, or not in the folder tests. The stage {stage.name} needs it.")
    if stage.compile and not any(path.endswith(_PARSED) for path in stated.files):
        raise FamilyError(f"{folder}: compile knows only {', '.join(_PARSED)}. Give the stage {stage.name} a command.")
    if stage.compile and "node" not in terms.toolchain and any(path.endswith(_JAVASCRIPT) for path in stated.files):
        raise FamilyError(f'{folder} asks for JavaScript. Add "node" to the toolchain in family.toml.')
    if stage.calls:
        if stated.function is None or len(stated.files) > 1:
            raise FamilyError(f"{folder / 'exercise.toml'}: the stage {stage.name} needs a function, and one file.")
        rows = hidden[stage.calls].rstrip("\n").split("\n")
        # A whole table can be megabytes. The reference's run finds whatever else is wrong with it.
        for number, row in enumerate(rows, 1):
            if row.count("\t") != 1 or not row.startswith("[") or (number == 1 and not _is_readable(row)):
                raise FamilyError(
                    f"{folder / stage.calls}, line {number}: write the arguments as a JSON list, a tab, and the value."
                )


def _is_readable(row: str) -> bool:
    try:
        return bool([wire.loads(cell) for cell in row.split("\t")])
    except ValueError:
        return False
