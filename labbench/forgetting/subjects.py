"""Find what a name means."""

import re
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from db import editions
from editions import Edition
from families import NAME_PATTERN, suggest
from families.remedies import Option
from labbench.base.errors import BadInputError, NotFoundError
from labbench.catalog import uploads
from labbench.catalog.uploads import Upload
from labbench.lab import Lab

Kind = Literal["edition", "batch", "draft", "upload"]


@dataclass(frozen=True, slots=True)
class Subject:
    kind: Kind
    name: str
    edition: Edition | None = None
    """A batch and a draft each have a hidden one."""
    upload: Upload | None = None


def kind_of(edition: Edition) -> Kind:
    if edition.is_draft:
        return "draft"
    return "batch" if edition.is_batch else "edition"


def find(lab: Lab, connection: Connection, name: str, kind: Kind | None) -> Subject:
    """An upload goes by its id, the id of a family that was read from it, or its file's name."""
    meanings = [
        Subject("upload", upload.id, upload=upload)
        for upload in uploads.listed(lab)
        if name == upload.file_name or re.fullmatch(rf"{upload.id}(-[0-9a-f]{{12}})?", name)
    ]
    if re.fullmatch(NAME_PATTERN, name) and (edition := editions.named(connection, name)):
        meanings.insert(0, Subject(kind_of(edition), name, edition=edition))
    wanted = [subject for subject in meanings if kind in (None, subject.kind)]
    if not wanted:
        known = [edition.name for edition in editions.everything(connection) if kind in (None, kind_of(edition))]
        hint = f"There is the {meanings[0].kind} of that name." if meanings else suggest(name, known)
        raise NotFoundError(f"There is no {kind or 'edition, batch, draft or upload'} {name[:100]!r}. {hint}".strip())
    if len(wanted) > 1:
        both = " and ".join(f"the {subject.kind} {subject.name}" for subject in wanted)
        if wanted[0].upload:
            raise BadInputError(f"{name} means {both}. Give one of these ids.")
        raise BadInputError(f"{name} means {both}. Say which kind.", Option("kind", wanted[0].kind))
    return wanted[0]
