"""Spell an error's remedies, as commands and options."""

import shlex

from families.remedies import Import, Option, Remedy, remedies_of, with_remedies
from labbench.base.errors import Step, StepName

COMMANDS: dict[StepName, str] = {
    "add_model": "labbench model add NAME MODEL",
    "amend_edition": "labbench edition amend {} --reason TEXT",
    "amend_from_files": "labbench edition amend {} --family PATH --reason TEXT",
    "amend_study": "labbench study amend FILE --reason TEXT",
    "apply": "labbench apply {} --items PATH --out FILE",
    "cancel_job": "labbench cancel {}",
    "compare_runs": "labbench compare RUN RUN",
    "export": "labbench export",
    "freeze_edition": "labbench edition freeze {}",
    "freeze_families": "labbench edition freeze NAME --family PATH",
    "list_families": "labbench family list",
    "list_jobs": "labbench jobs",
    "list_runs": "labbench report EDITION",
    "list_schedules": "labbench schedule list",
    "pause": "labbench pause",
    "run": "labbench run MODEL --edition {}",
    "run_study": "labbench study run FILE",
    "show_edition": "labbench edition show {}",
    "show_run": "labbench show {}",
    "show_study": "labbench study report {}",
}


def worded(message: str, error: Exception) -> str:
    return with_remedies(message, remedies_of(error), spelled)


def spelled(remedy: Remedy) -> str | None:
    if isinstance(remedy, Option):
        option = f"--{remedy.name.replace('_', '-')}"
        return f"{option} {shlex.quote(remedy.value)}" if remedy.value else option
    if isinstance(remedy, Import):
        return remedy.command
    if isinstance(remedy, Step) and remedy.name in COMMANDS:
        return COMMANDS[remedy.name].format(remedy.subject)
    return None
