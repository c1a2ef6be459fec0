"""Sums with known answers, and an OpenAI-compatible endpoint that answers them at once. Every tenth answer is wrong."""

import json
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


def write_cases(file: Path, count: int) -> Path:
    cases = ({"id": f"c{n}", "prompt": f"What is {n} plus 7?", "expected": f"sum {n + 7}"} for n in range(count))
    with file.open("w") as lines:
        lines.writelines(json.dumps(case) + "\n" for case in cases)
    return file


def right_answers(count: int) -> int:
    return count - count // 10


Replier = Callable[[Any], tuple[str, float | None]]
"""From a request to a reply's text and its confidence."""


def add_seven(request: Any) -> tuple[str, None]:
    case = re.search(r"What is (\d+)", request["messages"][-1]["content"])
    number = int(case[1]) if case else 0
    return f"sum {number + 7 + (number % 10 == 9)}", None


class Endpoint(ThreadingHTTPServer):
    reply_to: Replier
    answered = 0
    delay_seconds = 0.0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # the headers and the body leave together
    server: Endpoint

    def do_GET(self) -> None:
        self._send("application/json", json.dumps({"data": []}))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # labbench's first request asks whether the model reasons, and is no case.
        case = re.search(r"What is \d|Item \d", request["messages"][-1]["content"])
        text, confidence = self.server.reply_to(request)
        message = {"role": "assistant", "content": text}
        rated = {"logprobs": {"content": [{"token": text, "logprob": math.log(confidence)}]}} if confidence else {}
        usage = {"prompt_tokens": 12, "completion_tokens": 3, "total_tokens": 15}
        self.server.answered += case is not None
        if self.server.delay_seconds:
            time.sleep(self.server.delay_seconds)
        if request.get("stream"):
            chunks = [
                {"choices": [{"index": 0, "delta": message, "finish_reason": None, **rated}]},
                {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
                {"choices": [], "usage": usage},
            ]
            self._send("text/event-stream", "".join(f"data: {e}\n\n" for e in (*map(json.dumps, chunks), "[DONE]")))
        else:
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            self._send("application/json", json.dumps({"choices": [choice], "usage": usage}))

    def log_message(self, *_: Any) -> None:
        pass

    def _send(self, media_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())


@contextmanager
def endpoint(reply_to: Replier = add_seven) -> Iterator[Endpoint]:
    with Endpoint(("127.0.0.1", 0), _Handler) as server:
        server.reply_to = reply_to
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
