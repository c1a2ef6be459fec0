"""Define what serving a model starts from, and what it gives the run loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from db import models
from db.facts import Facts
from db.jobs import Job
from db.models import Model
from db.runs import Run
from editions import Plan
from families import Effects, Request
from judges import Sandboxes
from labbench.base.progress import Progress
from labbench.engines.chat import Chat
from labbench.engines.local import LocalEngine
from labbench.engines.reply import Reply
from labbench.engines.token_counts import most_tokens, most_tokens_for
from labbench.lab import Lab
from labbench.models.settings import (
    Asking,
)
from labbench.runs.attempts import Assignment, deepest_requests
from labbench.runs.learners import Learner
from labbench.runs.seat import Seat

_OPEN_ENDED_TOKENS = 32_000  # for work with tools


@dataclass(frozen=True, slots=True)
class Setup:
    """This is all that one attempt at a job works with."""

    lab: Lab
    job: Job
    model: Model
    plan: Plan
    seat: Seat
    sandboxes: Sandboxes
    progress: Progress
    earlier: Run | None
    """The job's own run, if this attempt resumes one."""
    imitated: Run | None
    """Another run, whose context and engine this one should have."""
    slots: int
    learner: Learner
    searches_context: bool = True

    def needed_tokens(self, settings: Asking) -> int:
        """Bound the context that the deepest case takes, without any reasoning."""
        needs = (
            _OPEN_ENDED_TOKENS if request is None else most_tokens_for(request)
            for request in deepest_requests(self.plan.families)
        )
        added = most_tokens(settings.own_text + self.learner.longest_examples)
        return min(max(needs) + added, (self.plan.max_context or 2**30) - 1)

    def agrees_with(self, run: Run, keys: tuple[str, ...]) -> bool:
        """Tell whether the run's model has the same weights, and states the same for these settings."""
        ours = self.model
        with self.lab.db.read() as connection:
            theirs = models.with_hash(connection, run.model_hash, run.model_name, ours.source)
        return theirs.weights_hash == ours.weights_hash and all(
            theirs.settings.get(key) == ours.settings.get(key) for key in keys
        )


class Answerer(Protocol):
    def ask(self, request: Request, *, repetition: int = 0, cached: bool = False) -> Reply: ...


@dataclass(frozen=True, slots=True)
class ServedModel:
    model: Answerer | None
    """None for an outside agent that brings its own."""
    facts: Facts
    agent: Callable[[Assignment], tuple[Reply, Effects]] | None = None
    """An outside agent, which works a whole case in the place of our requests."""
    answers_as: str | None = None
    """The name that an endpoint gave its model when it was greeted."""
    with_examples: Callable[[Request], Request] = lambda request: request
    nearest_tokens: Mapping[str, int] = field(default_factory=dict)
    """By family, about how many its nearest examples add to a case."""

    @property
    def engine(self) -> LocalEngine | None:
        return self.model if isinstance(self.model, LocalEngine) else None

    @property
    def chat(self) -> Chat | None:
        if isinstance(self.model, LocalEngine):
            return self.model.chat
        return self.model if isinstance(self.model, Chat) else None


def lacks_budget_message(run: Run | None) -> bool:
    return bool(run and run.applied.reasoning_budget and not run.applied.reasoning_budget_message)
