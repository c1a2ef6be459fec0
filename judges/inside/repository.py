"""Work on a checkout: make a clean one, perhaps with a patch applied, and say how it has changed."""

import os
import shutil
import subprocess
import sys
import tempfile

from .folder import enter
from .supervisor import REPORT_FD

# The sandbox's home is the agent's, which may have left a configuration there.
_PLAINLY = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}


def main(source: str, step: str, patch: bytes = b"") -> None:
    enter()
    if step == "checkout":
        _copy(source, ".git")
        _git(".git", "reset", "--hard", "--quiet")
        for name, value in (("user.name", "agent"), ("user.email", "agent@example.com")):
            _git(".git", "config", name, value)
    elif step == "apply":
        _git(".git", "apply", "--whitespace=nowarn", given=patch)
    else:
        # Against a fresh copy, since the agent may have committed, or done worse to the checkout's own.
        fresh = _copy(source, f"{tempfile.mkdtemp()}/git")
        _git(fresh, "read-tree", "HEAD")
        _git(fresh, "add", "--all", "--ignore-errors")
        # A file that was committed against its own line-end rules would seem changed.
        for path in filter(None, _git(fresh, "diff", "--cached", "--name-only", "-z", "--diff-filter=M").split(b"\0")):
            if _is_as_checked_out(fresh, name := os.fsdecode(path)):
                _git(fresh, "--literal-pathspecs", "reset", "--quiet", "HEAD", "--", name)
        with open(REPORT_FD, "wb", closefd=False) as report:
            report.write(_git(fresh, "diff", "--cached", "--binary", "--no-ext-diff", "--no-renames", "HEAD"))


def _is_as_checked_out(folder: str, name: str) -> bool:
    was_executable = _git(folder, "--literal-pathspecs", "ls-tree", "HEAD", name).startswith(b"100755")
    if os.path.islink(name) or not os.path.isfile(name) or os.access(name, os.X_OK) != was_executable:
        return False
    with open(name, "rb") as file:
        return file.read() == _git(folder, "cat-file", "--filters", f"HEAD:{name}")


def _copy(source: str, target: str) -> str:
    shutil.copytree(source, target)
    os.makedirs(f"{target}/info", exist_ok=True)
    with open(f"{target}/info/exclude", "w") as exclude:
        exclude.write("__pycache__/\n")
    _git(target, "config", "core.bare", "false")
    return target


def _git(folder: str, *arguments: str, given: bytes = b"") -> bytes:
    command = ["git", f"--git-dir={folder}", "--work-tree=.", *arguments]
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, env=os.environ | _PLAINLY)
    if done.returncode and "--ignore-errors" not in arguments:
        sys.exit(done.returncode)
    return done.stdout
