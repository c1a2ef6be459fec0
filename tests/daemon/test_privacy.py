"""Under default settings, nothing private reaches another user, a chat service or a publication."""

import json
import logging
import stat
import sys

from labbench.daemon.logs import JsonFormatter
from labbench.daemon.webhook import Webhook
from labbench.engines.refusals import ServerRefusalError
from tests.support.endpoint import as_json, refuses

KEY = "sk-0123456789abcdef"


def heard_by_webhook(bench, endpoint):
    heard = []
    endpoint.routes["/hook"] = lambda _, body: heard.append(json.loads(body)) or as_json({})
    bench.set(webhook_url=f"{endpoint.root}/hook")
    Webhook(bench.lab()).announce()
    return heard


def test_the_database_is_its_owners_alone_in_a_home_that_others_can_enter(bench):
    bench.home.chmod(0o755)
    for is_new in (False, True):
        (bench.home / "labbench.db").unlink() if is_new else (bench.home / "labbench.db").chmod(0o644)
        bench.edition()
        with (lab := bench.lab()).db.read():
            assert {stat.S_IMODE(file.stat().st_mode) for file in bench.home.glob("labbench.db*")} == {0o600}
        lab.db.close()


def test_a_key_that_a_reply_quotes_is_kept_nowhere(bench, endpoint, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    endpoint.script = lambda _: f"{KEY} is not valid"
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", api_key_env="THE_KEY")
    bench.run("run", model, "--edition", bench.edition(), status=0)
    assert bench.json("show", "official-1", "c1")["cases"][0]["turns"][0]["content"] == "[key] is not valid"
    assert not [file for file in bench.home.rglob("*") if file.is_file() and KEY[3:].encode() in file.read_bytes()]


def test_the_webhook_carries_neither_a_servers_words_nor_a_call_to_everyone(bench, endpoint):
    endpoint.script = lambda _: refuses(401, "\x1b[2J<!channel> could not read 'Add 1 and 100.'")
    bench.run("enqueue", bench.register("m", endpoint), "--edition", bench.edition(), status=0)
    bench.run("run", "m", "--edition", "e", status=1)
    (body,) = heard_by_webhook(bench, endpoint)
    assert "is faulted" in body["text"]
    assert "HTTP 401" in body["text"]
    assert not [part for part in ("\\u001b", "channel", "Add 1") if part in json.dumps(body)]


def test_a_published_hash_of_the_key_cannot_be_made_from_the_answers(bench, endpoint):
    bench.run("run", bench.register("m", endpoint), "--edition", bench.edition(), status=0)
    with bench.lab().db.read() as connection:
        key_hash = connection.exec_driver_sql("select key_hash from answer_keys").scalar_one()
    bench.run("publish", "e", "--out", "site", status=0)
    files = [file for file in (bench.folder / "site").rglob("*") if file.is_file()]
    assert [file for file in files if b"key_hash" in file.read_bytes()]
    assert not [file for file in files if key_hash[:12].encode() in file.read_bytes()]


def test_what_a_killed_publication_left_goes_with_the_next(bench, endpoint):
    bench.run("run", bench.register("m", endpoint), "--edition", bench.edition(), status=0)
    dies = (
        "import os, pathlib; pathlib.Path.replace = lambda *_: os._exit(9); from labbench.cli.main import main; main()"
    )
    assert bench.finish("publish", "e", "--out", "www/site", command=(sys.executable, "-c", dies)).status == 9
    (left,) = (bench.folder / "www").iterdir()
    assert left.name != "site"
    bench.run("publish", "e", "--out", "www/site", status=0)
    assert [each.name for each in (bench.folder / "www").iterdir()] == ["site"]


def logged(message, **more):
    record = logging.makeLogRecord({"msg": message, "levelname": "WARNING", **more})
    return json.loads(JsonFormatter().format(record))


def test_the_log_carries_no_servers_words():
    refusal = ServerRefusalError(400, {"error": {"message": "could not read 'Add 1 and 100.'"}})
    fault = refusal.as_fault("http://127.0.0.1:1")
    fault.__cause__ = refusal
    line = logged(str(fault), reason=f"1 case faulted. The last: {fault}", job=3, exc_info=(None, fault, None))
    assert (line["event"], line["job"]) == ("http://127.0.0.1:1 answered HTTP 400.", 3)
    assert line["reason"].endswith("HTTP 400.")
    assert line["traceback"].startswith("Traceback (most recent call last):\nServerRefusalError")
    assert "Add 1" not in json.dumps(line)
    assert logged("job done", reason="The engine ended.\nits log: Add 1")["reason"] == "The engine ended."
