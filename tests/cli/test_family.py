"""`family new`, `check` and `list`, and private sets."""

import socket

import pytest

from labbench.base.statistics import wilson_interval
from tests.support.optional import long


def test_check_shows_what_the_model_sees_counts_it_and_warns_of_few_cases(bench):
    family = bench.family(
        "f", [{"prompt": f"hello {n}", "expected": {"n": n}} for n in range(10)], describe_fields=False
    )
    checked = bench.json("family", "check", family)
    assert checked["example"]["messages"] == [{"role": "user", "content": "hello 0"}]
    assert (checked["tokens"]["total"], checked["tokens"]["counted_by"]) == (20, "tiktoken gpt2")
    assert checked["warnings"] == [
        "Too few cases to settle a close result: with 10, a model that scores 80 could truly be anywhere from 49 to "
        "94. Aim for 100."
    ]
    assert bench.json("family", "check", bench.sums(100))["warnings"] == []
    assert "Raise max_output_tokens" in bench.run("family", "check", bench.sums(100, max_output_tokens=2)).out


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        ("a,1 b,2 a,1", "only 2 different prompts in 3 cases: '3' repeats '1'. Copies"),
        ("a,1 a,1 b,2 b,3", "'4' repeats '3' with another answer"),
        ("a,x b,x c,x d,x e,x f,y", '5 of the 6 cases of t expect "x"'),
        ("a,x b,x c,x d,x e,x f,y g,z", None),
    ],
)
def test_cases_that_would_prove_little_are_pointed_out_by_check_and_at_freezing(bench, rows, doubt):
    table = bench.write("t.csv", "\n".join(["prompt,expected", *rows.split()]))
    *doubts, _too_few = bench.json("family", "check", table)["warnings"]
    assert [doubt in each for each in doubts] == ([True] if doubt else [])
    said = bench.run("edition", "freeze", "e", "--family", table, status=0).err
    assert [line.removeprefix("Warning: ") for line in said.splitlines() if line.startswith("Warning")] == doubts


def test_wilsons_interval():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998, example 1


def test_a_try_shows_real_replies_and_leaves_no_edition_job_or_run(bench):
    model = bench.model(wrong_every=2)
    tried = bench.json("family", "check", bench.sums(5), "--try", model, "--cases", 2)["tried"]
    assert [(each["replies"], each["outcome"]) for each in tried] == [
        (['{"sum": 101}'], "correct"),
        (['{"sum": 103}'], "incorrect"),
    ]
    assert (bench.json("edition", "list")["items"], bench.json("jobs")["items"], model.live_engines) == ([], [], [])


@long
def test_a_hub_that_never_answers_holds_up_neither_a_freeze_nor_a_count(bench, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(bench.folder / "hub"))
        family = bench.sums(length_tokens=100)
        assert bench.finish("edition", "freeze", "e", "--family", family).status == 0
        assert "estimate" in bench.finish("family", "check", family, "--json").json["tokens"]["counted_by"]


@pytest.mark.parametrize("kind", ["fields", "code", "quality"])
@pytest.mark.usefixtures("sandbox")
def test_each_template_passes_its_check(bench, kind):
    bench.run("family", "new", "f", "--kind", kind, status=0)
    assert bench.json("family", "check", "f")["ok"]


@long
def test_a_seed_gives_a_private_set_which_is_the_same_written_out(bench):
    def frozen(name, *arguments):
        return bench.json("edition", "freeze", name, "--family", *arguments)["edition_hash"]

    bench.run("family", "new", "invoices", "--seed", 7, status=0)
    assert frozen("a", "./invoices") == frozen("b", "invoices", "--seed", 7) != frozen("c", "invoices")
    assert bench.json("edition", "freeze", "quick-1", "--seed", 7)["name"] == "quick-1-private-1"
    assert "generated families" in bench.error("edition", "freeze", "d", "--family", "smoke-orders", "--seed", 7)


def test_the_list_fetches_nothing(bench):
    listed = {each["name"]: each["cases"] for each in bench.json("family", "list")["items"]}
    assert (listed["invoices"], listed["smoke-orders"], listed["code-quality"]) == (100, 6, 4)
    assert not (bench.folder / "cache").exists()
