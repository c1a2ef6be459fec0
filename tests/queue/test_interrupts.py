"""An interrupt can come while a pool starts a thread. The pool then does not know that thread, which must still end."""

import threading

import pytest

from judges import Invocation, Limits, SandboxError
from labbench.base.errors import StoppedError
from labbench.base.progress import Progress, in_background


@pytest.fixture
def interrupted_start(monkeypatch):
    """Gives the event that the work sets once it has begun, and the threads that were started."""
    has_begun, threads, start = threading.Event(), [], threading.Thread.start

    def interrupted(thread):
        start(thread)
        threads.append(thread)
        has_begun.wait(90)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    return has_begun, threads


def test_judging_ends(sandbox, interrupted_start):
    (has_begun, threads), errors = interrupted_start, []

    def judge(_):
        has_begun.set()
        try:
            with sandbox.open(["python"], Limits()) as box:
                box.run(Invocation("command", {"line": "sleep 20"}), 30)
        except SandboxError as error:
            errors.append(str(error))

    with pytest.raises(KeyboardInterrupt):
        list(sandbox.on_all_cores(judge, ["a case"]))
    threads[0].join(30)
    assert errors == ["Judging was abandoned."]


def test_work_in_the_background_ends(interrupted_start):
    (has_begun, threads), errors = interrupted_start, []

    def work(progress):
        has_begun.set()
        try:
            progress.sleep(20)
        except StoppedError as error:
            errors.append(str(error))

    with pytest.raises(KeyboardInterrupt), in_background(work, Progress()):
        pass
    threads[0].join(30)
    assert errors == ["Its job has ended."]
