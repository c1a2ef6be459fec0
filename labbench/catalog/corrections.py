"""Carry the corrections of earlier editions over to a new one, whose files know nothing of them.

The new edition is frozen with its files' answers, and the corrections are its first amendment. So they stay on record,
and the edition after it finds them as it finds any others.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from db import editions
from editions import Edition, Frozen, Plan, to_blobs
from families import Case, Family, FamilyError, Flaws, fingerprint, fingerprints_of, kind_of, variants
from families.kinds.corrections import require_fit, version_answered, with_corrections
from families.practice import is_learnt
from labbench.base.errors import Step
from labbench.base.progress import Progress
from labbench.lab import Lab

_MOST_NAMED = 10


class _Correction(NamedTuple):
    edition: str
    versions: Sequence[Case]
    """From the case as it was frozen there to its last correction."""


_Corrections = dict[bytes, list[_Correction]]
"""By the fingerprint of their case, which its copies share."""


class _Key(NamedTuple):
    """This is one version of the answer key of an earlier edition's family."""

    stored_at: datetime
    edition: Edition
    """As it was at that amendment."""
    place: int


@dataclass(slots=True)
class Carried:
    frozen: Frozen | None = None
    """The plan with the corrections, if there are any."""
    sources: set[str] = field(default_factory=set)
    kept: list[str] = field(default_factory=list)
    """These two are sentences for the user."""
    dropped: list[str] = field(default_factory=list)

    def store(self, connection: Connection, edition: Edition) -> Edition:
        """Amend the edition that has just been added."""
        if self.frozen is None:
            return edition
        reason = f"Corrections carried over from {', '.join(sorted(self.sources))}."
        editions.amend(connection, [edition], self.frozen, reason)
        return editions.get(connection, edition.id)

    def tell(self, edition: Edition, progress: Progress) -> None:
        for sentence in self.kept:
            progress.advise(sentence, Step("show_edition", edition.name))
        for sentence in self.dropped:
            progress.warn(sentence)


def carry_corrections(lab: Lab, plan: Plan, progress: Progress) -> Carried:
    carried = Carried()
    families = [_corrected(lab, family, carried, progress) for family in plan.families]
    if carried.sources:
        carried.frozen = to_blobs(replace(plan, families=families))
    return carried


def _corrected(lab: Lab, family: Family, carried: Carried, progress: Progress) -> Family:
    with lab.db.read() as connection:
        corrections, last_edition = _standing(connection, family)
    if not corrections:
        return family
    changed: dict[str, Case] = {}
    sources, overruled, gone, unfit = set[str](), list[str](), list[str](), dict[str, str]()
    for _, correction, case in _paired(family, corrections):
        first, latest = correction.versions[0], correction.versions[-1]
        if case is None:
            if correction.edition == last_edition and not latest.has_key_of(first):
                gone.append(latest.id)
        elif version_answered(family.terms, case, correction.versions) is None:
            overruled.append(case.id)
        elif (corrected := with_corrections(family.terms, case, correction.versions)) is not case:
            if problem := _problem(lab, family, case, corrected, progress):
                unfit[case.id] = problem
            else:
                changed[case.id] = corrected
                sources.add(correction.edition)
    carried.sources |= sources
    if changed:
        carried.kept.append(
            f"{family.name}: corrections are carried over from {', '.join(sorted(sources))}, since the file still has "
            f"the answers from before them, for {_listed(list(changed))}. See what they change."
        )
    if overruled:
        carried.dropped.append(
            f"{family.name}: the file's answer has changed since an earlier correction, so the file wins and the "
            f"correction is not carried over, for {_listed(overruled)}."
        )
    if gone:
        carried.dropped.append(
            f"{family.name}: the corrections of {last_edition} are not carried over where the case has changed or is "
            f"gone, which is so for {_listed(gone)}."
        )
    if unfit:
        carried.dropped.append(
            f"{family.name}: a correction no longer fits, and is not carried over, for {_listed(list(unfit))}. "
            f"Make it in the file. {next(iter(unfit.values()))}"
        )
    cases, practice = ([changed.get(case.id, case) for case in some] for some in (family.cases, family.practice))
    return replace(family, cases=cases, practice=practice)


def _problem(lab: Lab, family: Family, written: Case, corrected: Case, progress: Progress) -> str | None:
    try:
        require_fit(family.terms, written, corrected)
    except FamilyError as error:
        return str(error)
    return Flaws(family, lab.sandboxes(progress)).of(corrected)


def _listed(ids: Sequence[str]) -> str:
    more = " and more" if len(ids) > _MOST_NAMED else ""
    return f"{len(ids):,} {'case' if len(ids) == 1 else 'cases'}: {', '.join(ids[:_MOST_NAMED])}{more}"


def _standing(connection: Connection, family: Family) -> tuple[_Corrections, str | None]:
    """Go through the lab's answer keys in the order of time. Also name the last edition of a family of this name."""
    corrections: _Corrections = {}
    last_edition = None
    versions: dict[tuple[int, int, str], list[Case]] = {}
    previous: dict[tuple[int, int], Edition] = {}
    for _, edition, place in sorted(_keys(connection, family), key=lambda key: (key.stored_at, key.edition.id)):
        before, previous[edition.id, place] = previous.get((edition.id, place)), edition
        if before is None:
            if editions.listings(connection, edition)[place].terms.name == family.name:
                last_edition = edition.name
                frozen = editions.content(connection, edition).families[place] if corrections else None
                if frozen and not _was_learnt(frozen):
                    _follow_the_file(corrections, frozen)
        elif before.key_hash != edition.key_hash:
            old, new = (editions.content(connection, version).families[place] for version in (before, edition))
            for was, case in zip(old.all_cases, new.all_cases, strict=True):
                if not case.has_key_of(was):
                    history = versions.setdefault((edition.id, place, case.id), [was])
                    history.append(case)
                    _record(corrections, fingerprint(new.terms, case), _Correction(edition.name, history))
    return corrections, last_edition


def _was_learnt(family: Family) -> bool:
    """An edition that ends in a batch's items grew out of the one before it, and tells nothing of the user's file."""
    return any(map(is_learnt, (*family.cases[-1:], *family.practice[-1:])))


def _record(corrections: _Corrections, asked: bytes, new: _Correction) -> None:
    """It takes the place of all others for that prompt, except those of its copies in the same edition."""
    others = corrections.get(asked, ())
    copies = [old for old in others if old.edition == new.edition and old.versions[0].id != new.versions[0].id]
    corrections[asked] = [*copies, new]


def _follow_the_file(corrections: _Corrections, frozen: Family) -> None:
    """A correction ends where a later edition's file changed the answer, even if it has since changed it back."""
    for asked, correction, case in list(_paired(frozen, corrections)):
        if case is None:
            continue
        others = [other for other in corrections[asked] if other is not correction]
        if version_answered(frozen.terms, case, correction.versions) is None:
            corrections[asked] = others
        elif with_corrections(frozen.terms, case, correction.versions) is case:
            # The file had the correction itself.
            corrections[asked] = [*others, correction._replace(versions=[case])]


def _keys(connection: Connection, family: Family) -> Iterator[_Key]:
    for edition in editions.listed(connection):
        if edition.base:
            continue
        for place, listing in enumerate(editions.listings(connection, edition)):
            if listing.terms.kind != family.terms.kind:
                continue
            stored = editions.amendments(connection, edition)
            is_corrected = len({key.key_hash for key in stored}) > 1
            if listing.terms.name == family.name or (is_corrected and _is_renamed(connection, edition, place, family)):
                for key in stored:
                    yield _Key(key.created_at, replace(edition, key_hash=key.key_hash, amendment=key.amendment), place)


def _is_renamed(connection: Connection, edition: Edition, place: int, family: Family) -> bool:
    """Next month's file often has another name. It asks for the same of some of the same cases."""
    name = editions.listings(connection, edition)[place].terms.name
    known, own = editions.fingerprints_in(connection, edition.content_hash).get(name), fingerprints_of(family)
    if known is None or (known.scored | known.practice).isdisjoint(own.scored | own.practice):
        return False
    old, new = editions.content(connection, edition).families[place].cases[0], family.cases[0]
    old_fields, new_fields = (kind_of(family.terms.kind).fields.values(case).keys() for case in (old, new))
    asks_the_same = old_fields == new_fields or not old_fields.isdisjoint(new_fields)
    return asks_the_same and variants.instructions_of(old) == variants.instructions_of(new)


def _paired(family: Family, corrections: _Corrections) -> Iterator[tuple[bytes, _Correction, Case | None]]:
    """Find each correction's case by its prompt, since ids are often row numbers. Among copies the id decides."""
    copies: defaultdict[bytes, dict[str, Case]] = defaultdict(dict)
    for case in family.all_cases:
        if (asked := fingerprint(family.terms, case)) in corrections:
            copies[asked][case.id] = case
    for asked, of_the_prompt in corrections.items():
        free = copies[asked]
        for correction in sorted(of_the_prompt, key=lambda correction: correction.versions[0].id not in free):
            own = correction.versions[0].id
            candidates = [free[own], *free.values()] if own in free else list(free.values())
            unchanged = (case for case in candidates if version_answered(family.terms, case, correction.versions))
            found = next(unchanged, candidates[0] if candidates else None)
            yield asked, correction, found and free.pop(found.id)
