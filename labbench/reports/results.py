"""An edition's official results: one row for each run and family."""

import datetime
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, models, runs, totals
from db.runs import Run
from db.totals import Totals
from editions import Edition, Listing
from families import Terms, kind_of
from judges import Outcome
from labbench.base.settings import Workload
from labbench.lab import Tariff
from labbench.reports.advice import Advice, advice_on, lost_cases, next_diagnostic
from labbench.reports.breakdown import Breakdown, breakdown_of
from labbench.reports.caveats import Caveats, caveats_of
from labbench.reports.costs import Costs, costs_of, energy_wh, money_for, ratio
from labbench.reports.machines import Smallest, smallest_machines
from labbench.reports.monthly import Item, Monthly, monthly_of
from labbench.reports.outlines import outline_of
from labbench.reports.scores import FamilyVerdict, decide
from labbench.reports.slices import OTHER_ANSWER
from labbench.reports.speeds import Series, series_of
from labbench.reports.stages import StageResults, stage_results
from labbench.runs.flags import REASONING_CUT


class ToolUse(BaseModel):
    """An attempt that was interrupted counts in no figure of its run."""

    turns: int
    tool_calls: int
    malformed_calls: int
    tool_seconds: float
    """No part of `wall_seconds`, or of any speed."""
    restarted_cases: int


class _Figures(BaseModel):
    run: str
    model: str
    model_hash: str
    weights_hash: str
    machine: str | None
    family: str
    description: str = ""
    scored_by: Literal["cases", "fields", "points", "mean"] = "cases"
    date: datetime.date | None = None
    """On which the run began, in UTC."""
    verdict: FamilyVerdict
    score: float | None
    threshold: float
    delegate_at: float
    cases: int
    repetitions: int
    outcomes: dict[str, int]
    not_asked: int
    repaired: int
    reused: int = 0
    """The cases whose replies came from an earlier edition."""
    practice_cases: int = 0
    context_tokens: int | None
    limited_by: Literal["model", "memory", "cap"] | None
    filled_tokens: int | None
    """How deep the context was filled to prove that it fits."""
    bound_mib: float | None
    """A generous bound on the peak when full, where the rest of the fill was skipped."""
    cpu_expert_layers: int | None
    """The layers whose experts stayed in host memory, as stated or as found."""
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
    tool_use: ToolUse | None
    monthly: Monthly | None = None


class Result(Series, StageResults, Breakdown, Caveats, Costs, Advice, _Figures):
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
    smallest_machines: list[Smallest]
    electricity_price: float | None
    currency: str | None
    workload: Workload = Workload()


def report(connection: Connection, edition: Edition, tariff: Tariff, *, only: Sequence[int] | None = None) -> Report:
    """Runs that share weights stand together. `only` picks runs by id, in its own order."""
    found = runs.listed(connection, "official", edition_id=edition.id)
    if only is not None:
        found = sorted((run for run in found if run.id in only), key=lambda run: only.index(run.id))
    standing = [run for run in found if run.void_reason is None]
    results = results_of(connection, standing, edition, tariff)
    if only is None:
        places = {each: place for place, each in enumerate(dict.fromkeys(result.weights_hash for result in results))}
        results.sort(key=lambda result: places[result.weights_hash])
    return Report(
        edition=edition.name,
        edition_hash=edition.content_hash,
        amendment=edition.amendment,
        results=results,
        voided=[Voided(run=run.name, model=run.model_name, reason=run.void_reason) for run in found if run.void_reason],
        smallest_machines=smallest_machines(
            standing, ((e.run, e.family) for e in results if e.verdict == "meets" and e.advice)
        ),
        **tariff._asdict(),
    )


def results_of(connection: Connection, official: Sequence[Run], edition: Edition, tariff: Tariff) -> list[Result]:
    """Of these runs of the edition, each in the order of its families."""
    listings, hashes = editions.listings(connection, edition), {run.model_hash for run in official}
    summed = totals.of_runs(connection, "official", [run.id for run in official], edition.amendment)
    weights, prices = models.weights_hashes(connection, hashes), models.prices_of(connection, hashes)

    def result(run: Run, listing: Listing) -> Result:
        terms, family = listing.terms, summed[run.id, listing.terms.name]
        found: dict[str, Any] = _figures(run, listing, family) | {"weights_hash": weights[run.model_hash]}
        if found["score"] is not None:
            found |= _advice(connection, run, edition, terms, family, found["verdict"])
            found |= caveats_of(connection, run, edition, terms, reused=family.measures.reused)
            found |= breakdown_of(connection, run, edition, terms.name)
            found |= _tempered(found)
            if _strays_from_labels(found, run) and outline_of(connection, edition, terms.name).has_closed_list:
                found |= {"next_diagnostic": "constrain_output=true", "try_tuning": False}
            found |= costs_of(family.measures, family.tally.outcomes[Outcome.CORRECT], prices[run.model_hash], tariff)
        if found.get("advice"):
            item = _item(family, prices[run.model_hash], tariff)
            is_local = bool(run.machine and not prices[run.model_hash])
            found["monthly"] = monthly_of(tariff.workload, found["advice"], found["gate"], item, is_local=is_local)
        if found["score"] is not None and terms.toolchain:
            maxima = outline_of(connection, edition, terms.name).maxima if terms.score == "points" else {}
            details = runs.details(connection, run, edition.amendment, terms.name)
            found |= stage_results(terms, family.tally, details, maxima)
        if found["verdict"] != "omitted" and kind_of(terms.kind).open_workspace:
            found["tool_use"] = runs.tool_use(connection, run, terms.name)
        replies = runs.reply_figures(connection, run, terms.name) if terms.depths or terms.length_tokens else []
        return Result(**found, **dict(series_of(terms, run, replies)))

    return [result(run, listing) for run in official for listing in listings]


def _tempered(found: dict[str, Any]) -> dict[str, Any]:
    """What the score alone would advise gives way to what the cases show."""
    if because := found["no_advice_because"]:
        return {"advice": None, "gate": None, "no_gate_because": because, "without_weak": None}
    if found["verdict"] == "invalid":
        return {"gate": None, "no_gate_because": "a case is invalid", "without_weak": None}
    if found["no_interval_because"] and (rest := found["without_weak"]):  # no part of such a family can be delegated
        return {"without_weak": rest.model_copy(update={"may_delegate": False})}
    return {"advice": "review"} if found["advice"] == "delegate" and any(each.weak for each in found["slices"]) else {}


def _strays_from_labels(found: dict[str, Any], run: Run) -> bool:
    """Whether most lost cases have an answer that is none of the labels, which constrained output rules out."""
    strays = sum((each.confused_with or {}).get(OTHER_ANSWER, 0) for each in found["slices"])
    return not run.applied.constrain_output and 2 * strays > sum(dict(found["lost"]).values())


def _item(family: Totals, prices: dict[str, float], tariff: Tariff) -> Item:
    cases, money = family.tally.outcomes.total(), money_for(family.measures, prices, tariff)
    seconds = family.measures.wall_seconds
    return Item(
        wrong=1 - family.tally.outcomes[Outcome.CORRECT] / cases,
        seconds=seconds and seconds / cases,
        money=money and money / cases,
    )


def _advice(
    connection: Connection, run: Run, edition: Edition, terms: Terms, family: Totals, verdict: FamilyVerdict
) -> Advice:
    was_cut = REASONING_CUT in family.measures.flags
    cut = runs.lost_with_flag(connection, run, edition.amendment, terms.name, REASONING_CUT) if was_cut else []
    lost = lost_cases(family.tally, family.undelivered, cut)
    outline = partial(outline_of, connection, edition, terms.name)
    worth_trying = next_diagnostic(lost, run, outline, has_reasoned=family.measures.reasoned > 0)
    return advice_on(terms, verdict, family.tally, lost, worth_trying)


def _figures(run: Run, listing: Listing, family: Totals) -> dict[str, Any]:
    terms, tally, measured = listing.terms, family.tally, family.measures
    verdict, score = decide(listing, tally, run.capabilities)
    return {
        "run": run.name,
        "model": run.model_name,
        "model_hash": run.model_hash,
        "machine": run.machine.label if run.machine else None,
        "family": terms.name,
        "description": terms.description,
        "scored_by": terms.score,
        "date": run.created_at.date(),
        "reused": measured.reused,
        "practice_cases": listing.practice_cases,
        "verdict": verdict,
        "score": score,
        "threshold": float(terms.threshold),
        "delegate_at": float(terms.delegate_at),
        "cases": listing.cases,
        "repetitions": terms.repetitions,
        "outcomes": {outcome.value: tally.outcomes[outcome] for outcome in Outcome},
        "not_asked": 0 if verdict == "omitted" else listing.cases * terms.repetitions - tally.outcomes.total(),
        "repaired": tally.repaired,
        "context_tokens": run.context_tokens,
        **{
            name: run.fit and getattr(run.fit, name)
            for name in ("limited_by", "filled_tokens", "bound_mib", "budget_mib")
        },
        "cpu_expert_layers": run.applied.launch and run.applied.launch.cpu_expert_layers,
        "wall_seconds": ratio(measured.wall_seconds, 1),
        "prompt_tokens": measured.prompt_tokens,
        "completion_tokens": measured.completion_tokens,
        # With no token read or timed there is no speed, which is not a speed of zero.
        "prompt_tokens_per_second": ratio(measured.read_tokens or None, measured.read_seconds),
        "generation_tokens_per_second": ratio(measured.timed_tokens or None, measured.generation_seconds),
        "draft_acceptance": ratio(measured.draft_accepted_tokens, measured.draft_tokens),
        "peak_memory_mib": measured.peak_memory_mib,
        "energy_wh": energy_wh(measured),
        "sampling": run.applied.sampling,
        "reasoning_asked": run.applied.reasoning,
        "reasoning_observed": measured.reasoned,
        "flags": list(measured.flags),
        "tool_use": None,
    }
