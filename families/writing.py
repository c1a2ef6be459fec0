"""Write a file or a folder whole or not at all, whenever the disk fills or the process is killed."""

import errno
import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_SCRATCH = ".labbench-partial-"


@contextmanager
def write_whole(target: Path, *, replace: bool = False, private: bool = False) -> Iterator[Path]:
    """Give a path at which to make a file or a folder. It becomes the target if the block ends without an error.

    A file that is there already raises FileExistsError, unless `replace` is set. A folder takes the place of an empty
    folder, and of nothing else. What is `private` is for its owner's eyes only.
    """
    final = target.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(final.parent) as scratch:
        # One level down, so that it has the usual permissions and nobody else can read it yet.
        draft = scratch / final.name
        yield draft
        if private:
            draft.chmod(0o700 if draft.is_dir() else 0o600)
        elif final.exists() and final.is_dir() == draft.is_dir():
            shutil.copymode(final, draft)
        for path in [*draft.rglob("*"), draft]:
            if not path.is_symlink():
                _sync(path)
        if replace or draft.is_dir():
            draft.replace(final)
        else:
            _move_if_free(draft, final)
        # It is in place, and some file systems cannot sync a folder.
        with suppress(OSError):
            _sync(final.parent)


@contextmanager
def fill_folder(target: Path) -> Iterator[Path]:
    """Do the same for a folder that cannot be replaced, such as the one that the user stands in.

    It is empty until all is written. The entries then move in one by one.
    """
    with scratch_in(target) as scratch:
        yield scratch
        for path in scratch.rglob("*"):
            _sync(path)
        for entry in list(scratch.iterdir()):
            entry.rename(target / entry.name)


def is_empty(folder: Path) -> bool:
    """What a killed writer left does not count."""
    return all(entry.name.startswith(_SCRATCH) for entry in folder.iterdir())


def remove_whole(target: Path) -> None:
    """A folder loses its name first, so that a kill leaves no part of it to pass for the whole."""
    # A rename needs no room on the disk, as a scratch folder would.
    doomed = target.with_name(f"{_SCRATCH}{secrets.token_hex(8)}")
    with suppress(FileNotFoundError):  # Another process may be removing it too.
        target.rename(doomed)
        shutil.rmtree(doomed)


def remove_abandoned(folder: Path) -> None:
    """Remove what killed writers left in the folder."""
    if any(folder.glob(f"{_SCRATCH}*")):
        with _locked(folder, fcntl.LOCK_EX):
            _remove_unlocked(folder)


def _remove_unlocked(folder: Path) -> None:
    """A writer holds a lock on its scratch folder, so one that can be locked is a killed writer's."""
    for left in folder.glob(f"{_SCRATCH}*"):
        with _locked(left, fcntl.LOCK_EX | fcntl.LOCK_NB) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(left, ignore_errors=True)


def _move_if_free(draft: Path, final: Path) -> None:
    try:
        os.link(draft, final)  # Unlike a rename, this fails if another writer came first.
    except OSError:
        if final.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(final)) from None
        draft.rename(final)  # The file system has no links, like that of a memory stick.


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Give a private folder for the block. If the process is killed, the next writer there removes it."""
    with ExitStack() as until_done:
        with _locked(folder, fcntl.LOCK_EX):
            _remove_unlocked(folder)
            scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=folder))
            until_done.enter_context(_locked(scratch, fcntl.LOCK_EX))
            until_done.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield scratch


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[bool]:
    """Tell whether the lock is held. A network share may have no locks on folders."""
    with ExitStack() as held:
        is_held = False
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, how)
            is_held = True
        yield is_held


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # The file system has no sync for this kind of thing.
            raise
    finally:
        os.close(descriptor)
