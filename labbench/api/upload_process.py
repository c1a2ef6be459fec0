"""This process works on an upload. It reads one line of JSON, and writes its progress and its result as more."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, validate_call
from pydantic_core import to_jsonable_python

from labbench.actions import audits, upload_previews, uploads
from labbench.api.problems import members_of
from labbench.base.errors import StoppedError
from labbench.base.progress import Progress
from labbench.lab import Lab

_WORK: dict[str, Callable[..., BaseModel]] = {
    "check": upload_previews.check,
    "freeze": uploads.freeze,
    "amend": uploads.amend,
    "try_out": uploads.try_out,
    "draft": uploads.draft,
    "batch": uploads.batch,
    "audit": uploads.audit,
    "learn": audits.learn_from,
}
_TELL_SECONDS = 0.3
_STOP_SECONDS = 2
_CELL = re.compile(r"\b(cell [A-Z]+\d+|line \d+|row \d+|item \d+)")


def main() -> None:
    asked, remarks = json.loads(sys.stdin.readline()), list[str]()
    progress, lab, lock = Progress(on_warning=remarks.append, on_remark=remarks.append), Lab(), threading.Lock()
    # The caller knows their files by their own names.
    own_folder = re.compile(re.escape(json.dumps(str(lab.settings.home))[1:-1]) + r"/uploads/\w+/files(/?)")

    def tell(**said: Any) -> None:
        with lock:
            line = json.dumps(to_jsonable_python(said))
            print(own_folder.sub(lambda folder: "" if folder[1] else "The upload", line), flush=True)

    def tell_progress() -> None:
        while not threading.Event().wait(_TELL_SECONDS):
            phase = progress.phase
            steps = {"done": phase.done, "total": phase.total, "unit": phase.unit}
            tell(progress={"phase": phase.name, "detail": phase.detail, **steps})

    def end_when_unwanted() -> None:
        os.read(sys.stdin.fileno(), 1)
        progress.stop("It was cancelled, or the daemon has stopped.")
        threading.Event().wait(_STOP_SECONDS)
        os._exit(1)

    for chore in (tell_progress, end_when_unwanted):
        threading.Thread(target=chore, daemon=True).start()
    try:
        # This rebuilds the typed arguments, such as a model, from their JSON.
        work = validate_call(config={"arbitrary_types_allowed": True})(_WORK[asked["work"]])
        tell(result=work(lab, progress, **asked["with"]), remarks=remarks)
    except StoppedError:
        pass
    except Exception as error:
        problem = members_of(error)
        if problem is None:
            raise
        if cell := _CELL.search(problem["message"]):
            problem["cell"] = cell[1]
        if asked["work"] in ("check", "batch"):
            with suppress(Exception):  # the first error is the one to tell
                given = {key: asked["with"][key] for key in ("upload", "options", "recall") if key in asked["with"]}
                problem |= dict(upload_previews.choices(lab, **given))
        tell(problem=problem)
    lock.acquire()  # no thread may be writing while the interpreter ends


if __name__ == "__main__":
    main()
