"""Speeds by depth, lengths by tokenizer, and the forecast."""

import re

import pytest

from db.facts import Applied
from families import Case, Terms, read_family
from labbench.engines.reply import Reply
from labbench.models.tokenizer import yardstick_tokens
from labbench.runs.forecast import Forecast
from labbench.runs.store import Assignment
from tests.support.endpoint import as_json, prompt_of, says
from tests.support.optional import long

TOO_LONG = {"error": {"type": "exceed_context_size_error", "message": "too long", "n_prompt_tokens": 9000}}


def speed_family(bench, depths, cases, **terms):
    return bench.toml("speed/family.toml", generator="speed", depths=depths, cases=cases, **terms).parent


def test_the_speed_assignments_are_all_different_about_as_deep_as_they_say_and_answerable_from_their_text():
    cases = read_family("speed").cases
    assert len({case.material["prompt"][:200] for case in cases}) == len(cases) == 20
    for case in cases:
        prompt, depth = case.material["prompt"], int(case.id.partition("-")[0])
        assert 0.9 < yardstick_tokens(case.material["system"] + prompt) / depth < 1.05
        first, last = map(int, re.search(r"entries (\d+) to (\d+)", prompt).groups())
        assert [entry["entry"] for entry in case.key["expected"]["entries"]] == list(range(first, last + 1))
        for entry in case.key["expected"]["entries"]:
            (line,) = re.findall(rf"^Entry {entry['entry']}: .*", prompt, re.MULTILINE)
            assert all(words in line for words in (f" {entry['count']} boxes", entry["goods"], entry["place"]))


@pytest.mark.usefixtures("either_database")
def test_speed_is_given_by_depth_with_its_spread_and_acceptance(bench, endpoint):
    def timed(read_ms, write_ms, **drafts):
        timings = {"cache_n": 0, "prompt_n": 400, "prompt_ms": read_ms, "predicted_n": 101, "predicted_ms": write_ms}
        return says("{}", usage=(400, 101), timings=timings | drafts)

    refused = as_json(TOO_LONG, 400)
    replies = iter([timed(100, 1000, draft_n=40, draft_n_accepted=30), refused, timed(400, 4000), refused])
    endpoint.script = lambda _: next(replies)
    finished = bench.run("run", "m", "--base-url", endpoint.url, "--family", speed_family(bench, [400, 9000], 4))
    shallow, deep = bench.json("report", "speed-1")["results"][0]["speeds"]
    assert shallow["reading"] == {"tokens_per_second": 1600, "slowest": 1000, "fastest": 4000}
    assert shallow["generation"] == {"tokens_per_second": 40, "slowest": 25, "fastest": 100}
    assert (shallow["draft_acceptance"], deep["replies"], deep["generation"]) == (0.75, 0, None)
    assert re.search(r" 40\.0 \(25\.0 to 100\.0\) +75%", finished.out)
    assert re.match(r"speed-1: 4 cases, with about 1\d,000 tokens to read", finished.err)
    assert "0 s to go" not in finished.err


def test_a_repeated_assignment_is_no_measure_of_speed(bench):
    assert "has not seen" in bench.error("family", "check", speed_family(bench, [400], 1, repetitions=2))


@long
@pytest.mark.usefixtures("real_engine")
@pytest.mark.parametrize(
    ("stated", "kind"),
    [
        ({"weights": "starter:F16", "draft": "starter:Q4_K_M", "draft_tokens": 4}, "draft model"),
        ({"weights": "starter:Q8_0", "ngram": "simple"}, "ngram-simple"),
    ],
)
@long
def test_real_speculation_declares_its_acceptance_and_settings(bench, stated, kind):
    model = bench.toml("s.toml", **stated, max_context=768, threads=1)
    (result,) = bench.json("run", model, "--family", speed_family(bench, [400], 1, max_output_tokens=48))["results"]
    assert (result["speculation"]["kind"], result["speeds"][0]["generation"]["slowest"] > 0) == (kind, True)
    assert 0 < result["speeds"][0]["draft_acceptance"] <= 1


def test_long_prompts_are_counted_by_both_tokenizers_even_if_refused(bench, endpoint):
    cases = [{"id": name, "prompt": f"hello {name}", "expected": "x"} for name in ("world", "there")]
    endpoint.script = lambda request: as_json(TOO_LONG, 400) if "there" in prompt_of(request) else "x"
    family = bench.family("long", cases, length_tokens=9000, describe_fields=False)
    (result,) = bench.json("run", "m", "--base-url", endpoint.url, "--family", family)["results"]
    assert [tuple(each.values()) for each in result["lengths"]] == [("world", 20, 2), ("there", 9000, 2)]
    assert (result["prompt_tokens"], result["outcomes"]["out_of_context"]) == (20, 1)


def test_the_forecast_weighs_prompts_and_answers_and_leaves_out_what_cannot_fit():
    def assignment(family, prompt_tokens, answer_tokens):
        material, key = {"prompt": "word" * (prompt_tokens - 1)}, {"expected": "word" * (answer_tokens - 1)}
        return Assignment(Terms(name=family), Case(str(prompt_tokens), 1, material, key), 0)

    assignments = [
        assignment("a", 100, 10),
        assignment("a", 1000, 10),
        assignment("b", 5000, 100),
        assignment("b", 9000, 100),
    ]
    forecast = Forecast(assignments, 8192, Applied())
    assert forecast.seconds_left is None
    forecast.add(assignments[0], Reply(read_seconds=1, wall_seconds=43, reported={"shared_seconds": 40}))
    assert forecast.seconds_left == pytest.approx(6000 / 100 + 110 * 2 / 10)


def with_long_instructions(cases):
    material = {"system": "word" * 1700, "prompt": "word" * 19}
    return [Assignment(Terms(name="a"), Case(str(n), 1, material, {"expected": "x"}), 0) for n in range(cases)]


@pytest.mark.parametrize(("at_once", "is_cached"), [(1, False), (1, True), (4, True)])
def test_the_forecast_takes_no_pace_from_reading_the_instructions(at_once, is_cached):
    assignments = with_long_instructions(102)
    forecast = Forecast(assignments, None, Applied(cache_instructions=is_cached), at_once)
    forecast.add(assignments[0], Reply(read_seconds=200, wall_seconds=201))
    assert forecast.news(201) is None
    forecast.add(assignments[1], Reply(read_seconds=1, wall_seconds=2))
    assert forecast.news(203) == pytest.approx(200 / at_once)


def test_the_forecast_is_told_again_only_when_it_has_changed():
    assignments, now, told = with_long_instructions(103), 0, []
    forecast = Forecast(assignments, None, Applied())
    for assignment, seconds in zip(assignments, [2, 2, 2, 14], strict=False):
        now += seconds
        forecast.add(assignment, Reply(wall_seconds=seconds))
        told.append(forecast.news(now))
    assert told == [None, 202, None, 594]


def test_the_work_ahead_counts_shared_instructions_once(bench, endpoint):
    family = bench.sums(20, instructions="word" * 2000)
    said = bench.run("run", "m", "--base-url", endpoint.url, "--family", family).err
    assert "about 2,100 tokens to read" in said
    assert "for each case reads 40,000." in said
