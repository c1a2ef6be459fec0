"""An official pass asks only what is new."""

import datetime
import time

import pytest

from db import editions
from tests.support.endpoint import as_json, says
from tests.support.optional import long
from tests.support.sums import answer, wrong_at
from tests.support.tickets import printed, result_on, routes, ticket, tickets

on_both = pytest.mark.usefixtures("either_database")


def sums(*numbers):
    return [{"id": f"c{n}", "prompt": f"Add {n} and 100.", "expected": {"sum": n + 100}} for n in numbers]


@long
@on_both
def test_twenty_added_cases_ask_twenty_and_one_edited_prompt_asks_one(bench, endpoint):
    endpoint.script = wrong_at(2, 25)
    assert result_on(bench, endpoint, bench.sums(10))["reused"] == 0
    grown = result_on(bench, endpoint, bench.sums(30))
    assert endpoint.prompts == [f"Add {n} and 100." for n in range(11, 31)]
    assert (grown["reused"], grown["outcomes"]["correct"], grown["outcomes"]["incorrect"]) == (10, 28, 2)
    assert f"10 of 30 cases were reused (10 from official-1 of {grown['date']})" in printed(bench, "report", "sums-2")

    cases = sums(*range(1, 31))
    cases[4]["prompt"] = "Add 5 and 100, please."
    edited = result_on(bench, endpoint, bench.family("sums", cases, max_output_tokens=64))
    assert endpoint.prompts == ["Add 5 and 100, please."]
    assert [(each["run"], each["cases"]) for each in edited["reused_from"]] == [("official-1", 9), ("official-2", 20)]


def test_progress_and_the_forecast_count_only_what_will_be_asked(bench, endpoint):
    def slowly(request):
        time.sleep(0.3)
        return answer(request)

    endpoint.script = answer
    result_on(bench, endpoint, bench.family("sums", sums(*range(2, 41))))
    endpoint.script = slowly
    grown = bench.family("sums", sums(*range(1, 41)))
    said = bench.run("run", "m", "--base-url", endpoint.url, "--family", grown).err
    assert "reusing earlier replies for 39 of 40 cases" in said
    assert "(cases to go: 1)" in said
    assert "at its speed so far" not in said


@on_both
def test_a_new_threshold_asks_nothing_and_is_owned_up_to(bench, endpoint):
    endpoint.script = wrong_at(1)
    assert result_on(bench, endpoint, bench.sums(4, threshold=80))["verdict"] == "does_not_meet"
    lowered = result_on(bench, endpoint, bench.sums(4, threshold=70))
    assert (endpoint.requests, lowered["reused"], lowered["verdict"]) == ([], 4, "meets")
    said = "The threshold was changed from 80 to 70 after the replies of official-1"
    assert said in " ".join(lowered["caveats"])
    assert said in printed(bench, "report", "sums-2")
    assert said in " ".join(result_on(bench, endpoint, bench.sums(5, threshold=70))["caveats"])


@on_both
def test_a_void_run_supplies_nothing_even_through_a_copy(bench, endpoint):
    result_on(bench, endpoint, bench.sums(3))
    result_on(bench, endpoint, bench.sums(4))
    bench.run("void", "official-1", "--reason", "the wrong card", status=0)
    assert "which has since been voided" in bench.run("report", "sums-2", status=1).out
    assert result_on(bench, endpoint, bench.sums(5))["reused"] == 1
    assert endpoint.prompts == [f"Add {n} and 100." for n in (1, 2, 3, 5)]


@on_both
def test_a_dated_edition_always_asks(bench, endpoint):
    result_on(bench, endpoint, bench.sums(3))
    with bench.lab().db.write() as connection:
        dated = editions.add_dated(connection, editions.named(connection, "sums-1"), datetime.date(2030, 1, 1))
    endpoint.requests.clear()
    (result,) = bench.json("run", "m", "--base-url", endpoint.url, "--edition", dated.name)["results"]
    assert (len(endpoint.requests), result["reused"]) == (3, 0)


def test_another_model_setting_instruction_or_budget_asks_again(bench, endpoint):
    result_on(bench, endpoint, bench.sums(2))
    warmer = bench.toml("m.toml", base_url=endpoint.url, served_name="m", temperature=0.5)
    assert result_on(bench, endpoint, bench.sums(3), model="other")["reused"] == 0
    assert result_on(bench, endpoint, bench.sums(3), model=warmer)["reused"] == 0
    assert result_on(bench, endpoint, bench.sums(3, instructions="Be careful."))["reused"] == 0
    assert result_on(bench, endpoint, bench.sums(3, max_output_tokens=65))["reused"] == 0


def test_an_endpoint_with_another_build_is_asked_again(bench, endpoint):
    for count, build, reused in ((2, "b1", 0), (3, "b1", 2), (4, "b2", 0)):
        llama_server(endpoint, 4096, build)
        assert result_on(bench, endpoint, bench.sums(count))["reused"] == reused


@long
def test_each_repetition_takes_over_its_own_reply(bench, endpoint):
    endpoint.script = lambda request: answer(request, right=len(endpoint.requests) <= 2)
    assert result_on(bench, endpoint, bench.sums(2, repetitions=2))["score"] == 50
    again = result_on(bench, endpoint, bench.sums(2, repetitions=2, threshold=60))
    assert (endpoint.requests, again["score"]) == ([], 50)


def local_pass(bench, model, name, count, **edition):
    families = [str(bench.sums(count))]
    bench.run("edition", "freeze", bench.toml(f"{name}.toml", name=name, families=families, **edition), status=0)
    before = len(model.prompts)
    (result,) = bench.json("run", model, "--edition", name)["results"]
    return result, model.prompts[before:]


@long
def test_another_engine_build_asks_again(bench, monkeypatch):
    model = bench.model()
    local_pass(bench, model, "a", 2)
    assert local_pass(bench, model, "b", 3)[1] == ["Add 3 and 100."]
    monkeypatch.setenv("SCRIPTED_BUILD", "2 (bbbbbbb)")
    (engine := bench.folder / "llama-server").write_text(engine.read_text() + "\n")
    assert len(local_pass(bench, model, "c", 4)[1]) == 4


def llama_server(endpoint, context, build="b1"):
    endpoint.routes["/props"] = as_json({"default_generation_settings": {"n_ctx": context}, "build_info": build})
    endpoint.routes["/v1/models"] = as_json({"data": [{"id": "m", "owned_by": "llamacpp"}]})


def test_a_reply_is_asked_again_where_the_context_mattered_and_unlike_speeds_are_not_pooled(bench, endpoint):
    def timed(ms):
        def script(request):
            read = 900 if "Add 2 " in request["messages"][-1]["content"] and ms == 100 else 20
            timings = {"prompt_n": read, "prompt_ms": 100, "predicted_n": 6, "predicted_ms": ms, "cache_n": 0}
            return says(answer(request), usage=(read, 6), timings=timings)

        return script

    llama_server(endpoint, 4096)
    endpoint.script = timed(100)
    fast = result_on(bench, endpoint, bench.sums(3))
    llama_server(endpoint, 512)
    endpoint.script = timed(1000)
    slow = result_on(bench, endpoint, bench.sums(4))
    assert (fast["context_tokens"], slow["context_tokens"]) == (4096, 512)
    assert (endpoint.prompts, slow["reused"]) == (["Add 2 and 100.", "Add 4 and 100."], 2)
    assert slow["generation_tokens_per_second"] == pytest.approx(fast["generation_tokens_per_second"] / 10)


def test_an_added_row_with_its_keys_in_another_order_changes_no_other_request(bench, endpoint):
    def row(number, *keys):
        expected = {"sum": number + 100, "parts": [dict.fromkeys(keys, number)]}
        expected = expected if keys[0] == "a" else dict(reversed(expected.items()))
        return {"id": f"c{number}", "prompt": f"Add {number} and 100.", "expected": expected}

    rows = [row(1, "a", "b"), row(2, "a", "b")]
    result_on(bench, endpoint, bench.family("f", rows))
    assert result_on(bench, endpoint, bench.family("f", [row(3, "b", "a"), *rows]))["reused"] == 2


@pytest.mark.parametrize("added", ["Ticket 9,Top_Up,7", "Ticket 9,top_up,7.25", "Ticket 9,change_pin,-3"])
def test_a_row_added_at_the_top_of_a_table_asks_one(bench, endpoint, added):
    header, rows = "prompt,expected.queue,expected.amount\n", "Ticket 1,top_up,5\nTicket 2,change_pin,6\n"
    result_on(bench, endpoint, bench.write("t.csv", header + rows), "--labels", "queue")
    result_on(bench, endpoint, bench.write("t.csv", f"{header}{added}\n{rows}"), "--labels", "queue")
    assert endpoint.prompts == ["Ticket 9"]


@long
@pytest.mark.parametrize("added", ["Ticket 9,lost_card,7", "Ticket 9,top_up,"])
def test_a_new_label_or_a_first_blank_changes_the_form_and_the_freeze_says_so(bench, endpoint, added):
    table = "prompt,expected.queue,expected.amount\nTicket 1,top_up,5\nTicket 2,change_pin,6\n"
    result_on(bench, endpoint, bench.write("t.csv", table), "--labels", "queue")
    endpoint.requests.clear()
    bench.write("t.csv", f"{table}{added}\n")
    said = bench.run("run", "m", "--base-url", endpoint.url, "--family", "t.csv", "--labels", "queue", status=0).err
    assert "so every case will be asked again" in " ".join(said.split())
    assert len(endpoint.requests) == 3


@on_both
def test_compare_takes_the_cases_that_two_editions_share_and_names_the_others(bench, endpoint):
    endpoint.script = wrong_at(1, 2, 4)
    result_on(bench, endpoint, bench.family("sums", sums(1, 2, 3, 4, 5)))
    endpoint.script = wrong_at(3, 6)
    renumbered = [case | {"id": f"n{place}"} for place, case in enumerate(sums(6, 3, 2, 1, 5))]
    renumbered[4]["expected"] = {"sum": 0}
    result_on(bench, endpoint, bench.family("sums", renumbered), model="other")
    found = bench.json("compare", "official-1", "official-2")
    assert (found["cases"], found["corrected"], found["broken"]) == (3, ["n2", "n3"], ["n1"])
    assert found["cases_left_out"] == {"official-1": ["c4", "c5"], "official-2": ["n0", "n4"]}
    (family,) = found["families"]
    assert (family["score_before"], family["score_after"]) == pytest.approx((100 / 3, 200 / 3))
    assert "Left out of official-1: c4, c5" in printed(bench, "compare", "official-1", "official-2")


@long
def test_compare_still_pairs_cases_after_a_new_label_tag_or_instruction(bench, endpoint):
    endpoint.script = routes()
    labels = [ticket(n)["expected"] for n in range(4)]
    result_on(bench, endpoint, tickets(bench, 3, labels=labels[:3]))
    tagged = [ticket(n, tags=["new"]) for n in range(4)]
    result_on(bench, endpoint, bench.family("tickets", tagged, labels=labels, instructions="Sort it."))
    assert bench.json("compare", "official-1", "official-2")["cases"] == 3
