"""Pair two passes case by case, and test whether they differ by more than chance."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, Row

from db import runs
from db.runs import Run, Slot
from editions import Edition
from judges import Outcome
from labbench.base.statistics import SIGNIFICANCE, mcnemar, paired_interval
from labbench.reports.kept import kept
from labbench.reports.observations import grouping_of
from labbench.reports.scores import Interval

Conclusion = Literal["no detectable difference", "corrects more than it breaks", "breaks more than it corrects"]
Verdicts = Mapping[Slot, Row[Any]]


class Paired(BaseModel):
    """A case that is repeated counts once, by whether more or fewer of its repetitions are correct."""

    cases: int
    copies: int = 0
    """Those that repeat another's prompt. The test and the interval count each prompt once."""
    corrected: list[str]
    broken: list[str]
    p_value: float
    """Of the exact McNemar test, two-sided."""
    conclusion: Conclusion
    difference: Interval
    """The 95% interval of how many more cases in 100 the second gets right. It has 0 if no difference was detected."""


class Changes(NamedTuple):
    """These are a comparison's cases, counted. This much of it is also published."""

    cases: int
    corrected: int
    broken: int
    p_value: float
    conclusion: Conclusion


def changes_of(paired: Paired) -> Changes:
    return Changes(paired.cases, len(paired.corrected), len(paired.broken), paired.p_value, paired.conclusion)


def pair(before: Mapping[str, float], after: Mapping[str, float], prompts: Mapping[str, Hashable] = {}) -> Paired:
    """Pair the two passes by how often each case was correct. `prompts` tells which cases ask the same."""
    gains = defaultdict[Hashable, float](float)
    for name, right in before.items():
        gains[prompts.get(name, name)] += after[name] - right
    # Shares of repetitions that cancel out may leave a rounding error.
    better = sum(round(gain, 9) > 0 for gain in gains.values())
    worse = sum(round(gain, 9) < 0 for gain in gains.values())
    p_value = mcnemar(better, worse)
    low, high = paired_interval(better, worse, len(gains))
    conclusion: Conclusion
    if p_value < SIGNIFICANCE:
        conclusion = "corrects more than it breaks" if better > worse else "breaks more than it corrects"
    else:
        conclusion, low, high = "no detectable difference", min(low, 0), max(high, 0)
    return Paired(
        cases=len(before),
        copies=len(before) - len(gains),
        corrected=[name for name, right in before.items() if after[name] > right],
        broken=[name for name, right in before.items() if after[name] < right],
        p_value=p_value,
        conclusion=conclusion,
        difference=Interval(low=100 * low, high=100 * high),
    )


def prompts_of(
    connection: Connection, edition: Edition, family: str, name: Callable[[str], str]
) -> dict[str, Hashable]:
    """Give what each case asks, by the case's name. Two families may ask different things of one text."""
    fingerprints = grouping_of(connection, edition, family).fingerprints
    return {name(case_id): (family, asked) for case_id, asked in fingerprints.items()}


def times_correct(verdicts: Verdicts, family: str, name: Callable[[str], str]) -> dict[str, int]:
    """Count by the case's name, in the order of asking."""
    correct: Counter[str] = Counter()
    for slot, row in verdicts.items():
        if slot.family == family:
            correct[name(slot.case_id)] += row.outcome == Outcome.CORRECT
    return correct


def family_changes(connection: Connection, first: Run, second: Run, edition: Edition, family: str) -> Changes:
    """Both runs must be complete in the family, and of this edition's cases and key, as a dated repeat's are."""

    def count() -> Changes:
        before, after = (
            times_correct(runs.verdicts(connection, run, edition.amendment), family, str) for run in (first, second)
        )
        return changes_of(pair(before, after, prompts_of(connection, edition, family, str)))

    subject = ("changes", first.name, first.created_at, second.name, second.created_at, family)
    return kept(connection, subject, (edition.amendment, edition.key_hash), Changes, count)
