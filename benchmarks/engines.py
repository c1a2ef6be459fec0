"""Reading and writing speed of the engine that labbench compiles, against a native release build and the package."""

import argparse
import json
import tempfile
from itertools import cycle, islice, permutations
from pathlib import Path

from measuring import LABBENCH, environment, require, show_ratio, spread, whole_process, write_model

from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.downloads.engine_builds import SERVER, packaged_program
from labbench.downloads.llama_build import compile_llama

FIGURES = {"Reading": "prompt_tokens_per_second", "Writing": "generation_tokens_per_second"}
PROMPT = "The river froze early, and the ferry waited for the thaw. " * 10 + "Go on with this story at great length."


def one_pass(server: Path, model: Path, family: Path, scratch: Path) -> dict[str, float]:
    variables = environment(Path(tempfile.mkdtemp(dir=scratch)), uses_device=True)
    variables |= {"LABBENCH_LLAMA_SERVER": str(server), "LABBENCH_DEVICE": "cpu"}
    output = whole_process([LABBENCH, "run", model, "--family", family, "--json"], variables).output
    (result,) = json.loads(output)["results"]
    require(result["completion_tokens"] > 16, f"{server} wrote too little to be timed.")
    return {name: result[key] for name, key in FIGURES.items()}


def main(native: Path, models: list[str], rounds: int, tokens: int, packaged: bool, scratch: Path) -> None:
    settings = load_settings()
    servers = {"labbench": compile_llama(settings.cache, None, Progress()) / SERVER, "native": native.absolute()}
    if packaged:
        servers["packaged"] = packaged_program(SERVER, settings, Progress())
    family = scratch / "story"
    family.mkdir()
    (family / "family.toml").write_text(f"max_output_tokens = {tokens}\ndescribe_fields = false\n")
    (family / "cases.jsonl").write_text(json.dumps({"prompt": PROMPT, "expected": "The end"}) + "\n")
    for weights in models:
        model = write_model(scratch, weights)
        passes: dict[str, list[dict[str, float]]] = {name: [] for name in servers}
        for order in islice(cycle(permutations(servers)), rounds):
            for name in order:
                passes[name].append(one_pass(servers[name], model, family, scratch))
        for figure in FIGURES:
            speeds = {name: [each[figure] for each in found] for name, found in passes.items()}
            print(f"{weights}, {figure}:", *(f"{name} {spread(found, 1)}" for name, found in speeds.items()), sep="  ")
            target = "at least 0.9" if figure == "Writing" else "none"
            show_ratio("  labbench against native", speeds["labbench"], speeds["native"], target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("native", type=Path, help="llama-server, built with llama.cpp's own release settings")
    parser.add_argument("models", nargs="*", default=["starter:Q8_0", "starter:Q4_K_M"])
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--tokens", type=int, default=200)
    parser.add_argument("--no-packaged", action="store_true", help="it takes minutes on a large model")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.native, given.models, given.rounds, given.tokens, not given.no_packaged, Path(folder))
