"""Supervision of a local engine, with the scripted one in the place of llama-server."""

import signal
from itertools import pairwise

import pytest

from hardware import DeviceLock
from labbench.engines.engine_log import read_log
from labbench.engines.process import EngineProcess, OutOfMemoryError
from tests.support.bench import wait_for, write_gguf
from tests.support.optional import long, outside_data


def flags_of(model):
    arguments = model.log("started")[-1]["started"]
    return dict(pairwise(arguments))


def test_settings_reach_the_engine_and_the_request(bench, monkeypatch):
    monkeypatch.setenv("LLAMA_ARG_CTX_SIZE", "1")
    monkeypatch.setenv("PGPASSWORD", "secret")
    monkeypatch.setenv("HF_TOKEN", "secret")
    model = bench.model()
    settings = bench.toml(
        "home/mine.toml",
        weights="models/m.gguf",
        max_context=600,
        kv_cache_type="q8_0",
        cpu_expert_layers=4,
        temperature=0.6,
        reasoning="on",
        reasoning_budget=100,
        chat_template_kwargs={"style": "terse"},
        system_prompt="You are a clerk.",
        constrain_output=True,
    )
    (result,) = bench.json("run", settings, "--family", bench.sums(1))["results"]
    assert [result[key] for key in ("model", "context_tokens", "limited_by", "sampling")] == ["mine", 512, "cap", "own"]
    wanted = {
        "--cache-type-v": "q8_0",
        "--n-cpu-moe": "4",
        "--reasoning-budget": "100",
        "--fit": "off",
        "--parallel": "1",
    }
    assert wanted.items() <= flags_of(model).items()
    assert model.log("started")[-1]["environment"].keys() == {"LLAMA_API_KEY", "CUDA_VISIBLE_DEVICES"}
    body = model.log("prompt")[0]["body"]
    assert (body["temperature"], body["top_k"], body["max_tokens"], body["cache_prompt"]) == (0.6, 0, 164, False)
    assert body["chat_template_kwargs"] == {"enable_thinking": True, "style": "terse"}
    assert body["messages"][0]["content"].startswith("You are a clerk.\n\nReply with JSON")
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["sum"]


def test_a_reasoning_model_without_settings_gets_a_budget_and_a_warning(bench):
    model = bench.model(reasons=True)
    finished = bench.run("run", model, "--family", bench.sums(1), "--json", status=0)
    body = model.log("prompt")[0]["body"]
    assert (body["max_tokens"], body["temperature"], body["seed"]) == (64 + 4096, 0, 42)
    assert "greedy sampling can make it loop" in finished.err
    assert finished.json["results"][0]["sampling"] == "default"
    assert bench.json("show", "official-1")["applied"]["reasoning_budget"] == 4096


@long
@pytest.mark.parametrize(
    ("log", "exit_status", "status", "words"),
    [
        ("log-oom-kv-cache.sigsegv.txt", -signal.SIGSEGV, 2, "runs out of memory at the smallest context"),
        ("log-oom-compute-buffer.sigsegv.txt", -signal.SIGSEGV, 2, "attempted to allocate 665.54 MB"),
        ("log-truncated-model.exit1.txt", 1, 2, "corrupted or incomplete"),
        ("log-missing-model.exit1.txt", 1, 2, "cannot load"),
        ("log-removed-flag.exit1.txt", 1, 2, "--draft-max"),
        ("log-load-lv4.txt", -signal.SIGSEGV, 1, "crashed (SIGSEGV)"),
    ],
)
def test_the_ways_in_which_an_engine_dies_are_told_apart(bench, log, exit_status, status, words):
    model = bench.model(dies=[(outside_data("engine-replies") / log).read_text(), exit_status])
    message = bench.error("run", model, "--edition", bench.edition(), status=status)
    assert words in message
    assert "\n  | " in message
    assert bench.json("report", "e")["results"] == []


@pytest.mark.parametrize(
    "props", [{"default_generation_settings": {"n_ctx": 128}}, {"total_slots": 4}, {"model_path": "other.gguf"}]
)
def test_an_engine_that_loaded_something_else_is_asked_nothing(bench, props):
    model = bench.model(props=props)
    assert "mislabelled" in bench.error("run", model, "--family", bench.sums(), status=1)
    assert (model.prompts, model.live_engines) == ([], [])


@long
def test_loading_has_a_deadline_and_a_stubborn_engine_is_killed(bench):
    bench.set(load_seconds=1)
    model = bench.model(seconds_to_load=600, ignores_sigterm=True)
    assert "LABBENCH_LOAD_SECONDS" in bench.error("fit", model, status=1)
    assert model.live_engines == []


THREADS = "".join(f"[New LWP {number}]\n" for number in range(70)) + "#0  0x00007f in wait4 () from libc.so.6\n"


@pytest.mark.parametrize(
    ("log", "is_overflow"),
    [
        ("CUDA error: the resource allocation failed\n  cublasCreate_v2(&cublas_handles[device])", True),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED", True),
        ("CUDA error: the library was not initialized\n  cublasCreate_v2(&cublas_handles[device])", True),
        (f"CUDA error: out of memory\n{THREADS}", True),
        ("llama_model_load: error loading model: mmap failed: Cannot allocate memory", True),
        ("ggml_cuda_host_malloc: failed to allocate 512.00 MiB of pinned memory: out of memory\nGGML_ASSERT", False),
        ("CUDA error: an illegal memory access was encountered", False),
    ],
)
def test_an_overflow_is_known_by_each_of_its_wordings(log, is_overflow):
    with EngineProcess(["/bin/sh", "-c", 'echo "$0"; exit 1', log], {}, []) as process:
        assert process.has_ended(within=60)
        assert isinstance(process.why_it_ended("m"), OutOfMemoryError) == is_overflow


@long
def test_an_overflow_that_the_engine_survives_lowers_the_context(bench):
    assert bench.json("fit", bench.model(context_tokens=512, fill_fails_above=256))["context_tokens"] == 256


@pytest.mark.parametrize(
    ("kind", "width", "stated", "micro_batch", "cap"),
    [
        ("gemma4v", 2816, {}, "1120", None),
        ("gemma4v", 2560, {}, "512", None),
        ("qwen3vl_merger", 4096, {}, "512", None),
        ("gemma4uv", 3840, {"micro_batch_tokens": 256}, "256", "256"),
    ],
)
def test_a_micro_batch_holds_the_largest_image_or_the_run_is_flagged(bench, kind, width, stated, micro_batch, cap):
    model = bench.model("eyes")
    keys = {"clip.vision.projector_type": kind, "clip.vision.projection_dim": width}
    write_gguf(bench.models / "mmproj-eyes.gguf", context_tokens=None, architecture="clip", keys=keys)
    (result,) = bench.json("run", bench.toml("s.toml", weights=model, **stated), "--family", bench.sums(1))["results"]
    assert (flags_of(model)["--ubatch-size"], flags_of(model).get("--image-max-tokens")) == (micro_batch, cap)
    assert bench.json("show", "official-1")["applied"]["launch"]["micro_batch_tokens"] == int(micro_batch)
    assert ("images_shrunk" in result["flags"]) == bool(cap)


@pytest.mark.parametrize(
    ("features", "slow"),
    [
        ("", {"q4_1", "q5_0", "q5_1", "iq4_nl"}),
        ("FA_QUANTS = q4_0-q4_0,q5_1-q5_1,q8_0-q5_0 | ", {"q4_1", "q5_0", "iq4_nl"}),
        ("FA_QUANTS = all | ", {"iq4_nl"}),
        ("FA_ALL_QUANTS = 1 | ", {"iq4_nl"}),
    ],
)
def test_the_build_says_which_caches_have_fast_attention(features, slow):
    fast = read_log(f"system_info: CUDA : ARCHS = 890 | {features}CPU : AVX2 = 1 | ").fast_cache_types
    assert {"f16", "q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl"} - fast == slow


@long
@pytest.mark.parametrize(
    ("stated", "flags", "load_mode"),
    [
        ({"kv_cache_type": "iq4_nl"}, ["slow_cache"], None),
        ({"kv_cache_type": "q8_0", "cpu_expert_layers": 2}, [], "none"),
    ],
)
def test_on_a_card_a_slow_cache_is_flagged_and_experts_on_the_host_are_not_mapped(bench, gpu, stated, flags, load_mode):
    model = bench.model()
    finished = bench.finish("run", bench.toml("s.toml", weights=model, **stated), "--family", bench.sums(1), "--json")
    assert [flag for flag in finished.json["results"][0]["flags"] if flag != "shared_processor"] == flags
    assert flags_of(model).get("--load-mode") == load_mode


def test_speculation_that_the_engine_gives_up_is_not_recorded(bench, monkeypatch):
    monkeypatch.setenv("SCRIPTED_MORE_FLAGS", "--spec-type")
    model = bench.model(log="srv load_model: speculative decoding not supported by this context")
    assert "would go on without" in bench.error("fit", bench.toml("s.toml", weights=model, ngram="simple"))


def test_a_setting_that_the_build_lacks_is_refused_by_name(bench):
    settings = bench.toml("d.toml", weights=bench.model(), draft=bench.model("small"))
    assert "--model-draft" in bench.error("fit", settings)


@long
def test_the_engine_dies_with_its_parent_and_the_device_is_free_again(bench):
    model = bench.model(hang_on="Add", ignores_sigterm=True)
    model.hang()
    process = bench.spawn("run", model, "--family", bench.sums())
    wait_for(lambda: model.prompts)
    with DeviceLock(bench.folder, "cpu") as lock:
        assert not lock.try_acquire()
        process.kill()
        wait_for(lock.try_acquire)
    wait_for(lambda: not model.live_engines)


@long
def test_a_case_that_crashes_the_engine_does_not_hold_up_the_others(bench):
    model = bench.model(crash_on="Add 2 ")
    finished = bench.run("run", model, "--family", bench.sums(4), "--json", status=1)
    (result,) = finished.json["results"]
    assert (result["verdict"], result["outcomes"]["correct"], result["outcomes"]["fault"]) == ("incomplete", 3, 1)
    assert "GGML_ASSERT(scripted)" in finished.err
    model.rescript()
    assert bench.json("run", model, "--family", "sums")["results"][0]["score"] == 100
    assert model.prompts.count("Add 1 and 100.") == 1
