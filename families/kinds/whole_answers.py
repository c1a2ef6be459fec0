"""Serve the kinds whose judge calls a whole answer right or wrong, and whose key may hold an example of one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from families.family import Answer, Case
from families.kind import NoFields
from families.kinds import field_values
from families.prompts import text_of
from judges import ABSENT, Outcome, Part, Verdict, drop_reasoning

_LONGEST_SHOWN = 2000


class WholeAnswers(NoFields):
    """The expected answer is one value, so that a rare label which is always lost still rules out delegating."""

    def values(self, case: Case) -> Mapping[str, Any]:
        expected = case.key["expected"]
        if expected is None:
            return {}
        return {"": field_values.as_typed(expected) if isinstance(expected, dict | list) else expected}

    def labelled(self, cases: Sequence[Case]) -> Sequence[str]:
        return field_values.labelled([replace(case, key={"expected": self.values(case)}) for case in cases])

    def compared(self, case: Case, answer: Answer, outcome: Outcome) -> Sequence[Part]:
        text = "" if answer.unfinished() else (drop_reasoning(answer.content) or "").strip()
        given = text[:_LONGEST_SHOWN] or ABSENT
        return [
            Part(name, "right" if outcome is Outcome.CORRECT else "wrong", expected, given)
            for name, expected in self.values(case).items()
        ]


def reference(case: Case) -> list[Answer]:
    expected = case.key["expected"]
    return [] if expected is None else [Answer(field_values.as_typed(expected))]


def example(case: Case) -> tuple[str, str] | None:
    prompt, answers = case.material["prompt"], reference(case)
    if not answers or not isinstance(prompt, str) or "earlier_turns" in case.material:
        return None
    return prompt, answers[0].content


def as_echo(case: Case, answer: Answer) -> Verdict | None:
    """Give the verdict on a reply that repeats the prompt, which often holds all the words that a rule asks for."""
    if answer.content.strip() == text_of(case.material["prompt"]).strip():
        return Verdict(Outcome.INCORRECT, "it only repeats the prompt")
    return None
