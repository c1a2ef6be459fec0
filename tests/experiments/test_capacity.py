"""`labbench probe capacity`: the same cases from several users at once."""

import threading

import pytest

from labbench.reports.capacity import seconds_covered
from tests.support.optional import long
from tests.support.sums import answer, number_in
from tests.support.tickets import printed, result_on


def test_so_many_users_ask_at_once_and_changed_answers_are_counted(bench, either_database, endpoint):
    result_on(bench, endpoint, bench.sums(12))
    official, together = bench.json("report", "sums-1"), threading.Barrier(3, timeout=60)

    def script(request):
        if len(endpoint.requests) <= 12:
            return answer(request)
        together.wait()
        return answer(request, right=number_in(request) != 1) + " " * (number_in(request) == 2)

    endpoint.requests.clear()
    endpoint.script = script
    found = bench.json("probe", "capacity", "official-1", "--users", "3,1")
    assert [(each["users"], each["answers_changed"], each["verdicts_changed"]) for each in found["levels"]] == [
        (1, 0, 0),
        (3, 2, 1),
    ]
    assert all(0 < each["median_seconds"] <= each["p95_seconds"] and each["items_per_hour"] for each in found["levels"])
    assert sorted(endpoint.prompts[:12]) == sorted(endpoint.prompts[12:])
    assert bench.json("report", "sums-1") == official
    assert "Items an hour" in printed(bench, "show", "probe-2")


def test_each_user_reads_each_familys_instructions_before_the_timing_begins(bench, endpoint):
    families = [bench.sums(3, name, instructions=f"Rules of {name}.") for name in "ab"]
    bench.run("run", "m", "--base-url", endpoint.url, "--family", *families, status=0)
    seen, together = [], threading.Barrier(2, timeout=60)

    def warming(request):
        if request["messages"][0]["role"] == "system":
            together.wait()
            seen.append(f"warm {request['messages'][0]['content'][9]}")
        return "13"

    def asking(request):
        seen.append(request["messages"][0]["content"][9])
        return answer(request)

    endpoint.probe_script, endpoint.script = warming, asking
    (level,) = bench.json("probe", "capacity", "official-1", "--users", "2")["levels"]
    assert seen == ["warm a", "warm a", *"aaa", "warm b", "warm b", *"bbb"]
    assert level["warm_up_seconds"] > 0


@long
def test_a_local_engine_gets_a_slot_for_each_user(bench):
    model = bench.model()
    bench.run("run", model, "--edition", bench.edition(8), status=0)
    model.rescript(props={"total_slots": 2, "default_generation_settings": {"n_ctx": 1024}})
    (level,) = bench.json("probe", "capacity", "official-1", "--users", "2")["levels"]
    flags = model.log("started")[-1]["started"]
    assert flags[flags.index("--parallel") + 1] == "2"
    assert (int(flags[flags.index("--ctx-size") + 1]), level["answers_changed"]) == (2 * level["context_tokens"], 0)


def test_time_counts_once_however_many_requests_share_it():
    assert seconds_covered([(0, 4), (1, 2), (3, 5), (100, 101)]) == 6


@pytest.mark.parametrize(("users", "said"), [("0", "from 1 to"), ("two", "from 1 to"), ("1,5", "too few for 5 users")])
def test_impossible_numbers_of_users_are_refused(bench, endpoint, users, said):
    result_on(bench, endpoint, bench.sums(3))
    assert said in bench.error("probe", "capacity", "official-1", "--users", users)
