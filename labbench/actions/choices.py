"""Find the best model for an edition: race the candidates, tune the best, and make the finalist's official pass."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, experiments
from db.experiments import Experiment
from db.models import Model
from editions import Edition
from families import Capability, Family
from labbench.actions.foreground import Ending, Watcher, work_experiment
from labbench.actions.models import find_confined_model
from labbench.actions.suggestions import suggest_models
from labbench.actions.window import EVERYTHING, Window
from labbench.base.errors import BadInputError, ConflictError, FaultError, NotFoundError
from labbench.base.progress import Progress
from labbench.catalog.editions import find_edition
from labbench.experiments.choices import MOST_CANDIDATES as MOST_CANDIDATES
from labbench.experiments.choices import Candidates as Candidates
from labbench.experiments.choices import Terms as Terms
from labbench.experiments.choices import checked_terms as checked_terms
from labbench.experiments.choices import submit_choice
from labbench.lab import Lab
from labbench.learning.lessons import can_classify
from labbench.queue import job_queue
from labbench.queue.experiments import open_jobs, resume
from labbench.reports.choices import Choice, choice_record
from labbench.reports.suggestions import Suggestion
from labbench.runs.loop import require_same_judges
from labbench.views.choice import candidate_text, plan_text

USUAL_PRACTICE = Decimal("0.3")


class Prospect(BaseModel):
    """This is what decides who can enter a race."""

    practice_cases: int
    needs: list[Capability]
    has_classifier: bool
    """Whether the built-in classifier can do it all, and so enters by itself."""


def gather(names: Sequence[str], find: Callable[[int], Model], warn: Callable[[str], None]) -> Candidates:
    """`find` is given each name's place. Files that cannot be had are named and passed over, but a slip is refused."""
    if len(names) > MOST_CANDIDATES:
        raise BadInputError(f"A choice takes up to {MOST_CANDIDATES} candidates, and these are {len(names):,}.")
    models, left_out = [], []
    for place, name in enumerate(names):
        try:
            models.append(find(place))
        except NotFoundError:
            raise
        except (BadInputError, FaultError) as error:
            warn(f"{name} is left out. {error}")
            left_out.append((name, str(error)))
    return Candidates(models, left_out)


def gather_confined(lab: Lab, named: Sequence[str | dict[str, Any]], progress: Progress) -> Candidates:
    """Gather the candidates of a remote caller."""
    names = [model if isinstance(model, str) else str(model.get("weights")) for model in named]
    return gather(names, lambda place: find_confined_model(lab, named[place], progress), progress.warn)


def suggested(
    lab: Lab, needs: Sequence[Capability], limit_mib: int | None = None, *, confined: bool = False
) -> tuple[list[Suggestion], list[Suggestion]]:
    """Give the suggested models that fit: those that are here, and those that would have to be downloaded."""
    suggestions = suggest_models(lab, memory_limit_mib=limit_mib, needs=needs, confined=confined).models
    fitting = [model for model in suggestions if model.fits]
    return [model for model in fitting if model.is_here], [model for model in fitting if not model.is_here]


def needs_of(lab: Lab, edition: Edition) -> list[Capability]:
    with lab.db.read() as connection:
        return sorted({need for listing in editions.listings(connection, edition) for need in listing.terms.needs})


def prospect_of(lab: Lab, edition: Edition) -> Prospect:
    with lab.db.read() as connection:
        listings, closed = editions.listings(connection, edition), can_classify(connection, edition)
    return Prospect(
        practice_cases=sum(listing.practice_cases for listing in listings),
        needs=needs_of(lab, edition),
        has_classifier=len(closed) == len(listings),
    )


def with_practice(family: Family) -> Family:
    """Set the usual share apart, unless the family says which cases are for practice."""
    if family.practice or family.terms.practice:
        return family
    return replace(family, terms=family.terms.model_copy(update={"practice": USUAL_PRACTICE}))


def queue_choice(
    lab: Lab, candidates: Candidates, edition: Edition, terms: Terms, progress: Progress, *, priority: int = 0
) -> tuple[Choice, bool]:
    """Start the choice or resume it, and tell whether this queued any job."""
    experiment, is_queued = submit_choice(lab, candidates, edition, terms, progress, priority=priority)
    return get_choice(lab, experiment.id), is_queued


def choose(
    lab: Lab, candidates: Candidates, edition: Edition, terms: Terms, limit_mib: int | None, watcher: Watcher
) -> tuple[Choice, list[Ending]]:
    """Work a choice in this process. The endings are those of its last round."""
    with watcher.progress("candidates") as progress:
        experiment, is_queued = submit_choice(lab, candidates, edition, terms, progress, limit_mib=limit_mib)
    if (begun := get_choice(lab, experiment.id)).state == "running":
        watcher.tell(plan_text(begun))
    endings = work_experiment(lab, experiment, _Commentator(lab, experiment.id, watcher), is_queued_here=is_queued)
    return get_choice(lab, experiment.id), endings


def get_choice(lab: Lab, choice_id: int) -> Choice:
    with lab.db.read() as connection:
        return choice_record(connection, _find(connection, choice_id), lab.tariff)


def cancel_choice(lab: Lab, choice_id: int) -> Choice:
    """Cancel its open jobs. One may end meanwhile and queue the next, so it looks until none is new."""
    asked: set[int] = set()
    while True:
        with lab.db.read() as connection:
            job_ids = {job.id for job in open_jobs(connection, _find(connection, choice_id))} - asked
        if not job_ids:
            return get_choice(lab, choice_id)
        asked |= job_ids
        for job_id in job_ids:
            with suppress(ConflictError):
                job_queue.cancel(lab, job_id)


def resume_choice(lab: Lab, choice_id: int) -> tuple[Choice, bool]:
    """Go on with the same candidates and terms, and tell whether this queued any job."""
    with lab.db.write() as connection:
        experiment = _find(connection, choice_id)
        require_same_judges(editions.get(connection, experiment.edition_id))
        is_queued = resume(lab, connection, experiment)
    return get_choice(lab, choice_id), is_queued


def _find(connection: Connection, choice_id: int) -> Experiment:
    experiment = experiments.get(connection, "choice", choice_id) if 0 < choice_id < 2**31 else None
    if experiment is None:
        raise NotFoundError(f"There is no choice {choice_id}.")
    return experiment


def list_choices(lab: Lab, edition: str, window: Window = EVERYTHING) -> dict[int, Choice]:
    edition_id = find_edition(lab, edition).id
    with lab.db.read() as connection:
        listed = experiments.listed(connection, "choice", edition_id, after=window.after)[: window.limit]
        return {experiment.id: choice_record(connection, experiment, lab.tariff) for experiment in listed}


@dataclass(frozen=True, slots=True)
class _Commentator:
    """It says where a candidate stands after each heat. A heat that fails is no error of the choice."""

    lab: Lab
    choice_id: int
    watcher: Watcher

    def progress(self, subject: str) -> AbstractContextManager[Progress]:
        return self.watcher.progress(subject)

    def tell(self, text: str) -> None:
        self.watcher.tell(text)

    def ended(self, ending: Ending) -> None:
        job = ending.job
        if job.kind != "trial" or job.state not in ("done", "faulted") or job.variation is None:
            self.watcher.ended(ending)
            return
        choice = get_choice(self.lab, self.choice_id)
        candidate = choice.candidates[job.variation["entrant"]]
        if job.variation["position"]:
            self.tell(f"{candidate.model}: tried {job.variation['change']}.")
        else:
            self.tell(candidate_text(choice, candidate))
