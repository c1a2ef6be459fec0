"""The context search and the measurements, on host memory and on a stub GPU behind the real NVML binding."""

import os

import pytest

from db.totals import Measures
from hardware import Host
from labbench.reports.costs import energy_wh
from tests.support.bench import wait_for
from tests.support.optional import long

CARD = {"context_tokens": 262_144, "base_mib": 4000, "mib_per_step": 36}
BUDGET = 7796  # 8,192 MiB, less 300 reserved, less 100 MB


@long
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


@long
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
@pytest.mark.parametrize(("base_mib", "steps"), [pytest.param(4000, 35, marks=long), (1000, 63)])
def test_a_run_gets_the_context_that_fit_confirms_when_memory_grows_with_the_fill(bench, gpu, base_mib, steps):
    model = bench.model(context_tokens=32_768, base_mib=base_mib, mib_per_step=7, mib_per_filled_step=100)
    (result,) = bench.finish("run", model, "--family", bench.sums(1), "--json").json["results"]
    assert (result["context_tokens"], result["filled_tokens"]) == (steps * 256, steps * 256)
    assert (result["limited_by"], result["peak_memory_mib"]) == ("memory", base_mib + 7 * steps)
    assert bench.finish("fit", model, "--fresh", "--json").json["context_tokens"] == steps * 256


@long
def test_with_memory_to_spare_a_run_loads_once_and_skips_the_fill_and_fit_does_not(bench, gpu):
    model = bench.model(context_tokens=16_384, base_mib=3000, mib_per_filled_step=2)
    (result,) = bench.finish("run", model, "--family", bench.sums(1), "--json").json["results"]
    assert (len(model.log("started")), [entry["filled"] for entry in model.log("filled")]) == (1, [128, 256])
    assert (result["context_tokens"], result["filled_tokens"], result["score"]) == (16_384, 256, 100)
    assert 3128 < result["bound_mib"] < BUDGET
    assert "filled to 256 tokens, which bounds it at" in bench.run("report", "sums-1").out
    found = bench.finish("fit", model, "--json").json
    assert (found["confirmed"], found["peak_memory_mib"], found["bound_mib"]) == (True, 3128, None)


def test_a_bound_from_host_memory_is_remembered_for_runs_only(bench):
    model = bench.model(context_tokens=8192)
    for name in ("first", "second"):
        bench.json("run", model, "--family", bench.sums(1, name))
    assert [entry["filled"] for entry in model.log("filled")] == [128, 256]
    assert bench.json("fit", model)["filled_tokens"] == 8192


@long
def test_energy_and_throttling_are_recorded(bench, gpu):
    model = bench.model(base_mib=3000, seconds_per_reply=0.7, gpu_during_replies={"throttle": 0x40})
    (result,) = bench.finish("run", model, "--family", bench.sums(), "--json").json["results"]
    assert (result["energy_wh"], result["peak_memory_mib"], result["flags"]) == (6, 3000, ["throttled"])
    assert (result["limited_by"], result["machine"][-10:]) == ("model", "(Stub 8GB)")
    assert bench.json("show", "official-1")["hardware"]["device_memory_mib"] == 8192


@pytest.mark.parametrize(("seconds", "expected"), [(0.16, None), (2, 0.01)])
def test_energy_needs_many_ticks_of_the_counter(seconds, expected):
    assert energy_wh(Measures(wall_seconds=seconds, energy_joules=36)) == expected


@long
def test_a_program_that_takes_the_device_mid_run_is_flagged(bench, gpu):
    model = bench.model(base_mib=3000, gpu_during_replies={os.getpid(): 50})
    assert "Another program came onto the device" in bench.finish("run", model, "--family", bench.sums()).out
    assert bench.json("report", "sums-1")["results"][0]["flags"] == ["intruded"]


@long
def test_a_load_that_another_program_disturbed_is_not_remembered(bench, gpu):
    model = bench.model(**CARD | {"context_tokens": 1024}, gpu_during_loads={1: {os.getpid(): 20}})
    assert bench.finish("fit", model, "--json").json["context_tokens"] == 1024
    (gpu / str(os.getpid())).unlink()
    found = bench.finish("fit", model, "--json").json
    assert (found["peak_memory_mib"], [load["remembered"] for load in found["loads"]]) == (4144, [False])


@long
@pytest.mark.parametrize("command", ["fit", "run"])
def test_memory_that_a_desktop_gives_back_during_a_load_is_not_taken_off_the_peak(bench, gpu, command):
    (gpu / "desktop").write_text("1500")
    model = bench.model(**CARD | {"context_tokens": 16_384}, gpu_during_loads={1: {"desktop": 200}})
    arguments = [command, model, "--memory-limit", "5060MiB", "--json"] + ["--family", bench.sums(1)] * (
        command == "run"
    )
    found = bench.finish(*arguments).json
    assert found.get("results", [found])[0]["context_tokens"] == 7424
    assert bench.finish("fit", model, "--memory-limit", "5060MiB", "--json").json["context_tokens"] == 7424


@long
def test_a_desktop_that_grows_lowers_the_budget_and_the_search_goes_on(bench, gpu):
    model = bench.model(**CARD, gpu_during_loads={3: {"desktop": 80}})
    found = bench.finish("fit", model, "--json").json
    assert (found["budget_mib"], found["context_tokens"], found["peak_memory_mib"]) == (BUDGET - 80, 103 * 256, 7708)


@long
def test_a_card_that_never_holds_still_ends_the_search(bench, gpu):
    (gpu / "desktop").write_text("1500")
    changes = {load: {"desktop": 1500 - 400 * load} for load in (1, 2, 3)}
    model = bench.model(base_mib=4950, gpu_during_loads=changes)
    assert "during 3 loads in a row" in bench.finish("fit", model, "--memory-limit", "4900MiB").err


@long
def test_a_load_that_spills_into_host_memory_does_not_fit(bench, gpu):
    model = bench.model(**CARD, spills_above=7500)
    assert bench.finish("fit", model, "--json").json["context_tokens"] == 105 * 256


@long
def test_the_card_is_named_and_a_second_one_stops_the_run(bench, gpu):
    model = bench.model(log="llama_model_load_from_file_impl: using device Vulkan1 (Other) (0000:02:00.0) - 9 MiB free")
    assert "asked for the device CUDA0 and loaded Vulkan1" in bench.finish("fit", model).err
    assert "--device CUDA0" in " ".join(model.log("started")[0]["started"])


@long
def test_unified_memory_is_the_hosts(bench, gpu):
    (gpu / "total").unlink()
    found = bench.finish("doctor", "--json").json
    assert found["hardware"]["device_memory_mib"] == round(Host().total_mib())
    assert next(check["ok"] for check in found["checks"] if check["name"] == "device")


@long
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


@long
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


@long
def test_layers_left_on_the_processor_stop_the_run(bench, gpu):
    model = bench.model(offloaded="20/31")
    assert "GPU layers of 31 and loaded 20" in bench.finish("fit", model).err
    assert bench.finish("fit", bench.toml("s.toml", weights=model, gpu_layers=20)).status == 0


@long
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
