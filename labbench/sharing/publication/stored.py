"""The publications that the lab keeps in its home folder, each named by the time at which it was made."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

from editions import Edition
from labbench.base.errors import ConflictError, NotFoundError, Step
from labbench.lab import Lab
from labbench.sharing.publication import seal, site

_NAME = r"[0-9]{8}T[0-9]{6}\.[0-9]{6}Z"


class PublicationRecord(seal.Verification):
    """As it verifies now, without a key."""

    id: str
    edition: str | None
    """None if the publication's document can no longer be trusted to say."""
    amendment: int | None


def add(lab: Lab, edition: Edition, *, no_metadata: bool) -> PublicationRecord:
    folder = _folder(lab) / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    site.publish(lab, edition, folder, lab.settings.signing_key, no_metadata=no_metadata)
    return record(folder)


def listed(lab: Lab) -> list[Path]:
    """List the publications, oldest first."""
    paths = _folder(lab).glob("*")
    return sorted(path for path in paths if re.fullmatch(_NAME, path.name) and path.is_dir() and not path.is_symlink())


def record(folder: Path) -> PublicationRecord:
    verification = seal.verify(folder)
    document = json.loads((folder / seal.DOCUMENT).read_bytes()) if verification.artifact_sha256 else {}
    return PublicationRecord(
        **dict(verification), id=folder.name, edition=document.get("edition"), amendment=document.get("amendment")
    )


def verified(lab: Lab, name: str) -> Path:
    """Only while it verifies, so that nothing which was put into the folder later can leave the lab with it."""
    folder = next((each for each in listed(lab) if each.name == name), None)
    if folder is None:
        raise NotFoundError(f"There is no publication {name!r}. See the list.", Step("list_publications"))
    if problems := seal.verify(folder).problems:
        raise ConflictError(f"The publication {name} no longer verifies. {' '.join(problems)} Publish it again.")
    return folder


def _folder(lab: Lab) -> Path:
    return lab.settings.home / "publications"
