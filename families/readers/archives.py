"""The zip files that workbooks and Word documents are."""

import io
import posixpath
from collections.abc import Callable, Iterator
from typing import IO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from families.readers import limits


class Archive:
    """Its members are found with either slash and in any letter case, as Office finds them."""

    def __init__(self, data: bytes, name: str) -> None:
        self.zip = ZipFile(io.BytesIO(data))
        self.members = {each.filename.replace("\\", "/").lstrip("/"): each for each in self.zip.infolist()}
        self._folded = {name.lower(): each for name, each in self.members.items()}
        limits.require_bytes(
            name, sum(each.file_size for each in self.zip.infolist()), limits.UNPACKED_BYTES, "unpacked"
        )
        # The sizes are only what the file claims, and another library would unpack past them.
        if self.zip.testzip():
            raise BadZipFile

    def __contains__(self, member: str) -> bool:
        return member.lower() in self._folded

    def open(self, member: str) -> IO[bytes]:
        return self.zip.open(self._folded[member.lower()])

    def read(self, member: str) -> bytes:
        return self.zip.read(self._folded[member.lower()])

    def pieces(self, member: str) -> Iterator[bytes]:
        with self.open(member) as file:
            yield from iter(lambda: file.read(limits.MIB), b"")

    def related(self, member: str) -> dict[str, tuple[str, str]]:
        """By id: the kind and the name of each part that this one refers to. The package itself has the empty name."""
        folder, name = posixpath.split(member)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            each.attrib["Id"]: (
                each.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, each.attrib["Target"].replace("\\", "/"))).lstrip("/"),
            )
            for each in (ElementTree.fromstring(self.read(listing)) if listing in self else ())
        }

    def repacked(self, change: Callable[[str, bytes], bytes] = lambda _, content: content) -> bytes:
        """With plain names, for a library that takes no others."""
        with ZipFile(file := io.BytesIO(), "w") as copy:
            for name, member in self.members.items():
                copy.writestr(name, change(name, self.zip.read(member)))
        return file.getvalue()
