"""Ask a model a few cases of a family that is not frozen. Nothing is stored."""

from dataclasses import replace

from db.models import Model
from families import Family
from labbench.base.progress import Progress
from labbench.experiments.tries import Tried as Tried
from labbench.experiments.tries import try_model
from labbench.lab import Lab


def try_family(
    lab: Lab, model: Model, family: Family, most_cases: int, progress: Progress, *, only_case: str | None = None
) -> list[Tried]:
    cases = [case for case in family.cases if only_case in (None, case.id)][:most_cases]
    return try_model(lab, model, replace(family, cases=cases), progress)
