"""Report what a month of a family's work costs with a model, beside doing it by hand. What is not known is None."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import BaseModel

from labbench.base.settings import Workload
from labbench.base.statistics import wilson_interval
from labbench.reports.costs import ratio, summed
from labbench.reports.decision import Decision

Way = Literal["alone", "gate", "checked", "by_hand"]
USUAL_SAMPLE = 60


class Figures(BaseModel):
    manual_cost: float | None
    cost: float | None
    """The person, running the model, and the errors at the measured rate."""
    cost_at_most: float | None
    """The same with `errors_at_most`."""
    person_cost: float | None
    running_cost: float | None
    """Tokens or electricity."""
    cost_of_errors: float
    cost_of_errors_at_most: float
    person_hours: float | None
    device_hours: float | None
    errors_let_through: float
    """At the measured rate."""
    errors_at_most: float
    """At the promise's bound, and for checked items at the high end of their interval."""
    payback_months: float | None
    no_payback_because: str | None


class Monthly(Figures):
    way: Way
    """The model works alone; or alone above its gate; or a person checks all of it; or it is not used."""
    checks_the_rest: bool
    """Whether a person checks the model's answers to the other items, and does not do them by hand."""


class MonthlyTotal(Figures):
    """This adds up the families that have monthly figures, each with the model that the sheet opens with."""

    runs: dict[str, str]
    """By family."""


class Item(NamedTuple):
    """This is what one case took on average."""

    cases: int
    wrong: float
    seconds: float | None
    money: float | None


class _Rest(NamedTuple):
    """This is the work that is left to a person, for each item of the month."""

    minutes: float | None
    errors: float = 0
    errors_at_most: float = 0
    is_checked: bool = False


def monthly_of(work: Workload, decision: Decision, item: Item, *, is_local: bool) -> Monthly | None:
    if (volume := work.volume) is None or decision.advice is None:
        return None
    gate, automatic, way = decision.gate, decision.automatic_share, _way(decision)
    unseen = automatic * (decision.automatic_error_rate or 0)
    rest = _Rest(_times(1 - automatic, work.manual_minutes))
    if decision.advice == "review":
        checked = _checked(work, 1 - automatic, max(item.wrong - unseen, 0), item.cases)
        # The answers below a gate are the model's worst, and may cost more to check than to do.
        rest = _cheaper(work, checked, rest) if gate else checked
    errors = volume * (unseen + rest.errors)
    errors_at_most = volume * ((automatic * gate.error_bound if gate else 0) + rest.errors_at_most)
    hours = _times(volume / 60, rest.minutes) if rest.minutes != 0 else 0
    asked = 0 if way == "by_hand" else volume
    manual = _times(_times(volume / 60, work.manual_minutes), work.hourly_cost)
    person, running = _times(hours, work.hourly_cost), _times(asked, item.money)
    of_errors, of_most_errors = (count * (work.error_cost or 0) for count in (errors, errors_at_most))
    cost = summed([person, running, of_errors])
    why = _why_no_payback(work, manual, person, cost) if is_local else "it does not run on your hardware"
    if way == "by_hand":
        why = "the model is not used"
    return Monthly(
        way=way,
        checks_the_rest=rest.is_checked,
        manual_cost=ratio(manual, 1),
        cost=ratio(cost, 1),
        cost_at_most=ratio(summed([person, running, of_most_errors]), 1),
        person_cost=ratio(person, 1),
        running_cost=ratio(running, 1),
        cost_of_errors=round(of_errors, 6),
        cost_of_errors_at_most=round(of_most_errors, 6),
        person_hours=ratio(hours, 1),
        device_hours=ratio(_times(asked, item.seconds), 3600) if is_local else 0,
        errors_let_through=round(errors, 6),
        errors_at_most=round(errors_at_most, 6),
        payback_months=None if why or manual is None else ratio(work.hardware_price, manual - cost),
        no_payback_because=why,
    )


def usual_sample(items: int) -> int:
    """Give the size of a batch's blind audit, where none is asked for."""
    return USUAL_SAMPLE if items > USUAL_SAMPLE else items // 2


def audit_cost(month: Monthly, volume: int) -> float | None:
    """Give what the usual audit of one batch adds: its items are done by hand, in place of what they would take."""
    if month.manual_cost is None or month.person_cost is None:
        return None
    return ratio(usual_sample(volume) * (month.manual_cost - month.person_cost), volume)


def audited_payback(month: Monthly, work: Workload) -> float | None:
    """Give the months to pay back the hardware with that audit. None if nothing is saved, or it is not known."""
    audit = audit_cost(month, work.volume or 0)
    if audit is None or month.manual_cost is None or month.cost is None:
        return None
    saved = month.manual_cost - month.cost - audit
    return ratio(work.hardware_price, saved) if saved > 0 else None


def total_of(work: Workload, months: Mapping[str, Monthly], runs: Mapping[str, str], local: set[str]) -> MonthlyTotal:
    """All three are by family. The hardware is bought once, and is paid back by the families that run on it."""
    added = Figures.model_fields.keys() - {"payback_months", "no_payback_because"}
    sums = {name: ratio(summed(getattr(month, name) for month in months.values()), 1) for name in added}
    on_hardware = [month for family, month in months.items() if family in local and month.way != "by_hand"]
    manual, person, cost = (
        summed(getattr(month, name) for month in on_hardware) for name in ("manual_cost", "person_cost", "cost")
    )
    why = _why_no_payback(work, manual, person, cost) if on_hardware else "none of the work runs on your hardware"
    payback = None if why else ratio(work.hardware_price, manual - cost)
    return MonthlyTotal.model_validate(sums | {"payback_months": payback, "no_payback_because": why, "runs": runs})


def _way(decision: Decision) -> Way:
    if decision.advice == "delegate":
        return "alone"
    if decision.gate:
        return "gate"
    return "checked" if decision.advice == "review" else "by_hand"


def _checked(work: Workload, share: float, wrong: float, cases: int) -> _Rest:
    """`share` of all the items are checked, and `wrong` of all the items are errors among those."""
    caught = 1 if work.catch_rate is None else work.catch_rate
    minutes = summed([_times(share, work.review_minutes), _times(caught * wrong, work.manual_minutes)])
    _, worst_rate = wilson_interval(min(wrong / share, 1), max(round(share * cases), 1))
    return _Rest(minutes, (1 - caught) * wrong, (1 - caught) * share * worst_rate, is_checked=True)


def _cheaper(work: Workload, checked: _Rest, by_hand: _Rest) -> _Rest:
    if checked.minutes is None or by_hand.minutes is None:
        return checked
    minutes_for_an_error = 60 * work.error_cost / work.hourly_cost if work.error_cost and work.hourly_cost else 0
    return checked if checked.minutes + checked.errors * minutes_for_an_error <= by_hand.minutes else by_hand


def _why_no_payback(work: Workload, manual: float | None, person: float | None, cost: float | None) -> str | None:
    if work.hardware_price is None:
        return "the hardware's price is not given"
    if manual is None or person is None:
        return "a person's time or its cost is not given"
    if cost is None:
        return "the cost of running the model is unknown (it takes a GPU's energy counter and a price for electricity)"
    return None if manual > cost else "it saves nothing"


def _times(amount: float | None, price: float | None) -> float | None:
    if amount == 0:
        return 0.0
    return None if amount is None or price is None else amount * price
