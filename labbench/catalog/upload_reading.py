"""Find the table or the documents in an upload, and read its family."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from families import Family, FamilyError, fingerprints_of
from families.readers.json_columns import json_keys
from families.readers.tables.formats import JSON_SUFFIXES
from families.readers.tables.header import folded, role_of
from families.readers.tables.options import TableOptions
from families.readers.tables.streams import open_rows
from families.sources import name_from
from labbench.base.progress import Progress
from labbench.catalog import uploads
from labbench.catalog.families import families_from
from labbench.lab import Lab

USUAL_SHARE = "usual"
"""As the option `practice`, it leaves the share to labbench."""

_SELDOM_DOCUMENTS = (".toml", ".csv", ".tsv", ".jsonl", ".ndjson")
_ONLY_DOCUMENTS = (
    *(".pdf", ".docx", ".pptx", ".eml", ".msg"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".heic"),
)
_ROWS_SEARCHED = 20


def read_family(lab: Lab, progress: Progress, upload: uploads.Upload, options: Mapping[str, Any]) -> Family:
    progress.begin("reading", "the table and its attachments")
    upload.unpack()
    source, table = upload.source(options.get("table")), table_options(options)
    (family,) = families_from([str(source)], lab.settings, Progress(), table=table, within=upload.files)
    note_cases(upload, family)
    if source.name in ("family.toml", "cases.jsonl") and family.name == upload.files.name:
        return renamed(family, uploaded_as(upload, source))
    return family


def note_cases(upload: uploads.Upload, family: Family) -> None:
    cases = fingerprints_of(family)
    upload.note_cases(cases.scored | cases.practice)


def table_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out `table`, which chooses the file and does not say how to read it."""
    return {key: value for key, value in without_usual_share(options).items() if key != "table"}


def uploaded_as(upload: uploads.Upload, source: Path) -> str:
    return next(upload.folder.glob("packed/*"), source).stem


def renamed(family: Family, name: str) -> Family:
    return replace(family, terms=family.terms.model_copy(update={"name": name_from(name)}))


def without_usual_share(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out a practice share that only a preview can work out."""
    return {key: value for key, value in options.items() if (key, value) != ("practice", USUAL_SHARE)}


def unanswered_source(stored: uploads.Upload, options: Mapping[str, Any], asked: Collection[str] = ()) -> Path:
    """Find the upload's table, or else give its folder of documents. `asked` are titles that mark a table."""
    stored.unpack()
    files, tables = [path for path in stored.files.rglob("*") if path.is_file()], stored.tables()
    if tables and (len(files) == 1 or "table" in options):
        return stored.source(options.get("table"))
    # A text or a workbook among documents is one of them, unless it lists the cases.
    names = {name for file in files for name in (file.name, file.stem)}
    lists = [table for table in tables if _lists_cases(stored.files / table, names, options, asked)]
    return stored.source(lists[0] if len(lists) == 1 else None) if lists else stored.files


def _lists_cases(file: Path, file_names: set[str], options: Mapping[str, Any], asked: Collection[str]) -> bool:
    """Tell whether it has a column to ask, or its rows name the upload's other files."""
    if file.suffix.lower() in _SELDOM_DOCUMENTS or options.get("column"):
        return True

    def is_asked(title: str) -> bool:
        return role_of(title) in ("prompt", "attachment") or folded(title) in map(folded, asked)

    with suppress(FamilyError):
        if file.suffix.lower() in JSON_SUFFIXES:
            return any(map(is_asked, json_keys(file, options.get("encoding", ""))))
        chosen = {key: options[key] for key in ("sheet", "header_row", "separator", "encoding") if key in options}
        with open_rows(file, TableOptions(**chosen)) as (layout, rows):
            if any(is_asked(cell.text) for cell in layout.header.cells):
                return True
            others = file_names - {file.name, file.stem}
            cells = [cell.text for row, _ in islice(rows, _ROWS_SEARCHED) for cell in row.cells]
            return any(Path(text.replace("\\", "/")).name in others for text in cells if not text.isdecimal())
    return False


def folder_if_a_document(stored: uploads.Upload, source: Path) -> Path:
    return stored.files if source.is_file() and source.suffix.lower() in _ONLY_DOCUMENTS else source
