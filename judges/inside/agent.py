"""Run an outside agent in the working folder, and hand over what it wrote."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from .supervisor import REPORT_FD

CANNOT_START = 127
_KEPT = ("PATH", "HOME", "TMPDIR", "USER", "LANG", "TZ")


def main(step: str, **arguments: object) -> None:
    {"run": _run, "read": _read}[step](**arguments)  # type: ignore[operator]


def _place(name: str) -> str:
    return f"{os.environ['TMPDIR']}/agent/{name}"


def _run(
    command: list[str],
    passed: dict[str, str],
    variables: dict[str, str],
    values: dict[str, str],
    given: dict[str, str],
    relay: str | None,
) -> None:
    """`values` fill the {names} in the command and the variables. So do the paths of the `given` texts."""
    os.makedirs(_place(""), exist_ok=True)
    for name, text in given.items():
        with open(_place(name), "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
    values = {**values, **{name.removesuffix(".json"): _place(name) for name in (*given, "report.json")}}
    values |= {"base_url": _bridge(relay)} if relay else {}

    def filled(text: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), text)

    environment = (
        {name: os.environ[name] for name in _KEPT} | passed | {name: filled(value) for name, value in variables.items()}
    )
    with open(_place("transcript"), "wb") as transcript:
        try:
            status = subprocess.call(list(map(filled, command)), env=environment, stdout=transcript, stderr=transcript)
        except (OSError, ValueError) as error:
            transcript.write(f"It cannot start: {error}".encode())
            status = CANNOT_START
    sys.exit(status if status >= 0 else 128 - status)


def _read(most_bytes: int) -> None:
    texts = {}
    for name in ("transcript", "report.json"):
        with suppress(OSError):
            if os.path.isfile(_place(name)):
                with open(_place(name), "rb") as file:
                    # The end has the usage.
                    file.seek(start := max(0, os.path.getsize(_place(name)) - most_bytes))
                    notice = f"[{start} bytes are left out]\n" if start else ""
                    texts[name] = notice + file.read().decode(errors="replace")
    with open(REPORT_FD, "w", encoding="utf-8", closefd=False) as report:
        json.dump(texts, report, ensure_ascii=False)


def _bridge(relay: str) -> str:
    """Open a port on the sandbox's own loopback that leads to the model, and nowhere else."""
    listener = socket.create_server(("127.0.0.1", 0))

    def accept() -> None:
        while True:
            inner, outer = listener.accept()[0], socket.socket(socket.AF_UNIX)
            outer.connect(relay)
            for ends in ((inner, outer), (outer, inner)):
                threading.Thread(target=_pour, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def _pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
