"""A child process that serves llama-cpp-python on the routes of llama-server, with the timings its own server lacks.

It runs as a script and imports nothing of ours, because whatever it loads is measured as the engine's memory.
"""

import argparse
import codecs
import json
import os
import re
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_SAMPLING = ("top_k", "top_p", "min_p", "repeat_penalty", "presence_penalty", "frequency_penalty")


class _TooLongError(Exception):
    pass


class _Model:
    def __init__(self, arguments: Json, cache_type: str, template_file: Path | None) -> None:
        import llama_cpp
        from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter

        self._library: Any = llama_cpp
        kind = 30 if cache_type == "bf16" else getattr(llama_cpp, f"GGML_TYPE_{cache_type.upper()}")
        llama = self._llama = self._library.Llama(**arguments, type_k=kind, type_v=kind, swa_full=False)
        self._vocabulary = llama_cpp.llama_model_get_vocab(llama.model)
        eos, bos = (
            self._piece(token).decode() if token >= 0 else "" for token in (llama.token_eos(), llama.token_bos())
        )
        own = llama.metadata.get("tokenizer.chat_template", CHATML_CHAT_TEMPLATE)
        self._source = template_file.read_text("utf-8") if template_file else own
        self._template = Jinja2ChatFormatter(self._source, eos, bos)

    def props(self) -> Json:
        return {
            "default_generation_settings": {"n_ctx": self._llama.n_ctx()},
            "total_slots": self._library.llama_n_seq_max(self._llama.ctx),
            "chat_template": self._source,
            "model_path": self._llama.model_path,
        }

    def render(self, body: Json) -> str:
        return str(self._template(messages=body["messages"], **body.get("chat_template_kwargs", {})).prompt)

    def tokenize(self, text: str, *, add_special: bool) -> list[int]:
        tokens = list(self._llama.tokenize(text.encode(errors="replace"), add_bos=add_special, special=True))
        # A template may have written the opening token already.
        return tokens[1:] if add_special and tokens[:2] == [self._llama.token_bos()] * 2 else tokens

    def fill(self, body: Json) -> Json:
        for _ in zip(range(body["n_predict"]), self._llama.generate(body["prompt"], temp=0), strict=False):
            pass
        return {"tokens_evaluated": len(body["prompt"])}

    def chat(self, body: Json) -> Iterator[Json]:
        """Refuses an overlong prompt at once, before the first chunk is asked for."""
        prompt = self.tokenize(self.render(body), add_special=True)
        room = self._llama.n_ctx() - len(prompt)
        if room <= 0:
            raise _TooLongError(
                f"request ({len(prompt)} tokens) exceeds the context size ({self._llama.n_ctx()} tokens)"
            )
        return self._chunks(body, prompt, min(body["max_tokens"], room))

    def _chunks(self, body: Json, prompt: list[int], limit: int) -> Iterator[Json]:
        options = {name: body[name] for name in _SAMPLING}
        if grammar := body.get("grammar") or self._grammar_for(body.get("response_format")):
            options["grammar"] = self._library.LlamaGrammar.from_string(grammar, verbose=False)
        self._llama.reset()  # or the library reuses the last request's prefix
        self._llama.set_seed(body["seed"])
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        started = first = time.perf_counter()
        generated, reason = 0, "length"
        for token in self._llama.generate(prompt, temp=body["temperature"], **options):
            generated += 1
            first = time.perf_counter() if generated == 1 else first
            if self._library.llama_vocab_is_eog(self._vocabulary, token):
                reason = "stop"
                break
            yield {"choices": [{"delta": {"content": decoder.decode(self._piece(token))}}]}
            if generated == limit:
                break
        timings = {"cache_n": 0, "prompt_n": len(prompt), "prompt_ms": (first - started) * 1000}
        yield {
            "choices": [{"delta": {"content": decoder.decode(b"", final=True)}, "finish_reason": reason}],
            "timings": timings | {"predicted_n": generated, "predicted_ms": (time.perf_counter() - first) * 1000},
        }

    def _grammar_for(self, response_format: Json | None) -> str | None:
        """The library's own allows no line break, before the JSON or within it. llama-server's does."""
        if response_format is None:
            return None
        rules = self._library.llama_grammar.json_schema_to_gbnf(json.dumps(response_format["json_schema"]["schema"]))
        rules = re.sub(r"(?m)^root ::= (.*)", r"root ::= space (\1)", rules)
        return re.sub(r"(?m)^space ::= .*", lambda _: r'space ::= | " " | "\n"{1,2} [ \t]{0,20}', rules)

    def _piece(self, token: int) -> bytes:
        # With special tokens, because some models mark their reasoning with them.
        return bytes(self._llama.detokenize([token], special=True))


def _handler(model: _Model, key: str | None) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            if self._is_allowed():
                self._send(200, model.props() if self.path == "/props" else {"status": "ok"})

        def do_POST(self) -> None:
            if not self._is_allowed():
                return
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                self._answer(body)
            except ConnectionError:
                pass  # cancelled
            except _TooLongError as error:
                self._send(400, {"error": {"type": "exceed_context_size_error", "message": str(error)}})
            except Exception as error:
                self._send(500, {"error": {"message": repr(error)}})

        def _answer(self, body: Json) -> None:
            if self.path == "/tokenize":
                self._send(200, {"tokens": model.tokenize(body["content"], add_special=body["add_special"])})
            elif self.path == "/apply-template":
                self._send(200, {"prompt": model.render(body)})
            elif self.path == "/completion":
                self._send(200, model.fill(body))
            else:
                chunks = model.chat(body)
                self._begin(200, "text/event-stream")
                for chunk in chunks:
                    self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        def _is_allowed(self) -> bool:
            if allowed := key is None or self.headers["Authorization"] == f"Bearer {key}":
                return allowed
            self._send(401, {"error": {"message": "Invalid API key"}})
            return False

        def _send(self, status: int, body: Json) -> None:
            self._begin(status, "application/json")
            self.wfile.write(json.dumps(body).encode())

        def _begin(self, status: int, content_type: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()

    return Handler


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--describe", action="store_true")
    parser.add_argument("--llama", type=json.loads)
    parser.add_argument("--cache-type")
    parser.add_argument("--template-file", type=Path)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8081)
    options = parser.parse_args()
    if options.describe:
        import llama_cpp

        print(json.dumps({"version": llama_cpp.__version__, "gpu": llama_cpp.llama_supports_gpu_offload()}))
    else:
        model = _Model(options.llama, options.cache_type, options.template_file)
        HTTPServer((options.host, options.port), _handler(model, os.environ.get("LLAMA_API_KEY"))).serve_forever()


if __name__ == "__main__":
    main()
