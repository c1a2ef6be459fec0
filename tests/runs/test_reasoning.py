"""Whether a model reasons, what its budget costs it, and the date that its template prints."""

from itertools import pairwise
from pathlib import Path

import pytest

from labbench.engines.dialects import BUDGET_MESSAGE
from tests.support.bench import wait_for
from tests.support.endpoint import adds, as_json, prompt_of, refuses, says
from tests.support.optional import long

DATED = """Today: {{ strftime_now("%d %B %Y") }}, {{ date_string }}"""


def as_llama_cpp(endpoint, template=""):
    endpoint.routes["/v1/models"] = as_json({"data": [{"id": "m", "owned_by": "llamacpp"}]})
    endpoint.routes["/props"] = as_json({"chat_template": template})


@pytest.mark.parametrize(
    ("script", "stated", "budget"),
    [
        ({"template": "<think> enable_thinking"}, {}, 0),
        ({"reasons": True}, {}, 4096),
        ({"reasons": True}, {"reasoning": "off"}, 4096),
        ({}, {"reasoning": "off"}, 0),
    ],
)
def test_the_models_own_reply_decides_whether_it_gets_a_budget(bench, script, stated, budget):
    model = bench.model(**script)
    finished = bench.run("run", bench.toml("s.toml", weights=model, **stated), "--family", bench.sums(2), status=0)
    assert [entry["body"]["max_tokens"] for entry in model.log("prompt")] == [64 + budget] * 2
    assert len(model.log("probe")) == 1
    assert ("although it is told not to" in finished.err) == bool(stated and budget)


@pytest.mark.parametrize(
    "reply", [says("", "length", reasoning="So"), says("<think>So", "length"), says("", "length")], ids=range(3)
)
def test_any_endpoint_is_asked_too_and_a_resumed_pass_keeps_its_budget(bench, endpoint, reply):
    endpoint.probe_script = lambda _: reply
    endpoint.script = lambda request: refuses(400) if "Add 2 " in prompt_of(request) else adds(request)
    command = ("run", "m", "--base-url", endpoint.url, "--family", bench.sums(2))
    bench.run(*command, status=1)
    endpoint.script, endpoint.probe_script = adds, lambda _: "13"
    assert bench.json(*command)["results"][0]["run"] == "official-1"
    assert {request["max_tokens"] for request in endpoint.requests} == {64 + 4096}


def test_cases_lost_after_reasoning_was_cut_short_are_the_budgets(bench, endpoint):
    cut = "The first number is" + BUDGET_MESSAGE
    replies = {
        "1": says('{"sum": 101}', reasoning=cut),
        "2": says('{"sum": 7}', reasoning=cut),
        "3": says("so then we add", reasoning=cut),
        "4": says("", "length", reasoning="On and on"),
        "5": says('{"sum": 7}', reasoning="Easy."),
    }
    as_llama_cpp(endpoint)
    endpoint.script = lambda request: replies[prompt_of(request).split()[1]]
    settings = bench.toml("s.toml", base_url=endpoint.url, served_name="m", reasoning_budget=3000)
    (result,) = bench.json("run", settings, "--family", bench.sums(5))["results"]
    assert result["lost"] == {"content": 1, "format": 0, "output_budget": 0, "context": 0, "reasoning_budget": 3}
    assert (result["flags"], result["next_diagnostic"]) == (["reasoning_cut"], "reasoning_budget=6000")
    assert endpoint.requests[0]["reasoning_budget_message"] == BUDGET_MESSAGE


def test_a_local_engine_gets_the_closing_message_checkpoints_and_a_template_with_a_fixed_date(bench):
    model = bench.model(template=DATED, reasons=True)
    bench.json("run", model, "--family", bench.sums(1))
    flags = dict(pairwise(model.log("started")[-1]["started"]))
    assert (flags["--reasoning-budget-message"], flags["--ctx-checkpoints"]) == (BUDGET_MESSAGE, "4")
    assert Path(flags["--chat-template-file"]).read_text() == (
        """{% set date_string = "01 Jul 2026" %}Today: {{ "01 July 2026" }}, {{ date_string }}"""
    )
    assert bench.json("show", "official-1")["applied"]["template_date"] == "2026-07-01"


def test_an_endpoints_date_cannot_be_pinned_and_is_recorded(bench, endpoint):
    as_llama_cpp(endpoint, DATED)
    bench.json("run", "m", "--base-url", endpoint.url, "--family", bench.sums(1))
    assert bench.json("show", "official-1")["applied"]["template_date"] == "today"


@long
def test_a_pass_that_began_with_no_closing_message_and_no_pinned_date_ends_so(bench):
    model = bench.model(template=DATED, reasons=True, hang_on="Add 2 ")
    model.hang()
    process = bench.spawn("run", model, "--family", bench.sums(2))
    wait_for(lambda: len(model.prompts) == 2)
    process.terminate()
    process.wait()
    model.hang(False)
    with bench.lab().db.write() as connection:
        connection.exec_driver_sql("DROP TRIGGER official_runs_no_update")
        keys = "'$.template_date', '$.reasoning_budget_message', '$.request.reasoning_budget_message'"
        connection.exec_driver_sql(f"UPDATE official_runs SET applied = json_remove(applied, {keys})")
    assert bench.json("run", model, "--family", "sums")["results"][0]["run"] == "official-1"
    assert not {"--chat-template-file", "--reasoning-budget-message"} & set(model.log("started")[-1]["started"])
