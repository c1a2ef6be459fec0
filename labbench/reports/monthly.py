"""What a month of a family's work costs with a model, beside doing it by hand. What is not known is None."""

from typing import Literal

from pydantic import BaseModel

from labbench.base.settings import Workload
from labbench.reports.advice import Decision
from labbench.reports.costs import ratio
from labbench.reports.gates import Gate

Way = Literal["alone", "gate", "checked", "by_hand"]


class Monthly(BaseModel):
    way: Way
    """The model works alone; or alone above its gate; or a person checks all of it; or it is not used."""
    manual_cost: float | None
    cost: float | None
    person_cost: float | None
    running_cost: float | None
    """Tokens or electricity."""
    person_hours: float | None
    device_hours: float | None
    errors_let_through: float
    payback_months: float | None
    """Null for a paid model, and for one that saves nothing."""


class Item(BaseModel):
    """What one case took on average."""

    wrong: float
    seconds: float | None
    money: float | None


def monthly_of(work: Workload, advice: Decision, gate: Gate | None, item: Item, *, is_local: bool) -> Monthly | None:
    if (volume := work.volume) is None:
        return None
    way: Way = "alone" if advice == "delegate" else "gate" if gate else "checked" if advice == "review" else "by_hand"
    automatic, slipped = (1.0, item.wrong) if way == "alone" else (0.0, 0.0)
    if way == "gate" and gate:
        automatic, slipped = gate.automatic_share, gate.automatic_share * gate.wrong / gate.cases
    minutes = _minutes(work, 1 - automatic, item.wrong - slipped, is_checked=advice == "review")
    if way == "gate" and minutes and work.manual_minutes is not None:
        # The answers below a gate are the model's worst, and may take longer to check than to do.
        minutes = min(minutes, (1 - automatic) * work.manual_minutes)
    hours = None if minutes is None else volume * minutes / 60
    asked = 0 if way == "by_hand" else volume
    manual = _times(_times(volume / 60, work.manual_minutes), work.hourly_cost)
    person, running = _times(hours, work.hourly_cost), _times(asked, item.money)
    cost = None if person is None or running is None else person + running
    saving = manual - cost if manual is not None and cost is not None and manual > cost and is_local else None
    return Monthly(
        way=way,
        manual_cost=ratio(manual, 1),
        cost=ratio(cost, 1),
        person_cost=ratio(person, 1),
        running_cost=ratio(running, 1),
        person_hours=ratio(hours, 1),
        device_hours=ratio(_times(asked, item.seconds), 3600) if is_local else 0,
        errors_let_through=round(volume * slipped, 6),
        payback_months=ratio(work.hardware_price, saving),
    )


def _minutes(work: Workload, share: float, wrong: float, *, is_checked: bool) -> float | None:
    """Of a person, for each item of the month. `share` of them are left to the person, and `wrong` are wrong there."""
    by_hand, redoing = _times(share, work.manual_minutes), _times(max(wrong, 0), work.manual_minutes)
    if not is_checked or not share:
        return by_hand
    checking = _times(share, work.review_minutes)
    return None if checking is None or redoing is None else checking + redoing


def _times(amount: float | None, price: float | None) -> float | None:
    return 0.0 if amount == 0 else None if amount is None or price is None else amount * price
