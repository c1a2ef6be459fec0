"""Give an outside agent its one way to its model: a socket file that relays chat requests and keeps the real key."""

import json
import secrets
import socketserver
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from labbench.base.errors import FaultError
from labbench.base.text import quoted
from labbench.engines.assembly import Assembly, EventStream, parse_json
from labbench.engines.chat import Chat
from labbench.engines.client import cause_of
from labbench.engines.limits import is_known_ending
from labbench.engines.refusals import ServerRefusalError

_MOST_BYTES = 64 * 1024 * 1024


class Failure(NamedTuple):
    text: str
    is_certain: bool
    """False where the agent's request may be to blame."""


class Relay(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, socket_file: Path, chat: Chat) -> None:
        super().__init__(str(socket_file), _Handler)
        socket_file.chmod(0o666)  # a sandbox may be another user
        self.socket_file = socket_file
        self.chat = chat
        self.key = secrets.token_hex(16)
        self.turn = threading.Lock()
        self.answered = 0
        self.failure: Failure | None = None
        """Why the model did not answer the latest request, unless that was its own doing."""


@contextmanager
def relay_to(chat: Chat) -> Iterator[Relay]:
    """Relay for one task. Leaving waits for a request still under way, which must not run beside the next task's."""
    with tempfile.TemporaryDirectory(prefix="labbench-") as private:
        (folder := Path(private, "relay")).mkdir()
        folder.chmod(0o755)
        with Relay(folder / "socket", chat) as relay:
            threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield relay
                with relay.turn:
                    pass
            finally:
                relay.shutdown()


def _blamed(refusal: ServerRefusalError) -> Failure | None:
    if refusal.is_the_cases_doing:
        return None
    is_certain = not 400 <= refusal.status < 500 or not refusal.as_fault("").case_only
    return Failure(f"HTTP {refusal.status}: {quoted(str(refusal))}", is_certain)


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        if self.path != "/v1/models":
            return self._refuse(404, "Only /v1/chat/completions and /v1/models are served.")
        listed = {"object": "list", "data": [{"id": self.server.chat.dialect.served_name, "object": "model"}]}
        return self._send(200, json.dumps(listed))

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        body = parse_json(self.rfile.read(int(size))) if size.isdigit() and int(size) <= _MOST_BYTES else None
        if self.headers.get("Authorization") != f"Bearer {self.server.key}":
            self._refuse(401, "Send the key that {api_key} stands for.")
        elif self.path != "/v1/chat/completions":
            self._refuse(404, "Only /v1/chat/completions and /v1/models are served.")
        elif not isinstance(body, dict):
            self._refuse(400, "The body must be a JSON object, with its Content-Length.")
        else:
            with self.server.turn, suppress(ConnectionError):  # the agent may have been stopped
                self._forward(body)

    def _forward(self, body: dict[str, Any]) -> None:
        relay, has_begun = self.server, False
        try:
            with relay.chat.forward(body, turn=relay.answered) as response:
                if response.status_code != 200:
                    text = relay.chat.without_key(response.read().decode(errors="replace"))
                    relay.failure = _blamed(ServerRefusalError(response.status_code, parse_json(text.encode())))
                    self._send(response.status_code, text)
                    return
                relay.answered, relay.failure, has_begun = relay.answered + 1, None, True
                self._begin(200, content_type := response.headers.get("content-type", "application/json"))
                whole, assembly = b"".join(self._passed_on(response.iter_bytes())), Assembly()
                for data, is_error in [(whole, False)] if "json" in content_type else EventStream().feed(whole + b"\n"):
                    said = parse_json(relay.chat.without_key(data.decode(errors="replace")).encode())
                    if is_error:
                        raise ServerRefusalError(200, said)
                    if data != b"[DONE]":
                        assembly.add(said)
                if not (assembly.finish_reason and is_known_ending(assembly.finish_reason)):
                    relay.failure = Failure("its reply ended before it was finished", is_certain=True)
        except ServerRefusalError as refusal:
            relay.failure = _blamed(refusal)
        except (httpx2.RequestError, FaultError) as error:
            relay.failure = Failure(relay.chat.without_key(cause_of(error)), is_certain=True)
            if not has_begun:
                self._refuse(502, "The model does not answer.")

    def _passed_on(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.wfile.write(piece)
            yield piece

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, json.dumps({"error": {"message": message}}))

    def _send(self, status: int, text: str) -> None:
        self._begin(status, "application/json")
        self.wfile.write(text.encode())

    def _begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass
