"""Search every byte of a lab for a marker."""

import io
import zipfile

from sqlalchemy import inspect, text

from labbench.actions import upload_previews
from labbench.actions import uploads as upload_actions
from labbench.base.progress import Progress
from labbench.catalog import uploads

MARKER = "zanzibar"


def places_with(bench, marker=MARKER):
    """The files under the home folder and the cache, and on PostgreSQL the tables."""
    wanted = marker.encode() if isinstance(marker, str) else marker
    files = [path for folder in (bench.home, bench.folder / "cache") for path in folder.rglob("*")]
    places = {str(path.relative_to(bench.folder)) for path in files if _holds(path, wanted)}
    lab = bench.lab()
    with lab.db.read() as connection:
        for table in inspect(connection).get_table_names() if lab.is_shared else ():
            cells = (cell for row in connection.execute(text(f"SELECT * FROM {table}")) for cell in row)
            if any(wanted in (cell if isinstance(cell, bytes) else str(cell).encode()) for cell in cells):
                places.add(table)
    return sorted(places)


def _holds(path, wanted):
    if path.is_dir() or path.name.endswith("-shm"):  # Closing that file would drop this process's locks on it.
        return wanted in bytes(path)
    contents = [bytes(path), path.read_bytes()]
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            contents += map(archive.read, archive.namelist())
    return any(wanted in content for content in contents)


def upload(bench, name, content, /, **options):
    """Give the id of the family, as the process of an upload does."""
    lab = bench.lab()
    stored = uploads.store(lab, name, io.BytesIO(content if isinstance(content, bytes) else content.encode()))
    return upload_previews.check(lab, Progress(), stored.id, options).id


def freeze_upload(bench, name, content, /, **options):
    return upload_actions.freeze(bench.lab(), Progress(), None, [upload(bench, name, content, **options)]).name
