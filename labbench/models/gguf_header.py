"""Read a GGUF file's header, and check that the file is whole.

The `gguf` package's reader spends seconds and hundreds of MiB on a large vocabulary, and refuses tensor types newer
than itself, which the engine may well know.
"""

import math
import mmap
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labbench.base.errors import BadInputError

MTP = "draft-mtp"
BEGINNING_BYTES = 64 * 1024
"""The network is described before the vocabulary, which is what makes a header long."""

_SCALARS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_STRING, _ARRAY = 8, 9
_MOST_LAYERS = 1024  # a longer array is part of the vocabulary
_SAMPLING = "general.sampling."
# Architectures that only draft for another model, with llama.cpp's name for their way of drafting.
_HEAD_ARCHITECTURES = {"eagle3": "draft-eagle3", "dflash": "draft-dflash", "gemma4-assistant": MTP}
# With these projectors, the tokens of an image attend to each other. Gemma 4 E2B and E4B are the exceptions.
_IMAGE_TOKENS = {"gemma3": 256, "deepseek4v": 384, "gemma4v": 1120, "gemma4uv": 1120, "sensenova_u1": 4096}
_SMALL_GEMMA4_WIDTHS = (1536, 2560)
_HUB_REPO = re.compile(r"https://huggingface\.co/(\w[\w.-]*/\w[\w.-]*)/?")


@dataclass(frozen=True, slots=True)
class Header:
    architecture: str
    context_tokens: int | None
    chat_template: str
    name: str
    layers: int
    experts: int
    sampling: dict[str, float]
    """What its publisher recommends, by the names that GGUF gives."""
    base_repo: str | None
    """On the hub, of the model that it was converted from."""
    metadata: dict[str, Any]
    """Of the arrays, only short ones of numbers have their values."""
    tensor_bytes: dict[str, int]

    @property
    def draft_head(self) -> str | None:
        """How the file drafts, if it is only a head for another model."""
        has_trunk = self._is_split or any(name.startswith("blk.0.") for name in self.tensor_bytes)
        return _HEAD_ARCHITECTURES.get(self.architecture, MTP if self._predicts_further and not has_trunk else None)

    @property
    def has_own_head(self) -> bool:
        """Whether it is a whole model with layers that predict further tokens."""
        return self._predicts_further and not self.draft_head

    @property
    def image_tokens(self) -> int:
        """For a projector, the most tokens of an image that must be read in one micro-batch."""
        kind = self.metadata.get("clip.vision.projector_type") or self.metadata.get("clip.projector_type", "")
        if kind == "gemma4v" and self.metadata.get("clip.vision.projection_dim") in _SMALL_GEMMA4_WIDTHS:
            return 0
        return _IMAGE_TOKENS.get(kind, 0)

    @property
    def _predicts_further(self) -> bool:
        # A file may declare such layers and leave them out. The tensors of a split file are spread over its parts.
        has_layers = self._is_split or any(".nextn." in name for name in self.tensor_bytes)
        return has_layers and bool(self.metadata.get(f"{self.architecture}.nextn_predict_layers"))

    @property
    def _is_split(self) -> bool:
        return bool(self.metadata.get("split.count", 1) > 1)


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise BadInputError(f"{path} is not a GGUF file. Download it again, or give a .gguf file.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            size = len(data)
            try:
                metadata, tensor_bytes, needed = _Cursor(data).header()
            except (struct.error, KeyError, OverflowError, TypeError, ZeroDivisionError):
                raise BadInputError(
                    f"{path} is cut off or damaged inside its header, at {size:,} bytes. Download it again."
                ) from None
    if size < needed:
        raise BadInputError(f"{path} is cut off: it has {size:,} of {needed:,} bytes. Download it again.")
    architecture = metadata.get("general.architecture", "")
    return Header(
        architecture,
        metadata.get(f"{architecture}.context_length"),
        metadata.get("tokenizer.chat_template", ""),
        metadata.get("general.name", ""),
        metadata.get(f"{architecture}.block_count") or 0,
        metadata.get(f"{architecture}.expert_count") or 0,
        {
            name.removeprefix(_SAMPLING): value
            for name, value in metadata.items()
            if name.startswith(_SAMPLING) and type(value) in (int, float)
        },
        repo[1] if (repo := _HUB_REPO.fullmatch(str(metadata.get("general.base_model.0.repo_url")))) else None,
        metadata,
        tensor_bytes,
    )


def has_experts(beginning: bytes) -> bool:
    return _count_in(beginning, b"expert_count") > 1


def architecture_in(beginning: bytes) -> str | None:
    found = re.search(rb"general\.architecture\x08\0\0\0(.)\0{7}", beginning, re.DOTALL)
    return beginning[found.end() :][: found[1][0]].decode(errors="replace") if found else None


def drafting_in(beginning: bytes) -> str | None:
    """Tell from a file's first bytes how it can draft as a head."""
    predicts_further = _count_in(beginning, b"nextn_predict_layers") > 0
    return _HEAD_ARCHITECTURES.get(architecture_in(beginning) or "", MTP if predicts_further else None)


def header_naming(architecture: str) -> bytes:
    """Make a file's content that names an architecture, and has nothing else."""

    def string(text: str) -> bytes:
        return struct.pack("<Q", len(text.encode())) + text.encode()

    pair = string("general.architecture") + struct.pack("<I", _STRING) + string(architecture)
    return b"GGUF" + struct.pack("<IQQ", 3, 0, 1) + pair + bytes(32)


def _count_in(beginning: bytes, key: bytes) -> int:
    count = re.search(rb"\." + key + rb"\x04\0\0\0(.{4})", beginning, re.DOTALL)
    return int.from_bytes(count[1], "little") if count else 0


class _Cursor:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self._offset = 8  # after the magic and the version

    def header(self) -> tuple[dict[str, Any], dict[str, int], int]:
        """The metadata, the size of each tensor, and the size that the file must have."""
        from gguf import GGML_QUANT_SIZES

        sizes = {int(kind): size for kind, size in GGML_QUANT_SIZES.items()}
        tensors, pairs = self._read("Q"), self._read("Q")
        metadata = {self._value(_STRING): self._value(self._read("I")) for _ in range(pairs)}
        data_bytes, tensor_bytes = 0, {}
        for _ in range(tensors):
            name = self._value(_STRING)
            elements = math.prod(self._read("Q") for _ in range(self._read("I")))
            block, block_bytes = sizes.get(self._read("I"), (1, 0))
            tensor_bytes[name] = elements // block * block_bytes
            data_bytes = max(data_bytes, self._read("Q") + tensor_bytes[name])
        padding = -self._offset % metadata.get("general.alignment", 32) if tensors else 0
        return metadata, tensor_bytes, self._offset + padding + data_bytes

    def _value(self, kind: int) -> Any:
        if kind == _STRING:
            length = self._read("Q")
            self._offset += length
            return self._data[self._offset - length : self._offset].decode(errors="replace")
        if kind != _ARRAY:
            return self._read(_SCALARS[kind])
        item_kind, count = self._read("I"), self._read("Q")
        if item_kind in _SCALARS and count <= _MOST_LAYERS:
            return [self._value(item_kind) for _ in range(count)]
        if item_kind in _SCALARS:
            self._offset += count * struct.calcsize(_SCALARS[item_kind])
        elif item_kind == _STRING:
            self._skip_strings(count)
        else:
            for _ in range(count):
                self._value(item_kind)
        return None

    def _skip_strings(self, count: int) -> None:
        # A vocabulary and its merges are half a million strings, so this loop is most of the time that a header takes.
        length_at, data, offset = struct.Struct("<Q").unpack_from, self._data, self._offset
        for _ in range(count):
            offset += 8 + length_at(data, offset)[0]
        self._offset = offset

    def _read(self, code: str) -> Any:
        (value,) = struct.unpack_from("<" + code, self._data, self._offset)
        self._offset += struct.calcsize(code)
        return value
