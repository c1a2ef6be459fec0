"""Stand-ins for each kind of server. They tell what they are as the real ones do, and reply in their own form."""

import json

from labbench.engines.reasoning import PROBE
from tests.support.endpoint import Raw, as_json, event, prompt_of

KINDS = ("generic", "openai", "anthropic", "openrouter", "vllm", "sglang", "lmstudio", "llama.cpp", "ollama")
_OWNERS = {
    "vllm": "vllm",
    "sglang": "sglang",
    "lmstudio": "organization_owner",
    "llama.cpp": "llamacpp",
    "ollama": "library",
}


class Server:
    """Serves the model `m`. Ollama and LM Studio load it with the first request."""

    def __init__(self, endpoint, kind):
        self.endpoint, self.kind, self.is_loaded = endpoint, kind, False
        endpoint.probe_script = lambda _: self.says("13")
        endpoint.routes = {"/v1/models": as_json({"data": [{"id": "m", "owned_by": _OWNERS.get(kind, "other")}]})}
        if kind == "ollama":
            endpoint.routes |= {
                "/api/version": as_json({"version": "0.24.0"}),
                "/api/show": as_json({"parameters": "num_ctx 32768", "capabilities": ["tools"]}),
                "/api/ps": lambda *_: as_json({"models": [{"name": "m:latest"}] * self.is_loaded}),
                "/api/chat": self._own_chat,
                "/api/generate": self._unload,
            }
        if kind == "vllm":
            endpoint.routes["/version"] = as_json({"version": "0.11.0"})
        if kind == "lmstudio":
            instance = {"id": "m", "config": {"context_length": 32768}}
            endpoint.routes |= {
                "/api/v1/models": lambda *_: as_json(
                    {"models": [{"key": "m", "loaded_instances": [instance] * self.is_loaded}]}
                ),
                "/api/v1/models/unload": self._unload,
            }

    def settings(self, bench, **more):
        named = {"server": self.kind} if self.kind in ("openai", "anthropic", "openrouter") else {}
        return bench.toml("m.toml", base_url=self.endpoint.url, served_name="m", **named | more)

    def piece(self, content="", *, reasoning=None, calls=None, model="m", logprobs=None):
        self.is_loaded = True
        if self.kind == "ollama":
            message = {"content": content, "thinking": reasoning, "tool_calls": calls}
            return (
                json.dumps({"model": model, "message": message, "done": False, "logprobs": logprobs}).encode() + b"\n"
            )
        message = {"content": content, "reasoning_content": reasoning, "tool_calls": calls}
        return event({"model": model, "choices": [{"delta": message, "logprobs": logprobs and {"content": logprobs}}]})

    def with_body(self, body):
        return Raw(body, headers=self.says().headers)

    def says(self, content="", ending="stop", *, read=40, written=5, model="m", **more):
        first = self.piece(content, model=model, **more)
        if self.kind == "ollama":
            last = {"model": model, "message": {}, "done": True, "done_reason": ending}
            last |= {"prompt_eval_count": read, "eval_count": written, "eval_duration": 10**8}
            return Raw(first + json.dumps(last).encode() + b"\n", headers={"Content-Type": "application/x-ndjson"})
        usage = {"prompt_tokens": read, "completion_tokens": written}
        last = event({"model": model, "choices": [{"delta": {}, "finish_reason": ending}], "usage": usage})
        return Raw(first + last + b"data: [DONE]\n\n")

    def refuses(self, status, message, **headers):
        return as_json({"error": message if self.kind == "ollama" else {"message": message}}, status, **headers)

    def limit_in(self, request):
        options = request.get("options", request)
        return options.get("num_predict") or options.get("max_tokens") or options["max_completion_tokens"]

    def _own_chat(self, _, body):
        request, endpoint = json.loads(body), self.endpoint
        is_probe = prompt_of(request) == PROBE.messages[-1]["content"]
        (endpoint.probes if is_probe else endpoint.requests).append(request)
        return (endpoint.probe_script if is_probe else endpoint.script)(request)

    def _unload(self, *_):
        self.is_loaded = False
        return as_json({})
