"""Write a new folder whole or not at all."""

from collections.abc import Mapping
from pathlib import Path

from labbench.base.errors import BadInputError, ConflictError
from labbench.base.files import write_whole


def check_free(out: Path) -> None:
    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise ConflictError(f"{out} already exists, and nothing is ever overwritten. Name a new or empty folder.")
    if out.exists() and (out.samefile(Path.cwd()) or out.is_mount()):
        raise BadInputError(f"{out} is in use, so it cannot be replaced in one step. Name a new folder inside it.")
    if not (above := next(parent for parent in out.absolute().parents if parent.exists())).is_dir():
        raise BadInputError(f"{above} is a file, so it cannot hold {out}. Name another folder.")


def write_files(files: Mapping[str, bytes], out: Path, *, is_private: bool = False) -> None:
    try:
        with write_whole(out, private=is_private) as draft:
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
                if content.startswith(b"#!"):
                    (draft / name).chmod(0o755)
    except OSError:
        check_free(out)  # Another writer may have come first.
        raise
