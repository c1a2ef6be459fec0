"""Show how an upload is read, what freezing it would give, and how else it could be read."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from families import Case, Family, FamilyError, kind_of, lessons_of, set_apart
from families.kinds.field_values import as_typed, cells_of, labelled_in_lists, lists_in
from families.readers.items import documents_in
from families.readers.json_columns import json_keys
from families.readers.tables.downloaded import DECLARATION
from families.readers.tables.drafted import DRAFTED_BY
from families.readers.tables.formats import JSON_SUFFIXES
from families.readers.tables.header import folded
from families.readers.tables.table import table_titles
from labbench.actions.choices import USUAL_PRACTICE, Prospect, with_practice
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.catalog import uploads
from labbench.catalog.checks import Example, Tokens, example_of, preview
from labbench.catalog.editions import foresee_numbered, last_practice_share, plan_of
from labbench.catalog.upload_reading import (
    USUAL_SHARE,
    folder_if_a_document,
    read_family,
    unanswered_source,
    without_usual_share,
)
from labbench.lab import Lab
from labbench.learning.lessons import suits_classifier
from labbench.reports.transcript import Part, parts_of

_PREVIEWED = 3
_MOST_LISTED_LABELS = 100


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


def check(
    lab: Lab, progress: Progress, upload: str, options: dict[str, Any], *, recall: bool = False
) -> UploadedFamily:
    """With `recall`, a file that has a frozen family's name is read as that was, but for the `options`."""
    stored, _ = uploads.find(lab, upload)
    offered = choices(lab, upload, options, recall=recall)
    options = (_recalled(lab, stored, options) if recall else {}) | options
    family = read_family(lab, progress, stored, options)
    if options.get("practice") == USUAL_SHARE:
        options = without_usual_share(options)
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
        if folder_if_a_document(stored, unanswered_source(stored, options)) == stored.files:
            return len(list(documents_in(stored.files)))
    return 0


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
