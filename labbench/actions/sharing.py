"""Take results out of the lab: exports, publications, recipes, and a family's cases as a table."""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple

from db import editions
from families.remedies import Option
from labbench.actions.download import Download
from labbench.actions.window import Window
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.catalog.editions import find_edition
from labbench.lab import Lab
from labbench.sharing.export import files as exports
from labbench.sharing.export import folder as export_folder
from labbench.sharing.export.files import ExportRecord as ExportRecord
from labbench.sharing.key_table import family_file
from labbench.sharing.new_folder import check_free, write_files
from labbench.sharing.publication import seal, site, stored
from labbench.sharing.publication.seal import Seal, Verification
from labbench.sharing.publication.stored import PublicationRecord as PublicationRecord
from labbench.sharing.recipe.folder import recipe_files
from labbench.sharing.workbook import MEDIA_TYPES as MEDIA_TYPES
from labbench.sharing.workbook import Form as Form


class Published(NamedTuple):
    edition: str
    seal: Seal
    incomplete_runs: list[str]


def export(lab: Lab, edition: str | None, *, no_metadata: bool, out: Path | None = None) -> tuple[ExportRecord, Path]:
    """Export one edition, or all of them, into a new folder in `out`. That is in the home folder by default."""
    out = out or exports.default_folder(lab)
    record = exports.export(lab, out, edition, no_metadata=no_metadata)
    return record, out / record.id


def find_export(lab: Lab, name: str) -> Path:
    return export_folder.find(exports.default_folder(lab), name)


def publish(lab: Lab, edition: str, out: Path, key: Path | None, *, no_metadata: bool, may_ask: bool) -> Published:
    """With `may_ask`, the key's passphrase may be asked for at the terminal."""
    key = key or lab.settings.signing_key
    public, sealed = site.publish(lab, find_edition(lab, edition), out, key, no_metadata=no_metadata, may_ask=may_ask)
    incomplete = dict.fromkeys(result.run for result in public.official.results if result.verdict == "incomplete")
    return Published(public.edition, sealed, list(incomplete))


def publish_at_home(lab: Lab, edition: str, *, no_metadata: bool) -> PublicationRecord:
    return stored.add(lab, find_edition(lab, edition), no_metadata=no_metadata)


def list_publications(lab: Lab, window: Window) -> dict[int, PublicationRecord]:
    return {key: stored.record(folder) for key, folder in window.of(stored.listed(lab)).items()}


def find_publication(lab: Lab, name: str) -> Path:
    """Find its folder, and refuse one that no longer verifies."""
    return stored.verified(lab, name)


def verify(folder: Path, key: Path | None) -> Verification:
    return seal.verify(folder, key)


def write_recipe(lab: Lab, run: str, family: str | None, out: Path, progress: Progress) -> list[str]:
    """Write the recipe into a new folder, and return the names of its files."""
    check_free(out)
    files = recipe_files(lab, run, family, progress)
    write_files(files, out, is_private=True)  # the request may quote cases as examples
    return sorted(files)


def get_recipe(lab: Lab, run: str, family: str | None, progress: Progress) -> Download:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in recipe_files(lab, run, family, progress).items():
            member = zipfile.ZipInfo(f"recipe/{name}")
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content)
    return Download(f"recipe-{run}.zip", packed.getvalue())


def get_key_table(lab: Lab, name: str, family_name: str | None, form: Form) -> Download:
    """Give a family's cases with the key as it stands, in a form that freezes to the same."""
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        families = editions.content(connection, edition).families
    chosen = [family for family in families if family_name in (None, family.name)]
    if len(chosen) != 1:
        names = ", ".join(family.name for family in families)
        raise BadInputError(f"The families of {name} are {names}. Name one.", Option("family", "NAME"))
    return Download(*family_file(chosen[0], form))
