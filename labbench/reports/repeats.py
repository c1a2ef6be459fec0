"""Find the dated repeats that bear on a result, also through reused replies and after a forgetting."""

import datetime
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, forgotten, models, reuse, runs
from db.forgotten import ForgottenRepeats, RunFamily
from db.runs import Run
from editions import Edition
from labbench.reports.breakdown import Subject, findings_of
from labbench.reports.caveats import why_no_advice
from labbench.reports.decision import RANKS, Decision, Withdrawal
from labbench.reports.history import Records
from labbench.reports.pairing import family_changes
from labbench.reports.scores import Scoring, scoring_of
from labbench.reports.shortfalls import Shortfall
from labbench.reports.withdrawal import held_to, is_lower


class Night(BaseModel):
    """This is what a dated repeat earned, beside the run that it repeats. It quotes no case, and no label."""

    decision: Decision
    asked: int
    wrong: int
    is_elsewhere: bool
    """Whether it was made on another machine than that run."""
    has_drifted: bool
    """Whether it earned less than that run, or was detectably worse."""
    withdrawal: Withdrawal
    """What a result that it lowers is told."""

    @property
    def date(self) -> datetime.date:
        return self.withdrawal.date


class _Measured(NamedTuple):
    """This is what one family's replies in one run earn, whatever came later."""

    run: Run
    edition: Edition
    scoring: Scoring
    decision: Decision


class Repeats:
    """What it reads is kept, so it serves one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._by_base: dict[str, list[editions.Repeat]] = {}
        self._records: dict[int, Records] = {}
        self._origins: dict[RunFamily, Sequence[RunFamily]] = {}

    def standing(self, run: Run, family: str, earned: Decision, *, has_reused: bool) -> tuple[Decision, Night | None]:
        """Give the decision that stands, and the repeat that lowered it."""
        if earned.advice is None or run.void_reason is not None:
            return earned, None
        nights = self.latest(run, family)
        if has_reused and not nights:
            nights = list(self._of_reused_replies(run, family))
        if not nights:
            return earned, None
        night = max(nights, key=lambda night: (RANKS[night.decision.advice], -night.decision.automatic_share))
        decision = held_to(earned, night.decision)
        if not is_lower(night.decision, earned):
            return decision, None
        decision.shortfall = Shortfall(reason="drifted", cases=night.asked, wrong=night.wrong)
        decision.withdrawn = night.withdrawal.model_copy(
            update={"earned_advice": earned.advice, "earned_share": earned.automatic_share}
        )
        return decision, night

    def latest(self, run: Run, family: str) -> list[Night]:
        """Give the latest repeat with advice, and if that was made elsewhere, also the latest on the run's machine."""
        nights = [*self._stored_nights(run, family), *self._forgotten_nights(RunFamily(run.id, family))]
        nights.sort(key=lambda night: night.date, reverse=True)
        if nights and nights[0].is_elsewhere:
            return [nights[0], *[night for night in nights if not night.is_elsewhere][:1]]
        return nights[:1]

    def sources(self, result: RunFamily) -> set[RunFamily]:
        """Give the results whose replies it reused, and those whose replies they reused."""
        sources, waiting = set[RunFamily](), [result]
        while waiting:
            new = set(self._origins_of(waiting.pop())) - sources
            sources |= new
            waiting += new
        return sources

    def _stored_nights(self, run: Run, family: str) -> Iterator[Night]:
        """Go back as far as the latest repeat with advice on the run's own machine."""
        edition, has_latest = editions.get(self._connection, run.edition_id), False
        listed = self._listed(edition, run.model_hash)
        # A machine with a pass of its own answers for its own repeats.
        others = {repeat.machine_id for repeat in listed if repeat.date is None} - {run.machine_id}
        for repeat in listed:
            is_later = repeat.date is not None and repeat.date > (edition.date or datetime.date.min)
            is_ours = repeat.machine_id == run.machine_id
            if not is_later or repeat.machine_id in others or (has_latest and not is_ours):
                continue
            if night := self._night(run, runs.official(self._connection, repeat.run_id), family):
                yield night
                if is_ours:
                    return
                has_latest = True

    def _of_reused_replies(self, run: Run, family: str) -> Iterator[Night]:
        """Reused replies are as old as their source, so a new edition does not escape the drift of an old one.

        Several editions may have a source's replies, and the one that was repeated last speaks for them.
        """
        repeated = self._repeated_runs(run)
        if not (repeated or self._forgotten):
            return
        sources = self.sources(RunFamily(run.id, family))
        results = [
            RunFamily(other.id, listing.terms.name)
            for other in repeated.values()
            for listing in editions.listings(self._connection, editions.get(self._connection, other.edition_id))
        ]
        holders: list[tuple[set[RunFamily], list[Night]]] = []
        for result in dict.fromkeys([*results, *self._forgotten]):
            if shared := sources & {result, *self.sources(result)}:
                other = repeated.get(result.run_id)
                nights = self.latest(other, result.family) if other else self._forgotten_nights(result)
                if nights:
                    holders.append((shared, nights))
        for source in sorted(sources):
            of_source = [nights for shared, nights in holders if source in shared]
            last = max((nights[0].date for nights in of_source), default=None)
            for nights in of_source:
                if nights[0].date == last:
                    yield from (night for night in nights if night.has_drifted)

    def _repeated_runs(self, run: Run) -> dict[int, Run]:
        """Give the model's other runs on the same machine that have a dated repeat, by their ids."""
        repeated = {}
        for other in reuse.standing_runs(self._connection, run.model_hash, run.machine_id):
            listed = self._listed(editions.get(self._connection, other.edition_id), run.model_hash)
            if other.id != run.id and any(repeat.date for repeat in listed):
                repeated[other.id] = other
        return repeated

    def _night(self, run: Run, repeat: Run, family: str) -> Night | None:
        """Give None unless both have advice."""
        before, night = self._measured(run, family), self._measured(repeat, family)
        if before.decision.advice is None or night.decision.advice is None:
            return None
        assert night.edition.date
        assert night.scoring.score is not None
        changes = family_changes(self._connection, run, repeat, night.edition, family)
        is_worse = changes.conclusion == "breaks more than it corrects"
        return Night(
            decision=night.decision.model_copy(update={"shortfall": None, "remedy": None}),
            asked=night.scoring.asked,
            wrong=night.scoring.wrong,
            is_elsewhere=repeat.machine_id != run.machine_id,
            has_drifted=is_worse or is_lower(night.decision, before.decision),
            withdrawal=Withdrawal(
                earned_advice=before.decision.advice,
                earned_share=before.decision.automatic_share,
                run=repeat.name,
                edition=night.edition.name,
                family=family,
                date=night.edition.date,
                score=night.scoring.score,
                base=before.edition.base or before.edition.name,
                against=run.name,
                broken=changes.broken,
                corrected=changes.corrected,
                is_beyond_chance=is_worse,
            ),
        )

    def _measured(self, run: Run, family: str) -> _Measured:
        connection, edition = self._connection, editions.get(self._connection, run.edition_id)
        listing = editions.listing_of(connection, edition, family)
        subject = Subject(run, edition, listing, runs.totals_of(connection, run, edition.amendment)[family])
        scoring = scoring_of(listing, subject.totals.tally, run)
        if scoring.score is None:
            return _Measured(run, edition, scoring, Decision())
        records = self.records_of(edition)
        past = records.past_of(run, listing.terms, models.weights_hashes(connection, [run.model_hash])[run.model_hash])
        findings = findings_of(connection, subject, records, past, why_no_advice(connection, subject))
        return _Measured(run, edition, scoring, findings.decision)

    def records_of(self, edition: Edition) -> Records:
        if edition.id not in self._records:
            self._records[edition.id] = Records(self._connection, edition)
        return self._records[edition.id]

    def _listed(self, edition: Edition, model_hash: str) -> list[editions.Repeat]:
        base = edition.base or edition.name
        if base not in self._by_base:
            self._by_base[base] = editions.repeats_of(self._connection, base)
        return [repeat for repeat in self._by_base[base] if repeat.model_hash == model_hash]

    def _origins_of(self, result: RunFamily) -> Sequence[RunFamily]:
        if result not in self._origins:
            if run := runs.named(self._connection, f"official-{result.run_id}"):
                origins = reuse.origins(self._connection, run, result.family)
                self._origins[result] = [RunFamily(origin.run_id, origin.family) for origin in origins]
            else:
                self._origins[result] = self._forgotten[result].sources if result in self._forgotten else []
        return self._origins[result]

    def _forgotten_nights(self, result: RunFamily) -> list[Night]:
        record = self._forgotten.get(result)
        return [Night.model_validate(night) for night in record.nights] if record else []

    @cached_property
    def _forgotten(self) -> dict[RunFamily, ForgottenRepeats]:
        return forgotten.repeats(self._connection)


def repeats_without_content(connection: Connection, going: Collection[Edition]) -> dict[RunFamily, ForgottenRepeats]:
    """Give what must stay of these editions, so that forgetting them brings back no advice that drift has taken."""
    repeats, names, records = Repeats(connection), {edition.name for edition in going}, {}
    for name in sorted({edition.base or edition.name for edition in going}):
        base = editions.named(connection, name)
        assert base
        for run in runs.listed(connection, "official", edition_id=base.id):
            for listing in editions.listings(connection, base):
                result = RunFamily(run.id, listing.terms.name)
                nights = [] if run.void_reason is not None else repeats.latest(run, result.family)
                for night in nights:
                    night.withdrawal.is_forgotten |= night.withdrawal.edition in names
                gone = [night.model_dump(mode="json") for night in nights if night.withdrawal.is_forgotten]
                sources = sorted(repeats.sources(result))
                if gone or (sources and name in names):
                    records[result] = ForgottenRepeats(sources, gone)
    return records
