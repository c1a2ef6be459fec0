"""Work out the exit status that `--require` and `--require-advice` ask for."""

from labbench.reports.decision import Advice
from labbench.reports.results import Report, by_family


def status_of(report: Report, *, require: bool, advice: Advice | None = None) -> int:
    """`require` is about every result, and `advice` about each family's best."""
    if any(result.scoring.verdict == "incomplete" for result in report.results):
        return 1
    accepted = ("delegate",) if advice == "delegate" else ("delegate", "review")
    all_meet = all(result.decision.advice in ("delegate", "review") for result in report.results)
    all_advised = all(best.decision.advice in accepted for best, *_ in by_family(report.results).values())
    if (require and not all_meet) or (advice and not all_advised):
        return 3
    return 3 if (require or advice) and not report.results else 0
