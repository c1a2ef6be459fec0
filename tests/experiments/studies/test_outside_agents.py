import json
import os
from pathlib import Path

import pytest

from labbench.runs.agents.usage import Usage, read_usage
from tests.experiments.studies.conftest import FIX, fixes_if
from tests.experiments.studies.test_studies import figures
from tests.support.endpoint import Raw, as_json, delta, event, refuses, turn_of
from tests.support.optional import ROOT, long, need

THROUGH_THE_RELAY = {"BASE_URL": "{base_url}", "KEY": "{api_key}"}


def seen_by(study, run, task):
    return json.loads(study.case(run, task)["turns"][0]["content"].partition("\n")[0])


def whole_reply(**message):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 700, "completion_tokens": 30, "total_tokens": 730}
    return as_json(
        {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
    )


@long
def test_each_task_gets_a_clean_checkout_a_fresh_home_and_only_what_is_listed(
    either_database, study, bench, monkeypatch
):
    monkeypatch.setenv("LISTED_KEY", "sk-a-long-secret")
    monkeypatch.setenv("OTHER_KEY", "unlisted")
    bench.write("study/add-on.json", '{"mcpServers": {"helper": {"command": "helper"}}}')
    study.with_agent(
        "mcp", {"mcp": "add-on.json"}, {"environment": ["LISTED_KEY"], "flags": ["--commit"]}, {"MODE": "x"}
    )
    result = study.run()
    assert figures(result, "resolved", "cost_per_resolved", "currency", "median_turns") == [
        [1, 0.75, "USD", 3],
        [3, 0.25, "USD", 3],
    ]
    plain, helped = (seen_by(study, run, "books-1") for run in ("study-1", "study-2"))
    assert (plain["home"], plain["commits"], plain["status"]) == ([], "1", "")
    assert (plain["mcp"], list(helped["mcp"]["mcpServers"])) == ({"mcpServers": {}}, ["helper"])
    assert set(plain["environment"]) == {"PATH", "HOME", "TMPDIR", "USER", "LANG", "TZ", "LISTED_KEY", "MODE"}
    assert plain["environment"]["LISTED_KEY"] == "[LISTED_KEY]"
    case = study.case("study-2", "books-1")
    assert "+++ b/notes.txt" in case["final"]["patch"]  # though it committed, and then removed .git
    agent = case["turns"][0]["agent"]
    assert (agent["version"], agent["exit_status"], agent["command"][-1]) == ("stand-in 1.0", 0, "--commit")
    assert not any(b"sk-a-long-secret" in file.read_bytes() for file in bench.home.glob("labbench.db*"))


@long
def test_an_agent_has_the_network_only_if_its_arm_says_so(study, endpoint):
    endpoint.routes["/outside"] = as_json({})
    study.with_agent("network", {"network": True}, variables={"OUTSIDE": f"{endpoint.root}/outside"})
    study.run("--smoke")
    assert [seen_by(study, run, "shop-1")["outside"] for run in ("study-1", "study-2")] == [None, 200]


@long
def test_missing_usage_is_marked_and_never_estimated(study, bench):
    study.with_agent("flags", {"flags": ["--silent"]})
    study.run(status=1)  # where it leaves no patch either, it might not have started at all
    result = study.run()
    keys = ("resolved", "usage_missing", "total_cost", "cost_per_resolved", "cost_per_resolved_at_least")
    assert figures(result, *keys) == [[1, 0, 0.75, 0.75, None], [1, 2, None, None, 0.25]]
    assert "at least 0.250 USD" in bench.run("study", "report", "s").out


@long
def test_an_agent_that_runs_out_of_time_is_stopped_and_its_patch_is_judged(study):
    study.with_agent("flags", {"flags": ["--hang"]}, agent_seconds=2)
    (task,) = study.run("--smoke")["smoke"][1]["tasks"]
    assert (task["outcome"], task["stopped_at"], task["exit_status"], task["usage_missing"]) == (
        "correct",
        "the time limit",
        None,
        True,
    )


@pytest.mark.parametrize(("flags", "status"), [(["--crash"], 1), (["--crash", "--politely"], 0)])
@long
def test_an_agent_that_does_nothing_is_a_fault_until_the_user_has_looked(study, bench, flags, status):
    study.with_agent("flags", {"flags": flags})
    assert "Invalid key" in bench.error("study", "run", "study", status=1)
    assert figures(bench.json("study", "report", "s", status=1), "finished") == [[3], [0]]
    second = study.run()["arms"][1]
    assert (second["resolved"], {task["exit_status"] for task in second["tasks"]}) == (0, {status})


@long
@pytest.mark.parametrize(
    "failure",
    [
        Raw(event({"error": {"code": 500, "message": "out of memory"}})),
        Raw(delta(content="Half")),
        refuses(400, "no credit"),
    ],
)
def test_a_model_that_breaks_down_behind_an_agent_is_a_fault(study, endpoint, failure):
    study.with_agent("flags", {"flags": ["-x"]}, {"model": "m.toml"}, THROUGH_THE_RELAY)
    endpoint.script = lambda _: failure
    assert [arm["tasks"] for arm in study.run("--smoke", status=1)["smoke"]] == [[], []]


@long
def test_hiding_keys_leaves_the_patch_whole(study, monkeypatch):
    monkeypatch.setenv("MODE", "VALUE = ")
    study.with_agent("environment", {"environment": ["MODE"]})
    assert [arm["tasks"][0]["outcome"] for arm in study.run("--smoke")["smoke"]] == ["correct"] * 2


def test_a_key_in_a_file_that_is_stored_is_refused(study, bench):
    bench.write("study/add-on.json", '{"mcpServers": {"helper": {"env": {"API_KEY": "sk-a-long-secret"}}}}')
    study.with_agent("mcp", {"mcp": "add-on.json"})
    assert "API_KEY looks like a key" in bench.error("study", "freeze", "study")


@long
def test_an_agent_reaches_its_model_without_the_network_or_the_key(study, bench, endpoint, monkeypatch):
    monkeypatch.setenv("REAL_KEY", "sk-the-real-one")
    for name, temperature in {"cold": 0.0, "warm": 0.5}.items():
        bench.toml(
            f"study/{name}.toml",
            base_url=endpoint.url,
            served_name="m",
            api_key_env="REAL_KEY",
            temperature=temperature,
        )
    study.with_agent("model", {"model": "warm.toml"}, {"model": "cold.toml"}, THROUGH_THE_RELAY)
    endpoint.script = lambda _: refuses(503, "overloaded")
    failed = bench.run("study", "run", "study", status=1)
    assert "did not answer (HTTP 503: “overloaded”)" in failed.err
    endpoint.requests.clear()
    endpoint.script = lambda request: whole_reply(content=FIX if request["temperature"] else ":")
    assert figures(study.run(), "resolved", "finished") == [[0, 3], [3, 3]]
    assert {(each["model"], each["temperature"]) for each in endpoint.requests} == {("m", 0), ("m", 0.5)}
    assert endpoint.headers[-1]["Authorization"] == "Bearer sk-the-real-one"
    assert seen_by(study, "study-1", "shop-1")["environment"]["KEY"] not in ("sk-the-real-one", "{api_key}")


@long
def test_a_local_model_behind_an_agent_is_served_through_the_queue(study, bench):
    model = bench.model()
    study.with_agent("flags", {"flags": ["-x"]}, {"model": str(model)}, THROUGH_THE_RELAY)
    study.run("--smoke")
    run = bench.json("show", "study-2")
    assert (run["context_tokens"], run["engine_build"], run["fit"]["limited_by"]) == (
        1024,
        "stand-in 1.0, on 1 (aaaaaaa)",
        "model",
    )
    assert ["shop-1 is easy" in prompt for prompt in model.prompts] == [True, True]
    assert model.live_engines == []


def test_what_an_arm_gives_must_reach_the_agent(study, bench):
    study.with_agent("flags", {"flags": ["-x"]}, {"model": "m.toml"})
    assert "Put {base_url}" in bench.error("study", "preflight", "study")


CLAUDE = {
    "type": "result",
    "num_turns": 7,
    "total_cost_usd": 0.31,
    "usage": {
        "input_tokens": 12,
        "cache_creation_input_tokens": 300,
        "cache_read_input_tokens": 9000,
        "output_tokens": 80,
    },
}
AIDER = {
    "event": "message_send",
    "properties": {"prompt_tokens": 500, "completion_tokens": 20, "cost": 0.25, "total_cost": 9},
}


@pytest.mark.parametrize(
    ("form", "transcript", "report", "usage"),
    [
        ("claude-code", f'a warning\n{{"type": "system"}}\n{json.dumps(CLAUDE)}\n', "", (9312, 80, 9000, 7, 0.31)),
        ("claude-code", '{"type": "system"}\n{"type": "res', "", (None,) * 5),
        ("aider", "", "\n".join(map(json.dumps, [{"event": "launched"}, AIDER, AIDER])), (1000, 40, None, 2, 0.5)),
        ("aider", "", json.dumps(AIDER).replace("0.25", "0"), (500, 20, None, 1, None)),
        ("mini-swe-agent", "", "[]", (None,) * 5),
        ("json", "", '{"input_tokens": "many", "output_tokens": 3, "cost_usd": NaN}', (None, 3, None, None, None)),
        (None, json.dumps(CLAUDE), "", (None,) * 5),
    ],
)
def test_usage_is_read_as_each_runtime_reports_it(form, transcript, report, usage):
    assert read_usage(form, transcript, report) == Usage(**dict(zip(Usage.model_fields, usage, strict=True)))


@long
def test_mini_swe_agent_runs_as_an_arm_as_the_manual_declares_it(study, bench, endpoint, monkeypatch):
    programs = Path(need(os.environ.get("LABBENCH_TEST_PEERS"), "set LABBENCH_TEST_PEERS, as .ci/run does")) / "bin"
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{programs}")

    def script(request):
        if "tools" in request and request["tools"][0]["function"]["name"] == "bash":
            command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" if turn_of(request) else FIX
            function = {"name": "bash", "arguments": json.dumps({"command": command})}
            return whole_reply(content="Next.", tool_calls=[{"id": "c1", "type": "function", "function": function}])
        return fixes_if("easy")(request)

    endpoint.script = script
    study.declare("agent", {"model": "m.toml"}, {"agent": "mini"})
    manual = (ROOT / "docs/studies.md").read_text()
    with (study.folder / "study.toml").open("a") as file:
        file.write(manual[manual.index("[agents.mini]") :].partition("```")[0])
    result = study.run()
    keys = ("agent", "resolved", "median_turns", "median_input_tokens", "usage_missing", "cost_missing")
    assert figures(result, *keys) == [[None, 1, 1, 20, 0, 0], ["mini", 3, 2, 1400, 0, 3]]
    assert "mini-swe-agent version" in result["arms"][1]["versions"]
    assert "COMPLETE_TASK" in study.case("study-2", "shop-2")["final"]["report"]
