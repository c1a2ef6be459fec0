"""Fetch a conda-forge package for the documents in it."""

import asyncio
import tempfile
from pathlib import Path

from families import Package
from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.downloads.cache import require_space, sha256_of, sole_writer

_UNPACKED_BYTES = 100_000_000
_DOWNLOAD_SECONDS = 600
_SILENCE_SECONDS = 30


def fetch_package(cache: Path, progress: Progress, package: Package, channel: str = "conda-forge") -> Path:
    """The folder of its files, unpacked and not installed: nothing is run, so any architecture's build will do."""
    stem = f"{package.name}-{package.version}-{package.build}"
    folder = cache / "documents" / f"{stem}-{package.sha256[:16]}"
    if folder.exists():
        return folder
    with sole_writer(folder.parent / f"{stem}.lock", package.name, progress):
        if not folder.exists():
            require_space(folder.parent, _UNPACKED_BYTES, f"Fetching {stem}")
            with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
                archive = Path(scratch, f"{stem}.conda")
                progress.begin("downloading", f"{package.name} {package.version} from conda-forge, for its documents")
                _download(channel, package, archive, folder)
                if (found := sha256_of(archive, progress)) != package.sha256:
                    raise FaultError(
                        f"{archive.name} came with the SHA-256 {found}, and must have {package.sha256}. "
                        "It was discarded. Try again, and check any proxy between this machine and conda-forge."
                    )
                _unpack(archive, Path(scratch, "files"))
                Path(scratch, "files").rename(folder)
    return folder


def _download(channel: str, package: Package, archive: Path, folder: Path) -> None:
    from rattler import Channel
    from rattler.networking import Client
    from rattler.package_streaming import download_to_path

    url = f"{Channel(channel).base_url}{package.subdir}/{archive.name}"
    try:
        download = download_to_path(Client(timeout=_SILENCE_SECONDS), url, archive)
        asyncio.run(asyncio.wait_for(download, _DOWNLOAD_SECONDS))
    except Exception as error:  # rattler's errors share no base class
        reason = str(error).partition("\n")[0] or "it took too long"
        raise FaultError(
            f"Cannot fetch {package.name} {package.version} from conda-forge, for the documents in it: {reason}. "
            f"Check the network, or copy {folder} from a machine that has fetched it."
        ) from error


def _unpack(archive: Path, target: Path) -> None:
    from rattler.package_streaming import extract

    try:
        extract(archive, target)
    except Exception as error:
        raise FaultError(f"Cannot unpack {archive.name}: {error}. Check the space in {archive.parents[1]}.") from error
