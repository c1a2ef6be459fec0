"""Amend an edition: judge the stored replies by a corrected key or a newer judge, and store all of that or nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

from sqlalchemy import Connection

from db import editions, jobs, runs, totals
from db.jobs import Job
from db.runs import Run, Slot
from editions import Edition, Frozen, Plan, check_plan, outdated_judges, to_blobs, with_keys_from
from families import Case, Family, for_each_case, kind_of, suggest
from families.remedies import Option
from hardware import heavy_work
from judges import Sandboxes
from labbench.base.errors import BadInputError, ConflictError, NotFoundError, Step
from labbench.base.hashes import digest
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.reports.amendments import Amendment, changes_in, key_changes
from labbench.reports.cases import case_name, field_name
from labbench.runs.attempts import (
    Assignment,
    Attempt,
    assignments_of,
    attempts_in,
    is_ready,
    judge_attempts,
    verdict_row,
)
from labbench.runs.run_kinds import variation_of

_Rows = dict[Slot, dict[str, Any]]


@dataclass(frozen=True, slots=True)
class PendingAmendment:
    """The amendment is judged, and not stored yet."""

    preview: Amendment
    editions: list[Edition]
    """The base, and then its dated editions."""
    frozen: Frozen
    verdicts: list[tuple[Run, _Rows]]
    evidence: dict[str, int]


def corrected_by_hand(lab: Lab, edition: Edition, keys: Mapping[str, str | Mapping[str, str]]) -> list[Family]:
    """Give the edition's families with these cases' keys replaced, each by one text or by a text for some fields."""
    with lab.db.read() as connection:
        plan = editions.content(connection, edition)
    names = _by_name(plan.families)
    changed = {}
    for name, text in keys.items():
        if name not in names:
            raise NotFoundError(f"{edition.name} has no case {name!r}. {suggest(name, names)}")
        family, case = names[name]
        kind = kind_of(family.terms.kind)
        if kind.with_key is None:
            raise BadInputError(
                f"The key of {name} is a set of files. Correct those, and amend it on the machine.",
                Step("amend_from_files", edition.name),
            )
        if isinstance(text, str):
            changed[family.name, case.id] = kind.with_key(case, text)
        else:
            changed[family.name, case.id] = kind.fields.with_values(case, text)
    return _with_cases(plan.families, changed)


def with_near_misses(lab: Lab, edition: Edition, families: Sequence[Family], chosen: Sequence[str]) -> list[Family]:
    """Add near misses to the right answers. Each is named as CASE, for every official run's, or as RUN:CASE."""
    names, near_misses = _by_name(families), _near_misses(lab, edition)
    changed: dict[tuple[str, str], Case] = {}
    for written in chosen:
        run, _, name = ("", "", written) if written in names else written.partition(":")
        if name not in names:
            raise NotFoundError(f"{edition.name} has no case {written!r}. {suggest(written, names)}")
        family, case = names[name]
        place, accepting = (family.name, case.id), kind_of(family.terms.kind).fields.accepting
        misses = [near for of_run, slot, near in near_misses if slot[:2] == place and run in ("", of_run)]
        if not misses:
            raise BadInputError(f"{written} has no near miss. See those of a run.", Step("show_run", "RUN"))
        changed[place] = reduce(accepting, misses, changed.get(place, case))
    return _with_cases(families, changed)


def with_near_misses_of_fields(
    lab: Lab, edition: Edition, families: Sequence[Family], chosen: Sequence[str]
) -> list[Family]:
    """Add all of a field's near misses. Each is named as FIELD, for every official run's, or as RUN:FIELD."""
    cases = {(family.name, case.id): (family, case) for family in families for case in family.cases}
    by_field = defaultdict(list)
    for run, slot, near in _near_misses(lab, edition):
        for path, value in near.items():
            name = case_name(slot.family, field_name(path), families=len(families))
            by_field[name].append((run, slot, {path: value}))
    changed: dict[tuple[str, str], Case] = {}
    for written in chosen:
        run, _, name = ("", "", written) if written in by_field else written.partition(":")
        misses = [(slot, near) for of_run, slot, near in by_field.get(name, ()) if run in ("", of_run)]
        if not misses:
            others = f"These fields have some: {', '.join(sorted(by_field))}." if by_field else "No field has any."
            raise BadInputError(f"{edition.name} has no near miss for {written!r}. {others}")
        for slot, near in misses:
            place = slot.family, slot.case_id
            family, case = cases[place]
            changed[place] = kind_of(family.terms.kind).fields.accepting(changed.get(place, case), near)
    return _with_cases(families, changed)


def _near_misses(lab: Lab, edition: Edition) -> list[tuple[str, Slot, dict[str, str]]]:
    """List those of the official runs that stand, each with its run's name."""
    with lab.db.read() as connection:
        return [
            (run.name, slot, near)
            for run in runs.listed(connection, "official", edition_id=edition.id)
            if run.void_reason is None
            for slot, row in runs.verdicts(connection, run, edition.amendment).items()
            if (near := (row.detail or {}).get("near_miss"))
        ]


def require_no_reversal(lab: Lab, edition: Edition, corrected: Sequence[Family]) -> None:
    """A file knows nothing of the amendments that were made without it."""
    with lab.db.read() as connection:
        now = editions.content(connection, edition)
        hashes = {amendment.key_hash for amendment in editions.amendments(connection, edition)} - {edition.key_hash}
        earlier = [editions.content(connection, replace(edition, key_hash=key_hash)) for key_hash in hashes]
    undone = [
        case_name(families[0].name, new.id, families=len(now.families))
        for families in zip(*(plan.families for plan in (with_keys_from(now, corrected), now, *earlier)), strict=True)
        for new, current, *were in zip(*(family.cases for family in families), strict=True)
        if not new.has_key_of(current) and new.reverses(current, were)
    ]
    if undone:
        more = " and more" if len(undone) > 10 else ""
        raise ConflictError(
            f"That would undo what an earlier amendment corrected in: {', '.join(undone[:10])}"
            f"{more}. Make those corrections in your files too, look at "
            "the amendments, or let the files undo them.",
            Step("show_edition", edition.name),
            Option("revert"),
        )


def draft_amendment(
    lab: Lab,
    edition: Edition,
    corrected: Sequence[Family],
    reason: str,
    progress: Progress,
    *,
    may_change_nothing: bool = False,
) -> PendingAmendment:
    """A study may put a remark on record without changing a key."""
    if edition.base:
        raise BadInputError(f"{edition.name} repeats {edition.base}. Amend that, and its dated editions follow.")
    with lab.db.read() as connection:
        amended, old = [edition, *editions.dated_from(connection, edition)], editions.content(connection, edition)
        _require_idle(jobs.active(connection), amended)
        stored = _runs_of(connection, amended)
        evidence = _evidence(connection, stored)
    plan, by_id = with_keys_from(old, corrected), {later.id: later for later in amended}
    frozen, judges = to_blobs(plan), outdated_judges(edition)
    if frozen.key_hash == edition.key_hash and not (judges or may_change_nothing):
        problem = f"There is nothing to amend: {edition.name} has these answers and these judges."
        if corrected:
            raise BadInputError(problem)
        raise BadInputError(f"{problem} Give the corrected answers.", Step("amend_from_files", edition.name))
    rekeyed = {
        (family.name, case.id)
        for family, before in zip(plan.families, old.families, strict=True)
        for case, was in zip(family.all_cases, before.all_cases, strict=True)
        if not case.has_key_of(was)
    }
    touched, sandboxes = _touched(edition, plan, rekeyed), lab.sandboxes(progress)
    with heavy_work(lab.settings.lock_dir):
        check_plan(touched, sandboxes, part_of=plan)
        with lab.db.read() as connection:
            work = [_work_of(connection, run, by_id[run.edition_id], touched) for run in stored]
        verdicts = _judged_again(work, sandboxes, progress)
    with lab.db.read() as connection:
        changes = [
            changes_in(connection, run, by_id[run.edition_id], plan, of_the_run.earlier, rows)
            for of_the_run, (run, rows) in zip(work, verdicts, strict=True)
        ]
    preview = Amendment(
        edition=edition.name,
        amendment=edition.amendment + 1,
        reason=reason.strip(),
        applied=False,
        key_hash=frozen.key_hash,
        token=f"{edition.amendment}-{digest([[later.id for later in amended], evidence, frozen.key_hash])[:32]}",
        changes=key_changes(old, plan),
        corrected_keys=[case_name(*place, families=len(plan.families)) for place in sorted(rekeyed)],
        judges=judges,
        runs=changes,
    )
    return PendingAmendment(preview, amended, frozen, verdicts, evidence)


def apply_amendment(lab: Lab, draft: PendingAmendment) -> Amendment:
    require_reason(draft.preview.reason)
    with lab.db.write() as connection:
        _require_idle(jobs.hold_editions(connection, [edition.id for edition in draft.editions]), draft.editions)
        base = editions.get(connection, draft.editions[0].id)
        now = [base, *editions.dated_from(connection, base)]
        if now != draft.editions or _evidence(connection, _runs_of(connection, now)) != draft.evidence:
            raise ConflictError(f"{base.name} has new replies or amendments since the preview. Try again.")
        editions.amend(connection, now, draft.frozen, draft.preview.reason)
        for run, rows in draft.verdicts:
            runs.add_verdicts(connection, run, rows)
    return draft.preview.model_copy(update={"applied": True})


def require_reason(reason: str) -> None:
    if not reason.strip():
        raise BadInputError("An amendment needs a reason, which stays on record. Say what was wrong.")


def _by_name(families: Sequence[Family]) -> dict[str, tuple[Family, Case]]:
    return {
        case_name(family.name, case.id, families=len(families)): (family, case)
        for family in families
        for case in family.cases
    }


def _with_cases(families: Sequence[Family], changed: Mapping[tuple[str, str], Case]) -> list[Family]:
    return [
        replace(family, cases=[changed.get((family.name, case.id), case) for case in family.cases])
        for family in families
    ]


def _touched(edition: Edition, plan: Plan, rekeyed: set[tuple[str, str]]) -> Plan:
    """Keep only the cases that have a new key or a new judge. No other verdict can change."""

    def of(family: Family) -> Family:
        if edition.judge_versions[family.terms.kind] != kind_of(family.terms.kind).judge_version:
            return family
        cases, practice = (
            [case for case in some if (family.name, case.id) in rekeyed] for some in (family.cases, family.practice)
        )
        return replace(family, cases=cases, practice=practice)

    return replace(plan, families=list(map(of, plan.families)))


class _Work(NamedTuple):
    run: Run
    amendment: int
    """The new one's number in the run's edition."""
    earlier: _Rows
    cases: list[tuple[Assignment, list[Attempt]]]


def _work_of(connection: Connection, run: Run, edition: Edition, touched: Plan) -> _Work:
    variation, cases = variation_of(run), []
    assignments = list(assignments_of(variation.vary(touched), run))
    earlier = runs.verdicts(connection, run, edition.amendment, [assignment.slot for assignment in assignments])
    for assignment in assignments:
        attempts = [
            attempt
            for attempt in attempts_in(assignment, runs.replies(connection, run, assignment.slot))
            if attempt.is_complete
        ]
        if assignment.slot in earlier or is_ready(assignment, attempts, variation.retries):
            cases.append((assignment, attempts))
    return _Work(run, edition.amendment + 1, {slot: row._asdict() for slot, row in earlier.items()}, cases)


def _judged_again(work: Sequence[_Work], sandboxes: Sandboxes, progress: Progress) -> list[tuple[Run, _Rows]]:
    cases = [(of_a_run, assignment, attempts) for of_a_run in work for assignment, attempts in of_a_run.cases]

    def judge(case: tuple[_Work, Assignment, list[Attempt]]) -> dict[str, Any]:
        of_a_run, assignment, attempts = case
        return verdict_row(assignment, judge_attempts(assignment, attempts, sandboxes), of_a_run.amendment)

    progress.begin("judging", "the stored replies", total=len(cases))
    rows: dict[str, _Rows] = {of_a_run.run.name: {} for of_a_run in work}
    judged = for_each_case(judge, cases, {assignment.terms for _, assignment, _ in cases}, sandboxes)
    for (of_a_run, assignment, _), row in zip(cases, judged, strict=True):
        rows[of_a_run.run.name][assignment.slot] = row
        progress.check()
        progress.advance()
    return [(of_a_run.run, rows[of_a_run.run.name]) for of_a_run in work]


def _runs_of(connection: Connection, amended: Sequence[Edition]) -> list[Run]:
    return runs.of_editions(connection, [edition.id for edition in amended])


def _evidence(connection: Connection, stored: Sequence[Run]) -> dict[str, int]:
    replies = totals.reply_counts(connection)
    return {run.name: replies.get(run.name, 0) for run in stored}


def _require_idle(active: Sequence[Job], amended: Sequence[Edition]) -> None:
    for job in active:
        if job.state == "running" and job.edition_id in [edition.id for edition in amended]:
            raise ConflictError(
                f"Job {job.id} is running on {job.edition_name}. Wait for it, or hold it, which loses nothing.",
                Step("pause"),
                Step("cancel_job", job.id),
            )
