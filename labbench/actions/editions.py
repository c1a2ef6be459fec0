"""Freeze editions, and look them up."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from db import editions
from editions import Edition, Plan, bundled_editions
from families import Family
from labbench.actions.window import EVERYTHING, Window
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.catalog import editions as catalog
from labbench.catalog.families import columns_from as columns_from
from labbench.catalog.families import families_from, plan_from
from labbench.lab import Lab
from labbench.reports.amendments import AmendmentHistory, history_of
from labbench.reports.records import EditionRecord, edition_record


def read_families(
    lab: Lab, sources: Sequence[str], progress: Progress, *, seed: int | None = None, table: Mapping[str, Any] = {}
) -> list[Family]:
    """Read tables, family folders and bundled families. Nothing is stored."""
    return families_from(sources, lab.settings, progress, seed=seed, table=table)


def freeze_families(lab: Lab, name: str | None, families: Sequence[Family], progress: Progress) -> Edition:
    """Without a name, the edition is named after its families, with the next number."""
    if name in bundled_editions():
        raise BadInputError(f"{name} is the name of a bundled edition. Choose another.")
    if name:
        return catalog.freeze_edition(lab, Plan(name, families), progress)
    return catalog.freeze_numbered(lab, catalog.plan_of(families), progress)


def freeze_declared(
    lab: Lab, source: str, progress: Progress, *, seed: int | None = None, table: Mapping[str, Any] = {}
) -> Edition:
    """Freeze an edition file or a bundled edition. With a seed, a bundled one becomes a private edition."""
    plan = plan_from(source, lab.settings, progress, seed=seed, table=table)
    if seed is not None and source in bundled_editions():
        return catalog.freeze_numbered(lab, replace(plan, name=f"{source}-private"), progress)
    return catalog.freeze_edition(lab, plan, progress)


def find_edition(lab: Lab, name: str) -> Edition:
    return catalog.find_edition(lab, name)


def find_or_freeze_bundled(lab: Lab, name: str, progress: Progress | None = None) -> Edition:
    return catalog.find_or_freeze_bundled(lab, name, progress)


def describe_edition(lab: Lab, edition: Edition) -> EditionRecord:
    with lab.db.read() as connection:
        return edition_record(connection, edition)


def list_editions(lab: Lab, window: Window = EVERYTHING) -> dict[int, EditionRecord]:
    with lab.db.read() as connection:
        listed = editions.listed(connection, after=window.after, limit=window.limit)
        return {edition.id: edition_record(connection, edition) for edition in listed}


def list_amendments(lab: Lab, edition: Edition, case: str | None = None) -> list[AmendmentHistory]:
    with lab.db.read() as connection:
        return history_of(connection, edition, case)
