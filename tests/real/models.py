"""Convert the real models that the tests use into the cache. Prints their folder as its last line.

Run by `make real-models`. The converter needs torch, so it gets an environment of its own.
"""

import os
import sys
from typing import NamedTuple

from labbench.base.errors import BadInputError, FaultError
from labbench.base.settings import load_settings
from labbench.cli.output import displayed
from labbench.downloads import conda
from labbench.downloads.commands import run_command
from labbench.downloads.llama_build import compile_llama
from labbench.downloads.llama_source import fetch_source
from labbench.models import hub

HUB_REFUSED = 75
CONVERTER = ("python 3.12.*", "pytorch-cpu", "transformers ==4.57.6", "sentencepiece", "protobuf", "pillow")


class Recipe(NamedTuple):
    repo: str
    options: tuple[str, ...]
    quantisation: str | None = None


RECIPES = {
    "SmolVLM-256M-Q8_0.gguf": Recipe("HuggingFaceTB/SmolVLM-256M-Instruct", ("--outtype", "q8_0")),
    "mmproj-SmolVLM-256M-f16.gguf": Recipe("HuggingFaceTB/SmolVLM-256M-Instruct", ("--outtype", "f16", "--mmproj")),
    "SmolLM3-3B-Q4_K_M.gguf": Recipe("HuggingFaceTB/SmolLM3-3B", ("--outtype", "f16"), "Q4_K_M"),
    "SmolLM2-360M-Q8_0.gguf": Recipe("HuggingFaceTB/SmolLM2-360M-Instruct", ("--outtype", "q8_0")),
    "SmolLM2-1.7B-Q8_0.gguf": Recipe("HuggingFaceTB/SmolLM2-1.7B-Instruct", ("--outtype", "q8_0")),
    "granite-3.1-1b-a400m-Q8_0.gguf": Recipe("ibm-granite/granite-3.1-1b-a400m-instruct", ("--outtype", "q8_0")),
}


class HubRefusedError(Exception):
    pass


def folder_in(cache):
    return cache / "real-models"


def download(repo, progress):
    try:
        commit, files = hub.files_of(repo)
        wanted = [
            file for file in files if "/" not in file and file.endswith((".safetensors", ".json", ".jinja", ".txt"))
        ]
        return hub.download(repo, commit, wanted, progress)[0].parent
    except (BadInputError, FaultError) as error:
        raise HubRefusedError(str(error)) from None


def convert(recipe, target, cache, progress):
    weights, source = download(recipe.repo, progress), fetch_source(cache, progress)
    python = conda.install("gguf-converter", cache, progress, packages=CONVERTER) / "python"
    scratch = cache / "real-models-partial"
    scratch.mkdir(exist_ok=True)
    made = scratch / target.name
    progress.begin("converting", target.name)
    run_command(
        [
            python,
            source / "convert_hf_to_gguf.py",
            weights,
            "--outfile",
            made,
            "--model-name",
            recipe.repo.partition("/")[2],
            *recipe.options,
        ],
        f"convert {recipe.repo}",
        progress,
        environment=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"},
    )
    if recipe.quantisation:
        quantiser = compile_llama(cache, None, progress) / "llama-quantize"
        progress.begin("quantising", target.name)
        whole = made.replace(scratch / "whole.gguf")
        run_command([quantiser, whole, made, recipe.quantisation], f"quantise {recipe.repo}", progress)
        whole.unlink()
    made.replace(target)


def main():
    cache = load_settings().cache
    folder, status = folder_in(cache), 0
    folder.mkdir(parents=True, exist_ok=True)
    with displayed("real models") as progress:
        compile_llama(cache, None, progress)
        for name, recipe in RECIPES.items():
            try:
                if not (folder / name).exists():
                    convert(recipe, folder / name, cache, progress)
            except HubRefusedError as error:
                progress.warn(f"{name} is left out. {error}")
                status = HUB_REFUSED
    print(folder)
    return status


if __name__ == "__main__":
    sys.exit(main())
