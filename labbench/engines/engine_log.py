"""What llama.cpp says in its log of how it loaded a model."""

import re
from collections import defaultdict
from dataclasses import dataclass

_BUFFER = re.compile(r"(\w+): +(\w+) +([\w ]+?) buffer size = +([\d.]+) MiB")
_GPU = re.compile(r"(?:CUDA|Vulkan|ROCm|SYCL|MUSA|RPC)\d+")
_USUAL_CACHE_TYPES = {"f32", "f16", "bf16", "q8_0", "q4_0"}


@dataclass(frozen=True, slots=True)
class Loaded:
    offloaded_layers: tuple[int, int] | None
    """On the GPU, and in all."""
    gpus: set[str]
    """The devices that it uses, such as CUDA0."""
    gpu_buffers_mib: float
    host_compute_mib: float
    """Reserved at the load, and resident only once a whole batch has used it."""
    instructions: list[str] | None
    """The processor's instruction sets that the build uses."""
    can_go_back: bool
    """Whether its cache keeps every token, as neither a sliding window nor a recurrent state does."""
    fast_cache_types: set[str]
    """Those for which CUDA has attention kernels. Others are converted at each token, or left to the processor."""
    shrinks_images: bool
    speculation_failure: str | None


def read_log(log: str) -> Loaded:
    offloaded = re.search(r"offloaded (\d+)/(\d+) layers to GPU", log)
    sizes = _buffer_sizes(log)
    gpus = {*re.findall(r": using device (\w+) ", log), *(device for device, _ in sizes)}
    features = re.search(r"\bCPU : ((?:\w+ = \w+ \| ?)*)", log)
    failure = re.search(r"(?:failed to initialize speculative decoding|speculative decoding not supported).*", log)
    return Loaded(
        (int(offloaded[1]), int(offloaded[2])) if offloaded else None,
        set(filter(_GPU.fullmatch, gpus)),
        sum(mib for (device, _), mib in sizes.items() if _GPU.fullmatch(device)),
        sum(mib for (device, kind), mib in sizes.items() if kind == "compute" and not _GPU.fullmatch(device)),
        re.findall(r"(\w+) = 1 ", features[1]) if features else None,
        "llama_kv_cache" in log and not re.search(r"n_swa += [1-9]|llama_memory_(recurrent|hybrid)|_iswa", log),
        _fast_cache_types(log),
        "cap image_max_tokens" in log,
        failure[0] if failure else None,
    )


def _fast_cache_types(log: str) -> set[str]:
    stated = re.search(r"FA_(?:ALL_)?QUANTS = ([^|\n]*)", log)
    if stated and stated[1].strip() in ("1", "all"):
        return _USUAL_CACHE_TYPES | {"q4_1", "q5_0", "q5_1"}
    return _USUAL_CACHE_TYPES | set(re.findall(r"\b(\w+)-\1\b", stated[1] if stated else ""))


def _buffer_sizes(log: str) -> dict[tuple[str, str], float]:
    """By device and kind, over the model, its draft and its projector."""
    sizes: defaultdict[tuple[str, str], float] = defaultdict(float)
    for of_one_context in log.split("constructing llama_context"):
        # A compute buffer is logged again whenever it is reserved again. A context may have several of the others.
        found = {
            (source, device, kind, 0 if kind == "compute" else number): float(mib)
            for number, (source, device, kind, mib) in enumerate(_BUFFER.findall(of_one_context))
        }
        for (_, device, kind, _), mib in found.items():
            sizes[device, kind] += mib
    return dict(sizes)
