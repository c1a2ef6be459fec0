"""Find what happened to a family's cases before a result: other looks, removals, tunings, drafts and amendments."""

import re
from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import alarms, editions, forgotten, looks, runs
from db.cache import cached
from db.looks import Look
from db.runs import Run
from editions import Edition
from families import Fingerprints, Terms, fingerprint
from families.kinds import open_answers
from labbench.base.statistics import SIGNIFICANCE, at_least_among
from labbench.reports.evidence import Observation
from labbench.reports.observations import grouping_of, observed_in
from labbench.reports.outcomes import Cases, restored

_SAME_CASES = 0.1
"""Two families are on the same cases if this share of the smaller one's is in both."""


class Origin(BaseModel):
    run: str
    edition: str
    date: date
    cases: int


class History(BaseModel):
    reused: int = 0
    """The cases whose replies came from an earlier edition."""
    reused_from: list[Origin] = []
    rekeyed: int = 0
    """Those of them that are correct here, and were lost when they were first judged."""
    score_before_amendments: float | None = None
    """Null unless an amendment has changed the score."""
    copies: int = 0
    """The cases that repeat another's prompt."""
    tuned_cases: int = 0
    """Those on which the model was tuned. They count in its score, and not in its proof."""
    self_drafted_cases: int = 0
    """The same for those whose answer it drafted."""
    removed_cases: int = 0
    """Those that were taken out after a run, and still count in the proof."""
    removed_lost: int = 0


class Past(NamedTuple):
    """This is all that the rest of the lab has to do with one result. It is cheap to find, and keys the cache."""

    looks: int
    earlier: tuple[Look, ...]
    """The looks on older editions with other cases."""
    tuned_on: tuple[str, ...]
    """Editions, by the hash of their content."""
    drafts: tuple[int, ...]
    """Editions, by their id."""
    drafted_as: tuple[str, ...]
    """The names among the family's `drafted_by` that are this model's."""
    alarms: tuple[tuple[int, datetime], ...]
    """Those that audits have raised on the same cases, each by its id and time."""
    looks_since_alarm: int
    """The looks that had any case from after them."""


class Removal(NamedTuple):
    cases: Mapping[bytes, Observation]
    known: frozenset[bytes]
    """All the cases of the editions that they were removed from."""


def are_same_cases(ours: Set[bytes], theirs: Set[bytes]) -> bool:
    return len(ours & theirs) >= _SAME_CASES * min(len(ours), len(theirs))


def alarms_on(connection: Connection, family: str, cases: Fingerprints) -> list[alarms.Alarm]:
    """An alarm follows a task's cases, so that no new name, edition or model escapes it."""
    asked = cases.scored | cases.practice
    raised = [alarm for alarm in alarms.listed(connection) if family not in alarm.other_tasks]
    return [alarm for alarm in raised if are_same_cases(asked, alarms.known(connection, alarm))]


def unanswered_cases(connection: Connection, edition: Edition) -> frozenset[bytes]:
    """Give the cases of a draft that its models were asked."""
    (family,) = editions.content(connection, edition).families
    return frozenset(fingerprint(family.terms, case) for case in family.cases if not open_answers.is_answered(case))


class Records:
    """The lab's records that bear on one edition's results are each read once."""

    def __init__(self, connection: Connection, edition: Edition) -> None:
        self._connection, self._edition = connection, edition
        self._looks_by_family: dict[str, list[Look]] = {}
        self._alarms_by_family: dict[str, tuple[list[alarms.Alarm], frozenset[bytes]]] = {}
        self._fingerprints: dict[str, dict[str, Fingerprints]] = {}

    def past_of(self, run: Run, terms: Terms, weights_hash: str) -> Past:
        related = self._looks_at(terms.name)
        if self._edition.base:
            # A repeat chooses nothing. A model that has run only on this date is one more to choose from.
            repeated = {look.model_hash for look in related if look.edition_id != self._edition.id}
            related = [
                look for look in related if look.edition_id != self._edition.id or look.model_hash not in repeated
            ]
        # Settings that had an official run before a tuning are not its work.
        first_run = self._first_official_runs[run.model_hash]
        tunings, drafts = ([seen for seen in kind if seen.weights_hash == weights_hash] for kind in self._exposures)
        names = looks.names_of(self._connection, weights_hash) if terms.drafted_by else set()
        raised, known = self._alarms(terms.name)
        return Past(
            max(1, len(related)),
            tuple(look for look in related if self._is_older(look)),
            tuple(seen.content_hash for seen in tunings if seen.began_at < first_run),
            tuple(seen.edition_id for seen in drafts if seen.edition_id < self._frozen_id),
            tuple(name for name in terms.drafted_by if re.sub(r" \(draft-\d+\)$", "", name) in names),
            tuple((alarm.id, alarm.created_at) for alarm in raised),
            sum(not self._cases_in(look.content_hash)[look.family].scored <= known for look in related if raised),
        )

    def known_at_alarm(self, family: str) -> frozenset[bytes]:
        return self._alarms(family)[1]

    def _alarms(self, family: str) -> tuple[list[alarms.Alarm], frozenset[bytes]]:
        if not self._has_alarms:
            return [], frozenset()
        if family not in self._alarms_by_family:
            raised = alarms_on(self._connection, family, self._cases_in(self._edition.content_hash)[family])
            known = frozenset[bytes]().union(*(alarms.known(self._connection, alarm) for alarm in raised))
            self._alarms_by_family[family] = raised, known
        return self._alarms_by_family[family]

    def tuned_cases(self, past: Past) -> set[bytes]:
        return {
            case for content in past.tuned_on for cases in self._cases_in(content).values() for case in cases.practice
        }

    def drafted_cases(self, past: Past, terms: Terms) -> set[bytes]:
        """Find the cases on which a person saw this model's answer: by the table's word, or by the lab's drafts."""
        by_id, unseen = grouping_of(self._connection, self._edition, terms.name).fingerprints, set(terms.not_drafted)
        cases = {case for name in past.drafted_as for case_id, case in by_id.items() if (name, case_id) not in unseen}
        for edition_id in past.drafts:
            if (asked := forgotten.drafted_cases(self._connection, edition_id)) is not None:
                cases |= asked
                continue
            edition = editions.get(self._connection, edition_id)
            if any(
                not drafted.scored.isdisjoint(by_id.values())
                for drafted in self._cases_in(edition.content_hash).values()
            ):
                cases |= unanswered_cases(self._connection, edition)
        return cases

    def removal(self, run: Run, past: Past, family: str, current: Cases) -> Removal:
        """Find the removed cases that still count: the model's own, and any that were chosen for being lost."""
        now = self._cases_in(self._edition.content_hash)[family]
        removed: dict[bytes, Observation] = {}
        known: set[bytes] = set()
        # The last word on a case is that of the model's own latest run that stands.
        for look in sorted(past.earlier, key=lambda look: (look.model_hash == run.model_hash, not look.is_void)):
            before = self._cases_in(look.content_hash)[look.family]
            if before.scored <= now.scored:
                continue
            gone, were_chosen = self._gone_since(look, family, current)
            if look.model_hash == run.model_hash:
                counted = {case: seen for case, seen in gone.items() if were_chosen or case not in now.practice}
            else:
                # This model may have lost them too, and with any confidence.
                lost = {case: seen._replace(confidence=1.0) for case, seen in gone.items() if not seen.is_correct}
                counted = lost if were_chosen else {}
            removed |= counted
            known |= before.scored if counted else set()
        return Removal(removed, frozenset(known))

    def _gone_since(self, look: Look, family: str, current: Cases) -> tuple[Cases, bool]:
        """Give the look's cases that are scored no more, and whether more of them were lost than chance explains."""

        def work_out() -> tuple[Cases, bool]:
            cases = self._observed_in(look, current)
            scored = self._cases_in(self._edition.content_hash)[family].scored
            gone = {case: seen for case, seen in cases.items() if case not in scored}
            lost, lost_and_gone = (sum(not seen.is_correct for seen in some.values()) for some in (cases, gone))
            return gone, at_least_among(lost_and_gone, len(gone), lost, len(cases)) <= SIGNIFICANCE

        key = ("gone", look, self._edition.content_hash, self._edition.key_hash, family)
        return cached(self._connection, "figures", key, work_out)

    def _observed_in(self, look: Look, current: Cases) -> Cases:
        if look.is_forgotten:
            return restored(forgotten.outcomes(self._connection, look.run_id, look.family), current)
        run, edition = runs.official(self._connection, look.run_id), editions.get(self._connection, look.edition_id)
        return observed_in(self._connection, run, edition, look.family).by_case()

    def _looks_at(self, family: str) -> list[Look]:
        if family not in self._looks_by_family:
            others = {(look.content_hash, look.family) for look in self._all_looks}
            same = {other for other in others if self._share_cases(family, *other)}
            self._looks_by_family[family] = [
                look for look in self._all_looks if (look.content_hash, look.family) in same
            ]
        return self._looks_by_family[family]

    def _share_cases(self, family: str, other_content: str, other_family: str) -> bool:
        def work_out() -> bool:
            ours = self._cases_in(self._edition.content_hash)[family].scored
            theirs = self._cases_in(other_content)[other_family].scored
            return are_same_cases(ours, theirs)

        key = ("same cases", self._edition.content_hash, family, other_content, other_family)
        return cached(self._connection, "overlaps", key, work_out)

    def _is_older(self, look: Look) -> bool:
        return look.edition_id < self._frozen_id and look.content_hash != self._edition.content_hash

    def _cases_in(self, content_hash: str) -> dict[str, Fingerprints]:
        if content_hash not in self._fingerprints:
            self._fingerprints[content_hash] = editions.fingerprints_in(self._connection, content_hash)
        return self._fingerprints[content_hash]

    @cached_property
    def _frozen_id(self) -> int:
        """A dated edition's cases were frozen with its base."""
        base = editions.named(self._connection, self._edition.base) if self._edition.base else None
        return (base or self._edition).id

    @cached_property
    def _has_alarms(self) -> bool:
        return bool(alarms.listed(self._connection))

    @cached_property
    def _all_looks(self) -> Sequence[Look]:
        return looks.listed(self._connection, dated_edition_id=self._edition.id)

    @cached_property
    def _exposures(self) -> tuple[list[looks.Exposure], list[looks.Exposure]]:
        return looks.exposures(self._connection, "trial"), looks.exposures(self._connection, "draft")

    @cached_property
    def _first_official_runs(self) -> Mapping[str, datetime]:
        return looks.first_official_runs(self._connection)
