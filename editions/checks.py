"""The checks before a freeze: a plan must be able to tell right answers from wrong ones."""

from collections import Counter
from collections.abc import Callable

from editions.edition import Plan
from families import FamilyError, Flaws, for_each_case, kind_of
from judges import Sandboxes


def check_plan(
    plan: Plan, sandboxes: Sandboxes, on_checked: Callable[[], None] = lambda: None, *, part_of: Plan | None = None
) -> None:
    """`part_of` has the whole families, if the plan has only some of their cases."""
    for name, count in Counter(family.name for family in plan.families).items():
        if count > 1:
            raise FamilyError(f"The edition {plan.name} has {count} families named {name!r}. Rename or remove one.")
    for family, whole in zip(plan.families, (part_of or plan).families, strict=True):
        cases = family.all_cases
        flaws = for_each_case(Flaws(whole, sandboxes).of, cases, [family.terms], sandboxes)
        for case, flaw in zip(cases, flaws, strict=True):
            if flaw:
                raise FamilyError(f"{case.origin or family.name}: the case {case.id!r} cannot be frozen. {flaw}")
            on_checked()
        if flaw := kind_of(family.terms.kind).flaw(family, sandboxes):
            raise FamilyError(f"{family.name} cannot be frozen. {flaw}")
