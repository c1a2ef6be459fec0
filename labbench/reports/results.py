"""Report an edition's official results: one for each run and family."""

import datetime
from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, models, runs, totals
from db.runs import Run
from editions import Edition, Listing
from families import kind_of
from judges import Outcome
from labbench.base.settings import Workload
from labbench.base.tariff import Tariff
from labbench.base.text import Printable
from labbench.reports.breakdown import Breakdown, Findings, Subject, findings_of, with_decision
from labbench.reports.caveats import Caveats, caveats_of, why_no_advice
from labbench.reports.costs import Costs, costs_of, money_for
from labbench.reports.decision import RANKS, Advice, Decision
from labbench.reports.flat import Flat
from labbench.reports.history import History, Past
from labbench.reports.losses import Losses, losses_of
from labbench.reports.machines import Smallest, smallest_machines
from labbench.reports.monthly import Item, Monthly, MonthlyTotal, monthly_of, total_of
from labbench.reports.outlines import outline_of
from labbench.reports.repeats import Repeats
from labbench.reports.resources import Resources, ToolUse, resources_of
from labbench.reports.scores import Scoring, scoring_of, with_interval
from labbench.reports.speeds import Series, series_of
from labbench.reports.stages import StageResults, stage_results


class About(BaseModel):
    run: str
    model: str
    model_hash: str
    weights_hash: str
    machine: str | None
    family: str
    description: str = ""
    date: datetime.date | None = None
    """On which the run began, in UTC."""
    answered_as: Printable | None = None
    """The name that an endpoint gave its model, if that is not the name that was asked for."""
    void: bool = False
    """If so, nothing of this result stands. Its verdict and advice are only a record of what its replies gave."""


class Month(BaseModel):
    monthly: Monthly | None = None


class Result(Flat):
    about: About
    scoring: Scoring
    decision: Decision
    history: History
    caveats: Caveats
    breakdown: Breakdown
    losses: Losses
    costs: Costs
    month: Month
    resources: Resources
    stages: StageResults
    series: Series


class Voided(BaseModel):
    run: str
    model: str
    reason: str


class Report(BaseModel):
    edition: str
    edition_hash: str
    amendment: int
    results: list[Result]
    voided: list[Voided]
    smallest_machines: list[Smallest]
    electricity_price: float | None
    currency: str | None
    workload: Workload = Workload()
    workloads: dict[str, Workload] = {}
    """By family: the figures that its month rests on."""
    monthly_total: MonthlyTotal | None = None


def report(connection: Connection, edition: Edition, tariff: Tariff, *, only: Sequence[int] | None = None) -> Report:
    """Runs that share weights stand together. `only` picks runs by id, in its own order."""
    listed = runs.listed(connection, "official", edition_id=edition.id)
    if only is not None:
        listed = sorted((run for run in listed if run.id in only), key=lambda run: only.index(run.id))
    standing = [run for run in listed if run.void_reason is None]
    families = [listing.terms.name for listing in editions.listings(connection, edition)]
    tariff.require_families(families)
    results = results_of(connection, standing, edition, tariff)
    if only is None:
        weights = list(dict.fromkeys(result.about.weights_hash for result in results))
        results.sort(key=lambda result: weights.index(result.about.weights_hash))
    meeting = [result.about for result in results if result.decision.advice in ("delegate", "review")]
    return Report(
        edition=edition.name,
        edition_hash=edition.content_hash,
        amendment=edition.amendment,
        results=results,
        voided=[
            Voided(run=run.name, model=run.model_name, reason=run.void_reason) for run in listed if run.void_reason
        ],
        smallest_machines=smallest_machines(standing, ((about.run, about.family) for about in meeting)),
        electricity_price=tariff.electricity_price,
        currency=tariff.currency,
        workload=tariff.workload,
        workloads={family: work for family in families if (work := tariff.workload_of(family)).volume},
        monthly_total=_monthly_total(results, tariff),
    )


def by_family(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Give each family's results from the best advice down. The family's advice is about the first."""
    families = defaultdict(list)
    for result in results:
        families[result.about.family].append(result)
    return {family: sorted(rivals, key=_merit) for family, rivals in families.items()}


def _merit(result: Result) -> tuple[int, float, float]:
    decision = result.decision
    drifted = decision.shortfall if decision.withdrawn else None
    errors_now = drifted.wrong / drifted.cases if drifted else 0
    return merit(decision.advice, decision.automatic_share, result.scoring.score, errors_now)


def merit(
    advice: Advice | None, automatic_share: float, score: float | None, errors_now: float
) -> tuple[int, float, float]:
    """Give a key that sorts the best result first. A model that has drifted is ranked by its errors now."""
    return RANKS[advice], -automatic_share, -min(score or 0, 100 * (1 - errors_now))


def results_of(
    connection: Connection, official: Sequence[Run], edition: Edition, tariff: Tariff, *, as_earned: bool = False
) -> list[Result]:
    """Give the results of these runs of the edition, each in the order of its families.

    `as_earned` leaves later dated repeats out of account. It is for a history, and nothing may be done by it.
    """
    reader = _Reader(connection, official, edition, tariff, as_earned=as_earned)
    listings = editions.listings(connection, edition)
    return [reader.result(run, listing) for run in official for listing in listings]


class _Reader:
    def __init__(
        self, connection: Connection, official: Sequence[Run], edition: Edition, tariff: Tariff, *, as_earned: bool
    ) -> None:
        self._connection, self._edition, self._tariff = connection, edition, tariff
        self._repeats, self._as_earned = Repeats(connection), as_earned
        hashes = {run.model_hash for run in official}
        self._totals = totals.of_runs(connection, "official", [run.id for run in official], edition.amendment)
        self._weights, self._prices = models.weights_hashes(connection, hashes), models.prices_of(connection, hashes)
        self._records = self._repeats.records_of(edition)
        self._other_names = {run.id: runs.answered_otherwise(connection, run) for run in official}

    def result(self, run: Run, listing: Listing) -> Result:
        connection, terms = self._connection, listing.terms
        subject = Subject(run, self._edition, listing, self._totals[run.id, terms.name])
        tally, measured, prices = subject.totals.tally, subject.totals.measures, self._prices[run.model_hash]
        about, scoring = self._about(run, listing), scoring_of(listing, tally, run)
        past = self._records.past_of(run, terms, about.weights_hash)
        has_tools = scoring.verdict != "omitted" and kind_of(terms.kind).workspaces
        resources = resources_of(
            run, measured, ToolUse(**runs.tool_use(connection, run, terms.name)) if has_tools else None
        )
        replies = runs.reply_figures(connection, run, terms.name) if terms.depths or terms.length_tokens else []
        series = series_of(terms, run, replies)
        if scoring.score is None:
            return Result(
                about=about,
                scoring=scoring,
                decision=Decision(looks=past.looks),
                history=History(reused=measured.reused),
                caveats=Caveats(),
                breakdown=Breakdown(),
                losses=Losses(repaired=tally.repaired),
                costs=Costs(),
                month=Month(),
                resources=resources,
                stages=StageResults(),
                series=series,
            )
        findings, item = self._standing(subject, past)
        work, is_local = self._tariff.workload_of(terms.name), bool(run.machine and not prices)
        return Result(
            about=about,
            scoring=with_interval(scoring, terms, tally, findings.distinct_cases, findings.baseline_score),
            decision=findings.decision,
            history=findings.history,
            caveats=caveats_of(connection, subject, findings),
            breakdown=findings.breakdown,
            losses=losses_of(connection, subject, findings.breakdown.slices),
            costs=costs_of(measured, tally.outcomes[Outcome.CORRECT], prices, self._tariff),
            month=Month(monthly=None if about.void else monthly_of(work, findings.decision, item, is_local=is_local)),
            resources=resources,
            stages=self._stages(subject),
            series=series,
        )

    def _standing(self, subject: Subject, past: Past) -> tuple[Findings, Item]:
        connection, item = self._connection, self._item(subject)
        findings = findings_of(connection, subject, self._records, past, why_no_advice(connection, subject))
        if self._as_earned:
            return findings, item
        family = subject.listing.terms.name
        decision, night = self._repeats.standing(
            subject.run, family, findings.decision, has_reused=bool(findings.history.reused)
        )
        if night:
            item = item._replace(wrong=max(item.wrong, night.wrong / night.asked))
        if decision is not findings.decision:
            findings = with_decision(connection, subject, findings, decision)
        return findings, item

    def _about(self, run: Run, listing: Listing) -> About:
        return About(
            run=run.name,
            model=run.model_name,
            model_hash=run.model_hash,
            weights_hash=self._weights[run.model_hash],
            machine=run.machine.label if run.machine else None,
            family=listing.terms.name,
            description=listing.terms.description,
            date=run.created_at.date(),
            answered_as=self._other_names[run.id],
            void=run.void_reason is not None,
        )

    def _item(self, subject: Subject) -> Item:
        tally, measured = subject.totals.tally, subject.totals.measures
        cases, money = tally.outcomes.total(), money_for(measured, self._prices[subject.run.model_hash], self._tariff)
        return Item(
            cases=subject.listing.cases,
            wrong=1 - tally.outcomes[Outcome.CORRECT] / cases,
            seconds=None if measured.wall_seconds is None else measured.wall_seconds / cases,
            money=None if money is None else money / cases,
        )

    def _stages(self, subject: Subject) -> StageResults:
        terms = subject.listing.terms
        if not terms.toolchain:
            return StageResults()
        maxima = outline_of(self._connection, self._edition, terms.name).maxima if terms.score == "points" else {}
        details = runs.details(self._connection, subject.run, self._edition.amendment, terms.name)
        return stage_results(terms, subject.totals.tally, details, maxima)


def _monthly_total(results: Sequence[Result], tariff: Tariff) -> MonthlyTotal | None:
    best = {family: rivals[0] for family, rivals in by_family(results).items()}
    months = {family: result.month.monthly for family, result in best.items() if result.month.monthly}
    if not months:
        return None
    local = {family for family, result in best.items() if result.about.machine and result.costs.cost_basis != "tokens"}
    return total_of(tariff.workload, months, {family: best[family].about.run for family in months}, local)
