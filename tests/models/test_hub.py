"""Downloads, from a hub on loopback."""

import hashlib
import json

import pytest

from labbench.base.progress import Progress
from labbench.models import hub as hub_client
from labbench.models.identity import identify, relative_to
from tests.support.bench import wait_for, write_gguf
from tests.support.endpoint import Raw, as_json
from tests.support.optional import long

COMMIT = "c" * 40


class Hub:
    def __init__(self, endpoint, data):
        self.data, self.sha256 = data, hashlib.sha256(data).hexdigest()
        self.claimed_size = len(data)
        self.others = {"tiny-Q8_0": len(data), "lora-tiny-Q4_K_M": 1, "imatrix": 1}
        self.stall = False
        self.is_gated = False
        self.ranges = []
        self._closing = endpoint.closing
        endpoint.routes = {
            "/api/models/org/tiny": as_json({"id": "org/tiny", "sha": COMMIT}),
            f"/api/models/org/tiny/tree/{COMMIT}": self._tree,
            f"/org/tiny/resolve/{COMMIT}/tiny-Q4_K_M.gguf": self.file,
        }

    def _tree(self, *_):
        return as_json(
            [
                {"type": "file", "path": f"{name}.gguf", "oid": "0" * 40, "size": size}
                | {"lfs": {"oid": "*" * 64 if self.is_gated else self.sha256, "size": size, "pointerSize": 1}}
                for name, size in ({"tiny-Q4_K_M": self.claimed_size} | self.others).items()
            ]
        )

    def file(self, handler, _):
        if self.is_gated:
            return Raw([b""], 401, {"X-Error-Code": "GatedRepo", "Content-Length": "0"})
        first, last = handler.headers.get("Range", "bytes=0-")[6:].split("-")
        if last:  # only its beginning, which is no download
            return Raw([self.data[: int(last) + 1]], 206, {})
        start = int(first)
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{self.sha256}"', "Content-Length": str(len(self.data) - start)}
        if handler.command == "GET":
            self.ranges.append(start)
        return Raw(self._pieces(start), 206 if start else 200, headers)

    def _pieces(self, start):
        yield self.data[start:100_000]
        if self.stall:
            self._closing.wait()
        yield self.data[max(start, 100_000) :]


@pytest.fixture
def hub(bench, endpoint, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", endpoint.root)
    monkeypatch.setenv("HF_HOME", str(bench.folder / "hf"))
    for name in ("HF_HUB_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    weights = write_gguf(bench.folder / "source.gguf")
    bench.write(f"hf/hub/models--org--tiny/snapshots/{COMMIT}/tiny-Q4_K_M.json", json.dumps({}))  # the engine's script
    return Hub(endpoint, weights.read_bytes() + bytes(200_000))


@long
def test_a_killed_download_resumes_into_the_hub_cache_and_then_works_offline(bench, hub, monkeypatch):
    blobs = bench.folder / "hf/hub/models--org--tiny/blobs"
    hub.stall = True
    process = bench.spawn("run", "hf:org/tiny", "--family", bench.sums())
    wait_for(lambda: any(part.stat().st_size for part in blobs.glob("*.incomplete")))
    process.kill()
    process.wait()
    hub.stall = False
    online = bench.finish("run", "hf:org/tiny:q4_k_m", "--family", "sums", "--json")
    assert [start > 0 for start in hub.ranges] == [False, True]
    assert (blobs / hub.sha256).read_bytes() == hub.data
    (result,) = online.json["results"]
    assert (result["model"], result["weights_hash"], result["score"]) == ("tiny-Q4_K_M", hub.sha256, 100)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert bench.finish("run", "hf:org/tiny", "--family", "sums", "--json").json == online.json


@long
def test_free_disk_is_checked_before_a_byte_is_fetched(bench, hub):
    hub.claimed_size = 10**16
    finished = bench.finish("fit", "hf:org/tiny")
    assert (finished.status, hub.ranges) == (2, [])
    assert "GB free" in finished.err


def test_a_damaged_download_is_not_kept(bench, hub):
    hub.data = hub.data[:-1] + b"!"
    assert "arrived damaged" in bench.finish("fit", "hf:org/tiny").err
    assert list((bench.folder / "hf/hub/models--org--tiny/blobs").iterdir()) == []


@long
@pytest.mark.parametrize(
    ("model", "message"), [("org/tiny:Q2_K", "tiny-Q4_K_M.gguf, tiny-Q8_0.gguf"), ("org/no", "HTTP 404")]
)
def test_what_the_hub_lacks_is_named(bench, hub, model, message):
    finished = bench.finish("fit", f"hf:{model}")
    assert finished.status == 2
    assert message in finished.err


def test_weights_that_cannot_fit_are_not_downloaded_and_those_that_can_are_listed(bench, hub):
    hub.claimed_size, hub.others = 300 << 20, {"tiny-Q8_0": 500 << 20, "tiny-IQ2_XS": 150 << 20, "mtp-tiny-Q4_0": 1}
    finished = bench.finish("fit", "hf:org/tiny", "--memory-limit", "200MiB")
    assert (finished.status, hub.ranges) == (2, [])
    assert "take 300 MiB, and cannot fit in the 200 MiB" in finished.err
    assert "These can, as hf:org/tiny:QUANT: IQ2_XS (150 MiB)." in finished.err


@long
@pytest.mark.parametrize(("experts", "verdict"), [(0, "cannot fit in"), (8, "can fit in")])
def test_only_a_mixture_of_experts_may_be_larger_than_the_card(bench, hub, gpu, experts, verdict):
    hub.data = write_gguf(bench.folder / "source.gguf", experts=experts).read_bytes() + bytes(2 << 20)
    hub.claimed_size, hub.sha256 = len(hub.data), hashlib.sha256(hub.data).hexdigest()
    finished = bench.finish("fit", "hf:org/tiny", "--memory-limit", "1MiB")
    assert f"take 2 MiB, and {verdict} the 1 MiB of the Stub 8GB" in finished.err
    assert finished.status == (0 if experts else 2)


@long
def test_the_repositorys_projector_comes_with_the_model(bench, hub, endpoint):
    hub.others["mmproj-F16"] = hub.claimed_size
    endpoint.routes[f"/org/tiny/resolve/{COMMIT}/mmproj-F16.gguf"] = hub.file
    assert f"{COMMIT}/mmproj-F16.gguf" in bench.finish("fit", "hf:org/tiny", "--json").json["command"]


@long
def test_a_hash_that_the_hub_hides_names_no_model(bench, hub):
    hub.is_gated = True
    finished = bench.finish("model", "add", "tiny", "hf:org/tiny")
    assert (finished.status, "set HF_TOKEN" in finished.err) == (2, True)


def test_offline_a_files_name_in_the_cache_is_not_taken_for_its_hash(bench, monkeypatch):
    blob = write_gguf(bench.write(f"hub/blobs/ab/{'ab' * 32}", ""))
    snapshot = bench.folder / f"hub/models--org--tiny/snapshots/{COMMIT}"
    snapshot.mkdir(parents=True)
    (snapshot / "tiny-Q4_K_M.gguf").symlink_to(blob)
    monkeypatch.setattr(hub_client.constants, "HF_HUB_CACHE", str(bench.folder / "hub"))
    monkeypatch.setattr(hub_client.constants, "HF_HUB_OFFLINE", True)
    model = identify(bench.lab(), {"weights": "hf:org/tiny"}, "test", Progress(), relative_to(bench.folder))
    assert model.weights_hash == hashlib.sha256(blob.read_bytes()).hexdigest()


@long
@pytest.mark.parametrize(("size", "is_used"), [(1000, True), (10**6, False)])
def test_the_repositorys_draft_head_comes_with_the_model_unless_it_is_a_whole_model(bench, hub, size, is_used):
    hub.others["MTP/tiny-Q8_0"] = size
    finished = bench.finish("model", "add", "tiny", "hf:org/tiny")
    assert (finished.status, "drafts with its head" in finished.err) == (0, is_used)


@long
def test_an_engine_that_does_not_know_the_architecture_is_refused_before_the_download(bench, hub, monkeypatch):
    hub.data = write_gguf(bench.folder / "source.gguf", architecture="qwen35").read_bytes()
    monkeypatch.setenv("SCRIPTED_LACKS", "qwen35")
    finished = bench.finish("fit", "hf:org/tiny")
    assert (finished.status, hub.ranges) == (2, [])
    assert "does not know the architecture 'qwen35'" in finished.err
