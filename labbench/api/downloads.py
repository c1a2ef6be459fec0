"""A folder as a zip file."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fastapi.responses import StreamingResponse

_ZIP = "application/zip"
_CHUNK_BYTES = 1 << 20

ZIP_ROUTE: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: {"content": {_ZIP: {}}}}}


def zipped(folder: Path) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{folder.name}.zip"'}
    return StreamingResponse(_chunks(folder), media_type=_ZIP, headers=headers)


def _chunks(folder: Path) -> Iterator[bytes]:
    """Built in a nameless file, since an export's replies may not fit in memory."""
    with tempfile.TemporaryFile(dir=folder.parent) as archive:
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as opened:
            for file in sorted(each for each in folder.rglob("*") if not each.is_symlink()):
                opened.write(file, file.relative_to(folder.parent))
        archive.seek(0)
        while chunk := archive.read(_CHUNK_BYTES):
            yield chunk
