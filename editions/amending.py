"""An edition with corrected answer keys. Nothing else about it may differ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from editions.edition import Plan
from families import Family, FamilyError, Terms, suggest
from judges import exact_json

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
    for term in Terms.model_fields.keys() - {"name", "description"}:
        if (old := getattr(frozen.terms, term)) != (new := getattr(corrected.terms, term)):
            raise FamilyError(f"{frozen.name}: {term} was frozen as {old}, and is now {new}. {_NEW_EDITION}")
    new_cases = {case.id: case for case in corrected.cases}
    cases = []
    for case in frozen.cases:
        if (now := new_cases.pop(case.id, None)) is None:
            raise FamilyError(f"{frozen.name}: the case {case.id!r} is gone. {_NEW_EDITION}")
        if now.weight != case.weight:
            raise FamilyError(f"{now.origin}: the weight of {case.id!r} has changed. {_NEW_EDITION}")
        if differing := [
            name for name in {**case.material, **now.material} if _differ(name, case.material, now.material)
        ]:
            what = "prompt" if "prompt" in differing else "instructions or answer's form"
            hint = " The form follows from the fields and types of all expected answers." * ("schema" in differing)
            raise FamilyError(f"{now.origin}: the {what} of {case.id!r} has changed.{hint} {_NEW_EDITION}")
        cases.append(replace(case, key=now.key, origin=now.origin))
    for case in new_cases.values():
        raise FamilyError(f"{case.origin}: the case {case.id!r} is new. {_NEW_EDITION}")
    return Family(frozen.terms.model_copy(update={"description": corrected.terms.description}), cases)


def _differ(name: str, *materials: Mapping[str, object]) -> bool:
    return len({exact_json.dumps(material.get(name)) for material in materials}) > 1
