"""Files that came through the API. Each upload has a private folder, and nothing in it may name a file outside."""

import hashlib
import json
import os
import re
import shutil
import stat
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from families import FamilyError, read_toml
from families.readers import limits
from families.readers.tables.formats import TABLE_SUFFIXES
from families.remedies import Option
from families.sources import name_from
from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.base.expiry import KEPT_DAYS, uploads_folder
from labbench.base.files import write_whole
from labbench.base.hashes import digest
from labbench.lab import Lab

MOST_BYTES = 512 * limits.MIB
MOST_UNPACKED_BYTES = 1024 * limits.MIB
MOST_FILES = 10_000

_UPLOADED_AS = "uploaded_as"
_ID = "[0-9a-f]{20}"
_LONGEST_NAME, _LONGEST_PATH = 255, 1024  # in bytes, as file systems count
_KINDS_OF_DATA = ("fields", "calls", "sql", "promptfoo")
_LITTER = re.compile(r"__MACOSX|\..*|~\$.*|Thumbs\.db|desktop\.ini")
# A zip may hold these as attachments too, so they are taken for the table only if nothing else is.
_LESS_LIKELY = (".txt", ".html", ".htm", ".md", ".json", ".xml")


@dataclass(frozen=True, slots=True)
class Upload:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def file(self) -> Path:
        """This is what was uploaded, under its own name."""
        return [*self.folder.glob("packed/*"), *self.files.glob("*"), self.folder][0]

    @property
    def file_name(self) -> str:
        return self.file.name

    def unpack(self) -> None:
        """Unpack a zip, unless that is done."""
        if self.files.exists():
            return
        (packed,) = (self.folder / "packed").iterdir()
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            (made := Path(scratch, "files")).mkdir()
            try:
                with zipfile.ZipFile(packed) as archive:
                    _extract(archive, made, packed.name)
            except (
                zipfile.BadZipFile,
                zlib.error,
                EOFError,
                RuntimeError,
                FileExistsError,
                NotADirectoryError,
            ) as error:
                raise FamilyError(f"{packed.name} is damaged, encrypted or no zip file. Make it again.") from error
            if not self.files.exists():
                made.rename(self.files)

    def tables(self) -> list[str]:
        """List the files that may hold the cases: a family.toml, or else the tables that lie highest."""
        paths = [path.relative_to(self.files) for path in sorted(self.files.rglob("*")) if path.is_file()]
        if len(paths) == 1 and not (self.folder / "packed").exists():
            return [str(paths[0])]

        def rank(path: Path) -> tuple[bool, bool, int]:
            return path.name != "family.toml", path.suffix.lower() in _LESS_LIKELY, len(path.parts)

        suffixes = {*TABLE_SUFFIXES, ".jsonl", ".ndjson", ".json"}
        likely = [path for path in paths if path.name == "family.toml" or path.suffix.lower() in suffixes]
        best = min(map(rank, likely), default=None)
        return [str(path) for path in likely if rank(path) == best]

    def source(self, table: str | None) -> Path:
        tables = self.tables()
        if not tables:
            raise FamilyError("The upload holds no table. Add one, or have models draft the answers to its documents.")
        if table not in tables and (table or len(tables) > 1):
            raise FamilyError(
                f"The upload holds several tables: {', '.join(tables[:10])}. Choose one.", Option("table", "NAME")
            )
        path = self.files / (table or tables[0])
        if path.name in ("family.toml", "cases.jsonl") and path.with_name("family.toml").exists():
            _require_data_only(path.with_name("family.toml"))
        return path

    def remember(self, options: Mapping[str, Any]) -> str:
        """Keep these options, and return the id of the family that they give."""
        with write_whole(self.folder / f"{digest(options)[:12]}.json", replace=True) as draft:
            draft.write_text(json.dumps(options))
        return f"{self.id}-{digest(options)[:12]}"

    def remembered(self) -> list[dict[str, Any]]:
        return [json.loads(file.read_text()) for file in self.folder.glob("*.json")]

    def note_cases(self, fingerprints: Iterable[bytes]) -> None:
        """Keep which cases or items were read from it, so that it goes when they are forgotten."""
        lines = "".join(sorted({f"{case.hex()}\n" for case in fingerprints}))
        with write_whole(self.folder / f"{digest(lines)[:12]}.cases", replace=True) as draft:
            draft.write_text(lines)

    def note_edition(self, edition_id: int) -> None:
        """Keep that this edition, or the batch or draft that has it, was made from it."""
        (self.folder / f"{edition_id}.edition").touch()

    def edition_ids(self) -> set[int]:
        return {int(file.stem) for file in self.folder.glob("*.edition")}

    @property
    def is_on_record(self) -> bool:
        """Tell whether the lab knows its cases, or what was made from it."""
        return any(self.folder.glob("*.cases")) or bool(self.edition_ids())

    def fingerprints(self) -> frozenset[bytes]:
        """Give the cases of all its readings."""
        lines = [line for file in self.folder.glob("*.cases") for line in file.read_text().split()]
        return frozenset(map(bytes.fromhex, lines))


def store(lab: Lab, name: str, content: IO[bytes]) -> Upload:
    root = uploads_folder(lab.settings.home)
    root.mkdir(mode=0o700, exist_ok=True)
    name = re.sub(r"[\x00-\x1f\ud800-\udfff]", "", re.split(r"[/\\]", name)[-1]).strip(". ")[-60:] or "cases.csv"
    upload = Upload(root / digest([name, hashlib.file_digest(content, "sha256").hexdigest()])[:20])  # type: ignore[call-overload]
    content.seek(0)
    try:
        with write_whole(upload.folder) as draft:
            file = draft / ("packed" if name.lower().endswith(".zip") else "files") / name
            file.parent.mkdir(parents=True)
            with file.open("wb") as copy:
                shutil.copyfileobj(content, copy)
    except OSError:
        if not upload.folder.exists():  # The same file may have been uploaded before.
            raise
    os.utime(upload.folder)
    return upload


def listed(lab: Lab) -> list[Upload]:
    folders = sorted(uploads_folder(lab.settings.home).glob("*"))
    return [Upload(folder) for folder in folders if re.fullmatch(_ID, folder.name)]


def find(lab: Lab, written: str) -> tuple[Upload, dict[str, Any]]:
    """Find an upload by its id, or by a family's, which comes with its options."""
    match = re.fullmatch(rf"({_ID})(?:-([0-9a-f]{{12}}))?", written)
    folder = uploads_folder(lab.settings.home) / (match[1] if match else "none")
    if not (match and (folder / f"{match[2]}.json" if match[2] else folder).exists()):
        raise NotFoundError(
            f"There is no upload or bundled family {written[:100]!r}. An upload is kept for {KEPT_DAYS} days."
        )
    os.utime(folder)
    return Upload(folder), json.loads((folder / f"{match[2]}.json").read_text()) if match[2] else {}


def keep_reading(lab: Lab, family: str, options: Mapping[str, Any], file_name: str) -> None:
    """Next month's table is asked as this one was only if it is read with the same options."""
    file = reading_file(lab, family)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    with write_whole(file, replace=True, private=True) as draft:
        draft.write_text(json.dumps({**options, "name": family, _UPLOADED_AS: file_name}))


def reading_file(lab: Lab, family: str) -> Path:
    return lab.settings.home / "readings" / f"{digest(family)[:20]}.json"


def readings(lab: Lab) -> list[dict[str, Any]]:
    """List the options with which each uploaded family was last frozen."""
    return sorted((options for options, _ in _kept_readings(lab)), key=lambda options: str(options["name"]))


def recalled_reading(lab: Lab, file_names: Iterable[str]) -> dict[str, Any]:
    """Find the options of the family that is named as one of these files is, or else was last frozen from one."""
    wanted, kept = set(map(_family_of_file, file_names)), _kept_readings(lab)
    by_name = (options for options, _ in kept if _plain_name(options["name"]) in wanted)
    by_file = (options for options, file_name in kept if file_name and _family_of_file(file_name) in wanted)
    return next(by_name, None) or next(by_file, {})


def _kept_readings(lab: Lab) -> list[tuple[dict[str, Any], str]]:
    """Give each with the name of its file, the newest first."""
    files = sorted((lab.settings.home / "readings").glob("*.json"), key=lambda file: -file.stat().st_mtime)
    return [(options, options.pop(_UPLOADED_AS, "")) for options in (json.loads(file.read_text()) for file in files)]


def _family_of_file(file_name: str) -> str:
    """A browser names a second download `bills (1).csv`."""
    return _plain_name(re.sub(r" ?\(\d{1,2}\)$", "", Path(file_name).stem))


def _plain_name(name: str) -> str:
    return name_from(unicodedata.normalize("NFC", name)).casefold()


def _extract(archive: zipfile.ZipFile, folder: Path, name: str) -> None:
    members = archive.infolist()
    limits.require(name, len(members), MOST_FILES, "files")
    limits.require_bytes(name, sum(member.file_size for member in members), MOST_UNPACKED_BYTES, "unpacked")
    for member in members:
        written = _name_of(member).replace("\\", "/")
        if _leaves(written) or stat.S_ISLNK(member.external_attr >> 16):
            raise FamilyError(
                f"{name} holds {written!r}, which is a link or leads outside it. Zip the files themselves."
            )
        parts = PurePosixPath(written).parts
        if len(written.encode()) > _LONGEST_PATH or any(len(part.encode()) > _LONGEST_NAME for part in parts):
            raise FamilyError(f"{name} holds {written[:60]!r}…, whose name is too long. Shorten it.")
        if parts and not (written.endswith("/") or any(map(_LITTER.fullmatch, parts))):
            (folder / written).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, (folder / written).open("xb") as target:
                shutil.copyfileobj(source, target)


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without the flag that says so, and Windows does not write it."""
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _leaves(written: str) -> bool:
    path = written.strip().strip('"').replace("\\", "/")
    return path.startswith(("/", "~/")) or ".." in path.split("/") or path.partition("/")[0] == "~"


def _require_data_only(file: Path) -> None:
    declared = read_toml(file)
    if declared.keys() & {"generator", "judge"} or declared.get("kind", "fields") not in _KINDS_OF_DATA:
        raise BadInputError(
            "An upload brings data only, and this family executes code or generates its cases. Freeze it on the "
            "machine.",
            Step("freeze_families"),
        )
    for key in ("table", "database", "attachments", "tools"):
        if _leaves(written := str(declared.get(key, ""))) or (key == "attachments" and written.startswith("~")):
            raise FamilyError(f"family.toml: {key} leads outside the upload. Put that file in the zip.")
