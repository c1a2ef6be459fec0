import itertools
import json

import pytest
from PIL import Image

from tests.support.endpoint import adds, prompt_of
from tests.support.optional import long
from tests.support.sums import answer, number_in, wrong_at
from tests.support.tickets import routes, run_on, ticket


def correct_by_variant(found):
    return {each["variant"]: each["outcomes"]["correct"] for each in found["families"][0]["variants"]}


def test_the_format_probe_tells_the_wrappers_losses_from_the_contents(either_database, bench, run, endpoint):
    def script(request):
        helped = {1: "response_format" in request, 2: "no code fence" in prompt_of(request)}
        return wrong_at(3)(request) if helped.get(number_in(request), True) else "About a hundred."

    bench.edition(5)
    run(script)
    found = bench.json("probe", "format", "official-1")
    assert set(map(number_in, endpoint.requests)) == {1, 2, 3}
    assert correct_by_variant(found) == {"as-asked": 0, "reminded": 1, "constrained": 1}
    assert "Of 3 lost cases, 2 came right with help on the format. Still lost: 1" in found["families"][0]["finding"]
    assert not {"model", "score", "verdict"} & set(json.dumps(found).split('"'))
    assert bench.json("probe", "format", "official-1") == found
    assert len(endpoint.requests) == 9
    assert "no code fence" in bench.run("show", "probe-1", "sums:reminded/c2", status=0).out
    (case,) = bench.json("show", "probe-1", "sums:reminded/c2")["cases"]
    assert (case["family"], case["base_family"], case["base_id"]) == ("sums:reminded", "sums", "c2")


def test_the_layout_probe_moves_the_images_and_nothing_else(bench, run, endpoint):
    for name in ("red", "blue"):
        Image.new("RGB", (8, 8), name).save(bench.folder / f"{name}.png")
    red, blue = {"file": "../red.png"}, {"file": "../blue.png"}
    prompts = [[red, "Add 1 and 100.", blue, "Only the sum."], [red, "Add 2 and 100."]]
    cases = [{"prompt": prompt, "expected": {"sum": 101 + n}} for n, prompt in enumerate(prompts)]
    bench.run("edition", "freeze", "e", "--family", bench.family("f", cases), status=0)
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["vision"])
    run(lambda request: answer(request, right=prompt_of(request)[1]["type"] == "text"), model)
    found = bench.json("probe", "layout", "official-1")
    interleaved, first = endpoint.prompts
    assert first == [interleaved[index] for index in (0, 2, 1, 3)]
    assert correct_by_variant(found) == {"interleaved": 1, "all-first": 0}
    assert "no detectable difference" in found["families"][0]["finding"]


def test_the_repeatability_probe_sends_the_same_request_and_compares_the_text(bench, run, endpoint):
    bench.edition(10, repetitions=2)
    run(adds)
    turns = itertools.count()
    drifts = {
        3: lambda request: answer(request) + " " * next(turns),
        6: lambda request: answer(request, right=len(endpoint.requests) < 6),
    }
    endpoint.script = lambda request: drifts.get(number_in(request), answer)(request)
    (found,) = bench.json("probe", "repeatability", "official-1", "--cases", 4)["families"]
    assert list(map(number_in, endpoint.requests[:4])) == [1, 3, 6, 8]
    assert endpoint.requests == endpoint.requests[:4] * 3
    assert found["finding"] == "2 of 4 cases got different replies, and 1 went between right and wrong."


@pytest.mark.parametrize(
    ("wordings", "systems", "prompts"),
    [
        (["Be kind.", "Be exact."], ["Be kind.", "Be exact."], ["Add 1 and 100."] * 2),  # it has no instructions
        (["Work it out.", "Be exact."], ["Work it out.", "Be exact."], ["Add 1 and 100."] * 2),
        (["and 100.", "to 100. Be exact."], ["Work it out."] * 2, ["Add 1 and 100.", "Add 1 to 100. Be exact."]),
    ],
)
def test_the_wording_probe_asks_each_case_in_both_wordings(bench, run, endpoint, wordings, systems, prompts):
    bench.edition(1, instructions="" if wordings[0] == "Be kind." else "Work it out.")
    run(lambda request: answer(request, right="exact" in str(request["messages"])))
    found = bench.json("probe", "wording", "official-1", *(f"--wording={each}" for each in wordings))
    form = '\n\nReply with JSON alone, in this form:\n{"sum": number}'
    assert [request["messages"][0]["content"] for request in endpoint.requests] == [each + form for each in systems]
    assert (endpoint.prompts, correct_by_variant(found)) == (prompts, {"first": 0, "second": 1})


def test_copies_of_one_prompt_make_no_wording_better(bench, endpoint):
    endpoint.script = routes(lambda request: "exact" in str(request["messages"]))
    run_on(bench, endpoint, bench.family("tickets", [ticket(0, id=f"copy{number}") for number in range(8)]))
    (found,) = bench.json("probe", "wording", "official-1", "--wording=Be kind.", "--wording=Be exact.")["families"]
    assert found["finding"].endswith(
        "corrects 8 of 8 cases and breaks 0: no detectable difference (p = 1). "
        "Cases with the same prompt count once in that test."
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["format"], "lost no case"),
        (["layout"], "both layouts would be the same"),
        (["wording", "--wording=a"], "exactly two"),
        (["wording", "--wording=a", "--wording=a "], "must differ"),
        (["repeatability", "--wording=a"], "go with"),
        (["wording", "--wording=work it out", "--wording=b"], "'Work it out.'"),
    ],
)
def test_a_probe_that_could_find_nothing_is_refused(bench, run, arguments, message):
    bench.edition(1, instructions="Work it out.")
    run(adds)
    assert message in bench.error("probe", *arguments, "official-1")


@long
def test_the_daemon_works_a_probe_from_the_api_or_the_command_line(bench, run):
    bench.edition()
    run(wrong_at(1))
    queued = bench.json("probe", "format", "official-1", "--enqueue")
    assert (queued["state"], queued["purpose"]) == ("queued", "format probe of official-1")
    service = bench.serve()
    response = service.post("/probes", json={"run": "official-1", "question": "repeatability"})
    assert [service.wait(each["id"])["state"] for each in (queued, response.json())] == ["done", "done"]
    listed = service.get("/probes").json()["items"]
    assert [(each["probe"]["question"], each["results"]) for each in listed] == [("format", []), ("repeatability", [])]
