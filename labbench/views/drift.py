"""Say what a dated repeat has done to a result's advice."""

from labbench.reports.decision import Withdrawal
from labbench.reports.results import Result
from labbench.views.document import Link
from labbench.views.phrases import count, percent, words


def withdrawal_text(result: Result) -> str:
    """Say it in full, for a place that shows nothing else of the result."""
    decision, withdrawn = result.decision, result.decision.withdrawn
    assert withdrawn
    assert decision.advice
    if decision.advice == withdrawn.earned_advice:
        shares = f"{percent(withdrawn.earned_share)} to {percent(decision.automatic_share)}"
        lowered = f"The share that it may do alone has fallen from {shares}"
    else:
        lowered = f"The advice has fallen from {words(withdrawn.earned_advice)} to {words(decision.advice)}"
    return f"{lowered}: on {withdrawn.date} the same cases were asked again, and {changes_clause(withdrawn)}."


def changes_clause(withdrawn: Withdrawal) -> str:
    if not (withdrawn.broken or withdrawn.corrected):
        return "the same ones were right, but they no longer prove as much"
    corrected = f"{withdrawn.corrected:,}" if withdrawn.corrected else "none"
    said = f"{count(withdrawn.broken, 'case')} went from right to wrong and {corrected} the other way"
    if withdrawn.is_beyond_chance:
        return f"{said}, which is more than chance"
    return f"{said}, which may be chance, but is enough to undo the proof"


def changes_link(withdrawn: Withdrawal) -> Link | None:
    if withdrawn.is_forgotten:
        return None
    return changed_replies(withdrawn.base, withdrawn.family, withdrawn.against, withdrawn.run)


def changed_replies(base: str, family: str, old_run: str, new_run: str) -> Link:
    return Link("compare", {"edition": base, "run": old_run, "other": new_run, "family": family, "only": "changed"})
