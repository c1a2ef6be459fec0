"""A complete family's result case by case: how many of its lost cases are near misses."""

from pydantic import BaseModel
from sqlalchemy import Connection

from db import runs
from db.cache import cached
from db.runs import Run
from editions import Edition


class Breakdown(BaseModel):
    near_misses: int | None = None
    """Lost cases that a person might accept."""


def breakdown_of(connection: Connection, run: Run, edition: Edition, family: str) -> Breakdown:
    def work_out() -> Breakdown:
        details = runs.details(connection, run, edition.amendment, family)
        return Breakdown(near_misses=sum("near_miss" in each for each in details))

    # A complete family's verdicts change only with an amendment.
    return cached(connection, "figures", ("breakdown", run.name, run.created_at, edition.amendment, family), work_out)
