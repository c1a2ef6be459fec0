"""An edition with corrected answer keys. Nothing else about it may differ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from editions.edition import Plan
from families import Case, Family, FamilyError, Terms, fits_schema, is_within, suggest
from families.kinds import variants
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
    # An edited answer can change the form that every case asks for, and the message should name that one.
    edited = [c for c in frozen.cases if c.id in new_cases and _differ("expected", c.key, new_cases[c.id].key)]
    edited.sort(key=lambda each: fits_schema(new_cases[each.id].key["expected"], each.material.get("schema")))
    for case in (*edited, *frozen.cases):
        if (now := new_cases.get(case.id)) is None:
            raise FamilyError(f"{frozen.name}: the case {case.id!r} is gone. {_NEW_EDITION}")
        if change := _change_in(case, now):
            raise FamilyError(f"{now.origin}: {change} {_NEW_EDITION}")
    cases = []
    for case in frozen.cases:
        now = new_cases.pop(case.id)
        cases.append(replace(case, key=now.key, origin=now.origin))
    for case in new_cases.values():
        raise FamilyError(f"{case.origin}: the case {case.id!r} is new. {_NEW_EDITION}")
    return Family(frozen.terms.model_copy(update={"description": corrected.terms.description}), cases)


def _change_in(case: Case, now: Case) -> str | None:
    differing = [name for name in {**case.material, **now.material} if _differ(name, case.material, now.material)]
    if now.weight != case.weight or "prompt" in differing:
        return f"the {'prompt' if 'prompt' in differing else 'weight'} of {case.id!r} has changed."
    if "system" in differing and variants.instructions_of(case) != variants.instructions_of(now):
        return f"the instructions of {case.id!r} have changed. If --instructions gave them, give it again."
    new, old = now.material.get("schema"), case.material.get("schema")
    if "schema" in differing and new and old and is_within(new, old):
        # A slip or a blank had widened the form. The models' replies are as good for the narrower one.
        differing = [name for name in differing if name not in ("schema", "system")]
    elif "schema" in differing:
        before, after = (str(each.material.get("system", "")).rpartition("\n")[2] for each in (case, now))
        return (
            f"the answer of {case.id!r} has other fields and types than before, and models are told those. They were "
            f"asked for {before}, and would now be asked for {after}."
        )
    return f"the {differing[0]} part of {case.id!r} has changed, which the model sees." if differing else None


def _differ(name: str, *materials: Mapping[str, object]) -> bool:
    return len({exact_json.dumps(material.get(name)) for material in materials}) > 1
