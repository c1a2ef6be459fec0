"""Judge an agent's final folder by declared checks, each worth some of 100 points."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator

from judges.code.stages import Exercise, Stage, StagedJudge
from judges.sandbox import Invocation, Limits, Sandbox
from judges.sandbox.provider import Sandboxes
from judges.sandbox.session import as_bytes
from judges.verdict import Outcome, Verdict

CHECKS_VERSION = "checks-1"
CHECKS_FILE = "checks/checks.py"

_RECORDING_SECONDS = 60


class FolderCheck(BaseModel, frozen=True, extra="forbid"):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=80)]
    points: Annotated[Decimal, Field(gt=0, le=100)]
    test: Annotated[str, Field(pattern=r"^test\w*$")] | None = None
    untouched: list[str] = []
    guard: bool = False
    """For a test that passes before any work is done."""
    invalidates: bool = False

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if bool(self.test) == bool(self.untouched):
            raise ValueError("a check needs exactly one of test and untouched")
        if self.invalidates and self.test:
            raise ValueError("invalidates goes with untouched")
        return self

    @property
    def is_work(self) -> bool:
        return not (self.guard or self.untouched)


class Inspection(BaseModel):
    checks: list[FolderCheck]
    toolchain: list[str]
    limits: Limits
    hidden: dict[str, str]


def record_changes(sandbox: Sandbox, base: Mapping[str, str]) -> dict[str, Any]:
    """Give the `changes` to the base, with None for a file that is gone, or the `problem` that prevented that."""
    before = {path: hashlib.sha256(as_bytes(text)).hexdigest() for path, text in base.items()}
    ran = sandbox.run(Invocation("folder", {"tool": "changes", "before": before}), _RECORDING_SECONDS)
    if ran.exceeded or ran.status:
        return {
            "problem": f"the folder that it leaves {f'exceeds {ran.exceeded}' if ran.exceeded else 'cannot be read'}"
        }
    report = io.BytesIO(ran.report)
    sizes = json.loads(report.readline())
    read = {
        path: None if size is None else report.read(size).decode(errors="surrogateescape")
        for path, size in sizes.items()
    }
    return {"changes": read}


def final_folder(base: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {path: text for path, text in {**base, **changes}.items() if text is not None}


def matching(patterns: Sequence[str], paths: Mapping[str, str]) -> list[str]:
    return [path for path in paths if any(fnmatchcase(path, pattern) for pattern in patterns)]


def inspect_folder(
    inspection: Inspection,
    base: Mapping[str, str],
    folder: Mapping[str, str],
    reference: Mapping[str, str],
    correct_at: Decimal,
    sandboxes: Sandboxes,
) -> Verdict:
    """`reference` is the folder that the reference script leaves, whose times set the tests' limits."""
    checks = inspection.checks
    stages = [Stage(name=check.name, tests=CHECKS_FILE, only=check.test) for check in checks if check.test]
    texts = {path: text.encode(errors="backslashreplace").decode() for path, text in reference.items()}
    exercise = Exercise(stages=stages, reference=texts, **inspection.model_dump(exclude={"checks"}))
    results = {result.name: result for result in StagedJudge(exercise, sandboxes).run(folder, stop_at_failure=False)}
    problems = {
        check.name: _without_count(results[check.name].problem) if check.test else _touched(check, base, folder)
        for check in checks
    }
    # Leaving things as they are is worth something only beside work that was done.
    if not any(check.is_work and not problems[check.name] for check in checks):
        problems = {
            name: problem or "it counts only once some of the work is done" for name, problem in problems.items()
        }
        failed = [check for check in checks if check.is_work]
    else:
        failed = [check for check in checks if problems[check.name]]
    earned = {check.name: Decimal(0) if problems[check.name] else check.points for check in checks}
    detail = {
        "toolchain": sandboxes.versions(inspection.toolchain),
        "confined": sandboxes.is_confined,
        "checks": [
            {
                "name": check.name,
                "points": float(earned[check.name]),
                "max_points": float(check.points),
                "problem": problems[check.name],
            }
            for check in checks
        ],
    }
    for check in checks:
        if check.invalidates and (touched := _touched(check, base, folder)):
            return Verdict(Outcome.INVALID, touched, stage=check.name, detail=detail)
    if (score := sum(earned.values(), Decimal(0))) >= correct_at:
        return Verdict(Outcome.CORRECT, "", score, detail=detail)
    reason = f"{score:f} of 100 points; {problems[failed[0].name]}"
    return Verdict(Outcome.INCORRECT, reason, score, failed[0].name, detail=detail)


def _touched(check: FolderCheck, base: Mapping[str, str], folder: Mapping[str, str]) -> str | None:
    touched = (path for path in matching(check.untouched, base) if folder.get(path) != base[path])
    return next((f"{path} was {'changed' if path in folder else 'removed'}" for path in touched), None)


def _without_count(problem: str | None) -> str | None:
    return problem and problem.removeprefix("0 of 1 tests pass. ")
