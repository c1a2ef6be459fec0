"""One commit of a repository, without its history: a later commit would hold the task's solution."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from judges.sandbox import SandboxError

_FETCH_SECONDS = 1800


def fetch_commit(cache: Path, location: str, commit: str, check: Callable[[], None]) -> Path:
    """A git folder. `check` raises if work should stop."""
    folder = cache / commit
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=cache) as scratch:
            draft = Path(scratch, "git")
            _git(draft, check, "init", "--bare", "--template=", "--initial-branch=main")
            if problem := _git(
                draft, check, "fetch", "--depth=1", "--no-tags", "--", location, f"{commit}:refs/heads/main"
            ):
                raise SandboxError(f"Cannot fetch the commit {commit[:12]} from {location}: {problem}")
            (draft / "FETCH_HEAD").unlink(missing_ok=True)  # it names the source
            for path in (draft, *draft.rglob("*")):
                path.chmod(0o755 if path.is_dir() else 0o644)  # a sandbox may be another user
            with suppress(OSError):  # another thread or process was first
                draft.rename(folder)
    return folder.resolve(strict=True)


def _git(folder: Path, check: Callable[[], None], *arguments: str) -> str | None:
    """What went wrong, if anything."""
    # Under a hook, git's own variables would point to another repository.
    ours = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
    environment = {name: value for name, value in os.environ.items() if name not in ours} | {"GIT_TERMINAL_PROMPT": "0"}
    command = ["git", f"--git-dir={folder}", arguments[0], "--quiet", *arguments[1:]]
    deadline = time.monotonic() + _FETCH_SECONDS
    try:
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    except OSError as error:
        raise SandboxError(f"Cannot run git: {error.strerror}. Install it.") from None
    with process:
        try:
            while time.monotonic() < deadline:
                check()
                with suppress(subprocess.TimeoutExpired):
                    said = process.communicate(timeout=0.2)[1].decode(errors="replace").strip()
                    return (said.partition("\n")[0] or "git failed") if process.returncode else None
            return f"it took over {_FETCH_SECONDS} s"
        finally:
            process.kill()
