"""Read the families and edition files that a user names, fetching what they need and saying what was detected."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from editions import Plan, read_edition
from families import Family, ReadOptions, read_families
from families.remedies import Option
from hardware import heavy_work
from labbench.base.errors import BadInputError, Step
from labbench.base.progress import Progress
from labbench.base.settings import Settings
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
        families = [family for source in sources for family in read_families(source, relative_to, reading)]
    _announce(families, reading, progress)
    return families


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
