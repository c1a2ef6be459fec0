"""Install conda-forge packages into the cache, without root."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.downloads.cache import require_space, sole_writer

_INSTALL_BYTES = 1_500_000_000
_CUDA_INSTALL_BYTES = 6_000_000_000
_INSTALL_SECONDS = 3600


class NoPackageError(FaultError):
    """conda-forge was reached, and has nothing that suits this machine."""


class Package(NamedTuple):
    version: str
    build: str


def installed_package(name: str, program: Path) -> Package | None:
    """Look the package up in the environment that holds this program, which may be the user's own."""
    for record in program.resolve().parent.parent.glob(f"conda-meta/{name}-*-*.json"):
        found, version, build = record.stem.rsplit("-", 2)
        if found == name:
            return Package(version, build)
    return None


def programs_folder(name: str, cache: Path) -> Path:
    return cache / name / "current" / "bin"


def install(
    name: str,
    cache: Path,
    progress: Progress,
    *,
    packages: Sequence[str] = (),
    finish: Callable[[Path], None] = lambda _: None,
    update: bool = False,
) -> Path:
    """The programs' folder of the environment `name`, which holds `packages`, or else the package of that name.

    `finish` adds to a new environment before anyone may use it. An update leaves the old one to the jobs that use it.
    """
    current = programs_folder(name, cache).parent
    root, packages = current.parent, packages or [name]
    with sole_writer(root / "lock", name, progress):
        if update or not current.exists():
            for abandoned in root.glob("*/unfinished"):
                shutil.rmtree(abandoned.parent)
            has_cuda = any("cuda" in package for package in packages)
            require_space(root, _CUDA_INSTALL_BYTES if has_cuda else _INSTALL_BYTES, f"Installing {name}")
            # Conda packages are bound to the folder that they were installed in, so only the link is moved.
            prefix = Path(tempfile.mkdtemp(prefix="build-", dir=root))
            try:
                (prefix / "unfinished").touch()
                _add(packages, prefix, cache / "conda", progress)
                finish(prefix)
            except BaseException:
                shutil.rmtree(prefix, ignore_errors=True)
                raise
            prefix.chmod(0o755)
            (prefix / "link").symlink_to(prefix.name)
            (prefix / "unfinished").unlink()
            (prefix / "link").replace(current)
    return current.resolve() / "bin"


def _add(packages: Sequence[str], prefix: Path, cache: Path, progress: Progress) -> None:
    from rattler.exceptions import SolverError

    named = ", ".join(package.split()[0] for package in packages)
    progress.begin("installing", f"{named} from conda-forge")

    async def until_stopped() -> None:
        work = asyncio.create_task(asyncio.wait_for(_solve_and_install(packages, prefix, cache), _INSTALL_SECONDS))
        while not (work.done() or progress.stopping):
            await asyncio.wait([work], timeout=0.2)
        if work.done():
            work.result()

    try:
        asyncio.run(until_stopped())
    except Exception as error:  # rattler's errors share no base class
        raise (NoPackageError if isinstance(error, SolverError) else FaultError)(
            f"Cannot install {named} from conda-forge: {str(error).strip().rstrip('.') or 'it took too long'}. "
            "Check the network, or put your own build on PATH."
        ) from error
    progress.check()


async def _solve_and_install(packages: Sequence[str], prefix: Path, cache: Path) -> None:
    import rattler

    # The virtual packages tell the solver which C library and CUDA driver this machine has.
    # As in conda, CONDA_OVERRIDE_CUDA stands in for a driver.
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env()),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)
