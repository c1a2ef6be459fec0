"""Store cases that have no answers as a draft, and have models propose them."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from db import batches, drafts, editions, jobs
from db.batches import Batch
from db.facts import Layout
from db.jobs import Job
from db.models import Model
from editions import Plan, to_blobs
from families import NAME_PATTERN, Family, fingerprint
from families.kinds import open_answers
from families.readers.files import read_bytes
from families.readers.tables.downloaded import as_toml
from families.unanswered import Unanswered
from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.base.hashes import digest
from labbench.lab import Lab
from labbench.learning.lessons import learns
from labbench.queue import placement
from labbench.runs.run_kinds import Draft


def submit_drafts(
    lab: Lab, models: Sequence[Model], given: Unanswered, *, blind: float = 0, priority: int = 0
) -> list[tuple[Job, bool]]:
    """The same table and documents are the same draft. It is stored whole or not at all."""
    if all(map(open_answers.is_answered, given.family.cases)):
        raise BadInputError(f"Every case of {given.family.name} has an answer already, so there is nothing to draft.")
    for model in filter(learns, models):
        raise BadInputError(f"{model.name} learns from practice cases, and a draft has none. Draft with another model.")
    family = _with_blind_share(given.family, blind)
    blind_ids = {case.id for case in family.practice}
    files = {file for row in given.rows for file in row.files}
    hashes = {file: hashlib.sha256(read_bytes(file)).hexdigest() for file in files}
    items = [
        replace(item, is_sampled=True, status="audit") if item.case_id in blind_ids else item
        for item in drafts.items_of(given.family, given.rows, hashes)
    ]
    layout = Layout(
        titles=list(given.titles),
        sheet="cases",
        decimal=open_answers.decimal_of(family),
        dates=given.dates,
        declaration=as_toml(given.declared),
    )
    frozen, written = to_blobs(Plan(family.name, [family])), [(item.cells, item.attachments) for item in items]
    identity = [frozen.content_hash, frozen.key_hash, layout.model_dump(), ascii(written)]
    request: dict[str, Any] = {"priority": priority, "kind": Draft.kind, "variation": Draft().stored()}
    with lab.db.write() as connection:
        edition = editions.add(connection, f"{family.name[:80]}-draft-{digest(identity)[:8]}", frozen)
        if batches.add(connection, edition.id, None, family.name, len(items), layout):
            batch = batches.of_edition(connection, edition.id)
            batches.add_items(connection, batch, items)
            for file, file_hash in hashes.items():
                batches.add_file(connection, batch, file_hash, read_bytes(file))
        return [
            jobs.enqueue(connection, edition.id, model, placement.machine_for(lab, model), **request)
            for model in models
        ]


def _with_blind_share(family: Family, share: float) -> Family:
    """Set the blind cases apart as practice cases are, so that no model is asked them and no reply can be seen.

    They are drawn by the hashes of their prompts. Copies of a prompt then stay together, and drafting the table again,
    even in another order, leaves the same cases blind.
    """
    if not 0 <= share < 1:
        raise BadInputError(f"The blind share is {share:g}. Give one from 0 to below 1, such as 0.3.")
    if not share:
        return family
    prints = {case.id: fingerprint(family.terms, case) for case in family.cases if not open_answers.is_answered(case)}
    candidates = sorted(set(prints.values()))
    chosen = set(candidates[: min(max(1, round(share * len(candidates))), len(candidates) - 1)])
    return replace(
        family,
        cases=[case for case in family.cases if prints.get(case.id) not in chosen],
        practice=[case for case in family.cases if prints.get(case.id) in chosen],
    )


def find_draft(connection: Connection, name: str) -> Batch:
    batch = batches.named(connection, name) if re.fullmatch(NAME_PATTERN, name) else None
    if batch is None or batch.official_run_id is not None:
        raise NotFoundError(f"There is no draft {name[:120]!r}. See the list.", Step("list_drafts"))
    return batch
