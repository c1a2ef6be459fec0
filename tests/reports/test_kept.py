"""A report's figures are kept in files, which never change what it says."""

import pytest

from labbench.reports import breakdown, kept
from tests.support.bench import wait_for
from tests.support.optional import long
from tests.support.tickets import result_on, routes, ticket_in, tickets


@pytest.fixture
def first(bench, endpoint):
    endpoint.script = routes(lambda request: ticket_in(request) % 6 > 0)
    return result_on(bench, endpoint, tickets(bench, 30))


@pytest.fixture
def decisions(monkeypatch):
    made, decide = [], breakdown.decide
    monkeypatch.setattr(breakdown, "decide", lambda evidence: made.append(evidence) or decide(evidence))
    return made


def again(bench):
    return bench.json("report", "tickets-1")["results"][0]


def test_a_later_process_reads_them(bench, first, decisions):
    assert (again(bench), decisions) == (first, [])


def test_other_code_works_them_out_anew(bench, first, decisions, monkeypatch):
    monkeypatch.setattr(kept, "_code_version", lambda: "another")
    assert (again(bench), len(decisions)) == (first, 1)


def test_a_damaged_file_is_replaced(bench, first, decisions):
    for file in (bench.home / "figures").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert (again(bench), again(bench), len(decisions)) == (first, first, 1)


def test_a_report_needs_no_folder_to_keep_them_in(bench, endpoint):
    bench.write("home/figures", "in the way")
    endpoint.script = routes()
    assert result_on(bench, endpoint, tickets(bench, 6)) == again(bench)


def test_they_are_private(bench, first):
    folder = bench.home / "figures"
    assert {file.stat().st_mode & 0o077 for file in (folder, *folder.iterdir())} == {0}


@long
def test_a_worker_prepares_them_when_it_ends_a_pass(bench, endpoint, decisions):
    bench.edition()
    with bench.serve() as service:
        service.wait(service.enqueue(bench.register("m", endpoint)))
        wait_for(lambda: sum(file.is_file() for file in bench.home.glob("figures/*")) == 2)
    assert (bench.json("report", "e")["results"][0]["score"], decisions) == (100, [])
