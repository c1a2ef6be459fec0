"""Remembered sums. The reader is one long-lived lab, as in the daemon, and every write comes from another."""

import pytest
from sqlalchemy import select

from db import editions, models, runs, tables, totals
from db.facts import Source
from db.runs import Slot
from labbench.base.tariff import Tariff
from labbench.reports.cases import RunCases
from labbench.reports.grid import case_grid
from labbench.reports.results import report
from tests.support.endpoint import adds, prompt_of, refuses, says
from tests.support.optional import long

OFFICIAL = tables.RUN_TABLES["official"]


@pytest.fixture
def reader(either_database, bench, endpoint):
    """Of its seven cases, the last has faulted."""
    endpoint.script = lambda request: refuses(400) if "Add 7" in prompt_of(request) else adds(request)
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(7), status=1)
    return bench.lab()


def seen(lab, tariff=None):
    with lab.db.read() as connection:
        edition = editions.named(connection, "e")
        cases = RunCases(connection, runs.named(connection, "official-1"))
        grid = list(case_grid(connection, edition, family=None, only="all"))
        return (
            report(connection, edition, tariff or Tariff()),
            cases.records(cases.assignments),
            cases.details("c1"),
            grid,
        )


def template(connection, table, **changes):
    row = connection.execute(select(table).order_by(table.c.id)).mappings().first()
    return {name: value for name, value in row.items() if name not in ("id", "created_at", *Slot._fields)} | changes


@long
def test_every_change_shows_at_once(reader, bench, endpoint):
    views = [seen(reader)]

    def result(tariff=None):
        views.append(seen(reader, tariff))
        assert views[-1] != views[-2]
        assert views[-1] == seen(bench.lab(), tariff)
        return next(iter(views[-1][0].results), None)

    assert views[0][0].results[0].scoring.outcomes["fault"] == 1
    endpoint.script = lambda _: says("no idea")
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", "e")
    finished = result()
    outcomes = finished.scoring.outcomes
    assert (outcomes["fault"], outcomes["correct"], finished.resources.prompt_tokens) == (0, 6, 140)
    assert finished.losses.lost.format == 1

    cases = bench.folder / "sums" / "cases.jsonl"
    cases.write_text(cases.read_text().replace("101", "999"))
    bench.json("edition", "amend", "e", "--family", cases.parent, "--reason", "A slip.", "--yes")
    assert result().scoring.outcomes["correct"] == 5

    with bench.lab().db.write() as connection:
        priced = Source(**dict.fromkeys(models.PRICE_KEYS, 1e6))
        models.state_prices(connection, models.with_hash(connection, finished.about.model_hash, "m", priced))
    assert result().costs.cost_per_correct == 7 * 25 / 5
    result(Tariff(0.3, "EUR"))

    with bench.lab().db.write() as connection:
        run = runs.named(connection, "official-1")
        runs.add_note(connection, run, tables.RESTARTED, "Again.", Slot("sums", "c1", 0), 0)
    assert result().resources.prompt_tokens == 120

    with bench.lab().db.write() as connection:
        runs.void(connection, run, "The cable was loose.")
    assert result() is None


def test_sums_follow_each_row_and_an_older_view_keeps_its_own(reader, bench):
    writer = bench.lab()
    for added in range(1, 10):
        with reader.db.read() as older:
            run, slot = runs.named(older, "official-1"), Slot("sums", f"more-{added}", 0)
            with writer.db.write() as connection:
                figures = {"completion_tokens": None if added == 5 else 5, "peak_memory_mib": 20 - added}
                runs.add_reply(connection, run, slot, template(connection, OFFICIAL.replies, **figures))
                runs.add_verdicts(connection, run, {slot: template(connection, OFFICIAL.verdicts)})
            with reader.db.read() as newer:
                for view, count in ((newer, 6 + added), (older, 5 + added)):
                    measured = runs.totals_of(view, run, 0)["sums"].measures
                    assert runs.totals_of(view, run, 0)["sums"].tally.points == count
                    assert measured.prompt_tokens == 20 * count
                    assert measured.completion_tokens == (5 * count if count < 11 else None)
                    assert measured.peak_memory_mib == (19 if count > 6 else None)


def test_the_totals_that_were_kept_up_equal_those_counted_afresh(reader):
    before = seen(reader)
    with reader.db.write() as connection:
        connection.execute(tables.verdict_totals.delete())
    assert seen(reader) != before
    with reader.db.write() as connection:
        totals.count_again(connection, "official", 1)
    assert seen(reader) == before


def test_the_grid_carries_on_from_any_place(bench, endpoint):
    endpoint.script = lambda request: "{}" if "Add 2" in prompt_of(request) else adds(request)
    families = (bench.sums(3, "a", repetitions=2), bench.sums(2, "b", needs=["vision"]), bench.sums(200, "c"))
    bench.json("edition", "freeze", "e", "--family", *families)
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", "e")
    with bench.lab().db.read() as connection:
        edition = editions.named(connection, "e")

        def rows(only, after):
            found = case_grid(connection, edition, family=None, only=only, after=after)
            return [(place, row.id, row.repetition) for place, row in found]

        lost = [(8 + n, f"c/c{n}", 0) for n in (*range(20, 30), 200)]
        assert rows("not_correct", 0) == [(2, "a/c2", 0), (5, "a/c2", 1), (10, "c/c2", 0), *lost]
        assert [place for place, *_ in rows("all", 0)] == [1, 2, 3, 4, 5, 6, *range(9, 209)]
        for after in (*range(12), 135, 136, 137, 208):
            assert rows("all", after) == [row for row in rows("all", 0) if row[0] > after]
