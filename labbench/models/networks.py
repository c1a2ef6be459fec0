"""Tell from a GGUF file's header what network it holds: whether it answers prompts, and what takes its memory."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from labbench.base.errors import BadInputError
from labbench.base.hashes import digest
from labbench.models.gguf_header import Header, read_header
from labbench.models.weights import fingerprint, part_names

_NOTE_VERSION = 2  # raise it with any change to what is worked out here
_SAMPLES, _SAMPLE_BYTES = 32, 4096
_MICRO_BATCH_TOKENS = 512
_MOST_LAYERS = 1024

# Encoders, projectors and draft heads.
_NOT_FOR_PROMPTS = re.compile(r"bert|embed|encoder|^clip$|^eagle\d|^dflash$|-assistant$")
_POOLING_TYPES = (1, 2, 3, 4)
# One layer in so many sees the whole context. llama.cpp knows this of these networks, and their files do not say it.
_WINDOW_PERIODS = {"gemma2": 2, "gemma3": 6, "gemma3n": 5, "gpt-oss": 2, "cohere2": 4, "olmo2": 4}

# Ollama converts some models itself, and loads those through translations that llama.cpp lacks.
_OLLAMA_ARCHITECTURES = {"gptoss", "olmo3", "qwen25vl", "deepseekocr", "glmocr", "glm4moelite", "mllama"}
_OLLAMA_TENSOR = re.compile(r"^(v|a|mm|mtp)\.|\.ssm_dt$")


class Attention(BaseModel, frozen=True):
    """This is the cache of one layer."""

    values_per_token: int
    window_tokens: int | None


class Network(BaseModel, frozen=True):
    name: str
    answers_prompts: bool
    is_in_ollama_format: bool
    has_chat_template: bool
    has_tools: bool
    has_experts: bool
    licence: str | None
    trained_tokens: int
    layers: int
    attention: list[Attention]
    file_bytes: int
    expert_bytes: int
    sample_hash: str
    """Of blocks from all through the file. It finds copies without reading gigabytes, and is no model's identity."""

    def cached_values(self, context_tokens: int) -> int:
        def tokens_in(layer: Attention) -> int:
            if layer.window_tokens is None:
                return context_tokens
            return min(layer.window_tokens + _MICRO_BATCH_TOKENS, context_tokens)

        return sum(layer.values_per_token * tokens_in(layer) for layer in self.attention)


class UnusableError(BadInputError):
    """Its message is a reason that can follow the model's name. It holds no path."""


def read_network(path: Path, cache: Path | None = None) -> Network:
    """A header takes a tenth of a second to read, so what it said is kept in the cache."""
    parts = [path.with_name(name) for name in part_names(path.name)]
    try:
        if not all(part.is_file() for part in parts):
            raise UnusableError("it is missing, or not wholly downloaded")
        if any(part.with_name(f"{part.name}.aria2").exists() for part in parts):
            raise UnusableError("it is still being downloaded")
        if cache is None:
            return _read(parts)
        note = cache / "networks" / digest([_NOTE_VERSION, *map(fingerprint, parts)])
        with suppress(OSError, ValidationError):
            return Network.model_validate_json(note.read_bytes())
        network = _read(parts)
    except OSError as error:
        raise UnusableError(f"it cannot be read ({error.strerror})") from None
    with suppress(OSError):  # without the note it is only slower
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(network.model_dump_json())
    return network


def _read(parts: Sequence[Path]) -> Network:
    try:
        headers = [read_header(part) for part in parts]
        header = headers[0]
        tensors = {name: size for part in headers for name, size in part.tensor_bytes.items()}
        return Network(
            name=header.name,
            answers_prompts=bool(tensors) and _answers_prompts(header),
            is_in_ollama_format=_is_in_ollama_format(header),
            has_chat_template=bool(header.chat_template),
            has_tools="tools" in header.chat_template,
            has_experts=header.experts > 1,
            licence=_licence(header),
            trained_tokens=header.context_tokens or 0,
            layers=min(header.layers, _MOST_LAYERS),
            attention=_attention(header),
            file_bytes=sum(part.stat().st_size for part in parts),
            expert_bytes=sum(size for name, size in tensors.items() if "_exps" in name),
            sample_hash=_sample_hash(parts),
        )
    except (BadInputError, TypeError, ValueError, IndexError, RecursionError):
        raise UnusableError("it is cut off, damaged or not a GGUF file. Download it again") from None


def _stated(header: Header, key: str) -> Any:
    return header.metadata.get(f"{header.architecture}.{key}")


def _answers_prompts(header: Header) -> bool:
    return (
        bool(header.context_tokens)
        and header.metadata.get("general.type", "model") == "model"
        and not _NOT_FOR_PROMPTS.search(header.architecture)
        and _stated(header, "pooling_type") not in _POOLING_TYPES
        and _stated(header, "attention.causal") is not False
    )


def _is_in_ollama_format(header: Header) -> bool:
    metadata, architecture = header.metadata, header.architecture
    if architecture == "clip":
        return not any(key.endswith("projector_type") for key in metadata)
    if architecture in _OLLAMA_ARCHITECTURES or any(map(_OLLAMA_TENSOR.search, header.tensor_bytes)):
        return True
    if architecture == "gemma3":
        return _stated(header, "attention.layer_norm_rms_epsilon") is None
    if architecture == "gemma4":
        return metadata.get("tokenizer.ggml.model") == "llama"
    return architecture == "lfm2" and "token_embd_norm.weight" not in header.tensor_bytes


def _licence(header: Header) -> str | None:
    licence = header.metadata.get("general.license")
    if licence == "other":
        licence = header.metadata.get("general.license.name", licence)
    return str(licence)[:100] if licence else None


def _attention(header: Header) -> list[Attention]:
    """Give the layers that keep a cache. Where the header leaves doubt, a layer counts in full."""

    def of_layer(key: str, layer: int) -> Any:
        value = _stated(header, key)
        return value[layer] if isinstance(value, list) else value

    without_cache = sum(_stated(header, key) or 0 for key in ("attention.shared_kv_layers", "nextn_predict_layers"))
    caches = []
    for layer in range(min(header.layers, _MOST_LAYERS) - without_cache):
        heads = of_layer("attention.head_count", layer)
        is_recurrent = (layer + 1) % (_stated(header, "full_attention_interval") or 1) != 0
        if not heads or is_recurrent:
            continue
        window = _window_of(header, layer)
        values = 0
        for key in ("attention.key_length", "attention.value_length"):
            length = _stated(header, key) or (_stated(header, "embedding_length") or 0) // heads
            values += (_stated(header, f"{key}_swa") or length) if window else length
        cached_heads = of_layer("attention.head_count_kv", layer)
        values *= heads if cached_heads is None else cached_heads
        caches.append(Attention(values_per_token=values, window_tokens=window))
    return caches


def _window_of(header: Header, layer: int) -> int | None:
    pattern = _stated(header, "attention.sliding_window_pattern") or _WINDOW_PERIODS.get(header.architecture, 1)
    slides = pattern[layer] if isinstance(pattern, list) else (layer + 1) % pattern != 0
    return (_stated(header, "attention.sliding_window") or None) if slides else None


def _sample_hash(parts: Sequence[Path]) -> str:
    sample = hashlib.sha256()
    for part in parts:
        size = part.stat().st_size
        sample.update(str(size).encode())
        with part.open("rb") as file:
            for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(offset)
                sample.update(file.read(_SAMPLE_BYTES))
    return sample.hexdigest()
