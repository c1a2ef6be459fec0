"""Compare what a function returned with what it should have, outside the sandbox and as the values arrive.

A calls file has a line for each call: the arguments as a JSON list, a tab, and the value that is due.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from judges.code.proof import Failure
from judges.inside import wire
from judges.sandbox import Invocation, Sandbox

Comparison = Literal["equal", "polynomial_root"]

_LEAST_SECONDS, _TIMES_THE_REFERENCE = 1, 4
_FLOAT_TOLERANCE, _RELATIVE_TOLERANCE = 1e-6, 1e-7
_RECORDING_SECONDS = 600
_SPARE_BYTES = 1_000_000


class Checker:
    """This sandbox listener stops at the first wrong value."""

    def __init__(self, table: str, tolerance: float, comparison: Comparison, slow: Mapping[str, float] | None) -> None:
        """`slow` is the reference's `slow`, or None if this is the reference."""
        rows = [line.partition("\t") for line in table.split("\n") if line]
        self.inputs, self._due = [row[0] for row in rows], [row[2] for row in rows]
        self.digested = {index for index, due in enumerate(self._due) if due.startswith('{"$sha256"')}
        self.slow: dict[str, float] = {}
        """By step, the seconds of the calls that took long enough to raise their limit."""
        self.step = 0
        self.failure: Failure | None = None
        self._tolerance, self._comparison, self._reference = tolerance, comparison, slow
        self._pending = b""

    @property
    def step_seconds(self) -> float:
        if self._reference is None or self.is_complete:
            return math.inf
        # The first step includes loading the file.
        least = 2 * _LEAST_SECONDS if self.step == 0 else _LEAST_SECONDS
        return max(least, _TIMES_THE_REFERENCE * self._reference.get(str(self.step), 0))

    @property
    def is_complete(self) -> bool:
        return self.step == len(self.inputs)

    @property
    def call(self) -> str:
        return f"call {self.step + 1} of {len(self.inputs)}, with {_brief(self.inputs[self.step][1:-1]) or 'nothing'}"

    def hear(self, data: bytes) -> bool:
        *lines, self._pending = (self._pending + data).split(b"\n")
        for line in lines[: len(self.inputs) - self.step]:
            seconds, _, value = line.decode(errors="replace").partition("\t")
            if value != self._due[self.step] and not self._accepts(value):
                return self._fail(value)
            if self._reference is None and float(seconds) * _TIMES_THE_REFERENCE > _LEAST_SECONDS:
                self.slow[str(self.step)] = float(seconds)
            self.step += 1
        if not self.is_complete and len(self._pending) > _SPARE_BYTES + 30 * len(self._due[self.step]):
            return self._fail('{"$sha256":""}')
        return not self.is_complete

    def _fail(self, value: str) -> bool:
        self.failure = Failure(f"expected {_shown(self._due[self.step])}, got {_shown(value)}")
        return False

    def _accepts(self, written: str) -> bool:
        try:
            value, due = wire.loads(written), wire.loads(self._due[self.step])
            if self._comparison == "polynomial_root" and type(value) in (int, float):
                (coefficients,) = wire.loads(self.inputs[self.step])
                residual = sum(coefficient * value**power for power, coefficient in enumerate(coefficients))
                return bool(abs(residual) <= self._tolerance)
            floats = due if isinstance(due, list | tuple) else [due]
            tolerance = self._tolerance
            if not tolerance and all(type(number) is float for number in floats):
                tolerance = _FLOAT_TOLERANCE
            return bool(value == due or (tolerance and type(value) is type(due) and _is_close(value, due, tolerance)))
        except Exception:  # whatever the code sent, it is a wrong value and no fault of ours
            return False


def record_calls(sandbox: Sandbox, source: str, function: str, inputs: Sequence[Any]) -> tuple[str, str | None]:
    """Give the calls file that a trusted solution passes, and what went wrong, if anything."""
    lines = list(map(wire.dumps, inputs))
    arguments = {"path": "solution.py", "function": function, "inputs": lines, "digested": None}
    ran = sandbox.run(Invocation("calls", arguments, {"solution.py": source}), _RECORDING_SECONDS)
    values = [line.partition("\t")[2] for line in ran.report.decode(errors="replace").split("\n")[:-1]]
    if ran.exceeded or len(values) != len(lines):
        return "", f"it exceeds {ran.exceeded}" if ran.exceeded else ran.log or f"it ends with status {ran.status}"
    return "".join(f"{line}\t{value}\n" for line, value in zip(lines, values, strict=True)), None


def _is_close(value: Any, due: Any, tolerance: float) -> bool:
    if isinstance(due, list | tuple):
        return all(_is_close(mine, theirs, tolerance) for mine, theirs in zip(value, due, strict=True))
    return bool(value == due or (math.isfinite(due) and abs(value - due) <= tolerance + _RELATIVE_TOLERANCE * abs(due)))


def _shown(written: str) -> str:
    try:
        return _brief(repr(wire.loads(written)))
    except Exception:
        return "a value that cannot be shown"


def _brief(text: str) -> str:
    return text if len(text) <= 120 else text[:119] + "…"
