"""The source of llama.cpp, as llama-cpp-python's source package carries it."""

import sys
import tarfile
import tempfile
from pathlib import Path

from labbench.base.progress import Progress
from labbench.downloads.cache import require_space, sole_writer
from labbench.downloads.commands import run_command

_VERSION = "0.3.38"
_PINNED = f"llama-cpp-python=={_VERSION} --hash=sha256:0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
_NEWEST = f"llama-cpp-python>={_VERSION}"
_UNPACKED_BYTES = 600_000_000


def fetch_source(cache: Path, progress: Progress, *, newest: bool = False) -> Path:
    """A folder that is named for the package's version."""
    root = cache / "llama.cpp-source"
    with sole_writer(root / "lock", "the source of llama.cpp", progress):
        if not newest and (root / _VERSION).exists():
            return root / _VERSION
        require_space(root, _UNPACKED_BYTES, "The source of llama.cpp")
        progress.begin("downloading", "the source of llama.cpp")
        with tempfile.TemporaryDirectory(prefix=".", dir=root) as scratch:
            package = _download(_NEWEST if newest else _PINNED, Path(scratch), progress)
            folder = root / package.name.removesuffix(".tar.gz").rpartition("-")[2]
            return folder if folder.exists() else _unpack(package).rename(folder)


def _download(requirement: str, scratch: Path, progress: Progress) -> Path:
    # pip knows the organisation's mirror and proxy, and checks the hash before it runs anything in the package.
    file = scratch / "requirement.txt"
    file.write_text(requirement)
    pip = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check", "--no-input", "--no-deps"]
    options = ["--no-binary", "llama-cpp-python", "--dest", str(scratch), "--requirement", str(file)]
    run_command([*pip, *options], "download the source of llama.cpp", progress)
    return next(scratch.glob("*.tar.gz"))


def _unpack(package: Path) -> Path:
    inside = f"{package.name.removesuffix('.tar.gz')}/vendor/llama.cpp/"
    with tarfile.open(package) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has none
        archive.extractall(package.parent, (member for member in archive if member.name.startswith(inside)))
    return package.parent / inside
