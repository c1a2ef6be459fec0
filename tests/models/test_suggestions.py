"""`labbench model suggest`: which models it finds, what it says of their memory, and that their names work."""

import hashlib
import json
import os
import shutil

import gguf
import numpy as np
import pytest
from huggingface_hub import constants

from labbench.actions.models import find_confined_model, find_model
from labbench.actions.suggestions import suggest_models
from labbench.base.errors import BadInputError, NotFoundError
from labbench.base.progress import Progress
from labbench.catalog.suggestions import suggestion_for_listed
from labbench.models import hub, ollama_store
from labbench.models.estimates import Room, demand_of
from labbench.models.networks import read_network
from labbench.models.open_models import read_open_models
from labbench.models.settings import Launch
from tests.support.optional import long

COMMIT = "c" * 40


@pytest.fixture(autouse=True)
def _stores_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "ollama"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(ollama_store, "SERVICE_STORE", tmp_path / "service")


def write(path, architecture="llama", keys=None, tensors=("token_embd.weight",), context_tokens=32_768):
    """A key that starts with a dot belongs to the architecture."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_name(path.stem)
    if context_tokens:
        writer.add_context_length(context_tokens)
    adders = {str: writer.add_string, bool: writer.add_bool, int: writer.add_uint32, list: writer.add_array}
    for key, value in (keys or {}).items():
        adders[type(value)](architecture + key if key.startswith(".") else key, value)
    for name in tensors:
        writer.add_tensor(name, np.zeros((32, 32), np.float32))
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()
    return path


def write_projector(path):
    return write(path, "clip", {"clip.projector_type": "mlp"}, ["v.patch_embd.weight"], context_tokens=None)


def add_blob(store, content):
    digest = hashlib.sha256(content).hexdigest()
    (store / "blobs").mkdir(parents=True, exist_ok=True)
    (store / "blobs" / f"sha256-{digest}").write_bytes(content)
    return f"sha256:{digest}"


def manifest_of(store, **layers):
    return {
        "layers": [
            {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": add_blob(store, content)}
            for kind, content in layers.items()
        ]
    }


def pull(bench, place, manifest=None, **layers):
    text = json.dumps(manifest or manifest_of(bench.folder / "ollama", **layers))
    bench.write(f"ollama/{place}" if place.startswith("manifests") else f"ollama/manifests/{place}", text)


def in_hub_cache(bench, name, source):
    repository = bench.folder / "hub" / "models--acme--chat-GGUF"
    blob = repository / "blobs" / hashlib.sha256(source.read_bytes()).hexdigest()
    link = repository / "snapshots" / COMMIT / name
    for path in (blob, link):
        path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, blob)
    link.symlink_to(blob)
    return link


def here(bench, *options):
    models = bench.json("model", "suggest", *options)["models"]
    return {model["name"]: model for model in models if model["is_here"]}


def passed_over(bench):
    return {model["name"]: model["reason"] for model in bench.json("model", "suggest")["passed_over"]}


@pytest.fixture
def stocked(bench):
    """One model in each place."""
    scratch = bench.folder / "scratch"
    bench.run("model", "add", "mine", write(scratch / "registered.gguf"), status=0)
    write(bench.models / "sub" / "in folder.gguf")
    in_hub_cache(bench, "Q4/chat-Q4_K_M.gguf", write(scratch / "hub.gguf"))
    write(bench.folder / "user/.lmstudio/models/acme/studio-GGUF/studio-Q8_0.gguf")
    pull(bench, "registry.ollama.ai/library/tiny/1b", model=write(scratch / "ollama.gguf").read_bytes())
    return bench


def test_each_store_is_found_under_a_name_that_works(stocked):
    found = here(stocked)
    assert {name: model["source"] for name, model in found.items()} == {
        "mine": "registered",
        "in folder": "folder",
        "chat-Q4_K_M": "hub",
        "studio-Q8_0": "lmstudio",
        "tiny:1b": "ollama",
    }
    assert [find_model(stocked.lab(), model["model"], Progress()).name for model in found.values()] == list(found)


def test_a_name_with_a_space_is_printed_for_a_shell(stocked):
    assert f"'{stocked.models}/sub/in folder.gguf'" in stocked.run("model", "suggest", status=0).out.splitlines()


def test_nothing_is_hashed(bench):
    write(bench.models / "m.gguf")
    assert (list(here(bench)), (bench.folder / "cache/hashes").exists()) == (["m"], False)


def test_a_remote_caller_is_offered_only_what_it_may_name(stocked):
    (stocked.models / "outside.gguf").symlink_to(write(stocked.folder / "secret.gguf"))
    stocked.run("model", "add", "gone", gone := write(stocked.folder / "private/gone.gguf"), status=0)
    gone.unlink()
    lab = stocked.lab()
    suggested = suggest_models(lab, confined=True)
    offered = {model.model for model in suggested.models if model.is_here}
    assert offered == {"mine", "sub/in folder.gguf", f"hf:acme/chat-GGUF:Q4/chat-Q4_K_M.gguf@{COMMIT}"}
    assert len({find_confined_model(lab, model, Progress()).hash for model in offered}) == 3
    assert [word for word in (str(stocked.folder), "outside", "tiny", "studio") if word in repr(suggested)] == []


@pytest.mark.parametrize("named", ["ollama:tiny:1b", {"weights": "ollama:tiny:1b"}, "ollama:tiny:x.gguf"])
def test_a_remote_caller_cannot_name_ollamas_store(stocked, named):
    with pytest.raises((BadInputError, NotFoundError)) as refusal:
        find_confined_model(stocked.lab(), named, Progress())
    assert "blobs" not in str(refusal.value)


def test_a_file_that_an_earlier_folder_hides_is_offered_by_its_whole_path(bench):
    first, second = write(bench.models / "m.gguf"), write(bench.folder / "more/m.gguf", context_tokens=512)
    bench.set(model_dirs=f"{first.parent}:{second.parent}")
    offered = {model.model for model in suggest_models(bench.lab(), confined=True).models if model.is_here}
    assert offered == {"m.gguf", str(second)}


@long
def test_the_route(stocked):
    service = stocked.serve()
    suggested = service.get("/models/suggested", params={"memory_limit": "3GiB", "needs": "vision"}).json()
    assert (suggested["budget_mib"], [model["name"] for model in suggested["models"] if model["fits"]]) == (
        3072,
        ["Qwen3.5-2B-Q4_K_M"],
    )
    assert str(stocked.folder) not in service.get("/models/suggested").text
    for query in ({"memory_limit": "3"}, {"needs": "wings"}):
        assert service.get("/models/suggested", params=query).status_code == 422


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("mmproj-x.gguf", {}),
        ("mtp-x.gguf", {}),
        ("eyes.gguf", {"architecture": "clip", "context_tokens": None}),
        ("x.gguf", {"architecture": "nomic-bert"}),
        ("x.gguf", {"architecture": "qwen3", "keys": {".pooling_type": 3}}),
        ("x.gguf", {"keys": {".attention.causal": False}}),
        ("x.gguf", {"architecture": "gemma4-assistant"}),
        ("x.gguf", {"architecture": "eagle3"}),
        ("x.gguf", {"keys": {"general.type": "adapter"}}),
        ("vocabulary.gguf", {"tensors": ()}),
        ("downloading_x.gguf.part", {}),
    ],
)
def test_what_answers_no_prompt_is_left_out(bench, name, header):
    write(bench.models / name, **header)
    assert (here(bench), passed_over(bench)) == ({}, {})


def test_an_incomplete_model_is_passed_over_with_the_reason(bench):
    cut = write(bench.models / "cut.gguf")
    cut.write_bytes(cut.read_bytes()[:-100])
    write(bench.models / "split-00001-of-00002.gguf")
    write(bench.models / "filling.gguf").with_suffix(".gguf.aria2").touch()
    (bench.models / "empty.gguf").touch()
    (bench.models / "dangling.gguf").symlink_to("nowhere")
    write(bench.models / "odd.gguf", keys={".block_count": "many"})
    write(bench.models / "eyes/seeing.gguf").with_name("mmproj-F16.gguf").write_text("<html>")
    reasons = {"cut": "cut off", "split": "missing", "filling": "being downloaded", "empty": "not a GGUF"}
    reasons |= {"dangling": "missing", "odd": "damaged", "seeing": "projector"}
    found = passed_over(bench)
    assert (here(bench), {name: words for name, words in reasons.items() if words in found[name]}) == ({}, reasons)


def test_a_split_model_is_one_entry(bench):
    write(bench.models / "big-00001-of-00002.gguf", tensors=())
    write(bench.models / "big-00002-of-00002.gguf", context_tokens=None)
    assert list(here(bench)) == ["big"]


def test_a_file_that_is_replaced_is_read_again(bench):
    write(bench.models / "m.gguf")
    assert here(bench)["m"]["capabilities"] == []
    write(bench.models / "m.gguf", keys={"tokenizer.chat_template": "{% if tools %}", "general.license": "mit"})
    assert (here(bench)["m"]["capabilities"], here(bench)["m"]["licence"]) == (["tools"], "mit")


def test_copies_of_the_same_weights_appear_once(bench):
    original = write(bench.models / "m.gguf")
    shutil.copy(original, bench.models / "n.gguf")
    in_hub_cache(bench, "chat.gguf", original)
    pull(bench, "registry.ollama.ai/library/tiny/latest", model=original.read_bytes())
    assert list(here(bench)) == ["m"]
    for name in ("first", "second"):
        bench.run("model", "add", name, original, status=0)
    bench.run("model", "add", "warm", bench.toml("warm.toml", weights=original, temperature=0.5), status=0)
    assert list(here(bench)) == ["first", "warm"]


def test_a_listed_model_that_is_here_is_not_offered_for_download(bench):
    write(bench.models / "qwen3.5-2b-q4_k_m.gguf")
    models = bench.json("model", "suggest", "--memory-limit", "3GiB")["models"]
    assert [model["source"] for model in models if "qwen3.5-2b" in model["name"].lower()] == ["folder"]


def test_needs_keeps_the_models_with_that_capability(bench):
    write(bench.models / "blind.gguf")
    write_projector(write(bench.models / "eyes/seeing.gguf").with_name("mmproj-seeing-F16.gguf"))
    models = bench.json("model", "suggest", "--needs", "vision")["models"]
    assert [model["name"] for model in models if model["is_here"] or "gpt-oss" in model["name"]] == ["seeing"]


def test_only_an_endpoint_on_this_machine_is_suggested(bench):
    for name, host in (("near", "127.0.0.1:9"), ("far", "models.invalid")):
        bench.run("model", "add", name, name, "--base-url", f"http://{host}/v1", status=0)
    assert (list(here(bench)), list(passed_over(bench))) == (["near"], ["far"])


def test_lm_studios_own_settings_say_where_its_store_is(bench):
    bench.write("user/.lmstudio-home-pointer", f"{bench.folder}/moved\n")
    bench.write("moved/settings.json", json.dumps({"downloadsFolder": str(bench.folder / "disk")}))
    bench.write("user/.lmstudio/settings.json", "[damaged")
    write(bench.folder / "disk/acme/m/m.gguf")
    assert list(here(bench)) == ["m"]


@pytest.mark.parametrize(
    ("place", "name"),
    [
        ("registry.ollama.ai/library/tiny/latest", "tiny:latest"),
        ("registry.ollama.ai/acme/tiny/1b", "acme/tiny:1b"),
        ("hf.co/acme/tiny-GGUF/tiny-Q8_0.gguf", "hf.co/acme/tiny-GGUF:tiny-Q8_0.gguf"),
        ("manifests-v2/ollama.com/library/tiny/1b", "tiny:1b"),
    ],
)
def test_an_ollama_model_has_ollamas_name_and_its_weights_identity(bench, place, name):
    weights = write(bench.folder / "w.gguf")
    pull(bench, place, model=weights.read_bytes())
    bench.write("ollama/manifests/registry.ollama.ai/library/damaged/latest", "{")
    assert [model["model"] for model in here(bench).values()] == [f"ollama:{name}"]
    ours, plain = (find_model(bench.lab(), written, Progress()) for written in (f"ollama:{name}", str(weights)))
    assert (ours.name, ours.hash) == (name, plain.hash)


def test_of_ollamas_variants_the_one_for_llama_cpp_is_taken(bench):
    store = bench.folder / "ollama"
    theirs = manifest_of(store, model=write(bench.folder / "a.gguf", "gptoss").read_bytes()) | {"runner": "ggml"}
    ours = json.dumps(manifest_of(store, model=write(bench.folder / "b.gguf").read_bytes())).encode()
    variants = [theirs, {"digest": add_blob(store, ours), "runner": "llamacpp", "layers": None}]
    pull(bench, "manifests-v2/ollama.com/library/tiny/1b", {"manifests": variants, "layers": None})
    assert list(here(bench)) == ["tiny:1b"]


def test_a_settings_file_can_name_an_ollama_model_with_its_projector(bench):
    layers = {"model": write(bench.folder / "w.gguf"), "projector": write_projector(bench.folder / "p.gguf")}
    pull(bench, "ollama.com/library/eyes/latest", **{kind: path.read_bytes() for kind, path in layers.items()})
    model = find_model(bench.lab(), str(bench.toml("warm.toml", weights="ollama:eyes", temperature=0.5)), Progress())
    assert model.settings["projector"] == hashlib.sha256(layers["projector"].read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("header", "layers", "reason"),
    [
        ({"architecture": "gptoss"}, {}, "only Ollama can load"),
        ({"architecture": "gemma3"}, {}, "only Ollama can load"),
        ({"architecture": "qwen35", "tensors": ["blk.0.ssm_dt"]}, {}, "only Ollama can load"),
        ({"architecture": "mistral3", "tensors": ["v.blk.0.attn_q.weight"]}, {}, "only Ollama can load"),
        ({}, {"adapter": b"lora"}, "adapter"),
        ({}, {"template": b"{{ .Prompt }}"}, "chat template"),
    ],
)
def test_what_only_ollama_can_run_is_passed_over_and_refused(bench, header, layers, reason):
    pull(bench, "ollama.com/library/own/1b", model=write(bench.folder / "w.gguf", **header).read_bytes(), **layers)
    assert (here(bench), reason in passed_over(bench)["own:1b"]) == ({}, True)
    assert reason in bench.error("model", "add", "x", "ollama:own:1b")


def test_an_unknown_ollama_model_gets_the_known_ones(stocked):
    assert "tiny:1b" in stocked.error("model", "add", "x", "ollama:tiny")


SHAPE = {".block_count": 12, ".attention.head_count": 16, ".embedding_length": 2048}
WIDE = SHAPE | {".attention.head_count_kv": 4, ".attention.key_length": 256, ".attention.value_length": 256}
SLIDING = {".attention.sliding_window": 1024, ".attention.key_length_swa": 128, ".attention.value_length_swa": 128}


@pytest.mark.parametrize(
    ("architecture", "keys", "launch", "mib"),
    [
        ("llama", SHAPE, {}, 12 * 64),
        ("llama", SHAPE | {".attention.head_count_kv": 4}, {}, 12 * 16),
        ("llama", SHAPE | {".attention.head_count_kv": 4}, {"kv_cache_type": "q8_0"}, 12 * 8.5),
        ("lfm2", SHAPE | {".attention.head_count_kv": [0, 0, 4] * 4}, {}, 4 * 16),
        ("qwen35", WIDE | {".full_attention_interval": 4}, {}, 3 * 32),
        ("gpt-oss", WIDE | {".attention.sliding_window": 512}, {}, 6 * 32 + 6 * 4),
        ("gemma4", WIDE | SLIDING | {".attention.sliding_window_pattern": [True, True, False] * 4}, {}, 4 * 32 + 8 * 3),
        ("mamba", {".block_count": 12, ".attention.head_count": 0}, {}, 0),
    ],
)
def test_the_estimate_counts_each_layers_cache(tmp_path, architecture, keys, launch, mib):
    network = read_network(write(tmp_path / "m.gguf", architecture, keys))
    assert demand_of({"weights": network}, Launch(**launch), 8192).total_mib == pytest.approx(mib, abs=0.1)


def test_a_size_is_an_estimate_until_it_is_measured(bench):
    model = bench.model()
    assert (here(bench)["m"]["is_measured"], "  estimated " in bench.run("model", "suggest").out) == (False, True)
    fitted = bench.json("fit", model)
    measured = here(bench)["m"]
    assert (measured["is_measured"], measured["fits"], measured["context_tokens"]) == (True, True, 1024)
    assert measured["memory_mib"] == pytest.approx(fitted["peak_memory_mib"], abs=1)
    assert here(bench, "--memory-limit", "1MiB")["m"]["fits"] is False
    bench.run("model", "add", "other", bench.toml("other.toml", weights=model, kv_cache_type="q8_0"), status=0)
    assert here(bench)["other"]["is_measured"] is False


@long
def test_a_mixture_of_experts_is_measured_with_its_experts_in_host_memory(bench, gpu):
    script = {"base_mib": 12_000, "mib_per_step": 36, "mib_per_expert_layer": 200}
    fitted = bench.finish("fit", bench.model(context_tokens=8192, experts=128, **script), "--json").json
    suggested = bench.finish("model", "suggest", "--json").json
    measured = suggested["models"][0]
    assert suggested["budget_mib"] == fitted["budget_mib"]
    assert [measured[key] for key in ("is_measured", "fits", "uses_host_memory")] == [True, True, True]
    assert (measured["memory_mib"], measured["context_tokens"]) == (fitted["peak_memory_mib"], 8192)


@long
def test_an_ollama_model_runs_under_its_name(bench):
    weights = bench.model().path
    pull(bench, "ollama.com/library/tiny/1b", model=weights.read_bytes())
    (blob,) = (bench.folder / "ollama/blobs").iterdir()
    shutil.copy(weights.with_suffix(".json"), blob.with_suffix(".json"))
    weights.unlink()
    (result,) = bench.json("run", here(bench)["tiny:1b"]["model"], "--family", bench.sums())["results"]
    assert (result["model"], result["score"], here(bench)["tiny:1b"]["is_measured"]) == ("tiny:1b", 100, True)


def test_a_file_whose_name_is_not_utf_8_is_passed_over(bench):
    write(bench.models / "m.gguf").rename(bench.models / os.fsdecode(b"caf\xe9.gguf"))
    assert (here(bench), list(passed_over(bench))) == ({}, ["caf?"])


class Card:
    is_gpu, uses_host_memory = True, False


class Processor:
    is_gpu, uses_host_memory = False, True


@pytest.mark.parametrize(
    ("device", "budget_mib", "host_mib", "name", "expected"),
    [
        (Card, 3700, 14_000, "Qwen3.5-2B", ("Q8_0", False)),
        (Card, 3700, 14_000, "Qwen3.5-9B", None),
        (Card, 7700, 14_000, "Qwen3.5-9B", ("Q4_K_M", False)),
        (Card, 7700, 30_000, "Qwen3.6-35B-A3B", ("UD-Q4_K_M", True)),
        (Card, 7700, 12_000, "Qwen3.6-35B-A3B", ("UD-Q3_K_M", True)),
        (Card, 7700, 6_000, "Qwen3.6-35B-A3B", None),
        (Card, 2000, 60_000, "Qwen3.6-35B-A3B", None),
        (Card, 7700, 60_000, "Qwen3.8-27B", None),
        (Card, 24_000, 14_000, "Qwen3.8-27B", ("UD-Q5_K_M", False)),
        (Card, 48_000, 14_000, "gemma-4-31B-it", ("Q8_0", False)),
        (Processor, 30_000, 30_000, "Qwen3.5-9B", ("Q4_K_M", False)),
        (Processor, 8_000, 30_000, "gpt-oss-20b", None),
    ],
)
def test_the_recommended_quantisation(device, budget_mib, host_mib, name, expected):
    (listed,) = (model for model in read_open_models().models if model.name == name)
    suggestion = suggestion_for_listed(listed, Room(device, budget_mib, host_mib))
    chosen = (suggestion.model.rpartition(":")[2], suggestion.uses_host_memory)
    assert (chosen if suggestion.fits else None) == expected
    assert all(option.memory_mib <= budget_mib for option in suggestion.quantisations)


@pytest.mark.parametrize("listed", read_open_models().models, ids=lambda listed: listed.name)
def test_each_listed_quantisation_names_one_file_of_its_repository(bench, listed):
    source = write(bench.folder / "w.gguf")
    snapshot = bench.folder / "hub" / f"models--{listed.repository.replace('/', '--')}" / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)
    for name in listed.quantisations:
        (snapshot / f"{listed.name}-{name}.gguf").symlink_to(source)
    pinned = [hub.pin(f"hf:{listed.repository}:{name}").reference for name in listed.quantisations]
    assert pinned == [f"hf:{listed.repository}:{listed.name}-{name}.gguf@{COMMIT}" for name in listed.quantisations]
    assert list(listed.quantisations.values()) == sorted(listed.quantisations.values())
    assert ("vision" in listed.capabilities) == (listed.projector_bytes > 0)


@pytest.mark.parametrize(("option", "words"), [("--memory-limit", "with its unit"), ("--needs", "vision")])
def test_a_bad_option_is_refused(bench, option, words):
    assert words in bench.run("model", "suggest", option, "8", status=2).err
