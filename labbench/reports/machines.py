"""For each family and model, find the smallest measured machine that meets the criterion."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel

from db.runs import Run


class Smallest(BaseModel):
    family: str
    model: str
    run: str
    machine: str
    device_kind: Literal["cpu", "gpu"]
    memory_mib: int
    """The device's, or its limit."""


def smallest_machines(standing: Sequence[Run], meeting: Iterable[tuple[str, str]]) -> list[Smallest]:
    """Choose among the runs that meet. Within a family the smallest comes first, and no GPU is less than any."""
    by_name = {run.name: run for run in standing}
    by_family: dict[str, list[tuple[Smallest, str]]] = {}
    for name, family in meeting:
        run = by_name[name]
        if run.machine and run.hardware and run.fit:  # what an endpoint runs on is not measured
            memory = min(filter(None, (run.machine.memory_limit_mib, run.hardware.device_memory_mib)))
            size = {"device_kind": run.hardware.device_kind, "memory_mib": memory}
            measured = Smallest(family=family, model=run.model_name, run=name, machine=run.machine.label, **size)
            by_family.setdefault(family, []).append((measured, run.model_hash))
    smallest: dict[tuple[str, str], Smallest] = {}
    for family, candidates in by_family.items():
        for measured, model_hash in sorted(
            candidates, key=lambda candidate: (candidate[0].device_kind == "gpu", candidate[0].memory_mib)
        ):
            smallest.setdefault((family, model_hash), measured)
    return list(smallest.values())
