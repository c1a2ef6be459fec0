"""Find the largest context at which a model fits this device."""

from typing import NamedTuple

from db.facts import Fit
from db.models import Model
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.models.settings import LocalSettings, settings_of
from labbench.runs.context_search import ContextSearch
from labbench.runs.expert_offload import fit_model
from labbench.runs.launch import hold_device, prepare_launch


class Fitted(NamedTuple):
    fit: Fit
    command: list[str]
    """It starts the engine at that context."""


def fit(lab: Lab, model: Model, limit_mib: int | None, progress: Progress, *, fresh: bool) -> Fitted:
    settings = settings_of(model)
    if not isinstance(settings, LocalSettings):
        what = (
            "has no context" if model.source.is_classifier else "is an endpoint, whose context is its server's choice"
        )
        raise BadInputError(f"{model.name} {what}. Only local weights are fitted.")
    limit_mib = limit_mib or lab.settings.memory_limit
    with hold_device(lab, lab.device.id, progress) as lock:
        launcher = prepare_launch(lab, model.name, settings, lab.device, limit_mib, lock, progress)
        largest = fit_model(ContextSearch(lab, launcher, whole=True, fresh=fresh), None)
    return Fitted(largest, launcher.program.command(launcher.model, largest.context_tokens))
