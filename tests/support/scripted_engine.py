"""Stands in for llama-server: a real process with real memory and HTTP, whose model is a script.

The script is the JSON file beside the weights. Each start and each request is appended to the .log beside them.
"""

import os
import sys

FLAGS = """--model --ctx-size --parallel --gpu-layers --device --flash-attn --cache-type-k --cache-type-v --batch-size
--ubatch-size --threads --n-cpu-moe --mmproj --reasoning --reasoning-budget --fit --cache-ram --no-context-shift
--reasoning-budget-message --chat-template-file --ctx-checkpoints --load-mode --image-max-tokens"""
ANSWERS = {
    "--help": f"{FLAGS} {os.environ.get('SCRIPTED_MORE_FLAGS', '')}",
    "--version": f"version: {os.environ.get('SCRIPTED_BUILD', '1 (aaaaaaa)')}",
    "--list-devices": os.environ.get("SCRIPTED_DEVICES", "CUDA0: Stub"),
}
if (refused := os.environ.get("SCRIPTED_REFUSES")) in sys.argv:
    sys.exit(f'error while handling argument "{refused}": invalid value')
if sys.argv[-1] in ANSWERS:
    print(ANSWERS[sys.argv[-1]])
    sys.exit()

# Only now, since most starts end above and these take most of their time.
import json  # noqa: E402
import re  # noqa: E402
import signal  # noqa: E402
import time  # noqa: E402
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer  # noqa: E402
from pathlib import Path  # noqa: E402

OPTIONS = dict(zip(sys.argv, sys.argv[1:], strict=False))
if (unknown := os.environ.get("SCRIPTED_LACKS")) and unknown.encode() in Path(OPTIONS["--model"]).read_bytes():
    sys.exit(f"llama_model_load: error loading model: unknown model architecture: '{unknown}'")
WEIGHTS, CONTEXT = Path(OPTIONS["--model"]), int(OPTIONS["--ctx-size"])
SCRIPT = json.loads(WEIGHTS.with_suffix(".json").read_text())
GPU = os.environ["CUDA_VISIBLE_DEVICES"] and Path(os.environ["STUB_GPU"])
held = []


def record(**entry):
    with WEIGHTS.with_suffix(".log").open("a") as log:
        log.write(json.dumps({"pid": os.getpid(), **entry}) + "\n")


def die(log, status):
    print(log, flush=True)
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


def allocate(filled):
    mib = SCRIPT.get("base_mib", 0) + SCRIPT.get("mib_per_step", 0) * CONTEXT / 256
    mib = round(mib + SCRIPT.get("mib_per_filled_step", 0) * filled / 256)
    mib -= SCRIPT.get("mib_per_expert_layer", 0) * int(OPTIONS.get("--n-cpu-moe", 0))
    if not filled and SCRIPT.get("spills_above"):  # as under WSL
        print(f"load_tensors:        CUDA0 model buffer size = {mib:8.2f} MiB", flush=True)
    mib = min(mib, SCRIPT.get("spills_above", mib))
    if not GPU:
        held.append(b"x" * ((mib << 20) - sum(map(len, held))))
    elif mib > int((GPU / "total").read_text()) - 300 - sum(int(each.read_text()) for each in GPU.glob("desktop")):
        die("ggml_backend_cuda_buffer_type_alloc_buffer: cudaMalloc failed: out of memory", 1)
    else:
        (GPU / "draft").write_text(str(mib))
        (GPU / "draft").replace(GPU / str(os.getpid()))


def chat(body):
    prompt = body["messages"][-1]["content"]
    if "How many were pens?" in prompt:
        record(probe=body)
        message = {"reasoning_content": "Let me see."} if SCRIPT.get("reasons") else {"content": "13"}
        return {"choices": [{"message": message, "finish_reason": "length"}]}
    if body.get("stream", True):  # only the warm-up says no
        record(prompt=prompt, body=body)
        if SCRIPT.get("crash_on", "\0") in prompt:
            die("GGML_ASSERT(scripted) failed", -signal.SIGABRT)
        while SCRIPT.get("hang_on", "\0") in prompt and WEIGHTS.with_suffix(".hang").exists():
            time.sleep(0.02)
        time.sleep(SCRIPT.get("seconds_per_reply", 0))
        if GPU:
            for name, value in SCRIPT.get("gpu_during_replies", {}).items():
                (GPU / name).write_text(str(value))
            (GPU / "draft").write_text(str(int((GPU / "millijoules").read_text()) + 7_200_000))
            (GPU / "draft").replace(GPU / "millijoules")
    total = sum(map(int, re.findall(r"\d+", prompt)))
    content = json.dumps({"sum": total + (total % SCRIPT.get("wrong_every", 10**9) == 0)})
    timings = {"cache_n": 0, "prompt_n": 20, "prompt_ms": 100, "predicted_n": 6, "predicted_ms": 250}
    return {"choices": [{"message": {"content": content}, "finish_reason": "stop"}], "timings": timings}


def fill(body):
    if body.get("n_probs"):
        is_rated = not (SCRIPT.get("leaves_speculated_unrated") and "--spec-type" in OPTIONS)
        return {"completion_probabilities": [{"top_logprobs": [{}]}, {"top_logprobs": [{}] if is_rated else []}]}
    record(filled=len(body["prompt"]) + body["n_predict"])
    allocate(len(body["prompt"]) + body["n_predict"])
    return {"tokens_evaluated": len(body["prompt"])}


ROUTES = {
    "/health": lambda _: {},
    "/props": lambda _: {
        "default_generation_settings": {"n_ctx": CONTEXT},
        "total_slots": 1,
        "model_path": str(WEIGHTS),
        **SCRIPT.get("props", {}),
    },
    "/apply-template": lambda body: {"prompt": " ".join(message["content"] for message in body["messages"])},
    "/tokenize": lambda body: {"tokens": [1] * len(body["content"].split())},
    "/completion": fill,
    "/v1/chat/completions": chat,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/completion" and SCRIPT.get("fill_fails_above", CONTEXT) < CONTEXT:
            print("ggml_gallocr_reserve_n_impl: failed to allocate CUDA0 buffer of size 530579456", flush=True)
            self.wfile.write(b'HTTP/1.0 500 Error\r\n\r\n{"error": {"message": "Compute error."}}')
            return
        answer = json.dumps(ROUTES[self.path](json.loads(body or "{}")))
        self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{answer}".encode())

    do_GET = do_POST  # noqa: N815


WATCHED = re.compile("LLAMA_|LABBENCH|CUDA_V|PGPASSWORD|HF_TOKEN")
record(started=sys.argv[1:], environment={name: value for name, value in os.environ.items() if WATCHED.match(name)})
if "dies" in SCRIPT:
    die(*SCRIPT["dies"])
if "dies_of_a_draft" in SCRIPT and "--model-draft" in OPTIONS:
    die(*SCRIPT["dies_of_a_draft"])
if SCRIPT.get("ignores_sigterm"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
time.sleep(SCRIPT.get("seconds_to_load", 0))
starts = WEIGHTS.with_suffix(".log").read_text().count('"started"')
if changes := SCRIPT.get("gpu_during_loads", {}).get(str(starts)):
    for name, value in changes.items():
        (GPU / "draft").write_text(str(value))
        (GPU / "draft").replace(GPU / name)
allocate(0)
print(SCRIPT.get("log", ""))
print(f"load_tensors: offloaded {SCRIPT.get('offloaded', '31/31')} layers to GPU", flush=True)
ThreadingHTTPServer(("127.0.0.1", int(OPTIONS["--port"])), Handler).serve_forever()
