import io
import json
import zipfile

import pytest

from tests.support.optional import long


@pytest.fixture
def edition(bench, endpoint):
    bench.run("run", bench.register("good", endpoint), "--edition", bench.edition(), status=0)
    return "e"


@long
def test_a_publication_is_signed_with_the_machines_key_and_comes_as_a_zip_that_verifies(bench, edition, new_key):
    private, public = new_key()
    bench.set(signing_key=private)
    service = bench.serve()
    made = service.post(f"/editions/{edition}/publications")
    assert (made.status_code, made.json()["edition"], made.json()["ok"]) == (201, edition, True)
    name = made.json()["id"]
    assert str(bench.folder) not in made.text

    download = service.get(f"/publications/{name}")
    assert download.headers["content-type"] == "application/zip"
    zipfile.ZipFile(io.BytesIO(download.content)).extractall("received")
    found = bench.json("verify", f"received/{name}", "--key", public)
    assert (found["signature"], found["artifact_sha256"]) == ("verified", made.json()["artifact_sha256"])


@long
def test_the_list_is_paged_and_a_changed_publication_is_shown_as_such_and_not_served(bench, edition):
    service = bench.serve()
    assert service.get("/publications").json() == {"items": [], "next": None}
    names = [service.post(f"/editions/{edition}/publications", json={"no_metadata": True}).json()["id"] for _ in "abc"]
    folders = [bench.home / "publications" / name for name in names]
    assert json.loads((folders[0] / "result.json").read_text())["provenance"] is None
    (folders[1] / "notes.txt").write_text("private")
    (folders[2] / "result.json").write_text("[")

    first = service.get("/publications", params={"limit": 2}).json()
    second = service.get("/publications", params={"cursor": first["next"]}).json()
    assert [(each["id"], each["ok"], each["edition"]) for each in first["items"] + second["items"]] == [
        (names[0], True, edition),
        (names[1], False, edition),
        (names[2], False, None),
    ]
    refused = service.get(f"/publications/{names[1]}")
    assert (refused.status_code, "notes.txt was added" in refused.text) == (409, True)


@long
def test_a_caller_names_no_path_and_no_key(bench, edition):
    service = bench.serve()
    for body in ({"out": str(bench.folder / "elsewhere")}, {"sign": "key"}):
        assert service.post(f"/editions/{edition}/publications", json=body).status_code == 422
    assert service.post("/editions/nothing/publications").status_code == 404
    assert not (bench.home / "publications").exists()
    for name in ("%2E%2E", "models", "20260101T000000.000000Z"):
        assert service.get(f"/publications/{name}").status_code == 404
    assert service.get("/publications", headers={"Authorization": ""}).status_code == 401
