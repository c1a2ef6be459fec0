"""Work on uploads, each piece in a process of its own: a hostile or huge file must not take the daemon with it."""

import json
import logging
import secrets
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from labbench.actions.uploads import list_uploads
from labbench.api.paging import Page, Paging
from labbench.api.problems import problem
from labbench.base.errors import NotFoundError
from labbench.lab import Lab

router = APIRouter(tags=["families"])
_log = logging.getLogger(__name__)

_AT_ONCE = 2
_KEPT = 50
_PATIENCE_SECONDS = 15
_STOP_SECONDS = 5
_POLL_SECONDS = 0.1
_CANCELLED = {"status": 409, "detail": "It was cancelled."}
_BUG = {"status": 500, "detail": "A bug in labbench. The daemon's log has the details."}


# The route and its JSON call a piece of this work a task. Elsewhere in the code, that is an item of a study.
class TaskOutline(BaseModel):
    task: str
    work: str
    state: Literal["running", "done", "failed"] = "running"
    progress: dict[str, Any] = {"phase": "waiting", "detail": "other uploads come first", "done": 0, "total": None}
    uploads: list[str] = Field([], description="The ids of the uploads that it reads.")
    model: str | None = Field(None, description="The one that a try asks.")
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    cancel_requested: bool = False


class TaskRecord(TaskOutline):
    result: Any = None
    """What the request would have answered, had it not taken so long."""
    remarks: list[str] = []
    problem: dict[str, Any] | None = None


@dataclass(slots=True)
class _Task:
    record: TaskRecord
    has_ended: threading.Event = field(default_factory=threading.Event)
    process: subprocess.Popen[str] | None = None


class UploadWork:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._tasks: dict[str, _Task] = {}
        self._turns = threading.Semaphore(_AT_ONCE)

    def answer(
        self, request: Request, status: int, work: str, *, is_patient: bool = False, **arguments: Any
    ) -> Response:
        """Answer with the result, or with 202 and its record if it takes long or the caller prefers not to wait."""
        for name in [name for name, old in self._tasks.copy().items() if old.has_ended.is_set()][:-_KEPT]:
            self._tasks.pop(name, None)
        named = json.dumps(to_jsonable_python(arguments))
        record = TaskRecord(
            task=secrets.token_hex(8),
            work=work,
            uploads=[upload for upload in list_uploads(self._lab) if upload in named],
            model=arguments["model"].name if "model" in arguments else None,
        )
        task = self._tasks[record.task] = _Task(record)
        accepted = record.model_dump_json()
        threading.Thread(target=self._work, args=(task, arguments), name=work, daemon=True).start()
        prefers_not = "respond-async" in request.headers.get("prefer", "")
        if prefers_not or not task.has_ended.wait(None if is_patient else _PATIENCE_SECONDS):
            where = {"Location": f"/api/v1/tasks/{record.task}"}
            return Response(accepted if prefers_not else record.model_dump_json(), 202, where, "application/json")
        if record.problem:
            return problem(**record.problem)
        return Response(json.dumps(record.result), status, media_type="application/json")

    def running(self) -> list[TaskOutline]:
        records = [task.record for task in self._tasks.copy().values() if not task.has_ended.is_set()]
        return [TaskOutline(**dict(record)) for record in records]

    def find(self, name: str) -> TaskRecord:
        """A record quotes its uploads, so it goes with any of them."""
        task = self._named(name)
        if set(task.record.uploads) <= set(list_uploads(self._lab)):
            return task.record
        self.cancel(name)
        self._tasks.pop(name, None)
        raise NotFoundError("The upload has been forgotten.")

    def cancel(self, name: str) -> None:
        """Ask its process to stop, and kill one that does not. Work that ends first keeps its result."""
        task = self._named(name)
        if task.has_ended.is_set():
            return
        task.record.cancel_requested = True
        # A mere reading has nothing to tidy away, and the reading that replaces it is waiting for its turn.
        grace_seconds = 0 if task.record.work == "check" else _STOP_SECONDS
        if not task.has_ended.wait(grace_seconds) and task.process:
            task.process.kill()
        task.has_ended.wait(_STOP_SECONDS)

    def _named(self, name: str) -> _Task:
        if (task := self._tasks.get(name)) is None:
            raise NotFoundError(f"There is no task {name[:40]!r}. The daemon may have been restarted: start it again.")
        return task

    def _work(self, task: _Task, arguments: dict[str, Any]) -> None:
        record = task.record
        ending: dict[str, Any]
        try:
            with self._turn(record):
                ending = {"problem": _CANCELLED} if record.cancel_requested else _in_a_process(task, arguments)
        except Exception:
            _log.exception("work on an upload failed unexpectedly")
            ending = {"problem": _BUG}
        record.result = ending.get("result")
        record.remarks = ending.get("remarks", [])
        record.problem = ending.get("problem")
        record.state = "failed" if record.problem else "done"
        task.has_ended.set()

    @contextmanager
    def _turn(self, record: TaskRecord) -> Iterator[None]:
        """Wait for a turn, unless the work is cancelled first."""
        has_turn = False
        # A try waits for the device, perhaps all night, and must not keep a turn from the others.
        while not (has_turn or record.work == "try_out" or record.cancel_requested):
            has_turn = self._turns.acquire(timeout=_POLL_SECONDS)
        try:
            yield
        finally:
            if has_turn:
                self._turns.release()


def _in_a_process(task: _Task, arguments: dict[str, Any]) -> dict[str, Any]:
    record, command = task.record, [sys.executable, "-P", "-m", "labbench.api.upload_process"]
    record.progress = record.progress | {"phase": "starting", "detail": ""}
    process = task.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdin
    assert process.stdout
    ending = None
    with suppress(BrokenPipeError), process:
        print(json.dumps({"work": record.work, "with": to_jsonable_python(arguments)}), file=process.stdin, flush=True)
        for line in process.stdout:
            if not line.endswith("\n"):  # it died while it wrote
                break
            said = json.loads(line)
            if "progress" not in said:
                ending = said
                break
            record.progress = said["progress"]
            if record.cancel_requested:
                process.stdin.close()  # which it takes as the word to stop
    return ending or {"problem": _silent_end(record, process.returncode)}


def _silent_end(record: TaskRecord, exit_status: int) -> dict[str, Any]:
    """Say why a process ended without a word. Only a crash while it first reads an upload points to the file."""
    if record.cancel_requested:
        return _CANCELLED
    if -exit_status in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        return {
            "status": 503,
            "detail": "The work was stopped from outside before it ended, as happens when the machine runs out of "
            "memory. No fault was found in your file. Try again.",
        }
    if record.work == "check":
        return {"status": 422, "detail": "The upload could not be read. The daemon's log says more."}
    return _BUG


async def _upload_work(request: Request) -> UploadWork:
    work: UploadWork = request.app.state.upload_work
    return work


TheUploadWork = Annotated[UploadWork, Depends(_upload_work)]


@router.get("/tasks")
def list_tasks(work: TheUploadWork, paging: Paging) -> Page[TaskOutline]:
    """List the work on uploads that is under way, such as tries, oldest first."""
    return paging.page_of_all(work.running())


@router.get("/tasks/{task}")
def get_task(work: TheUploadWork, task: str) -> TaskRecord:
    """Follow work that was answered with 202, to its `result` or `problem`. It is forgotten when the daemon stops."""
    return work.find(task)


@router.post("/tasks/{task}/cancel")
def cancel_task(work: TheUploadWork, task: str) -> TaskRecord:
    """Stop that work, and free the device. It then has `failed`, unless it ended first."""
    work.cancel(task)
    return work.find(task)
