"""Break a complete family's result down: the evidence, the decision that follows from it, its slices and lists."""

from collections import Counter
from collections.abc import Hashable, Set
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import reuse, runs, totals
from db.runs import Run
from db.totals import Totals
from editions import Edition, Listing
from families import Terms, kind_of
from judges import Outcome
from labbench.base.text import Printable
from labbench.reports.decision import Decision, decide
from labbench.reports.evidence import Evidence
from labbench.reports.groups import Grouping
from labbench.reports.history import History, Origin, Past, Records
from labbench.reports.kept import kept
from labbench.reports.lists import ListItems, list_items
from labbench.reports.observations import Observed, observed_in
from labbench.reports.scores import score_of, standing_of, verdict_of
from labbench.reports.shortfalls import GroupCounts
from labbench.reports.slices import Rest, Slice, slices_of, weak_groups, without_weak


class WrongField(BaseModel):
    field: Printable
    cases: int


class Breakdown(BaseModel):
    near_misses: int | None = None
    """Lost cases that a person might accept."""
    slices: list[Slice] = []
    without_weak: Rest | None = None
    worst_field: WrongField | None = None
    """Of an answer with several: the one that was wrong in most of the replies that could be read."""
    lists: list[ListItems] = []


class Findings(NamedTuple):
    decision: Decision
    breakdown: Breakdown
    history: History
    distinct_cases: int
    baseline_score: float | None
    has_commonest: bool
    """Whether most cases expect one answer."""


class Subject(NamedTuple):
    """A subject is one family in one run, in which every case is judged."""

    run: Run
    edition: Edition
    listing: Listing
    totals: Totals


def findings_of(
    connection: Connection, subject: Subject, records: Records, past: Past, no_advice_because: str | None
) -> Findings:
    """Give what the run's own replies earn. Dated repeats are no part of it, so a new night leaves it valid."""
    run = subject.run
    return kept(
        connection,
        ("findings", run.name, run.created_at, subject.listing.terms.name),
        (_evidence_key(subject), run.void_reason, past),
        Findings,
        lambda: _work_out(connection, subject, records, past, no_advice_because),
    )


def with_decision(connection: Connection, subject: Subject, findings: Findings, decision: Decision) -> Findings:
    """Put another decision in place of the run's own, with the figures that follow from its gate."""
    run, name = subject.run, subject.listing.terms.name
    breakdown, cutoff = findings.breakdown.model_copy(), decision.gate.cutoff if decision.gate else None

    def slices() -> list[Slice]:
        observed = observed_in(connection, run, subject.edition, name)
        distinct = list(observed.by_case().values())
        weak = set(weak_groups(distinct, GroupCounts(distinct), float(subject.listing.terms.threshold / 100)))
        return slices_of(observed.answers, weak, cutoff)

    if any(part.weak for part in breakdown.slices):
        key = (_evidence_key(subject), cutoff)
        breakdown.slices = kept(connection, ("slices", run.name, run.created_at, name), key, list[Slice], slices)
    if breakdown.without_weak and decision.remedy is None:
        breakdown.without_weak = breakdown.without_weak.model_copy(update={"may_delegate": False})
    return findings._replace(decision=decision, breakdown=breakdown)


def _evidence_key(subject: Subject) -> Hashable:
    """A complete family's verdicts change only with an amendment, or in a restored lab that went on otherwise."""
    return subject.edition.amendment, subject.edition.key_hash, subject.totals.tally.points, subject.totals.measures


def _work_out(
    connection: Connection, subject: Subject, records: Records, past: Past, no_advice_because: str | None
) -> Findings:
    run, edition, terms = subject.run, subject.edition, subject.listing.terms
    observed = observed_in(connection, run, edition, terms.name)
    grouping, cases, threshold = observed.grouping, observed.by_case(), float(terms.threshold / 100)
    tuned = records.tuned_cases(past) & cases.keys()
    drafted = records.drafted_cases(past, terms) & cases.keys()
    counted = {case: seen for case, seen in cases.items() if case not in tuned and case not in drafted}
    removal = records.removal(run, past, terms.name, cases)

    def evidence_without(old: Set[bytes], looks: int) -> Evidence:
        left = {case: seen for case, seen in counted.items() if case not in old}
        removed = [seen for case, seen in removal.cases.items() if case not in old]
        return Evidence(
            cases=list(left.values()),
            meets=verdict_of(terms, subject.totals.tally) == "meets",
            threshold=threshold,
            bound=terms.error_bound,
            looks=looks,
            commonest=grouping.commonest,
            removed=removed,
            new=[seen for case, seen in left.items() if case not in removal.known] if removed else (),
            no_confidence_because=_why_no_confidence(terms, observed),
            no_promise_because=_why_no_promise(subject, grouping),
        )

    evidence = evidence_without(frozenset(), past.looks)
    if past.alarms:
        since_alarm = evidence_without(records.known_at_alarm(terms.name), max(1, past.looks_since_alarm))
        evidence = replace(evidence, since_alarm=since_alarm)
    if no_advice_because:
        decision = Decision(no_advice_because=no_advice_because, no_gate_because=no_advice_because, looks=past.looks)
    else:
        decision = decide(evidence)
    distinct = list(cases.values())
    weak = set(weak_groups(distinct, GroupCounts(distinct), threshold))
    details = runs.details(connection, run, edition.amendment, terms.name)
    breakdown = Breakdown(
        near_misses=sum("near_miss" in detail for detail in details),
        slices=slices_of(observed.answers, weak, decision.gate.cutoff if decision.gate else None),
        without_weak=without_weak(observed.answers, weak, threshold, has_remedy=decision.remedy is not None),
        worst_field=_worst_field(observed),
        lists=list_items((verdict.parts or () for verdict in observed.verdicts), grouping),
    )
    history = _reuse(connection, subject)
    history.score_before_amendments = _score_before_amendments(connection, subject)
    history.copies = subject.listing.cases - len(grouping.weightless) - len(cases)
    history.tuned_cases, history.self_drafted_cases = len(tuned), len(drafted)
    history.removed_cases = len(removal.cases)
    history.removed_lost = sum(not seen.is_correct for seen in removal.cases.values())
    return Findings(decision, breakdown, history, len(cases), grouping.baseline_score, grouping.commonest is not None)


def _why_no_confidence(terms: Terms, observed: Observed) -> str | None:
    if not kind_of(terms.kind).has_confidence or terms.depths:
        return "confidence is measured only for short answers, fields and SQL"
    answered = [verdict for verdict in observed.verdicts if verdict.outcome in (Outcome.CORRECT, Outcome.INCORRECT)]
    if not answered:
        return "no reply has a readable answer"
    if 2 * sum(verdict.confidence is None for verdict in answered) > len(answered):
        return "the replies came without log-probabilities"
    return None


def _why_no_promise(subject: Subject, grouping: Grouping) -> str | None:
    tally = subject.totals.tally
    if subject.run.void_reason is not None:
        return "the run is void"
    if tally.outcomes[Outcome.INVALID]:
        return "a case is invalid"
    if subject.listing.terms.delegate_at == 100:
        return "delegate_at is 100, and no number of cases can show that there are no errors"
    if grouping.has_unequal_weights:
        return "its cases have different weights, and the promise counts every item alike"
    return None


def _worst_field(observed: Observed) -> WrongField | None:
    wrong = Counter(
        part.path
        for verdict in observed.verdicts
        if verdict.outcome == Outcome.INCORRECT and len(verdict.parts or ()) > 1
        for part in verdict.parts
        if part.outcome != "right"
    )
    if not wrong:
        return None
    field = max(sorted(wrong), key=wrong.__getitem__)
    return WrongField(field=field, cases=wrong[field])


def _reuse(connection: Connection, subject: Subject) -> History:
    run, name = subject.run, subject.listing.terms.name
    if not (reused := subject.totals.measures.reused):
        return History()
    origins = [
        Origin(run=source.run, edition=source.edition, date=source.created_at.date(), cases=source.cases)
        for source in reuse.origins(connection, run, name)
    ]
    rekeyed = reuse.count_rekeyed(connection, run, subject.edition.amendment, name)
    return History(reused=reused, reused_from=origins, rekeyed=rekeyed)


def _score_before_amendments(connection: Connection, subject: Subject) -> float | None:
    run, listing = subject.run, subject.listing
    for amendment in range(subject.edition.amendment):
        earlier = totals.of_runs(connection, run.kind, [run.id], amendment)[run.id, listing.terms.name]
        if (score := standing_of(listing, earlier.tally, run)[1]) is not None:
            return None if score == float(score_of(subject.totals.tally)) else score
    return None
