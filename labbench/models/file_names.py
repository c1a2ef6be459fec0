"""What the names of GGUF files tell: which are models, and which projector or draft head belongs to which."""

import re
from collections.abc import Iterable, Sequence

from labbench.models.weights import part_names, short_name

_QUANT = re.compile(r"(?<![a-z0-9])(?:ud-)?(?:[it]?q\d(?:_[a-z0-9]{1,3})*|b?fp?(?:16|32)|mxfp4(?:_moe)?)(?![a-z0-9])")
# Draft heads, importance matrices and adapters. A model's own name may well hold these words further on.
_HELPER = re.compile(
    r"(?:^|/)(?:mtp|dflash|dspark|draft|lora|imatrix)[-_./]|(?:^|[-_./])eagle\d[-_./]|[-_.]imatrix\.gguf$"
)
_DRAFT_HEADS = ("mtp", "dspark", "dflash", "eagle3")  # in the order in which llama.cpp prefers them
_FILLER_WORDS = {"mmproj", "model", "ggml", "gguf", "i1"}
_PRECISIONS = ("f16", "bf16", "f32")


def is_projector(name: str) -> bool:
    return "mmproj" in name.lower()


def models_among(names: Iterable[str]) -> list[str]:
    """Of a split file, only the first part."""
    firsts = sorted({part_names(name)[0] for name in names if name.lower().endswith(".gguf")})
    return [name for name in firsts if not (is_projector(name) or _is_helper(name.lower()))]


def quantisation_of(name: str) -> str | None:
    found = _QUANT.findall(short_name(name).lower())
    return found[-1].upper() if found else None


def words_of(name: str) -> set[str]:
    """Those that name the model, whatever its quantisation."""
    return set(re.findall(r"[a-z0-9]+", _QUANT.sub(" ", name.lower()))) - _FILLER_WORDS


def names_a_model(name: str) -> bool:
    return bool(_file_words(name))


def projectors_for(weights: str, names: Sequence[str]) -> list[str]:
    """The best first."""
    found = _belonging_to(weights, filter(is_projector, names), names)
    return sorted(found, key=lambda name: (_file_words(name) != _file_words(weights), _precision_rank(name), name))


def draft_heads_for(weights: str, names: Sequence[str]) -> list[str]:
    """The best first. Q8_0 drafts as well as full precision, in half the memory."""
    heads = {name: rank for name in names if (rank := _head_rank(name)) is not None}
    if weights in heads:
        return []
    found, own = _belonging_to(weights, heads, names), _file_words(weights)
    return sorted(
        found, key=lambda name: (_file_words(name) != own, heads[name], quantisation_of(name) != "Q8_0", name)
    )


def _belonging_to(weights: str, candidates: Iterable[str], names: Sequence[str]) -> list[str]:
    """One that does not name the model in full counts only where there is no other model."""
    own = _file_words(weights)
    is_alone = all(_file_words(name) == own for name in models_among(names))
    return [name for name in candidates if _file_words(name) == own or (is_alone and _file_words(name) <= own)]


def _head_rank(name: str) -> int | None:
    helper = _HELPER.search(name.lower())
    kind = helper[0].strip("-_./") if helper else None
    return _DRAFT_HEADS.index(kind) if kind in _DRAFT_HEADS else None


def _is_helper(name: str) -> bool:
    # "NAME-Q4_K_M-imatrix.gguf" is a model that was quantised with one.
    found = _HELPER.search(name)
    return found is not None and not ("imatrix" in found[0] and quantisation_of(name))


def _file_words(name: str) -> set[str]:
    return words_of(short_name(name)) - set(_DRAFT_HEADS)


def _precision_rank(name: str) -> int:
    precision = (quantisation_of(name) or "").lower()
    return _PRECISIONS.index(precision) if precision in _PRECISIONS else len(_PRECISIONS)
