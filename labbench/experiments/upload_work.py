"""What the API does with an upload. Each function runs in a process of its own, and takes and gives plain data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from db import models
from db.facts import Source
from db.models import Model
from editions import Plan, bundled_editions
from families import Family, FamilyError, bundled_families, kind_of, read_unanswered
from families.kinds.field_values import as_typed
from families.readers.tables.table import table_titles
from families.sources import bundled_groups, name_from
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.catalog import uploads
from labbench.catalog.checks import Example, Tokens, example_of, preview
from labbench.catalog.editions import check_and_hash, freeze_edition, freeze_numbered, plan_of
from labbench.catalog.families import families_from, reading_for
from labbench.experiments.drafts import submit_drafts
from labbench.experiments.tries import try_model
from labbench.lab import Lab
from labbench.reports.records import edition_record, submitted_record
from labbench.reports.transcript import Part, parts_of

_PREVIEWED = 3
_MOST_LISTED_LABELS = 100


class Shown(Example):
    prompt: list[Part]
    values: dict[Printable, Printable]
    """The expected answer by field, as a person would type it."""


class Choices(BaseModel):
    """What a person may pick from to read the upload otherwise."""

    upload: str
    tables: list[Printable]
    sheets: list[Printable]
    titles: list[Printable]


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
    tokens: Tokens


def check(lab: Lab, progress: Progress, upload: str, options: dict[str, Any]) -> UploadedFamily:
    found, _ = uploads.find(lab, upload)
    family = _read(lab, progress, found, options)
    progress.begin("checking", "the cases")
    seen, kind = preview(family, None), kind_of(family.terms.kind)
    check_and_hash(lab, Plan(family.name, [family]), Progress())
    return UploadedFamily(
        **dict(choices(lab, progress, upload, options)),
        id=found.remember(options),
        name=family.name,
        kind=family.terms.kind,
        cases=len(family.cases),
        threshold=float(family.terms.threshold),
        remarks=list(family.remarks),
        warnings=seen.warnings,
        preview=[
            Shown(
                **dict(example_of(family, case)),
                prompt=parts_of(case),
                values={name: as_typed(value) for name, value in kind.values(case).items()},
            )
            for case in family.cases[:_PREVIEWED]
        ],
        labels={
            name: sorted({as_typed(kind.values(case).get(name)) for case in family.cases} - {""})[:_MOST_LISTED_LABELS]
            for name in kind.labelled(family.cases)
        },
        tokens=seen.tokens,
    )


def choices(lab: Lab, _: Progress, upload: str, options: dict[str, Any]) -> Choices:
    found, titles, sheets = uploads.find(lab, upload)[0], list[str](), list[str]()
    with suppress(FamilyError, BadInputError):
        if (source := found.source(options.get("table"))).suffix.lower() not in (".toml", ".json", ".jsonl", ".ndjson"):
            titles, sheets = table_titles(source, options)
    return Choices(upload=found.id, tables=found.tables() if found.files.exists() else [], sheets=sheets, titles=titles)


def freeze(lab: Lab, progress: Progress, name: str | None, families: Sequence[str]) -> BaseModel:
    if name in bundled_editions():
        raise BadInputError(f"{name} is the name of a bundled edition. Choose another.")
    by_source = {each: _named(lab, progress, each) for each in families}
    found = [family for each in by_source.values() for family in each]
    progress.begin("freezing", name or "")
    edition = (
        freeze_edition(lab, Plan(name, found), progress) if name else freeze_numbered(lab, plan_of(found), progress)
    )
    for written, (family, *_) in by_source.items():
        if not is_bundled(written):
            uploads.keep_reading(lab, family.name, uploads.find(lab, written)[1])
    with lab.db.read() as connection:
        return edition_record(connection, edition)


def try_out(lab: Lab, progress: Progress, family: str, model: Mapping[str, Any], cases: int) -> Any:
    first, *_ = _named(lab, progress, family)
    return {"cases": try_model(lab, _model(model), replace(first, cases=first.cases[:cases]), progress)}


def draft(
    lab: Lab,
    progress: Progress,
    upload: str,
    options: dict[str, Any],
    chosen: Sequence[Mapping[str, Any]],
    fields: Sequence[str],
    priority: int,
) -> BaseModel:
    found, stored = uploads.find(lab, upload)
    found.unpack()
    options, tables = stored | options, found.tables()
    # Plain texts in a zip without a real table are the documents themselves.
    has_table = tables and not (
        len(tables) > 1 and "table" not in options and all(t.endswith((".txt", ".html", ".md")) for t in tables)
    )
    source = found.source(options.get("table")) if has_table else found.files
    progress.begin("reading", "the cases")
    table = {key: value for key, value in options.items() if key != "table"}
    family = read_unanswered(str(source), fields, reading_for(lab.settings, progress, table=table, within=found.files))
    if not has_table:
        name = options.get("name") or name_from(next(found.folder.glob("packed/*"), source).stem)
        family = replace(family, terms=family.terms.model_copy(update={"name": name_from(name)}))
    _, submitted = submit_drafts(lab, list(map(_model, chosen)), family, priority=priority)
    return submitted_record([job for job, _ in submitted])


def as_data(model: Model) -> dict[str, Any]:
    return {
        **{name: getattr(model, name) for name in ("name", "hash", "weights_hash", "settings")},
        "source": model.source.model_dump(),
    }


def _model(data: Mapping[str, Any]) -> Model:
    return models.Model(**{**data, "source": Source(**data["source"])})


def is_bundled(written: str) -> bool:
    return written in (*bundled_families(), *bundled_groups())


def _named(lab: Lab, progress: Progress, written: str) -> list[Family]:
    if is_bundled(written):
        return families_from([written], lab.settings, progress)
    return [_read(lab, progress, *uploads.find(lab, written))]


def _read(lab: Lab, progress: Progress, upload: uploads.Upload, options: Mapping[str, Any]) -> Family:
    progress.begin("reading", "the table and its attachments")
    upload.unpack()
    source, table = upload.source(options.get("table")), {k: v for k, v in options.items() if k != "table"}
    (family,) = families_from([str(source)], lab.settings, Progress(), table=table, within=upload.files)
    if source.name in ("family.toml", "cases.jsonl") and family.name == upload.files.name:
        name = name_from(next(upload.folder.glob("packed/*"), source).stem)
        return replace(family, terms=family.terms.model_copy(update={"name": name}))
    return family


WORK: dict[str, Callable[..., Any]] = {each.__name__: each for each in (check, freeze, try_out, draft)}
