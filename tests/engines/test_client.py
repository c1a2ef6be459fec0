"""The client, on replies recorded from real servers and on scripted faults."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from families import Request
from labbench.base.errors import FaultError, StoppedError
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.engines.endpoint import connect
from labbench.models.settings import EndpointSettings
from tests.support.endpoint import Raw, as_json, delta, event, refuses, says
from tests.support.optional import outside_data


class Unhurried(Progress):
    """Notes the pauses between retries instead of making them."""

    def __init__(self):
        super().__init__()
        self.pauses = []

    def sleep(self, seconds):
        self.pauses.append(seconds)


@pytest.fixture
def progress():
    return Unhurried()


@pytest.fixture
def ask(bench, endpoint, progress):
    def ask(*responses, prompt="Hello", max_output_tokens=64, **settings):
        queue = list(responses)
        endpoint.script = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]
        model = EndpointSettings(base_url=endpoint.url, served_name="m", **settings)
        with connect(model, load_settings(), progress) as found:
            found.chat.dialect = replace(found.chat.dialect, reasoning_budget=model.reasoning_tokens(does_reason=False))
            return found.chat.ask(Request([{"role": "user", "content": prompt}], max_output_tokens))

    return ask


def recorded(name):
    (file,) = outside_data("engine-replies").glob(f"{name}.*")
    _, status, suffix = file.name.split(".")
    body = file.read_bytes()
    pieces = [body[start : start + 7] for start in range(0, len(body), 7)]
    return Raw(pieces, int(status), {"Content-Type": "text/event-stream" if suffix == "sse" else "application/json"})


PARIS = "The capital of France is Paris."
WEATHER = {"name": "get_weather", "arguments": '{"city": "Paris"}'}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "chat-normal",
            {"content": PARIS, "prompt_tokens": 37, "read_seconds": pytest.approx(1.954291), "cut_off": None},
        ),
        ("chat-stream", {"content": PARIS, "prompt_tokens": 37, "completion_tokens": 8, "timed_tokens": 7}),
        (
            "chat-stream-usage-progress",
            {"content": PARIS, "generation_seconds": pytest.approx(2.665167), "draft_tokens": None},
        ),
        ("chat-cached-prompt", {"prompt_tokens": 37, "read_tokens": 1}),
        ("chat-one-token", {"completion_tokens": 1, "timed_tokens": 0}),
        ("chat-reasoning", {"content": "Four.", "reasoning": "Two and two.\n", "reasoned": True}),
        ("chat-reasoning-stream", {"content": "Four.", "reasoning": "Two and two.\n", "prompt_tokens": 13}),
        ("chat-reasoning-truncated", {"cut_off": "cut off by the output budget, all of it reasoning"}),
        ("chat-speculative-draft", {"draft_tokens": 9, "draft_accepted_tokens": 9}),
        ("chat-speculative-draft-stream", {"draft_tokens": 5, "draft_accepted_tokens": 5}),
        ("chat-speculative-ngram-first", {"draft_tokens": None}),
        ("chat-speculative-ngram-repeat", {"draft_tokens": 24}),
        ("chat-tool-call", {"tool_calls": [{"id": "jQCKdOIM3DRKR9ywmI0lng26OPPZC2u5", **WEATHER}], "cut_off": None}),
        ("chat-tool-call-stream", {"tool_calls": [{"id": "B1Hpda6nansY24s0V9IohFrLQ8hli980", **WEATHER}]}),
        ("chat-tool-call-truncated", {"cut_off": "cut off by the output budget"}),
        ("lcp-chat-normal", {"completion_tokens": 12, "read_tokens": None, "generation_seconds": None}),
        ("lcp-chat-stream", {"content": PARIS, "prompt_tokens": None, "completion_tokens": None}),
    ],
)
def test_recorded_reply(ask, name, expected):
    reply = ask(recorded(name))
    assert {key: getattr(reply, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "out_of_context"),
    [
        ("chat-over-context", True),
        ("chat-over-context-stream", True),
        ("lcp-chat-over-context", True),
        ("chat-truncated-context-full", True),
        ("chat-truncated-max-tokens", False),
    ],
)
def test_a_full_context_is_told_from_a_spent_budget(ask, endpoint, name, out_of_context):
    reply = ask(recorded(name), context_tokens=256)
    assert (bool(reply.out_of_context), bool(reply.cut_off)) == (out_of_context, not out_of_context)
    # A server that counts the budget against the context is asked again, for one token.
    assert [request["max_tokens"] for request in endpoint.requests] == [64, *[1] * name.startswith("lcp")]


@pytest.mark.parametrize(("name", "message"), [("unauthorized", "api_key_env"), ("chat-image-no-mmproj", "mmproj")])
def test_a_recorded_error_is_a_fault_that_quotes_it(ask, name, message):
    with pytest.raises(FaultError, match=message):
        ask(recorded(name))


def test_a_llama_server_endpoint_is_recognised_and_its_context_read(bench, endpoint):
    endpoint.routes = {"/v1/models": recorded("models"), "/props": recorded("props")}
    (result,) = bench.json("run", "smol", "--base-url", endpoint.root, "--family", bench.sums(1))["results"]
    assert (result["context_tokens"], endpoint.requests[0]["cache_prompt"]) == (256, False)
    assert "It lists: smol" in bench.error("run", "other", "--base-url", endpoint.url, "--family", "sums")


def test_a_name_that_is_neither_listed_nor_served_leaves_no_run(bench, endpoint):
    endpoint.routes["/v1/models"] = as_json({"data": [{"id": "good"}]})
    endpoint.script = endpoint.probe_script = lambda request: refuses(404) if request["model"] == "god" else "{}"
    options = ["--base-url", endpoint.url, "--edition", bench.edition()]
    assert "It lists: good." in bench.run("run", "god", *options, status=2).err
    assert bench.json("report", "e")["results"] == []
    assert "does not list" in bench.run("run", "unlisted", *options, status=0).err


def test_a_case_that_is_refused_twice_comes_with_a_way_out(bench, endpoint):
    endpoint.script = lambda request: refuses(400, "filtered") if "Add 2" in str(request) else "{}"
    command = ["run", "m", "--base-url", endpoint.url, "--edition", bench.edition()]
    assert ["reword or remove it" in bench.run(*command, status=1).err for _ in range(2)] == [False, True]


def test_busy_answers_are_retried_with_backoff_and_retry_after(ask, progress):
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=300), usegmt=True)
    reply = ask(
        refuses(503), refuses(500), refuses(429, **{"Retry-After": "7"}), refuses(429, **{"Retry-After": later}), "ok"
    )
    assert reply.content == "ok"
    assert progress.pauses == [0.5, 1, 7, pytest.approx(290, abs=10)]


@pytest.mark.parametrize(("status", "tries"), [(500, 5), (429, 8), (400, 1), (401, 1), (404, 1)])
def test_retries_are_bounded(ask, endpoint, status, tries):
    with pytest.raises(FaultError, match=f"HTTP {status}"):
        ask(refuses(status))
    assert len(endpoint.requests) == tries


@pytest.mark.parametrize(
    "broken",
    [
        Raw(delta(content='{"sum": 1}'), complete=False),
        Raw(delta(content='{"sum": 1}')),
        Raw(b""),
        Raw(b"data: [DONE]\n\n"),
        Raw(delta(content="a") + event({"error": {"message": "worker died", "code": 500}})),
        Raw(delta(content="a") + b"data: {oops\n\n"),
        Raw(b"<html>Welcome</html>", headers={"Content-Type": "text/html"}),
        says("a", "abort"),
        as_json({"choices": [{"message": {"content": 5}, "finish_reason": "stop"}]}),
    ],
)
def test_a_reply_that_breaks_is_a_fault_and_is_not_retried(ask, endpoint, broken):
    with pytest.raises(FaultError):
        ask(broken)
    assert len(endpoint.requests) == 1


def test_a_silent_prefill_is_no_stall(ask, bench, endpoint):
    def slow():
        yield delta(role="assistant")
        endpoint.closing.wait(0.8)
        yield says("ok").body

    bench.set(stall_seconds=0.2)
    assert ask(Raw(slow())).content == "ok"


def test_a_stream_that_only_keeps_alive_has_stalled(ask, bench, endpoint):
    def stalled():
        yield delta(content="a")
        while not endpoint.closing.wait(0.05):
            yield b": ping\n\n" + delta()

    bench.set(stall_seconds=0.3)
    with pytest.raises(FaultError, match="no progress"):
        ask(Raw(stalled()))


def test_a_stop_request_ends_a_wait_for_the_first_byte(bench, endpoint):
    progress = Progress()
    endpoint.script = lambda _: (progress.stop("enough"), endpoint.closing.wait(), "late")[-1]
    model = EndpointSettings(base_url=endpoint.url, served_name="m")
    with connect(model, load_settings(), progress) as found, pytest.raises(StoppedError):
        found.chat.ask(Request([{"role": "user", "content": "Hello"}], 8))


def test_an_endless_reply_is_cut_at_the_stated_limit(ask):
    reply = ask(Raw(iter(lambda: delta(content="x" * 100_000), None)))
    assert reply.cut_off == "cut off at 2,000,000 characters"


def test_a_prompt_that_the_server_cut_silently_is_out_of_context(ask):
    prompt = "word " * 5000
    assert "cut the prompt" in ask(says("ok", usage=(2050, 1)), prompt=prompt).out_of_context
    assert ask(says("ok", usage=(5010, 1)), prompt=prompt).out_of_context is None


def test_a_prompt_that_fits_without_the_whole_budget_is_still_asked(ask, endpoint):
    refusal = refuses(
        400, "This model's maximum context length is 100 tokens. (90 in the messages, 64 in the completion)"
    )
    assert ask(refusal, says("ok", usage=(90, 2))).out_of_context is None
    assert [request["max_tokens"] for request in endpoint.requests] == [64, 1, 10]
    assert "filled" in ask(refusal, says("so", "length", usage=(90, 10))).out_of_context


def test_the_reasoning_budget_comes_on_top_and_cannot_lengthen_the_answer(ask, endpoint):
    def spends(completion, reasoning):
        usage = {"completion_tokens": completion, "completion_tokens_details": {"reasoning_tokens": reasoning}}
        return as_json({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}], "usage": usage})

    assert ask(spends(500, 450), reasoning_budget=1000).cut_off is None
    assert "took 100 tokens" in ask(spends(500, 400), reasoning_budget=1000).cut_off
    assert endpoint.requests[0]["max_tokens"] == 1064


COMMON = {"model", "messages", "stream", "stream_options", "temperature", "seed"}
NEUTRAL = {"max_tokens": 64, "top_p": 1, "presence_penalty": 0, "frequency_penalty": 0}


@pytest.mark.parametrize(
    ("server", "settings", "fields"),
    [
        ("openai", {"reasoning_effort": "low"}, {"max_completion_tokens": 4160, "reasoning_effort": "low"}),
        ("generic", {}, {"max_tokens": 64}),
        ("ollama", {"reasoning": "off", "top_p": 0.9}, NEUTRAL | {"reasoning_effort": "none", "top_p": 0.9}),
        (
            "vllm",
            {"repeat_penalty": 1.1, "reasoning": "off"},
            NEUTRAL
            | {"top_k": 1, "min_p": 0, "repetition_penalty": 1.1, "chat_template_kwargs": {"enable_thinking": False}},
        ),
    ],
)
def test_each_server_is_sent_only_what_it_documents(ask, endpoint, server, settings, fields):
    ask("ok", server=server, **settings)
    assert {key: value for key, value in endpoint.requests[0].items() if key not in COMMON} == fields


def test_a_gateway_that_wants_the_newer_limit_gets_it(ask, endpoint):
    assert ask(refuses(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."), "ok").content == "ok"
    assert "max_tokens" not in endpoint.requests[-1]


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_key_is_named_by_its_variable(ask, monkeypatch, status):
    monkeypatch.setenv("THE_KEY", "sk-0123456789")
    with pytest.raises(FaultError, match="Check the key in the variable THE_KEY"):
        ask(refuses(status), api_key_env="THE_KEY")
    with pytest.raises(FaultError, match="No key was sent"):
        ask(refuses(status))
