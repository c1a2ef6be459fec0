"""These are the ways in which work ends early. What a model gets wrong is a verdict, never one of these."""

import errno
from dataclasses import dataclass
from typing import Literal

from db import StorageError as StorageError
from families import FamilyError
from families.remedies import RemediableError, Remedy
from hardware import HardwareError, UnknownDeviceError
from judges import SandboxError

StepName = Literal[
    "add_model",
    "amend_edition",
    "amend_from_files",
    "amend_study",
    "apply",
    "cancel_job",
    "compare_runs",
    "export",
    "freeze_edition",
    "freeze_families",
    "list_drafts",
    "list_families",
    "list_jobs",
    "list_publications",
    "list_runs",
    "list_schedules",
    "pause",
    "run",
    "run_study",
    "show_edition",
    "show_run",
    "show_study",
]


@dataclass(frozen=True)
class Step(Remedy):
    """Do something else first. `Step("cancel_job", 3)` is `labbench cancel 3`, or `POST /api/v1/jobs/3/cancel`."""

    name: StepName
    subject: str | int = ""


class BadInputError(RemediableError):
    """Trying again cannot help until the user changes something. The message says what."""


class NotFoundError(BadInputError):
    pass


class ConflictError(BadInputError):
    """A name is taken by something else."""


class FaultError(Exception):
    """The instrument broke."""

    def __init__(
        self,
        message: str,
        *,
        case_only: bool = False,
        lasting: bool = False,
        outage: Literal["sure", "possible"] | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.outage = outage
        """The server is away or overloaded, and worth waiting for. Only `possible` if the case may be the cause."""
        self.retry_after = retry_after
        """The server asked for a pause of this many seconds."""
        self.case_only = case_only
        """The next case may well work."""
        self.lasting = lasting
        """A new attempt would meet the same fault."""


class StoppedError(Exception):
    """Work was told to stop: cancelled, paused, or the daemon is shutting down."""


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return bool(getattr(error, "disk_full", False))


def explain(error: Exception) -> tuple[str, int] | None:
    """Give the message and exit status of an expected error, from any of our packages. A bug gives None."""
    if isinstance(error, BadInputError | FamilyError | UnknownDeviceError):
        return str(error), 2
    if isinstance(error, FaultError | HardwareError | SandboxError | StorageError):
        return str(error), 1
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        if is_disk_full(error):
            return f"The disk is full{where}. Free some space and try again; what was stored is intact.", 1
        return f"{error.strerror or error}{where}.", 1
    return None
