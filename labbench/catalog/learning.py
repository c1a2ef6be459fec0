"""Make the next edition of what people have answered: audited items are scored, and reviewed ones are for practice."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import audits, batches, editions
from db.batches import Batch, Item
from db.tables import batch_items
from editions import Edition, Plan, to_blobs
from families import Case, Family, FamilyError, Flaws, fingerprint, for_each_case, kind_of, variants
from families.kinds.answered import KeyMaker
from families.kinds.items import pattern_of
from labbench.base.progress import Progress
from labbench.catalog import amendments
from labbench.catalog.audits import answered_case, close_audit
from labbench.catalog.editions import freeze_divided, plan_of
from labbench.lab import Lab
from labbench.reports.observations import family_of
from labbench.reports.tasks import Applied, Task

_REASON = "A person has corrected their answers to items that it had learnt."


class Learnt(BaseModel):
    edition: str
    family: str
    run: str
    """Its model is the one to run on the edition."""
    scored: int
    """The cases that were added to the score, and below, to the practice cases."""
    practice: int
    corrected: int
    """The cases that had been learnt before, and whose answer a person has changed since."""
    repeated: int
    """The answered items that were left out, since another case has their prompt."""
    unanswered: int
    """The audit rows that nobody has confirmed. If they were skipped for being hard, the new cases flatter a model."""


class _Candidate(NamedTuple):
    case: Case
    is_audited: bool
    answered_at: datetime


def learn(lab: Lab, applied: Applied, progress: Progress) -> Learnt:
    """Learning the same answers again changes nothing."""
    name = applied.batch.family
    close_audit(lab, applied)
    with lab.db.read() as connection:
        base = _latest(connection, applied)
        plan, family = editions.content(connection, base), family_of(connection, base, name)
        task = Task(connection, base, name)
        # A batch that was answered before the labels or fields were changed would bring the old ones back.
        sources = [one.batch for one in task.batches if task.has_same_answers(one.edition, one.batch.family)]
        # This is read first, so that an answer which arrives meanwhile is not taken for learnt.
        workloads = {batch.id: audits.workload_of(connection, batch) for batch in (*sources, applied.batch)}
        answered = [(batch, item) for batch in sources for item in _answered_items(connection, batch)]
        unanswered = sum(not item.is_answered for batch in sources for item in audits.sample_of(connection, batch))
    keys, learnt_before = KeyMaker(family), {case.id for case in family.all_cases}
    candidates = list(_candidates(lab, keys, answered, progress))
    with lab.db.read() as connection:
        corrected = _corrected(connection, base, family, candidates)
    unseen = [candidate for candidate in candidates if candidate.case.id not in learnt_before]
    new = _new_prompts(family, unseen)
    sound = _without_flaws(lab, keys, new, progress)

    def store(added: Sequence[_Candidate]) -> Edition:
        grown = keys.told_of_all(_grown(family, corrected, added))
        families = [grown if other.name == name else other for other in plan.families]
        return _store(lab, base, replace(plan, name=_stem(lab, base, families), families=families), progress)

    # The corrections go first, into the edition that is in use. Its advice must not rest on a key known to be wrong.
    edition = store([]) if corrected else base
    if sound:
        edition = store(sound)
    _note_learnt(lab, applied.batch, sources, workloads, edition)
    scored = sum(candidate.is_audited for candidate in sound)
    return Learnt(
        edition=edition.name,
        family=name,
        run=applied.run.name,
        scored=scored,
        practice=len(sound) - scored,
        corrected=len(corrected),
        repeated=len(unseen) - len(new),
        unanswered=unanswered,
    )


def _note_learnt(
    lab: Lab, own: Batch, sources: Sequence[Batch], workloads: Mapping[int, audits.Workload], edition: Edition
) -> None:
    """Learning closes the batch that it was asked of, and those of the others in which no item waits for a person."""
    with lab.db.write() as connection:
        standing = {one.id for one in editions.listed(connection)}
        for batch in {batch.id: batch for batch in (own, *sources)}.values():
            to_audit, to_review, revisions = workloads[batch.id]
            is_noted = batch.learnt_revisions == revisions and batch.learnt_into in standing
            if not is_noted and (batch.id == own.id or not (to_audit or to_review)):
                batches.change(connection, batch, learnt_into=edition.id, learnt_revisions=revisions)


def _latest(connection: Connection, applied: Applied) -> Edition:
    """Find the newest edition that has grown out of the run's, so that nothing which was learnt since is lost."""
    name, own = applied.batch.family, applied.edition
    ours = editions.fingerprints_in(connection, own.content_hash)[name]

    def asking(edition: Edition) -> tuple[object, ...]:
        family = family_of(connection, edition, name)
        terms = family.terms.model_dump(exclude={"not_drafted", "description"})
        return terms, variants.instructions_of(family.cases[0]), editions.content(connection, edition).max_context

    for edition in reversed(editions.listed(connection)):
        by_family = editions.fingerprints_in(connection, edition.content_hash)
        if edition.base or not by_family.keys() >= editions.fingerprints_in(connection, own.content_hash).keys():
            continue
        theirs = by_family[name]
        if theirs.scored >= ours.scored and theirs.practice >= ours.practice and asking(edition) == asking(own):
            return edition
    return own


def _answered_items(connection: Connection, batch: Batch) -> Iterator[Item]:
    """An automatic row that was only ticked is left out, or a model would learn its own errors."""
    item = batch_items.c
    is_a_persons = (item.status != "automatic") | (item.confirmed != item.answer)
    return batches.each_item(connection, batch, item.confirmed.is_not(None), item.problem.is_(None), is_a_persons)


def _candidates(
    lab: Lab, keys: KeyMaker, answered: Sequence[tuple[Batch, Item]], progress: Progress
) -> Iterator[_Candidate]:
    cases, pattern = keys.family.cases, pattern_of(keys.family)
    weight = Counter(case.weight for case in cases if case.weight).most_common(1)[0][0]
    pattern = variants.without_needless_budget(keys.family.terms, replace(pattern, weight=weight))
    for batch, item in answered:
        assert item.confirmed
        assert item.confirmed_at
        try:
            case = answered_case(lab, keys, pattern, batch, item, item.confirmed)
        except FamilyError as error:
            progress.warn(f"{batch.name}/{item.number} is not learnt: {error}")
        else:
            yield _Candidate(case, item.is_sampled, item.confirmed_at)


def _corrected(
    connection: Connection, base: Edition, family: Family, candidates: Sequence[_Candidate]
) -> dict[str, Case]:
    """Where a person's answer and a learnt case's key differ, whichever was changed last stands."""
    learnt, reference = {case.id: case for case in family.all_cases}, kind_of(family.terms.kind).reference
    differing = [one for one in candidates if reference(learnt.get(one.case.id, one.case)) != reference(one.case)]
    keyed_at: dict[str, datetime] = {}
    before: dict[str, Case] = {}
    for amendment in editions.amendments(connection, base) if differing else ():
        for case in family_of(connection, replace(base, key_hash=amendment.key_hash), family.name).all_cases:
            if case.id not in before or not case.has_key_of(before[case.id]):
                before[case.id], keyed_at[case.id] = case, amendment.created_at
    later = (case for case, _, answered_at in differing if answered_at > keyed_at[case.id])
    return {case.id: learnt[case.id].keyed_like(case) for case in later}


def _new_prompts(family: Family, candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """A prompt stays on the side where it is. A new one that was both audited and reviewed is scored."""
    taken, new = {fingerprint(family.terms, case) for case in family.all_cases}, []
    for candidate in sorted(candidates, key=lambda candidate: not candidate.is_audited):
        if (asked := fingerprint(family.terms, candidate.case)) not in taken:
            taken.add(asked)
            new.append(candidate)
    return new


def _without_flaws(lab: Lab, keys: KeyMaker, new: Sequence[_Candidate], progress: Progress) -> list[_Candidate]:
    """One odd item must not keep the others from being learnt."""
    # They are checked as they would be frozen, since a new label can change a verdict.
    family = keys.told_of_all(_grown(keys.family, {}, new))
    as_frozen = {case.id: case for case in family.all_cases}
    sandboxes, cases = lab.sandboxes(progress), [as_frozen[candidate.case.id] for candidate in new]
    flaws = list(for_each_case(Flaws(family, sandboxes).of, cases, [family.terms], sandboxes))
    for case, flaw in zip(cases, flaws, strict=True):
        if flaw:
            progress.warn(f"{case.id} is not learnt. {flaw}")
    return [candidate for candidate, flaw in zip(new, flaws, strict=True) if not flaw]


def _grown(family: Family, corrected: dict[str, Case], new: Sequence[_Candidate]) -> Family:
    audited = [case for case, is_audited, _ in new if is_audited]
    reviewed = [case for case, is_audited, _ in new if not is_audited]
    # Whoever drafted the first key had no part in the audited answers.
    unseen = [(model, case.id) for model in family.terms.drafted_by for case in audited]
    return replace(
        family,
        terms=family.terms.model_copy(update={"not_drafted": (*family.terms.not_drafted, *unseen)}),
        cases=[*(corrected.get(case.id, case) for case in family.cases), *audited],
        practice=[*(corrected.get(case.id, case) for case in family.practice), *reviewed],
    )


def _stem(lab: Lab, base: Edition, families: Sequence[Family]) -> str:
    """`tickets-2` follows `tickets-1`, and `may-2026-1` follows `may-2026`."""
    stem = re.sub(r"-[0-9]+$", "", base.name)
    with lab.db.read() as connection:
        is_numbered = stem == plan_of(families).name or editions.named(connection, stem)
    return stem if is_numbered else base.name[:90]


def _store(lab: Lab, base: Edition, plan: Plan, progress: Progress) -> Edition:
    if to_blobs(plan).content_hash == base.content_hash:
        amendments.apply_amendment(lab, amendments.draft_amendment(lab, base, plan.families, _REASON, progress))
        return base
    with lab.db.read() as connection:
        families = [replace(one, reading=editions.reading_of(connection, base, one.name)) for one in plan.families]
    return freeze_divided(lab, replace(plan, families=families), progress)
