"""Markers are planted in all that a publication must withhold, and looked for in every byte of it."""

import getpass
import json
import re
import socket
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest

from db import runs
from labbench.sharing.publication import public
from tests.support.endpoint import as_json, prompt_of, says
from tests.support.optional import long

SITE = Path("site")


def publish(bench, *options):
    """The document, and all that was written."""
    assert bench.finish("publish", "e", "--out", SITE, *options).status == 0
    return json.loads((SITE / "result.json").read_text()), "".join(file.read_text() for file in SITE.iterdir())


def markers_in(text):
    return set(re.findall(r"MARK[a-z]*|markeffort", text))


def marked_family(bench, first_answer):
    cases = [
        {
            "id": f"MARKid{n}",
            "prompt": f"MARKprompt {n}",
            "expected": {"MARKfield": first_answer if n == 0 else "MARKanswer"},
            "accept": {"MARKfield": ["MARKaccepted"]},
            "weight": 7.654321 if n else 1,
        }
        for n in range(3)
    ]
    family = bench.family("tasks", cases, instructions="MARKinstructions", description="Our tasks.")
    return family.rename(bench.folder / f"MARKfolder{first_answer}")


def marked_reply(request):
    value = "MARKanswer" if "1" in prompt_of(request) or request["temperature"] == 0.5 else "MARKreply"
    return says(json.dumps({"MARKfield": value}), reasoning="MARKreasoning")


@pytest.fixture
def marked(bench, endpoint, monkeypatch):
    """An amended edition with a void run, diagnostics and probes."""
    for name in ("USER", "LOGNAME", "HOSTNAME", "MARK_KEY"):
        monkeypatch.setenv(name, f"MARK{name.lower()}")
    bench.set(machine="MARKmachine")
    endpoint.script = marked_reply
    by_path = "/home/MARKuser/models/small.gguf"
    endpoint.routes["/v1/models"] = as_json({"data": [{"id": by_path, "owned_by": "llamacpp"}]})
    endpoint.routes["/props"] = as_json({"build_info": "/home/MARKbuild/1"})
    model = bench.toml(
        "served.toml",
        base_url=f"{endpoint.root}/MARKurl/v1",
        served_name="MARKserved",
        api_key_env="MARK_KEY",
        system_prompt="MARKsystem",
        reasoning_effort="markeffort",
        chat_template_kwargs={"MARKoption": "MARKvalue"},
        server="vllm",
        temperature=0.918273,
    )
    for command in [
        ("edition", "freeze", "e", "--family", marked_family(bench, "MARKtypo")),
        ("run", model, "--edition", "e"),
        ("void", "official-1", "--reason", "MARKvoid"),
        ("run", model, "--edition", "e"),
        ("run", by_path, "--base-url", endpoint.url, "--edition", "e"),
        ("diagnose", "official-2", "--set", "system_prompt=MARKdiagnostic"),
        ("diagnose", "official-2", "--set", "temperature=0.5"),
        ("diagnose", "official-2", "--set", "retries=1"),
        ("diagnose", "official-2", "--set", 'chat_template_kwargs={MARKother = "MARKtable"}'),
        ("probe", "wording", "official-2", "--wording", "MARKinstructions", "--wording", "MARKsecond"),
        ("probe", "repeatability", "official-2"),
        ("void", "probe-2", "--reason", "MARKvoidprobe"),
        ("edition", "amend", "e", "--family", marked_family(bench, "MARKcorrected"), "--reason", "MARKamend", "--yes"),
    ]:
        bench.run(*command, status=0)


@long
@pytest.mark.usefixtures("marked")
def test_nothing_that_is_withheld_appears_in_any_file(bench, endpoint, new_key):
    shown = ("official-1", "official-3", "diagnostic-1", "probe-1")
    private = "".join(bench.run("show", run, "--json").out for run in shown)
    assert markers_in(private) >= {"MARKid", "MARKmachine", "MARKvoid", "MARKdiagnostic", "MARKsecond", "MARKbuild"}

    document, everything = publish(bench, "--sign", new_key()[0])
    assert markers_in(everything) == set()
    own = bench.json("report", "e")["results"][0]
    for secret in ("7.654321", "0.918273", "127.0.0.1", str(bench.folder), own["model_hash"], own["weights_hash"]):
        assert secret not in everything
    # Not in the page or the protocol, where a short name may well be an English word.
    for name in (socket.gethostname(), getpass.getuser(), Path.home().name):
        assert not re.search(rf"\b{re.escape(name)}\b", json.dumps(document)), name
    assert [run["model"] for run in document["official"]["runs"]] == ["served", "served", "small.gguf"]


@long
@pytest.mark.usefixtures("marked")
def test_diagnostics_and_probes_are_counted_in_sections_of_their_own(bench):
    document, _ = publish(bench)
    assert [(each["variable"], each["value"], each["value_withheld"]) for each in document["diagnostics"]] == [
        ("system_prompt", None, True),
        ("temperature", 0.5, False),
        ("retries", 1, False),
        ("chat_template_kwargs", None, True),
    ]
    assert [each["corrected"] for each in document["diagnostics"]] == [0, 1, 0, 0]
    assert [each["variant"] for each in document["probes"][0]["families"][0]["variants"]] == ["first", "second"]
    assert document["set_aside"] == [{"run": "probe-2", "state": "void"}]
    page = (SITE / "index.html").read_text()
    official, diagnostics, probes = re.split("<h2>(?:Diagnostics|Probes): not official</h2>", page)
    named = [set(re.findall(r"(?:diagnostic|probe)-\d", part)) for part in (official, diagnostics, probes)]
    assert named == [set(), {f"diagnostic-{n}" for n in range(1, 5)}, {"probe-1", "probe-2"}]


@long
def test_a_local_run_shows_its_hardware_and_no_path_or_device_id(bench, gpu):
    folder = bench.models / "MARKfolder"
    folder.mkdir()
    model = bench.toml("local.toml", weights=bench.model("MARKfolder/MARKfile", base_mib=100))
    assert bench.finish("run", model, "--edition", bench.edition(), "--memory-limit", "4GiB").status == 0
    projector = bench.model("MARKfolder/MARKprojector")
    assert bench.finish("diagnose", "official-1", "--set", f"projector={projector}").status == 0
    with bench.lab().db.read() as connection:
        machine = runs.named(connection, "official-1").machine

    document, everything = publish(bench)
    assert markers_in(everything) == set()
    assert machine.device.startswith("GPU-")
    assert [secret for secret in (machine.device, machine.name) if secret in everything] == []
    assert [each["variable"] for each in document["diagnostics"]] == ["projector"]
    [shown] = document["machines"]
    assert (shown["machine"], shown["hardware"]["device"]) == ("machine 1", machine.device_name)
    assert (shown["hardware"]["device_memory_mib"], shown["hardware"]["memory_limit_mib"]) == (8192, 4096)


def types_in(hint):
    """Those at the ends of a type, and the models on the way."""
    fields = [field.annotation for field in getattr(hint, "model_fields", {}).values()]
    inner = () if get_origin(hint) is Literal else fields or get_args(hint)
    return {found for each in inner for found in types_in(each)} | (set() if get_origin(hint) else {hint})


def test_no_public_field_can_carry_whatever_it_is_given():
    """One of the lab's own models, or a field of any type, would pass on what the lab's records gain later."""
    found = types_in(public.Publication) - {str, int, float, bool, type(None)}
    assert public.Hardware in found
    for model in found:
        assert all(base.__module__.startswith("labbench.sharing.") for base in model.__mro__[:-2]), model
        assert model.model_config.get("extra", "ignore") == "ignore"
