"""Report the near misses that an amendment could accept."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Slot
from editions import Edition
from labbench.base.text import Printable
from labbench.reports.cases import case_name, field_name


class NearMiss(NamedTuple):
    edition: str
    run: str
    slot: Slot
    values: dict[str, str]
    """By path, and as JSON text."""

    def is_of(self, run: str, edition: Edition) -> bool:
        """The empty name stands for all runs of that edition."""
        return run == self.run or (not run and self.edition == edition.name)


class NearMissesOfField(BaseModel):
    name: Printable
    """As an amendment's `accept_fields` takes it."""
    family: str
    field: Printable
    cases: int


def near_misses_in(connection: Connection, edition: Edition, only: Collection[str] | None = None) -> list[NearMiss]:
    """List those of the official runs that stand, or of these among them."""
    return [
        NearMiss(edition.name, run.name, slot, values)
        for run in runs.listed(connection, "official", edition_id=edition.id)
        if run.void_reason is None and (only is None or run.name in only)
        for slot, row in runs.verdicts(connection, run, edition.amendment).items()
        if (values := (row.detail or {}).get("near_miss"))
    ]


def near_misses_by_field(connection: Connection, edition: Edition, run: str | None) -> list[NearMissesOfField]:
    families, cases = len(editions.listings(connection, edition)), defaultdict(set)
    for miss in near_misses_in(connection, edition, None if run is None else [run]):
        for path in miss.values:
            cases[miss.slot.family, field_name(path)].add(miss.slot.case_id)
    return [
        NearMissesOfField(name=case_name(family, field, families=families), family=family, field=field, cases=len(ids))
        for (family, field), ids in sorted(cases.items())
    ]
