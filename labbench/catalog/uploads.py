"""Files that came through the API. Each upload has a private folder, and nothing in it may name a file outside."""

import hashlib
import json
import re
import shutil
import stat
import tempfile
import time
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from families import FamilyError, read_toml
from families.readers import limits
from families.readers.tables.formats import TABLE_SUFFIXES
from families.remedies import Option
from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.base.files import write_whole
from labbench.base.hashes import digest
from labbench.lab import Lab

MOST_BYTES = 512 * limits.MIB
MOST_UNPACKED_BYTES = 1024 * limits.MIB
MOST_FILES = 10_000
KEPT_DAYS = 30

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


def store(lab: Lab, name: str, content: IO[bytes]) -> Upload:
    root = lab.settings.home / "uploads"
    root.mkdir(mode=0o700, exist_ok=True)
    for old in root.iterdir():
        if time.time() - old.stat().st_mtime > KEPT_DAYS * 86_400:
            shutil.rmtree(old, ignore_errors=True)
    name = re.sub(r"[\x00-\x1f\ud800-\udfff]", "", re.split(r"[/\\]", name)[-1]).strip(". ")[-60:] or "cases.csv"
    upload = Upload(root / digest([name, hashlib.file_digest(content, "sha256").hexdigest()])[:20])  # type: ignore[call-overload]
    content.seek(0)
    with tempfile.TemporaryDirectory(prefix=".", dir=root) as scratch:
        file = Path(scratch, "upload", "packed" if name.lower().endswith(".zip") else "files", name)
        file.parent.mkdir(parents=True)
        with file.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        if not upload.folder.exists():
            file.parents[1].rename(upload.folder)
    upload.folder.touch()
    return upload


def find(lab: Lab, written: str) -> tuple[Upload, dict[str, Any]]:
    """Find an upload by its id, or by a family's, which comes with its options."""
    match = re.fullmatch(r"([0-9a-f]{20})(?:-([0-9a-f]{12}))?", written)
    folder = lab.settings.home / "uploads" / (match[1] if match else "none")
    if not (match and (folder / f"{match[2]}.json" if match[2] else folder).exists()):
        raise NotFoundError(
            f"There is no upload or bundled family {written[:100]!r}. An upload is kept for {KEPT_DAYS} days."
        )
    folder.touch()
    return Upload(folder), json.loads((folder / f"{match[2]}.json").read_text()) if match[2] else {}


def keep_reading(lab: Lab, family: str, options: Mapping[str, Any]) -> None:
    """Next month's table is asked as this one was only if it is read with the same options."""
    (folder := lab.settings.home / "readings").mkdir(mode=0o700, exist_ok=True)
    with write_whole(folder / f"{digest(family)[:20]}.json", replace=True, private=True) as draft:
        draft.write_text(json.dumps({"name": family, **options}))


def readings(lab: Lab) -> list[dict[str, Any]]:
    """List the options with which each uploaded family was last frozen."""
    kept = (json.loads(file.read_text()) for file in (lab.settings.home / "readings").glob("*.json"))
    return sorted(kept, key=lambda options: str(options["name"]))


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
    for key in ("table", "database", "attachments"):
        if _leaves(written := str(declared.get(key, ""))) or (key == "attachments" and written.startswith("~")):
            raise FamilyError(f"family.toml: {key} leads outside the upload. Put that file in the zip.")
