"""Let SWE-bench's own harness judge: predictions go out, and its report comes back in as an amendment."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from db import editions, jobs
from editions import Edition
from families import decode, parse_object, read_bytes, suggest, validate
from families.kinds import repository
from labbench.base.errors import BadInputError, ConflictError, Step
from labbench.base.hashes import sha256
from labbench.base.progress import Progress
from labbench.catalog.amendments import PendingAmendment, draft_amendment
from labbench.lab import Lab
from labbench.reports.studies import arm_jobs, finished_attempt, locked_tasks


class _Report(BaseModel):
    resolved_ids: list[str]
    submitted_ids: list[str] | None = None
    empty_patch_ids: list[str] | None = None
    unresolved_ids: list[str] | None = None
    error_ids: list[str] = []


def predictions(lab: Lab, edition: Edition, arm: str) -> list[dict[str, str]]:
    """Make one for every locked task, with an empty patch where the arm left none."""
    label, patches = _patches(lab, edition, arm)
    return [{"instance_id": task, "model_name_or_path": label, "model_patch": patch} for task, patch in patches.items()]


def draft_import(lab: Lab, edition: Edition, arm: str, file: Path, progress: Progress) -> PendingAmendment:
    (label, patches), content = _patches(lab, edition, arm), read_bytes(file)
    with lab.db.read() as connection:
        (family,) = editions.content(connection, edition).families
    if repository.findings_of(family.cases[0]) is None:
        raise BadInputError(f"{edition.name} is judged by its hidden tests, so it takes no report.")
    report = validate(_Report, parse_object(decode(content, file), str(file)), file)
    # The name is all that ties a report to the patches that it judged.
    if not file.name.startswith(f"{label}."):
        raise BadInputError(
            f"The harness names its report on these patches {label}.RUN_ID.json, and this is {file.name}."
        )
    findings = _findings(report, patches, file)
    cases = [
        repository.with_findings(case, {repository.patch_hash(patch): findings[case.id]})
        if (patch := patches[case.id])
        else case
        for case in family.cases
    ]
    reason = f"Imported the report of SWE-bench's harness on the arm {arm}, SHA-256 {sha256(content)}."
    if cases == list(family.cases):
        raise ConflictError(f"{edition.name} has these verdicts already.")
    return draft_amendment(lab, edition, [replace(family, cases=cases)], reason, progress)


def _findings(report: _Report, patches: dict[str, str], file: Path) -> dict[str, str]:
    empty = {task for task, patch in patches.items() if not patch}
    strangers = {*report.resolved_ids, *(report.submitted_ids or ())} - patches.keys() | (
        empty & {*report.resolved_ids}
    )
    if report.empty_patch_ids is not None:
        strangers |= {*report.empty_patch_ids} - empty
    if strangers:
        raise BadInputError(f"{file} is not about this arm's patches: see {min(strangers)}.")
    unresolved = patches if report.unresolved_ids is None else report.unresolved_ids
    lists = {"unresolved": unresolved, "error": report.error_ids, "resolved": report.resolved_ids}
    findings = {task: finding for finding, tasks in lists.items() for task in tasks}
    if unjudged := patches.keys() - empty - findings.keys():
        raise BadInputError(f"{file} has no verdict on {min(unjudged)}. Have the harness judge all of the predictions.")
    return findings


def _patches(lab: Lab, edition: Edition, arm: str) -> tuple[str, dict[str, str]]:
    """Give the name under which they go to the harness, and the patches by task."""
    with lab.db.read() as connection:
        by_name = {stored.name: job for stored, job in arm_jobs(connection, edition)}
        if arm not in by_name:
            raise BadInputError(f"No arm {arm!r} of {edition.name} has run. {suggest(arm, by_name)}")
        run, patches = jobs.standing_run(connection, by_name[arm]), {}
        for task in locked_tasks(connection, edition):
            if not (run and (finished := finished_attempt(connection, run, task))):
                raise ConflictError(f"The arm {arm} has not finished {task.case.id}. Resume it.", Step("run_study"))
            patches[task.case.id] = repository.patch_in(finished[0].answers)
    # With the run's name, a report on a voided run's patches cannot be taken for the new one's.
    return f"{edition.name}-{arm}-{by_name[arm].run_name}", patches
