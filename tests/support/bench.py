"""A lab of its own for one test, driven as a user would: by the command line and over HTTP."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil
import pytest

from labbench.cli.main import main
from labbench.lab import Lab

LABBENCH = str(Path(sys.executable).with_name("labbench"))
TOKEN = "test-token"


def wait_for(condition, seconds=90):
    """The limit is only there so that a failure ends."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def answers_at(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False).is_success
    return False


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def write_gguf(path, *, context_tokens=1024, template="", architecture="llama", name=None, experts=0, keys=None):
    import gguf
    import numpy as np

    writer = gguf.GGUFWriter(path, architecture)
    writer.add_name(name or path.stem)
    if experts:
        writer.add_block_count(48)
        writer.add_expert_count(experts)
    if context_tokens:
        writer.add_context_length(context_tokens)
    if template:
        writer.add_chat_template(template)
    for key, value in (keys or {}).items():
        (writer.add_string if isinstance(value, str) else writer.add_uint32)(key, value)
    writer.add_token_list(["a", "b"])
    writer.add_tensor("token_embd.weight", np.zeros((32, 32), np.float32))
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()
    return path


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class ScriptedModel:
    """Weights for the scripted engine. See `scripted_engine.py` for what a script can say."""

    def __init__(self, path, header, script):
        self.path = write_gguf(path, **header)
        self.rescript(**script)

    def __str__(self):
        return str(self.path)

    def rescript(self, **script):
        self.path.with_suffix(".json").write_text(json.dumps(script))

    def hang(self, on=True):
        marker = self.path.with_suffix(".hang")
        marker.touch() if on else marker.unlink()

    def log(self, key):
        file = self.path.with_suffix(".log")
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [entry for entry in map(json.loads, lines) if key in entry]

    @property
    def prompts(self):
        return [entry["prompt"] for entry in self.log("prompt")]

    @property
    def live_engines(self):
        return [entry["pid"] for entry in self.log("started") if is_alive(entry["pid"])]


class Service(httpx2.Client):
    """A running `labbench serve`, and a client that is signed in to its API."""

    def __init__(self, process, log):
        self.process, self.log = process, log
        announced = ""
        while not announced.endswith("}\n"):
            line = process.stdout.readline()
            assert line, log.read_text()
            announced += line
        self.announced = json.loads(announced)
        self.root = self.announced["url"]
        headers = {"Authorization": f"Bearer {TOKEN}"}
        super().__init__(base_url=self.root + "/api/v1", headers=headers, timeout=120, trust_env=False, verify=False)

    def enqueue(self, model, edition="e", **more):
        response = self.post("/jobs", json={"model": str(model), "edition": edition, **more})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, job_id):
        return self.get(f"/jobs/{job_id}").json()

    def wait(self, job_id, *states):
        states = states or ("done", "faulted", "cancelled")
        return wait_for(lambda: (job := self.job(job_id))["state"] in states and job, 400)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)


class Bench:
    def __init__(self, folder, monkeypatch):
        self.folder, self.home, self.models = folder, folder / "home", folder / "home" / "models"
        self.models.mkdir(parents=True)
        self._monkeypatch = monkeypatch
        self._processes = []
        self._labs = []
        monkeypatch.chdir(folder)
        for name in [name for name in os.environ if name.startswith("LABBENCH_") and "_TEST_" not in name]:
            monkeypatch.delenv(name)
        engine = folder / "llama-server"
        script = Path(__file__).with_name("scripted_engine.py")
        engine.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{script}" "$@"\n')
        engine.chmod(0o755)
        self.set(
            home=self.home, cache=folder / "cache", lock_dir=folder, llama_server=engine, device="cpu", token=TOKEN
        )

    def set(self, **settings):
        for name, value in settings.items():
            self._monkeypatch.setenv(f"LABBENCH_{name.upper()}", str(value))

    def leave(self):
        """Give up this lab's settings and folder, so that a test can have its own beside this one's daemon."""
        self._monkeypatch.undo()

    def close(self):
        while self._processes:
            with self._processes.pop() as process:
                process.kill()
        for lab in self._labs:
            lab.db.close()

    def lab(self):
        self._labs.append(Lab())
        return self._labs[-1]

    def run(self, *arguments, stdin="", status=None):
        """In this process, which is quick. `spawn` starts a real one."""
        out, err = io.StringIO(), io.StringIO()
        self._monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        finished = Finished(ending.value.code or 0, out.getvalue(), err.getvalue())
        assert status in (None, finished.status), finished
        return finished

    def json(self, *arguments, status=0):
        return self.run(*arguments, "--json", status=status).json

    def error(self, *arguments, status=2):
        finished = self.run(*arguments, status=status)
        assert ("\n" + finished.err).count("\nError:") == 1, finished.err
        return finished.err.partition("Error: ")[2]

    def spawn(self, *arguments, command=(LABBENCH,), **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self._processes.append(subprocess.Popen([*command, *map(str, arguments)], **pipes | options))
        return self._processes[-1]

    def finish(self, *arguments, **options):
        process = self.spawn(*arguments, **options)
        out, err = process.communicate(timeout=500)
        assert "Traceback" not in err, err
        return Finished(process.returncode, out, err)

    def serve(self, command=(LABBENCH, "serve"), **options):
        log = self.folder / "serve.log"
        with log.open("a") as stderr:
            return Service(self.spawn("--port", 0, "--json", command=command, stderr=stderr, **options), log)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def toml(self, file, /, **keys):
        def spell(value):
            if isinstance(value, dict):
                return "{" + ", ".join(f"{json.dumps(key)} = {spell(item)}" for key, item in value.items()) + "}"
            return f"[{', '.join(map(spell, value))}]" if isinstance(value, list) else json.dumps(value, default=str)

        return self.write(file, "".join(f"{key} = {spell(value)}\n" for key, value in keys.items()))

    def family(self, name, cases, **terms):
        self.write(f"{name}/cases.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
        return self.toml(f"{name}/family.toml", name=name, **terms).parent

    def sums(self, count=3, name="sums", **terms):
        """Case c1 asks for 1 + 100, and so on."""
        cases = [
            {"id": f"c{n}", "prompt": f"Add {n} and 100.", "expected": {"sum": n + 100}} for n in range(1, count + 1)
        ]
        return self.family(name, cases, **{"max_output_tokens": 64} | terms)

    def edition(self, count=3, name="e", **terms):
        self.run("edition", "freeze", name, "--family", self.sums(count, **terms), status=0)
        return name

    def model(self, name="m", *, context_tokens=1024, template="", experts=0, architecture="llama", **script):
        return ScriptedModel(
            self.models / f"{name}.gguf",
            {"context_tokens": context_tokens, "template": template, "experts": experts, "architecture": architecture},
            script,
        )

    def register(self, name, endpoint):
        self.run("model", "add", name, name, "--base-url", endpoint.url, status=0)
        return name
