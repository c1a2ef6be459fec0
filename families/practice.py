"""Set practice cases apart, evenly over labels and tags."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

from families.family import Case, Family, FamilyError
from families.kinds.registry import kind_of
from families.kinds.variants import prompt_of
from judges import exact_json


def set_apart(family: Family, earlier: Family | None = None) -> Family:
    """A case that the earlier family has stays on its side: a practice case that came to count would be a leak."""
    share, cases = family.terms.practice, [*family.cases, *family.practice]
    if not share:
        return family
    sides: dict[str, bool] = {}
    if earlier and earlier.terms.practice == share:
        sides = {identity(case): False for case in earlier.cases} | {identity(case): True for case in earlier.practice}
    elif earlier and earlier.terms.practice < share:
        sides = {identity(case): True for case in earlier.practice}
    kind, strata = kind_of(family.terms.kind), defaultdict(set)
    labelled, placed = kind.labelled(cases), set(sides)
    # Copies of one prompt go to one side.
    for case in cases:
        if (name := identity(case)) not in placed:
            placed.add(name)
            strata[*(str(kind.values(case).get(field)) for field in labelled), *sorted(case.tags)].add(name)
    new = [name for stratum in sorted(strata) for name in sorted(strata[stratum])]
    known = {identity(case) for case in cases} & sides.keys()
    wanted = round(share * (len(known) + len(new))) - sum(sides[name] for name in known)
    step = Decimal(max(wanted, 0)) / (len(new) or 1)
    half = Decimal("0.5")
    sides |= {name: int((place + 1) * step + half) > int(place * step + half) for place, name in enumerate(new)}
    scored, practice = ([case for case in cases if sides[identity(case)] == side] for side in (False, True))
    if not (practice and any(case.weight for case in scored)):
        raise FamilyError(
            f"{family.name} has {len(cases):,} cases, so practice = {share} leaves none to "
            f"{'score' if practice else 'practise on'}. Add cases, or change the share."
        )
    return replace(family, cases=scored, practice=practice)


def identity(case: Case) -> str:
    """Ids are often row numbers, which change when a table is sorted."""
    return hashlib.sha256(exact_json.dumps(prompt_of(case)).encode(errors="replace")).hexdigest()
