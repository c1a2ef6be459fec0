import csv
import io
import json

import pytest

from tests.support.endpoint import adds, refuses, says
from tests.support.optional import long
from tests.support.sums import answer, number_in, wrong_at
from tests.support.tickets import label_of, printed, result_on, says_with, ticket_in, tickets


@pytest.mark.parametrize(
    ("cases", "wrong", "terms", "advice", "settle"),
    [
        (59, 0, {}, "delegate", None),
        (58, 0, {}, "review", None),  # perfect, and too few to prove it
        (15, 0, {}, "review", 16),  # too few even for the interval to clear 80
        (40, 2, {}, "review", None),  # exactly 95
        (40, 3, {}, "review", None),
        (40, 1, {"delegate_at": 87.5}, "delegate", None),
        (40, 6, {}, "review", 246),
        (40, 8, {}, "review", None),  # exactly the threshold, which nothing would settle
        (40, 10, {}, "keep_with_a_person", 246),
    ],
)
def test_advice_follows_the_frozen_rule(bench, run, cases, wrong, terms, advice, settle):
    bench.edition(cases, **terms)
    bench.sums(cases, delegate_at=1)
    result = run(wrong_at(*range(1, wrong + 1)))
    assert (result["advice"], result["cases_to_settle"]) == (advice, settle)
    assert result["spans_threshold"] == (result["interval"]["low"] < 80 <= result["interval"]["high"])
    shown = bench.run("report", "e").out
    assert ("spans the threshold" in shown) == (bool(settle) or wrong == 8)
    assert advice.replace("_", " ") in shown


def test_the_advice_rule_is_part_of_the_editions_hash(bench):
    hashes = []
    for name, terms in {
        "a": {},
        "b": {"delegate_at": 95.0},
        "c": {"delegate_at": 90},
        "d": {"delegate_at": 90.0},
    }.items():
        hashes.append(bench.json("edition", "show", bench.edition(name=name, **terms))["edition_hash"])
    assert hashes[0] == hashes[1] != hashes[2] == hashes[3]


@long
@pytest.mark.parametrize(
    ("terms", "weight", "because"),
    [({"repetitions": 2}, 1, "repeated"), ({"score": "fields"}, 1, "partial credit"), ({}, 3, "weights")],
)
def test_there_is_no_interval_where_cases_are_not_coin_flips(bench, run, terms, weight, because):
    cases = [
        {"prompt": f"Add {n} and 100.", "expected": {"sum": n + 100}, "weight": weight ** (n % 2)} for n in range(30)
    ]
    bench.run("edition", "freeze", "e", "--family", bench.family("f", cases, **terms), status=0)
    result = run(adds)
    assert (result["score"], result["interval"], result["advice"]) == (100, None, "review")
    assert because in result["no_interval_because"]


def test_cases_without_weight_do_not_narrow_the_interval(bench, run):
    cases = [{"prompt": f"Add {n} and 100.", "expected": {"sum": n + 100}, "weight": 2 * (n < 4)} for n in range(30)]
    bench.run("edition", "freeze", "e", "--family", bench.family("f", cases), status=0)
    assert run(adds)["interval"]["low"] == pytest.approx(51.01, abs=0.01)


def test_an_incomplete_family_gets_no_advice(bench, endpoint):
    endpoint.script = lambda request: refuses(400) if number_in(request) == 2 else answer(request)
    (result,) = bench.json("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(), status=1)["results"]
    assert {result[key] for key in ("advice", "interval", "lost", "error_rate", "seconds_per_correct")} == {None}


LOSSES = {
    "content": lambda request: answer(request, right=False),
    "format": lambda _: "It is a hundred and something.",
    "output_budget": lambda request: says(answer(request), "length"),
    "context": lambda _: refuses(400, "the maximum context length is exceeded"),
}


@pytest.mark.parametrize(
    ("most", "diagnostic"),
    [
        ("content", None),
        ("format", "constrain_output=true"),
        ("output_budget", "max_output_tokens=128"),
        ("context", None),  # nothing gives an endpoint more context, so the next largest loss is addressed
    ],
)
def test_lost_cases_are_sorted_by_cause_and_the_next_diagnostic_can_be_run(bench, run, most, diagnostic):
    bench.edition(7)
    causes = [*LOSSES, most]
    result = run(lambda request: LOSSES[causes[n - 1]](request) if (n := number_in(request)) <= 5 else answer(request))
    assert result["lost"] == dict.fromkeys(LOSSES, 1) | {most: 2, "reasoning_budget": 0}
    assert (result["error_rate"], result["next_diagnostic"]) == ("about 5 in 7 wrong", diagnostic)
    assert result["try_tuning"] == ("labbench tune" in bench.run("report", "e").out) == (diagnostic is None)
    if diagnostic:
        assert bench.json("diagnose", result["run"], "--set", diagnostic)["run"] == "diagnostic-1"


def test_the_score_without_repair_counts_rescues_and_regressions(bench, run):
    cases = [{"prompt": f"Add {n} and 100.", "expected": {"sum": n + 100}} for n in (1, 2, 3)]
    cases.append({"prompt": "Add 4 and 100.", "expected": "done", "accept": ["<think>"]})
    bench.run("edition", "freeze", "e", "--family", bench.family("f", cases), status=0)
    replies = {1: '{"sum": 101}', 2: '```json\n{"sum": 102}\n```', 3: 'So: {"sum": 0}', 4: "<think>"}
    result = run(lambda request: replies[number_in(request)])
    assert [result[key] for key in ("score", "score_without_repair", "rescues", "regressions")] == [50, 50, 1, 1]


def test_a_single_code_block_is_what_was_asked_for_and_no_rescue(bench, run, sandbox):
    bench.run("family", "new", "code", "--kind", "code", status=0)
    bench.run("edition", "freeze", "e", "--family", "./code", status=0)
    (solution,) = (file.read_text() for file in bench.folder.glob("code/exercises/*/reference/*"))
    fenced, bare = run(lambda _: f"```python\n{solution}```"), run(lambda _: solution, "bare")
    assert [(each["score"], each["score_without_repair"], each["rescues"]) for each in (fenced, bare)] == [
        (100, 100, 0),
        (100, 0, 1),
    ]


def test_a_paid_models_cost_is_spread_over_its_correct_cases(bench, run, endpoint):
    bench.edition(4)
    assert run(wrong_at(1, 2))["cost_per_correct"] is None
    paid = {"base_url": endpoint.url, "served_name": "m", "input_price_per_million": 3}
    assert run(adds, bench.toml("m.toml", **paid))["cost_per_correct"] is None  # half a price is no price
    result = run(adds, bench.toml("m.toml", **paid, output_price_per_million=10))
    assert result["run"] == "official-1"
    assert (result["cost_per_correct"], result["cost_basis"]) == (
        pytest.approx(4 * (20 * 3 + 5 * 10) / 1e6 / 2),
        "tokens",
    )
    assert result["seconds_per_correct"] == pytest.approx(result["wall_seconds"] / 2, rel=1e-4)
    assert result["wh_per_correct"] is None
    bench.run("model", "add", "paid", "m.toml", status=0)
    dearer = run(adds, bench.toml("m.toml", **paid | {"input_price_per_million": 6, "output_price_per_million": 20}))
    assert dearer["cost_per_correct"] == pytest.approx(2 * result["cost_per_correct"])
    assert run(wrong_at(1, 2, 3, 4), "never")["seconds_per_correct"] is None


@long
def test_a_local_models_cost_is_its_electricity(bench, gpu):
    model = bench.model(seconds_per_reply=0.55, wrong_every=2)
    (result,) = bench.finish("run", model, "--edition", bench.edition(4), "--json").json["results"]
    assert (result["wh_per_correct"], result["cost_per_correct"]) == (4, None)
    bench.set(electricity_price=0.25, currency="EUR")
    report = bench.json("report", "e")
    assert (report["currency"], report["results"][0]["cost_per_correct"]) == ("EUR", 0.001)
    assert "0.00100 (paid for electricity)" in bench.run("report", "e", "--format", "md").out


def test_models_that_share_weights_stand_together(bench, run, endpoint):
    bench.edition()
    run(wrong_at(1), "m")
    run(adds, "other")
    run(adds, bench.toml("tuned.toml", base_url=endpoint.url, served_name="m", temperature=0.2))
    assert [each["model"] for each in bench.json("report", "e")["results"]] == ["m", "tuned", "other"]
    assert "same weights as official-3" in bench.run("report", "e").out


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-2", " +3", "1e5", "3.10", "2026-01", "mar-1", "TRUE"])
def test_csv_cells_stay_text(bench, run, endpoint, name):
    bench.edition(1)
    endpoint.script = adds
    bench.json("run", bench.toml(f"{name}.toml", base_url=endpoint.url, served_name="m").absolute(), "--edition", "e")
    (row,) = csv.DictReader(io.StringIO(bench.run("report", "e", "--format", "csv").out))
    assert (row["model"], row["family"], row["advice"], row["lost_to_content"]) == (f"'{name}", "sums", "review", "0")
    assert float(row["interval_high"]) == 100


@long
def test_the_api_gives_every_format_as_the_command_does(bench, run):
    bench.edition()
    run(wrong_at(1))
    service = bench.serve()
    assert service.get("/editions/e/results").json() == json.loads(bench.run("report", "e", "--json").out)
    for form in ("md", "csv", "html"):
        response = service.get("/editions/e/sheet", params={"format": form})
        assert response.text == bench.run("report", "e", "--format", form).out


def test_beside_a_gate_the_unproven_bound_is_said_to_be_about_all_items(bench, endpoint):
    def unsure_of_its_errors(request):
        number = ticket_in(request)
        return says_with(0.3, label_of(number + 1)) if number % 30 == 0 else says_with(0.99, label_of(number))

    endpoint.script = unsure_of_its_errors
    assert result_on(bench, endpoint, tickets(bench, 120))["gate"]
    assert "too few to show that at most 5% of all items are wrong" in printed(bench, "report", "tickets-1")
