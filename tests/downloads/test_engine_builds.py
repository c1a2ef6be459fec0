"""Which build of llama.cpp a run gets, and what it records of it."""

import os
import shutil
from types import SimpleNamespace

import pytest

from hardware import processor_features
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.downloads import conda
from labbench.downloads.llama_build import build_name
from labbench.engines.choice import Programs
from labbench.engines.engine_log import read_log
from labbench.engines.llama_server import build_of
from labbench.models.settings import LocalSettings
from tests.support.bench import wait_for
from tests.support.optional import long, outside_data

SCALAR = "system_info: n_threads = 1 / 2 | CPU : SSE3 = 1 | LLAMAFILE = 1 | "
TUNED = "system_info: n_threads = 1 / 2 | CPU : SSE3 = 1 | AVX = 1 | AVX2 = 1 | NEON = 1 | DOTPROD = 1 | "
GOOD = "llama.cpp-9222-cuda129_h1_0"
CARD = SimpleNamespace(is_gpu=True, id="GPU-1", name="card", cuda_architecture=lambda: 86)


def put_in_cache(bench, name, version, *packages, **script):
    """The scripted engine, where an installation would leave the real one."""
    prefix = bench.folder / "cache" / name / f"build-{version}"
    variables = " ".join(f"SCRIPTED_{key.upper()}='{value}'" for key, value in {"build": version, **script}.items())
    wrapper = (bench.folder / "llama-server").read_text().replace("exec", f"{variables} exec")
    bench.write(prefix / "bin" / "llama-server", wrapper).chmod(0o755)
    for package in packages:
        bench.write(prefix / "conda-meta" / f"{package}.json", "{}")
    prefix.with_name("current").unlink(missing_ok=True)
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
    bench.set(llama_server=put_in_cache(bench, "llama.cpp", "packaged", "llama.cpp-9222-cpu_mkl_h1_0"))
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
    assert builds == ["9222 (conda cpu_mkl_h1_0)", "9222 (conda cpu_mkl_h1_0)", "compiled"]


@long
def test_a_gpu_keeps_the_packaged_build_until_something_is_computed_on_the_processor(bench, gpu, no_own_engine):
    packaged = put_in_cache(bench, "llama.cpp", "packaged", GOOD)
    compiled = put_in_cache(bench, build_name(86), "compiled")
    model = bench.model(offloaded="31/31")
    for stated, program in [({}, packaged), ({"cpu_expert_layers": 2}, compiled), ({"gpu_layers": 31}, compiled)]:
        found = bench.finish("fit", bench.toml("s.toml", weights=model, **stated), "--json").json
        assert found["command"].startswith(str(program))


@pytest.fixture
def choose(bench, no_own_engine, monkeypatch):
    """Gives the build that a card gets for a model, and the packages that were asked of conda-forge."""

    def for_model(offered, **stated):
        asked = []

        def install(name, cache, progress, *, packages, **_):
            asked.append(packages)
            if name != "llama.cpp":
                return put_in_cache(bench, name, "compiled", more_flags="--spec-type").parent
            if offered is None:
                raise conda.NoPackageError("no candidates")
            return put_in_cache(bench, name, "new", "llama.cpp-11000-cuda131_h1_0", **offered).parent

        monkeypatch.setattr(conda, "install", install)
        model = LocalSettings(weights=str(bench.model(architecture="qwen35")), **stated)
        return Programs("m", model, load_settings(), CARD).get(model, Progress()).build.split()[0], asked

    return for_model


@pytest.mark.parametrize(
    ("installed", "script", "offered", "chosen"),
    [
        (None, {}, {}, "11000"),
        (None, {}, None, "compiled"),
        (None, {}, {"lacks": "qwen35"}, "compiled"),
        (GOOD, {}, {}, "9222"),
        (GOOD, {"lacks": "qwen35"}, {}, "compiled"),
        (GOOD, {"refuses": "--reasoning-budget"}, {}, "compiled"),
        (GOOD, {"devices": "none"}, {}, "compiled"),
        ("llama.cpp-7880-cuda129_h1_0", {}, None, "compiled"),
        ("llama.cpp-9222-cpu_mkl_h1_0", {}, {}, "11000"),
        ("llama.cpp-9222-cuda132_h1_0", {}, {}, "11000"),
    ],
)
def test_a_card_gets_a_package_only_if_that_can_run_the_model(bench, choose, installed, script, offered, chosen):
    if installed:
        put_in_cache(bench, "llama.cpp", "old", installed, **script)
    assert choose(offered)[0] == chosen


def test_no_old_package_and_no_unsound_compiler_is_asked_for_and_a_compiled_build_ends_the_asking(choose):
    _, (package, compiler) = choose(None, ngram="simple")
    assert package == ["llama.cpp >=10574 cuda*", "cuda-version !=13.2.*"]
    assert {"cuda-version !=13.2.*", "cuda-nvml-dev"} <= set(compiler)
    assert choose(None) == ("compiled", [])


@pytest.mark.parametrize(("nvcc", "chosen"), [("13.1.115", "old,"), ("13.2.51", "compiled")])
def test_a_build_by_an_unsound_compiler_is_replaced(bench, choose, nvcc, chosen):
    put_in_cache(bench, build_name(86), "old", f"cuda-nvcc-{nvcc}-h1_0", "cuda-nvcc-tools-12.0.1-h1_0")
    assert choose(None)[0] == chosen


@pytest.mark.parametrize(
    ("script", "chosen"),
    [
        ({}, "mine"),
        ({"lacks": "qwen35"}, "11000"),
        ({"refuses": "--reasoning-budget"}, "11000"),
        ({"refuses": "--help"}, "11000"),
    ],
)
def test_a_server_on_the_path_gets_the_same_check(bench, choose, monkeypatch, script, chosen):
    monkeypatch.setenv("PATH", f"{put_in_cache(bench, 'own', 'mine', **script).parent}:{os.environ['PATH']}")
    assert choose({})[0] == chosen


@pytest.mark.parametrize(
    ("build", "is_kept"), [("10573 (a)", False), ("0.3.0 (build 10500, commit a)", False), ("10574 (a)", True)]
)
def test_a_server_on_the_path_that_rates_no_speculated_token_is_passed_over(bench, choose, monkeypatch, build, is_kept):
    server = put_in_cache(bench, "own", build, more_flags="--spec-type")
    monkeypatch.setenv("PATH", f"{server.parent}:{os.environ['PATH']}")
    assert choose(None, ngram="simple")[0] == (build.split()[0] if is_kept else "compiled")


@pytest.mark.parametrize(
    ("release", "chosen"),
    [("13.2, V13.2.51", "11000"), ("13.2, V.78", "11000"), ("13.2, V.86", "mine"), ("13.1, V.115", "mine")],
)
def test_ones_own_build_is_known_by_its_compilers_signature(bench, choose, monkeypatch, release, chosen):
    folder = put_in_cache(bench, "own", "mine").parent
    bench.write(folder / "libggml-cuda.so", f"\0Cuda compilation tools, release {release}\0")
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    assert choose({})[0] == chosen


def test_a_server_that_was_named_is_refused_and_not_replaced(bench, monkeypatch):
    monkeypatch.setenv("SCRIPTED_REFUSES", "--reasoning-budget")
    model = bench.model()
    assert '"--reasoning-budget": invalid value. Name another' in bench.error("fit", model)
    assert model.log("started") == []


def test_a_package_is_recorded_by_its_metadata_except_in_a_run_that_began_under_its_other_name(bench):
    server = put_in_cache(bench, "llama.cpp", "1", GOOD)
    assert [build_of(server, CARD, earlier) for earlier in ("", "2", "1")] == [*["9222 (conda cuda129_h1_0)"] * 2, "1"]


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
