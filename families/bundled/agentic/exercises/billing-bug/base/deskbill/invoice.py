import json
from pathlib import Path

from .money import discounted, share
from .periods import billed_days, days_in_month

PRICES = json.loads((Path(__file__).parents[1] / "prices.json").read_text())


def line(booking, year, month):
    days = billed_days(booking["start"], booking["end"], year, month)
    price = share(PRICES[booking["item"]], days, days_in_month(year, month))
    return discounted(price, booking.get("discount", 0))


def total(bookings, year, month):
    return sum(line(booking, year, month) for booking in bookings)
