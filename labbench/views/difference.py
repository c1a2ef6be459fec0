"""Say in plain words whether one of two runs is detectably better."""

import math
from collections.abc import Iterator

from labbench.reports.comparison import Comparison
from labbench.reports.pairing import Paired
from labbench.views.document import Fact, Text, fact
from labbench.views.phrases import count


def answer(comparison: Comparison) -> Fact:
    first, second = comparison.before.name, comparison.after.name
    winner = _winner(comparison, first, second)
    if winner:
        line = f"{winner} is detectably better than {first if winner == second else second}"
    else:
        line = "These cases do not show which is better"
    subject = Text(", ".join(pair.family for pair in comparison.families), tone="plain")
    return fact(subject, line, " ".join(_sentences(comparison, first, second)))


def _winner(paired: Paired, first: str, second: str) -> str | None:
    if paired.conclusion == "no detectable difference":
        return None
    return second if paired.conclusion == "corrects more than it breaks" else first


def _sentences(comparison: Comparison, first: str, second: str) -> Iterator[str]:
    corrected, broken, cases = len(comparison.corrected), len(comparison.broken), count(comparison.cases, "case")
    if corrected or broken:
        yield f"Of {cases}, {second} does better in {corrected:,} and worse in {broken:,}."
    else:
        yield f"Of {cases}, the two get the same ones right."
    winner = _winner(comparison, first, second)
    if winner:
        yield "That is more than chance explains. Whether either may work alone is a matter for its advice."
    else:
        worse, better = math.ceil(-comparison.difference.low), math.ceil(comparison.difference.high)
        yield (
            f"That does not make them equally good: in 100 items like these, {second} could get up to {better} more "
            f"right, or up to {worse} fewer. More cases would narrow that."
        )
    for pair in comparison.families:
        if (ahead := _winner(pair, first, second)) and ahead != winner:
            yield f"On {pair.family} by itself, {ahead} is detectably better."
    if any(
        pair.score_before != pair.score_after and not (pair.corrected or pair.broken) for pair in comparison.families
    ):
        yield "The scores differ by partial credit, and only a case that is wholly right counts here."
    if comparison.copies:
        prompts = count(comparison.cases - comparison.copies, "different prompt")
        yield f"The cases have only {prompts}, and each counts once as evidence."
    if comparison.answered_by:
        yield (
            f"The key is what {' and '.join(comparison.answered_by)} answered, and nobody has checked it. So better "
            "means only that a model agrees with it more often."
        )
