"""Have models draft the answers to cases that have none, and gather what they propose."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from db import drafts, editions, jobs, runs
from db.cache import cached
from db.jobs import Job
from db.models import Model
from db.runs import Run, Slot
from editions import Edition, Plan, to_blobs
from families import NAME_PATTERN, Case, Family, kind_of
from families.kinds import draft, field_values
from judges import exact_json
from judges.checks.numbers import written_number
from judges.repair.wording import fold
from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.base.hashes import digest
from labbench.lab import Lab
from labbench.queue import placement
from labbench.runs.attempts import answer_in
from labbench.runs.run_kinds import Draft


@dataclass(frozen=True, slots=True)
class Proposal:
    case: Case
    values: dict[str, Any]
    """By field: what most models gave, or what a person has confirmed."""
    by_model: dict[str, dict[str, Any] | None]
    """None for a reply that cannot be read."""
    disagreement: str
    confidence: float
    confirmed: bool


def submit_drafts(
    lab: Lab, models: Sequence[Model], family: Family, *, priority: int = 0
) -> tuple[Edition, list[tuple[Job, bool]]]:
    if all(map(draft.is_answered, family.cases)):
        raise BadInputError(f"Every case of {family.name} has an answer already, so there is nothing to draft.")
    frozen = to_blobs(Plan(family.name, [family]))
    name = f"{family.name[:80]}-draft-{digest([frozen.content_hash, frozen.key_hash])[:8]}"
    with lab.db.write() as connection:
        edition = editions.add(connection, name, frozen)
        drafts.add(connection, edition.id)
        request: dict[str, Any] = {"priority": priority, "kind": Draft.kind, "variation": Draft().stored()}
        return editions.get(connection, edition.id), [
            jobs.enqueue(connection, edition.id, model, placement.machine_for(lab, model), **request)
            for model in models
        ]


def find_draft(connection: Connection, name: str) -> Edition:
    edition = editions.named(connection, name) if re.fullmatch(NAME_PATTERN, name) else None
    if not (edition and edition.is_draft):
        raise NotFoundError(f"There is no draft {name!r}. See the list.", Step("list_drafts"))
    return edition


def proposals(connection: Connection, edition: Edition, by: Sequence[Job]) -> list[Proposal]:
    """List disagreements first, and then the answers of which the models were least sure."""
    (family,) = editions.content(connection, edition).families
    done = [run for job in by if job.state == "done" and (run := jobs.standing_run(connection, job))]
    names = Counter(run.model_name for run in done)
    able = {}
    for run in done:
        if run.is_asked(family.terms):
            label = f"{run.model_name} ({run.name})" if names[run.model_name] > 1 else run.model_name
            able[label] = run
    if done and not able:
        raise BadInputError(f"{family.name} has images, and none of these models can see. Draft with a vision model.")
    # The review asks again for every page and every case, and a finished run's replies never change.
    key = (edition.name, tuple((label, run.name, run.created_at) for label, run in able.items()))
    proposed = cached(connection, "proposals", key, lambda: _in_order(connection, family, able))
    confirmed = drafts.confirmed(connection, edition.id)
    return [
        replace(proposal, values=exact_json.loads(confirmed[proposal.case.id]), confirmed=True)
        if proposal.case.id in confirmed
        else proposal
        for proposal in proposed
    ]


def _in_order(connection: Connection, family: Family, able: Mapping[str, Run]) -> list[Proposal]:
    proposed = [_proposal(connection, family, case, able) for case in family.cases]
    return sorted(proposed, key=lambda proposal: (not proposal.disagreement, proposal.confidence))


def confirm(lab: Lab, name: str, case_id: str, typed: Mapping[str, str] | None) -> None:
    """Store what a person typed for each field. None takes the confirmation back."""
    with lab.db.write() as connection:
        edition = find_draft(connection, name)
        (family,) = editions.content(connection, edition).families
        if (case := next((case for case in family.cases if case.id == case_id), None)) is None:
            raise NotFoundError(f"{name} has no case {case_id!r}.")
        answer = None if typed is None else exact_json.dumps(field_values.typed_values(case, typed))
        drafts.confirm(connection, edition.id, case_id, answer)


def _proposal(connection: Connection, family: Family, case: Case, able: Mapping[str, Run]) -> Proposal:
    known = dict(kind_of(family.terms.kind).fields.values(case))
    if draft.is_answered(case):
        return Proposal(case=case, values=known, by_model={}, disagreement="", confidence=2, confirmed=True)
    replies = {name: runs.replies(connection, run, Slot(family.name, case.id, 0))[0] for name, run in able.items()}
    by_model = {name: draft.proposed(case, answer_in(reply)) for name, reply in replies.items()}
    read = {name: answer for name, answer in by_model.items() if answer is not None}
    said = [f"no readable answer from {name}" for name in by_model.keys() - read.keys()]
    for field in [name for name, value in known.items() if value is None and read]:
        votes = Counter(_meaning(answer[field]) for answer in read.values())
        known[field] = next(
            answer[field] for answer in read.values() if _meaning(answer[field]) == votes.most_common(1)[0][0]
        )
        if len(votes) > 1:
            given = ", ".join(f"{name} {exact_json.brief(answer[field])}" for name, answer in read.items())
            said.append(f"{field or 'answer'}: {given}")
    return Proposal(
        case=case,
        values=known,
        by_model=by_model,
        disagreement="; ".join(sorted(said)),
        confidence=min((reply.confidence for reply in replies.values() if reply.confidence is not None), default=1),
        confirmed=False,
    )


def _meaning(value: Any) -> object:
    """Give a key that is equal for two values that differ only in how they are written."""
    if exact_json.is_number(value):
        return value
    if not isinstance(value, str):
        return exact_json.dumps(value)
    number = written_number(value)
    return (
        number.value("point")
        if number and not number.unit and not value.startswith("0")
        else (fold(value).rstrip("."),)
    )
