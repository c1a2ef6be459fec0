"""The context search and the measurements, on host memory and on a stub GPU behind the real NVML binding."""

import os

import pytest

from db.totals import Measures
from labbench.reports.costs import energy_wh
from tests.support.bench import wait_for
from tests.support.optional import long

CARD = {"context_tokens": 262_144, "base_mib": 4000, "mib_per_step": 36}
BUDGET = 7796  # 8,192 MiB, less 300 reserved, less 100 MB


def test_host_memory_is_the_engines_real_peak_and_a_limit_makes_another_machine(bench):
    model = bench.model(context_tokens=8192, mib_per_step=20)
    found = bench.json("fit", model, "--memory-limit", "150MiB")
    assert (found["limited_by"], found["budget_mib"], found["confirmed"]) == ("memory", 150, True)
    assert 150 - 20 < found["peak_memory_mib"] <= 150
    for limit in ("150MiB", "100MiB"):
        bench.json("run", model, "--family", bench.sums(1), "--memory-limit", limit)
    high, low = bench.json("report", "sums-1")["results"]
    assert high["context_tokens"] == found["context_tokens"] > low["context_tokens"]
    assert low["machine"].endswith("(CPU, 100 MiB limit)")


def test_a_model_that_fits_at_no_context_is_told_what_it_needs(bench):
    message = bench.error("run", bench.model(base_mib=100), "--edition", bench.edition(), "--memory-limit", "50MiB")
    assert "MiB at the smallest context, 256 tokens; the budget is 50 MiB" in message
    assert bench.json("report", "e")["results"] == []


def test_the_budget_is_calibrated_and_the_search_is_remembered(bench, gpu):
    model = bench.model(**CARD)
    found = bench.finish("fit", model, "--json").json
    assert (found["budget_mib"], found["context_tokens"], found["peak_memory_mib"]) == (BUDGET, 105 * 256, 7780)
    assert len(model.log("started")) == len(found["loads"]) <= 6
    assert model.log("started")[0]["environment"]["CUDA_VISIBLE_DEVICES"] == "GPU-stub"
    (gpu / "desktop").write_text("10")
    drifted = bench.finish("fit", model, "--json").json
    assert (drifted["budget_mib"], drifted["context_tokens"]) == (BUDGET - 10, found["context_tokens"])
    assert len(model.log("started")) == len(found["loads"])
    assert "26,880 tokens on the Stub 8GB" in bench.finish("fit", model).out


@long
def test_fit_fills_the_whole_context_and_a_run_only_as_deep_as_its_edition(bench, gpu):
    model = bench.model(**CARD, mib_per_filled_step=4)
    assert bench.finish("fit", model, "--json").json["context_tokens"] == 94 * 256
    family = bench.family("f", [{"prompt": "word " * 900, "expected": {"sum": 0}}], max_output_tokens=200)
    assert bench.finish("run", model, "--family", family).status == 0
    fit = bench.json("show", "official-1")["fit"]
    assert (fit["context_tokens"], fit["filled_tokens"]) == (104 * 256, 1280)
    assert "proved filled to 1,280 tokens" in bench.run("report", "f-1").out


def test_energy_and_throttling_are_recorded(bench, gpu):
    model = bench.model(base_mib=3000, seconds_per_reply=0.7, gpu_during_replies={"throttle": 0x40})
    (result,) = bench.finish("run", model, "--family", bench.sums(), "--json").json["results"]
    assert (result["energy_wh"], result["peak_memory_mib"], result["flags"]) == (6, 3000, ["throttled"])
    assert (result["limited_by"], result["machine"][-10:]) == ("model", "(Stub 8GB)")
    assert bench.json("show", "official-1")["hardware"]["device_memory_mib"] == 8192


@pytest.mark.parametrize(("seconds", "expected"), [(0.16, None), (2, 0.01)])
def test_energy_needs_many_ticks_of_the_counter(seconds, expected):
    assert energy_wh(Measures(wall_seconds=seconds, energy_joules=36)) == expected


def test_a_program_that_takes_the_device_mid_run_is_flagged(bench, gpu):
    model = bench.model(base_mib=3000, gpu_during_replies={os.getpid(): 50})
    assert "Another program came onto the device" in bench.finish("run", model, "--family", bench.sums()).out
    assert bench.json("report", "sums-1")["results"][0]["flags"] == ["intruded"]


def test_a_load_that_another_program_disturbed_is_not_remembered(bench, gpu):
    model = bench.model(**CARD | {"context_tokens": 1024, "seconds_to_load": 1})
    process = bench.spawn("fit", model)
    wait_for(lambda: model.log("started"))
    (gpu / str(os.getpid())).write_text("20")
    assert "Another program took memory" in process.communicate()[1]
    (gpu / str(os.getpid())).unlink()
    assert [load["remembered"] for load in bench.finish("fit", model, "--json").json["loads"]] == [False]


def test_a_job_that_finds_the_device_busy_waits_and_says_why(bench, gpu):
    (other := gpu / str(os.getpid())).write_text("3000")
    model, service = bench.model(base_mib=3000), bench.serve()
    job = service.enqueue(model, bench.edition())
    waiting = wait_for(lambda: (now := service.job(job)["progress"]) and now["phase"] == "waiting" and now)
    assert f"(process {os.getpid()}) hold 3,300 MiB" in waiting["detail"]
    assert model.log("started") == []
    other.unlink()
    assert service.wait(job)["state"] == "done"
    assert service.get("/editions/e/results").json()["results"][0]["budget_mib"] == BUDGET


@pytest.mark.parametrize(("desktop_mib", "run"), [(60, "official-1"), (400, "official-2")])
def test_a_resume_keeps_its_context_or_is_voided(bench, gpu, desktop_mib, run):
    script = CARD | {"context_tokens": 105 * 256}
    model = bench.model(**script, hang_on="Add 2 ")
    model.hang()
    process = bench.spawn("run", model, "--family", bench.sums(2))
    wait_for(lambda: len(model.prompts) == 2)
    process.terminate()
    process.wait()
    model.hang(False)
    (gpu / "desktop").write_text(str(desktop_mib))
    (result,) = bench.finish("run", model, "--family", "sums", "--json").json["results"]
    assert (result["run"], result["score"]) == (run, 100)


def test_layers_left_on_the_processor_stop_the_run(bench, gpu):
    model = bench.model(offloaded="20/31")
    assert "GPU layers of 31 and loaded 20" in bench.finish("fit", model).err
    assert bench.finish("fit", bench.toml("s.toml", weights=model, gpu_layers=20)).status == 0


@pytest.mark.usefixtures("sandbox")
def test_a_build_without_cuda_on_a_gpu_machine_is_an_error(bench, gpu, monkeypatch):
    monkeypatch.setenv("SCRIPTED_DEVICES", "BLAS: MKL")
    finished = bench.finish("fit", bench.model())
    assert finished.status == 2
    assert "without CUDA" in finished.err
    assert [check["name"] for check in bench.finish("doctor", "--json").json["checks"] if not check["ok"]] == ["engine"]


def test_a_broken_driver_is_an_error_not_a_run_on_the_processor(bench, gpu):
    (gpu / "init_error").write_text("18")
    assert "LABBENCH_DEVICE=cpu" in bench.finish("fit", bench.model()).err
