"""A reply is stored before anything judges it."""

from dataclasses import replace

import pytest
from sqlalchemy import func, select

from db import tables
from families.kinds.registry import KINDS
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
        assert stored(lab) == (1, 0)
        raise error

    command, lab = ("run", "m", "--base-url", endpoint.url, "--edition", bench.edition()), bench.lab()
    with monkeypatch.context() as patch:
        patch.setitem(KINDS, "fields", replace(KINDS["fields"], judge=fail))
        finished = bench.run(*command)
    assert finished.status
    assert "AssertionError" not in finished.err
    assert stored(bench.lab()) == (1, 0)
    assert bench.json(*command)["results"][0]["score"] == 100
    assert len(endpoint.requests) == 3
