"""This year's architectures on the real engine: shared instructions, and draft heads."""

import os
import subprocess
import sys

import pytest

from db import tables
from labbench.base.settings import load_settings
from labbench.downloads.engine_builds import package_of
from labbench.engines import shared_prefix
from tests.support.bench import answers_at, free_port, wait_for
from tests.support.generated_models import generate
from tests.support.optional import long

pytestmark = long

# About 800 tokens. That is more than the cache keeps for a small window, so its cells are used over again.
RULES = "".join(
    f"If the customer's card has fault number {number}, answer with queue {number}.\n" for number in range(12)
)
# They begin alike, so that an ordinary cache would keep a part of the case before. One is longer than a small window.
TICKETS = [
    {"id": f"t{number}", "prompt": f"Good morning. My card {trouble}", "expected": "1"}
    for number, trouble in enumerate(
        ["is gone.", "is gone from my bag, " * 15 + "sadly.", "has not come.", "has no PIN."]
    )
]


@pytest.fixture
def ask(bench, real_engine):
    """Gives the replies and the result of a lab of its own, where nothing can be reused."""
    if package_of(load_settings().llama_server):
        pytest.skip("the package may be too old for these architectures: run `make real-models`")

    def in_new_lab(name, weights, tickets, *, is_cached=True, **settings):
        bench.set(home=bench.folder / name)
        model = bench.toml("m.toml", weights=weights, max_context=1280, micro_batch_tokens=64, threads=1, **settings)
        family = bench.family("tickets", tickets, instructions=RULES, describe_fields=False, max_output_tokens=12)
        (result,) = bench.json("run", model, "--family", family)["results"]
        with bench.lab().db.read() as connection:
            rows = connection.execute(tables.metadata.tables["official_replies"].select()).all()
        assert bench.json("show", "official-1")["applied"].get("cache_instructions", False) == is_cached
        assert all((row.prompt_tokens - row.read_tokens > len(RULES)) == is_cached for row in rows)
        assert all(0 < row.confidence < 1 for row in rows)
        return {row.case_id: (row.content, row.confidence) for row in rows}, result

    return in_new_lab


def assert_alike(replies, others):
    """Batches of other sizes round otherwise."""
    for case, (content, confidence) in replies.items():
        assert others[case] == (content, pytest.approx(confidence, rel=0.05))


@pytest.mark.parametrize(
    ("architecture", "window"), [("qwen35", None), ("gemma4", 32), ("gemma4", 1024), ("gpt-oss", 128)]
)
def test_probabilities_depend_neither_on_the_order_nor_on_a_resume(bench, ask, architecture, window):
    weights = generate(bench.folder / "m.gguf", architecture, window=window)
    forward, _ = ask("forward", weights, TICKETS)
    assert len({confidence for _, confidence in forward.values()}) == len(TICKETS)
    assert ask("backward", weights, TICKETS[::-1])[0] == forward
    assert ask("resumed", weights, TICKETS[2:3])[0] == {"t2": forward["t2"]}
    assert_alike(forward, ask("whole", weights, TICKETS, is_cached=False, cache_instructions=False)[0])


def test_without_room_for_the_file_a_recurrent_state_is_reached_by_reading_again(bench, ask, monkeypatch):
    weights = generate(bench.folder / "m.gguf", "qwen35")
    replies, _ = ask("room", weights, TICKETS)
    monkeypatch.setattr(shared_prefix, "_SPARE_DISK_BYTES", 2**60)
    assert ask("no-room", weights, TICKETS[::-1])[0] == replies


@pytest.mark.parametrize(("architecture", "window"), [("qwen35", None), ("gemma4", 32)])
def test_the_recipe_starts_from_the_same_state(bench, ask, architecture, window):
    replies, _ = ask("lab", generate(bench.folder / "m.gguf", architecture, window=window), TICKETS)
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    port = free_port()
    bench.spawn(command=["recipe/serve.sh"], env=os.environ | {"PORT": str(port)}, stderr=subprocess.DEVNULL)
    wait_for(lambda: answers_at(f"http://127.0.0.1:{port}/health"))
    for ticket in reversed(TICKETS):
        client = (sys.executable, "-I", "-S", "recipe/client.py")
        served = bench.finish(ticket["prompt"], "--url", f"http://127.0.0.1:{port}", command=client).json
        content, confidence = replies[ticket["id"]]
        assert (served["answer"], served["confidence"]) == (content, pytest.approx(confidence, rel=1e-9))
    assert (bench.folder / "recipe/instructions.state").exists()


@pytest.mark.parametrize("is_inside", [False, True], ids=["beside", "inside"])
def test_a_draft_head_has_an_acceptance_rate_and_changes_no_answer(bench, ask, is_inside):
    weights = generate(bench.folder / "m-F32.gguf", "qwen35", draft_head=is_inside)
    if not is_inside:
        generate(bench.folder / "mtp-m-F32.gguf", "qwen35", trunk=False, draft_head=True)
    settings = {"draft": weights} if is_inside else {}
    forward, result = ask("forward", weights, TICKETS, **settings)
    assert result["speculation"] == {"kind": "mtp head", "draft_tokens": 3, "draft_min_probability": 0}
    assert 0 < result["draft_acceptance"] < 1
    backward, again = ask("backward", weights, TICKETS[::-1], **settings)
    assert (backward, again["draft_acceptance"]) == (forward, result["draft_acceptance"])
    assert bench.json("diagnose", "official-1", "--set", "draft_tokens=16")
    plain, result = ask("plain", weights, TICKETS, draft="none")
    assert result["draft_acceptance"] is None
    assert_alike(forward, plain)


@pytest.mark.parametrize(
    ("architecture", "window", "draft", "kind"),
    [
        ("gemma4", 32, "gemma4-assistant", "mtp head"),
        ("gemma4", 1024, "gemma4-assistant", "mtp head"),
        ("gemma4", 32, "gemma4", "draft model"),
        ("gpt-oss", 128, "eagle3", "eagle3 head"),
    ],
)
def test_each_kind_of_draft_works_alike_in_any_order(bench, ask, architecture, window, draft, kind):
    weights = generate(bench.folder / "m.gguf", architecture, window=window)
    settings = {"draft": generate(bench.folder / "d.gguf", draft, window=window), "is_cached": draft != "eagle3"}
    forward, result = ask("forward", weights, TICKETS, **settings)
    assert (result["speculation"]["kind"], result["draft_acceptance"] is None) == (kind, False)
    backward, again = ask("backward", weights, TICKETS[::-1], **settings)
    assert (backward, again["draft_acceptance"]) == (forward, result["draft_acceptance"])
    assert_alike(forward, ask("plain", weights, TICKETS)[0])
