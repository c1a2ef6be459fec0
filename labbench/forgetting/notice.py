"""Say what goes, what stays, and what lies outside the lab's reach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from db import runs
from editions import Edition
from labbench.base.text import Printable
from labbench.forgetting import home
from labbench.forgetting.home import Leftovers
from labbench.forgetting.scope import Scope
from labbench.forgetting.subjects import Kind, kind_of
from labbench.lab import Lab

_MOST_NAMED = 10
_RECORDS = {
    "edition": "A record without content, so that looks and drift count: names, dates, outcomes and fingerprints.",
    "batch": "A record without content, so that audits still count: names, dates and answered items' fingerprints.",
    "draft": "A record without content, so that no model is proven on its own drafts: names, dates and fingerprints.",
}


class Notice(BaseModel):
    kind: Kind
    name: str
    forgotten: bool = Field(default=False, description="False if nothing has been changed yet.")
    goes: list[Printable] = []
    stays: list[Printable] = []
    still_in: list[str] = Field(default=[], description="The editions, batches and drafts that keep some of its text.")
    out_of_reach: list[Printable] = []
    blocked_by: list[int] = Field(default=[], description="The jobs that are being worked, and must end first.")


def notice_of(lab: Lab, connection: Connection, scope: Scope, leftovers: Leftovers) -> Notice:
    holders = [edition for edition, _, _ in scope.holders]
    users = [edition for editions in scope.needed_models.values() for edition in editions]
    return Notice(
        kind=scope.subject.kind,
        name=scope.subject.name,
        goes=[*_rows(connection, scope), *_files(lab, scope, leftovers)],
        stays=list(_staying(scope)),
        still_in=list(dict.fromkeys(edition.name for edition in (*holders, *users))),
        out_of_reach=out_of_reach(lab, home.backups_with(lab, scope), scope.subject.edition),
    )


def out_of_reach(lab: Lab, backups: Sequence[Path] = (), edition: Edition | None = None) -> list[str]:
    said = ["Your own files, and the tables, reports, settings, recipes, exports and publications written elsewhere."]
    if backups:
        said.append(f"Your backups. These hold it, and are yours to delete: {_named(list(map(str, backups)))}.")
    else:
        said.append("Your backups.")
    said.append("Snapshots of the disk, and the blocks that it has not yet written over.")
    said.append("The logs of any endpoint that was asked, the daemon's own log, and what the webhook was sent.")
    if edition and edition.is_study:
        said.append(f"The copies of its repositories in {lab.settings.cache}, which other labs may share.")
    if lab.is_shared:
        said.append("PostgreSQL's write-ahead log, statistics, replicas and backups.")
        said.append(
            "The home folders of other machines. A daemon or worker there clears its cached figures, but not its "
            "uploads and exports."
        )
    return said


def _rows(connection: Connection, scope: Scope) -> Iterator[str]:
    if scope.subject.edition:
        content = (
            "cases, answers and amendments" if scope.subject.kind == "edition" else "items and all answers to them"
        )
        yield f"The {scope.subject.kind} {scope.subject.name}, with its {content}."
    dependants = scope.editions[1:]
    if dated := [edition.name for edition in dependants if edition.base]:
        yield f"Its dated editions: {_named(dated)}."
    if applied := [edition.name for edition in dependants if edition.is_batch]:
        yield f"Its batches, with the answers that people gave: {_named(applied)}."
    if scope.runs:
        replies = sum(runs.count_replies(connection, run) for run in scope.runs)
        yield f"Its runs, with their replies ({replies:,}): {_named([run.name for run in scope.runs])}."
    if waiting := Counter(job.state for job in scope.jobs)["queued"]:
        yield f"Its jobs, also those that are waiting ({waiting:,})."
    if scope.schedules:
        yield f"Its schedules: {_named([str(schedule.id) for schedule in scope.schedules])}."
    if scope.model_names:
        yield f"The registered models whose examples or system prompt quote it: {_named(scope.model_names)}."


def _files(lab: Lab, scope: Scope, leftovers: Leftovers) -> Iterator[str]:
    for upload in scope.uploads:
        yield f"The upload {upload.id} ({upload.file_name})."
    if leftovers.readings:
        yield f"The remembered options for reading: {_named(leftovers.readings)}."
    if exports := home.exports_with(lab, leftovers.exported):
        yield f"Its part of the exports in the home folder: {_named(exports)}."
    if leftovers.publications:
        yield f"Its publications in the home folder: {_named(leftovers.publications)}."
    if leftovers.upgrade_copies:
        yield (
            f"The copies from upgrades, which are your way back to an older labbench: "
            f"{_named(leftovers.upgrade_copies)}."
        )
    if scope.editions:
        yield "The database's free pages, and the cached figures."


def _staying(scope: Scope) -> Iterator[str]:
    for edition, cases, images in scope.holders:
        shared = " and ".join(
            f"{count:,} of the {what}" for count, what in ((cases, "cases"), (images, "images")) if count
        )
        yield f"The {kind_of(edition)} {edition.name} has {shared} too, and keeps them until it is forgotten."
    if users := list(dict.fromkeys(edition.name for editions in scope.needed_models.values() for edition in editions)):
        yield f"A model's examples or system prompt quote it, and stay until these are forgotten too: {_named(users)}."
    if scope.models_with_own_text:
        yield f"These registered models, with their system prompts and examples: {_named(scope.models_with_own_text)}."
    if scope.subject.upload:
        if not scope.subject.upload.is_on_record:
            yield "Any edition, batch or draft that was made from it. The lab has no record of its cases."
    elif unread := [upload for upload in scope.other_uploads if not upload.is_on_record]:
        named = _named([f"{upload.id} ({upload.file_name})" for upload in unread])
        yield f"The uploads whose cases the lab has no record of, and which may hold the same text: {named}."
    if scope.runs:
        yield f"{_RECORDS[scope.subject.kind]} A fingerprint can confirm a guess at a whole prompt."
    elif scope.editions:
        yield "A record of its name, and of the date."


def _named(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
