"""Correct an edition's answer key. An amendment is previewed first, and then applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from db import editions
from editions import Edition, with_keys_from
from families import Family
from families.rules import RuleChange as RuleChange
from labbench.base.errors import BadInputError, ConflictError
from labbench.base.progress import Progress
from labbench.catalog import amendments, rekeying
from labbench.catalog.amendments import PendingAmendment as PendingAmendment
from labbench.catalog.amendments import require_reason as require_reason
from labbench.catalog.editions import find_edition, with_known_drawings
from labbench.catalog.families import plan_from
from labbench.lab import Lab
from labbench.reports.amendments import Amendment
from labbench.reports.keys import CaseKey, case_key
from labbench.reports.near_misses import NearMissesOfField, near_misses_by_field


@dataclass(frozen=True, slots=True)
class Corrections:
    """With none of these, an amendment only brings in this labbench's judges."""

    families: Sequence[Family] = ()
    """They were read from the user's corrected files."""
    may_revert: bool = False
    """Whether those families may undo earlier amendments."""
    typed: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    """In place of families: by case, its whole key as a text, or a text for some of its fields."""
    rules: Mapping[str, Sequence[RuleChange]] = field(default_factory=dict)
    """Also in place of families, and by case."""
    accept: Sequence[str] = ()
    """These near misses become right answers. Each is CASE or RUN:CASE."""
    accept_fields: Sequence[str] = ()
    """So do all near misses of these fields. Each is FIELD or RUN:FIELD."""
    undo: int | None = None
    """In place of all the others: the amendment whose corrections are taken back."""


def read_edition_file(
    lab: Lab, source: str, progress: Progress, *, seed: int | None, table: Mapping[str, object]
) -> Sequence[Family]:
    return plan_from(source, lab.settings, progress, seed=seed, table=table).families


def preview_amendment(
    lab: Lab,
    edition: Edition,
    corrections: Corrections,
    reason: str,
    progress: Progress,
    *,
    previewed: str | None = None,
) -> PendingAmendment:
    """Judge again, and store nothing. `previewed` is the token of an earlier preview, which must still hold."""
    moved_on = ConflictError(f"{edition.name} has changed since the preview, so nothing was stored. Preview it again.")
    if previewed is not None and not previewed.startswith(f"{edition.amendment}-"):
        raise moved_on
    pending = amendments.draft_amendment(lab, edition, _corrected(lab, edition, corrections), reason, progress)
    if previewed not in (None, pending.preview.token):
        raise moved_on
    return pending


def get_key(lab: Lab, name: str, case: str) -> CaseKey:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return case_key(connection, edition, case)


def list_near_misses(lab: Lab, name: str, run: str | None) -> list[NearMissesOfField]:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return near_misses_by_field(connection, edition, run)


def apply_amendment(lab: Lab, pending: PendingAmendment) -> Amendment:
    return amendments.apply_amendment(lab, pending)


def _corrected(lab: Lab, edition: Edition, corrections: Corrections) -> Sequence[Family]:
    if corrections.undo is not None:
        if any(
            [corrections.families, corrections.typed, corrections.rules, corrections.accept, corrections.accept_fields]
        ):
            raise BadInputError("An amendment that undoes another corrects nothing else. Make two amendments.")
        return rekeying.without_amendment(lab, edition, corrections.undo)
    families: Sequence[Family] = with_known_drawings(lab, corrections.families)
    if families and not corrections.may_revert:
        rekeying.require_no_reversal(lab, edition, families)
    if corrections.typed or corrections.rules:
        families = rekeying.corrected_by_hand(lab, edition, corrections.typed, corrections.rules)
    elif corrections.accept or corrections.accept_fields:
        with lab.db.read() as connection:
            families = with_keys_from(editions.content(connection, edition), families).families
    if corrections.accept:
        families = rekeying.with_near_misses(lab, edition, families, corrections.accept)
    if corrections.accept_fields:
        families = rekeying.with_near_misses_of_fields(lab, edition, families, corrections.accept_fields)
    return families
