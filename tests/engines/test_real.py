"""The real starter model on the real engines."""

from importlib.util import find_spec

import psutil
import pytest

from tests.support.bench import wait_for
from tests.support.optional import long, need

pytestmark = pytest.mark.usefixtures("real_engine")


@pytest.fixture(params=["llama-server", "llama-cpp-python"])
def starter(request, bench):
    """Writes a settings file for each engine in turn."""
    if request.param == "llama-cpp-python":
        need(find_spec("llama_cpp"), "the extra [embedded] is not installed")
    defaults = {"weights": "starter:Q8_0", "engine": request.param, "max_context": 256, "threads": 1}
    return lambda **keys: bench.toml("starter.toml", **defaults | keys)


def engines_of(pid):
    found = []
    for child in psutil.Process(pid).children():
        try:
            arguments = child.cmdline()
        except psutil.Error:
            continue
        found += [(child, arguments)] if {"--model", "--llama"} & set(arguments) else []
    return found


@long
def test_an_engine_answers_counts_and_meets_its_limits(bench, starter):
    capital = "What is the capital of France?"
    cases = [
        {"id": "text", "prompt": capital, "expected": "x", "max_output_tokens": 7},
        {"id": "again", "prompt": capital, "expected": "x", "max_output_tokens": 7},
        {"id": "schema", "prompt": capital, "expected": {"city": "x"}, "semantic_fields": ["city"]},
        {"id": "too-long", "prompt": "one two " * 200, "expected": "x"},
        {"id": "fills", "prompt": "Count on from here: " + "one two " * 107, "expected": "x"},
    ]
    family = bench.family("real", cases, describe_fields=False, max_output_tokens=40)
    (result,) = bench.json("run", starter(constrain_output=True), "--family", family)["results"]
    outcomes = [case["outcome"] for case in bench.json("show", "official-1")["cases"]]
    assert outcomes == ["no_delivery", "no_delivery", "correct", "out_of_context", "out_of_context"]
    first, again = (bench.json("show", "official-1", case)["cases"][0]["turns"][0] for case in ("text", "again"))
    assert (first["prompt_tokens"], first["completion_tokens"], again["content"]) == (37, 7, first["content"])
    assert first["content"].startswith("The capital of France is Paris")  # the conversion kept the model's mind
    assert min(result["prompt_tokens_per_second"], result["generation_tokens_per_second"]) > 0
    assert 136 < result["peak_memory_mib"] < 1000  # the weights alone take 136 MiB
    assert (result["context_tokens"], result["energy_wh"], result["draft_acceptance"]) == (256, None, None)


@long
def test_an_engine_dies_with_its_parent(bench, starter):
    process = bench.spawn("fit", starter())
    ((engine, _),) = wait_for(lambda: engines_of(process.pid), 400)
    process.kill()
    wait_for(lambda: not engine.is_running() or engine.status() == psutil.STATUS_ZOMBIE)


def test_the_embedded_engine_refuses_by_name_what_it_cannot_do(bench):
    need(find_spec("llama_cpp"), "the extra [embedded] is not installed")
    settings = bench.toml("s.toml", weights="starter", engine="llama-cpp-python", draft="starter")
    assert "states draft, which the engine llama-cpp-python cannot do" in bench.error("fit", settings)


@long
def test_a_memory_limit_gives_a_confirmed_context_and_a_higher_limit_a_larger_one(bench):
    settings = bench.toml("s.toml", weights="starter:Q8_0", threads=1, micro_batch_tokens=64)
    low, high = (bench.json("fit", settings, "--memory-limit", f"{mib}MiB") for mib in (225, 240))
    assert 256 <= low["context_tokens"] < high["context_tokens"] < 8192
    assert (high["confirmed"], high["limited_by"], high["budget_mib"]) == (True, "memory", 240)
    by_context = {load["context_tokens"]: load for load in high["loads"]}
    assert by_context[high["context_tokens"]]["peak_memory_mib"] <= 240
    assert by_context[high["context_tokens"] + 256]["peak_memory_mib"] > 240
    assert f"--ctx-size {high['context_tokens']} " in high["command"]


@long
def test_two_real_models_go_through_the_api_and_their_engines_never_overlap(bench):
    bench.toml("e.toml", families=[str(bench.sums(2, max_output_tokens=6))], max_context=256)
    bench.run("edition", "freeze", "e.toml", status=0)
    service = bench.serve()
    service.post("/queue/pause")
    for quant in ("Q8_0", "Q4_K_M"):
        body = {"model": {"weights": f"starter:{quant}", "threads": 1}, "edition": "e"}
        assert service.post("/jobs", json=body).status_code == 202
    service.post("/queue/resume")
    seen = []

    def both_have_ended():
        seen.append([arguments[arguments.index("--model") + 1] for _, arguments in engines_of(service.process.pid)])
        return len(seen) % 20 == 0 and len(service.get("/dashboard/queue").json()["recent"]) == 2

    wait_for(both_have_ended, 400)
    assert max(map(len, seen)) == 1
    assert len({weights for engines in seen for weights in engines}) == 2
    results = service.get("/editions/e/results").json()["results"]
    assert [(result["model"], result["not_asked"]) for result in results] == [
        ("starter:Q8_0", 0),
        ("starter:Q4_K_M", 0),
    ]
    assert results[0]["peak_memory_mib"] > results[1]["peak_memory_mib"]


@long
def test_a_constrained_label_is_written_bare_whatever_its_letters(bench, starter):
    label = 'a "b" \\ ü 返金'
    case = {"id": "c", "prompt": "What is the capital of France?", "expected": label}
    family = bench.family("odd", [case], labels=[label, f"{label} {label}"], max_output_tokens=60)
    bench.run("run", starter(constrain_output=True), "--family", family, status=0)
    (turn,) = bench.json("show", "official-1", "c")["cases"][0]["turns"]
    assert turn["content"].strip() in (label, f"{label} {label}")
