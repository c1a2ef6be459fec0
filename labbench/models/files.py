"""Weights on disk: split files, and their SHA-256."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from labbench.errors import BadInputError
from labbench.models.gguf_header import Header, read_header
from labbench.progress import Progress

_SPLIT = re.compile(r"-[0-9]{5}-of-([0-9]{5})(?=\.gguf$)", re.IGNORECASE)
_CHUNK_BYTES = 4 * 1024 * 1024
_SPARE_DISK_BYTES = 200_000_000  # the lab's database may be on the same disk


@dataclass(frozen=True, slots=True)
class Weights:
    path: Path
    """Of the first part."""
    sha256: str
    header: Header


def part_names(name: str) -> list[str]:
    """The names of all the parts of a split file, given any one of them."""
    split = _SPLIT.search(name)
    if split is None:
        return [name]
    return [_SPLIT.sub(f"-{number:05}-of-{split[1]}", name) for number in range(1, max(int(split[1]), 1) + 1)]


def short_name(name: str) -> str:
    return Path(_SPLIT.sub("", name)).stem


def joint_hash(part_hashes: Sequence[str]) -> str:
    return part_hashes[0] if len(part_hashes) == 1 else hashlib.sha256("".join(part_hashes).encode()).hexdigest()


def read_weights(path: Path, cache: Path, progress: Progress) -> Weights:
    parts = [path.with_name(name) for name in part_names(path.name)]
    for part in parts:
        if not part.is_file():
            whole = f" It is one of {len(parts)} parts, which must be in one folder." if len(parts) > 1 else ""
            raise BadInputError(f"There is no file {part}.{whole or ' Check the path.'}")
    try:
        headers = [read_header(part) for part in parts]
    except PermissionError as error:
        raise BadInputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return Weights(parts[0], joint_hash([_remembered_hash(part, cache, progress) for part in parts]), headers[0])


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


def _remembered_hash(path: Path, cache: Path, progress: Progress) -> str:
    # No program can set a file's change time, so any rewrite shows, even one that keeps size and modification time.
    def fingerprint() -> str:
        status = path.stat()
        return f"{status.st_dev}-{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"

    note = cache / "hashes" / fingerprint()
    if note.exists() and len(digest := note.read_text()) == 64:
        return digest
    digest = sha256_of(path, progress)
    if fingerprint() != note.name:
        raise BadInputError(f"{path} is still being written. Try again when it is complete.")
    with suppress(OSError):  # without the note it is only slower
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(digest)
    return digest
