"""What servers do, through every dialect. A server's trouble is a fault, and a model's failure is an outcome."""

import itertools
import json

import pytest

from db import tables
from labbench.base.progress import Progress
from tests.support.endpoint import Raw, as_json, prompt_of
from tests.support.optional import long
from tests.support.servers import KINDS, Server

RIGHT = '{"sum": 101}'
ROWS = "".join(f"{n},{n * 7919 % 1000}.{n % 100:02},2026-03-{n % 28 + 1:02}\n" for n in range(900))
PROSE = "The parcel was left at the depot, and nobody came for it. " * 700
WRITE = {"name": "write", "parameters": {"type": "object", "properties": {"path": {"type": "string"}}}}
SUM = {"expected": {"sum": 101}}
LABEL = {"expected": "yes"}
LOOP = "prediction aborted, token repeat limit reached"
OF_SGLANG = (
    "Requested token count exceeds the model's maximum context length of 90 tokens. You requested a total of 104 "
    "tokens: 40 tokens from the input messages and {} tokens for the completion."
)
OF_ANTHROPIC = "input length and `max_tokens` exceed context limit: 40 + {} > 90, decrease input length"
CALLS = {"expected": [{"name": "write", "arguments": {"path": path}} for path in "ab"]}


class Fault(str):
    """A part of its message."""


@pytest.fixture(params=[each if each == "ollama" else pytest.param(each, marks=long) for each in KINDS])
def server(request, endpoint, monkeypatch):
    monkeypatch.setattr(Progress, "sleep", lambda *_: None)
    return Server(endpoint, request.param)


def refusing(status, message, **headers):
    return lambda server, _: server.refuses(status, message, **headers)


def saying(*arguments, **more):
    return lambda server, _: server.says(*arguments, **more)


def breaking_off(line):
    return lambda server, _: Raw(server.piece('{"sum": 1') + line + server.says("}").body)


def counting_the_budget(server, request):
    """As vLLM does: its count is only the least that it would refuse."""
    if (limit := server.limit_in(request)) > 50:
        return server.refuses(
            400,
            f"This model's maximum context length is 90 tokens. However, you requested {limit} output tokens and "
            f"your prompt contains at least {91 - limit} input tokens.",
        )
    return server.says(RIGHT)


def stating_its_context(wording):
    def behave(server, request):
        limit = server.limit_in(request)
        return server.refuses(400, wording.format(limit)) if 40 + limit >= 90 else server.says(RIGHT)

    return behave


def refusing_field(name, message):
    return lambda server, request: server.refuses(400, message) if name in request else server.says(RIGHT)


def wanting_an_object(server, request):
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
    if schema.get("type") == "string":
        root = """schema must be a JSON Schema of 'type: "object"', got 'type: "string"'."""
        return server.refuses(400, f"Invalid schema for response_format 'answer': {root}")
    return server.says('{"answer": "yes"}' if schema else "yes")


def repeating(*pieces, then=b""):
    return lambda server, _: Raw(b"".join(map(server.piece, pieces)) + then)


def counting_the_cache_apart(_, __):
    usage = {"prompt_tokens": 128, "cache_read_input_tokens": 9000, "completion_tokens": 5}
    return as_json({"choices": [{"message": {"content": RIGHT}, "finish_reason": "stop"}], "usage": usage})


def calling(*calls):
    return lambda server, _: Raw(
        b"".join(server.piece(calls=[call]) for call in calls) + server.says("", "tool_calls").body
    )


def write(path, *, as_object=False, **more):
    arguments = {"path": path}
    return {"function": {"name": "write", "arguments": arguments if as_object else json.dumps(arguments)}, **more}


PAGE = Raw(b"<html><title>Sign in</title></html>", headers={"Content-Type": "text/html"})
BEHAVIOURS = {
    "all is well": (saying(RIGHT), "correct"),
    "a wrong answer": (saying('{"sum": 1}'), "incorrect"),
    "a gateway's timeout": (refusing(504, "context deadline exceeded"), Fault("HTTP 504")),
    "a server's timeout": (refusing(500, "Post: context deadline exceeded"), Fault("HTTP 500")),
    "the budget counted against the context": (counting_the_budget, "correct"),
    "SGLang's words for that": (stating_its_context(OF_SGLANG), "correct"),
    "Anthropic's words for that": (stating_its_context(OF_ANTHROPIC), "correct"),
    "a loop that ends the stream": (repeating("{", *[" \n", "\n"] * 16), "no_delivery"),
    "a loop that ends in an error": (repeating("a", then=b'{"error": "%s"}\n' % LOOP.encode()), "no_delivery"),
    "a loop that is an error": (refusing(500, LOOP), "no_delivery"),
    "a stream that just ends": (repeating(*"abcd" * 8), Fault("before the reply was finished")),
    "a deprecated field": (refusing_field("temperature", "`temperature` is deprecated for this model."), "correct"),
    "a schema must be an object": (wanting_an_object, "correct", LABEL),
    "a prompt that does not fit": (refusing(400, "the input length exceeds the context length"), "out_of_context"),
    "an error field in a stream": (breaking_off(b'error: {"message": "worker died"}\n\n'), Fault("worker died")),
    "an error event": (breaking_off(b"event: error\ndata: worker died\n\n"), Fault("worker died")),
    "an error among JSON lines": (breaking_off(b'{"error": "worker died"}\n'), Fault("worker died")),
    "ends by timeout": (saying('{"su', "timeout"), Fault("timeout")),
    "ends for lack of resources": (saying("", "insufficient_system_resource"), Fault("insufficient_system")),
    "STOP in capitals": (saying(RIGHT, "STOP"), "correct"),
    "an output_text part": (saying([{"type": "output_text", "text": RIGHT}]), "correct"),
    "another model answers": (saying(RIGHT, model="cheaper"), Fault("cheaper")),
    "the budget is ignored": (saying(RIGHT + " and so on" * 200, written=600), "no_delivery"),
    "the budget is spent": (saying('{"su', "length", written=64), "no_delivery"),
    "output in another format": (refusing(500, "output does not match the expected peg format"), "no_delivery"),
    "output that does not parse": (refusing(500, "Failed to parse input at pos 12"), "no_delivery"),
    "refused by policy": (refusing(400, "Filtered by the content management policy"), "no_delivery"),
    "ended by policy": (saying("", "content_filter"), "no_delivery"),
    "a redirect": (refusing(307, "", Location="/v2/chat?key=1"), Fault("That is a redirect")),
    "a web page": (lambda *_: PAGE, Fault("an HTML page with the title Sign in")),
    "a table cut silently": (saying("{}", read=2048), "out_of_context", {"prompt": ROWS}),
    "prose cut to half": (saying("{}", read=4099), "out_of_context", {"prompt": PROSE}),
    "prose read whole": (
        lambda server, request: server.says(RIGHT, read=len(prompt_of(request)) // 4),
        "correct",
        {"prompt": PROSE},
    ),
    "cached tokens counted apart": (counting_the_cache_apart, "correct", {"prompt": PROSE}),
    "two calls with one index": (calling(write("a", index=0), write("b", index=0)), "correct", CALLS),
    "two calls with no index": (calling(write("a"), write("b")), "correct", CALLS),
    "arguments as an object": (calling(write("a", as_object=True), write("b", as_object=True)), "correct", CALLS),
    "a call written as text": (saying('<tool_call>{"name": "write"}</tool_call>'), "no_delivery", CALLS),
    "a call that does not parse": (refusing(500, "error parsing tool call: raw='{'"), "no_delivery", CALLS),
}


def run_one(bench, server, case=None, *, status=0):
    terms = {"max_output_tokens": 64}
    if case is CALLS:
        terms |= {"kind": "calls", "tools": "tools.json"}
        bench.write("f/tools.json", json.dumps([{"type": "function", "function": WRITE}]))
    if case is LABEL:
        terms |= {"labels": ["yes", "no"]}
    family = bench.family("f", [{"id": "c", "prompt": "Add 1 and 100.", **SUM, **(case or {})}], **terms)
    bench.run("edition", "freeze", "e", "--family", family, status=0)
    model = server.settings(bench, capabilities=["tools"], constrain_output=case is LABEL)
    finished = bench.run("run", model, "--edition", "e", status=status)
    (result,) = bench.json("report", "e", status=status)["results"]
    return result, finished.err


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_behaviour(bench, server, name):
    behave, expected, *case = BEHAVIOURS[name]
    server.endpoint.script = lambda request: behave(server, request)
    result, said = run_one(bench, server, *case, status=int(isinstance(expected, Fault)))
    outcomes = [outcome for outcome, count in result["outcomes"].items() if count]
    if isinstance(expected, Fault):
        assert (result["verdict"], outcomes) == ("incomplete", ["fault"])
        assert expected in said
    else:
        assert outcomes == [expected]
    assert not server.is_loaded or server.kind not in ("ollama", "lmstudio")


def test_a_model_that_reasons_is_found_out_and_given_room(bench, server):
    def reasons(request):
        if server.limit_in(request) < 900:
            return server.says("", "length", reasoning="Let me see", written=server.limit_in(request))
        return server.says(RIGHT, reasoning="Let me see. " * 200, written=900)

    server.endpoint.script = server.endpoint.probe_script = reasons
    assert run_one(bench, server)[0]["score"] == 100
    assert (len(server.endpoint.probes), server.limit_in(server.endpoint.requests[0])) == (1, 64 + 4096)


@pytest.mark.parametrize("kind", KINDS[:-1])  # Ollama's options are no fields, and it ignores unknown ones
def test_a_field_that_is_refused_by_name_is_dropped_and_recorded(bench, endpoint, kind):
    server, unknown = Server(endpoint, kind), 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
    endpoint.script = endpoint.probe_script = lambda request: (
        as_json([{"error": {"code": 400, "message": unknown}}], 400) if "seed" in request else server.says(RIGHT)
    )
    assert run_one(bench, server)[0]["score"] == 100
    applied = bench.json("show", "official-1")["applied"]
    assert (applied["dropped"], "seed" in applied["request"]) == (["seed"], False)


@long
def test_a_stream_that_drips_is_given_up(bench, server):
    def drips():
        for _ in itertools.takewhile(lambda _: not server.endpoint.closing.wait(0.1), itertools.count()):
            yield server.piece("a")

    bench.set(stall_seconds=1, prefill_seconds=1)
    server.endpoint.script = lambda _: Raw(drips())
    assert "was still writing one reply" in run_one(bench, server, status=1)[1]


@pytest.mark.parametrize("kind", ["ollama", "lmstudio"])
def test_a_model_that_was_loaded_before_stays_loaded(bench, endpoint, kind):
    server = Server(endpoint, kind)
    server.is_loaded, endpoint.script = True, lambda _: server.says(RIGHT)
    assert (run_one(bench, server)[0]["context_tokens"], server.is_loaded) == (32768, True)


def test_ollama_is_told_its_context_and_not_to_cut_and_its_timings_are_taken(bench, endpoint):
    server = Server(endpoint, "ollama")
    endpoint.script = lambda _: server.says(RIGHT, written=6)
    run_one(bench, server)
    (request,) = endpoint.requests
    assert (request["options"]["num_ctx"], request["truncate"], request["shift"]) == (32768, False, False)
    with bench.lab().db.read() as connection:
        reply = connection.execute(tables.metadata.tables["official_replies"].select()).one()
    assert (reply.timed_tokens, reply.generation_seconds, reply.reported["model"]) == (5, 0.1, "m")


def test_no_reply_is_reused_across_an_upgrade_of_vllm(bench, endpoint):
    server, asked = Server(endpoint, "vllm"), []
    for edition, version in (("a", "0.11.0"), ("b", "0.11.0"), ("c", "0.12.0")):
        endpoint.routes["/version"] = as_json({"version": version})
        bench.run("run", server.settings(bench), "--edition", bench.edition(1, edition), status=0)
        asked.append(len(endpoint.requests))
    assert asked == [1, 1, 2]
