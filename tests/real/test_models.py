"""Trained models on the default engine. `make real-models` converts them; without it, these tests skip."""

import pytest

from hardware import leaves_vectors_unused
from labbench.engines.dialects import BUDGET_MESSAGE
from tests.real.models import folder_in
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
    case = {"id": "date", "prompt": "What is today's date? /no_think", "expected": "x"}
    family = bench.family(
        "f", [case], instructions="/no_think Answer briefly.", describe_fields=False, max_output_tokens=24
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
