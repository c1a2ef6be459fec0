"""Correct an edition's answer keys. Nothing else about it may differ."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from editions.edition import Plan
from families import Family, FamilyError, Terms, kind_of, suggest

_NEW_EDITION = "An amendment changes only answers. For anything else, freeze a new edition."


def with_keys_from(plan: Plan, corrected: Sequence[Family]) -> Plan:
    """Families that are not given keep their keys. Cases are matched by id, so sorting a table changes nothing."""
    by_name = {family.name: family for family in plan.families}
    for family in corrected:
        # A corrected file is often saved under another name.
        name = plan.families[0].name if len(plan.families) == len(corrected) == 1 else family.name
        if name not in by_name:
            raise FamilyError(f"{plan.name} has no family {name!r}. {suggest(name, by_name)}")
        by_name[name] = _rekeyed(by_name[name], family)
    return replace(plan, families=list(by_name.values()))


def _rekeyed(frozen: Family, corrected: Family) -> Family:
    may_differ = {"name", "description", "not_drafted"} | (set() if corrected.terms.practice else {"practice"})
    for term in Terms.model_fields.keys() - may_differ:
        if (was := getattr(frozen.terms, term)) != (now := getattr(corrected.terms, term)):
            raise FamilyError(f"{frozen.name}: {term} was frozen as {was}, and is now {now}. {_NEW_EDITION}")
    old_cases, scored = frozen.all_cases, len(frozen.cases)
    new_cases = {case.id: case for case in corrected.all_cases}
    for case in old_cases:
        if case.id not in new_cases:
            raise FamilyError(f"{frozen.name}: the case {case.id!r} is gone. {_NEW_EDITION}")
    if corrected.practice and {case.id for case in corrected.practice} != {case.id for case in frozen.practice}:
        raise FamilyError(f"{frozen.name}: other cases are now for practice. {_NEW_EDITION}")
    pairs = [(case, new_cases.pop(case.id)) for case in old_cases]
    reweighted = ((new, f"the weight of {old.id!r} has changed.") for old, new in pairs if old.weight != new.weight)
    added = ((case, f"the case {case.id!r} is new.") for case in new_cases.values())
    for case, change in chain(kind_of(frozen.terms.kind).changes(pairs), reweighted, added):
        raise FamilyError(f"{case.origin}: {change} {_NEW_EDITION}")
    cases = [replace(old, key=new.key, origin=new.origin) for old, new in pairs]
    terms = frozen.terms.model_copy(update={"description": corrected.terms.description})
    return Family(terms, cases[:scored], practice=cases[scored:])
