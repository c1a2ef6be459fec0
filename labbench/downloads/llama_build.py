"""Compile llama.cpp for this processor. conda-forge's builds leave its vector instructions unused."""

import hashlib
import os
import re
import shutil
from functools import partial
from pathlib import Path

import psutil

from hardware import processor_features
from labbench.base.progress import Progress
from labbench.downloads import conda
from labbench.downloads.commands import run_command
from labbench.downloads.llama_source import fetch_source

# nvcc 13.2 miscompiles the kernels of the IQ quantisations, and a good model then writes gibberish.
UNSOUND_CUDA = "13.2"
SOUND_CUDA = f"cuda-version !={UNSOUND_CUDA}.*"

_PROGRAMS = ("llama-server", "llama-quantize")
# The machine's own compiler may be missing, or too old to know its processor.
_COMPILER = ("gcc 14.*", "gxx 14.*", "cmake", "ninja")
_CUDA_COMPILER = (SOUND_CUDA, "cuda-nvcc", "cuda-cudart-dev", "cuda-driver-dev", "cuda-nvml-dev", "libcublas-dev")
_OLDEST_CARD_OF_CUDA_13 = 75
_BYTES_PER_JOB = 2 * 1024**3
_OPTIONS = {
    "CMAKE_BUILD_TYPE": "Release",
    # The arithmetic is all in ggml, which gets -O3 below. The rest compiles in half the time at -O1.
    "CMAKE_CXX_FLAGS_RELEASE": "-O1 -DNDEBUG",
    "CMAKE_DISABLE_FIND_PACKAGE_Git": "ON",
    "BUILD_SHARED_LIBS": "OFF",
    "GGML_NATIVE": "ON",
    "GGML_CCACHE": "OFF",
    "LLAMA_BUILD_TESTS": "OFF",
    "LLAMA_BUILD_EXAMPLES": "OFF",
    "LLAMA_BUILD_APP": "OFF",
    "LLAMA_USE_PREBUILT_UI": "OFF",  # it would be downloaded
    "LLAMA_OPENSSL": "OFF",
}


def build_name(cuda_architecture: int | None) -> str:
    """A cache that moves to another processor must not bring a build with instructions that it lacks."""
    features = hashlib.sha256(" ".join(sorted(processor_features())).encode()).hexdigest()[:8]
    return f"llama.cpp-native-{features}" + (f"-sm{cuda_architecture}" if cuda_architecture else "")


def compile_llama(cache: Path, cuda_architecture: int | None, progress: Progress, *, update: bool = False) -> Path:
    """The folder of its programs. `cuda_architecture` is a card's compute capability, such as 86.

    The first build is from the pinned source, and an update from the newest.
    """
    packages = list(_COMPILER)
    if cuda_architecture:
        packages += [*_CUDA_COMPILER, *(["cuda-version <13"] if cuda_architecture < _OLDEST_CARD_OF_CUDA_13 else [])]

    def finish(prefix: Path) -> None:
        _compile(fetch_source(cache, progress, newest=update), prefix, cuda_architecture, progress)

    name = build_name(cuda_architecture)
    return conda.install(name, cache, progress, packages=packages, finish=finish, update=update)


def _compile(source: Path, prefix: Path, cuda_architecture: int | None, progress: Progress) -> None:
    work, tools = prefix / "work", prefix / "bin"
    work.mkdir()
    (work / "ggml.cmake").write_text("add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-O3>)\n")
    options = _OPTIONS | {
        "LLAMA_BUILD_COMMIT": f"native from llama-cpp-python {source.name}",
        "CMAKE_C_COMPILER": str(tools / "gcc"),
        "CMAKE_CXX_COMPILER": str(tools / "g++"),
        # CMake would pad a build path with an empty entry, which loads libraries from the working folder.
        "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
        "CMAKE_INSTALL_RPATH": str(prefix / "lib"),
        "CMAKE_PROJECT_ggml_INCLUDE": str(work / "ggml.cmake"),
    }
    if cuda_architecture:
        options |= {
            "GGML_CUDA": "ON",
            "GGML_CUDA_NCCL": "OFF",
            "CMAKE_CUDA_COMPILER": str(tools / "nvcc"),
            "CMAKE_CUDA_HOST_COMPILER": str(tools / "g++"),
            "CMAKE_CUDA_ARCHITECTURES": f"{cuda_architecture}-real",
        }
    # CFLAGS and the like would make it another build under the same name.
    environment = {"PATH": f"{tools}{os.pathsep}{os.defpath}", "TMPDIR": str(work)}
    run = partial(run_command, purpose="compile llama.cpp", progress=progress, environment=environment)

    def count_steps(line: str) -> None:
        if step := re.match(r"\[(\d+)/(\d+)\]", line):
            progress.phase.done, progress.phase.total = int(step[1]), int(step[2])

    progress.begin("compiling", "llama.cpp for this machine, once", unit="steps")
    run([tools / "cmake", "-S", source, "-B", work, "-G", "Ninja", *(f"-D{k}={v}" for k, v in options.items())])
    jobs = max(1, min(len(os.sched_getaffinity(0)), psutil.virtual_memory().available // _BYTES_PER_JOB))
    run([tools / "ninja", "-C", work, "-j", str(jobs), *_PROGRAMS], on_line=count_steps)
    for name in _PROGRAMS:
        (work / "bin" / name).rename(tools / name)
    shutil.rmtree(work)
