import pytest

from labbench.models.file_names import models_among, projectors_for
from tests.support.bench import write_gguf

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
