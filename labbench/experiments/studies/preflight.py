"""Check what a study needs before anything is spent."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial

from db.models import Model
from families import Case
from families.kinds import repository
from hardware import MIB
from judges import Sandboxes
from labbench.base.errors import BadInputError
from labbench.base.hashes import sha256
from labbench.base.progress import Progress
from labbench.engines.choice import Programs
from labbench.engines.endpoint import connect
from labbench.experiments.studies.declaration import Study
from labbench.lab import Lab
from labbench.models.identity import has_found_head
from labbench.models.settings import ClassifierSettings, EndpointSettings, settings_of
from labbench.runs.agents.agent import passed_environment, version_of
from labbench.runs.doctor import Findings, findings_of
from labbench.runs.launch import fetch_model
from labbench.runs.run_kinds import Arm

_MIB_PER_TASK = 128  # a commit of a large repository, with two transcripts


def check_study(lab: Lab, study: Study, progress: Progress) -> Findings:
    sandboxes, (family,) = lab.sandboxes(progress), study.plan.families
    toolchain = family.terms.toolchain
    checks: dict[str, Callable[[], str]] = {
        "protocol": lambda: f"SHA-256 {sha256(study.files.protocol)}",
        "task lock": lambda: f"{len(family.cases)} tasks, SHA-256 {sha256(study.files.lock)}",
        "disk": partial(_disk, lab, len(family.cases)),
        "sandbox": partial(_sandbox, sandboxes, toolchain),
    }
    for arm, model in study.arms:
        if arm.agent:
            checks[f"agent of {arm.name}"] = partial(version_of, arm.agent, family, sandboxes)
        if arm.agent and arm.environment:
            checks[f"keys of {arm.name}"] = lambda arm=arm: ", ".join(passed_environment(arm))  # type: ignore[misc]
        if not model.source.agent:
            checks[f"model of {arm.name}"] = partial(_model, lab, arm, model, progress)
    for location in dict.fromkeys(repository.brief_of(case).location for case in family.cases):
        cases = [case for case in family.cases if repository.brief_of(case).location == location]
        checks[f"repository {location}"] = partial(_commits, cases, sandboxes)
    progress.begin("checking", "what the study needs")
    return findings_of(checks)


def _sandbox(sandboxes: Sandboxes, toolchain: Sequence[str]) -> str:
    versions = ", ".join(sandboxes.versions(toolchain).values())
    return versions if sandboxes.is_confined else f"{versions}, UNCONFINED"


def _disk(lab: Lab, tasks: int) -> str:
    lab.settings.cache.mkdir(parents=True, exist_ok=True)
    free, folder = min(
        (shutil.disk_usage(place).free // MIB, place) for place in (lab.settings.home, lab.settings.cache)
    )
    if free < (needed := tasks * _MIB_PER_TASK):
        raise BadInputError(f"{folder} has {free:,} MiB free, and {tasks} tasks may take {needed:,}. Free some space.")
    return f"{free:,} MiB free"


def _model(lab: Lab, arm: Arm, model: Model, progress: Progress) -> str:
    """No case is asked, and no weights are loaded."""
    settings = settings_of(model)
    if isinstance(settings, ClassifierSettings):
        raise BadInputError("A study needs a language model, and the classifier is none.")
    if isinstance(settings, EndpointSettings):
        if arm.agent is None and "tools" not in settings.capabilities:
            raise BadInputError(f'Our tool loop needs tools. If {model.name} has them, state capabilities = ["tools"].')
        with connect(settings, lab.settings, progress):
            return f"{settings.base_url} answers"
    if has_found_head(settings):  # the run does without it, if it must
        settings = settings.model_copy(update={"draft": None})
    Programs(model.name, settings, lab.settings, lab.device).get(settings, progress)
    local = fetch_model(lab, model.name, settings, progress)
    if arm.agent is None and "tools" not in local.weights.header.chat_template:
        raise BadInputError(f"Our tool loop needs tools, and the chat template of {model.name} has none.")
    return f"{local.weights.path}"


def _commits(cases: list[Case], sandboxes: Sandboxes) -> str:
    return f"commits fetched: {len({repository.source_of(case, sandboxes) for case in cases})}"
