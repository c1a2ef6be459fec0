"""Keep files without reading them, and list those that are kept."""

import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import IO

from pydantic import BaseModel

from db import editions
from labbench.base.errors import BadInputError
from labbench.base.expiry import KEPT_DAYS
from labbench.base.text import Printable
from labbench.catalog import uploads
from labbench.forgetting.subjects import Kind, kind_of
from labbench.lab import Lab


class Use(BaseModel):
    kind: Kind
    name: str


class StoredUpload(BaseModel):
    upload: str
    file: Printable
    bytes: int
    used_at: datetime
    expires_at: datetime
    used_for: list[Use]


def store_files(lab: Lab, files: Sequence[tuple[str, IO[bytes]]]) -> StoredUpload:
    """Several files are kept as one zip, which is the same whenever the files are."""
    if len(files) == 1:
        return _record(uploads.store(lab, *files[0]), _uses(lab))
    if repeated := [name for name, times in Counter(name for name, _ in files).items() if times > 1]:
        raise BadInputError(f"Two files are named {repeated[0][:100]!r}. Rename one, or zip their folders.")
    if zips := [name for name, _ in files if name.lower().endswith(".zip")]:
        raise BadInputError(f"{zips[0][:100]!r} is a zip among other files. Give one zip, or the files themselves.")
    if not all(name for name, _ in files):
        raise BadInputError("One of the files has no name. Give each its own.")
    with tempfile.TemporaryFile(dir=lab.settings.home) as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in sorted(files, key=lambda file: file[0]):
                with archive.open(zipfile.ZipInfo(name), "w") as member:
                    shutil.copyfileobj(content, member)
        packed.seek(0)
        return _record(uploads.store(lab, f"{len(files)} files.zip", packed), _uses(lab))


def list_stored(lab: Lab) -> list[StoredUpload]:
    """The last used comes first. Listing does not count as a use."""
    uses, records = _uses(lab), []
    for upload in uploads.listed(lab):
        with suppress(FileNotFoundError):  # it is being forgotten
            records.append(_record(upload, uses))
    return sorted(records, key=lambda record: record.used_at, reverse=True)


def _uses(lab: Lab) -> dict[int, Use]:
    with lab.db.read() as connection:
        return {one.id: Use(kind=kind_of(one), name=one.name) for one in editions.everything(connection)}


def _record(upload: uploads.Upload, uses: dict[int, Use]) -> StoredUpload:
    used_at = datetime.fromtimestamp(upload.folder.stat().st_mtime, UTC)
    return StoredUpload(
        upload=upload.id,
        file=upload.file_name,
        bytes=upload.file.stat().st_size,
        used_at=used_at,
        expires_at=used_at + timedelta(days=KEPT_DAYS),
        used_for=[uses[edition_id] for edition_id in sorted(upload.edition_ids()) if edition_id in uses],
    )
