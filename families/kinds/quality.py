"""In the `quality` kind the model delivers files, and a rubric gives them points by category."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from families.family import Answer, Case, Family, FamilyError, Terms
from families.kinds import code
from families.kinds.exercises import (
    Contents,
    Edits,
    ExerciseFile,
    edited_files,
    exercise_folders,
    prompt_for,
    read_contents,
)
from families.readers.files import read_toml
from families.readers.validation import split_terms, suggest, validate
from judges import Limits, Outcome, Sandboxes, Verdict
from judges.code.delivery import Order, write_delivery
from judges.code.rubric import RUBRIC_VERSION, Check, Rubric, by_category, mark

_TESTS = "tests/checks.py"
_STOPS = ("syntax", "execution")


class _Options(BaseModel, extra="forbid"):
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
    return Family(terms, [_read_case(exercise, terms, limits) for exercise in exercise_folders(folder)])


def _read_case(folder: Path, terms: Terms, limits: Limits) -> Case:
    source = folder / "exercise.toml"
    stated = validate(_QualityExercise, read_toml(source), source)
    contents = read_contents(folder, stated.files)
    checks = [validate(Check, check, f"{source}, check {number}") for number, check in enumerate(stated.checks, 1)]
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
        f"- {check.remedy} (ruff {', '.join(check.ruff)})" if check.ruff else f"- {check.remedy}"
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


def _categories(case: Case) -> dict[str, Decimal]:
    return {name: case.weight * most for name, most in by_category(_checks(case)).items()}


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    files, base = case.material["files"], case.material["base"]
    unasked = {path: text for path, text in base.items() if path not in files}
    delivery = code.delivery_in(answers[0], Order(files, unasked, list(case.key["hidden"])))
    if isinstance(delivery, Verdict):
        return delivery
    rubric = Rubric(base=base, **{name: value for name, value in case.key.items() if name in Rubric.model_fields})
    marking = mark(rubric, delivery.files, sandboxes)
    lost, possible = by_category(marking.findings), by_category(rubric.checks)
    detail = {
        "toolchain": sandboxes.versions(terms.toolchain),
        "confined": sandboxes.is_confined,
        "categories": {
            name: {"earned": float(case.weight * (most - lost[name])), "max": float(case.weight * most)}
            for name, most in possible.items()
        },
        "findings": [asdict(finding) | {"points": float(case.weight * finding.points)} for finding in marking.findings],
    }
    total = _parts(case)
    earned = total - sum(lost.values())
    if marking.failed:
        first = marking.findings[0]
        reason = f"{first.file}, line {first.line}: {first.message}"
        return Verdict(Outcome.INCORRECT, reason, earned, marking.failed, delivery.fixes, detail)
    if 100 * earned < terms.threshold * total:
        reason = f"it works, but earns {float(earned):g} of {float(total):g} points, under {terms.threshold:f}%"
        return Verdict(Outcome.INCORRECT, reason, earned, None, delivery.fixes, detail)
    return Verdict(Outcome.CORRECT, "", earned, None, delivery.fixes, detail)


def _checks(case: Case) -> list[Check]:
    return [Check(**check) for check in case.key["checks"]]


def _parts(case: Case) -> Decimal:
    return sum((check.points for check in _checks(case)), Decimal(0))


KIND = replace(
    code.KIND,
    read=read_quality_family,
    judge=_judge,
    judge_version=RUBRIC_VERSION,
    parts=_parts,
    deliveries=code.KIND.deliveries._replace(categories=_categories),
)
