"""Model-written tickets whose words tell their label, for what learns from practice cases."""

import random

PHRASES = {
    "card": ["my card has not arrived", "the new card never came", "still no card in the post"],
    "pin": ["I forgot my PIN", "how do I change the PIN", "the PIN is blocked"],
    "rate": ["the exchange rate is wrong", "what rate do you use for euros", "this exchange rate seems high"],
}


def topical(number, **more):
    label = list(PHRASES)[number % len(PHRASES)]
    phrase = random.Random(number).choice(PHRASES[label])
    return {"id": f"t{number}", "prompt": f"Ticket {number}: {phrase}.", "expected": label} | more


def topics(bench, practice=30, scored=12, name="topics", **terms):
    cases = [topical(number, practice=number < practice) for number in range(practice + scored)]
    return bench.family(name, cases, **{"instructions": "Route the ticket.", "labels": list(PHRASES)} | terms)


def plain_classifier(bench):
    """It needs no download."""
    return bench.toml("ngrams.toml", weights="classifier", encoder="none")
