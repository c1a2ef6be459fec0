"""Report how many people a model serves, from the same cases sent by 1, 2, 5... users at once."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run, Slot
from judges import Outcome
from labbench.reports.costs import ratio
from labbench.runs.run_kinds import Capacity, variation_of


class Level(BaseModel):
    users: int
    run: str
    context_tokens: int | None
    """For each of them, within the memory budget."""
    median_seconds: float | None
    p95_seconds: float | None
    items_per_hour: float | None
    """Null if any prompt did not fit, since a refusal takes no time."""
    warm_up_seconds: float | None
    """For all users to read the instructions once, which is in no other figure. Null if there was no warm-up."""
    out_of_context: int
    answers_changed: int
    """Replies that differ from the official run's, and below, those that went between right and wrong."""
    verdicts_changed: int


class CapacityReport(BaseModel):
    against: str
    model: str
    cases: int
    levels: list[Level]


def capacity_report(connection: Connection, run: Run) -> CapacityReport | None:
    """Report the run with the complete runs of the other numbers of users, on the same cases."""
    if not isinstance(own := variation_of(run), Capacity):
        return None
    levels = [
        _level(connection, probed, other)
        for probed in runs.listed(connection, "probe", edition_id=run.edition_id)
        if probed.void_reason is None and isinstance(other := variation_of(probed), Capacity)
        if (other.official_run_id, other.cases) == (own.official_run_id, own.cases)
    ]
    return CapacityReport(
        against=f"official-{own.official_run_id}",
        model=run.model_name,
        cases=sum(map(len, own.cases.values())),
        levels=sorted(filter(None, levels), key=lambda level: level.users),
    )


def _level(connection: Connection, run: Run, probe: Capacity) -> Level | None:
    amendment, official = editions.get(connection, run.edition_id).amendment, runs.official_of(connection, run)
    ours, theirs = (runs.verdicts(connection, side, amendment) for side in (run, official))
    if len(ours) < sum(map(len, probe.cases.values())):
        return None
    replies = [reply for family in probe.cases for reply in runs.reply_figures(connection, run, family)]
    waits = Counter[Slot]()
    for reply in replies:
        if not reply.out_of_context:
            waits[Slot(reply.family, reply.case_id, 0)] += reply.wall_seconds
    ranked, refused = sorted(waits.values()), sum(row.outcome == Outcome.OUT_OF_CONTEXT for row in ours.values())
    busy = seconds_covered(
        (reply.reported["ended_at"] - reply.wall_seconds, reply.reported["ended_at"]) for reply in replies
    )
    warm_ups = {reply.family: reply.reported.get("warm_up_seconds") for reply in replies}.values()
    return Level(
        users=probe.users,
        run=run.name,
        context_tokens=run.context_tokens,
        median_seconds=ratio(statistics.median(ranked), 1) if ranked else None,
        p95_seconds=ratio(ranked[math.ceil(0.95 * len(ranked)) - 1], 1) if ranked else None,
        items_per_hour=None if refused else ratio(3600 * len(ours), busy),
        warm_up_seconds=None if None in warm_ups else ratio(sum(warm_ups), 1),
        out_of_context=refused,
        answers_changed=sum(len(set(ids)) for ids in runs.replies_that_differ(connection, run, official).values()),
        verdicts_changed=sum(
            (row.outcome == "correct") != (theirs[slot].outcome == "correct") for slot, row in ours.items()
        ),
    )


def seconds_covered(spans: Iterable[tuple[float, float]]) -> float:
    """Count the seconds in which any request was under way. A pause before a resume is none of the server's."""
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans):
        total, reached = total + max(0.0, end - max(start, reached)), max(reached, end)
    return total
