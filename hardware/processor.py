"""The processor: its name, and the vector instructions that it has."""

import platform
import re
from collections.abc import Collection
from pathlib import Path

# Features that a compiler can use. The rest of the kernel's list changes with its version and the microcode.
_INSTRUCTIONS = re.compile(r"(avx|amx|s?sse|fma|f16c|bmi|asimd|sve|sme|i8mm|bf16|gfni|vaes|movbe).*")
# As the kernel and llama.cpp name the instructions that quantised arithmetic depends on.
_ESSENTIAL = {"avx": "AVX", "avx2": "AVX2", "asimddp": "DOTPROD"}


def processor_name() -> str:
    return _cpuinfo("model name") or platform.machine()


def processor_features() -> set[str]:
    """Its vector instructions, by the kernel's names."""
    return set(filter(_INSTRUCTIONS.fullmatch, _cpuinfo("flags|Features").split()))


def leaves_vectors_unused(engine_instructions: Collection[str]) -> bool:
    """For a build of llama.cpp that lists these in its log."""
    return any(_ESSENTIAL[name] not in engine_instructions for name in processor_features() & _ESSENTIAL.keys())


def _cpuinfo(key: str) -> str:
    found = re.search(rf"^(?:{key})\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""
