"""Check whether cases can tell right answers from wrong ones."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from families.family import Answer, Case, Family, Terms
from families.fingerprints import fingerprint
from families.judging import judge_case, points
from families.kind import WrongAnswer
from families.kinds.registry import kind_of
from families.leaks import leaked_by_instructions
from families.prompts import text_of
from judges import BrokenReferenceError, Outcome, Sandboxes, Verdict
from judges.checks.own_check import CheckError

_MANY_COPIES = 0.02
_FEW_ECHOES = 0.05
_FEWEST_BESIDE_AN_ECHO = 3


class Flaws:
    """It finds why a case must not be frozen in this family."""

    def __init__(self, family: Family, sandboxes: Sandboxes) -> None:
        self._family, self._sandboxes, self._kind = family, sandboxes, kind_of(family.terms.kind)

    def of(self, case: Case) -> str | None:
        terms, kind = self._family.terms, self._kind
        if not kind.can_judge(case, kind.reference(case)):
            return None
        if kind.reference(case) and (flaw := _flaw_of_reference(terms, case, self._sandboxes)):
            return flaw
        idle = judge_case(terms, case, [Answer("")], self._sandboxes)
        if idle.outcome is Outcome.CORRECT:
            return "An empty reply would be judged correct. Expect something that takes work."
        if idle.parts_correct:
            return (
                f"Doing nothing would earn {idle.parts_correct} points. Mark a check that holds from the start as a "
                "guard."
            )
        if self._passes_an_echo(case) and not self._echoes_are_chance:
            return "A reply that only repeats the prompt would be judged correct. Take the answer out of the prompt."
        return None

    def _passes_an_echo(self, case: Case) -> bool:
        request = next(self._kind.converse(self._family.terms, case))
        if request.tools:
            return False  # a reply's calls are judged, and not what it says
        prompt = text_of(request.messages[-1]["content"])
        echo = judge_case(self._family.terms, case, [Answer(prompt)], self._sandboxes)
        # A prompt such as "Ticket: billing" is read as an answer only by a fix for models' lead-ins.
        return echo.outcome is Outcome.CORRECT and "lead_in" not in echo.fixes

    @cached_property
    def _echoes_are_chance(self) -> bool:
        """Among real texts to label, a few just say "yes" or name their label. Many would be a wrong column."""
        cases = self._family.all_cases
        if len(cases) < _FEWEST_BESIDE_AN_ECHO or "" not in self._kind.fields.labelled(cases):
            return False
        return sum(map(self._passes_an_echo, cases)) <= max(1, _FEW_ECHOES * len(cases))


def _flaw_of_reference(terms: Terms, case: Case, sandboxes: Sandboxes) -> str | None:
    try:
        verdict = judge_case(terms, case, kind_of(terms.kind).reference(case), sandboxes)
    except (BrokenReferenceError, CheckError) as error:
        return str(error)
    earned, possible = points(terms, case, verdict)
    iteration = verdict.detail.get("iteration", {"outcome": Outcome.CORRECT})
    if verdict.outcome is not Outcome.CORRECT or earned < possible:
        return f"Its own expected answer is judged {verdict.outcome} ({verdict.reason}). Correct the expected answer."
    if iteration["outcome"] != Outcome.CORRECT:
        return f"Its own second delivery is judged {iteration['outcome']} ({iteration['reason']}). Correct it."
    return None


def doubts_about(family: Family) -> list[str]:
    leaked = leaked_by_instructions(family.cases)
    said = [leak_text(family.name, leaked, "the instructions")] if leaked else []
    return [*said, *_about_copies(family), *kind_of(family.terms.kind).doubts(family)]


def has_many_copies(distinct: int, cases: int) -> bool:
    return cases - distinct >= _MANY_COPIES * cases


def _about_copies(family: Family) -> list[str]:
    kind, firsts, repeats = kind_of(family.terms.kind), dict[bytes, Case](), []
    for case in family.cases:
        if (first := firsts.setdefault(fingerprint(family.terms, case), case)) is not case:
            repeats.append((kind.reference(first) != kind.reference(case), first, case))
    if not has_many_copies(len(firsts), len(family.cases)):
        return []
    differs, first, case = max(repeats, key=lambda repeat: repeat[0])
    return [
        f"{family.name} has only {len(firsts):,} different prompts in {len(family.cases):,} cases: {case.id!r} repeats "
        f"{first.id!r}{' with another answer' if differs else ''}. Copies count as one case."
    ]


def leak_text(family: str, cases: Sequence[str], place: str) -> str:
    named = ", ".join(map(repr, cases[:5]))
    if len(cases) > 5:
        named += f" and {len(cases) - 5:,} more"
    return (
        f"Scored cases of {family} appear in {place}: {named}. That is a leak: the score says nothing about new "
        "cases. Take them out, and draw examples from practice cases, as tuning does."
    )


def judged_wrong_answers(terms: Terms, case: Case, sandboxes: Sandboxes) -> Iterator[tuple[WrongAnswer, Verdict]]:
    for wrong in kind_of(terms.kind).deliveries.wrong_answers(case):
        yield wrong, judge_case(terms, case, wrong.answers, sandboxes)
