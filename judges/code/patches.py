"""Make a clean checkout, record the patch that an agent leaves, and run the staged judge on that patch."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from judges.code.stages import Exercise, StagedJudge, StageResult
from judges.sandbox import Invocation, Sandbox, SandboxError
from judges.sandbox.provider import Sandboxes
from judges.sandbox.session import as_bytes

PATCH_VERSION = "patch-1"
"""Raise it with STAGES_VERSION too."""
APPLIES = "applies"

_GIT_SECONDS = 600


def check_out(sandbox: Sandbox, source: Path) -> None:
    ran = sandbox.run(Invocation("repository", {"source": str(source), "step": "checkout"}), _GIT_SECONDS)
    if ran.exceeded or ran.status:
        raise SandboxError(
            f"The checkout of {source.name[:12]} failed, perhaps for lack of room: {ran.exceeded or ran.log}"
        )


def record_patch(sandbox: Sandbox, source: Path) -> dict[str, Any]:
    """Give the `patch`, new files included; or the `problem` that kept it from being recorded."""
    ran = sandbox.run(Invocation("repository", {"source": str(source), "step": "diff"}), _GIT_SECONDS)
    if ran.exceeded or ran.status:
        cause = f"exceeds {ran.exceeded}" if ran.exceeded else f"cannot be read: {ran.log[-200:]}"
        return {"patch": "", "problem": f"the checkout that it leaves {cause}"}
    return {"patch": ran.report.decode(errors="surrogateescape")}


class PatchJudge(StagedJudge):
    """A delivery, like the exercise's reference, is {"patch": TEXT}. The exercise's base names the commit."""

    def __init__(self, exercise: Exercise, sandboxes: Sandboxes, source: Path) -> None:
        super().__init__(exercise, sandboxes)
        self._source = source

    def _run(
        self, delivered: Mapping[str, str], proved: Mapping[str, Any] | None, *, stop_at_failure: bool
    ) -> Iterator[StageResult]:
        exercise = self._exercise
        with self._sandboxes.open(exercise.toolchain, exercise.limits, shared=[self._source]) as sandbox:
            check_out(sandbox, self._source)
            if patch := as_bytes(delivered["patch"]):
                ran = sandbox.run(
                    Invocation("repository", {"source": "", "step": "apply", "patch": patch}), _GIT_SECONDS
                )
                if ran.exceeded or ran.status:
                    yield StageResult(APPLIES, "the patch does not apply", ran.log, {}, False, ran.seconds)
                    return
            for stage in exercise.stages:
                yield (result := self._run_stage(sandbox, stage, {}, [], proved and proved[stage.name]))
                if result.problem and stop_at_failure:
                    return
