"""An edition's official results: one row for each run and family."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, models, runs, totals
from db.runs import Run
from editions import Edition, Listing
from judges import Outcome
from labbench.reports.grading import maxima_of
from labbench.reports.scoring import FamilyVerdict, decide
from labbench.reports.series import Series, series_of
from labbench.reports.staging import Staging, staging_of

_ENERGY_SECONDS = 2  # a card's counter moves ten times a second, so a shorter time gives mostly rounding
_MAXIMA: dict[tuple[str, str], dict[str, dict[str, Decimal]]] = {}


class _Figures(BaseModel):
    run: str
    model: str
    model_hash: str
    weights_hash: str
    machine: str | None
    family: str
    verdict: FamilyVerdict
    score: float | None
    threshold: float
    cases: int
    repetitions: int
    outcomes: dict[str, int]
    not_asked: int
    repaired: int
    context_tokens: int | None
    limited_by: Literal["model", "memory", "cap"] | None
    filled_tokens: int | None
    """How deep the context was filled to prove that it fits."""
    wall_seconds: float | None
    prompt_tokens: int | None
    completion_tokens: int | None
    prompt_tokens_per_second: float | None
    generation_tokens_per_second: float | None
    draft_acceptance: float | None
    peak_memory_mib: float | None
    budget_mib: int | None
    energy_wh: float | None
    sampling: Literal["default", "own"]
    reasoning_asked: str
    reasoning_observed: int
    """In how many replies."""
    flags: list[str]


class Result(Series, Staging, _Figures):
    pass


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


def report(connection: Connection, edition: Edition, *, only: Sequence[int] | None = None) -> Report:
    """Runs that share weights stand together. `only` picks runs by id, in its own order."""
    listings = editions.listings(connection, edition)
    found = runs.listed(connection, "official", edition_id=edition.id)
    if only is not None:
        found = sorted((run for run in found if run.id in only), key=lambda run: only.index(run.id))
    results = [
        result for run in found if run.void_reason is None for result in results_of(connection, run, edition, listings)
    ]
    if only is None:
        order = list(dict.fromkeys(result.weights_hash for result in results))
        results.sort(key=lambda result: order.index(result.weights_hash))
    return Report(
        edition=edition.name,
        edition_hash=edition.content_hash,
        amendment=edition.amendment,
        results=results,
        voided=[Voided(run=run.name, model=run.model_name, reason=run.void_reason) for run in found if run.void_reason],
    )


def results_of(connection: Connection, run: Run, edition: Edition, listings: Sequence[Listing]) -> list[Result]:
    tallies, measures = totals.tallies(connection, run, edition.amendment), totals.measures(connection, run)
    weights_hash, fit = models.weights_hash_of(connection, run.model_hash), run.fit or {}
    results = []
    for listing in listings:
        terms = listing.terms
        tally, measured = tallies[terms.name], measures[terms.name]
        verdict, score = decide(listing, tally, run.capabilities)
        staging = Staging()
        if terms.toolchain and score is not None:
            maxima = _maxima(connection, edition)[terms.name] if terms.score == "points" else {}
            staging = staging_of(terms, tally, totals.details(connection, run, edition.amendment, terms.name), maxima)
        replies = runs.reply_figures(connection, run, terms.name) if terms.depths or terms.length_tokens else []
        results.append(
            Result(
                **dict(staging),
                **dict(series_of(terms, run, replies)),
                run=run.name,
                model=run.model_name,
                model_hash=run.model_hash,
                weights_hash=weights_hash,
                machine=run.machine.label if run.machine else None,
                family=terms.name,
                verdict=verdict,
                score=score,
                threshold=float(terms.threshold),
                cases=listing.cases,
                repetitions=terms.repetitions,
                outcomes={outcome.value: tally.outcomes[outcome] for outcome in Outcome},
                not_asked=0 if verdict == "omitted" else listing.cases * terms.repetitions - tally.outcomes.total(),
                repaired=tally.repaired,
                context_tokens=run.context_tokens,
                limited_by=fit.get("limited_by"),
                filled_tokens=fit.get("filled_tokens"),
                wall_seconds=_ratio(measured.wall_seconds, 1),
                prompt_tokens=measured.prompt_tokens,
                completion_tokens=measured.completion_tokens,
                # With no token read or timed there is no speed, which is not a speed of zero.
                prompt_tokens_per_second=_ratio(measured.read_tokens or None, measured.read_seconds),
                generation_tokens_per_second=_ratio(measured.timed_tokens or None, measured.generation_seconds),
                draft_acceptance=_ratio(measured.draft_accepted_tokens, measured.draft_tokens),
                peak_memory_mib=measured.peak_memory_mib,
                budget_mib=fit.get("budget_mib"),
                energy_wh=_energy_wh(measured),
                sampling=run.applied["sampling"],
                reasoning_asked=run.applied["reasoning"],
                reasoning_observed=measured.reasoned,
                flags=list(measured.flags),
            )
        )
    return results


def _maxima(connection: Connection, edition: Edition) -> dict[str, dict[str, Decimal]]:
    """By family and category. Kept by the edition's hashes, since finding them loads all of its cases."""
    hashes = (edition.content_hash, edition.key_hash)
    if hashes not in _MAXIMA:
        _MAXIMA[hashes] = {
            family.name: {name: most * family.terms.repetitions for name, most in maxima_of(family).items()}
            for family in editions.content(connection, edition).families
        }
    return _MAXIMA[hashes]


def _energy_wh(measured: totals.Measures) -> float | None:
    return _ratio(measured.energy_joules, 3600) if (measured.wall_seconds or 0) >= _ENERGY_SECONDS else None


def _ratio(amount: float | None, per: float | None) -> float | None:
    # Six figures: beyond them a sum of floats depends on the order in which the database added them.
    return float(f"{amount / per:.6g}") if amount is not None and per else None
