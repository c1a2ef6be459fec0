"""The programs that judge code: from PATH where they are new enough, else installed like the engine."""

import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import families
from judges import SandboxError, Sandboxes
from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads import conda

# The package, and the oldest version that will do: bubblewrap's first with --size, and Node's first with fetch.
_INSTALLABLE = {"bwrap": ("bubblewrap", (0, 7)), "node": ("nodejs", (18, 0))}


def open_sandboxes(settings: Settings, progress: Progress, *, unconfined: bool = False) -> Sandboxes:
    """Nothing is looked for or started until a judge needs it."""
    return Sandboxes(
        partial(find_tool, settings, progress),
        settings.cache / "references",
        # /usr is shown, and /usr/src is where containers keep an application and its data.
        private=[Path.home(), settings.home, settings.cache, Path(families.__file__).parent, Path("/usr/src")],
        shared=[folder.resolve() for folder in settings.sandbox_dirs],
        allow_unconfined=unconfined,
        check=progress.check,
    )


def find_tool(settings: Settings, progress: Progress, name: str) -> Path:
    if name == "ruff":
        from ruff.__main__ import find_ruff_bin

        return Path(find_ruff_bin()).resolve()  # ours, so that the user's own cannot change a score
    found = shutil.which(name)
    if name not in _INSTALLABLE:
        if found is None:
            raise SandboxError(f"The toolchain needs {name}, which is not on PATH. Install it, and try again.")
        return Path(found).resolve()
    package, oldest = _INSTALLABLE[name]
    if found and tuple(map(int, re.findall(r"\d+", _output(found, "--version"))[:2])) >= oldest:
        # A version manager's shim cannot start without the user's home.
        return Path((name == "node" and _output(found, "-p", "process.execPath")) or found).resolve()
    try:
        return conda.install(package, settings.cache, progress) / name
    except FaultError as error:
        raise SandboxError(str(error)) from None


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
