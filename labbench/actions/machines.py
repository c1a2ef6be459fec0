"""List the lab's machines, and examine this one."""

from pydantic import BaseModel

from db import facts
from hardware import open_device
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads.engine_builds import update_servers
from labbench.lab import Lab, hardware_of
from labbench.queue import placement
from labbench.queue.placement import MachineRecord as MachineRecord
from labbench.runs.doctor import Findings, examine


class Hardware(BaseModel):
    machine: str
    sheet: facts.Hardware
    free_mib: int
    memory_limit_mib: int | None
    throttling: list[str]


def list_machines(lab: Lab) -> list[MachineRecord]:
    with lab.db.read() as connection:
        return placement.machine_records(lab, connection)


def forget_machine(lab: Lab, name: str) -> None:
    placement.forget(lab, name)


def get_hardware(lab: Lab) -> Hardware:
    return Hardware(
        machine=lab.machine_name,
        sheet=hardware_of(lab.device),
        free_mib=round(lab.device.free_mib()),
        memory_limit_mib=lab.settings.memory_limit,
        throttling=sorted(lab.device.throttling()),
    )


def update_engine(settings: Settings, progress: Progress) -> None:
    update_servers(settings, open_device(settings.device), progress)


def examine_machine(settings: Settings) -> Findings:
    """It takes no lab, since a lab that cannot be opened is one of its findings."""
    return examine(settings)
