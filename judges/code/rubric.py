"""Judge by a rubric: each check is worth points in a category, and each lost point is a finding."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, Field, model_validator

from judges.code.review import Spot, review
from judges.code.stages import STAGES_VERSION, Exercise, Stage, StagedJudge, StageResult
from judges.inside.smells import SMELLS
from judges.sandbox import Limits
from judges.sandbox.provider import BrokenReferenceError, Sandboxes

RUBRIC_VERSION = f"rubric-1+{STAGES_VERSION}"

Category = Literal["syntax", "structure", "execution", "quality", "security", "performance", "maintainability"]
CATEGORIES: tuple[Category, ...] = get_args(Category)

_MESSAGE_CHARS = 300
_FURTHER_SPOTS = 8
_PLACED = re.compile(r"(\S+), line (\d{1,9}): (.*)")


class Check(BaseModel, frozen=True, extra="forbid"):
    category: Category
    points: Annotated[Decimal, Field(gt=0, le=1000, decimal_places=2)]
    mend: str = ""
    parses: bool = False
    test: Annotated[str, Field(pattern=r"^test\w*$")] | None = None
    ruff: list[Annotated[str, Field(pattern=r"^[A-Z]+[0-9]{3,4}$")]] = []
    static: str | None = None
    about: str | None = None
    """The definition or key that a failed test points to, if nothing in the delivery raised."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.parses, self.test, self.ruff, self.static))) != 1:
            raise ValueError("a check needs exactly one of parses, test, ruff and static")
        if self.static and self.static not in SMELLS:
            raise ValueError(f"there is no static check {self.static!r}. Known: {', '.join(SMELLS)}")
        if not (self.mend or self.static):
            raise ValueError("add mend, a sentence that says how to earn the points")
        if not self.test and (self.about or self.category == "execution"):
            raise ValueError("about and the category execution go with test")
        return self

    @property
    def remedy(self) -> str:
        return self.mend or SMELLS[self.static or ""][1]


class Rubric(BaseModel, frozen=True, extra="forbid"):
    checks: list[Check]
    tests: str
    limits: Limits
    base: dict[str, str]
    hidden: dict[str, str]
    reference: dict[str, str]


@dataclass(frozen=True, slots=True)
class Finding:
    category: Category
    points: Decimal
    file: str
    line: int
    message: str
    mend: str


@dataclass(frozen=True, slots=True)
class Marking:
    findings: list[Finding]
    """Their points add up to all that was lost. The first is the gravest."""
    failed: Literal["syntax", "execution"] | None
    """Whether the delivery does not parse, or fails an execution check."""


def by_category(worth: Iterable[Check | Finding]) -> dict[Category, Decimal]:
    sums = dict.fromkeys(CATEGORIES, Decimal(0))
    for share in worth:
        sums[share.category] += share.points
    return sums


def mark(rubric: Rubric, files: Mapping[str, str], sandboxes: Sandboxes) -> Marking:
    subject = [RUBRIC_VERSION, rubric.model_dump(), sandboxes.versions(["python", "ruff"])]
    sandboxes.remembered(subject, lambda: _prove_reference(rubric, sandboxes))
    return _mark(rubric, files, sandboxes)


def _prove_reference(rubric: Rubric, sandboxes: Sandboxes) -> bool:
    """A check that the reference fails, perhaps under a newer ruff, would say nothing about a model."""
    unparsed, spots = _read(rubric, rubric.reference, sandboxes)
    if faults := unparsed or [spot for of_check in spots for spot in of_check]:
        file, line, message = faults[0]
        raise BrokenReferenceError(f"The reference solution loses points at {file}, line {line}: {message}")
    return True


def _mark(rubric: Rubric, files: Mapping[str, str], sandboxes: Sandboxes) -> Marking:
    unparsed, spots = _read(rubric, files, sandboxes)
    if unparsed:
        lost = [_finding(check, unparsed) for check in rubric.checks if check.parses]
        return Marking(lost + _withheld(rubric, lost, unparsed[0], "does not parse"), "syntax")
    results = _run_tests(rubric, files, sandboxes)
    lost = []
    for check, of_check in zip(rubric.checks, spots, strict=True):
        if check.test and results[check.test].problem:
            lost.append(_finding(check, [_spot_of(check, results[check.test], files)]))
        elif of_check:
            lost.append(_finding(check, of_check))
    lost.sort(key=lambda finding: (finding.category != "execution", CATEGORIES.index(finding.category)))
    missed = by_category(lost)["execution"]
    if missed == by_category(rubric.checks)["execution"]:
        # Or else an empty file would collect the points of every fault that it lacks.
        lost += _withheld(rubric, lost, Spot(lost[0].file, lost[0].line, ""), "passes no execution check")
    return Marking(lost, "execution" if missed else None)


def _read(rubric: Rubric, files: Mapping[str, str], sandboxes: Sandboxes) -> tuple[list[Spot], list[list[Spot]]]:
    """Find what does not parse, and for each check what it finds without running anything."""
    smells = sorted({check.static for check in rubric.checks if check.static})
    reviewed = review(files, smells, sorted({code for check in rubric.checks for code in check.ruff}), sandboxes)
    names = ([check.static] if check.static else check.ruff for check in rubric.checks)
    return reviewed.unparsed, [
        sorted(spot for name in of_check for spot in reviewed.spots.get(name, ())) for of_check in names
    ]


def _run_tests(rubric: Rubric, files: Mapping[str, str], sandboxes: Sandboxes) -> dict[str, StageResult]:
    """Run each test as a stage, so that a hang or a crash costs one check."""
    stages = [Stage(name=check.test, tests=rubric.tests, only=check.test) for check in rubric.checks if check.test]
    shared = rubric.model_dump(include={"limits", "base", "hidden", "reference"})
    judge = StagedJudge(Exercise(stages=stages, toolchain=["python"], **shared), sandboxes)
    return {result.name: result for result in judge.run(files, stop_at_failure=False)}


def _spot_of(check: Check, result: StageResult, files: Mapping[str, str]) -> Spot:
    failure = next(filter(None, result.tests.values()), None)
    message = (failure.message if failure else result.problem or "").partition("\n")[0]
    if failure and failure.file in files and failure.line:
        return Spot(failure.file or "", failure.line, message)
    if (placed := _PLACED.fullmatch(message)) and placed[1] in files:
        return Spot(placed[1], int(placed[2]), placed[3])
    name = re.escape(check.about or "")
    defines = re.compile(rf"""\s*(?:(?:async +)?(?:def|class) +{name}\b|["']?{name}["']? *[:=])""")
    for path, text in files.items() if name else ():
        for number, line in enumerate(text.split("\n"), 1):
            if defines.match(line):
                return Spot(path, number, message)
    return Spot(next(iter(files)), 1, message)


def _finding(check: Check, spots: Sequence[Spot]) -> Finding:
    file, line, message = spots[0]
    places = (f"line {spot.line}" if spot.file == file else f"{spot.file}, line {spot.line}" for spot in spots)
    _, *further = dict.fromkeys(places)
    if further:
        more = f" and {len(further) - _FURTHER_SPOTS} more" if len(further) > _FURTHER_SPOTS else ""
        message = f"{message[:_MESSAGE_CHARS]}; see also {', '.join(further[:_FURTHER_SPOTS])}{more}"
    # The message may quote the delivery, and must be fit to store as JSON in any database.
    message = message[: 2 * _MESSAGE_CHARS].replace("\0", "").encode(errors="backslashreplace").decode()
    return Finding(check.category, check.points, file, line, message, check.remedy)


def _withheld(rubric: Rubric, lost: Sequence[Finding], cause: Spot, why: str) -> list[Finding]:
    gone, message = by_category(lost), f"a delivery that {why} earns nothing"
    return [
        Finding(category, most - gone[category], cause.file, cause.line, message, "Make it run first.")
        for category, most in by_category(rubric.checks).items()
        if most > gone[category]
    ]
