"""Report a choice: how far each candidate got and why, and the finalists' results."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, experiments
from db.experiments import Experiment
from db.jobs import ACTIVE
from labbench.base.progress import describe_time
from labbench.base.tariff import Tariff
from labbench.base.text import Printable
from labbench.reports.costs import ratio
from labbench.reports.results import Result, report
from labbench.runs.clock import pace_of
from labbench.runs.racing import HALF_A_POINT, Contest
from labbench.strategies.choice import ChoiceStrategy
from labbench.strategies.standings import Runner, Standings, heat_of
from labbench.strategies.strategy import JobResult, result_of

Stage = Literal["waiting", "racing", "raced", "tuned", "finalist", "left_out"]

_NO_LONGER_SHOWN = "It was dropped on practice verdicts that have since been amended or voided."


class CandidateRecord(BaseModel):
    model: Printable
    stage: Stage
    """How far it got."""
    cases: int = 0
    """The practice cases that it was asked with its best settings."""
    correct: int = 0
    seconds: float = 0
    """Of all its heats, with their loading."""
    dropped: Printable | None = None
    """Why it gets no official pass. Null for a finalist, and while that is open."""
    requests: int = 0
    """The cases of all its heats."""
    seconds_per_case: float | None = None
    settings: dict[str, Any] = {}
    """Its best, as a settings file has them."""
    changed: list[str] = []
    """The names of those that differ from the settings as given."""
    trials: list[str] = []
    """The run of each heat."""
    run: str | None = None
    """Its official run."""


class Choice(BaseModel):
    id: int
    edition: str
    hours: float | None
    state: Literal["running", "done", "stopped"]
    """A choice that has stopped is resumed by asking for it again."""
    job: int | None
    """The one that is queued or running."""
    problem: Printable | None
    """Why it has stopped, if its last job faulted."""
    answered_by: list[Printable | None]
    """For each family: the model whose answers are its key, if it is one."""
    practice_cases: int
    race_cases: int
    """The most that one heat asks."""
    scored_requests: int
    slowest_seconds_per_case: float | None
    """A model that takes longer has no time for its official pass."""
    seconds: float
    """Spent so far."""
    chosen: Printable | None
    candidates: list[CandidateRecord]
    """In the order of their turns. It is no ranking."""
    results: list[Result]
    """Of the official passes, the chosen model's first."""

    @property
    def run_ids(self) -> list[int]:
        return [
            int(run.removeprefix("official-")) for run in dict.fromkeys(result.about.run for result in self.results)
        ]


class _Final(NamedTuple):
    by_place: Mapping[int, JobResult]
    """The official pass of each candidate that has had one."""
    passes: Sequence[JobResult]
    """Those that no other has taken the place of."""
    chosen: Runner | None


def choice_record(connection: Connection, experiment: Experiment, tariff: Tariff) -> Choice:
    strategy, edition = (
        ChoiceStrategy.model_validate(experiment.strategy),
        editions.get(connection, experiment.edition_id),
    )
    rounds = [[result_of(connection, job) for job in jobs] for jobs in experiments.rounds(connection, experiment)]
    results = [result for round_results in rounds for result in round_results]
    official = [result for result in results if result.job.kind == "official"]
    passes = rounds[-1] if official else []  # any before them have failed
    standings = strategy.standings([result for result in results if result.job.state in ("done", "faulted")])
    active = [result for result in results if result.job.state in ACTIVE]
    is_done = bool(passes) and all(result.job.state == "done" and not result.is_void for result in passes)
    is_decided = bool(passes) or not (active or standings.leader or results[-1].job.state == "cancelled")
    chosen = standings.runner_of(passes[0]) if passes else None
    final = _Final(
        {runner.place: result for result in official if (runner := standings.runner_of(result))}, passes, chosen
    )
    records = [_record(strategy, standings, runner, final, active, is_decided) for runner in standings.runners]
    records += [CandidateRecord(model=name, stage="left_out", dropped=reason) for name, reason in strategy.left_out]
    run_ids, rules = [result.job.run_id for result in passes if result.job.run_id], strategy.rules
    listings = editions.listings(connection, edition)
    return Choice(
        id=experiment.id,
        edition=edition.name,
        hours=rules.seconds and rules.seconds / 3600,
        state="running" if active else "done" if is_done else "stopped",
        job=active[0].job.id if active else None,
        problem=results[-1].job.message if results[-1].job.state == "faulted" and not active else None,
        answered_by=[listing.terms.answered_by or None for listing in listings],
        practice_cases=sum(listing.practice_cases for listing in listings),
        race_cases=rules.race_cases,
        scored_requests=rules.official_requests,
        slowest_seconds_per_case=rules.seconds
        and rules.official_pass(strategy.entrants[-1]).slowest_pace(rules.seconds),
        seconds=round(sum(result.seconds for result in results), 3),
        chosen=chosen.entrant.model.name if chosen else None,
        candidates=records,
        results=report(connection, edition, tariff, only=run_ids).results if run_ids else [],
    )


def _record(
    strategy: ChoiceStrategy,
    standings: Standings,
    runner: Runner,
    final: _Final,
    active: Sequence[JobResult],
    is_decided: bool,
) -> CandidateRecord:
    given = runner.entrant.model
    under_way = [result for result in active if result.job.kind == "trial" and heat_of(result).entrant == runner.place]
    heats = [*runner.heats, *under_way]
    if not heats:
        dropped = "No time was left for it." if is_decided else None
        return CandidateRecord(model=given.name, stage="left_out" if is_decided else "waiting", dropped=dropped)
    best = runner.best if runner.kept else heats[-1]
    official = final.by_place.get(runner.place)
    stage: Stage = "tuned" if any(heat_of(result).position for result in heats) else "raced"
    dropped = None
    if official and official not in final.passes:
        dropped = f"Its official pass failed, so the next best took its place. {official.job.message or ''}".strip()
    elif not (official or under_way) and (runner.exit not in (None, "undecided") or is_decided):
        dropped = _why_dropped(strategy, standings, runner, final.chosen)
    settings, stated = (official or best).job.source.model_dump(), given.source.model_dump()
    return CandidateRecord(
        model=given.name,
        stage="finalist" if official and not dropped else "racing" if under_way else stage,
        cases=len(best.cases),
        correct=sum(case.is_correct for case in best.cases.values()),
        seconds=round(sum(result.seconds for result in heats), 3),
        dropped=dropped,
        requests=sum(len(result.cases) for result in heats),
        seconds_per_case=ratio(pace_of(best.cases.values()), 1) if best.cases else None,
        settings=settings,
        changed=[key for key in settings | stated if settings.get(key) != stated.get(key)],
        trials=[result.job.run_name for result in heats if result.job.run_name],
        run=official.job.run_name if official else None,
    )


def _why_dropped(strategy: ChoiceStrategy, standings: Standings, runner: Runner, chosen: Runner | None) -> str:
    entry = runner.entry
    match runner.exit:
        case "failed":
            return "Its trial was voided." if entry.is_void else f"It failed. {entry.job.message or ''}".strip()
        case "cut_off":
            return entry.job.message or ""
        case "undecided":
            return _NO_LONGER_SHOWN
        case "unable":
            lacking = [need for need in strategy.rules.needs if need not in entry.capabilities]
            if not lacking:
                return "It could be asked no case, as happens when its context is too short for them."
            return f"It lacks {' and '.join(lacking)}, which the task needs."
        case "too_slow":
            needed = strategy.rules.official_pass(runner.entrant).seconds_at(pace_of(entry.cases.values()))
            return f"Too slow for the time that was left: its official pass needs {describe_time(needed)}."
        case "out_of_time":
            return "The time ran out before it could be judged."
        case "behind":
            assert runner.beaten_by
            assert runner.beating
            return _behind(entry, runner.beaten_by, runner.beating)
    return _why_not_chosen(standings, runner, chosen)


def _why_not_chosen(standings: Standings, runner: Runner, chosen: Runner | None) -> str:
    assert standings.leader
    if standings.lead_of(runner) < -HALF_A_POINT:
        return _behind(runner.best, standings.leader, standings.leader.best)
    for rival in standings.runners:
        if rival.kept and Contest(rival.best.cases).is_worse(runner.best.cases):
            return _behind(runner.best, rival, rival.best)
    if not (chosen and chosen.kept) or Contest(chosen.best.cases).lead(runner.best.cases) > HALF_A_POINT:
        return _NO_LONGER_SHOWN
    if chosen.is_cheaper_than(runner):
        return f"{chosen.entrant.model.name} did about as well, and is cheaper."
    return f"{chosen.entrant.model.name} did about as well, and this one would save little or nothing."


def _behind(result: JobResult, rival: Runner, its_result: JobResult) -> str:
    contest = Contest(its_result.cases)
    won, lost = contest.changes(result.cases)
    opening = "Worse than" if contest.is_worse(result.cases) else "Not detectably worse, but behind"
    return f"{opening} {rival.entrant.model.name}: where the two differed, it lost {lost:,} and won {won:,}."
