"""End a trial early: when it cannot win its race, or its time is up."""

import time
from collections.abc import Iterable

from sqlalchemy import Connection

from db.runs import Run
from labbench.runs.attempts import Assignment
from labbench.runs.case_results import case_results, results_of_job, shuffled
from labbench.runs.clock import Clock
from labbench.runs.racing import Race
from labbench.runs.variation import Variation


class Referee:
    def __init__(self, connection: Connection, variation: Variation, earlier: Run | None, clock: Clock | None) -> None:
        rival = variation.rival_job_id
        self._race = variation.race_against(results_of_job(connection, rival)) if rival else None
        self._clock = clock
        before = case_results(connection, earlier).values() if earlier and clock else ()
        self._started = time.monotonic() - sum(result.seconds for result in before if not result.is_reused)

    @property
    def is_watching(self) -> bool:
        return self._race is not None or self._clock is not None

    def in_order(self, assignments: Iterable[Assignment]) -> list[Assignment]:
        if not self.is_watching:
            return list(assignments)
        by_slot = {assignment.slot: assignment for assignment in assignments}
        first = self._race.order() if self._race else []
        # A change of settings is judged on its rival's cases alone. Another model may take the lead, and need all.
        rest = [] if isinstance(self._race, Race) else shuffled(by_slot)
        return [by_slot[slot] for slot in dict.fromkeys([*first, *rest]) if slot in by_slot]

    def ends(self, connection: Connection, run: Run) -> bool:
        results = case_results(connection, run)
        if self._clock and self._clock.is_up(time.monotonic() - self._started, list(results.values())):
            return True
        return self._race is not None and self._race.is_hopeless(results)
