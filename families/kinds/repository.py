"""In the `repository` kind, which a study's tasks have, the model changes a checkout and its patch is judged.

A key has hidden tests and a reference patch. Or it has `harness`: by a patch's hash, what SWE-bench's harness found.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from families.family import Answer, Case, Effects, Family, FamilyError, Terms
from families.kind import Kind, Workspace, Workspaces
from families.kinds import tool_loop
from judges import Limits, Outcome, Sandboxes, Verdict
from judges.code.patches import PATCH_VERSION, PatchJudge, check_out, record_patch
from judges.code.stages import Exercise


class Brief(NamedTuple):
    prompt: str
    max_turns: int
    agent_seconds: int
    limits: Limits
    location: str


class HiddenTests(NamedTuple):
    stages: list[dict[str, Any]]
    hidden: dict[str, str]
    reference: str


def task_case(
    name: str, brief: Brief, commit: str, loop: tool_loop.LoopLimits, tests: HiddenTests | None, origin: str
) -> Case:
    """Without tests, SWE-bench's harness judges it."""
    own = {"commit": commit, "agent_seconds": brief.agent_seconds, "limits": brief.limits.model_dump()}
    key = {"location": brief.location} | (tests._asdict() if tests else {"harness": {}})
    return Case(name, Decimal(1), tool_loop.loop_material(brief.prompt, loop) | own, key, origin)


def brief_of(case: Case) -> Brief:
    material = case.material
    numbers = int(material["max_turns"]), int(material["agent_seconds"])
    return Brief(material["prompt"], *numbers, Limits(**material["limits"]), case.key["location"])


def findings_of(case: Case) -> dict[str, str] | None:
    """Give the harness's findings by the hash of the patch, or None for a task that has hidden tests."""
    return case.key.get("harness")


def with_findings(case: Case, findings: Mapping[str, str]) -> Case:
    return replace(case, key={**case.key, "harness": {**case.key["harness"], **findings}})


def source_of(case: Case, sandboxes: Sandboxes) -> Path:
    return sandboxes.checkout(case.key["location"], case.material["commit"])


def patch_in(answers: Sequence[Answer]) -> str:
    """The patch is empty for an attempt that a limit cut off, which earns nothing."""
    last = answers[-1]
    return str(last.effects.final["patch"]) if last.effects and last.effects.final and not last.unfinished() else ""


def patch_hash(patch: str) -> str:
    return hashlib.sha256(patch.encode(errors="surrogatepass")).hexdigest()


def harness_reason(finding: str) -> str:
    return f"the harness reports: {finding}"


def _read(folder: Path, _: dict[str, Any]) -> Family:
    raise FamilyError(f"{folder}: tasks in repositories are declared by a study. Name its study.toml instead.")


@contextmanager
def _open_workspace(terms: Terms, case: Case, sandboxes: Sandboxes) -> Iterator[Workspace]:
    source = source_of(case, sandboxes)
    with sandboxes.open(terms.toolchain, Limits(**case.material["limits"]), shared=[source]) as sandbox:
        check_out(sandbox, source)
        yield tool_loop.SandboxWorkspace(
            sandbox, int(case.material["command_seconds"]), partial(record_patch, sandbox, source)
        )


def _can_judge(case: Case, answers: Sequence[Answer]) -> bool:
    if "harness" not in case.key:
        return True
    return bool(answers) and (not (patch := patch_in(answers)) or patch_hash(patch) in case.key["harness"])


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    final = (answers[-1].effects and answers[-1].effects.final) or {}
    if "problem" in final:
        return Verdict(Outcome.NO_DELIVERY, final["problem"])
    patch, key = patch_in(answers), case.key
    # Without a run behind it, an empty patch is the check at freezing, and must really fail the tests.
    if not patch and (final or "harness" in key):
        return Verdict(Outcome.NO_DELIVERY, "it changed nothing")
    if "harness" in key:
        finding = key["harness"][patch_hash(patch)]
        return (
            Verdict(Outcome.CORRECT, "", 1)
            if finding == "resolved"
            else Verdict(Outcome.INCORRECT, harness_reason(finding))
        )
    exercise = Exercise(
        stages=key["stages"],
        hidden=key["hidden"],
        reference={"patch": key["reference"]},
        base={"commit": case.material["commit"]},
        toolchain=terms.toolchain,
        limits=case.material["limits"],
    )
    last = PatchJudge(exercise, sandboxes, source_of(case, sandboxes)).run({"patch": patch})[-1]
    detail = {"toolchain": sandboxes.versions(terms.toolchain), "confined": sandboxes.is_confined}
    if last.problem:
        outcome = Outcome.INVALID if last.edited_tests else Outcome.INCORRECT
        return Verdict(outcome, last.problem, 0, last.name, detail=detail | {"log": last.log})
    return Verdict(Outcome.CORRECT, "", 1, detail=detail)


def _reference(case: Case) -> list[Answer]:
    return [Answer("", effects=Effects(final={"patch": case.key["reference"]}))] if "reference" in case.key else []


KIND = Kind(
    read=_read,
    converse=tool_loop.converse,
    deepest=lambda _, __: None,
    judge=_judge,
    judge_version=PATCH_VERSION,
    reference=_reference,
    expected=lambda case: str(case.key.get("reference", "SWE-bench's harness decides.")),
    judges_inline=False,
    workspaces=Workspaces(_open_workspace, _can_judge),
)
