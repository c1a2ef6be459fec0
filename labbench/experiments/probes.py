"""Set up a probe: a few of an official run's cases, asked in several ways, to answer a question about the bench."""

from collections.abc import Callable, Sequence

from db.jobs import Job
from families import Case, Family, kind_of, variants
from families.remedies import Option
from labbench.base.errors import BadInputError
from labbench.experiments.base_run import BaseRun, base_run
from labbench.lab import Lab
from labbench.queue import job_queue
from labbench.runs.run_kinds import VARIANTS, Capacity, Probe, Question

USUAL_USERS = (1, 2, 5)
MOST_USERS = 64

_CASES_PER_USER = 4
_NO_CASES: dict[Question, str] = {
    "format": "It lost no case of the kind `fields` that fits the context.",
    "layout": "No case has an image after a text, so both layouts would be the same.",
    "repeatability": "Every case is out of its context.",
    "wording": "The first wording is in no case, and only a family of the kind `fields` can be given instructions.",
}


def submit_probe(
    lab: Lab,
    question: Question,
    run: str,
    families: Sequence[str],
    *,
    most_cases: int,
    wordings: Sequence[str] = (),
    priority: int = 0,
) -> tuple[Job, bool]:
    wordings = [wording.strip() for wording in wordings]
    if question != "wording" and wordings:
        raise BadInputError("Wordings go with the question `wording`.")
    if question == "wording" and (len(wordings) != 2 or len(set(filter(None, wordings))) != 2):
        raise BadInputError("A probe of wording takes exactly two wordings, which must differ.")
    base = base_run(lab, run, families)
    replaces = bool(wordings) and any(
        variants.mentions(case, wordings[0]) for family in base.families for case in family.cases
    )
    for family in base.families if wordings and not replaces else ():
        if own := variants.instructions_of(family.cases[0]):
            raise BadInputError(
                f"The first wording is in no case of {family.name}. Quote the part to replace exactly, from a prompt "
                f"or from the instructions: {own[:300]!r}"
            )
    suits = _suitability(base, question, wordings[0] if replaces else None)
    chosen = {
        family.name: _spread(suitable, most_cases)
        for family in base.families
        if (suitable := [case for case in family.cases if suits(family, case)])
    }
    if not chosen:
        raise BadInputError(f"{base.run.name} has nothing for a probe of {question}. {_NO_CASES[question]}")
    probe = Probe(
        official_run_id=base.run.id,
        question=question,
        cases={name: [case.id for case in cases] for name, cases in chosen.items()},
        variants={name: _variants(base, question, cases) for name, cases in chosen.items()},
        wordings=wordings,
        replaces=replaces,
    )
    return job_queue.submit_variation(lab, base.model, base.run, probe, priority=priority)


def submit_capacity(
    lab: Lab, run: str, families: Sequence[str], users: Sequence[int], *, most_cases: int, priority: int = 0
) -> list[tuple[Job, bool]]:
    """Queue a job for each number of users. No case is sent twice, since a server would answer from its cache."""
    if not users or not all(1 <= at_once <= MOST_USERS for at_once in users):
        raise BadInputError(f"The numbers of users go from 1 to {MOST_USERS}. Give a few.", Option("users", "1,2,5"))
    base, most = base_run(lab, run, families), max(most_cases, _CASES_PER_USER * max(users))
    suits = _suitability(base, "repeatability", None)
    chosen = {
        family.name: [case.id for case in _spread(suitable, most)]
        for family in base.families
        if not kind_of(family.terms.kind).workspaces
        and (suitable := [case for case in family.cases if suits(family, case)])
    }
    if (cases := sum(map(len, chosen.values()))) < max(users):
        raise BadInputError(
            f"{base.run.name} has {cases} cases that fit its context and use no tools, too few for {max(users)} users."
        )
    probes = (
        Capacity(official_run_id=base.run.id, question="capacity", users=at_once, cases=chosen)
        for at_once in sorted(set(users))
    )
    return [job_queue.submit_variation(lab, base.model, base.run, probe, priority=priority) for probe in probes]


def _suitability(base: BaseRun, question: Question, replaced: str | None) -> Callable[[Family, Case], bool]:
    outcomes = {(slot.family, slot.case_id): outcome for slot, outcome in base.lost.items()}

    def suits(family: Family, case: Case) -> bool:
        lost_as, is_fields = outcomes.get((family.name, case.id)), family.terms.kind == "fields"
        if lost_as == "out_of_context":
            return False
        if question == "format":
            return is_fields and lost_as is not None
        if question == "layout":
            return variants.images_first(case) != case
        if question == "wording":
            return variants.mentions(case, replaced) if replaced else is_fields
        return True

    return suits


def _variants(base: BaseRun, question: Question, cases: Sequence[Case]) -> list[str]:
    can_constrain = all(map(variants.has_schema, cases)) and not base.run.applied.constrain_output
    return [name for name in VARIANTS[question] if can_constrain or name != "constrained"]


def _spread(cases: Sequence[Case], most: int) -> list[Case]:
    """Choose evenly over the family, by a rule, so that the same probe takes the same cases."""
    count = min(most, len(cases))
    return [cases[index * len(cases) // count] for index in range(count)]
