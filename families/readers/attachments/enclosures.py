"""Files inside another file: a mail's attachments, and the members of a zip."""

import zlib
from collections.abc import Callable
from zipfile import BadZipFile

from families.family import FamilyError
from families.prompts import Part
from families.readers import limits
from families.readers.archives import Archive

Reader = Callable[[bytes, str], list[Part]]
"""It gives the parts of a file, from its content and its name."""

_LITTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
_MOST_MEMBERS = 100


def enclosed(label: str, title: str, data: bytes, holder: str, remarks: list[str], read: Reader) -> list[Part]:
    try:
        return [f"[{label}: {title}]", *read(data, f"{holder} > {title}")]
    except FamilyError as error:
        # The user cannot convert a file inside a message, so this is no reason to refuse the message.
        remarks.append(f"{error} The model sees only its name.")
        return [f"[{label}: {title}, which cannot be shown]"]


def read_zip(data: bytes, name: str, remarks: list[str], read: Reader) -> list[Part]:
    try:
        archive = Archive(data, name)
        titles = [
            title for title, entry in sorted(archive.members.items()) if not (entry.is_dir() or _is_litter(title))
        ]
        limits.require(name, len(titles), _MOST_MEMBERS, "files", "Unpack it, and attach the files that matter.")
        return [part for title in titles for part in enclosed("File", title, archive.read(title), name, remarks, read)]
    except (BadZipFile, zlib.error, EOFError, RuntimeError):
        raise FamilyError(f"{name} is damaged or has a password. Unpack it, and attach its files.") from None


def _is_litter(title: str) -> bool:
    return any(step.startswith((".", "~$")) or step in _LITTER for step in title.split("/"))
