"""Work that comes in through the API: uploads, editions, drafts and tunings."""

import io
import json
import socket
import tomllib
import zipfile

import pytest

from families import FamilyError
from labbench.actions import upload_previews
from labbench.api.families import Reading
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.catalog import uploads
from tests.api.files import drafter, finished, frozen, picture, send, sums, zipped
from tests.api.test_api import assert_problem
from tests.support.bench import TOKEN, wait_for
from tests.support.endpoint import adds
from tests.support.optional import long

SECRET = "the safe opens at 4711"
CASE = json.dumps({"id": "a", "prompt": "Why?", "expected": "So."})


def check(bench, name, content, **options):
    """As the process of a task does, without the seconds that it takes to start one."""
    lab = bench.lab()
    return upload_previews.check(lab, Progress(), uploads.store(lab, name, io.BytesIO(content)).id, options)


def attaching(path):
    return f"prompt,attachment,expected\nRead it.,{path},x\n"


def test_nothing_in_an_upload_reaches_outside_it_or_runs(bench):
    secret = bench.write("secret.txt", SECRET)
    table = bench.write("outside.csv", sums(2))
    upward = "../../../../secret.txt"
    in_lines = json.dumps({"prompt": "Read it.", "attachments": [str(secret)], "expected": "x"})
    refused = [
        ("t.csv", attaching(upward).encode(), "no file .* in the upload"),
        ("t.csv", attaching(secret).encode(), "no file .* in the upload"),
        ("t.jsonl", in_lines.encode(), "no file .* in the upload"),
        ("t.zip", zipped({"t.csv": attaching(upward)}), "no file .* in the upload"),
        ("t.zip", zipped({"t.csv": attaching("a.txt")}, {"a.txt": str(secret)}), "a link"),
        ("t.zip", zipped({"t.csv": sums(1), "../../../../planted.txt": "x"}), "leads outside"),
        ("t.zip", zipped({"t.csv": sums(1), str(bench.folder / "planted.txt"): "x"}), "leads outside"),
        ("t.zip", zipped({"family.toml": 'kind = "code"', "cases.jsonl": CASE}), "data only"),
        ("t.zip", zipped({"family.toml": 'generator = "speed"'}), "data only"),
        ("t.zip", zipped({"family.toml": 'judge = "c.py"', "c.py": "", "cases.jsonl": CASE}), "data only"),
        ("family.toml", b'generator = "speed"', "data only"),
        ("other.toml", b'generator = "speed"', "."),
        ("t.zip", zipped({"family.toml": f'table = "{table}"'}), "leads outside"),
        ("t.zip", zipped({"family.toml": 'attachments = "../../../.."', "cases.jsonl": CASE}), "leads outside"),
        ("t.zip", zipped({"family.toml": 'kind = "sql"\ndatabase = "../../../labbench.db"'}), "leads outside"),
        ("t.zip", zipped({"family.toml": f'kind = "calls"\ntools = "{upward}"', "cases.jsonl": CASE}), "leads outside"),
        ("t.zip", zipped({"family.toml": f'kind = "calls"\ntools = "{secret}"', "cases.jsonl": CASE}), "leads outside"),
        ("t.zip", zipped({"a.csv": sums(1), "b.csv": sums(2)}), "several tables: a.csv, b.csv"),
        ("t.zip", zipped({"x" * 300 + ".csv": sums(1)}), "too long"),
        ("t.zip", b"PK, but no zip", "damaged"),
    ]
    for name, content, words in refused:
        with pytest.raises((FamilyError, BadInputError), match=words) as raised:
            check(bench, name, content)
        assert SECRET not in str(raised.value)
    assert not list(bench.folder.rglob("planted.txt"))


def test_json_lines_and_zips_are_read_with_their_attachments(bench, monkeypatch):
    assert check(bench, "lines.jsonl", CASE.encode()).preview[0].values == {"": "So."}
    files = {"work/t.csv": attaching("scans/a.png|note.txt"), "work/scans/a.png": picture(), "work/note.txt": "A note."}
    found = check(bench, "work.zip", zipped(files | {"__MACOSX/._t.csv": "litter"}))
    assert (found.tables, found.titles) == (["work/t.csv"], ["prompt", "attachment", "expected"])
    assert [part.image[:14] for part in found.preview[0].prompt if part.image] == ["data:image/png"]
    assert "A note." in "".join(part.text or "" for part in found.preview[0].prompt)
    whole = check(bench, "Letters.zip", zipped({"family.toml": "threshold = 70", "cases.jsonl": CASE}))
    assert (whole.name.lower(), whole.threshold) == ("letters", 70)
    assert check(bench, "two.zip", zipped({"a.csv": sums(1), "b.csv": sums(2)}), table="b.csv").cases == 2
    monkeypatch.setattr(uploads, "MOST_UNPACKED_BYTES", 10)
    with pytest.raises(FamilyError, match="unpacked"):
        check(bench, "large.zip", zipped({"t.csv": sums(3)}))


def test_an_upload_takes_the_options_for_its_layout_lists_and_practice_cases(bench):
    table = b"q1~card|pin~yes\nq2~pin~\nq3~pin|card~\n" + b"".join(b"r%d~card~\n" % n for n in range(3))
    reading = Reading(separator="~", header_row=0, column=["prompt=A", "expected=B", "practice=C"], lists=["true"])
    found = check(bench, "t.csv", table, **reading.options())
    assert (found.titles, found.cases, found.labels) == (["A", "B", "C"], 5, {"": ["card", "pin"]})


def test_the_keys_of_json_lines_are_offered_as_columns(bench):
    lab = bench.lab()
    upload = uploads.store(lab, "t.jsonl", io.BytesIO(b'{"text": "Lost card", "label": "card"}'))
    assert upload_previews.choices(lab, upload.id, {}).titles == ["text", "label"]


@long
def test_an_upload_is_settled_tried_frozen_and_grown(bench, endpoint):
    bench.register("remote", endpoint)
    service = bench.serve()
    table = sums(3) + "c4,Add 4 and 100.,\n"
    unsettled = send(service, "sums.csv", table)
    assert_problem(unsettled, 422, "sums.csv")
    assert (unsettled.json()["option"], unsettled.json()["titles"]) == ("blank", ["id", "prompt", "expected.sum"])
    ambiguous = send(service, "prices.csv", 'prompt,expected.total\nHow much?,"1,234"\n')
    assert_problem(ambiguous, 422, "prices.csv")
    assert (ambiguous.json()["option"], ambiguous.json()["cell"]) == ("decimal", "line 2")
    missing = send(service, "t.zip", zipped({"t.csv": attaching("absent.txt")}))
    assert_problem(missing, 422, "absent.txt")
    assert str(bench.folder) not in unsettled.text + ambiguous.text + missing.text

    again = {"upload": unsettled.json()["upload"], "blank": "unknown", "instructions": "Add up."}
    settled = service.post("/families", files={name: (None, value) for name, value in again.items()})
    family = settled.json()
    assert (settled.status_code, family["cases"], family["preview"][0]["values"]) == (201, 3, {"sum": "101"})
    assert str(bench.folder) not in settled.text
    tried = finished(service, service.post(f"/families/{family['id']}/tries", json={"model": "remote", "cases": 2}))
    assert [each["outcome"] for each in tried["cases"]] == ["correct"] * 2
    assert service.get("/runs").json()["items"] == []

    edition = finished(service, service.post("/editions", json={"name": "may", "families": [family["id"]]}))
    service.wait(service.enqueue("remote", edition["name"]), "done")
    (known,) = service.get("/families").json()["items"]
    grown = frozen(service, "june.csv", sums(5), **known["reading"])
    (to_ask,) = service.get(f"/editions/{grown}/to-ask").json()["items"]
    assert to_ask == {"model": "remote", "run": "official-1", "cases": 5, "to_ask": 2}
    endpoint.requests.clear()
    service.wait(service.enqueue(to_ask["run"], grown), "done")
    assert len(endpoint.requests) == 2
    assert service.get(f"/editions/{grown}/to-ask").json()["items"] == []

    assert_problem(service.post("/editions", json={"families": [str(bench.sums())]}), 404, "no upload")
    assert_problem(service.post("/families", data={"upload": "../home"}), 404, "no upload")
    assert_problem(service.post("/families", data={"blank": "null"}), 422, "Send either")
    with socket.create_connection((service.base_url.host, service.base_url.port)) as connection:
        headers = f"Authorization: Bearer {TOKEN}\r\nContent-Type: multipart/form-data; boundary=b\r\n"
        size = f"Content-Length: {uploads.MOST_BYTES + 1}"
        connection.sendall(f"POST /api/v1/families HTTP/1.1\r\nHost: lab\r\n{headers}{size}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert "Traceback" not in service.log.read_text()


@long
def test_drafts_are_confirmed_and_their_table_reads_back(bench, endpoint):
    endpoint.script = drafter
    models = [bench.register(name, endpoint) for name in "ab"]
    service = bench.serve()
    rows = "id,prompt,attachment\n" + "".join(f"c{n},Add {n} and 100.,notes/note.txt\n" for n in (1, 2, 3))
    unanswered = send(service, "sums.zip", zipped({"sums.csv": rows, "notes/note.txt": "A note."}))
    assert_problem(unanswered, 422)
    queued = service.post("/drafts", json={"family": unanswered.json()["upload"], "models": models, "fields": ["sum"]})
    assert queued.status_code == 202, queued.text
    for job in (queued.json(), *queued.json()["others"]):
        service.wait(job["id"], "done")
    path = f"/drafts/{queued.json()['edition']}"
    listed = service.get(f"{path}/cases").json()["items"]
    assert [(each["id"], bool(each["disagreement"])) for each in listed] == [("c2", True), ("c1", False), ("c3", False)]
    assert service.get(f"{path}/case?id=c2").json()["by_model"] == {"a": {"sum": "102"}, "b": {"sum": "0"}}
    for case, values in (("c2", {"sum": "102"}), ("c1", {"sum": "7"}), ("c3", {"sum": "103"}), ("c3", None)):
        assert service.post(f"{path}/confirmations", json={"id": case, "values": values}).status_code == 200
    assert_problem(service.post(f"{path}/confirmations", json={"id": "c9", "values": {}}), 404)
    assert [each["confirmed"] for each in service.get("/drafts").json()["items"]] == [2]

    family = finished(service, send(service, "sums.zip", service.get(f"{path}/table").content))
    assert {each["id"]: each["values"] for each in family["preview"]} == {"c2": {"sum": "102"}, "c1": {"sum": "7"}}
    assert "A note." in json.dumps(family["preview"][0]["prompt"])
    assert service.get("/editions").json()["items"] == []


@long
def test_a_tuning_leads_to_a_run_its_month_and_its_recipe(bench, endpoint):
    endpoint.script = lambda request: adds(request) if "Take care" in json.dumps(request) else '{"sum": 0}'
    bench.register("remote", endpoint)
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(40), practice="0.5")
    wanted = {"model": "remote", "edition": edition, "try": ["system_prompt=Take care."]}
    first = service.post("/tunings", json=wanted)
    assert first.status_code == 202, first.text
    path = f"/tunings/{first.json()['id']}"
    wait_for(lambda: service.get(path).json()["finished"])
    (tuning,) = service.get("/tunings", params={"edition": edition}).json()["items"]
    assert tomllib.loads(service.get(f"{path}/settings").text)["system_prompt"] == "Take care."
    assert service.post("/tunings", json=wanted).status_code == 200
    assert_problem(service.post("/tunings", json=wanted | {"try": ["base_url=http://127.0.0.1:1/v1"]}), 422)

    best = [each for each in tuning["trials"] if each["kept"]][-1]
    run = service.wait(service.enqueue(best["run"], edition), "done")["run"]
    month = {"volume": 600, "manual_minutes": 5, "review_minutes": 1, "hourly_cost": 30}
    (plain,), (priced,) = (service.get(f"/editions/{edition}/results", params=p).json()["results"] for p in ({}, month))
    assert (plain["score"], plain["monthly"], priced["monthly"]["manual_cost"]) == (100, None, 1500)
    assert_problem(service.get(f"/editions/{edition}/results?volume=-1"), 422)
    recipe = zipfile.ZipFile(io.BytesIO(service.get(f"/runs/{run}/recipe").content))
    assert any(b"Take care." in recipe.read(name) for name in recipe.namelist())


def test_an_upload_of_promptfoos_tests_is_sent_to_the_import(bench):
    with pytest.raises(FamilyError, match="an assertion of promptfoo's"):
        check(
            bench, "t.csv", b"q,__expected\nAge?,contains: 18\n", column={"prompt": ["q"], "expected": ["__expected"]}
        )
