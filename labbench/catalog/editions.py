"""Find one of the lab's editions by name, or freeze a new one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from db import editions, forgotten
from editions import Edition, Frozen, Plan, bundled_editions, check_plan, to_blobs, with_keys_from
from families import NAME_PATTERN, Case, Family, FamilyError, doubts_about, set_apart, suggest, variants
from families.practice import identity, learnt_sides
from hardware import heavy_work
from labbench.base.errors import BadInputError, ConflictError, NotFoundError, Step
from labbench.base.progress import Progress
from labbench.catalog.corrections import carry_corrections
from labbench.catalog.families import plan_from
from labbench.lab import Lab


def find_edition(lab: Lab, name: str) -> Edition:
    with lab.db.read() as connection:
        if re.fullmatch(NAME_PATTERN, name) and (edition := editions.named(connection, name)):
            return _no_study(edition)
        names = [edition.name for edition in editions.listed(connection)]
        past = forgotten.named(connection, name)
    if name in bundled_editions():
        raise NotFoundError(f"Nothing has been run on the edition {name} yet. Run a model on it.", Step("run", name))
    if past:
        raise NotFoundError(past[-1].sentence)
    if name.endswith(".toml"):
        raise NotFoundError("An edition is given by its name. Freeze this file first.", Step("freeze_edition", name))
    raise NotFoundError(f"No edition is named {name!r}. {suggest(name, {*names, *bundled_editions()})}")


def find_or_freeze_bundled(lab: Lab, name: str, progress: Progress | None = None) -> Edition:
    try:
        return find_edition(lab, name)
    except NotFoundError:
        if name not in bundled_editions():
            raise
    progress = progress or Progress()
    return freeze_edition(lab, plan_from(name, lab.settings, progress), progress)


def freeze_edition(lab: Lab, plan: Plan, progress: Progress) -> Edition:
    """Freezing the same content under the same name again changes nothing."""
    plan = _as_known(lab, plan, progress)
    frozen = check_and_hash(lab, plan, progress)
    edition = _add(lab, plan, frozen, progress) or _frozen_before(lab, plan, frozen, progress)
    return _remembering_tables(lab, edition, plan)


def _frozen_before(lab: Lab, plan: Plan, frozen: Frozen, progress: Progress) -> Edition:
    with lab.db.read() as connection:
        edition = editions.named(connection, plan.name)
        assert edition
        if edition.content_hash != frozen.content_hash:
            raise ConflictError(
                f"The edition {plan.name} is frozen with other content, and never changes. Use a new name."
            )
        return _with_same_answers(connection, edition, frozen, progress)


def plan_of(families: Sequence[Family]) -> Plan:
    """The plan is named after its families, and is the same in whatever order they were given."""
    families = sorted(families, key=lambda family: (family.terms.length_tokens or 0, family.name))
    return Plan("+".join(family.name for family in families)[:90], families)


def freeze_numbered(lab: Lab, plan: Plan, progress: Progress) -> Edition:
    """Find or freeze the edition with this content, under the plan's name and a number such as `invoices-1`."""
    return freeze_divided(lab, _in_frozen_order(lab, _as_known(lab, plan, progress)), progress)


def freeze_divided(lab: Lab, plan: Plan, progress: Progress) -> Edition:
    """Do the same for a plan whose cases are on their sides already."""
    return _remembering_tables(lab, _numbered_edition(lab, plan, progress), plan)


def _remembering_tables(lab: Lab, edition: Edition, plan: Plan) -> Edition:
    with lab.db.write() as connection:
        for family in plan.families:
            editions.remember_reading(connection, edition, family.name, family.reading)
    return edition


def _numbered_edition(lab: Lab, plan: Plan, progress: Progress) -> Edition:
    frozen = check_and_hash(lab, plan, progress)
    while True:
        with lab.db.read() as connection:
            numbered = _numbered(connection, plan.name)
            if alike := _with_same_cases(numbered.values(), frozen):
                return _with_same_answers(connection, alike, frozen, progress)
            before = editions.content(connection, numbered[max(numbered)]) if numbered else None
        # If another process takes the number first, the next round finds its edition or the next number.
        if added := _add(lab, replace(plan, name=f"{plan.name}-{max(numbered, default=0) + 1}"), frozen, progress):
            for change in _new_forms(before, plan) if before else ():
                progress.tell(change)
            return added


def _with_same_cases(numbered: Iterable[Edition], frozen: Frozen) -> Edition | None:
    alike = [edition for edition in numbered if edition.content_hash == frozen.content_hash]
    return max(alike, key=lambda edition: (edition.key_hash == frozen.key_hash, edition.id), default=None)


class Foreseen(NamedTuple):
    plan: Plan
    """Its practice cases are set apart."""
    edition: str
    is_new: bool = False
    has_other_answers: bool = False
    """The freeze would be refused, since the edition has these cases and another key."""


def foresee_numbered(lab: Lab, plan: Plan, progress: Progress) -> Foreseen:
    """Say what `freeze_numbered` would do, and give its warnings. Nothing is stored."""
    plan = _in_frozen_order(lab, _as_known(lab, plan, progress))
    frozen = check_and_hash(lab, plan, Progress())
    with lab.db.read() as connection:
        numbered = _numbered(connection, plan.name)
        if alike := _with_same_cases(numbered.values(), frozen):
            try:
                _with_same_answers(connection, alike, frozen, progress)
            except ConflictError:
                return Foreseen(plan, alike.name, has_other_answers=True)
            return Foreseen(plan, alike.name)
        before = editions.content(connection, numbered[max(numbered)]) if numbered else None
    for change in (*_new_forms(before, plan), *_new_requests(before, plan)) if before else ():
        progress.warn(change)
    return Foreseen(plan, f"{plan.name}-{max(numbered, default=0) + 1}", is_new=True)


def _add(lab: Lab, plan: Plan, frozen: Frozen, progress: Progress) -> Edition | None:
    """Store the edition together with the corrections that it takes over. None means that its name is taken."""
    with lab.db.read() as connection:
        if editions.named(connection, plan.name):
            return None
    carried = carry_corrections(lab, plan, progress)
    with lab.db.write() as connection:
        edition = editions.add(connection, plan.name, frozen)
        if (edition.content_hash, edition.key_hash, edition.amendment) != (frozen.content_hash, frozen.key_hash, 0):
            return None
        edition = carried.store(connection, edition)
    carried.tell(edition, progress)
    return edition


def _new_forms(before: Plan, plan: Plan) -> Iterator[str]:
    """Warn where the earlier cases would all be asked again, although nobody changed the instructions."""
    for _, was, new, now in _shared_cases(before, plan):
        is_told_the_same = variants.instructions_of(was) == variants.instructions_of(now)
        if is_told_the_same and variants.form_of(was) != variants.form_of(now):
            yield (
                f"The answers of {new.name} have another form than in {before.name}, such as a new label or a first "
                f"blank. Models are told the form, so every case will be asked again. It was: {variants.form_of(was)}\n"
                f"It is now: {variants.form_of(now)}"
            )


def _new_requests(before: Plan, plan: Plan) -> Iterator[str]:
    """Warn of the user's own changes that have the same cost, since they may be slips."""
    for old, was, new, now in _shared_cases(before, plan):
        if variants.instructions_of(was) != variants.instructions_of(now):
            yield f"{new.name} has other instructions than in {before.name}, so every case will be asked again."
        elif variants.budget_of(old.terms, was) != variants.budget_of(new.terms, now):
            yield f"{new.name} allows another length of reply than {before.name}, so every case will be asked again."


def _shared_cases(before: Plan, plan: Plan) -> Iterator[tuple[Family, Case, Family, Case]]:
    """For each family that both have, give one case as it was and as it is."""
    for old, new in ((old, new) for old in before.families for new in plan.families if old.name == new.name):
        earlier = {identity(case): case for case in old.cases}
        if now := next((case for case in new.cases if identity(case) in earlier), None):
            yield old, earlier[identity(now)], new, now


def last_practice_share(lab: Lab, family: str) -> Decimal | None:
    """Give the share with which the family was last frozen. None if it never was, or marked its own practice cases."""
    with lab.db.read() as connection:
        for edition in reversed(editions.listed(connection)):
            for listing in () if edition.base else editions.listings(connection, edition):
                if listing.terms.name == family:
                    return None if listing.practice_cases and not listing.terms.practice else listing.terms.practice
    return None


def _as_known(lab: Lab, plan: Plan, progress: Progress) -> Plan:
    return _with_practice(lab, replace(plan, families=with_known_drawings(lab, plan.families)), progress)


def with_known_drawings(lab: Lab, families: Sequence[Family]) -> list[Family]:
    """A generated image is named by what it shows. One that comes back in a download gets that name again."""

    def renamed(family: Family) -> Family:
        if family.is_generated or "vision" not in family.terms.needs:
            return family
        with lab.db.read() as connection:
            earlier = [
                editions.content(connection, edition).families[place].all_cases
                for edition in editions.listed(connection)
                for place, listing in enumerate(editions.listings(connection, edition))
                if listing.terms.name == family.name and not edition.base
            ]
        drawn = (case for cases in earlier if _are_drawn(cases) for case in cases)
        names = {content: name for case in drawn for name, content in variants.images_by_content(case).items()}
        cases, practice = (
            [variants.with_images_renamed(case, names) for case in some] for some in (family.cases, family.practice)
        )
        return replace(family, cases=cases, practice=practice)

    return list(map(renamed, families))


def _are_drawn(cases: Sequence[Case]) -> bool:
    first = next((variants.images_by_content(case) for case in cases if case.images), {})
    return any(name != content for name, content in first.items())


def _with_practice(lab: Lab, plan: Plan, progress: Progress) -> Plan:
    """Each family's cases are split as they were where it was frozen with the same cases, or else frozen last."""

    def prompts(family: Family) -> set[str]:
        return set(map(identity, family.all_cases))

    def split(family: Family) -> Family:
        earlier = [before for before in practised if before.name == family.name]
        same = (
            before
            for before in earlier
            if (before.terms.practice, prompts(before)) == (family.terms.practice, prompts(family))
        )
        divided = family
        if not family.practice:
            last = next(same, None) or (with_all_before(earlier) if earlier else None)
            divided = set_apart(family, last, learnt_sides(earlier))
        seen = {identity(case) for before in earlier for case in before.practice}
        if seen and (counted := sum(identity(case) in seen for case in divided.cases)):
            progress.warn(
                f"{family.name} now scores cases that were for practice in another edition ({counted:,} of "
                f"{len(divided.cases):,}). They flatter any settings that were tuned on them."
            )
        return divided

    def with_all_before(earlier: Sequence[Family]) -> Family:
        """A practice case that was taken out for a while must not come back as a scored one."""
        alike = (family for family in earlier if family.terms.practice == earlier[-1].terms.practice)
        return replace(earlier[-1], practice=[case for family in alike for case in family.practice])

    names = {family.name for family in plan.families}
    with lab.db.read() as connection:
        practised = [
            editions.content(connection, edition).families[place]
            for edition in sorted(editions.listed(connection), key=lambda other: other.name != plan.name)
            if not edition.base
            for place, listing in enumerate(editions.listings(connection, edition))
            if listing.terms.name in names and listing.practice_cases
        ]
    return replace(plan, families=list(map(split, plan.families)))


def _numbered(connection: Connection, stem: str) -> dict[int, Edition]:
    matches = (
        (re.fullmatch(rf"{re.escape(stem)}-([0-9]+)", edition.name), edition)
        for edition in editions.listed(connection, of_studies=None)
    )
    return {int(match[1]): edition for match, edition in matches if match}


def _in_frozen_order(lab: Lab, plan: Plan) -> Plan:
    """Sorting a table makes no new edition."""
    sizes = [(family.name, len(family.cases)) for family in plan.families]
    with lab.db.read() as connection:
        numbered = list(_numbered(connection, plan.name).values())
        if not numbered or to_blobs(plan).content_hash in [edition.content_hash for edition in numbered]:
            return plan
        for edition in reversed(numbered):
            if [(listing.terms.name, listing.cases) for listing in editions.listings(connection, edition)] == sizes:
                with suppress(FamilyError):
                    return replace(
                        plan, families=with_keys_from(editions.content(connection, edition), plan.families).families
                    )
    return plan


def _with_same_answers(connection: Connection, edition: Edition, frozen: Frozen, progress: Progress) -> Edition:
    """Check the answers of an edition that has the same content."""
    if edition.key_hash == frozen.key_hash:
        return edition
    if frozen.key_hash in [earlier.key_hash for earlier in editions.amendments(connection, edition)]:
        progress.advise(
            f"Your files have answers that {edition.name} has since amended, and amendment {edition.amendment} holds. "
            "See the reasons.",
            Step("show_edition", edition.name),
        )
        return edition
    raise ConflictError(
        f"Only the answer key differs from {edition.name}, so its stored replies still hold. Amend it to judge them by "
        "the new key, with the same options for reading, or run the edition with its frozen key.",
        Step("amend_from_files", edition.name),
        Step("run", edition.name),
    )


def _no_study(edition: Edition) -> Edition:
    if edition.is_draft:
        raise BadInputError(f"{edition.name} holds drafts, and has no answer key. Confirm them, and run that table.")
    if edition.is_batch:
        raise BadInputError(f"{edition.name} is a batch of new items, and has no answer key. Name an edition.")
    if edition.is_study:
        raise BadInputError(
            f"{edition.name} is a study, which only its two arms run. See its result.", Step("show_study", edition.name)
        )
    return edition


def check_and_hash(lab: Lab, plan: Plan, progress: Progress) -> Frozen:
    if not re.fullmatch(NAME_PATTERN, plan.name):
        raise BadInputError(
            f"{plan.name!r} cannot name an edition. Use letters, digits, dots and hyphens, 100 at most."
        )
    frozen = to_blobs(plan)
    with lab.db.read() as connection:
        was_checked = any(_is_same(edition, frozen) for edition in editions.listed(connection, of_studies=None))
    if not was_checked:
        sandboxes = lab.sandboxes(progress)
        if toolchain := [name for family in plan.families for name in family.terms.toolchain]:
            sandboxes.versions(toolchain)
            progress.begin(
                "checking", "the reference solutions", total=sum(len(family.cases) for family in plan.families)
            )
        with heavy_work(lab.settings.lock_dir):
            check_plan(plan, sandboxes, progress.advance)
            # Drawn now, since the database takes no other writer while they are stored.
            images = {digest: partial(bytes, load()) for digest, load in frozen.images.items()}
        for doubt in (doubt for family in plan.families for doubt in doubts_about(family)):
            progress.warn(doubt)
        frozen = replace(frozen, images=images)
    return frozen


def _is_same(edition: Edition, frozen: Frozen) -> bool:
    same_hashes = (edition.content_hash, edition.key_hash) == (frozen.content_hash, frozen.key_hash)
    return same_hashes and edition.judge_versions == frozen.judge_versions
