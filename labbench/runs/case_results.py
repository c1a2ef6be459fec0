"""Read a run's stored verdicts and costs, as a race needs them."""

from sqlalchemy import Connection

from db import editions, jobs, runs
from db.runs import Run, Slot
from judges import Outcome
from labbench.base.hashes import digest
from labbench.runs.racing import CaseResult, Race

_TOKENS_READ_PER_TOKEN_WRITTEN = 10  # in the same time, roughly, on any device


def case_results(connection: Connection, run: Run) -> dict[Slot, CaseResult]:
    """Read the judged cases, in an order that has nothing to do with the table's. The cost is in tokens written."""
    verdicts = runs.verdicts(connection, run, editions.get(connection, run.edition_id).amendment)
    costs = dict.fromkeys(verdicts, 0.0)
    for family in {slot.family for slot in verdicts}:
        for reply in runs.reply_figures(connection, run, family):
            slot = Slot(reply.family, reply.case_id, reply.repetition)
            if slot in costs:
                read = reply.prompt_tokens if reply.read_tokens is None else reply.read_tokens
                costs[slot] += (reply.completion_tokens or 0) + (read or 0) / _TOKENS_READ_PER_TOKEN_WRITTEN
    shuffled = sorted(costs, key=digest)
    return {slot: CaseResult(verdicts[slot].outcome == Outcome.CORRECT, costs[slot]) for slot in shuffled}


def race_against(connection: Connection, job_id: int) -> Race[Slot]:
    rival = runs.named(connection, jobs.one(connection, job_id).run_name or "")
    assert rival
    return Race(case_results(connection, rival))
