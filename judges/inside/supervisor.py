"""This is the sandbox's first process. It runs one program at a time, and leaves no process of it behind.

As process 1 it cannot be signalled from inside, and when it ends the kernel ends all the others. It ends when its
input closes, so nothing outlives labbench, however that dies.
"""

import ctypes
import gc
import marshal
import os
import resource
import select
import signal
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

REPORT_FD = 3
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_NOBODY = 65534

TYPE_CHECKING = False  # importing typing would double the time to start
if TYPE_CHECKING:
    from typing import Any


def main() -> None:
    setup = _receive()
    _give_up_privileges(setup["uid"])
    _furnish(setup["root"], setup["programs"])
    child_ended, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a handler would let the others interrupt us
    _reply("ready")
    while True:
        if invocation := _receive():  # an empty one is a request to stop that came too late
            status = _run(invocation, setup, child_ended)
            edited = [path for path in invocation["guarded"] if _read(path, 1 << 30) != invocation["files"][path]]
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            _reply(f"{status} {used.ru_utime + used.ru_stime} {int(bool(edited))}")


def _give_up_privileges(uid: int) -> None:
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    if os.getpid() == 1 and os.geteuid() == 0:
        # Root ignores the limit on processes. That limit is by user, so each sandbox is a user of its own.
        os.setgroups([])
        try:
            os.setgid(uid)
        except OSError:
            os.setgid(uid := _NOBODY)  # a container may map only the low ids
        os.setuid(uid)
    prctl = ctypes.CDLL(None).prctl
    # Inherited by our forks and lost at exec: delivered code cannot read their memory or open their descriptors.
    prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _furnish(root: str, programs: dict[str, str]) -> None:
    for folder in ("work", "home", "bin"):
        os.mkdir(f"{root}/{folder}")
    for name, path in programs.items():
        os.symlink(path, f"{root}/bin/{name}")
    os.chdir(f"{root}/work")


def _run(invocation: "dict[str, Any]", setup: "dict[str, Any]", child_ended: int) -> int:
    report = os.environ["REPORT"]
    try:
        with suppress(OSError):
            os.unlink(report)
        for path, content in invocation["files"].items():
            _write(path, content)
    except OSError as error:
        print(f"cannot write {error.filename or 'a file'}: {error.strerror}", file=sys.stderr, flush=True)
        return 1
    program = import_module(f"{__package__}.{invocation['program']}").main
    gc.freeze()  # or the child's first collection would copy every page that it inherits
    child = os.fork()
    if child == 0:
        _become(lambda: program(**invocation["arguments"]), setup)
    status = _wait_for(child, child_ended)
    if invocation["program"] == "command":  # the others report through the pipe, which delivered code cannot reach
        with open(setup["report_fd"], "wb", closefd=False) as stream:
            stream.write(_read(report, setup["output_bytes"] + 1) or b"")
    return status


def _become(program: Callable[[], None], setup: "dict[str, Any]") -> None:
    status = 1
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        os.dup2(setup["report_fd"], REPORT_FD)
        os.set_inheritable(REPORT_FD, False)
        os.closerange(REPORT_FD + 1, max(setup["report_fd"] + 1, 64))
        for name, amount in setup["rlimits"].items():
            limit = getattr(resource, name)
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (amount if hard < 0 else min(amount, hard),) * 2)
        program()
        status = 0
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        with suppress(BaseException):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def _wait_for(child: int, child_ended: int) -> int:
    try:
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == child:
                return os.waitstatus_to_exitcode(status)
            if pid == 0:
                if 0 in select.select([0, child_ended], [], [])[0]:
                    _receive()
                    return -signal.SIGKILL
                os.read(child_ended, 4096)
    finally:
        _end_everything(child)


def _end_everything(child: int) -> None:
    if os.getpid() == 1:
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)  # reaches only the sandbox's own processes
        with suppress(ChildProcessError):
            while True:
                os.wait()
    else:
        with suppress(ProcessLookupError, ChildProcessError):
            os.killpg(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _write(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(path)  # it may have become a link or a pipe
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o755 if content.startswith(b"#!") else 0o644), "wb") as file:
        file.write(content)


def _read(path: str, most_bytes: int) -> bytes | None:
    with suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode):
            with open(path, "rb") as file:
                return file.read(min(most_bytes, status.st_size))
    return None


def _receive() -> "Any":
    return marshal.loads(_take(int.from_bytes(_take(8))))


def _take(count: int) -> bytearray:
    taken = bytearray()
    while len(taken) < count:
        taken += os.read(0, min(count - len(taken), 1 << 20)) or sys.exit()
    return taken


def _reply(line: str) -> None:
    os.write(1, f"{line}\n".encode())
