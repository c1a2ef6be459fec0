"""Install a conda-forge package into the cache: no root, no compiler."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from labbench.errors import FaultError
from labbench.models.files import require_space, sole_writer
from labbench.progress import Progress

_INSTALL_BYTES = 1_500_000_000
_INSTALL_SECONDS = 3600


def programs_folder(package: str, cache: Path) -> Path:
    return cache / package / "current" / "bin"


def install(package: str, cache: Path, progress: Progress, *, update: bool = False) -> Path:
    """The folder of its programs. An update leaves the old build to any job that is using it."""
    current = programs_folder(package, cache).parent
    root = current.parent
    with sole_writer(root / "lock", package, progress):
        if update or not current.exists():
            require_space(root, _INSTALL_BYTES, f"Installing {package}")
            progress.begin("installing", f"{package} from conda-forge")
            # Conda packages are bound to the folder that they were installed in, so only the link is moved.
            prefix = Path(tempfile.mkdtemp(prefix="build-", dir=root))
            try:
                asyncio.run(asyncio.wait_for(_install(package, prefix, cache / "conda"), _INSTALL_SECONDS))
            except BaseException as error:
                shutil.rmtree(prefix, ignore_errors=True)
                if not isinstance(error, Exception):
                    raise
                raise FaultError(
                    f"Cannot install {package} from conda-forge: {str(error) or 'it took too long'}. "
                    "Check the network, or put your own build on PATH."
                ) from error
            prefix.chmod(0o755)
            (prefix / "link").symlink_to(prefix.name)
            (prefix / "link").replace(current)
    return current.resolve() / "bin"


async def _install(package: str, prefix: Path, cache: Path) -> None:
    import rattler

    # The virtual packages tell the solver of the CUDA driver, so that it can choose a CUDA build.
    records = await rattler.solve(
        ["conda-forge"],
        [package],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)
