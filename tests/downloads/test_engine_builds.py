"""Which build of llama.cpp a run gets, and what it records of it."""

import shutil

import pytest

from hardware import Host, processor_features
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.downloads import conda, engine_builds
from labbench.downloads.llama_build import build_name
from labbench.engines.engine_log import read_log
from tests.support.bench import wait_for
from tests.support.optional import long, outside_data

SCALAR = "system_info: n_threads = 1 / 2 | CPU : SSE3 = 1 | LLAMAFILE = 1 | "
TUNED = "system_info: n_threads = 1 / 2 | CPU : SSE3 = 1 | AVX = 1 | AVX2 = 1 | NEON = 1 | DOTPROD = 1 | "


def put_in_cache(bench, name, version, package_build="cpu_mkl_h1_0"):
    """The scripted engine, where an installation would leave the real one."""
    prefix = bench.folder / "cache" / name / "build-1"
    wrapper = (bench.folder / "llama-server").read_text().replace("exec", f"SCRIPTED_BUILD='{version}' exec")
    bench.write(prefix / "bin" / "llama-server", wrapper).chmod(0o755)
    bench.write(prefix / "conda-meta" / f"llama.cpp-9222-{package_build}.json", "{}")
    prefix.with_name("current").symlink_to(prefix.name)
    return prefix / "bin" / "llama-server"


@pytest.fixture
def no_own_engine(bench):
    if shutil.which("llama-server"):
        pytest.skip("a llama-server on PATH comes before the cache's")
    bench.set(llama_server="")


@long
def test_a_cache_moves_to_the_compiled_build_and_a_pass_under_way_keeps_its_own(bench, no_own_engine):
    model = bench.model(hang_on="Add 2 ")
    model.hang()
    bench.set(llama_server=put_in_cache(bench, "llama.cpp", "packaged"))
    process = bench.spawn("run", model, "--family", bench.sums(2))
    wait_for(lambda: len(model.prompts) == 2)
    process.terminate()
    process.wait()
    model.hang(False)
    bench.set(llama_server="")
    put_in_cache(bench, build_name(None), "compiled")
    assert bench.json("run", model, "--family", "sums")["results"][0]["run"] == "official-1"
    bench.json("run", model, "--family", bench.sums(1, "next"))
    bench.json("diagnose", "official-1", "--set", "temperature=0.5")
    builds = [bench.json("show", run)["engine_build"] for run in ("official-1", "diagnostic-1", "official-2")]
    assert builds == ["packaged", "packaged", "compiled"]


@long
def test_a_gpu_keeps_the_packaged_build_until_something_is_computed_on_the_processor(bench, gpu, no_own_engine):
    packaged = put_in_cache(bench, "llama.cpp", "packaged", "cuda129_h1_0")
    compiled = put_in_cache(bench, build_name(86), "compiled")
    model = bench.model(offloaded="31/31")
    for stated, program in [({}, packaged), ({"cpu_expert_layers": 2}, compiled), ({"gpu_layers": 31}, compiled)]:
        found = bench.finish("fit", bench.toml("s.toml", weights=model, **stated), "--json").json
        assert found["command"].startswith(str(program))


def test_a_gpu_replaces_a_packaged_build_without_cuda_and_asks_for_one_with_it(bench, monkeypatch):
    put_in_cache(bench, "llama.cpp", "packaged")
    asked = []
    monkeypatch.setattr(conda, "install", lambda *_, **options: asked.append(options) or bench.folder)
    engine_builds.install_server(load_settings(), Host(), Progress(), uses_processor=False)
    assert asked == [{"packages": ["llama.cpp * cuda*"], "update": True}]


@pytest.mark.skipif(not processor_features() & {"avx2", "asimddp"}, reason="no build could do better here")
@pytest.mark.parametrize(("log", "flags"), [(SCALAR, ["scalar_engine"]), (TUNED, [])], ids=["scalar", "tuned"])
def test_a_run_records_the_instruction_sets_and_a_scalar_build_is_named_beside_its_speeds(bench, log, flags):
    finished = bench.run("run", bench.model(log=log), "--family", bench.sums(1), status=0)
    assert bench.json("report", "sums-1")["results"][0]["flags"] == flags
    assert ("AVX2" in bench.json("show", "official-1")["hardware"]["engine_instructions"]) == (not flags)
    for text in (finished.out, bench.run("report", "sums-1", "--format", "html").out):
        assert ("vector instructions" in " ".join(text.split())) == bool(flags)


@long
def test_a_scalar_build_does_not_matter_to_weights_that_are_wholly_on_a_gpu(bench, gpu):
    finished = bench.finish("run", bench.model(log=SCALAR), "--family", bench.sums(1), "--json")
    assert finished.json["results"][0]["flags"] == []


def test_a_real_log_is_read():
    loaded = read_log((outside_data("engine-replies") / "log-load-lv4.txt").read_text())
    assert (loaded.instructions, loaded.gpus) == (["SSE3", "LLAMAFILE", "OPENMP", "REPACK"], set())
    assert (loaded.gpu_buffers_mib, loaded.host_compute_mib) == (0, 51.19)


def test_buffers_on_the_gpu_add_up_over_models_and_one_that_is_reserved_again_counts_once():
    context = """llama_context: constructing llama_context
        llama_context:  CUDA_Host  output buffer size =     0.50 MiB
        llama_kv_cache:      CUDA0 KV buffer size =   100.00 MiB
        llama_kv_cache:      CUDA0 KV buffer size =   100.00 MiB
        sched_reserve:      CUDA0 compute buffer size =    20.00 MiB
        sched_reserve:      CUDA0 compute buffer size =    30.00 MiB
        """
    weights = "load_tensors: CUDA0 model buffer size = 1000.00 MiB\nload_tensors: CPU model buffer size = 9 MiB\n"
    assert read_log(2 * (weights + context)).gpu_buffers_mib == 2 * 1230
