"""Read the families and edition files that a user names, fetching what they need and saying what was detected."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from editions import Plan, read_edition
from families import Family, FamilyError, ReadOptions, read_families
from families.remedies import Option
from hardware import heavy_work
from labbench.base.errors import BadInputError, Step
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.catalog.uploads import Upload
from labbench.downloads.documents import fetch_package


def reading_for(settings: Settings, progress: Progress, **chosen: Any) -> ReadOptions:
    """`chosen` are the other fields of `ReadOptions`."""
    return ReadOptions(fetch=partial(fetch_package, settings.cache, progress), **chosen)


def columns_from(written: Iterable[str]) -> dict[str, list[str]]:
    """Gather the titles for each role, from texts of the form ROLE=TITLE."""
    titles: dict[str, list[str]] = {}
    for choice in written:
        role, _, title = choice.partition("=")
        if not (role.strip() and title.strip()):
            raise BadInputError(
                f"A column is given as {choice!r}. Write ROLE=TITLE.", Option("column", "prompt=Question")
            )
        titles.setdefault(role.strip(), []).append(title)
    return titles


def families_from(
    sources: Sequence[str], settings: Settings, progress: Progress, relative_to: Path = Path(), **chosen: Any
) -> list[Family]:
    reading = reading_for(settings, progress, **chosen)
    with heavy_work(settings.lock_dir) if sources else nullcontext():
        families = [family for source in sources for family in _read(source, relative_to, reading)]
    _announce(families, reading, progress)
    return families


def _read(source: str, relative_to: Path, reading: ReadOptions) -> list[Family]:
    path = relative_to / Path(source).expanduser()
    if path.suffix.lower() == ".zip" and path.is_file() and not reading.within:
        return _read_zip(path, reading)
    return read_families(source, relative_to, reading)


def _read_zip(path: Path, reading: ReadOptions) -> list[Family]:
    """It is unpacked as an upload is. Since it is the user's own file, it may hold a check."""
    with tempfile.TemporaryDirectory() as scratch:
        unpacked = Upload(Path(scratch))
        Path(scratch, "packed").mkdir()
        Path(scratch, "packed", path.name).symlink_to(path.absolute())
        unpacked.unpack()
        tables = unpacked.tables()
        if len(tables) != 1:
            found = f"several tables: {', '.join(tables[:10])}" if tables else "no table"
            raise FamilyError(f"{path} holds {found}. Unpack it, and name what to read.")
        # A folder without a declared name gives the family its own.
        folder = unpacked.files.rename(Path(tempfile.mkdtemp(dir=scratch), path.stem))

        def shown(text: str) -> str:
            return text.replace(str(folder), str(path))

        try:
            (family,) = read_families(str(folder / tables[0]), reading=reading)
        except FamilyError as error:
            raise type(error)(shown(str(error)), *error.remedies) from None
    cases, practice = (
        [replace(case, origin=shown(case.origin)) for case in some] for some in (family.cases, family.practice)
    )
    return [replace(family, cases=cases, practice=practice, remarks=tuple(map(shown, family.remarks)))]


def plan_from(source: str, settings: Settings, progress: Progress, **chosen: Any) -> Plan:
    reading = reading_for(settings, progress, **chosen)
    with heavy_work(settings.lock_dir):
        plan = read_edition(source, reading)
    _announce(plan.families, reading, progress)
    return plan


def _announce(families: Iterable[Family], reading: ReadOptions, progress: Progress) -> None:
    if reading.seed is not None and not any(family.is_generated for family in families):
        raise BadInputError(
            "A seed is for generated families, and none of these is. See which are.", Step("list_families")
        )
    for family in families:
        for remark in family.remarks:
            progress.tell(remark)
