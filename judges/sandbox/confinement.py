"""What a sandbox may see and use, as bubblewrap's command line."""

import compileall
import os
import site
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

MIB = 1024 * 1024
PYTHON = Path(sys.executable).resolve()

_INSIDE = Path(__file__).resolve().parents[1] / "inside"
_MOUNT = "/opt/labbench"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/nix/store")
_FOR_THE_NETWORK = (
    "/etc/resolv.conf",
    "/etc/nsswitch.conf",
    "/etc/ssl/certs",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
)
_BARE_TOOLS = {"python", "python3", "node", "ruff"}


class SandboxError(Exception):
    """The instrument cannot judge. It never counts against a model."""


class Limits(BaseModel, frozen=True, extra="forbid"):
    seconds: Annotated[int, Field(ge=1, le=3600)] = 15
    """The least that a stage is given. A slow reference solution raises it."""
    memory_mib: Annotated[int, Field(ge=128, le=1_000_000)] = 2048
    processes: Annotated[int, Field(ge=8, le=4096)] = 256
    disk_mib: Annotated[int, Field(ge=1, le=100_000)] = 256
    output_mib: Annotated[int, Field(ge=1, le=1024)] = 8


@dataclass(frozen=True, slots=True)
class Confinement:
    bwrap: Path | None
    """None runs the code unconfined."""
    private: Sequence[Path] = ()
    """Folders that stay out of sight even where they lie inside one that is shown."""
    shared: Sequence[Path] = ()
    has_proc: bool = True
    has_network: bool = False

    @property
    def libraries(self) -> list[str]:
        """Where the hidden tests, and they alone, find PyYAML."""
        return [f"{_MOUNT}/libraries" if self.bwrap else str(_yaml().parent)]

    def command(self, programs: Mapping[str, Path], limits: Limits, filter_fd: int) -> list[str]:
        parent = _MOUNT if self.bwrap else str(_INSIDE.parent)
        start = f"import sys; sys.path.append({parent!r}); from inside.supervisor import main; main()"
        supervisor = [str(PYTHON), "-P", "-s", "-c", start]  # not -I, which would ignore PYTHONHASHSEED
        if self.bwrap is None:
            return supervisor
        # Root needs no user namespace, and could not become another user in one.
        user = ("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID") if os.geteuid() == 0 else ("--unshare-user",)
        return [
            str(self.bwrap),
            *(() if self.has_network else ("--unshare-net",)),
            *("--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
            *("--cap-drop", "ALL", *user, "--hostname", "sandbox", "--as-pid-1", "--die-with-parent"),
            *("--seccomp", str(filter_fd), "--dev", "/dev", *(("--proc", "/proc") if self.has_proc else ())),
            *("--perms", "1777", "--size", str(limits.disk_mib * MIB), "--tmpfs", "/tmp"),
            *("--perms", "1777", "--size", str(min(limits.disk_mib, 16) * MIB), "--tmpfs", "/dev/shm"),
            *self._view(programs),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", "--"),
            *supervisor,
        ]

    def _view(self, programs: Mapping[str, Path]) -> list[str]:
        words = [
            *_shown(_INSIDE, f"{_MOUNT}/inside"),
            *_shown(_yaml(), f"{_MOUNT}/libraries/yaml"),
            *_shown(_INSIDE / "hosts", "/etc/hosts"),
        ]
        for name in _FOR_THE_NETWORK if self.has_network else ():
            words += _shown(Path(name).resolve(), name) if Path(name).exists() else []
        system = [Path(path) for path in _SYSTEM if os.path.lexists(path)]
        for path in system:
            words += ["--symlink", str(path.readlink()), str(path)] if path.is_symlink() else _shown(path)
        tools = {*self.shared, *(folder for program in programs.values() for folder in self._installation(program))}
        # What happens to be installed beside the interpreter must not decide a verdict.
        packages = map(Path, site.getsitepackages([sys.base_prefix])) if programs.keys() <= _BARE_TOOLS else ()
        hidden = {path.resolve() for path in (*self.private, *packages) if path.is_dir()}
        # Outer folders first, so that an inner one can be hidden or shown again.
        visible, covers = dict.fromkeys(system, True), []
        for path in sorted(tools | hidden):
            nearest = next((visible[above] for above in (path, *path.parents) if above in visible), False)
            if path in hidden and nearest:
                words += ["--tmpfs", str(path)]
                covers += ["--remount-ro", str(path)]
            elif path not in hidden and not nearest and path.exists():
                words += _shown(path)
            visible[path] = path not in hidden
        return words + covers

    def _installation(self, program: Path) -> Iterable[Path]:
        """The folder above a program's `bin`, or the file alone where that folder holds more than programs."""
        if program == PYTHON:
            yield Path(sys.base_prefix).resolve()
        prefix = program.parent.parent
        is_installation = program.parent.name == "bin" and prefix.name != ".local" and prefix != Path("/")
        yield prefix if is_installation and prefix not in [path.resolve() for path in self.private] else program
        if (interpreter := program.with_name("python")).is_symlink() and (prefix / "pyvenv.cfg").exists():
            yield from self._installation(interpreter.resolve())


def compile_inside() -> None:
    """A sandbox cannot write its programs' bytecode, and compiling them anew is a fifth of its start."""
    if not sys.dont_write_bytecode:
        compileall.compile_dir(_INSIDE, quiet=2)


def environment(root: str) -> dict[str, str]:
    return {
        "PATH": f"{root}/bin:/usr/local/bin:/usr/bin:/bin",
        "HOME": f"{root}/home",
        "TMPDIR": root,
        "REPORT": f"{root}/.labbench-report",
        "USER": "sandbox",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "NO_COLOR": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def _shown(source: Path, target: str = "") -> list[str]:
    place = Path(target or source)
    # Made by hand, since bubblewrap would make them for root's eyes only.
    folders = [word for folder in reversed(place.parents[:-1]) for word in ("--dir", str(folder))]
    return [*folders, "--ro-bind", str(source), str(place)]


def _yaml() -> Path:
    found = find_spec("yaml")
    assert found
    assert found.origin
    return Path(found.origin).resolve().parent
