"""Freezing: check that a plan can tell right answers from wrong ones, then copy and hash it."""

import re
from collections import Counter

from editions.edition import Frozen, Plan, to_blobs
from families import NAME_PATTERN, Answer, Case, FamilyError, Terms, judge_case, kind_of
from judges import Outcome


def freeze(plan: Plan) -> Frozen:
    if not re.fullmatch(NAME_PATTERN, plan.name):
        raise FamilyError(f"{plan.name!r} cannot name an edition. Use letters, digits, dots and hyphens, 100 at most.")
    for name, count in Counter(family.name for family in plan.families).items():
        if count > 1:
            raise FamilyError(f"The edition {plan.name} has {count} families named {name!r}. Rename or remove one.")
    for family in plan.families:
        for case in family.cases:
            if flaw := _flaw(family.terms, case):
                raise FamilyError(f"{case.origin or family.name}: the case {case.id!r} cannot be frozen. {flaw}")
    return to_blobs(plan)


def _flaw(terms: Terms, case: Case) -> str | None:
    kind = kind_of(terms.kind)
    verdict = judge_case(terms, case, kind.reference(case))
    if verdict.outcome is not Outcome.CORRECT:
        return f"Its own expected answer is judged {verdict.outcome} ({verdict.reason}). Correct the expected answer."
    if judge_case(terms, case, [Answer("")]).outcome is Outcome.CORRECT:
        return "An empty reply would be judged correct. Expect something that takes work."
    prompt = next(kind.converse(terms, case)).messages[-1]["content"]
    if judge_case(terms, case, [Answer(prompt)]).outcome is Outcome.CORRECT:
        return "A reply that only repeats the prompt would be judged correct. Take the answer out of the prompt."
    return None
