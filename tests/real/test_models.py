"""Trained models on the default engine. `make real-models` converts them; without it, these tests skip."""

import os
import subprocess
import sys

import pytest

from db import tables
from hardware import leaves_vectors_unused
from labbench.engines.dialects import BUDGET_MESSAGE
from tests.real.models import folder_in
from tests.support.bench import answers_at, free_port, wait_for
from tests.support.optional import long

pytestmark = long

BILL = {"id": "a1", "prompt": "Three chairs at 40 EUR each. Give the total and the currency code."}
BILL["expected"] = {"total": 120, "currency": "EUR"}


@pytest.fixture
def real(user_cache, bench):
    """The path of a model. The hub may refuse it on any day, so a missing one never fails a test."""
    bench.set(cache=user_cache, llama_server="")

    def path_of(name):
        if not (path := folder_in(user_cache) / name).exists():
            pytest.skip(f"{name} is missing: run `make real-models`")
        return path

    return path_of


@pytest.fixture
def smol(real, bench):
    """One thread, since the other core belongs to other tests."""
    weights = real("SmolLM3-3B-Q4_K_M.gguf")
    return lambda **keys: bench.toml("smol.toml", weights=weights, threads=1, **keys)


def turns_of(bench, case):
    return bench.json("show", "official-1", case)["cases"][0]["turns"]


def test_the_whole_context_is_proved_in_one_shallow_load_on_an_engine_that_uses_the_vectors(bench, smol):
    (result,) = bench.json("run", smol(reasoning="off"), "--family", bench.family("bills", [BILL]))["results"]
    run = bench.json("show", "official-1")
    assert (result["score"], result["reasoning_observed"], run["applied"]["reasoning_budget"]) == (100, 0, 0)
    assert (result["context_tokens"], result["filled_tokens"], len(run["fit"]["loads"])) == (65_536, 256, 1)
    assert not leaves_vectors_unused(run["hardware"]["engine_instructions"])


def test_reasoning_that_runs_out_is_closed_and_marked_and_the_answer_stays_readable(bench, smol):
    model = smol(reasoning_budget=24, max_context=512)
    (result,) = bench.json("run", model, "--family", bench.family("bills", [BILL]))["results"]
    assert turns_of(bench, "a1")[0]["reasoning"].strip().endswith(BUDGET_MESSAGE.strip())
    assert "reasoning_cut" in result["flags"]
    assert result["outcomes"]["no_delivery"] == 0


def test_a_model_that_reasons_unasked_is_found_out_and_sees_the_pinned_date(bench, smol):
    # Asked for today's date outright, it often says that it cannot know.
    case = {"id": "date", "prompt": "Copy the line of your Metadata that starts with 'Today Date:'.", "expected": "x"}
    family = bench.family(
        "f", [case], instructions="/no_think Answer briefly.", describe_fields=False, max_output_tokens=40
    )
    bench.json("run", smol(max_context=512), "--family", family)
    assert bench.json("show", "official-1")["applied"]["reasoning_budget"] == 4096
    assert "July" in turns_of(bench, "date")[0]["content"]


@pytest.mark.usefixtures("sandbox")
def test_its_tool_calls_are_carried_out(bench, smol):
    bench.run("family", "new", "ag", "--kind", "agentic", status=0)
    bench.toml("ag/family.toml", kind="agentic", max_turns=1, max_output_tokens=160)
    (result,) = bench.json("run", smol(reasoning="off", max_context=8192), "--family", "./ag")["results"]
    assert result["tool_use"]["tool_calls"] > result["tool_use"]["malformed_calls"]


def test_a_vision_model_finds_its_projector_and_reads_an_image(bench, real):
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (512, 128), "white")
    ImageDraw.Draw(image).text((20, 20), "Total: 4712", fill="black", font_size=72)
    image.save(bench.folder / "total.png")
    table = bench.write("scan.csv", "id,prompt,attachment,expected\nt,What is the total?,total.png,4712\n")
    model = bench.toml("eyes.toml", weights=real("SmolVLM-256M-Q8_0.gguf"), max_context=512, threads=1)
    bench.json("run", model, "--family", table)
    assert "4712" in turns_of(bench, "t")[0]["content"]


def test_a_small_model_drafts_for_a_larger_one(bench, real):
    files = {"weights": real("SmolLM2-1.7B-Q8_0.gguf"), "draft": real("SmolLM2-360M-Q8_0.gguf")}
    model = bench.toml("drafted.toml", **files, max_context=256, threads=1)
    (result,) = bench.json("run", model, "--family", bench.family("bills", [BILL], max_output_tokens=32))["results"]
    assert result["draft_acceptance"] > 0.5


def test_a_mixture_of_experts_answers_alike_with_its_experts_set_apart(bench, real):
    weights, family = real("granite-3.1-1b-a400m-Q8_0.gguf"), bench.family("bills", [BILL], max_output_tokens=48)
    for layers in (0, 12):
        model = bench.toml("moe.toml", weights=weights, max_context=256, threads=1, cpu_expert_layers=layers)
        bench.json("run", model, "--family", family)
    whole, apart = (bench.json("show", run, "a1")["cases"][0]["turns"][0] for run in ("official-1", "official-2"))
    assert "EUR" in whole["content"]
    assert apart["content"] == whole["content"]


QUEUES = {"lost_card": "is lost or stolen", "card_arrival": "has not come yet", "change_pin": "needs another PIN"}
RULES = "".join(
    f"If the customer says that the card {rule}, answer {name} and no more.\n" for name, rule in QUEUES.items()
)
# They begin alike, so that an ordinary cache would keep a part of the case before.
TICKETS = [
    {"id": f"t{number}", "prompt": f"Good morning. My card {trouble}", "expected": "lost_card"}
    for number, trouble in enumerate(["is gone.", "is gone from my bag.", "has not come.", "has a PIN that I forgot."])
]


def test_with_shared_instructions_a_reply_depends_neither_on_the_order_nor_on_a_resume(bench, real):
    model = bench.toml("m.toml", weights=real("SmolLM2-360M-Q8_0.gguf"), max_context=512, threads=1)

    def replies(home, tickets):
        """In a lab of its own, where nothing can be reused."""
        bench.set(home=bench.folder / home)
        family = bench.family("tickets", tickets, instructions=RULES, describe_fields=False, max_output_tokens=12)
        bench.run("run", model, "--family", family, status=0)
        with bench.lab().db.read() as connection:
            rows = connection.execute(tables.metadata.tables["official_replies"].select()).all()
        assert all(row.read_tokens < row.prompt_tokens - 48 for row in rows)
        return {row.case_id: (row.content, row.confidence, row.read_tokens) for row in rows}

    forward = replies("forward", TICKETS)
    assert replies("backward", TICKETS[::-1]) == forward
    assert replies("on a new engine", TICKETS[2:3]) == {"t2": forward["t2"]}


def test_the_recipe_serves_the_runs_answers_with_their_confidence(bench, real):
    model = bench.toml(
        "m.toml", weights=real("SmolLM2-360M-Q8_0.gguf"), max_context=512, threads=1, system_prompt="Hi."
    )
    family = bench.family("tickets", TICKETS, instructions=RULES, labels=list(QUEUES), max_output_tokens=24)
    bench.run("run", model, "--family", family, status=0)
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    port = free_port()
    bench.spawn(command=["recipe/serve.sh"], env=os.environ | {"PORT": str(port)}, stderr=subprocess.DEVNULL)
    wait_for(lambda: answers_at(f"http://127.0.0.1:{port}/health"))
    for ticket in reversed(TICKETS):
        client = (sys.executable, "-I", "-S", "recipe/client.py")
        served = bench.finish(ticket["prompt"], "--url", f"http://127.0.0.1:{port}", command=client).json
        (turn,) = turns_of(bench, ticket["id"])
        assert (served["answer"], served["confidence"]) == (
            turn["content"],
            pytest.approx(turn["confidence"], rel=1e-9),
        )
