"""Find and remove the files in the home folder that quote what is forgotten."""

import json
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from db import erasing, jobs, tables
from labbench.base.files import remove_abandoned, remove_whole
from labbench.catalog import uploads
from labbench.forgetting.scope import Scope
from labbench.lab import Lab
from labbench.queue import placement
from labbench.sharing.export import files as exports
from labbench.sharing.export import folder as export_folder
from labbench.sharing.publication import seal, stored

_WRITTEN_WHOLE = (".", "uploads", "readings", "exports", "publications", "backups")


class Leftovers(BaseModel):
    """These are stored with the record, so that a repeat can remove them after a kill."""

    exported: list[str]
    """The names of the editions. An export that is under way is not on disk yet."""
    uploads: list[str]
    readings: list[str]
    publications: list[str]
    upgrade_copies: list[str]


def leftovers_of(lab: Lab, scope: Scope) -> Leftovers:
    names = [edition.name for edition in scope.editions]
    return Leftovers(
        exported=names,
        uploads=[upload.id for upload in scope.uploads],
        readings=scope.readings,
        publications=[folder.name for folder in stored.listed(lab) if _edition_of(folder) in names],
        upgrade_copies=[copy.name for copy in lab.db.upgrade_copies(lab.settings.home) if _holds(copy, scope)],
    )


def exports_with(lab: Lab, names: Collection[str]) -> list[str]:
    folders = export_folder.listed(exports.default_folder(lab))
    return [folder.name for folder in folders if any((folder / name).exists() for name in names)]


def backups_with(lab: Lab, scope: Scope) -> list[Path]:
    """List the user's own copies in the home folder. After a move to PostgreSQL, the old database is one."""
    home = lab.settings.home
    copies = [*sorted((home / "backups").glob("*.db")), *(home.glob("labbench.db") if lab.is_shared else ())]
    return [copy for copy in copies if _holds(copy, scope)]


def remove(lab: Lab, leftovers: Leftovers) -> None:
    """Each step can be repeated."""
    for upload in uploads.listed(lab):
        if upload.id in leftovers.uploads:
            remove_whole(upload.folder)
    for family in leftovers.readings:
        uploads.reading_file(lab, family).unlink(missing_ok=True)
    for folder in stored.listed(lab):
        if folder.name in leftovers.publications:
            remove_whole(folder)
    for copy in lab.db.upgrade_copies(lab.settings.home):
        if copy.name in leftovers.upgrade_copies:
            copy.unlink(missing_ok=True)
    exports.withdraw(lab, leftovers.exported)
    for name in _WRITTEN_WHOLE:
        remove_abandoned(lab.settings.home / name)
    if lab.db.file:
        remove_abandoned(lab.db.file.parent)
    clear_caches(lab)


def clear_caches(lab: Lab) -> None:
    """Nothing says which edition a cached figure or an engine's state is of, and both can be made again."""
    lab.db.clear_cache()
    shutil.rmtree(lab.settings.home / "figures", ignore_errors=True)
    with lab.db.read() as connection:
        running = [job for job in jobs.active(connection) if job.state == "running" and job.machine]
    # An engine that runs has cleared the states of all before it.
    if not any(placement.is_local(lab, job) for job in running):
        shutil.rmtree(lab.settings.home / "engine-state", ignore_errors=True)


def _holds(copy: Path, scope: Scope) -> bool:
    names = {edition.name for edition in scope.editions}
    return bool(names) and (
        erasing.copy_holds(copy, tables.editions, "name", names)
        or erasing.copy_holds(copy, tables.models, "hash", scope.quoting_models & scope.models)
    )


def _edition_of(publication: Path) -> str | None:
    """One that no longer verifies counts too."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((publication / seal.DOCUMENT).read_bytes())["edition"])
    return None
