"""Real Ollama on loopback, with a model made from the starter. Nothing is pulled."""

import os
import shutil
import subprocess

import httpx2
import pytest

from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.models import starter
from tests.support.bench import answers_at, free_port, wait_for
from tests.support.endpoint import Raw
from tests.support.optional import long, need

pytestmark = long

CONTEXT = 512
# With the tokens that the starter's tokenizer makes of each.
LINES = {
    "prose": ("The parcel was left at the depot and nobody came for it.\n", 14),
    "rows": ("10482,2026-03-17,748.15\n", 24),
}


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """Its address. It serves `tiny`."""
    program, folder = need(shutil.which("ollama"), "ollama is not installed"), tmp_path_factory.mktemp("ollama")
    address = f"127.0.0.1:{free_port()}"
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    weights = starter.fetch("starter:Q8_0", load_settings(), Progress())
    (folder / "Modelfile").write_text(f"FROM {weights}\nPARAMETER num_ctx {CONTEXT}\nPARAMETER num_thread 1\n")
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log)
    with server:
        try:
            wait_for(lambda: answers_at(f"http://{address}/api/version"))
            subprocess.run([program, "create", "tiny"], cwd=folder, env=environment, check=True, capture_output=True)
            yield f"http://{address}"
        finally:
            server.terminate()


def run_on(bench, url):
    cases = [
        {"id": f"{name}-{times}", "prompt": line * round(times * CONTEXT / tokens) + "Say yes.", "expected": "x"}
        for name, (line, tokens) in LINES.items()
        for times in (0.5, 1.2, 2, 5)
    ]
    family = bench.family("lengths", cases, max_output_tokens=8, describe_fields=False)
    (result,) = bench.json("run", "tiny", "--base-url", url, "--family", family)["results"]
    too_long = [case["id"] for case in bench.json("show", "official-1")["cases"] if case["outcome"] == "out_of_context"]
    assert too_long == [case["id"] for case in cases if not case["id"].endswith("0.5")]
    return result


def test_a_prompt_beyond_the_context_is_never_scored_and_the_model_is_unloaded(bench, ollama):
    result = run_on(bench, f"{ollama}/v1")
    assert (result["context_tokens"], result["generation_tokens_per_second"] > 0) == (CONTEXT, True)
    for name in LINES:
        (turn,) = bench.json("show", "official-1", f"{name}-0.5")["cases"][0]["turns"]
        assert 0.5 * CONTEXT < turn["prompt_tokens"] < 0.5 * CONTEXT + 60  # with the template's own
    assert httpx2.get(f"{ollama}/api/ps", trust_env=False).json()["models"] == []


def test_behind_a_proxy_with_only_the_openai_routes_its_silent_cut_is_found(bench, ollama, endpoint):
    def forward(request):
        answer = httpx2.post(f"{ollama}/v1/chat/completions", json=request, timeout=120, trust_env=False)
        return Raw(answer.content, answer.status_code)

    endpoint.script = endpoint.probe_script = forward
    try:
        assert run_on(bench, endpoint.url)["context_tokens"] is None
    finally:
        httpx2.post(f"{ollama}/api/generate", json={"model": "tiny", "keep_alive": 0}, trust_env=False)
