"""Set practice cases apart: as their author marked them, or as a share that is even over labels and tags."""

import hashlib
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from families.family import ITEM_NAME, Case, Family, FamilyError
from families.fingerprints import fingerprint
from families.kinds.registry import kind_of
from families.kinds.variants import question_of
from families.readers.practice_marks import is_marked, meaning_of
from judges import exact_json

_MOST_WEIGHED = 50  # or a tag for each case would take a time that grows with their square

_Traits = tuple[str, ...]
"""A case's labels, and then its tags."""


class PracticeMarks:
    """It takes the key `practice` off rows as they are read, and then divides the family that was made of them."""

    def __init__(self) -> None:
        self._by_place: dict[str, Any] = {}

    def taken_from(self, rows: Iterable[tuple[str, dict[str, Any]]]) -> Iterator[tuple[str, dict[str, Any]]]:
        for place, row in rows:
            if "practice" in row:
                self._by_place[place] = row["practice"]
            yield place, {key: value for key, value in row.items() if key != "practice"}

    def divide(self, family: Family, *, was_set_apart: bool = False) -> Family:
        def asks(case: Case) -> object:
            return identity(case) if was_set_apart else fingerprint(family.terms, case)

        # Without one yes, the key may be the user's own note, such as the name of a dental practice.
        if not any(map(meaning_of, self._by_place.values())):
            return family
        marked = {place for place, value in self._by_place.items() if is_marked(place, "practice", value)}
        scored = [case for case in family.cases if case.origin not in marked]
        if not scored:
            raise FamilyError(f"Every case of {family.name} is marked for practice. Leave some unmarked, to be scored.")
        asked = {asks(case) for case in scored}
        practice, copies = [], []
        for case in family.cases:
            if case.origin in marked and asks(case) in asked:
                copies.append(case)
            elif case.origin in marked:
                practice.append(case)
        remarks = [*family.remarks, f"{family.name}: {len(practice):,} for practice, and {len(scored):,} scored."]
        if copies:
            remarks.append(
                f"Practice rows that are left out, since a scored row has the same prompt: {len(copies):,}. The first "
                f"is {copies[0].origin}."
            )
        return replace(family, cases=scored, practice=practice, remarks=tuple(remarks))


def is_learnt(case: Case) -> bool:
    """Tell whether it was an item of a batch, whose name and number are then its id."""
    return bool(ITEM_NAME.fullmatch(case.id))


def learnt_sides(families: Iterable[Family]) -> dict[str, bool]:
    """Tell for each case that came from a batch whether it is for practice."""
    return {
        identity(case): is_for_practice
        for family in families
        for is_for_practice, cases in ((False, family.cases), (True, family.practice))
        for case in filter(is_learnt, cases)
    }


def set_apart(family: Family, earlier: Family | None = None, learnt: Mapping[str, bool] | None = None) -> Family:
    """A case that the earlier family has stays on its side: a practice case that came to count would be a leak.

    A learnt case stays whatever the share, since only the audited ones are a fair sample.
    """
    share, cases = family.terms.practice, family.all_cases
    if not share:
        return family
    sides: dict[str, bool] = {}
    if earlier and earlier.terms.practice == share:
        sides = {identity(case): False for case in earlier.cases} | {identity(case): True for case in earlier.practice}
    elif earlier and earlier.terms.practice < share:
        sides = {identity(case): True for case in earlier.practice}
    sides |= learnt or {}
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
    return hashlib.sha256(exact_json.dumps(question_of(case)).encode(errors="replace")).hexdigest()
