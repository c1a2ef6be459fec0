"""Set practice cases apart, evenly over labels and tags."""

import hashlib
import statistics
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from families.family import Case, Family, FamilyError
from families.kinds.registry import kind_of
from families.kinds.variants import prompt_of
from judges import exact_json

_MOST_WEIGHED = 50  # or a tag for each case would take a time that grows with their square

_Traits = tuple[str, ...]
"""A case's labels, and then its tags."""


def set_apart(family: Family, earlier: Family | None = None) -> Family:
    """A case that the earlier family has stays on its side: a practice case that came to count would be a leak."""
    share, cases = family.terms.practice, family.all_cases
    if not share:
        return family
    sides: dict[str, bool] = {}
    if earlier and earlier.terms.practice == share:
        sides = {identity(case): False for case in earlier.cases} | {identity(case): True for case in earlier.practice}
    elif earlier and earlier.terms.practice < share:
        sides = {identity(case): True for case in earlier.practice}
    kind = kind_of(family.terms.kind)
    labelled, new = kind.fields.labelled(cases), dict[str, _Traits]()
    # Copies of one prompt go to one side.
    for case in cases:
        if (name := identity(case)) not in sides:
            labels = [f"{field}={kind.fields.values(case).get(field)}" for field in labelled] or [""]
            new.setdefault(name, (*labels, *(sorted(case.tags) or ["|"])))
    known = {identity(case) for case in cases} & sides.keys()
    wanted = round(share * (len(known) + len(new))) - sum(sides[name] for name in known)
    chosen = _evenly(new, min(Fraction(max(wanted, 0), len(new) or 1), Fraction(1)))
    sides |= {name: name in chosen for name in new}
    scored, practice = ([case for case in cases if sides[identity(case)] == side] for side in (False, True))
    if not (practice and any(case.weight for case in scored)):
        raise FamilyError(
            f"{family.name} has {len(cases):,} cases, so practice = {share} leaves none to "
            f"{'score' if practice else 'practise on'}. Add cases, or change the share."
        )
    return replace(family, cases=scored, practice=practice)


def _evenly(cases: Mapping[str, _Traits], share: Fraction) -> set[str]:
    """Each value of the first trait gets its share to within a case. What rounding owes the others is carried on."""
    groups: defaultdict[str, defaultdict[_Traits, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in sorted(cases):
        groups[cases[name][0]][cases[name][1:]].append(name)
    chosen: set[str] = set()
    owed, passed = defaultdict[str, float](float), 0
    for _, strata in sorted(groups.items()):
        spare = []
        for traits, names in strata.items():
            whole, part = divmod(share * len(names), 1)
            chosen.update(names[:whole])
            passed += len(names)
            spare += [(traits, names[whole])] if part else []
            for trait in traits:
                owed[trait] += part
        for _ in range(int(share * passed + Fraction(1, 2)) - len(chosen)):
            needs = [statistics.fmean(owed[trait] for trait in traits) for traits, _ in spare[:_MOST_WEIGHED]]
            traits, name = spare.pop(needs.index(max(needs)))
            chosen.add(name)
            for trait in traits:
                owed[trait] -= 1
    return chosen


def identity(case: Case) -> str:
    """Ids are often row numbers, which change when a table is sorted."""
    return hashlib.sha256(exact_json.dumps(prompt_of(case)).encode(errors="replace")).hexdigest()
