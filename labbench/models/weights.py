"""Weights on disk: split files, and their SHA-256."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.downloads.cache import sha256_of
from labbench.models.gguf_header import Header, read_header

_SPLIT = re.compile(r"-[0-9]{5}-of-([0-9]{5})(?=\.gguf$)", re.IGNORECASE)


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


def fingerprint(path: Path) -> str:
    # No program can set a file's change time, so any rewrite shows, even one that keeps size and modification time.
    status = path.stat()
    return f"{status.st_dev}-{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def known_hash(path: Path, cache: Path) -> str | None:
    """Give the hash of one file, if it has been hashed as it is now."""
    note = cache / "hashes" / fingerprint(path)
    digest = note.read_text() if note.exists() else ""
    return digest if len(digest) == 64 else None


def _remembered_hash(path: Path, cache: Path, progress: Progress) -> str:
    if digest := known_hash(path, cache):
        return digest
    note = cache / "hashes" / fingerprint(path)
    digest = sha256_of(path, progress)
    if fingerprint(path) != note.name:
        raise BadInputError(f"{path} is still being written. Try again when it is complete.")
    with suppress(OSError):  # without the note it is only slower
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(digest)
    return digest
