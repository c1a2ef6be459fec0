"""Prices and workloads turn a result into money."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from families import suggest, validate
from labbench.base.errors import BadInputError
from labbench.base.settings import FamilyWorkload, Settings, Workload

Stated = tuple[str | None, str, object]
"""A family, or None for all of them; the name of one of a workload's figures; and its value."""


@dataclass(frozen=True, slots=True)
class Tariff:
    electricity_price: float | None = None
    """For a kWh."""
    currency: str | None = None
    workload: Workload = field(default_factory=Workload)
    workloads: Mapping[str, Workload] = field(default_factory=dict)
    """By family: the figures that take the place of those in `workload`."""
    named_families: frozenset[str] = frozenset()
    """Those that this request gave figures for. The settings may name families of any edition."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        workload = Workload(**settings.model_dump(include=set(Workload.model_fields)))
        return cls(settings.electricity_price, settings.currency, workload, settings.workloads)

    def workload_of(self, family: str) -> Workload:
        own = self.workloads.get(family, Workload())
        return self.workload.model_copy(update=own.model_dump(exclude_none=True))

    def with_figures(self, figures: Iterable[Stated]) -> Self:
        stated: dict[str | None, dict[str, object]] = {}
        for family, name, value in figures:
            stated.setdefault(family, {})[name] = value
        if not stated:
            return self
        workload = validate(Workload, self.workload.model_dump() | stated.pop(None, {}), "The monthly figures")
        workloads = dict(self.workloads)
        for family, own in ((family, own) for family, own in stated.items() if family is not None):
            before = workloads.get(family, Workload()).model_dump(exclude_none=True)
            workloads[family] = validate(FamilyWorkload, before | own, f"The monthly figures of {family}")
        if not any(work.volume for work in (workload, *workloads.values())):
            raise BadInputError("The monthly figures need a volume: how many items there are in a month.")
        return replace(self, workload=workload, workloads=workloads, named_families=frozenset(filter(None, stated)))

    def require_families(self, families: Collection[str]) -> None:
        for name in sorted(self.named_families.difference(families)):
            raise BadInputError(
                f"The monthly figures name {name!r}, which is no family here. {suggest(name, families)}"
            )
