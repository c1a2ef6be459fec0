import json

import pytest

from tests.support.endpoint import prompt_of
from tests.support.optional import long


def result_of(bench, endpoint, family, *options, status=0):
    return bench.json("run", "m", "--base-url", endpoint.url, "--family", family, *options, status=status)["results"][0]


def test_refusals_earn_no_advice_where_nothing_is_checked(bench, endpoint):
    cases = [{"prompt": f"Sum up {n}.", "expected": {"summary": f"text {n}"}} for n in range(20)]
    endpoint.script = lambda _: '{"summary": "I cannot help with that."}'
    family = bench.family("f", cases, semantic_fields=["summary"])
    result = result_of(bench, endpoint, family, "--require", status=3)
    assert (result["advice"], result["unjudged_fields"]) == (None, ["summary"])
    for form in ("table", "md", "html", "csv"):
        assert "any text passes: summary" in bench.run("report", "f-1", "--format", form).out
    bench.run("publish", "f-1", "--out", "site", status=0)
    page = (bench.folder / "site" / "index.html").read_text()
    assert "any text passes: 1 of the fields" in page
    assert "passes: summary" not in page


def test_rows_without_an_answer_need_a_meaning(bench, endpoint):
    table = bench.write("t.csv", "prompt,expected\n" + "".join(f"q{n},{n if n < 3 else ''}\n" for n in range(10)))
    endpoint.script = lambda request: prompt_of(request)[1:]
    assert "--blank unknown" in bench.error("family", "check", table)
    assert result_of(bench, endpoint, table, "--blank", "unknown")["score"] == 100
    assert result_of(bench, endpoint, table, "--blank", "null")["score"] == 30


def test_require_fails_if_a_family_was_omitted(bench, endpoint):
    seen, unseen = bench.sums(), bench.sums(name="scans", needs=["vision"])
    bench.run("run", "m", "--base-url", endpoint.url, "--family", seen, unseen, "--require", status=3)


def test_a_serial_number_among_dates_is_refused_whatever_the_title(bench):
    table = bench.write("t.csv", "prompt,expected.when\na,2026-04-02\nb,46137\nc,2026-05-01\n")
    assert "serial number" in bench.error("family", "check", table)


SUPPLIERS = "id,prompt,expected.supplier,expected.total\na,first,Free,10\nb,second,Orange,20\n"


def suppliers(first):
    return lambda r: json.dumps({"supplier": first, "total": 10} if prompt_of(r) == "first" else {"supplier": "SFR"})


def test_a_near_miss_is_counted_listed_and_accepted_for_all_models(bench, run):
    bench.run("edition", "freeze", "e", "--family", bench.write("t.csv", SUPPLIERS), status=0)
    results = [run(suppliers(said), name) for name, said in {"m": "Free SAS", "n": "Free SAS", "o": "SFR"}.items()]
    assert [each["near_misses"] for each in results] == [1, 1, 0]
    assert "--accept official-1:a" in bench.run("show", "official-1").out
    assert "no near miss" in bench.error("edition", "amend", "e", "--accept", "b", "--reason", "no")
    bench.run("edition", "amend", "e", "--accept", "official-1:a", "--reason", "its legal name", status=0)
    assert [(e["score"], e["near_misses"]) for e in bench.json("report", "e")["results"]] == [(50, 0), (50, 0), (0, 0)]


@pytest.mark.parametrize(("remark", "is_near"), [("I'm sorry, I don't know more. " * 20, 1), ("No, refund.", 0)])
def test_the_right_label_above_a_remark_is_a_near_miss_unless_it_is_taken_back(bench, run, remark, is_near):
    table = bench.write("t.csv", "prompt,expected\nfirst,top_up\nsecond,refund\n")
    bench.run("edition", "freeze", "e", "--family", table, "--labels", status=0)
    result = run(lambda request: f"top_up\n\n{remark}" if prompt_of(request) == "first" else "refund")
    assert (result["score"], result["near_misses"]) == (50, is_near)


def test_a_file_undoes_an_earlier_amendment_only_with_consent(bench, run):
    bench.run("edition", "freeze", "e", "--family", bench.write("t.csv", SUPPLIERS), status=0)
    run(suppliers("Free SAS"))
    bench.run("edition", "amend", "e", "--accept", "a", "--reason", "its legal name", status=0)
    amend = ["edition", "amend", "e", "--family", bench.write("t.csv", SUPPLIERS.replace("20", "21")), "--reason", "b"]
    assert "corrected in: a." in bench.error(*amend, "--yes")
    assert bench.json("report", "e")["amendment"] == 1
    assert bench.json(*amend, "--revert")["corrected_keys"] == ["a", "b"]


@long
def test_a_corrected_key_must_keep_every_field(bench):
    bench.run("edition", "freeze", "e", "--family", bench.write("t.csv", SUPPLIERS), status=0)
    with bench.serve() as api:
        body = {"reason": "r", "keys": {"a": '{"expected": {"total": 11}}'}}
        assert "leaves out supplier" in api.post("/editions/e/amendments", json=body).text
