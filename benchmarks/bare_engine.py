"""The very server that labbench started, started again for a bare client."""

import http.client
import json
import socket
import sqlite3
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from measuring import environment, require


class Engine(NamedTuple):
    command: list[str]
    variables: dict[str, str]
    request: dict[str, Any]


def engine_of(run: Sequence[object], home: Path) -> Engine:
    """Watch one command, which also warms the caches. The last server that it starts answers the cases."""
    seen = None
    with psutil.Popen(
        list(map(str, run)), env=environment(home, uses_device=True), stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                for child in process.children(recursive=True):
                    if "--port" in (command := child.cmdline()) and "llama-server" in command[0]:
                        seen = command, child.environ()
            time.sleep(0.2)
    require(seen and process.returncode == 0, "labbench made no pass with llama-server.")
    assert seen
    with closing(sqlite3.connect(home / "labbench.db")) as stored:
        (applied,) = stored.execute("SELECT applied FROM official_runs").fetchone()
    return Engine(*seen, json.loads(applied)["request"])


@contextmanager
def started(engine: Engine) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = engine.command.copy()
    command[command.index("--port") + 1] = str(port)
    if "--slot-save-path" in command:  # the folder went with labbench's server
        del command[(at := command.index("--slot-save-path")) : at + 2]
    with subprocess.Popen(
        command, env=engine.variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while True:
                require(server.poll() is None, "llama-server did not start.")
                with suppress(ConnectionError):
                    if call(engine, port, "/health")[0].get("status") == "ok":
                        break
                time.sleep(0.1)
            yield port
        finally:
            server.kill()


def call(engine: Engine, port: int, path: str, body: object = None) -> list[Any]:
    """The answer, or each chunk of a streamed one."""
    headers = {"Authorization": f"Bearer {engine.variables['LLAMA_API_KEY']}"}
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
        lines = (line.removeprefix(b"data: ") for line in connection.getresponse())
        return [json.loads(line) for line in lines if line.startswith(b"{")]
