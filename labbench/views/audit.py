"""Word what audits have found."""

from collections.abc import Iterator

from labbench.base.statistics import wilson_interval
from labbench.reports.audits import Alarm, Audit
from labbench.views.phrases import count, error_percent, percent


def audit_sentences(audit: Audit) -> Iterator[str]:
    bound, batches = percent(audit.error_bound, up=True), count(len(audit.batches), "batch", "batches")
    if audit.audited:
        yield f"{audit.family}, over {batches}: {_errors(audit.wrong, audit.audited)}. At most {bound} may be."
    else:
        yield f"{audit.family}, over {batches}: no audited item would have been automatic."
    if overturned := sum(batch.overturned for batch in audit.batches):
        yield overturned_text(overturned)
    if audit.promise == "broken":
        yield (
            f"The promise is broken, since {audit.alarms[-1].raised_at.date()}. Nothing is automatic until a pass "
            "earns it on newer cases alone: apply, audit and learn new items to collect them. Check the items that "
            "were automatic in the last batches."
        )
    elif audit.wrong > audit.error_bound * audit.audited:
        yield "The promise holds so far, since chance can still explain that. A larger sample would tell sooner."
    elif audit.audited:
        highest = wilson_interval(audit.wrong / audit.audited, audit.audited)[1]
        yield "The promise holds."
        if highest > audit.error_bound:
            yield f"So few audits do not confirm it: the true share may be as high as {percent(highest, up=True)}."


def overturned_text(items: int) -> str:
    return f"For {count(items, 'audited item')}, a person first answered otherwise than the model, and later agreed."


def alarm_text(alarm: Alarm) -> str:
    return (
        f"The promise is broken: {_errors(alarm.wrong, alarm.audited)}. Nothing is automatic until a pass earns it on "
        f"cases from after the alarm of {alarm.raised_at.date()}."
    )


def _errors(wrong: int, audited: int) -> str:
    items, share = count(audited, "audited item"), error_percent(wrong, audited)
    return f"of {items} that would have been automatic, {wrong:,} {'was' if wrong == 1 else 'were'} wrong ({share})"
