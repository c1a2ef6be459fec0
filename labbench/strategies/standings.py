"""Work out where each candidate of a choice stands, from its heats in their order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from db.machines import Machine
from db.models import Model
from families import Capability
from labbench.runs.clock import FEWEST_TO_JUDGE, OfficialPass, pace_of
from labbench.runs.racing import CHEAPER, HALF_A_POINT, Contest
from labbench.runs.run_kinds import Heat
from labbench.strategies.strategy import JobResult
from labbench.strategies.tuning import Candidate

Exit = Literal["failed", "unable", "too_slow", "out_of_time", "behind"]

_MOST_LOADING_SECONDS, _LOADING_SHARE = 600, 0.1  # for the context search of an official pass


class Entrant(BaseModel):
    model: Model
    machine: Machine | None
    size_mib: float
    """The time is shared out by this."""
    gains: dict[str, Any]
    """The settings that are likely to help, with which it enters."""
    changes: list[Candidate]
    """What is tried if it stays in the running."""


class Rules(BaseModel):
    seconds: float | None
    """The whole choice may take so long."""
    race_cases: int
    official_requests: int
    needs: list[Capability]
    finalists: int

    def official_pass(self, entrant: Entrant) -> OfficialPass:
        loading = min(_MOST_LOADING_SECONDS, _LOADING_SHARE * (self.seconds or 0))
        return OfficialPass(self.official_requests, loading if entrant.model.source.is_local else 0)


@dataclass(slots=True)
class Runner:
    place: int
    entrant: Entrant
    heats: list[JobResult] = field(default_factory=list)
    kept: list[JobResult] = field(default_factory=list)
    """Its entry, and each change that was kept."""
    helped: list[Candidate] = field(default_factory=list)
    """Those of the changes that made it better, and not just cheaper."""
    exit: Exit | None = None
    """Why its entry was its end."""
    beaten_by: "Runner | None" = None
    beating: JobResult | None = None
    """The heat of that rival."""

    @property
    def best(self) -> JobResult:
        return self.kept[-1]

    @property
    def pace(self) -> float:
        return pace_of(self.best.cases.values())

    @property
    def cost(self) -> tuple[float, float]:
        """Give the money and then the seconds that a case takes."""
        source, measures = self.best.job.source, self.best.measures
        read = sum(family.prompt_tokens or 0 for family in measures) * (source.input_price_per_million or 0)
        written = sum(family.completion_tokens or 0 for family in measures) * (source.output_price_per_million or 0)
        return (read + written) / len(self.best.cases), self.pace

    def is_cheaper_than(self, other: "Runner") -> bool:
        (money, seconds), (other_money, other_seconds) = self.cost, other.cost
        return money < CHEAPER * other_money if money or other_money else seconds < CHEAPER * other_seconds


def heat_of(result: JobResult) -> Heat:
    return Heat.model_validate(result.job.variation)


class Standings:
    def __init__(self, rules: Rules, entrants: Sequence[Entrant], results: Sequence[JobResult]) -> None:
        """`results` are of heats that have ended."""
        self._rules = rules
        self.runners = [Runner(place, entrant) for place, entrant in enumerate(entrants)]
        self.leader: Runner | None = None
        self.seconds_left = rules.seconds or float("inf")
        for result in results:
            heat = heat_of(result)
            runner = self.runners[heat.entrant]
            runner.heats.append(result)
            self.seconds_left -= result.seconds
            if heat.position:
                self._judge_change(runner, runner.entrant.changes[heat.position - 1], result)
            else:
                self._judge_entry(runner, result)
            if runner.kept and (self.leader is None or self.lead_of(runner) > 0):
                self.leader = runner

    def lead_of(self, runner: Runner) -> float:
        assert self.leader
        return Contest(self.leader.best.cases).lead(runner.best.cases)

    def in_the_running(self) -> list[Runner]:
        """List those that are not detectably worse than the leader, from the best down."""
        if self.leader is None:
            return []
        contest = Contest(self.leader.best.cases)
        running = [runner for runner in self.runners if runner.kept and not contest.is_worse(runner.best.cases)]
        return sorted(running, key=lambda runner: (runner is not self.leader, -self.lead_of(runner)))

    def finalists(self) -> list[Runner]:
        """Take the best, or a cheaper one within half a point. Further ones are the cheapest in the running."""
        if (leader := self.leader) is None:
            return []
        cheapest_first = sorted(self.in_the_running(), key=lambda runner: runner.cost)
        close = (runner for runner in cheapest_first if self.lead_of(runner) >= -HALF_A_POINT)
        chosen = [next((runner for runner in close if runner.is_cheaper_than(leader) and self._fits([runner])), leader)]
        for runner in cheapest_first:
            if len(chosen) < self._rules.finalists and runner is not chosen[0] and self._fits([*chosen, runner]):
                chosen.append(runner)
        return chosen

    def seconds_for(self, runners: Sequence[Runner]) -> float:
        """Give the time that is kept for their official passes."""
        return sum(self._rules.official_pass(runner.entrant).seconds_at(runner.pace) for runner in runners)

    @property
    def free_seconds(self) -> float:
        return self.seconds_left - self.seconds_for(self.finalists())

    def _fits(self, runners: Sequence[Runner]) -> bool:
        return self.seconds_for(runners) <= self.seconds_left

    def _judge_entry(self, runner: Runner, result: JobResult) -> None:
        runner.exit = self._exit_by(runner, result)
        if runner.exit is None:
            runner.kept.append(result)
        elif runner.exit == "behind" and self.leader:
            runner.beaten_by, runner.beating = self.leader, self.leader.best

    def _exit_by(self, runner: Runner, result: JobResult) -> Exit | None:
        if result.job.state != "done" or result.is_void:
            return "failed"
        if not (result.cases and set(self._rules.needs) <= set(result.capabilities)):
            return "unable"
        if self.leader and Contest(self.leader.best.cases).is_hopeless(result.cases):
            return "behind"
        if not self._rules.official_pass(runner.entrant).may_fit(pace_of(result.cases.values()), self.seconds_left):
            return "too_slow"
        is_too_few = len(result.cases) < min(FEWEST_TO_JUDGE, self._rules.race_cases)
        return "out_of_time" if self.leader and is_too_few else None

    def _judge_change(self, runner: Runner, change: Candidate, result: JobResult) -> None:
        if not runner.kept or result.job.state != "done" or result.is_void:
            return
        standing = heat_of(result).race_of_change(runner.best.cases).standing(result.cases)
        if standing in ("better", "cheaper"):
            runner.kept.append(result)
        if standing == "better":
            runner.helped.append(change)
