"""What a parcel costs to send."""

from typing import NamedTuple

STEP_GRAMS = 500
LONG_SIDE = 100
LONG_SIDE_CENTS = 700


class Tariff(NamedTuple):
    service: str
    first: int
    further: int
    days: int
    most_grams: int


TARIFFS = {
    "home": [
        Tariff("economy", 450, 40, 4, 20_000),
        Tariff("express", 890, 60, 1, 10_000),
        Tariff("freight", 1500, 10, 3, 50_000),
    ],
    "abroad": [
        Tariff("economy", 900, 110, 8, 20_000),
        Tariff("express", 1900, 150, 3, 10_000),
    ],
}


def billable_grams(grams, length, width, height):
    if min(grams, length, width, height) < 1:
        raise ValueError("the weight and every side must be at least 1")
    # In fifths of a gram, so that nothing is rounded early.
    fifths = max(grams * 5, length * width * height)
    return -(-fifths // (5 * STEP_GRAMS)) * STEP_GRAMS


def offers(zone, grams, length, width, height):
    if zone not in TARIFFS:
        raise ValueError(f"there is no zone {zone!r}")
    weight = billable_grams(grams, length, width, height)
    is_long = max(length, width, height) > LONG_SIDE
    found = []
    for tariff in TARIFFS[zone]:
        if weight > tariff.most_grams:
            continue
        cents = tariff.first + tariff.further * (weight // STEP_GRAMS - 1)
        if is_long and tariff.service != "freight":
            cents += LONG_SIDE_CENTS
        found.append({"service": tariff.service, "cents": cents, "days": tariff.days})
    return sorted(found, key=lambda offer: (offer["cents"], offer["days"]))
