import os
import signal

import pytest

from labbench.base.progress import Progress
from labbench.models.file_names import draft_heads_for, models_among, projectors_for
from labbench.models.folders import new_weights
from labbench.models.identity import has_found_head
from labbench.models.settings import LocalSettings
from tests.support.bench import write_gguf
from tests.support.generated_models import generate
from tests.support.optional import long

MIXED = ["SmolLM3-3B-Q4_K_M.gguf", "SmolVLM-256M-Q8_0.gguf", "mmproj-SmolVLM-256M-f16.gguf"]


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (MIXED, None),
        (MIXED[1:] + MIXED[:1], MIXED[2]),
        (
            ["gemma-3-4b-it-UD-Q4_K_XL.gguf", "gemma-3-4b-it-BF16.gguf", "mmproj-BF16.gguf", "mmproj-F16.gguf"],
            "mmproj-F16.gguf",
        ),
        (["gemma-3-4b-it-q4_0.gguf", "mmproj-model-f16-4B.gguf"], "mmproj-model-f16-4B.gguf"),
        (["Q4/big-Q4_K_M-00001-of-00002.gguf", "big.mmproj-Q8_0.gguf"], "big.mmproj-Q8_0.gguf"),
        (["a-Q4_0.gguf", "b-Q4_0.gguf", "mmproj-F16.gguf"], None),
        (["Qwen2.5-7B-Q4_0.gguf", "mmproj-Qwen2.5-VL-7B-f16.gguf"], None),
    ],
)
def test_a_projector_goes_with_the_first_model_only_if_the_names_say_so(names, found):
    assert next(iter(projectors_for(names[0], names)), None) == found


def test_helpers_are_no_models_and_models_that_are_named_for_them_are():
    helpers = ["mtp-x-Q4_K_M.gguf", "MTP/x-Q8_0.gguf", "eagle3-x-Q4_K_M.gguf", "imatrix.gguf", "x-imatrix.gguf"]
    models = ["Eagle-7B-Q4_0.gguf", "x-MTP-Q4_K_M.gguf", "x-Q4_K_M-imatrix.gguf"]
    assert models_among([*helpers, "imatrix_unsloth.gguf", "mmproj-x.gguf", *models]) == models


def test_the_projector_beside_a_file_is_used_unless_the_settings_say_none(bench):
    model = bench.model("eyes-Q8_0")
    write_gguf(bench.models / "mmproj-eyes-f16.gguf", context_tokens=None, architecture="clip")
    assert "mmproj-eyes-f16.gguf" in bench.json("fit", model)["command"]
    assert "--mmproj " not in bench.json("fit", bench.toml("s.toml", weights=model, projector="none"))["command"]


@pytest.mark.parametrize(("name", "is_used"), [("Eyes", True), ("Gemma", False)])
def test_a_projector_whose_file_names_no_model_is_known_by_its_header(bench, name, is_used):
    model = bench.model("eyes-Q8_0")
    write_gguf(bench.models / "mmproj-F16.gguf", context_tokens=None, architecture="clip", name=name)
    assert ("mmproj-F16" in bench.json("fit", model)["command"]) == is_used


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["gemma-4-12B-it-qat-UD-Q4_K_XL.gguf", "mtp-gemma-4-12B-it.gguf"], "mtp-gemma-4-12B-it.gguf"),
        (["g-Q4_0.gguf", "MTP/g-BF16-MTP.gguf", "MTP/g-Q8_0-MTP.gguf"], "MTP/g-Q8_0-MTP.gguf"),
        (["q-Q4_0.gguf", "eagle3-q-Q8_0.gguf", "dflash-q-Q8_0.gguf", "mtp-q-Q4_0.gguf"], "mtp-q-Q4_0.gguf"),
        (["gpt-oss-20b-MXFP4.gguf", "gpt-oss-20b-eagle3-F16.gguf"], "gpt-oss-20b-eagle3-F16.gguf"),
        (["q-9B-Q4_0.gguf", "q-27B-Q4_0.gguf", "mtp-q-27B-Q8_0.gguf"], None),
        (["q-Q4_0.gguf", "q-MTP-Q8_0.gguf", "draft-q-Q8_0.gguf"], None),
        (["mtp-q-Q4_0.gguf", "mtp-q-Q8_0.gguf"], None),
    ],
)
def test_a_draft_head_goes_with_the_first_model_only_if_the_names_say_so(names, found):
    assert next(iter(draft_heads_for(names[0], names)), None) == found


@pytest.fixture
def drafts(monkeypatch):
    flags = "--model-draft --gpu-layers-draft --spec-type --spec-draft-n-max --spec-draft-p-min"
    monkeypatch.setenv("SCRIPTED_MORE_FLAGS", flags)


@pytest.mark.usefixtures("drafts")
@pytest.mark.parametrize(
    ("file", "architecture", "stated", "words"),
    [
        ("mtp-m.gguf", "gemma4-assistant", {}, "--spec-type draft-mtp --spec-draft-n-max 3 --spec-draft-p-min 0.0"),
        ("eagle3-m.gguf", "eagle3", {}, "--spec-type draft-eagle3"),
        ("x.gguf", "dflash", {"draft": "home/models/x.gguf", "draft_tokens": 7}, "draft-dflash --spec-draft-n-max 7"),
        ("x.gguf", "llama", {"draft": "home/models/x.gguf"}, "--spec-type draft-simple --spec-draft-n-max 16"),
        ("mtp-m.gguf", "gemma4-assistant", {"ngram": "simple"}, "--spec-type ngram-simple"),
        ("mtp-m.gguf", "gemma4-assistant", {"draft": "none"}, None),
        ("mtp-m.gguf", "llama", {}, None),
    ],
)
def test_a_draft_is_used_in_the_way_that_its_header_calls_for(bench, file, architecture, stated, words):
    write_gguf(bench.models / file, architecture=architecture)
    command = bench.json("fit", bench.toml("s.toml", weights=bench.model(context_tokens=256), **stated))["command"]
    assert words in command if words else "--spec-type" not in command


@long
@pytest.mark.usefixtures("drafts")
@pytest.mark.parametrize(
    "script",
    [
        {"leaves_speculated_unrated": True},
        {"dies_of_a_draft": ["failed to load draft model, 'mtp-m.gguf'", 1]},
        {"dies_of_a_draft": ["GGML_ASSERT(scripted) failed", -signal.SIGABRT]},
        {"log": "failed to initialize speculative decoding context: no"},
    ],
)
def test_a_found_head_is_left_out_where_it_would_cost_the_run_or_its_confidence(bench, script):
    write_gguf(bench.models / "mtp-m.gguf", architecture="gemma4-assistant")
    finished = bench.finish("run", bench.model(context_tokens=256, **script), "--family", bench.sums(1), "--json")
    assert "runs without its draft head" in finished.err
    assert not bench.json("show", "official-1")["applied"].get("speculation")
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    assert "--spec-type" not in (bench.folder / "recipe/serve.sh").read_text()


@long
def test_a_build_that_cannot_draft_leaves_out_a_found_head_and_refuses_another(bench):
    write_gguf(bench.models / "mtp-m.gguf", architecture="gemma4-assistant")
    model, other = bench.model(context_tokens=256), write_gguf(bench.models / "x.gguf", architecture="eagle3")
    assert "--model-draft" not in bench.json("fit", model)["command"]
    assert "has no --gpu-layers-draft" in bench.error("fit", bench.toml("s.toml", weights=model, draft=other))


@pytest.mark.parametrize(
    ("draft", "is_found"),
    [
        ("hf:o/q:mtp-q.gguf", True),
        ("hf:o/q:MTP/q-Q8_0.gguf", True),
        ("hf:o/r:mtp-q.gguf", False),
        ("hf:o/q:s.gguf", False),
    ],
)
def test_a_found_head_is_known_without_the_hub(draft, is_found):
    commit = "@" + "a" * 40
    assert has_found_head(LocalSettings(weights="hf:o/q:q-Q4_0.gguf" + commit, draft=draft + commit)) == is_found


def test_a_draft_head_is_no_model(bench):
    head = generate(bench.models / "mtp-x.gguf", "qwen35", trunk=False, draft_head=True)
    assert "only a draft head" in bench.error("fit", head)
    os.utime(head, (0, 0))
    assert new_weights(bench.lab(), [], Progress()) == ([], [])
