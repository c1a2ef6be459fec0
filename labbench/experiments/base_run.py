"""Read the official run that a diagnostic or a probe starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from db import editions, jobs, models, runs
from db.models import Model
from db.runs import Run, Slot
from editions import Edition
from families import Family, suggest
from labbench.base.errors import BadInputError
from labbench.lab import Lab
from labbench.reports.cases import find_run
from labbench.reports.comparison import require_official
from labbench.runs.loop import require_same_judges


@dataclass(frozen=True, slots=True)
class BaseRun:
    run: Run
    edition: Edition
    max_context: int | None
    """The edition's cap."""
    model: Model
    families: list[Family]
    """Those that were chosen, or else all that the model was not omitted from."""
    verdicts: dict[Slot, Row[Any]]

    @property
    def lost(self) -> dict[Slot, str]:
        """Give the outcome of each case that was lost."""
        names = {family.name for family in self.families}
        return {
            slot: row.outcome
            for slot, row in self.verdicts.items()
            if slot.family in names and row.outcome != "correct"
        }


def base_run(lab: Lab, name: str, chosen: Sequence[str], *, needs_server: bool = True) -> BaseRun:
    with lab.db.read() as connection:
        run = require_official(find_run(connection, name))
        edition = editions.get(connection, run.edition_id)
        plan, verdicts = editions.content(connection, edition), runs.verdicts(connection, run, edition.amendment)
        model = models.with_hash(connection, run.model_hash, run.model_name, jobs.source_of(connection, run))
    if needs_server and model.source.is_classifier:
        raise BadInputError(f"{run.name} is a run of the classifier, which is sent no request and has no server.")
    require_same_judges(edition)
    asked = {family.name: family for family in plan.families if run.is_asked(family.terms)}
    for wanted in chosen:
        if wanted not in asked:
            raise BadInputError(f"{run.name} has no results in a family {wanted!r}. {suggest(wanted, asked)}")
    families = [family for family in asked.values() if not chosen or family.name in chosen]
    if not families:
        raise BadInputError(f"{run.name} was omitted from every family, so there is nothing to follow up.")
    for family in families:
        if sum(slot.family == family.name for slot in verdicts) < len(family.cases) * family.terms.repetitions:
            raise BadInputError(
                f"{run.name} is incomplete in {family.name}. Finish it first: asking for the same pass resumes it."
            )
    return BaseRun(run, edition, plan.max_context, model, families, verdicts)
