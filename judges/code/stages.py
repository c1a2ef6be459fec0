"""Run an exercise's stages on a delivery, and hold each to what the reference solution proved."""

import signal
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator

from judges.code import proof
from judges.code.calls import Checker, Comparison
from judges.code.proof import Failure, Tests
from judges.sandbox import Invocation, Limits, Ran, Sandbox
from judges.sandbox.provider import BrokenReferenceError, Sandboxes

STAGES_VERSION = "stages-2"

_TIMES_THE_REFERENCE = 5
_REFERENCE_SECONDS = 600
_LOG_CHARS = 4000


class Stage(BaseModel, frozen=True, extra="forbid"):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=80)]
    compile: bool = False
    tests: str | None = None
    only: str | None = None
    """Of the file in `tests`, the test with this name."""
    calls: str | None = None
    command: str | None = None
    report: bool = True
    """Whether the command must write its tests' results to $REPORT. Only one that runs no delivered code need not."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(map(bool, (self.compile, self.tests, self.calls, self.command))) != 1:
            raise ValueError("a stage needs exactly one of compile, tests, calls and command")
        if (self.only and not self.tests) or not (self.report or self.command):
            raise ValueError("only goes with tests, and report with command")
        return self

    @property
    def runs_tests(self) -> bool:
        return self.report and not self.compile


class Exercise(BaseModel, frozen=True, extra="forbid"):
    stages: list[Stage]
    toolchain: list[str]
    limits: Limits = Limits()
    base: dict[str, str] = {}
    hidden: dict[str, str] = {}
    reference: dict[str, str]
    function: str | None = None
    tolerance: Decimal = Decimal(0)
    comparison: Comparison = "equal"


@dataclass(frozen=True, slots=True)
class StageResult:
    name: str
    problem: str | None
    """None if the stage passed."""
    log: str
    tests: Tests
    edited_tests: bool
    seconds: float
    slow: dict[str, float] = field(default_factory=dict)

    @property
    def passed_tests(self) -> list[str]:
        return [name for name, failure in self.tests.items() if failure is None]


class StagedJudge:
    def __init__(self, exercise: Exercise, sandboxes: Sandboxes) -> None:
        self._exercise = exercise
        self._sandboxes = sandboxes

    @cached_property
    def proved(self) -> dict[str, Any]:
        """Give by stage the tests that the reference passes, and its time on this machine."""
        subject = [STAGES_VERSION, self._exercise.model_dump(), self._sandboxes.versions(self._exercise.toolchain)]
        return dict(self._sandboxes.remembered(subject, self._run_reference))

    def run(self, files: Mapping[str, str], *, stop_at_failure: bool = True) -> list[StageResult]:
        return list(self._run(files, self.proved, stop_at_failure=stop_at_failure))

    def _run_reference(self) -> dict[str, Any]:
        results = list(self._run(self._exercise.reference, None, stop_at_failure=True))
        if (last := results[-1]).problem:
            raise BrokenReferenceError(
                f"The reference solution stops at {last.name}: {last.problem}\n{last.log}".strip()
            )
        return {
            result.name: {"tests": result.passed_tests, "seconds": result.seconds, "slow": result.slow}
            for result in results
        }

    def _run(
        self, delivered: Mapping[str, str], proved: Mapping[str, Any] | None, *, stop_at_failure: bool
    ) -> Iterator[StageResult]:
        exercise = self._exercise
        files = {**exercise.base, **delivered}
        with self._sandboxes.open(exercise.toolchain, exercise.limits) as sandbox:
            for stage in exercise.stages:
                # Each stage starts from the files as delivered, beside whatever the earlier ones built.
                result = self._run_stage(sandbox, stage, files, list(delivered), proved and proved[stage.name])
                yield result
                if result.problem and stop_at_failure:
                    return

    def _run_stage(
        self, sandbox: Sandbox, stage: Stage, files: dict[str, str], delivered: list[str], proved: Any
    ) -> StageResult:
        exercise = self._exercise
        seconds = _TIMES_THE_REFERENCE * proved["seconds"] if proved else _REFERENCE_SECONDS
        seconds = max(seconds, exercise.limits.seconds)
        if stage.calls:
            checker = Checker(
                exercise.hidden[stage.calls], float(exercise.tolerance), exercise.comparison, proved and proved["slow"]
            )
            arguments = {"path": delivered[0], "function": exercise.function}
            calls = Invocation("calls", arguments | {"inputs": checker.inputs, "digested": checker.digested}, files)
            return _calls_result(stage, sandbox.run(calls, seconds, checker), checker)
        if stage.tests:
            test_arguments = {"path": stage.tests, "hidden": exercise.hidden, "only": stage.only}
            ran = sandbox.run(
                Invocation("tests", test_arguments | {"libraries": sandbox.confinement.libraries}, files), seconds
            )
            tests = proof.read_own(ran.report)
        elif stage.command:
            command = Invocation("command", {"line": stage.command}, files | exercise.hidden, list(exercise.hidden))
            ran = sandbox.run(command, seconds)
            tests = proof.read_foreign(ran.report) if stage.report else {}
        else:
            ran, tests = sandbox.run(Invocation("syntax", {"paths": delivered}, files), seconds), {}
        problem = _problem(stage, ran, tests, proved["tests"] if proved else list(tests))
        failures = [f"{name}: {failure.message}\n{failure.trace}".strip() for name, failure in tests.items() if failure]
        return StageResult(stage.name, problem, _log([*failures[:3], ran.log]), tests, ran.edited, ran.seconds)


def _problem(stage: Stage, ran: Ran, tests: Tests, due: Sequence[str]) -> str | None:
    if ran.edited:
        return "it changes the tests when it runs"
    if ran.exceeded:
        return f"it exceeds {ran.exceeded}"
    if failed := [(name, failure) for name, failure in tests.items() if failure]:
        name, failure = failed[0]
        passed = sum(tests.get(test, failure) is None for test in due)
        return f"{passed} of {len(due)} tests pass. {name}: {_first_line(failure.message)}"
    if ran.status:
        return _first_line(ran.log) if stage.compile and ran.log else _ending(ran)
    if unproved := [name for name in due if name not in tests]:
        return f"{len(unproved)} of {len(due)} tests never reported a result, such as {unproved[0]}"
    if stage.runs_tests and not tests:
        if stage.command:
            return "no test reported a result: the command must write TAP or JUnit XML to $REPORT"
        return "no test reported a result"
    return None


def _calls_result(stage: Stage, ran: Ran, checker: Checker) -> StageResult:
    if checker.is_complete:
        return StageResult(stage.name, None, "", {stage.name: None}, False, ran.seconds, checker.slow)
    if checker.failure:
        what = checker.failure.message
    elif ran.exceeded:
        what = f"it exceeds {ran.exceeded}"
    else:
        what = _first_line(ran.log.rpartition("\n")[2]) if ran.status == 1 and ran.log else _ending(ran)
    return StageResult(stage.name, f"{checker.call}: {what}", ran.log, {stage.name: Failure(what)}, False, ran.seconds)


def _ending(ran: Ran) -> str:
    was_signalled = -ran.status in signal.valid_signals()
    return f"it is ended by signal {-ran.status}" if was_signalled else f"it ends with status {ran.status}"


def _first_line(text: str) -> str:
    return text.partition("\n")[0][:240]


def _log(parts: Sequence[str]) -> str:
    text = "\n\n".join(filter(None, parts)).replace("\0", "").encode(errors="backslashreplace").decode()
    return text if len(text) <= _LOG_CHARS else f"{text[: _LOG_CHARS // 2]}\n[...]\n{text[-_LOG_CHARS // 2 :]}"
