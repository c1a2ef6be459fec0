import re
from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


class InputError(Exception):
    """`field` tells a form which of its inputs to mark."""

    def __init__(self, field, message):
        super().__init__(message)
        self.field = field


class UnknownSkuError(Exception):
    pass


def parse_sku(value):
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z0-9-]+", value):
        raise InputError("sku", "a SKU has only letters, digits and hyphens")
    return value.upper()


def parse_price(value, field):
    if not isinstance(value, str) or not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,2})?", value):
        raise InputError(field, f'{value!r} is not a price such as "4.50"')
    return Decimal(value).quantize(CENT)


def parse_whole(value, field, minimum):
    if type(value) is not int or value < minimum:
        raise InputError(field, f"{value!r} is not a whole number of at least {minimum}")
    return value


def plus_percent(price, percent):
    return (price * (100 + percent) / 100).quantize(CENT, ROUND_HALF_UP)
