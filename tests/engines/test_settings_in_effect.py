"""What a run records as applied is what its server applied."""

import json

import pytest

from families import Request
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.engines.endpoint import connect
from labbench.models.settings import EndpointSettings
from tests.support.endpoint import as_json, refuses
from tests.support.servers import Server

ASKED = [{"role": "user", "content": "Which?"}]
LABEL = Request(ASKED, 9, {"type": "string", "enum": ["a", "b"]}, wants_confidence=True)
WITH_TOOLS = Request(ASKED, 9, tools=[{"type": "function", "function": {"name": "write"}}])
NO_PROVIDER = "No endpoints found that can handle the requested parameters."


def connected(endpoint, kind, **settings):
    model = EndpointSettings(base_url=endpoint.url, served_name="m", server=kind, **settings)
    return connect(model, load_settings(), Progress())


@pytest.mark.parametrize(
    ("kind", "temperature", "own_fields"),
    [
        ("lmstudio", 0.0, {"repeat_penalty": 1, "top_k": 1}),
        ("vllm", 0.0, {"repetition_penalty": 1, "top_k": 1, "min_p": 0}),
        ("sglang", 0.5, {"repetition_penalty": 1, "top_k": -1, "min_p": 0}),
    ],
)
def test_a_server_with_defaults_of_its_own_is_told_that_penalties_are_off(
    bench, endpoint, kind, temperature, own_fields
):
    server = Server(endpoint, kind)
    endpoint.script = lambda _: server.says("a")
    with connected(endpoint, kind, temperature=temperature) as found:
        found.chat.ask(LABEL)
    expected = {"temperature": temperature, "seed": 42, "top_p": 1, "presence_penalty": 0, "frequency_penalty": 0}
    assert found.chat.dialect.applied().request == expected | own_fields
    assert endpoint.requests[0].items() >= (expected | own_fields).items()


def test_what_anthropic_ignores_is_neither_sent_nor_recorded(bench, endpoint):
    endpoint.script = lambda _: "a"
    with connected(endpoint, "anthropic", constrain_output=True, reasoning="on") as found:
        reply = found.chat.ask(LABEL)
    applied, ignored = found.chat.dialect.applied(), ["seed", "reasoning_effort", "response_format"]
    assert (applied.request, applied.constrain_output, applied.reasoning) == ({"temperature": 0}, False, "auto")
    assert (applied.dropped, reply.reported["dropped"], "envelope" in reply.reported) == (ignored, ignored, False)
    assert endpoint.requests[0].keys().isdisjoint([*ignored, "logprobs"])


def test_a_field_that_is_refused_with_tools_is_still_sent_without_them(bench, endpoint):
    refusal = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions."
    endpoint.script = lambda body: refuses(400, refusal) if body.keys() >= {"tools", "reasoning_effort"} else "a"
    with connected(endpoint, "openai", reasoning_effort="low") as found:
        replies = [found.chat.ask(request) for request in (WITH_TOOLS, LABEL, WITH_TOOLS)]
    assert ["reasoning_effort" in body for body in endpoint.requests] == [True, False, True, False]
    dropped = ["reasoning_effort with tools"]
    assert [reply.reported.get("dropped") for reply in replies] == [dropped, None, dropped]


def routing(endpoint, providers):
    """As OpenRouter does: each request goes to the next provider that is allowed and takes its fields."""

    def script(body):
        providers.append(providers.pop(0))
        wish = body.get("provider", {})
        able = [name for name, lacks in providers if not (wish.get("require_parameters") and lacks in body)]
        able = [name for name in able if name in wish.get("only", able)]
        choice = {"message": {"content": '{"sum": 101}'}, "finish_reason": "stop"}
        return as_json({"model": "m", "provider": able[0], "choices": [choice]}) if able else refuses(404, NO_PROVIDER)

    endpoint.script = endpoint.probe_script = script
    endpoint.routes["/v1/models"] = as_json({"data": [{"id": "m", "supported_parameters": ["seed", "logprobs"]}]})


@pytest.mark.parametrize(("stated", "held_to"), [({}, "Eight"), ({"provider": "Four"}, "Four")])
def test_openrouter_is_held_to_one_provider_that_takes_every_field(bench, endpoint, stated, held_to):
    routing(endpoint, [("Four", None), ("Eight", "logprobs")])
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", server="openrouter", **stated)
    (result,) = bench.json("run", model, "--edition", bench.edition())["results"]
    assert (result["answered_as"], result["outcomes"]["fault"]) == (f"m at {held_to}", 0)
    applied = bench.json("show", "official-1")["applied"]
    assert (applied["provider"], applied["dropped"]) == (held_to, ["temperature"])
    assert "temperature" not in json.dumps(endpoint.requests)


def test_a_gateway_that_changes_its_provider_faults(bench, endpoint):
    routing(endpoint, [("Four", None), ("Eight", None)])
    assert "m at Four" in bench.run("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(), status=1).err


@pytest.mark.parametrize(("counted", "expected"), [(2, (None, None)), (12, (40, 12))])
def test_ollamas_counts_of_a_second_pass_are_not_taken_for_the_whole(bench, endpoint, counted, expected):
    server = Server(endpoint, "ollama")
    thinking = b"".join(server.piece(reasoning=f" {n}") for n in range(9))
    endpoint.script = lambda _: server.with_body(thinking + server.says('"a"', written=counted).body)
    with connected(endpoint, "ollama", constrain_output=True) as found:
        reply = found.chat.ask(Request(ASKED, 64, LABEL.schema))
    assert (reply.prompt_tokens, reply.completion_tokens, reply.cut_off) == (*expected, None)


@pytest.mark.parametrize(
    ("usage", "written", "reasoning"),
    [
        ({"total_tokens": 730}, 710, 700),
        ({"total_tokens": 30}, 10, None),
        ({"total_tokens": 31}, 10, None),
        ({"total_tokens": 930, "cache_read_input_tokens": 900}, 10, None),
    ],
)
def test_reasoning_that_is_only_in_the_total_is_counted(bench, endpoint, usage, written, reasoning):
    choice = {"message": {"content": "a"}, "finish_reason": "stop"}
    endpoint.script = lambda _: as_json(
        {"choices": [choice], "usage": {"prompt_tokens": 20, "completion_tokens": 10} | usage}
    )
    with connected(endpoint, "generic") as found:
        reply = found.chat.ask(Request(ASKED, 999))
    assert (reply.completion_tokens, reply.reasoning_tokens, reply.reasoned) == (written, reasoning, bool(reasoning))
