"""Word how far audits bear a promise out, for someone who must decide whether to rely on the automatic items."""

from pydantic import BaseModel

from labbench.reports.assurance import Assurance, ErrorRate
from labbench.reports.audits import Audit
from labbench.views.audit import overturned_text
from labbench.views.document import Tone
from labbench.views.phrases import count, error_percent, percent


class Finding(BaseModel):
    tone: Tone
    headline: str
    evidence: str
    action: str


def finding_of(audit: Audit, assurance: Assurance) -> Finding:
    bound, own = percent(audit.error_bound, up=True), assurance.own
    promise = f"The promise is that at most {bound} of the automatic items are wrong."
    match assurance.standing:
        case "broken":
            alarm = audit.alarms[-1]
            return Finding(
                tone="bad",
                headline="The promise is broken",
                evidence=f"{promise} By {alarm.raised_at.date()}, the audits had found {alarm.wrong:,} wrong among "
                f"{alarm.audited:,} ({error_percent(alarm.wrong, alarm.audited)}), which chance does not explain.",
                action="Have a person check the items that were automatic in the last batches. Nothing is automatic "
                "until the model earns the promise on newer cases alone: go on auditing and learning new batches, "
                "and a larger audit gets there sooner.",
            )
        case "no_promise":
            return Finding(
                tone="plain",
                headline="There is no promise to audit",
                evidence="This result lets no item be automatic, so a person checks each one.",
                action="Audited items become scored cases when a month is finished, and more cases may earn a promise.",
            )
        case "doubtful":
            rates = (own, assurance.all, assurance.by_batch.get(assurance.latest or ""))
            is_beyond_chance = any(rate and rate.low > audit.error_bound for rate in rates)
            caution = "The alarm needs stronger evidence than that." if is_beyond_chance else "That may be chance."
            return Finding(
                tone="warn",
                headline="More errors than promised, and no alarm yet",
                evidence=f"{promise} {_worst(audit, assurance)} {caution}",
                action="Have a person check the automatic items where an error is costly, and make the next audit "
                "larger to find out sooner.",
            )
        case "unaudited":
            others = " The audits so far are of other models." if assurance.all else ""
            return Finding(
                tone="plain",
                headline="Not yet checked in real use",
                evidence=f"{promise} It rests on the measured cases alone.{others}",
                action="Have each batch's blind audit answered. Only that shows whether it is true of new items.",
            )
    assert own
    evidence = f"{promise} {_found(own)} The true share may be as high as {percent(own.high, up=True)}."
    if assurance.all and assurance.all.audited > own.audited:
        evidence += " That leaves out the audits of other models."
    if assurance.overturned:
        evidence += f" {overturned_text(assurance.overturned)}"
    if assurance.standing == "changed":
        return Finding(
            tone="warn",
            headline="No alarm, but the audits rest on changed answers",
            evidence=evidence,
            action="Go on, and audit every batch. An answer that was changed in the model's favour may no longer be "
            "blind, so the promise is confirmed only once it would hold with those counted as errors.",
        )
    if assurance.standing == "too_few":
        more = assurance.more_needed
        settles = f" About {count(more, 'more audited item')} would confirm it, if errors stay as rare." if more else ""
        return Finding(
            tone="plain",
            headline="No alarm, but too few audits to confirm the promise",
            evidence=evidence,
            action=f"Go on as measured, and audit every batch.{settles}",
        )
    if assurance.standing == "incomplete":
        return Finding(
            tone="warn",
            headline="No alarm, but the audit is incomplete",
            evidence=f"{evidence} That leaves out {count(assurance.skipped, 'audit item')} that nobody has answered.",
            action="Have them answered. If the hard ones are skipped, the model looks better than it is.",
        )
    return Finding(
        tone="good",
        headline="The audits so far bear the promise out",
        evidence=evidence,
        action="Go on, and still audit every batch: this speaks of past items, and yours can change.",
    )


def _worst(audit: Audit, assurance: Assurance) -> str:
    if assurance.own and assurance.own.rate > audit.error_bound:
        return _found(assurance.own)
    if assurance.all and assurance.all.rate > audit.error_bound:
        return f"{_found(assurance.all)} That includes the audits of other models."
    return _found(assurance.by_batch[assurance.latest or ""], "In the latest batch, of")


def _found(rate: ErrorRate, opening: str = "Of") -> str:
    were = f"{rate.wrong:,} {'was' if rate.wrong == 1 else 'were'} wrong ({error_percent(rate.wrong, rate.audited)})"
    items = count(rate.audited, "audited item")
    return f"{opening} {items} that would have been automatic, {were if rate.wrong else 'none was wrong'}."
