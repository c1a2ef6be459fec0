"""What a family's cases cost in time, energy and money. What is not known is None, never zero."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import jobs, models
from db.runs import Run
from db.totals import Measures
from labbench.lab import Tariff

_ENERGY_SECONDS = 2  # a card's counter moves ten times a second, so a shorter time gives mostly rounding
_PRICES = ("input_price_per_million", "output_price_per_million")


class Costs(BaseModel):
    """The whole family's, lost cases included, for each correct one."""

    seconds_per_correct: float | None = None
    wh_per_correct: float | None = None
    cost_per_correct: float | None = None
    cost_basis: Literal["electricity", "tokens"] | None = None


def prices_of(connection: Connection, run: Run) -> dict[str, Any]:
    """Prices are no part of a model, so they can be stated after its run: under a name, or by asking for it again."""
    sources = [*models.registered_sources(connection, run.model_hash), jobs.source_of(connection, run)]
    return next(filter(None, ({key: each[key] for key in _PRICES if key in each} for each in sources)), {})


def costs_of(measured: Measures, correct: int, prices: Mapping[str, float], tariff: Tariff) -> Costs:
    energy = energy_wh(measured)
    if prices:
        money = token_cost(measured, prices)
    else:
        money = None if energy is None or tariff.electricity_price is None else energy / 1000 * tariff.electricity_price
    cost = ratio(money, correct)
    return Costs(
        seconds_per_correct=ratio(measured.wall_seconds, correct),
        wh_per_correct=ratio(energy, correct),
        cost_per_correct=cost,
        cost_basis=None if cost is None else "tokens" if prices else "electricity",
    )


def token_cost(measured: Measures, prices: Mapping[str, float]) -> float | None:
    reading, writing = map(prices.get, _PRICES)
    if reading is None or writing is None or measured.prompt_tokens is None or measured.completion_tokens is None:
        return None
    return (measured.prompt_tokens * reading + measured.completion_tokens * writing) / 1e6


def energy_wh(measured: Measures) -> float | None:
    return ratio(measured.energy_joules, 3600) if (measured.wall_seconds or 0) >= _ENERGY_SECONDS else None


def ratio(amount: float | None, per: float | None) -> float | None:
    # Six figures: beyond them a sum of floats depends on the order in which the database added them.
    return float(f"{amount / per:.6g}") if amount is not None and per else None
