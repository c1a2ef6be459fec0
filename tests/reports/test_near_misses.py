import json
from decimal import Decimal

import pytest

from judges import AnswerKey, judge_fields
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
