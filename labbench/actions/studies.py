"""Freeze, run, amend and read pre-registered studies."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from db import editions
from editions import Edition
from labbench.actions.foreground import Ending, Submission
from labbench.actions.window import EVERYTHING, Window
from labbench.base.errors import ConflictError
from labbench.base.files import write_whole
from labbench.base.progress import Progress
from labbench.catalog.amendments import PendingAmendment
from labbench.experiments.studies import swebench
from labbench.experiments.studies.declaration import read_study
from labbench.experiments.studies.preflight import check_study
from labbench.experiments.studies.registry import draft_study_amendment, find_study, register, submit_arms
from labbench.lab import Lab
from labbench.reports.studies import StudyResult, TaskResult, locked_tasks, study_result, task_results
from labbench.runs.doctor import Findings as Findings
from labbench.runs.run_kinds import Arm
from labbench.sharing.publication import study as publication
from labbench.sharing.publication.seal import Seal


class QueuedStudy(NamedTuple):
    edition: Edition
    arms: list[Submission]


class SmokeArm(BaseModel):
    arm: str
    run: str | None
    tasks: list[TaskResult]


class Predictions(BaseModel):
    path: Path
    predictions: int
    model_name_or_path: str


def freeze_study(lab: Lab, file: Path, progress: Progress) -> StudyResult:
    return get_study(lab, register(lab, read_study(lab, file, progress), progress).name)


def preflight(lab: Lab, file: Path, progress: Progress) -> Findings:
    return check_study(lab, read_study(lab, file, progress), progress)


def queue_study(lab: Lab, file: Path, progress: Progress, *, smoke: bool) -> QueuedStudy | Findings:
    """Check and freeze a study, and queue its arms. If the preflight fails, only its findings come back."""
    study = read_study(lab, file, progress)
    findings = check_study(lab, study, progress)
    if not findings.ok:
        return findings
    edition = register(lab, study, progress)
    return QueuedStudy(edition, submit_arms(lab, edition, study.arms, smoke=smoke))


def get_study(lab: Lab, name: str) -> StudyResult:
    edition = find_study(lab, name)
    with lab.db.read() as connection:
        return study_result(connection, edition, lab.tariff)


def get_smoke_results(lab: Lab, edition: Edition, endings: Sequence[Ending]) -> list[SmokeArm]:
    with lab.db.read() as connection:
        first_task = locked_tasks(connection, edition)[:1]
        return [
            SmokeArm(
                arm=Arm.model_validate(ending.job.variation).name,
                run=ending.job.run_name,
                tasks=task_results(connection, edition, ending.job, first_task, lab.tariff),
            )
            for ending in endings
        ]


def list_studies(lab: Lab, window: Window = EVERYTHING) -> dict[int, StudyResult]:
    with lab.db.read() as connection:
        listed = editions.listed(connection, after=window.after, limit=window.limit, of_studies=True)
        return {edition.id: study_result(connection, edition, lab.tariff) for edition in listed}


def preview_study_amendment(lab: Lab, file: Path, reason: str, progress: Progress) -> PendingAmendment:
    return draft_study_amendment(lab, read_study(lab, file, progress), reason, progress)


def write_predictions(lab: Lab, name: str, arm: str, out: Path) -> Predictions:
    """Write an arm's patches for SWE-bench's harness."""
    predictions = swebench.predictions(lab, find_study(lab, name), arm)
    if out.exists() or out.suffix != ".jsonl":
        raise ConflictError(f"{out} exists, or does not end in .jsonl as the harness needs. Name another file.")
    with write_whole(out) as draft:
        draft.write_text("".join(json.dumps(prediction) + "\n" for prediction in predictions))
    return Predictions(path=out, predictions=len(predictions), model_name_or_path=predictions[0]["model_name_or_path"])


def preview_harness_report(lab: Lab, name: str, arm: str, file: Path, progress: Progress) -> PendingAmendment:
    """Take an arm's verdicts from the report of SWE-bench's harness, as an amendment."""
    return swebench.draft_import(lab, find_study(lab, name), arm, file, progress)


def seal_study(lab: Lab, name: str, out: Path, key: Path | None, *, no_metadata: bool, may_ask: bool) -> Seal:
    key = key or lab.settings.signing_key
    return publication.seal_study(lab, find_study(lab, name), out, key, no_metadata=no_metadata, may_ask=may_ask)
