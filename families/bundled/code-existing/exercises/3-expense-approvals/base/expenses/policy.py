"""What a claim is worth, and who may do what."""

from expenses.errors import InputError

EURO_CENTS_PER_100 = {"EUR": 100, "GBP": 117, "USD": 92}


def worth(cents, currency):
    """In euro cents, rounded down. It is stored with the claim, since rates change."""
    if type(cents) is not int or cents <= 0:
        raise InputError("cents must be a whole number above 0")
    if not isinstance(currency, str) or currency not in EURO_CENTS_PER_100:
        raise InputError("the currency is unknown")
    return cents * EURO_CENTS_PER_100[currency] // 100


def manages(user, claim):
    return user["role"] == "manager" and user["team"] == claim["team"]


def may_see(user, claim):
    return user["id"] == claim["user_id"] or manages(user, claim) or user["role"] == "finance"


def may_decide(user, claim):
    return user["id"] != claim["user_id"] and manages(user, claim)


def may_pay(user, claim):
    return user["id"] != claim["user_id"] and user["role"] == "finance"
