"""In the `agentic` kind the model works in a folder through tools, and checks score the state that it leaves."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from families.family import Answer, Case, Family, FamilyError, Terms
from families.kind import Kind, Workspace, Workspaces
from families.kinds import tool_loop
from families.kinds.exercises import Toolchain, exercise_folders
from families.readers.files import read_source, read_toml, read_tree
from families.readers.validation import split_terms, validate
from judges import Invocation, Limits, Outcome, SandboxError, Sandboxes, ToolCall, Verdict
from judges.code.folders import (
    CHECKS_FILE,
    CHECKS_VERSION,
    FolderCheck,
    Inspection,
    final_folder,
    inspect_folder,
    matching,
    record_changes,
)


class _Options(tool_loop.LoopLimits):
    toolchain: Toolchain = Field(default=["python"])
    limits: dict[str, Any] = Field(default={})


class _Task(BaseModel, extra="forbid"):
    weight: Annotated[Decimal, Field(ge=0, le=10**12)] = Decimal(1)
    checks: Annotated[list[dict[str, Any]], Field(min_length=1)]


def script_answers(script: str) -> list[Answer]:
    """Give the answers of a model that runs this script and is done."""
    return [Answer("", tool_calls=[ToolCall("", "run", json.dumps({"command": script}))]), Answer("Done.")]


def _read(folder: Path, declared: dict[str, Any]) -> Family:
    source = folder / "family.toml"
    terms, options = split_terms({"max_output_tokens": 4096, "score": "mean"} | declared, _Options, source)
    if terms.score not in ("mean", "cases"):
        raise FamilyError(f'{source}: score is "mean" or "cases" in a family of this kind.')
    needs = tuple(dict.fromkeys([*terms.needs, "tools"]))
    terms = terms.model_copy(update={"needs": needs, "toolchain": tuple(options.toolchain)})
    limits = validate(Limits, options.limits, f"{source}, limits")
    return Family(terms, [_read_case(exercise, options, limits) for exercise in exercise_folders(folder)])


def _read_case(folder: Path, options: _Options, limits: Limits) -> Case:
    source = folder / "exercise.toml"
    stated = validate(_Task, read_toml(source), source)
    checks = [
        validate(FolderCheck, check, f"{source}, check {number}") for number, check in enumerate(stated.checks, 1)
    ]
    base = read_tree(folder / "base")
    hidden = read_tree(folder.parents[1] / "checks") | read_tree(folder / "checks")
    if (total := sum(check.points for check in checks)) != 100:
        raise FamilyError(f"{source}: the checks' points add up to {total}. Make that 100.")
    if len({check.name for check in checks}) < len(checks) or not any(check.is_work for check in checks):
        raise FamilyError(f"{source}: give each check its own name, and have at least one test that is no guard.")
    for pattern in (pattern for check in checks for pattern in check.untouched if not matching([pattern], base)):
        raise FamilyError(f"{source}: untouched names {pattern!r}, and {folder / 'base'} has no such file.")
    if "checks.py" not in hidden:
        raise FamilyError(f"{folder / CHECKS_FILE} is missing. It holds the tests that the checks name.")
    material = tool_loop.loop_material(read_source(folder / "brief.md").strip(), options)
    key = {
        "checks": [check.model_dump(exclude_defaults=True) for check in checks],
        "hidden": {f"checks/{path}": text for path, text in hidden.items()},
        "reference": read_source(folder / "reference.sh"),
    }
    return Case(folder.name, stated.weight, material | {"base": base, "limits": limits.model_dump()}, key, str(folder))


@contextmanager
def _open_workspace(terms: Terms, case: Case, sandboxes: Sandboxes) -> Iterator[Workspace]:
    material = case.material
    with sandboxes.open(terms.toolchain, Limits(**material["limits"])) as sandbox:
        if (ran := sandbox.run(Invocation("command", {"line": ":"}, material["base"]), 60)).status:
            raise SandboxError(f"The folder of {case.id} cannot be set up: {ran.log}")
        final = partial(record_changes, sandbox, material["base"])
        yield tool_loop.SandboxWorkspace(sandbox, int(material["command_seconds"]), final)


def _final_of(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Mapping[str, Any]:
    """Answers that no run has carried out, such as the reference's, are carried out here."""
    if (effects := answers[-1].effects) and effects.final is not None:
        return effects.final
    with _open_workspace(terms, case, sandboxes) as workspace:
        for answer in answers:
            workspace.act(answer.tool_calls)
        return workspace.final()


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    base, final = case.material["base"], _final_of(terms, case, answers, sandboxes)
    if "problem" in final:
        return Verdict(Outcome.INCORRECT, final["problem"])
    reference = sandboxes.remembered(
        [CHECKS_VERSION, case.material, case.key["reference"], sandboxes.versions(terms.toolchain)],
        partial(_final_of, terms, case, script_answers(case.key["reference"]), sandboxes),
    )
    inspection = Inspection(
        checks=case.key["checks"], hidden=case.key["hidden"], toolchain=terms.toolchain, limits=case.material["limits"]
    )
    left, wanted = (final_folder(base, state.get("changes", {})) for state in (final, reference))
    verdict = inspect_folder(inspection, base, left, wanted, terms.threshold, sandboxes)
    detail = {**verdict.detail, "out_of_turns": tool_loop.ran_out_of_turns(answers)}
    return replace(verdict, detail=detail)


KIND = Kind(
    read=_read,
    converse=tool_loop.converse,
    deepest=lambda _, __: None,
    judge=_judge,
    judge_version=CHECKS_VERSION,
    reference=lambda case: script_answers(case.key["reference"]),
    expected=lambda case: str(case.key["reference"]),
    judges_inline=False,
    parts=lambda _: 100,
    workspaces=Workspaces(_open_workspace),
)
