"""A case with earlier turns, on each path that builds a request or tells cases apart."""

import json

import pytest
from PIL import Image

from families import FamilyError, fingerprint, kind_of, leaked_by_instructions, read_family, set_apart


def turns(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def order(number):
    own = {"role": "system", "content": f" You serve shop {number}.\n"}
    earlier = [own, *turns(f"Please cancel order {number}.", "Are you sure?")]
    return {"id": f"c{number}", "earlier_turns": earlier, "prompt": "Yes, go ahead now.", "expected": f"gone {number}"}


def orders(bench, **terms):
    return bench.family("orders", map(order, range(4)), describe_fields=False, **terms)


def test_a_conversation_is_sent_and_shown_as_written(bench, endpoint):
    endpoint.script = lambda _: "gone 1"
    bench.run("run", bench.register("m", endpoint), "--family", orders(bench), status=0)
    written = [[*order(n)["earlier_turns"], {"role": "user", "content": "Yes, go ahead now."}] for n in range(4)]
    assert [request["messages"] for request in endpoint.requests] == written
    shown = bench.json("show", "official-1", "c1")
    assert json.dumps(written[1]) in json.dumps(shown)

    bench.run("recipe", "official-1", "--out", bench.folder / "recipe", status=0)
    request = json.loads((bench.folder / "recipe/request.json").read_text())
    assert request["messages"] == [{"role": "user", "content": "THE ITEM GOES HERE"}]


def test_an_image_of_an_earlier_turn_is_frozen_and_sent(bench, endpoint):
    case = {"earlier_turns": turns([{"file": "a.png"}, "Look."], "I see it."), "prompt": "Colour?", "expected": "red"}
    folder = bench.family("seen", [case])
    Image.new("RGB", (40, 40), "red").save(folder / "a.png")
    settings = bench.toml("m.toml", served_name="m", base_url=endpoint.url, capabilities=["vision"])
    endpoint.script = lambda _: "red"
    bench.run("run", settings, "--family", folder, status=0)
    assert endpoint.requests[0]["messages"][1]["content"][0]["image_url"]["url"].startswith("data:image/png")


def test_the_same_last_words_in_other_conversations_are_other_cases(bench):
    family = read_family(str(orders(bench, practice=0.5)))
    assert len({fingerprint(family.terms, case) for case in family.cases}) == 4
    assert len(set_apart(family).practice) == 2
    assert kind_of("fields").example(family.cases[0]) is None


def test_last_words_that_the_instructions_quote_are_no_leak(bench):
    family = read_family(str(orders(bench, instructions='Cancel only after "Yes, go ahead now."')))
    assert leaked_by_instructions(family.cases) == []


def test_a_case_among_the_turns_that_all_begin_with_is_a_leak(bench):
    shown = turns("My card was charged twice", "billing")
    prompts = ["My card was charged twice", "Where is my parcel", "I want a quote"]
    cases = [{"earlier_turns": shown, "prompt": prompt, "expected": "x"} for prompt in prompts]
    assert leaked_by_instructions(read_family(str(bench.family("shots", cases))).cases) == ["1"]


@pytest.mark.parametrize(
    ("turn", "said"),
    [({"role": "bot"}, "'system', 'user'"), ({"role": "tool", "content": "7", "tool_call_id": "a"}, "an earlier call")],
)
def test_a_turn_that_no_server_takes_is_refused(bench, turn, said):
    with pytest.raises(FamilyError, match=said):
        read_family(str(bench.family("bad", [{"earlier_turns": [turn], "prompt": "Well?", "expected": "x"}])))
