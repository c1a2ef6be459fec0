"""The starter model: SmolLM2-135M-Instruct from its publisher, written to GGUF here and quantised on request."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from families import suggest
from labbench.base.errors import BadInputError, FaultError
from labbench.base.files import write_whole
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads.cache import require_space, sole_writer
from labbench.downloads.engine_builds import engine_environment, own_program, packaged_program
from labbench.models import hub

_REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
_COMMIT = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_QUANTS = ("F16", "Q8_0", "Q6_K", "Q5_K_M", "Q5_0", "Q4_K_M", "Q4_0", "Q3_K_M", "Q2_K")
_QUANTISER = "llama-quantize"
_F16_BYTES = 271_000_000


def full_name(reference: str) -> str:
    quant = reference.partition(":")[2].upper() or "Q8_0"
    if quant not in _QUANTS:
        raise BadInputError(f"The starter model has no quantisation {quant!r}. {suggest(quant, _QUANTS)}")
    return f"starter:{quant}"


def cached_path(reference: str, cache: Path) -> Path:
    return cache / "starter" / f"SmolLM2-135M-Instruct-{full_name(reference).partition(':')[2]}.gguf"


def fetch(reference: str, settings: Settings, progress: Progress) -> Path:
    quant = full_name(reference).partition(":")[2]
    target = cached_path(reference, settings.cache)
    if target.exists():
        return target
    with sole_writer(target.with_suffix(".lock"), reference, progress):
        if not target.exists():
            require_space(target.parent, _F16_BYTES, "The starter model")
            with write_whole(target) as draft:
                _convert(draft, progress) if quant == "F16" else _quantise(draft, quant, settings, progress)
    return target


def _quantise(target: Path, quant: str, settings: Settings, progress: Progress) -> None:
    source = fetch("starter:F16", settings, progress)
    program = own_program(_QUANTISER, settings) or packaged_program(_QUANTISER, settings, progress)
    progress.begin("quantising", f"starter:{quant}")
    try:
        done = subprocess.run(
            [program, source, target, quant], capture_output=True, timeout=600, env=engine_environment()
        )
    except subprocess.TimeoutExpired:
        raise FaultError(f"{program} did not finish in 10 minutes.") from None
    if done.returncode:
        raise FaultError(f"{program} failed:\n{done.stderr[-600:].decode(errors='replace')}")


def _convert(target: Path, progress: Progress) -> None:
    import gguf

    *descriptions, safetensors = hub.download(_REPO, _COMMIT, _FILES, progress)
    config, tokenizer, tokenizer_config = (json.loads(path.read_bytes()) for path in descriptions)
    progress.begin("converting", "starter:F16")
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(_REPO.partition("/")[2])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(tokenizer_config["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(safetensors, config):
        writer.add_tensor(str(names.get_name(name, try_suffixes=(".weight",))), tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: Any, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    from gguf import TokenType

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([TokenType.CONTROL if i in special else TokenType.NORMAL for i in range(len(vocabulary))])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(safetensors: Path, config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    import numpy as np
    from gguf.utility import SafetensorsLocal

    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, entry in sorted(SafetensorsLocal(safetensors).tensors.items()):
        # A bfloat16 is the upper half of a float32.
        tensor = (entry.mmap_bytes().view("<u2").astype(np.uint32) << 16).view(np.float32).reshape(entry.shape)
        if count := heads.get(name.split(".")[-2]):
            # The publisher rotates the two halves of a head; llama.cpp rotates neighbouring pairs.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        yield name, np.asarray(tensor if tensor.ndim == 1 else tensor.astype(np.float16))
