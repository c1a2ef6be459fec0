"""A scripted model behind a real HTTP server on loopback."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from labbench.engines.reasoning import PROBE


@dataclass
class Raw:
    """A response as it goes on the wire. `body` is bytes, or an iterable of them that may wait between pieces."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})
    complete: bool = True


def event(chunk):
    return f"data: {json.dumps(chunk)}\n\n".encode()


def delta(**message):
    return event({"choices": [{"index": 0, "delta": message, "finish_reason": None}]})


def says(content, finish_reason="stop", *, reasoning=None, usage=(20, 5), timings=None):
    last = {"choices": [], "usage": usage and dict(zip(("prompt_tokens", "completion_tokens"), usage, strict=True))}
    pieces = [
        delta(role="assistant", reasoning_content=reasoning),
        delta(content=content[:3]),
        delta(content=content[3:]),
    ]
    pieces += [event({"choices": [{"delta": {}, "finish_reason": finish_reason}]}), event(last | {"timings": timings})]
    return Raw(b"".join([*pieces, b"data: [DONE]\n\n"]))


def calls(*wanted, finish_reason="tool_calls", usage=(20, 5), timings=None):
    """Each is a tool's name and its arguments: a dict, or a text as it goes on the wire."""
    pieces = []
    for index, (name, arguments) in enumerate(wanted):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        pieces.append(delta(tool_calls=[{"index": index, "function": {"name": name, "arguments": text[:5]}}]))
        pieces.append(delta(tool_calls=[{"index": index, "function": {"arguments": text[5:]}}]))
    return Raw(b"".join(pieces) + says("", finish_reason, usage=usage, timings=timings).body)


def turn_of(request):
    return sum(message["role"] == "assistant" for message in request["messages"])


def as_json(body, status=200, **headers):
    return Raw(json.dumps(body).encode(), status, {"Content-Type": "application/json", **headers})


def refuses(status, message="no", **headers):
    return as_json({"error": {"message": message}}, status, **headers)


def prompt_of(request):
    return request["messages"][-1]["content"]


def adds(request):
    """Answers the cases of `Bench.sums`."""
    return json.dumps({"sum": sum(map(int, re.findall(r"\d+", prompt_of(request))))})


class Endpoint:
    """`script` turns a chat request into text or a Raw. `routes` holds the other paths; the rest are 404.

    The request that asks whether the model reasons goes to `probe_script` and `probes`.
    """

    def __init__(self):
        self.script = adds
        self.probe_script = lambda _: "13"
        self.probes = []
        self.routes = {}
        self.requests = []
        self.headers = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.root + "/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def prompts(self):
        return [prompt_of(request) for request in self.requests]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        path = handler.path.partition("?")[0]
        if path.endswith("/chat/completions"):
            request = json.loads(body)
            if prompt_of(request) == PROBE.messages[-1]["content"]:
                self.probes.append(request)
                response = self.probe_script(request)
            else:
                self.requests.append(request)
                self.headers.append(handler.headers)
                response = self.script(request)
            return says(response) if isinstance(response, str) else response
        route = self.routes.get(path, refuses(404))
        return route(handler, body) if callable(route) else route

    def _handler(self):
        respond = self._respond

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                response = respond(self)
                self.close_connection = not response.complete
                with suppress(ConnectionError):
                    self.send_response(response.status)
                    framing = {} if "Content-Length" in response.headers else {"Transfer-Encoding": "chunked"}
                    for header in (response.headers | framing).items():
                        self.send_header(*header)
                    self.end_headers()
                    if self.command == "HEAD":
                        return
                    for piece in filter(None, [response.body] if isinstance(response.body, bytes) else response.body):
                        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if framing else piece)
                    if framing and response.complete:
                        self.wfile.write(b"0\r\n\r\n")

            do_GET = do_HEAD = do_POST  # noqa: N815

            def log_message(self, *_):
                pass

        return Handler
