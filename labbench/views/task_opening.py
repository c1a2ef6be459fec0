"""The top of a task's page: the sheet's answer for one family, as four figures and a picture."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from labbench.base.text import amount_text
from labbench.reports.assurance import Assurance, Standing
from labbench.reports.audits import Audit
from labbench.reports.monthly import audit_cost, audited_payback, usual_sample
from labbench.reports.results import Result
from labbench.views.assurance import finding_of
from labbench.views.document import Fact, Link, Text, Tone, fact, notes, run_link
from labbench.views.drift import changes_link, withdrawal_text
from labbench.views.phrases import (
    TONES,
    count,
    error_percent,
    figure,
    interval_text,
    known_money_range,
    money_text,
    percent,
    range_text,
    score_text,
)
from labbench.views.sheet_inputs import SheetReport, SheetResult
from labbench.views.sheet_opening import answer_sentences, items_cost_text, ranked_by_family, reuse_text, without_paying

_STANDINGS: dict[Standing, str] = {
    "broken": "Promise broken",
    "no_promise": "No promise",
    "doubtful": "In doubt",
    "unaudited": "None yet",
    "too_few": "Too few yet",
    "incomplete": "Incomplete",
    "changed": "Answers were changed",
    "borne_out": "Bear it out",
}


@dataclass(frozen=True, slots=True)
class Share:
    """This is one piece of the bar that stands for all items."""

    style: str
    percent: float
    text: str


@dataclass(frozen=True, slots=True)
class Opening:
    run: str
    has_score: bool
    has_batches: bool
    decision: Text
    warnings: Sequence[Text]
    """What has changed the advice, or may yet. They are about any of the models."""
    figures: Sequence[Fact]
    """Each has one value, whose notes qualify it."""
    shares: Sequence[Share]
    """Empty where there is no advice."""
    reasons: str
    links: Sequence[Text]
    notes: Sequence[Text]
    month_notes: Sequence[str]
    """What else follows from the monthly figures, and what is assumed for those that are not given."""


def opening_of(
    report: SheetReport, best: Result, labels: Mapping[str, str], audit: Audit, assurance: Assurance
) -> Opening:
    """`report` has one family's results, and `best` is the one that its advice is about."""
    result, model = SheetResult.of(best), labels[best.about.run]
    what_to_do, *reasons = answer_sentences(result, model)
    figures = [
        _model(result, model),
        fact("Does alone", _alone(result)),
        fact("A month costs", _month(report, best)),
        fact("Audits", _audits(result, audit, assurance)),
    ]
    warnings, finding = list(_warnings(report, labels)), finding_of(audit, assurance)
    if finding.tone in ("warn", "bad"):
        evidence = finding.evidence if assurance.standing == "doubtful" else f"{finding.headline}."
        warnings.insert(0, Text(f"{evidence} {finding.action}"))
    return Opening(
        run=best.about.run,
        has_score=best.scoring.score is not None,
        has_batches=bool(audit.batches or audit.alarms),
        decision=Text(what_to_do, tone=_tone(best, assurance)),
        warnings=warnings,
        figures=figures,
        shares=_shares(best, model),
        reasons=" ".join(reasons),
        links=list(_links(best, report.edition)),
        notes=notes(
            *result.caveats,
            without_paying(ranked_by_family(report.results)[best.about.family], labels),
            reuse_text(result, labels) if result.history.reused else None,
            f"Measured on {best.about.date}." if best.about.date else None,
        ),
        month_notes=list(_month_notes(report, best)),
    )


def _tone(best: Result, assurance: Assurance) -> Tone:
    if best.decision.promise_broken:
        return "bad"
    if assurance.standing == "doubtful":
        return "warn"
    return TONES.get(best.decision.advice or "", "plain")


def _model(result: SheetResult, model: str) -> Fact:
    scoring, decision = result.scoring, result.decision
    if scoring.score is None:
        said = [f"Not tested: it lacks {result.lacking}" if scoring.verdict == "omitted" else "No score yet"]
    else:
        said = [f"Scored {score_text(scoring.score)}, and needs {scoring.threshold:g}"]
        if scoring.interval:
            said.append(f"95% interval: {interval_text(scoring.interval)}")
        else:
            said.append(f"No interval, since {scoring.no_interval_because}")
        if scoring.spans_threshold:
            said.append("Too few cases to be sure of the verdict")
    if decision.advice is None:
        title = "Model tried"
    elif decision.advice == "keep_with_a_person" and not decision.gate:
        title = "Best model tried"
    else:
        title = "Recommended model"
    return fact(title, run_link(result.about.run, model, said))


def _alone(result: SheetResult) -> Text:
    decision = result.decision
    if decision.advice is None:
        return Text("Not known", ["There is no advice"])
    if decision.gate is None:
        return Text(percent(decision.automatic_share), ["Every item needs a person"])
    bound = percent(decision.gate.error_bound, up=True)
    return Text(
        percent(decision.automatic_share), [result.say(f"At most {bound} of those are wrong, with 95% confidence")]
    )


def _month(report: SheetReport, best: Result) -> Text:
    month, currency = best.month.monthly, report.currency
    if best.decision.advice is None:
        return Text("Not known", ["There is no advice"])
    if month is None or month.person_cost is None:
        lacking = "Give your figures" if month is None else "Give a person's minutes and an hour's cost"
        running = items_cost_text(SheetResult.of(best), currency)
        return Text("Not known", [lacking, *([running] if running else [])])
    if month.way == "by_hand":
        return Text(money_text(month.manual_cost, currency), ["By hand, since the model is not used"])
    said = [f"Against {money_text(month.manual_cost, currency)} by hand"] if month.manual_cost is not None else []
    volume = report.private.workloads[best.about.family].volume if report.private else None
    if volume and (audit := audit_cost(month, volume) or 0) > 0:
        said.insert(0, f"Plus {money_text(audit, currency)} to audit {count(usual_sample(volume), 'item')}")
    if month.running_cost is None:
        said.insert(0, "Plus the cost of running it")
    return Text(known_money_range(month, currency), said)


def _month_notes(report: SheetReport, best: Result) -> Iterator[str]:
    month = best.month.monthly
    if month is None or month.way == "by_hand" or report.private is None:
        return
    work, say = report.private.workloads[best.about.family], report.say
    if month.person_hours is not None:
        yield f"Hours of a person: {figure(month.person_hours, 1)} a month, without the audits."
    errors = range_text(month.errors_let_through, month.errors_at_most, amount_text)
    yield say(f"Errors let through: {errors} a month.")
    if month.errors_at_most and work.error_cost is None:
        yield say("They count as free, since no cost is given for an error.")
    if month.checks_the_rest and work.catch_rate is None:
        yield say("A check is taken to find every error.")
    if month.payback_months is not None:
        audited = audited_payback(month, work)
        with_audits = "it saves nothing" if audited is None else amount_text(audited)
        yield f"Months to pay back the hardware: {amount_text(month.payback_months)}. With the audits: {with_audits}."
    elif work.hardware_price is not None:
        yield f"No payback is given, since {month.no_payback_because}."


def _audits(result: SheetResult, audit: Audit, assurance: Assurance) -> Text:
    own, finding, said = assurance.own, finding_of(audit, assurance), []
    match assurance.standing:
        case "broken":
            said = [_errors(result, audit.alarms[-1].wrong, audit.alarms[-1].audited)]
        case "no_promise":
            said = ["No item is automatic"]
        case "unaudited":
            said = ["This model is not yet checked in real use"]
        case "doubtful" | "changed":
            said = [finding.headline]
        case _ if own:
            said = [
                _errors(result, own.wrong, own.audited),
                f"The true share may be up to {percent(own.high, up=True)}",
            ]
    return Text(_STANDINGS[assurance.standing], said, finding.tone)


def _errors(result: SheetResult, wrong: int, audited: int) -> str:
    return result.say(f"{wrong:,} of {count(audited, 'audited item')} wrong ({error_percent(wrong, audited)})")


def _shares(best: Result, model: str) -> list[Share]:
    decision, month = best.decision, best.month.monthly
    if decision.advice is None:
        return []
    # The pieces are as wide as their labels say, and add up to 100.
    alone = float(percent(decision.automatic_share).removesuffix("%"))
    rest = round(100 - alone, 1)
    if month.checks_the_rest if month else decision.advice == "review":
        of_a_person = Share("checked", rest, f"{rest:g}% checked by a person")
    else:
        of_a_person = Share("by-hand", rest, f"{rest:g}% done by a person")
    return [share for share in (Share("alone", alone, f"{alone:g}% by {model} alone"), of_a_person) if share.percent]


def _links(best: Result, edition: str) -> Iterator[Text]:
    run, family = best.about.run, best.about.family
    if best.scoring.score is not None and best.scoring.wrong:
        lost = Link("case", {"run": run, "family": family, "only": "wrong"})
        yield Text("See the cases that it lost", link=lost)
    if near := best.breakdown.near_misses:
        link = Link("case", {"run": run, "family": family, "only": "near_miss"})
        yield Text(count(near, "near miss", "near misses"), link=link)
    yield Text("All cases", link=Link("cases", {"edition": edition, "family": family}))


def _warnings(report: SheetReport, labels: Mapping[str, str]) -> Iterator[Text]:
    for result in report.results:
        scoring, model = result.scoring, labels[result.about.run]
        if result.private and (withdrawn := result.private.decision.withdrawn):
            yield Text(f"{model} has drifted. {withdrawal_text(result.private)}", link=changes_link(withdrawn))
        if scoring.verdict == "incomplete":
            judged = scoring.asked - scoring.not_asked - scoring.outcomes["fault"]
            said = f"The pass of {model} is unfinished, with {judged:,} of {count(scoring.asked, 'answer')} judged."
            yield Text(f"{said} The advice can change when it ends.", link=Link("run", {"run": result.about.run}))
