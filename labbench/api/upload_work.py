"""Work on uploads, each piece in a process of its own: a hostile or huge file must not take the daemon with it."""

import json
import secrets
import subprocess
import sys
import threading
from contextlib import nullcontext
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from labbench.actions.uploads import list_uploads
from labbench.api.problems import problem
from labbench.base.errors import NotFoundError
from labbench.lab import Lab

router = APIRouter(tags=["families"])

_AT_ONCE = 2
_KEPT = 50
_PATIENCE_SECONDS = 15


# The route and its JSON call a piece of this work a task. Elsewhere in the code, that is an item of a study.
class TaskRecord(BaseModel):
    task: str
    work: str
    state: Literal["running", "done", "failed"] = "running"
    progress: dict[str, Any] = {"phase": "waiting", "detail": "for other uploads", "done": 0, "total": None}
    result: Any = None
    """What the request would have answered, had it not taken so long."""
    remarks: list[str] = []
    problem: dict[str, Any] | None = None


class UploadWork:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self.records: dict[str, TaskRecord] = {}
        self._sources: dict[str, list[str]] = {}
        self._turns = threading.Semaphore(_AT_ONCE)

    def answer(
        self, request: Request, status: int, work: str, *, is_patient: bool = False, **arguments: Any
    ) -> Response:
        """Answer with the result, or with 202 and its record if it takes long or the caller prefers not to wait."""
        record = TaskRecord(task=secrets.token_hex(8), work=work)
        for name in [name for name, old in self.records.copy().items() if old.state != "running"][:-_KEPT]:
            self.records.pop(name, None)
            self._sources.pop(name, None)
        named = json.dumps(to_jsonable_python(arguments))
        self._sources[record.task] = [upload for upload in list_uploads(self._lab) if upload in named]
        self.records[record.task] = record
        thread = threading.Thread(target=self._work, args=(record, arguments), name=work, daemon=True)
        thread.start()
        prefers_not = "respond-async" in request.headers.get("prefer", "")
        thread.join(0 if prefers_not else None if is_patient else _PATIENCE_SECONDS)
        if record.state == "running":
            where = {"Location": f"/api/v1/tasks/{record.task}"}
            return Response(json.dumps(record.model_dump()), 202, where, "application/json")
        if record.problem:
            return problem(**record.problem)
        return Response(json.dumps(record.result), status, media_type="application/json")

    def find(self, task: str) -> TaskRecord | None:
        """A record quotes its uploads, so it goes with any of them."""
        if not set(self._sources.get(task, ())) <= set(list_uploads(self._lab)):
            self.records.pop(task, None)
            self._sources.pop(task, None)
        return self.records.get(task)

    def _work(self, record: TaskRecord, arguments: dict[str, Any]) -> None:
        command = [sys.executable, "-P", "-m", "labbench.api.upload_process"]
        ended: dict[str, Any] = {
            "problem": {"status": 422, "detail": "The upload could not be read. The daemon's log says more."}
        }
        # A try waits for the device, perhaps all night, and must not keep a turn from the others.
        with nullcontext() if record.work == "try_out" else self._turns:
            record.progress = record.progress | {"phase": "starting", "detail": ""}
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
                assert process.stdout
                asked = {"work": record.work, "with": to_jsonable_python(arguments)}
                print(json.dumps(asked), file=process.stdin, flush=True)
                for said in map(json.loads, process.stdout):
                    if "progress" not in said:
                        ended = said
                        break
                    record.progress = said["progress"]
                record.result = ended.get("result")
                record.remarks = ended.get("remarks", [])
                record.problem = ended.get("problem")
                record.state = "failed" if record.problem else "done"


async def _upload_work(request: Request) -> UploadWork:
    work: UploadWork = request.app.state.upload_work
    return work


TheUploadWork = Annotated[UploadWork, Depends(_upload_work)]


@router.get("/tasks/{task}")
def get_task(work: TheUploadWork, task: str) -> TaskRecord:
    """Follow work that was answered with 202, to its `result` or `problem`. It is forgotten when the daemon stops."""
    if (record := work.find(task)) is None:
        raise NotFoundError(f"There is no task {task[:40]!r}. The daemon may have been restarted: repeat the request.")
    return record
