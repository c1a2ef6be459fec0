"""A reply shares its commit with its verdict, and never depends on it."""

import pytest
from sqlalchemy import func, select

from db import tables
from tests.support.endpoint import adds

OFFICIAL = tables.RUN_TABLES["official"]


def stored(lab):
    with lab.db.read() as connection:
        return tuple(connection.scalar(select(func.count(each.c.id))) for each in (OFFICIAL.replies, OFFICIAL.verdicts))


def test_a_reply_and_its_verdict_are_stored_before_the_next_case_is_asked(either_database, bench, endpoint):
    edition, lab, seen = bench.edition(), bench.lab(), []
    endpoint.script = lambda request: seen.append(stored(lab)) or adds(request)
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", edition)
    assert seen == [(0, 0), (1, 1), (2, 2)]


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_judge_that_fails_does_not_cost_the_reply(bench, endpoint, monkeypatch, error):
    def fail(*_):
        raise error

    command = ("run", "m", "--base-url", endpoint.url, "--edition", bench.edition())
    with monkeypatch.context() as patch:
        patch.setattr("labbench.runs.asking.judge_attempts", fail)
        assert bench.run(*command).status
    assert stored(bench.lab()) == (1, 0)
    assert bench.json(*command)["results"][0]["score"] == 100
    assert len(endpoint.requests) == 3
