"""Read a run's stored verdicts and costs, as a race needs them."""

from collections.abc import Iterable

from sqlalchemy import Connection

from db import editions, jobs, runs
from db.runs import Run, Slot
from judges import Outcome
from labbench.base.hashes import digest
from labbench.runs.racing import CaseResult

_TOKENS_READ_PER_TOKEN_WRITTEN = 10  # in the same time, roughly, on any device


def case_results(connection: Connection, run: Run) -> dict[Slot, CaseResult]:
    """Read the judged cases, in an order that has nothing to do with the table's. The cost is in tokens written."""
    verdicts = runs.verdicts(connection, run, editions.get(connection, run.edition_id).amendment)
    costs, seconds = dict.fromkeys(verdicts, 0.0), dict.fromkeys(verdicts, 0.0)
    asked = set()
    for family in {slot.family for slot in verdicts}:
        for reply in runs.reply_figures(connection, run, family):
            slot = Slot(reply.family, reply.case_id, reply.repetition)
            if slot in costs:
                read = reply.prompt_tokens if reply.read_tokens is None else reply.read_tokens
                costs[slot] += (reply.completion_tokens or 0) + (read or 0) / _TOKENS_READ_PER_TOKEN_WRITTEN
                seconds[slot] += reply.wall_seconds
                if reply.reused_from is None:
                    asked.add(slot)
    return {
        slot: CaseResult(verdicts[slot].outcome == Outcome.CORRECT, costs[slot], seconds[slot], slot not in asked)
        for slot in shuffled(verdicts)
    }


def shuffled(slots: Iterable[Slot]) -> list[Slot]:
    return sorted(slots, key=digest)


def results_of_job(connection: Connection, job_id: int) -> dict[Slot, CaseResult]:
    run = runs.named(connection, jobs.one(connection, job_id).run_name or "")
    assert run
    return case_results(connection, run)
