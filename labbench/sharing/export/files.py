"""Which files an export holds. All come from one read of the database, an edition at a time."""

import json
from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection

from db import drafts, editions, runs
from db.tables import RUN_TABLES
from editions import Edition
from labbench.base.errors import BadInputError, Step
from labbench.base.files import remove_abandoned, remove_whole, write_whole
from labbench.catalog.editions import find_edition
from labbench.lab import Lab
from labbench.sharing.export import folder, junit, texts
from labbench.sharing.export.details import details_of
from labbench.sharing.export.replies import reply_lines
from labbench.sharing.provenance import provenance
from labbench.views.markdown import markdown
from labbench.views.study import study_document


class ExportRecord(BaseModel):
    id: str
    """The name of its folder, which lies beside the pointer."""
    editions: list[str]


def default_folder(lab: Lab) -> Path:
    return lab.settings.home / "exports"


def export(lab: Lab, out: Path, edition: str | None, *, no_metadata: bool) -> ExportRecord:
    """Of every edition, unless one is named."""
    wanted = None if edition is None else find_edition(lab, edition).id
    with lab.db.read() as connection:
        drafted = [editions.get(connection, each) for each in drafts.listed(connection)]
        chosen = [
            each for each in (*editions.listed(connection, of_studies=None), *drafted) if wanted in (None, each.id)
        ]
        if not chosen:
            raise BadInputError(
                "The lab has no edition, so there is nothing to export. Run a model first.", Step("run", "smoke")
            )

        def record(name: str) -> ExportRecord:
            return ExportRecord(id=name, editions=[each.name for each in chosen])

        files = _files(lab, connection, chosen, no_metadata=no_metadata or lab.settings.no_metadata)
        return record(folder.write_export(out, files, lambda name: _as_json(record(name))).name)


def withdraw(lab: Lab, names: Collection[str]) -> None:
    """Take these editions out of the exports in the home folder. An export that has no other goes too."""
    out = default_folder(lab)
    if not (names and out.is_dir()):
        return
    with folder.taking_turn(out):
        for made in folder.listed(out):
            for name in names:
                remove_whole(made / name)
            remove_abandoned(made)
            if not any(made.iterdir()):
                made.rmdir()
        pointer = out / folder.POINTER
        if not pointer.is_file():
            return
        latest = ExportRecord.model_validate_json(pointer.read_bytes())
        remaining = [name for name in latest.editions if name not in names]
        if not remaining:
            pointer.unlink()
        elif remaining != latest.editions:
            with write_whole(pointer, replace=True, private=True) as draft:
                draft.write_text(_as_json(ExportRecord(id=latest.id, editions=remaining)))


def _files(lab: Lab, connection: Connection, chosen: list[Edition], *, no_metadata: bool) -> folder.Files:
    made = {each.id: {k: runs.listed(connection, k, edition_id=each.id) for k in RUN_TABLES} for each in chosen}
    everything = [run for by_kind in made.values() for of_kind in by_kind.values() for run in of_kind]
    metadata = None if no_metadata else provenance(everything)
    for edition in chosen:
        plan, by_kind = editions.content(connection, edition), made[edition.id]
        if edition.is_draft:  # with no answer key, it has no results
            yield f"{edition.name}/draft-replies.jsonl", reply_lines(connection, edition, plan, by_kind["draft"])
            continue
        details = details_of(connection, edition, by_kind, lab.tariff, metadata)
        yield f"{edition.name}/results.json", [_as_json(details)]
        if details.study:
            yield f"{edition.name}/summary.txt", [markdown(study_document(details.study, details.study.arms)) + "\n"]
        else:
            yield f"{edition.name}/summary.txt", [texts.summary(details)]
            yield f"{edition.name}/chart.txt", [texts.chart(details)]
            yield f"{edition.name}/junit.xml", [junit.document(connection, details, plan, by_kind["official"])]
        for kind, of_kind in by_kind.items():
            if kind not in ("draft", "batch") and (kind == "study") == edition.is_study:
                yield f"{edition.name}/{kind}-replies.jsonl", reply_lines(connection, edition, plan, of_kind)


def _as_json(record: BaseModel) -> str:
    return json.dumps(record.model_dump(mode="json"), indent=2) + "\n"
