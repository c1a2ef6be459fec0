"""What a claim is worth, and who may do what."""

from expenses.errors import InputError

EURO_CENTS_PER_100 = {"EUR": 100, "GBP": 117, "USD": 92}
NEEDED_ABOVE = {"finance": 50_000, "director": 500_000}


def worth(cents, currency):
    """In euro cents, rounded down. It is stored with the claim, since rates change."""
    if type(cents) is not int or cents <= 0:
        raise InputError("cents must be a whole number above 0")
    if not isinstance(currency, str) or currency not in EURO_CENTS_PER_100:
        raise InputError("the currency is unknown")
    return cents * EURO_CENTS_PER_100[currency] // 100


def steps_for(claim):
    return ["manager", *(step for step, limit in NEEDED_ABOVE.items() if claim["euro_cents"] > limit)]


def manages(user, claim):
    return user["role"] == "manager" and user["team"] == claim["team"]


def may_see(user, claim):
    if user["id"] == claim["user_id"] or manages(user, claim):
        return True
    is_directors = user["role"] == "director" and "director" in steps_for(claim)
    return user["role"] == "finance" or is_directors


def may_decide(user, claim):
    if user["id"] == claim["user_id"]:
        return False
    return manages(user, claim) if claim["next_step"] == "manager" else user["role"] == claim["next_step"]


def may_pay(user, claim):
    has_approved = {"step": "finance", "user_id": user["id"]} in claim["approvals"]
    return user["id"] != claim["user_id"] and user["role"] == "finance" and not has_approved
