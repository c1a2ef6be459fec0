import json
import os
import stat
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest

from tests.support.bench import LABBENCH, TOKEN, wait_for, write_gguf
from tests.support.endpoint import adds, refuses
from tests.support.optional import ROOT, long


def assert_problem(response, status, words=""):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    assert response.json()["status"] == status
    assert words in response.json()["detail"]


@pytest.mark.usefixtures("either_database")
def test_a_pass_is_one_job_and_its_results_equal_the_report(bench, endpoint):
    bench.edition()
    bench.model(wrong_every=2)
    service = bench.serve()
    added = service.post("/models", json={"name": "warm", "model": {"weights": "m.gguf", "temperature": 0.5}})
    assert added.status_code == 201
    assert_problem(service.post("/models", json={"name": "warm", "model": "m.gguf"}), 409, "other weights or settings")
    job = service.enqueue("warm")
    for wait in (lambda: None, lambda: service.wait(job, "done")):
        wait()
        again = service.post("/jobs", json={"model": {"weights": "m.gguf", "temperature": 0.5}, "edition": "e"})
        assert (again.status_code, again.json()["id"]) == (200, job)
    assert_problem(service.post(f"/jobs/{job}/cancel"), 409)

    endpoint.script = lambda _: refuses(401)
    remote = service.enqueue(bench.register("remote", endpoint))
    assert "HTTP 401" in service.wait(remote, "faulted")["message"]
    endpoint.script = adds
    assert service.enqueue("remote") == remote
    assert service.wait(remote, "done")["run"] == "official-2"

    assert service.get("/editions/e/results").json() == bench.json("report", "e")
    shown = bench.json("show", "official-1")
    assert service.get("/runs/official-1/cases").json()["items"] == shown.pop("cases")
    assert service.get("/runs/official-1").json() == shown
    (case,) = service.get("/runs/official-1/case", params={"id": "c2"}).json()["items"]
    assert (case["turns"][0]["content"], case["reason"]) == ('{"sum": 103}', "sum: expected 102, got 103")
    (row,) = service.get("/editions/e/cases", params={"only": "disagree"}).json()["items"]
    assert (row["id"], row["outcomes"]) == ("c2", {"official-1": "incorrect", "official-2": "correct"})
    assert service.get("/probes").json() == service.get("/diagnostics").json() == {"items": [], "next": None}

    for path, count in (("/jobs", 2), ("/models", 2), ("/editions", 1), ("/runs", 2), ("/runs/official-1/cases", 3)):
        items, cursor = [], ""
        while cursor is not None:
            page = service.get(path, params={"limit": 1, "cursor": cursor}).json()
            items, cursor = items + page["items"], page["next"]
        assert (items, len(items)) == (service.get(path).json()["items"], count)
    assert 'labbench_jobs{state="done"} 2.0' in service.get(service.root + "/metrics").text
    assert service.stop() == 0
    assert {"started", "job done", "job faulted", "stopped"} <= {
        json.loads(line)["event"] for line in service.log.read_text().splitlines()
    }


def test_every_route_but_the_open_ones_needs_the_generated_token(bench):
    bench.set(token="")
    service = bench.serve(command=(sys.executable, ROOT / "service.py"))
    file = bench.home / "token"
    token = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert service.announced["sign_in"] == f"{service.root}/#token={token}"
    assert service.root.startswith("http://127.0.0.1:")
    with httpx2.Client(base_url=service.root, trust_env=False) as stranger:
        paths = stranger.get("/openapi.json").json()["paths"]
        routes = [(method, path) for path, methods in paths.items() for method in methods if path != "/healthz"]
        assert len(routes) > 25
        for method, path in routes:
            for headers in ({}, {"Authorization": f"Bearer {TOKEN}"}, {"Authorization": b"Bearer \xff"}):
                assert_problem(stranger.request(method, path, headers=headers), 401)
        assert [stranger.get(path).status_code for path in ("/", "/docs", "/healthz")] == [200] * 3
        assert stranger.get("/static/%2e%2e/lab.py").status_code == 404
        assert stranger.get("/api/v1/jobs", headers={"Authorization": f"Bearer {token}"}).status_code == 200


def test_a_caller_cannot_name_a_program_a_flag_a_variable_a_url_or_an_outside_path(bench, endpoint):
    bench.model()
    outside = write_gguf(bench.folder / "outside.gguf")
    (bench.models / "link.gguf").symlink_to(outside)
    write_gguf(bench.models / "split-00001-of-00002.gguf")
    (bench.models / "split-00002-of-00002.gguf").symlink_to(outside)
    service = bench.serve()
    paths = [outside, "../../outside.gguf", "link.gguf", "split-00001-of-00002.gguf", bench.folder / "absent.gguf"]
    paths += [bench.toml("s.toml", weights=outside), bench.home / "labbench.db", f"{endpoint.url}/m.gguf", "a\0.gguf"]
    refused = [(str(path), "model folder") for path in paths]
    refused += [({"weights": "m.gguf", key: str(outside)}, "model folder") for key in ("weights", "draft", "projector")]
    refused += [({"weights": "m.gguf", key: "x"}, "unknown key") for key in ("llama_server", "extra_args", "env")]
    refused += [({"weights": "m.gguf", key: "--lora"}, key) for key in ("engine", "kv_cache_type", "reasoning")]
    refused += [
        ({"base_url": endpoint.url, "served_name": "m"}, "cannot be set through the API"),
        ({"weights": "m.gguf", "api_key_env": "HOME"}, "cannot be set through the API"),
        ("hf:org/repo:../../x.gguf", "hub model"),
    ]
    for model, words in refused:
        assert_problem(service.post("/models", json={"name": "x", "model": model}), 422, words)
        assert_problem(service.post("/jobs", json={"model": model, "edition": "smoke"}), 422, words)
    edition_file = bench.toml("e.toml", families=["smoke-orders"])
    assert_problem(service.post("/jobs", json={"model": "m.gguf", "edition": str(edition_file)}), 404)
    assert (service.get("/jobs").json()["items"], service.get("/models").json()["items"]) == ([], [])

    assert_problem(service.post("/jobs", content=b"x" * 300_000), 413)
    assert_problem(service.post("/jobs", content=iter([b"x" * 100_000] * 3)), 413)
    assert_problem(service.post("/jobs", json={"model": "m.gguf"}), 422, "edition")
    assert_problem(service.post("/jobs", json={"model": "m.gguf", "edition": "e", "priority": False}), 422, "priority")
    assert_problem(service.post("/jobs", data={"model": "m.gguf"}), 422, "Content-Type")
    assert_problem(service.get("/jobs", params={"limit": 501}), 422, "limit")
    for path in ("/jobs/99999999999999999999", "/runs/official-9", "/editions/%00", "/nothing"):
        assert_problem(service.get(path), 404)


@pytest.fixture
def huge(bench):
    """Weights that take minutes to hash. On a memory disk, a hole takes no room, not even in the page cache."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        bench.set(model_dirs=f"{bench.models}:{folder}")
        path = write_gguf(Path(folder).resolve() / "huge.gguf")
        os.truncate(path, 10**12)
        yield path


@long
def test_the_api_answers_while_weights_are_hashed_and_streams_progress_while_they_load(bench, huge):
    bench.edition()
    model = bench.model(seconds_to_load=600)
    service = bench.serve()
    service.enqueue(model)

    def register_huge():
        with suppress(httpx2.TransportError):
            service.post("/models", json={"name": "huge", "model": "huge.gguf"})

    hashing = threading.Thread(target=register_huge)
    hashing.start()
    wait_for(lambda: str(huge) in [file.path for file in psutil.Process(service.process.pid).open_files()])
    with service.stream("GET", "/events") as stream:
        states = (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))
        live = next(
            now for state in states for job in state["running"] if (now := job["progress"]) and now["memory_mib"]
        )
    assert (live["phase"], live["budget_mib"] > live["memory_mib"]) == ("fitting", True)
    assert service.get(service.root + "/healthz").json() == {"status": "ok"}
    assert hashing.is_alive()
    assert service.stop() == 0
    hashing.join()


@long
def test_schemathesis_finds_no_server_error(bench, endpoint, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # generated names must not reach the hub
    (bench.folder / "cache/starter").mkdir(parents=True)
    write_gguf(bench.folder / "cache/starter/SmolLM2-135M-Instruct-Q8_0.gguf")  # the schema's example, ready built
    bench.json("run", bench.register("m", endpoint), "--edition", "smoke")
    service = bench.serve()
    service.post("/queue/pause")
    finished = bench.finish(
        *("run", service.root + "/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"),
        *("--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"),
        *("--exclude-path-regex", "/events|/queue/resume", "--phases", "coverage,fuzzing"),
        *("--max-examples", 20, "--seed", 1),
        *("--request-timeout", 120),  # an upload starts a process, which is slow on a busy machine
        command=[LABBENCH.replace("bin/labbench", "bin/schemathesis")],
    )
    assert finished.status == 0, finished.out
    assert "Traceback" not in service.log.read_text()


def test_a_port_that_is_taken_is_named(bench, endpoint):
    assert "--port" in bench.error("serve", "--port", endpoint.root.rpartition(":")[2])
