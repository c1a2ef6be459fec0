"""Read, try, freeze and draft an upload. The daemon runs each of these in a process of its own."""

import io
import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel

from db.models import Model
from families import Case, Family, FamilyError, bundled_families, fingerprints_of, kind_of, lessons_of, set_apart
from families.kinds.field_values import as_typed, cells_of, labelled_in_lists, lists_in
from families.readers.items import documents_in
from families.readers.json_columns import json_keys
from families.readers.tables.downloaded import DECLARATION
from families.readers.tables.drafted import DRAFTED_BY
from families.readers.tables.formats import JSON_SUFFIXES
from families.readers.tables.header import folded, role_of
from families.readers.tables.options import TableOptions
from families.readers.tables.streams import open_rows
from families.readers.tables.table import table_titles
from families.sources import bundled_groups, name_from
from labbench.actions import amendments, audits, batches, drafts
from labbench.actions.choices import USUAL_PRACTICE, Prospect, Terms, gather_confined, queue_choice, with_practice
from labbench.actions.editions import describe_edition, freeze_families
from labbench.actions.jobs import as_one_record
from labbench.actions.tries import Tried, try_family
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.catalog import uploads
from labbench.catalog.checks import Example, Tokens, example_of, preview
from labbench.catalog.editions import find_edition, foresee_numbered, last_practice_share, plan_of
from labbench.catalog.families import families_from
from labbench.catalog.uploads import MOST_BYTES as MOST_BYTES
from labbench.lab import Lab
from labbench.learning.lessons import suits_classifier
from labbench.reports.amendments import Amendment
from labbench.reports.batches import BatchRecord
from labbench.reports.records import EditionRecord, Submitted
from labbench.reports.transcript import Part, parts_of

_AS_USUAL = "usual"
_PREVIEWED = 3
_MOST_LISTED_LABELS = 100
_SELDOM_DOCUMENTS = (".toml", ".csv", ".tsv", ".jsonl", ".ndjson")
_ONLY_DOCUMENTS = (
    *(".pdf", ".docx", ".pptx", ".eml", ".msg"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".heic"),
)
_ROWS_SEARCHED = 20


class Shown(Example):
    prompt: list[Part]
    values: dict[Printable, Printable]
    """The expected answer by field, as a person would type it."""


class Choices(BaseModel):
    """A person may pick from these to read the upload otherwise."""

    upload: str
    tables: list[Printable]
    sheets: list[Printable]
    titles: list[Printable]
    like: str | None
    """The family whose reading was recalled for it."""
    documents: int
    """If no table lists the cases: how many files a draft would take as cases."""


class UploadedFamily(Choices):
    id: str
    name: str
    kind: str
    cases: int
    threshold: float
    remarks: list[Printable]
    warnings: list[Printable]
    preview: list[Shown]
    """The first cases, as a model will see them."""
    labels: dict[Printable, list[Printable]]
    """By field, the values that look like labels."""
    untold_labels: list[Printable]
    """These are the fields most of whose labels a model is not told."""
    tokens: Tokens
    delegate_at: float
    description: Printable
    practice: float
    """The share that is set apart. It is 0 also where the table marks its own practice cases."""
    scored_cases: int
    prospect: Prospect
    edition: str
    """The one that freezing it alone and without a name would give."""
    is_new: bool
    has_other_answers: bool
    """That edition has these cases with another key, so it is to be amended from this upload."""


class FrozenEdition(EditionRecord):
    remarks: list[Printable]
    """What the freeze found, such as the corrections that it carried over."""
    choice: int | None = None
    """The id of the race that was asked for."""


class Race(BaseModel):
    models: list[str | dict[str, Any]]
    terms: Terms


class Tries(BaseModel):
    cases: list[Tried]


def store_upload(lab: Lab, name: str, content: IO[bytes]) -> str:
    """Save a file without reading it, and return the upload's id."""
    return uploads.store(lab, name, content).id


def find_upload(lab: Lab, written: str) -> str:
    """Return the id of an upload, from that id or from the id of a family that was read from it."""
    return uploads.find(lab, written)[0].id


def list_uploads(lab: Lab) -> list[str]:
    """List the ids. This does not count as a use of them."""
    return [upload.id for upload in uploads.listed(lab)]


def list_readings(lab: Lab) -> list[dict[str, Any]]:
    """List the options with which each uploaded family was last frozen."""
    return uploads.readings(lab)


def is_bundled(written: str) -> bool:
    return written in (*bundled_families(), *bundled_groups())


def store_draft(lab: Lab, name: str) -> str:
    """Save a draft's table as it stands, and return the upload's id."""
    table = drafts.get_draft_table(lab, name, "xlsx")
    return store_upload(lab, table.name, io.BytesIO(table.content))


def check(
    lab: Lab, progress: Progress, upload: str, options: dict[str, Any], *, recall: bool = False
) -> UploadedFamily:
    """With `recall`, a file that has a frozen family's name is read as that was, but for the `options`."""
    stored, _ = uploads.find(lab, upload)
    offered = choices(lab, upload, options, recall=recall)
    options = (_recalled(lab, stored, options) if recall else {}) | options
    family = _read(lab, progress, stored, options)
    if options.get("practice") == _AS_USUAL:
        options = _settled(options)
        if share := _usual_share(lab, family):
            options["practice"] = str(share)
            family = replace(family, terms=family.terms.model_copy(update={"practice": share}))
    progress.begin("checking", "the cases")
    warnings: list[str] = []
    foreseen = foresee_numbered(lab, plan_of([family]), Progress(on_warning=warnings.append))
    (divided,) = foreseen.plan.families
    seen, labels = preview(divided, None), _likely_labels(family)
    return UploadedFamily(
        **dict(offered),
        id=stored.remember(options),
        name=family.name,
        kind=family.terms.kind,
        cases=len(family.cases),
        threshold=float(family.terms.threshold),
        remarks=list(family.remarks),
        warnings=[*warnings, *seen.warnings],
        preview=[_shown(family, case) for case in family.cases[:_PREVIEWED]],
        labels=labels,
        untold_labels=_untold(labels, seen.example) if family.terms.kind == "fields" else [],
        tokens=seen.tokens,
        delegate_at=float(family.terms.delegate_at),
        description=family.terms.description,
        practice=float(family.terms.practice),
        scored_cases=len(divided.cases),
        prospect=Prospect(
            practice_cases=len(divided.practice),
            needs=sorted(family.terms.needs),
            has_classifier=suits_classifier(divided) and bool(lessons_of(divided)),
        ),
        edition=foreseen.edition,
        is_new=foreseen.is_new,
        has_other_answers=foreseen.has_other_answers,
    )


def choices(lab: Lab, upload: str, options: dict[str, Any], *, recall: bool = False) -> Choices:
    stored, _ = uploads.find(lab, upload)
    with suppress(FamilyError):  # reading it tells why
        stored.unpack()
    recalled = _recalled(lab, stored, options) if recall else {}
    titles, sheets = _titles_and_sheets(stored, recalled | options)
    return Choices(
        upload=stored.id,
        tables=stored.tables(),
        sheets=sheets,
        titles=titles,
        like=recalled.get("name"),
        documents=_count_documents(stored, recalled | options),
    )


def _count_documents(stored: uploads.Upload, options: Mapping[str, Any]) -> int:
    with suppress(FamilyError, BadInputError):
        if _folder_if_a_document(stored, _unanswered_source(stored, options)) == stored.files:
            return len(list(documents_in(stored.files)))
    return 0


def _folder_if_a_document(stored: uploads.Upload, source: Path) -> Path:
    return stored.files if source.is_file() and source.suffix.lower() in _ONLY_DOCUMENTS else source


def _titles_and_sheets(stored: uploads.Upload, options: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    with suppress(FamilyError, BadInputError):
        source = stored.source(options.get("table"))
        if source.suffix.lower() in JSON_SUFFIXES:
            return json_keys(source, options.get("encoding", "")), []
        if source.suffix.lower() != ".toml":
            return table_titles(source, options)
    return [], []


def _recalled(lab: Lab, stored: uploads.Upload, options: Mapping[str, Any]) -> dict[str, Any]:
    tables = stored.tables()
    recalled = uploads.recalled_reading(lab, [stored.file_name, *(tables if len(tables) == 1 else ())])
    if not recalled:
        return {}
    # A table that labbench wrote has other columns than its source had, and says itself how it is read.
    if {DECLARATION, DRAFTED_BY} & set(map(folded, _titles_and_sheets(stored, options)[0])):
        return {}
    return recalled


def _usual_share(lab: Lab, family: Family) -> Decimal:
    """A family that declares no practice cases gets the share that it had before, so that its cases keep their side."""
    if family.practice or "practice" in family.terms.model_fields_set:
        return Decimal(0)
    if (earlier := last_practice_share(lab, family.name)) is not None:
        return earlier
    try:
        set_apart(with_practice(family))
    except FamilyError:  # it has too few cases
        return Decimal(0)
    return USUAL_PRACTICE


def _settled(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out a practice share that only `check` can work out."""
    return {key: value for key, value in options.items() if (key, value) != ("practice", _AS_USUAL)}


def freeze(
    lab: Lab, progress: Progress, name: str | None, families: Sequence[str], race: Race | None = None
) -> FrozenEdition:
    """`families` are ids from `check`, or bundled names."""
    candidates = gather_confined(lab, race.models, progress) if race else None  # before anything is stored
    by_source = {written: _named(lab, progress, written) for written in families}
    progress.begin("freezing", name or "")
    with progress.recorded() as remarks:
        edition = freeze_families(lab, name, [family for group in by_source.values() for family in group], progress)
    for written, (family, *_) in by_source.items():
        if not is_bundled(written):
            upload, options = uploads.find(lab, written)
            upload.note_edition(edition.id)
            uploads.keep_reading(lab, family.name, options, upload.file_name)
    frozen = FrozenEdition(**dict(describe_edition(lab, edition)), remarks=remarks)
    if race and candidates is not None:
        progress.begin("preparing", "the race")
        frozen.choice = queue_choice(lab, candidates, edition, race.terms, progress)[0].id
    return frozen


def amend(
    lab: Lab,
    progress: Progress,
    edition: str,
    family: str,
    reason: str,
    previewed: str | None,
    *,
    dry_run: bool,
    may_revert: bool,
) -> Amendment:
    """Correct an edition's key from an uploaded table of the same cases."""
    frozen, (upload, options) = find_edition(lab, edition), uploads.find(lab, family)
    corrections = amendments.Corrections([_read(lab, progress, upload, options)], may_revert=may_revert)
    progress.begin("judging", "the stored replies again")
    pending = amendments.preview_amendment(lab, frozen, corrections, reason, progress, previewed=previewed)
    if dry_run:
        return pending.preview
    upload.note_edition(frozen.id)
    return amendments.apply_amendment(lab, pending)


def try_out(lab: Lab, progress: Progress, family: str, model: Model, cases: int) -> Tries:
    first, *_ = _named(lab, progress, family)
    return Tries(cases=try_family(lab, model, first, cases, progress))


def draft(
    lab: Lab,
    progress: Progress,
    upload: str,
    options: dict[str, Any],
    models: Sequence[Model],
    fields: Sequence[str],
    priority: int,
    blind: float = 0,
) -> Submitted:
    stored, earlier_options = uploads.find(lab, upload)
    options = earlier_options | options
    source = _folder_if_a_document(stored, _unanswered_source(stored, options))
    progress.begin("reading", "the cases")
    cases = drafts.read_cases(lab, str(source), fields, _table_options(options), progress, within=stored.files)
    _note_cases(stored, cases.family)
    if source == stored.files:
        cases = replace(cases, family=_renamed(cases.family, options.get("name") or _uploaded_as(stored, source)))
    submitted = drafts.queue_draft(lab, models, cases, blind=blind, priority=priority)
    stored.note_edition(submitted[0][0].edition_id)
    return as_one_record(submitted)


def batch(
    lab: Lab,
    progress: Progress,
    upload: str,
    options: dict[str, Any],
    run: str,
    family: str | None,
    audit: int | None,
    priority: int,
) -> BatchRecord:
    stored, earlier_options = uploads.find(lab, upload)
    options = earlier_options | options
    source = _unanswered_source(stored, options, batches.asked_titles(lab, run))
    named = source.name if source.is_file() else stored.file_name
    items = batches.Items(_folder_if_a_document(stored, source), _table_options(options), stored.files, named)
    name, (job, _) = batches.queue_batch(lab, run, items, progress, family=family, audit=audit, priority=priority)
    stored.note_edition(job.edition_id)
    return batches.get_batch(lab, name)


def audit(
    lab: Lab, progress: Progress, upload: str, encoding: str | None, new_labels: list[str], *, learn: bool
) -> audits.Audited:
    stored, options = uploads.find(lab, upload)
    stored.unpack()
    table = stored.source(options.get("table"))
    return audits.audit_table(
        lab,
        table,
        progress,
        encoding=encoding,
        new_labels=new_labels,
        learn=learn,
        on_batch=lambda batch: stored.note_edition(batch.edition_id),
    )


def _unanswered_source(stored: uploads.Upload, options: Mapping[str, Any], asked: Collection[str] = ()) -> Path:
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


def _likely_labels(family: Family) -> dict[str, list[str]]:
    fields, cases = kind_of(family.terms.kind).fields, family.all_cases
    found: dict[str, set[str]] = {name: set() for name in fields.labelled(cases)}
    if family.terms.kind == "fields":
        found |= {name: set() for name in labelled_in_lists(cases)}
    for case in cases:
        values = fields.values(case)
        listed = [cell for path, items in lists_in(values) for item in items for cell in cells_of(path, item)]
        for name, value in (*values.items(), *listed):
            if name in found and not isinstance(value, list):
                found[name].add(as_typed(value))
    return {name: sorted(labels - {""})[:_MOST_LISTED_LABELS] for name, labels in found.items()}


def _untold(labels: Mapping[str, Sequence[str]], example: Example) -> list[str]:
    told = " ".join(str(message.content) for message in example.messages).casefold()

    def is_told(label: str) -> bool:
        return label.casefold() in told or json.dumps(label, ensure_ascii=False).casefold() in told

    return [field for field, values in labels.items() if 2 * sum(map(is_told, values)) < len(values)]


def _shown(family: Family, case: Case) -> Shown:
    values = {name: as_typed(value) for name, value in kind_of(family.terms.kind).fields.values(case).items()}
    return Shown(**dict(example_of(family, case)), prompt=parts_of(case), values=values)


def _named(lab: Lab, progress: Progress, written: str) -> list[Family]:
    if is_bundled(written):
        # The folder that the daemon was started in is nothing to its caller.
        return families_from([written], lab.settings, progress, relative_to=lab.settings.home / "uploads")
    return [_read(lab, progress, *uploads.find(lab, written))]


def _read(lab: Lab, progress: Progress, upload: uploads.Upload, options: Mapping[str, Any]) -> Family:
    progress.begin("reading", "the table and its attachments")
    upload.unpack()
    source, table = upload.source(options.get("table")), _table_options(options)
    (family,) = families_from([str(source)], lab.settings, Progress(), table=table, within=upload.files)
    _note_cases(upload, family)
    if source.name in ("family.toml", "cases.jsonl") and family.name == upload.files.name:
        return _renamed(family, _uploaded_as(upload, source))
    return family


def _note_cases(upload: uploads.Upload, family: Family) -> None:
    cases = fingerprints_of(family)
    upload.note_cases(cases.scored | cases.practice)


def _table_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out `table`, which chooses the file and does not say how to read it."""
    return {key: value for key, value in _settled(options).items() if key != "table"}


def _uploaded_as(upload: uploads.Upload, source: Path) -> str:
    return next(upload.folder.glob("packed/*"), source).stem


def _renamed(family: Family, name: str) -> Family:
    return replace(family, terms=family.terms.model_copy(update={"name": name_from(name)}))
