"""Tasks for timing: a warehouse log of a given length, of which some entries must be rewritten as JSON."""

from collections.abc import Iterator
from typing import Any

from families.family import FamilyError
from families.generators.dice import Dice
from families.generators.options import GeneratorOptions

_TOKENS_PER_ENTRY = 28  # by the yardstick
_TOKENS_BESIDES = 90
_ENTRIES_ASKED = 8
_GOODS = ("copper pipe", "floor tiles", "printer paper", "olive oil", "safety gloves", "cable ties", "wall paint")
_PLACES = ("north dock", "cold room", "mezzanine", "returns cage", "loading yard", "packing hall")
_WORDINGS = (
    "Entry {entry}: {count} boxes of {goods} went to the {place} at {time}, and the seals were checked on arrival.",
    "Entry {entry}: at {time} the {place} took in {count} boxes of {goods}, which the day shift counted twice.",
    "Entry {entry}: the {place} signed for {goods} at {time}; there were {count} boxes, and none was damaged.",
)


def rows(options: GeneratorOptions) -> Iterator[dict[str, Any]]:
    depths = options.declared.get("depths")
    if not isinstance(depths, list) or not depths or not all(type(each) is int and each >= 400 for each in depths):
        raise FamilyError(f"{options.folder / 'family.toml'}: depths must list numbers of tokens, each 400 or more.")
    # The depths take turns, so that a card that warms up slows them all alike.
    for number, dice in options.each_case():
        turn, place = divmod(number - 1, len(depths))
        yield {
            "id": f"{depths[place]}-{turn + 1}",
            **_case(dice, (depths[place] - _TOKENS_BESIDES) // _TOKENS_PER_ENTRY),
        }


def _case(dice: Dice, length: int) -> dict[str, Any]:
    first = dice.between(10_000, 80_000)
    entries = [
        {"entry": first + n, "goods": dice.pick(_GOODS), "count": dice.between(2, 480), "place": dice.pick(_PLACES)}
        for n in range(length)
    ]
    log = "\n".join(
        dice.pick(_WORDINGS).format(**entry, time=f"{dice.between(6, 21):02}:{dice.between(0, 59):02}")
        for entry in entries
    )
    asked = entries[-_ENTRIES_ASKED:]
    task = (
        f"List the entries {asked[0]['entry']} to {asked[-1]['entry']} of this log in order. For each, give "
        'its number, the goods, the count of boxes and the place (without "the").'
    )
    return {"prompt": f"{log}\n\n{task}", "expected": {"entries": asked}}
