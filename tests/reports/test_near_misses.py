import json
from datetime import date
from decimal import Decimal

import pytest

from db import editions
from judges import AnswerKey, judge_fields
from labbench.actions.overview import get_morning
from tests.support.endpoint import prompt_of
from tests.support.optional import long

BILLS = [
    {"id": "a", "prompt": "a", "expected": {"supplier": "Free", "lines": [{"name": "Fibre"}]}},
    {"id": "b", "prompt": "b", "expected": {"supplier": "Orange", "lines": [{"name": "Mobile"}]}},
    {"id": "c", "prompt": "c", "expected": {"supplier": "SFR", "lines": [{"name": "Box"}]}},
]
SAID = {"a": ("Free SAS", "Fibre"), "b": ("Orange SA", "Mobile plan"), "c": ("Bouygues", "Box")}


def reads_bills(request):
    supplier, name = SAID[prompt_of(request)]
    return json.dumps({"supplier": supplier, "lines": [{"name": name}]})


@pytest.mark.parametrize(
    ("expected", "accept", "reply", "is_near"),
    [
        ("Stour", "Orwell", "It is on the Orwell.", True),
        ("Stour", "Orwell", "It is not on the Orwell.", False),
        (Decimal("4.5"), "$4.50", "$4.50 million", False),
    ],
)
def test_what_is_near_an_accepted_answer_is_a_near_miss(expected, accept, reply, is_near):
    verdict = judge_fields(AnswerKey(expected, accept={"": [accept]}), reply)
    assert (verdict.outcome, "near_miss" in verdict.detail) == ("incorrect", is_near)


@long
def test_one_amendment_accepts_all_near_misses_of_a_field_and_no_others(bench, run):
    bench.run("edition", "freeze", "e", "--family", bench.family("bills", BILLS), status=0)
    run(reads_bills)
    amend = ["edition", "amend", "e", "--reason", "Longer names are fine.", "--accept-field"]
    assert "--accept-field supplier" in bench.run("show", "official-1").out
    assert "These fields have some: lines.name, supplier." in bench.error(*amend, "vendor")
    assert "no near miss" in bench.error(*amend, "official-2:supplier")

    preview = bench.json(*amend, "supplier", "--dry-run")
    assert [(change["id"], change["after"]) for change in preview["changes"]] == [
        ("a", "Free or Free SAS"),
        ("b", "Orange or Orange SA"),
    ]
    assert bench.json(*amend, "supplier")["changes"] == preview["changes"]
    assert [case["outcome"] for case in bench.json("show", "official-1")["cases"]] == ["correct", *["incorrect"] * 2]
    (changed,) = bench.json(*amend, "official-1:lines.name")["runs"][0]["cases"]
    assert (changed["id"], changed["after"]) == ("b", "correct")


@long
def test_a_fields_near_misses_are_accepted_through_the_api_as_previewed(bench, run):
    bench.run("edition", "freeze", "e", "--family", bench.family("bills", BILLS), status=0)
    run(reads_bills)
    service, path = bench.serve(), "/editions/e/amendments"
    amendment = {"accept_fields": ["supplier", "lines.name"], "reason": "Longer names are fine."}
    preview = service.post(path, json=amendment | {"dry_run": True}).json()
    assert (preview["applied"], preview["corrected_keys"]) == (False, ["a", "b"])
    assert service.post(path, json=amendment | {"previewed": preview["token"]}).json()["applied"]
    assert [case["id"] for case in service.get("/runs/official-1/cases?only=wrong").json()["items"]] == ["c"]


@long
def test_the_api_lists_the_fields_that_have_near_misses(bench, run):
    bench.run("edition", "freeze", "e", "--family", bench.family("bills", BILLS), status=0)
    run(reads_bills)
    service = bench.serve()
    listed = service.get("/editions/e/near-misses").json()["items"]
    assert [(field["name"], field["cases"]) for field in listed] == [("lines.name", 1), ("supplier", 2)]
    assert service.get("/editions/e/near-misses?run=official-2").json()["items"] == []


def test_the_morning_asks_for_no_near_miss_of_a_dated_edition(bench, run, endpoint):
    bench.run("edition", "freeze", "e", "--family", bench.family("bills", BILLS), status=0)
    run(reads_bills)
    lab = bench.lab()
    with lab.db.write() as connection:
        dated = editions.add_dated(connection, editions.named(connection, "e"), date(2030, 1, 1)).name
    bench.run("run", "nightly", "--base-url", endpoint.url, "--edition", dated, status=0)
    morning = get_morning(lab)
    assert [edition for edition, result in morning.results if result.breakdown.near_misses] == [dated, "e"]
    assert [edition for edition, _ in morning.near_misses] == ["e"]
