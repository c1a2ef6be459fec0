"""Freeze a study, queue its arms, and amend it."""

import re
from dataclasses import replace

from sqlalchemy import Connection

from db import editions, jobs, studies
from db.jobs import Job
from db.models import Model
from editions import Edition, Plan, to_blobs
from families import NAME_PATTERN, suggest
from families.kinds import repository
from labbench.base.errors import ConflictError, NotFoundError, Step
from labbench.base.progress import Progress
from labbench.catalog.amendments import PendingAmendment, draft_amendment
from labbench.catalog.editions import check_and_hash
from labbench.experiments.studies.declaration import Study
from labbench.lab import Lab
from labbench.reports.studies import arm_jobs
from labbench.runs.run_kinds import Arm

_NEW_NAME = "Give the study a new name to start another."


def find_study(lab: Lab, name: str) -> Edition:
    with lab.db.read() as connection:
        if re.fullmatch(NAME_PATTERN, name) and (edition := editions.named(connection, name)) and edition.is_study:
            return edition
        names = [study.name for study in editions.listed(connection, of_studies=True)]
    raise NotFoundError(f"No study is named {name!r}. {suggest(name, names)}")


def register(lab: Lab, study: Study, progress: Progress) -> Edition:
    """Freeze its papers and tasks, or make sure that they are those frozen."""
    with lab.db.read() as connection:
        edition = editions.named(connection, study.plan.name)
    if edition is None:
        frozen = check_and_hash(lab, study.plan, progress)
        with lab.db.write() as connection:
            if (edition := editions.add(connection, study.plan.name, frozen)).content_hash == frozen.content_hash:
                studies.add(connection, edition, study.files)
            edition = editions.get(connection, edition.id)
    with lab.db.read() as connection:
        if to_blobs(_as_amended(connection, edition, study)).key_hash != edition.key_hash:
            raise ConflictError(
                f"The hidden tests or repositories of {edition.name} are not those frozen. Restore them, or put the "
                "change on record.",
                Step("amend_study"),
            )
    return edition


def draft_study_amendment(lab: Lab, study: Study, reason: str, progress: Progress) -> PendingAmendment:
    edition = find_study(lab, study.plan.name)
    with lab.db.read() as connection:
        plan = _as_amended(connection, edition, study)
    return draft_amendment(lab, edition, plan.families, reason, progress, may_change_nothing=True)


def submit_arms(lab: Lab, edition: Edition, arms: list[tuple[Arm, Model]], *, smoke: bool) -> list[tuple[Job, bool]]:
    """Queue both in one step. From the first that counts, the arms never change."""
    machine = lab.machine(lab.settings.memory_limit)
    with lab.db.write() as connection:
        jobs.hold_editions(connection, [edition.id])
        if smoke:
            number = 1 + max((arm.smoke for arm, _ in arm_jobs(connection, edition, smoke=True)), default=0)
            arms = [(arm.model_copy(update={"smoke": number}), model) for arm, model in arms]
        elif counted := arm_jobs(connection, edition):
            for (arm, model), (first, job) in zip(arms, counted, strict=True):
                differing = [name for name, value in arm if getattr(first, name) != value]
                if model.hash != job.model_hash:
                    differing.append("model")
                if differing:
                    raise ConflictError(
                        f"{edition.name} has begun, and its arm {first.name} had another {differing[0]}. {_NEW_NAME}"
                    )
            machine = counted[0][1].machine or machine
        return [
            jobs.enqueue(connection, edition.id, model, machine, kind=arm.kind, variation=arm.stored())
            for arm, model in arms
        ]


def _as_amended(connection: Connection, edition: Edition, study: Study) -> Plan:
    """Add the harness's findings so far to the file's plan. Only its keys may differ from the frozen one's."""
    if not edition.is_study:
        raise ConflictError(f"{edition.name} is the name of an edition. Give the study another.")
    for paper, frozen, current in zip(
        ("protocol", "task lock"), studies.files_of(connection, edition), study.files, strict=True
    ):
        if frozen != current:
            raise ConflictError(
                f"The {paper} of {edition.name} is not the one frozen. {_NEW_NAME} "
                "Or restore it, and put any addition on record.",
                Step("amend_study"),
            )
    if to_blobs(study.plan).content_hash != edition.content_hash:
        raise ConflictError(f"The prompt or a limit of {edition.name} is not as it was frozen. {_NEW_NAME}")
    (family,), (frozen_family,) = study.plan.families, editions.content(connection, edition).families
    cases = []
    for case, was in zip(family.cases, frozen_family.cases, strict=True):
        findings = repository.findings_of(was)
        if (findings is None) != (repository.findings_of(case) is None):
            raise ConflictError(f"{edition.name} was frozen with another judge. {_NEW_NAME}")
        cases.append(repository.with_findings(case, findings) if findings else case)
    return replace(study.plan, families=[replace(family, cases=cases)])
