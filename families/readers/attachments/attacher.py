"""Find the files that a case names, and put them in its prompt."""

import re
from collections.abc import Sequence
from pathlib import Path

from families.family import FamilyError
from families.prompts import Part
from families.readers.attachments.documents import read_attachment
from families.readers.files import FileFinder

_MOST_NAMED = 20


class Attacher:
    """For one family, whose cases may share files."""

    def __init__(
        self, folder: Path, encoding: str | None, within: Path | None = None, *, as_images: bool = False
    ) -> None:
        """`as_images` is for the pages of PDFs."""
        self._as_images = as_images
        self._within = within
        self._encoding = encoding or ""
        self._folder, self._finder = folder, FileFinder(folder)
        self._read: dict[Path, list[Part]] = {}
        self._remarks: list[str] = []

    @property
    def remarks(self) -> list[str]:
        """What holds for many files is said once."""
        files: dict[str, list[str]] = {}
        for remark in dict.fromkeys(self._remarks):
            name, _, said = remark.partition(": ")
            files.setdefault(said, []).append(name)
        remarks = []
        for said, names in files.items():
            # A garbled file needs a look, so one example will not do.
            named = names[: _MOST_NAMED if "garbled" in said else 1]
            more = f" and {len(names) - len(named):,} more" if len(names) > len(named) else ""
            remarks.append(f"{', '.join(named)}{more}: {said}".removesuffix(": "))
        return remarks

    def prompt(self, place: str, pieces: Sequence[Part | Path], instructions: str) -> list[Part]:
        asked = " ".join(piece for piece in (instructions, *pieces) if isinstance(piece, str)).casefold()
        parts: list[Part] = []
        documents = 0
        for piece in pieces:
            if not isinstance(piece, Path):
                parts.append(piece)
                continue
            path = self.find(place, str(piece))
            if path not in self._read:
                try:
                    self._read[path] = read_attachment(path, self._remarks, self._encoding, as_images=self._as_images)
                except FamilyError as error:
                    raise FamilyError(f"{place}: {error}", *error.remedies) from None
            content = self._read[path]
            # A name such as spam-04.eml gives the answer away, so it is shown only if the prompt uses it.
            is_named = path.name.casefold() in asked
            if any(isinstance(part, str) for part in content):
                documents += 1
                label = path.name if is_named else f"Document {documents}"
                parts += [f"[{label}]", *content, f"[End of {label}]"]
            else:
                parts += [f"[{path.name}]", *content] if is_named else content
        return parts

    def forget(self) -> None:
        """Let go of the files that were read, where many items come one after another."""
        self._read.clear()

    def find(self, place: str, written: str) -> Path:
        fitting = self._finder.fitting(written)
        path = fitting[0] if fitting else None
        # One message whether or not it exists, or an upload could ask which files the machine has.
        if self._within and not (path and path.resolve().is_relative_to(self._within.resolve())):
            raise FamilyError(f"{place}: there is no file '{written}' in the upload. Put it in a zip with the table.")
        if len(fitting) > 1:
            names = " or ".join(repr(file.name) for file in fitting)
            raise FamilyError(f"{place}: '{written}' can be {names}. Write the name with its extension.")
        if path:
            return path
        hint = "It is a path on another computer. " if re.match(r"[A-Za-z]:[\\/]|\\\\", written) else ""
        raise FamilyError(
            f"{place}: there is no file '{written}' to attach. {hint}Write its path from {self._folder.absolute()}."
        )
