"""A tuning is a chain of trials on the practice cases. Each is a job, which queues the next as it ends."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, jobs, runs
from db.jobs import Job
from db.models import Model
from db.runs import Run, Slot
from editions import Plan
from families import Family, variants
from judges import Outcome
from labbench.base.errors import BadInputError
from labbench.base.hashes import digest
from labbench.lab import Lab
from labbench.models.identity import with_settings
from labbench.models.settings import settings_of
from labbench.runs.attempts import Assignment
from labbench.runs.flags import REASONING_CUT
from labbench.runs.racing import CaseResult, Race
from labbench.runs.variation import Variation

_TOKENS_READ_PER_TOKEN_WRITTEN = 10  # in the same time, roughly, on any device


class Candidate(BaseModel):
    change: str
    """In a few words."""
    settings: dict[str, Any]
    """None takes a setting away."""
    only_if: Literal["reasons", "never_reasoned", "ran_out"] | None = None
    """What the best trial so far must have shown."""


class Trial(Variation):
    kind = "trial"

    candidates: list[Candidate]
    position: int = 0
    """0 for the settings as they were given, and then each candidate's place from 1."""
    previous: int | None = None
    """The job before this one."""
    against: int | None = None
    """The job of the best trial so far."""
    has_reasoned: bool = False

    @property
    def change(self) -> str:
        return self.candidates[self.position - 1].change if self.position else "as given"

    @property
    def turns_reasoning_on(self) -> bool:
        return self.position > 0 and self.candidates[self.position - 1].settings.get("reasoning") == "on"

    @property
    def is_last(self) -> bool:
        """Whether no candidate is sure to follow it."""
        return self.position > 0 and all(each.only_if for each in self.candidates[self.position :])

    @property
    def purpose(self) -> str:
        return f"tuning trial: {self.change}"

    @property
    def needs_verdicts_at_once(self) -> bool:
        return True

    def vary(self, plan: Plan) -> Plan:
        families = [Family(f.terms.model_copy(update={"repetitions": 1}), f.practice) for f in plan.families]
        return replace(plan, families=[each for each in families if each.cases])

    def race(self, connection: Connection) -> Race[Slot] | None:
        if self.against is None:
            return None
        best = runs.named(connection, jobs.one(connection, self.against).run_name or "")
        assert best
        return Race(case_results(connection, best))

    def in_order(self, connection: Connection, run: Run, assignments: list[Assignment]) -> list[Assignment]:
        places = {slot: place for place, slot in enumerate(race.order())} if (race := self.race(connection)) else {}
        # A case that is an example is asked without itself, and the engine must then read the instructions again.
        shown = [example["prompt"] for examples in run.applied.examples.values() for example in examples]
        return sorted(
            assignments,
            key=lambda assignment: (variants.prompt_of(assignment.case) in shown, places.get(assignment.slot, 0)),
        )

    def is_settled(self, lab: Lab, run: Run) -> bool:
        with lab.db.read() as connection:
            return (race := self.race(connection)) is not None and race.is_hopeless(case_results(connection, run))

    def best_after(self, connection: Connection, job: Job) -> Job | None:
        """None if the first trial failed."""
        run, race = jobs.standing_run(connection, job), self.race(connection)
        if (
            job.state == "done"
            and run
            and (not race or race.standing(case_results(connection, run)) in ("better", "cheaper"))
        ):
            return job
        return jobs.one(connection, self.against) if self.against else None

    def queue_next(self, lab: Lab, connection: Connection, job: Job) -> None:
        if (best := self.best_after(connection, job)) is None:
            return
        run, model = runs.named(connection, best.run_name or ""), jobs.model_of(connection, best)
        assert run
        totals = runs.totals_of(connection, run, editions.get(connection, run.edition_id).amendment).values()
        reasons = any(each.measures.reasoned for each in totals)
        shown = {
            None: True,
            "reasons": reasons,
            "never_reasoned": not (reasons or self.has_reasoned),
            "ran_out": any(REASONING_CUT in each.measures.flags for each in totals),
        }
        for position, candidate in list(enumerate(self.candidates, 1))[self.position :]:
            if shown[candidate.only_if] and (changed := _changed(lab, model, candidate)):
                place = {"position": position, "previous": job.id, "against": best.id}
                trial = self.model_copy(update=place | {"has_reasoned": not shown["never_reasoned"]})
                stored = trial.model_dump(exclude_defaults=True)
                request: dict[str, Any] = {"priority": job.priority, "pinned_to": job.pinned_to, "variation": stored}
                jobs.enqueue(connection, job.edition_id, changed, job.machine, kind="trial", **request)
                return


def previous_trial(each: Job | Run) -> int | None:
    """The id of the job before it in its tuning."""
    return Trial(**each.variation).previous if each.kind == Trial.kind and each.variation else None


def case_results(connection: Connection, run: Run) -> dict[Slot, CaseResult]:
    """In an order that has nothing to do with that of the table. The cost is in tokens written."""
    verdicts = runs.verdicts(connection, run, editions.get(connection, run.edition_id).amendment)
    costs = dict.fromkeys(verdicts, 0.0)
    for reply in (
        each for name in {slot.family for slot in verdicts} for each in runs.reply_figures(connection, run, name)
    ):
        if (slot := Slot(reply.family, reply.case_id, reply.repetition)) in costs:
            read = reply.prompt_tokens if reply.read_tokens is None else reply.read_tokens
            costs[slot] += (reply.completion_tokens or 0) + (read or 0) / _TOKENS_READ_PER_TOKEN_WRITTEN
    return {
        slot: CaseResult(verdicts[slot].outcome == Outcome.CORRECT, costs[slot]) for slot in sorted(costs, key=digest)
    }


def _changed(lab: Lab, model: Model, candidate: Candidate) -> Model | None:
    """None if the candidate changes nothing, or does not go with the settings that have won so far."""
    try:
        changed = with_settings(lab, model, candidate.settings, "The trial")
    except BadInputError:
        return None
    return None if settings_of(changed).model_dump() == settings_of(model).model_dump() else changed
