"""Find what can be said of a delivery without running it: whether it parses, its smells, and ruff's findings."""

import json
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from judges.sandbox import Invocation, Limits, Sandbox, SandboxError
from judges.sandbox.provider import Sandboxes

_SECONDS = 120
_LINE_CHARS = 120
# No comment and no configuration file has a say. With one thread, the number of cores cannot reach a limit.
_RUFF = (
    "RAYON_NUM_THREADS=1 ruff check --isolated --ignore-noqa --no-cache --exit-zero --output-format json-lines "
    f'--line-length {_LINE_CHARS} --target-version py3{sys.version_info.minor} --output-file "$REPORT"'
)
_UNUSABLE_CODE = re.compile(r"^warning: (Selection .* has no effect|`\w+` has been remapped)", re.MULTILINE)


class Spot(NamedTuple):
    file: str
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class Review:
    unparsed: list[Spot]
    spots: dict[str, list[Spot]] = field(default_factory=dict)
    """By smell or by ruff's code. Empty unless every file parses."""


def review(files: Mapping[str, str], smells: Sequence[str], codes: Sequence[str], sandboxes: Sandboxes) -> Review:
    """Review the files in a sandbox of their own, where no delivered code ever runs."""
    with sandboxes.open(["ruff"], Limits(output_mib=256)) as sandbox:
        arguments = {"paths": list(files), "smells": list(smells), "libraries": sandbox.confinement.libraries}
        ran = sandbox.run(Invocation("review", arguments, files), _SECONDS)
        if ran.exceeded:
            return Review([Spot(next(iter(files)), 1, f"parsing it exceeds {ran.exceeded}")])
        if ran.status:
            raise SandboxError(f"The static checks ended with status {ran.status}: {ran.log[-400:]}")
        report = json.loads(ran.report)
        if report["unparsed"]:
            return Review([Spot(*spot) for spot in report["unparsed"]])
        smelled = {name: [Spot(*spot) for spot in spots] for name, spots in report["smells"].items()}
        return Review([], smelled | _ruff(sandbox, [path for path in files if path.endswith(".py")], codes))


def _ruff(sandbox: Sandbox, paths: Sequence[str], codes: Sequence[str]) -> dict[str, list[Spot]]:
    spots: dict[str, list[Spot]] = {code: [] for code in codes}
    if not codes:
        return spots
    line = f"{_RUFF} {shlex.join(['--select', ','.join(codes), '--', *paths])}"
    ran = sandbox.run(Invocation("command", {"line": line}), _SECONDS)
    if ran.status or ran.exceeded or _UNUSABLE_CODE.search(ran.log):
        why = ran.log[:400] or ran.exceeded or f"status {ran.status}"
        raise SandboxError(f"Ruff cannot check {', '.join(paths)}. Look at the codes in exercise.toml. It says: {why}")
    for entry in map(json.loads, ran.report.splitlines()):
        path = max((path for path in paths if entry["filename"].endswith(f"/{path}")), key=len)
        code, row = entry["code"], entry["location"]["row"]
        # Such as a syntax error that Python does not see. The other rules would have been passed over.
        if code not in spots:
            raise SandboxError(f"Ruff reports {code}, which no check names: {path}, line {row}: {entry['message']}")
        spots[code].append(Spot(path, row, f"{entry['message']} ({code})"))
    return spots
