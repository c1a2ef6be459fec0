"""What every download into the cache needs: disk space, a lock, and a hash."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from labbench.base.errors import BadInputError
from labbench.base.progress import Progress

_CHUNK_BYTES = 4 * 1024 * 1024
_SPARE_DISK_BYTES = 200_000_000  # the lab's database may be on the same disk


def sha256_of(path: Path, progress: Progress) -> str:
    progress.begin("hashing", path.name, total=path.stat().st_size, unit="bytes")
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
            progress.advance(len(chunk))
            progress.check()
    return digest.hexdigest()


def require_space(folder: Path, needed_bytes: int, what: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(folder).free
    if free < needed_bytes + _SPARE_DISK_BYTES:
        raise BadInputError(
            f"{what} needs {(needed_bytes + _SPARE_DISK_BYTES) / 1e9:.2f} GB of disk, and {folder} has "
            f"{free / 1e9:.2f} GB free. Free some space, or move the cache with HF_HOME or LABBENCH_CACHE."
        )


@contextmanager
def sole_writer(lock_file: Path, what: str, progress: Progress) -> Iterator[None]:
    """Keep two processes from downloading or building the same thing at once."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)

    def obstacle() -> str | None:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return f"another process is preparing {what}"
        return None

    progress.wait_while(obstacle, 6 * 3600)
    try:
        yield
    finally:
        lock.release()
