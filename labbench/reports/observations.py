"""Read a run's verdicts as observations. No reply is judged again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from db import editions, runs
from db.cache import cached
from db.runs import Run
from editions import Edition
from families import Family
from labbench.reports.evidence import Observation, as_one_case
from labbench.reports.groups import Grouping


class Observed(NamedTuple):
    grouping: Grouping
    verdicts: Sequence[Row[*tuple[Any, ...]]]
    answers: Sequence[Observation]
    """One for each verdict."""

    def by_case(self) -> dict[bytes, Observation]:
        """Give each distinct case that has a weight once, by its fingerprint."""
        answers = defaultdict(list)
        for verdict, answer in zip(self.verdicts, self.answers, strict=True):
            if verdict.case_id not in self.grouping.weightless:
                answers[self.grouping.fingerprints[verdict.case_id]].append(answer)
        return {case: as_one_case(copies) for case, copies in answers.items()}


def observed_in(connection: Connection, run: Run, edition: Edition, family: str) -> Observed:
    grouping = grouping_of(connection, edition, family)
    verdicts = runs.rated_verdicts(connection, run, edition.amendment, family, with_all_parts=grouping.has_lists)
    return Observed(grouping, verdicts, list(map(grouping.observe, verdicts)))


def family_of(connection: Connection, edition: Edition, name: str) -> Family:
    return next(family for family in editions.content(connection, edition).families if family.name == name)


def grouping_of(connection: Connection, edition: Edition, name: str) -> Grouping:
    key = (edition.content_hash, edition.key_hash, name)
    return cached(connection, "groupings", key, lambda: Grouping(family_of(connection, edition, name)))
