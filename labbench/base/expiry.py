"""Remove the uploads that nobody has used for a month. A daemon does so, and so does opening the lab."""

import time
from contextlib import suppress
from pathlib import Path

from labbench.base.files import remove_abandoned, remove_whole

KEPT_DAYS = 30


def uploads_folder(home: Path) -> Path:
    return home / "uploads"


def expire_uploads(home: Path) -> None:
    for upload in list(uploads_folder(home).glob("*")):
        # Another process may be removing it, and a lab that cannot be written can still be read.
        with suppress(OSError):
            if time.time() - upload.stat().st_mtime > KEPT_DAYS * 86_400:
                remove_whole(upload)
    remove_abandoned(uploads_folder(home))
