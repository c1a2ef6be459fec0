"""Work out what goes with a subject, and what stays because another edition needs it. Nothing here changes the lab."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from db import batches, editions, erasing, forgotten, jobs, models, runs, schedules
from db.jobs import Job
from db.models import Model
from db.runs import Run
from db.schedules import Schedule
from editions import Edition
from families import Family, fingerprint, quoted_in
from labbench.catalog import uploads
from labbench.catalog.uploads import Upload
from labbench.forgetting.subjects import Subject
from labbench.lab import Lab


class Scope:
    """Each attribute that is named for a kind of thing lists those that go."""

    def __init__(self, lab: Lab, connection: Connection, subject: Subject) -> None:
        self._lab, self._connection, self.subject = lab, connection, subject
        everything = editions.everything(connection)
        self.editions = self._with_dependants(subject.edition, everything) if subject.edition else []
        self.edition_ids = {edition.id for edition in self.editions}
        self._remaining = [edition for edition in everything if edition.id not in self.edition_ids]

    def _with_dependants(self, edition: Edition, everything: Sequence[Edition]) -> list[Edition]:
        """Its dated editions are copies of it, and its runs' batches have its instructions and examples."""
        own = [edition, *editions.dated_from(self._connection, edition)]
        made = runs.of_editions(self._connection, [edition.id for edition in own])
        run_ids = {run.id for run in made if run.kind == "official"}
        applied = {batch.edition_id for batch in batches.listed(self._connection) if batch.official_run_id in run_ids}
        return [*own, *(other for other in everything if other.id in applied)]

    @cached_property
    def runs(self) -> list[Run]:
        return runs.of_editions(self._connection, self.edition_ids)

    @cached_property
    def jobs(self) -> list[Job]:
        return [job for edition in self.editions for job in jobs.of_edition(self._connection, edition.id)]

    @cached_property
    def schedules(self) -> list[Schedule]:
        return [schedule for schedule in schedules.listed(self._connection) if schedule.edition_id in self.edition_ids]

    @cached_property
    def cases(self) -> frozenset[bytes]:
        """These are the fingerprints of the cases and items."""
        if upload := self.subject.upload:
            made = (cases for edition_id, cases in self._remaining_cases.items() if edition_id in upload.edition_ids())
            return upload.fingerprints().union(*made)
        return frozenset().union(*map(self._cases_of, self.editions))

    @cached_property
    def blobs(self) -> set[str]:
        own = {digest for edition in self.editions for digest in editions.blob_hashes(self._connection, edition)}
        for edition in self._remaining if own else ():
            own -= editions.blob_hashes(self._connection, edition)
        return own | self._images.difference(*self.shared_images.values())

    @cached_property
    def shared_images(self) -> dict[int, set[str]]:
        """By the id of a remaining edition."""
        if not self._images:
            return {}
        return {edition.id: self._images & self._images_of(edition) for edition in self._remaining}

    @cached_property
    def holders(self) -> list[tuple[Edition, int, int]]:
        """List the remaining editions that have any of the same cases or images, each with those two counts."""
        counts = (
            (edition, len(self.cases & self._remaining_cases[edition.id]), len(self.shared_images.get(edition.id, ())))
            for edition in self._remaining
            if not edition.base
        )
        return [(edition, cases, images) for edition, cases, images in counts if cases or images]

    @cached_property
    def models(self) -> set[str]:
        """These are hashes. A registered model goes only if it quotes the cases."""
        registered = {model.hash for model in self._registered}
        used = {digest for digest, users in self._users.items() if users & self.edition_ids}
        return {
            digest for digest in (used - registered) | self.quoting_models if self._users[digest] <= self.edition_ids
        }

    @cached_property
    def model_names(self) -> list[str]:
        return [model.name for model in self._registered if model.hash in self.models]

    @cached_property
    def models_with_own_text(self) -> list[str]:
        """Name the registered models that ran it and stay, with a system prompt or examples that quote no case."""
        return [
            model.name
            for model in self._registered
            if _has_text(model.settings)
            and self._users[model.hash] & self.edition_ids
            and model.hash not in self.quoting_models
        ]

    @cached_property
    def needed_models(self) -> dict[str, list[Edition]]:
        """For each model that quotes the cases and stays, by its hash, list the editions that use it."""
        return {
            digest: [edition for edition in self._remaining if edition.id in self._users[digest]]
            for digest in sorted(self.quoting_models - self.models)
        }

    @cached_property
    def uploads(self) -> list[Upload]:
        """Its own uploads go. So does another with any of the cases, unless something that stays was made from it."""
        if self.subject.upload:
            return [self.subject.upload]
        remaining = {edition.id for edition in self._remaining}
        return [
            upload
            for upload in uploads.listed(self._lab)
            if upload.edition_ids() & self.edition_ids
            or (self.cases & upload.fingerprints() and not upload.edition_ids() & remaining)
        ]

    @cached_property
    def other_uploads(self) -> list[Upload]:
        return [upload for upload in uploads.listed(self._lab) if upload not in self.uploads]

    @cached_property
    def readings(self) -> list[str]:
        """Name the families whose remembered options for reading, which hold their instructions, came with it."""
        if self.subject.upload:
            return []
        plain = sorted((*self.editions, *self._remaining), key=lambda edition: edition.id)
        last_frozen_in = {
            name: edition.id
            for edition in plain
            if not (edition.base or edition.is_batch or edition.is_draft)
            for name in self._family_names([edition])
        }
        own, others = (
            [options for upload in some for options in upload.remembered()]
            for some in (self.uploads, self.other_uploads)
        )

        def came_with_its_upload(reading: Mapping[str, Any]) -> bool:
            is_own, is_shared = (
                any({**options, "name": reading["name"]} == reading for options in some) for some in (own, others)
            )
            return is_own and not is_shared and reading["name"] in self._family_names(self.editions)

        return [
            reading["name"]
            for reading in uploads.readings(self._lab)
            if last_frozen_in.get(reading["name"]) in self.edition_ids or came_with_its_upload(reading)
        ]

    @cached_property
    def quoting_models(self) -> set[str]:
        """Find the models whose settings quote a case, or have examples for a family, that the lab will not keep."""
        kept_cases = frozenset().union(*self._remaining_cases.values())
        lost_names = self._family_names(self.editions) - self._family_names(self._remaining)
        quoted_earlier = {digest for past in forgotten.listed(self._connection) for digest in past.needed_models}
        quoting = {digest for digest in quoted_earlier if self._users.get(digest, set()) & self.edition_ids}
        with_text = {
            digest: settings
            for digest, settings in erasing.model_settings(self._connection).items()
            if _has_text(settings)
        }
        for family in self._families() if with_text else ():
            cases = [case for case in family.all_cases if fingerprint(family.terms, case) not in kept_cases]
            for digest, settings in with_text.items():
                examples = settings.get("examples", {})
                shown = [example["prompt"] for listed in examples.values() for example in listed]
                if lost_names & examples.keys() or quoted_in(cases, settings.get("system_prompt", ""), shown):
                    quoting.add(digest)
        return quoting

    @cached_property
    def _users(self) -> dict[str, set[int]]:
        return erasing.editions_by_model(self._connection)

    @cached_property
    def _registered(self) -> list[Model]:
        return list(models.registered(self._connection).values())

    @cached_property
    def _remaining_cases(self) -> dict[int, frozenset[bytes]]:
        return {edition.id: self._cases_of(edition) for edition in self._remaining if not edition.base}

    @cached_property
    def _images(self) -> set[str]:
        return {digest for edition in self.editions for digest in self._images_of(edition)}

    def _images_of(self, edition: Edition) -> set[str]:
        # A dated edition has its base's images, and never outlasts it.
        families = () if edition.base else editions.content(self._connection, edition).families
        return {digest for family in families for case in family.all_cases for digest in case.images}

    def _cases_of(self, edition: Edition) -> frozenset[bytes]:
        if edition.is_batch:
            return batches.fingerprints(self._connection, batches.of_edition(self._connection, edition.id))
        by_family = editions.fingerprints_in(self._connection, edition.content_hash)
        return frozenset().union(*(cases.scored | cases.practice for cases in by_family.values()))

    def _families(self) -> Iterable[Family]:
        for edition in self.editions:
            if not (edition.base or edition.is_batch):
                yield from editions.content(self._connection, edition).families

    def _family_names(self, some: Iterable[Edition]) -> set[str]:
        return {listing.terms.name for edition in some for listing in editions.listings(self._connection, edition)}


def _has_text(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("system_prompt") or settings.get("examples"))
