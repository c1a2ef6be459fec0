"""Amend an edition: judge the stored replies by a corrected key or a newer judge, and store all of that or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlalchemy import Connection

from db import editions, jobs, runs, totals
from db.jobs import Job
from db.runs import Run, Slot
from editions import Edition, Frozen, Plan, check_plan, outdated_judges, to_blobs, with_keys_from
from families import Family, for_each_case, kind_of
from hardware import heavy_work
from judges import Sandboxes
from labbench.base.errors import BadInputError, ConflictError, Step
from labbench.base.hashes import digest
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.reports.amendments import Amendment, changes_in, rekeyed_cases
from labbench.reports.cases import case_name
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
    corrections = rekeyed_cases(old, plan)
    rekeyed = {(correction.family, correction.after.id) for correction in corrections}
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
        changes=[change for correction in corrections for change in correction.changes],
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
    families = {assignment.terms for _, assignment, _ in cases}
    for (of_a_run, assignment, _), row in zip(cases, for_each_case(judge, cases, families, sandboxes), strict=True):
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
