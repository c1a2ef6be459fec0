"""Spell an error's remedies, as routes and the fields of a request."""

from families.remedies import Import, Option, Remedy, remedies_of, with_remedies
from labbench.base.errors import Step, StepName

# A step that a caller may not take, since it names a file or an endpoint, is given as its command on the machine.
ROUTES: dict[StepName, str] = {
    "add_model": "labbench model add NAME MODEL",
    "amend_edition": "POST /api/v1/editions/{}/amendments",
    "amend_from_files": "POST /api/v1/editions/{}/amendments/from-upload",
    "apply": "POST /api/v1/batches",
    "cancel_job": "POST /api/v1/jobs/{}/cancel",
    "compare_runs": "GET /api/v1/runs/RUN/compare/OTHER",
    "export": "POST /api/v1/exports",
    "freeze_edition": "labbench edition freeze {}",
    "freeze_families": "labbench edition freeze NAME --family PATH",
    "list_drafts": "GET /api/v1/drafts",
    "list_jobs": "GET /api/v1/jobs",
    "list_publications": "GET /api/v1/publications",
    "list_runs": "GET /api/v1/runs",
    "list_schedules": "GET /api/v1/schedules",
    "pause": "POST /api/v1/queue/pause",
    "run": "POST /api/v1/jobs",
    "show_edition": "GET /api/v1/editions/{}",
    "show_run": "GET /api/v1/runs/{}/cases",
    "show_study": "GET /api/v1/studies/{}",
}
# The other options, such as an endpoint's URL, can only be given on the machine.
_FIELDS = {
    *("as_text", "blank", "column", "dates", "decimal", "encoding", "family", "fields", "instructions", "labels"),
    *("header_row", "list", "new_label", "practice", "revert", "separator", "sheet", "table", "users"),
}
_OTHER_NAMES = {"list": "lists", "new_label": "new_labels"}


def worded(message: str, error: Exception) -> str:
    return with_remedies(message, remedies_of(error), _spelled)


def option_of(error: Exception) -> str | None:
    """Name the first field that would settle the error, with hyphens as the command line has them."""
    for remedy in remedies_of(error):
        if isinstance(remedy, Option) and remedy.name in _FIELDS:
            return remedy.name.replace("_", "-")
    return None


def _spelled(remedy: Remedy) -> str | None:
    if isinstance(remedy, Option) and remedy.name in _FIELDS:
        return f"`{_OTHER_NAMES.get(remedy.name, remedy.name)}` = {remedy.value}"
    if isinstance(remedy, Import):
        return remedy.command
    if isinstance(remedy, Step) and remedy.name in ROUTES:
        return ROUTES[remedy.name].format(remedy.subject)
    return None
