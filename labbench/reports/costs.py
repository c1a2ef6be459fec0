"""Report what a family's cases cost in time, energy and money. What is not known is None, never zero."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from db.models import PRICE_KEYS
from db.totals import Measures
from labbench.base.tariff import Tariff

_ENERGY_SECONDS = 2  # a card's counter moves ten times a second, so a shorter time gives mostly rounding


class Costs(BaseModel):
    """These are the whole family's costs, lost cases included, for each correct case."""

    seconds_per_correct: float | None = None
    wh_per_correct: float | None = None
    cost_per_correct: float | None = None
    cost_basis: Literal["electricity", "tokens"] | None = None


def costs_of(measured: Measures, correct: int, prices: Mapping[str, float], tariff: Tariff) -> Costs:
    cost = ratio(money_for(measured, prices, tariff), correct)
    return Costs(
        seconds_per_correct=ratio(measured.wall_seconds, correct),
        wh_per_correct=ratio(energy_wh(measured), correct),
        cost_per_correct=cost,
        cost_basis=None if cost is None else "tokens" if prices else "electricity",
    )


def spent_on(parts: Sequence[Any]) -> Measures:
    """Add up the tokens, time and energy of these replies or families."""
    names = ("prompt_tokens", "completion_tokens", "wall_seconds", "energy_joules")
    return Measures(**{name: summed(getattr(part, name) for part in parts) for name in names})


def summed(figures: Iterable[Any]) -> Any:
    """The sum is None if any figure is."""
    listed = list(figures)
    return None if None in listed else sum(listed)


def money_for(measured: Measures, prices: Mapping[str, float], tariff: Tariff) -> float | None:
    """A model with prices costs its tokens, and any other its electricity."""
    if not prices:
        energy = energy_wh(measured)
        return None if energy is None or tariff.electricity_price is None else energy / 1000 * tariff.electricity_price
    reading, writing = map(prices.get, PRICE_KEYS)
    if reading is None or writing is None or measured.prompt_tokens is None or measured.completion_tokens is None:
        return None
    return (measured.prompt_tokens * reading + measured.completion_tokens * writing) / 1e6


def energy_wh(measured: Measures) -> float | None:
    return ratio(measured.energy_joules, 3600) if (measured.wall_seconds or 0) >= _ENERGY_SECONDS else None


def ratio(amount: float | None, per: float | None) -> float | None:
    # Six figures: beyond them a sum of floats depends on the order in which the database added them.
    return float(f"{amount / per:.6g}") if amount is not None and per else None
