"""What is deployed, or copied from `show`, is what was measured."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.bench import answers_at, free_port, wait_for
from tests.support.optional import long
from tests.support.tickets import LABELS, label_of, result_on, says_with, ticket, ticket_in, tickets


def client(*arguments, **options):
    command = [sys.executable, "-I", "-S", "recipe/client.py", *arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout)


@pytest.fixture
def tuned(bench, endpoint):
    """A model with every setting that goes into a request. It is unsure of every tenth ticket, and wrong there."""

    def script(request):
        number = ticket_in(request)
        return says_with(0.4, "no idea") if number % 10 == 0 else says_with(0.99 - number / 1e3, label_of(number))

    endpoint.script = script
    settings = {"system_prompt": "You work at a bank.", "temperature": 0.3, "constrain_output": True}
    examples = {"tickets": [{"prompt": "Where is my new card?", "answer": "card_arrival"}]}
    return bench.toml("m.toml", base_url=endpoint.url, served_name="served", examples=examples, **settings)


def test_the_client_sends_the_runs_request_and_applies_its_gate(bench, endpoint, tuned):
    result = result_on(bench, endpoint, tickets(bench, 40, labels=LABELS, delegate_at=85), model=tuned)
    measured = list(endpoint.requests)
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    assert json.loads(Path("recipe/gate.json").read_text()) == result["gate"]
    assert client(ticket(1)["prompt"]) == {
        "answer": "change_pin",
        "confidence": pytest.approx(0.989),
        "automatic": True,
    }
    assert endpoint.requests[-1] == measured[1]
    assert client(input=ticket(10)["prompt"])["automatic"] is False
    assert endpoint.requests[-1] == measured[10]
    endpoint.script = lambda _: says_with(0.999, "4")
    assert client("Hello there.")["automatic"] is False
    assert "client.py" in Path("recipe/README.md").read_text()
    assert not Path("recipe/serve.sh").exists()


def test_the_client_takes_a_label_out_of_the_envelope_that_openai_needs(bench, endpoint):
    endpoint.script = lambda request: says_with(0.9, json.dumps({"answer": label_of(ticket_in(request))}))
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", server="openai", constrain_output=True)
    result_on(bench, endpoint, tickets(bench, 30, labels=LABELS, delegate_at=80), model=model)
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    assert client(ticket(1)["prompt"]) == {"answer": label_of(1), "confidence": pytest.approx(0.9), "automatic": True}


def test_show_gives_the_bodies_that_were_sent_also_for_a_reused_reply(bench, either_database, endpoint, tuned):
    result_on(bench, endpoint, tickets(bench, 2, labels=LABELS), model=tuned)
    sent = endpoint.requests[1]
    result_on(bench, endpoint, tickets(bench, 3, labels=LABELS), model=tuned)
    for run in ("official-1", "official-2"):
        assert [case["requests"] for case in bench.json("show", run, "t1")["cases"]] == [[sent]]
    said = bench.run("show", "official-1", "t1", status=0).out
    assert "You work at a bank." in said
    assert "Where is my new card?" in said


def test_one_of_several_families_must_be_chosen(bench, endpoint):
    endpoint.script = lambda _: "top_up"
    result_on(bench, endpoint, bench.sums(), "--family", tickets(bench, 2))
    assert "sums, tickets. Choose one: --family NAME" in bench.error("recipe", "official-1", "--out", "recipe")
    bench.run("recipe", "official-1", "--out", "recipe", "--family", "tickets", status=0)
    assert "Route the ticket." in Path("recipe/request.json").read_text()
    found = client(ticket(0)["prompt"])
    assert "advice" in found.pop("why")
    assert found == {"answer": "top_up", "confidence": None, "automatic": False}


@long
def test_the_launch_command_serves_the_client(bench):
    model = bench.model()
    bench.run("run", model, "--edition", bench.edition(), status=0)
    measured = model.log("body")[0]["body"]
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    port = free_port()
    bench.spawn(command=["recipe/serve.sh"], env=os.environ | {"PORT": str(port)}, stderr=subprocess.DEVNULL)
    wait_for(lambda: answers_at(f"http://127.0.0.1:{port}/health"))
    assert client("Add 1 and 100.", "--url", f"http://127.0.0.1:{port}")["answer"] == '{"sum": 101}'
    assert model.log("body")[-1]["body"] == measured
    entry = yaml.safe_load(Path("recipe/llama-swap.yaml").read_text())["models"]["m"]
    served = model.log("started")[-1]["started"]
    # llama-swap cannot pass a text of several lines, and the request has this one.
    del served[served.index("--reasoning-budget-message") : served.index("--reasoning-budget-message") + 2]
    assert shlex.split(entry["cmd"].replace("${PORT}", str(port)))[1:] == served
