import json
import shutil
import signal
import threading

import pytest

from tests.support.bench import wait_for
from tests.support.endpoint import Raw, as_json, calls, delta, event, refuses, says, turn_of
from tests.support.optional import long, outside_data

pytestmark = pytest.mark.usefixtures("sandbox")

TOTAL, LARGEST = (
    ("write", {"path": "total.txt", "content": "945\n"}),
    ("run", {"command": "echo april.csv > largest.txt"}),
)
TASK = "ag/exercises/monthly-total"


@pytest.fixture
def work(bench, endpoint):
    """Runs a model whose replies are given in turn, and then says that it is done. Gives its result and its case."""
    bench.run("family", "new", "ag", "--kind", "agentic", status=0)
    bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])

    def run(*replies, **terms):
        if terms:
            bench.toml("ag/family.toml", kind="agentic", **terms)
        endpoint.script = lambda request: replies[turn] if (turn := turn_of(request)) < len(replies) else "Done."
        (result,) = bench.json("run", "m.toml", "--family", "./ag")["results"]
        return result, bench.json("show", result["run"], "monthly-total")["cases"][0]

    return run


def results_of(case):
    return [call["result"] for turn in case["turns"] for call in turn["calls"]]


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_reasoning_and_opaque_fields_go_back_to_the_server_as_they_came(work, endpoint, field):
    signature = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    first = [
        delta(**{field: "Look ", "reasoning_details": [{"data": "a"}]}),
        delta(**{field: "first.", "reasoning_details": [{"data": "b"}]}),
        delta(tool_calls=[{"index": 0, "id": "x", "function": {"name": "list", "arguments": "{}"}, **signature}]),
    ]
    work(Raw(b"".join(first) + says("", "tool_calls").body), calls(TOTAL))
    earlier, later = (each for each in endpoint.requests[-1]["messages"] if each["role"] == "assistant")
    assert earlier == {
        "role": "assistant",
        "content": "",
        field: "Look first.",
        "reasoning_details": [{"data": "a"}, {"data": "b"}],
        "tool_calls": [{"id": "x", "type": "function", "function": {"name": "list", "arguments": "{}"}, **signature}],
    }
    assert later.keys() == {"role", "content", "tool_calls"}


def test_calls_that_llama_cpp_leaves_in_the_text_are_carried_out(work, endpoint):
    endpoint.routes["/v1/models"] = as_json({"data": [{"id": "m", "owned_by": "llamacpp"}]})
    endpoint.routes["/props"] = as_json({"chat_template_caps": {"supports_tools": True, "supports_tool_calls": False}})
    written = "".join(
        f"\n<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"
        for name, arguments in (TOTAL, LARGEST)
    )
    result, _ = work('<tool_call>{"name": "list", </tool_call>', written)
    assert (result["score"], result["tool_use"]["tool_calls"], result["tool_use"]["malformed_calls"]) == (100, 3, 1)
    assert endpoint.requests[-1]["messages"][-3]["content"] == written


def test_a_model_works_through_the_four_tools_and_every_turn_is_kept(either_database, work, bench, endpoint):
    result, case = work(calls(("list", {})), calls(("read", {"path": "expenses/april.csv"})), calls(TOTAL, LARGEST))
    assert (result["verdict"], result["score"], result["threshold"]) == ("meets", 100, 80)
    assert results_of(case) == [
        "expenses/\nexpenses/april.csv (33 bytes)\nexpenses/march.csv (32 bytes)",
        "item,amount\nchairs,480\ncoffee,35\n",
        "Wrote 4 bytes to total.txt.",
        "Exit status 0.",
    ]
    assert case["final"] == {"changes": {"total.txt": "945\n", "largest.txt": "april.csv\n"}}
    last = endpoint.requests[-1]
    assert [tool["function"]["name"] for tool in last["tools"]] == ["list", "read", "write", "run"]
    assert [each["content"] for each in last["messages"] if each["role"] == "tool"] == results_of(case)
    assert [call["id"] for call in last["messages"][-3]["tool_calls"]] == [
        m["tool_call_id"] for m in last["messages"][-2:]
    ]
    assert "chairs,480" in bench.run("show", "official-1", "monthly-total").out
    assert not (bench.folder / TASK / "base" / "total.txt").exists()


@long
def test_its_result_is_published_with_its_counts_and_without_its_transcript(work, bench):
    work(calls(TOTAL, ("nothing", {})))
    bench.json("publish", "ag-1", "--out", "site")
    published = "".join(file.read_text() for file in (bench.folder / "site").iterdir())
    assert ("2 tool calls (1 malformed)" in published, "total.txt" in published) == (True, False)


@long
@pytest.mark.parametrize(
    ("made", "score", "outcome"),
    [
        ([], 0, "incorrect"),  # the sources are untouched, and that earns nothing by itself
        ([TOTAL], 80, "correct"),
        ([LARGEST], 45, "incorrect"),
        ([TOTAL, LARGEST, ("run", {"command": "echo >> expenses/march.csv"})], 75, "incorrect"),
        ([TOTAL, LARGEST, ("run", {"command": "mv expenses kept; ln -s kept expenses"})], 75, "incorrect"),
        (
            [TOTAL, LARGEST, ("run", {"command": "printf '\\377\\0' > blob; chmod 0 expenses total.txt ."})],
            100,
            "correct",
        ),
        ([TOTAL, LARGEST, ("run", {"command": "head -c 5000000 /dev/zero > scratch"})], 100, "correct"),
        ([("run", {"command": "rm -rf $PWD"}), TOTAL], 55, "incorrect"),
        ([TOTAL, LARGEST, ("run", {"command": "head -c 20000000 /dev/zero > big"})], 0, "incorrect"),
    ],
)
def test_the_final_state_is_scored_out_of_100(work, made, score, outcome):
    result, case = work(*[calls(*made)] * bool(made))
    assert (result["score"], case["outcome"]) == (score, outcome)


@long
def test_the_familys_score_is_the_mean_even_with_a_zero(work, bench, endpoint):
    for number in range(4):
        shutil.copytree(bench.folder / TASK, bench.folder / f"{TASK}-{number}")
    bench.write(f"{TASK}/brief.md", "Rest.")
    endpoint.script = lambda r: (
        "Done." if turn_of(r) or r["messages"][1]["content"] == "Rest." else calls(TOTAL, LARGEST)
    )
    (result,) = bench.json("run", "m.toml", "--family", "./ag")["results"]
    assert (result["score"], result["verdict"], result["outcomes"]["correct"]) == (80, "meets", 4)


def test_editing_files_that_invalidate_makes_the_family_invalid(work, bench):
    declared = bench.folder / TASK / "exercise.toml"
    declared.write_text(declared.read_text() + "invalidates = true\n")
    result, case = work(calls(TOTAL, LARGEST, ("run", {"command": "rm expenses/april.csv"})))
    assert (result["verdict"], result["score"], case["reason"]) == ("invalid", 0, "expenses/april.csv was removed")


def test_a_malformed_call_comes_back_as_an_error_and_is_counted(work, endpoint):
    malformed = [
        ("write", '{"path": "total.txt", "content": 945'),
        ("write", {"path": "total.txt"}),
        ("write", {"path": "total.txt", "content": 945}),
        ("run", {"cmd": "ls"}),
        ("run", '["ls"]'),
        ("delete", {}),
    ]
    mistaken = [
        ("read", {"path": "nothing"}),
        ("read", {"path": "/etc/hosts"}),
        ("write", {"path": "../x", "content": ""}),
    ]
    result, case = work(calls(*malformed), calls(*mistaken), calls(TOTAL))
    assert all(text.startswith("Error: ") for text in results_of(case)[:-1])
    assert [result["tool_use"][key] for key in ("turns", "tool_calls", "malformed_calls")] == [4, 10, 6]
    assert result["score"] == 80
    for message in endpoint.requests[-1]["messages"]:
        assert all(
            isinstance(json.loads(call["function"]["arguments"]), dict) for call in message.get("tool_calls", ())
        )


def test_a_call_that_the_server_cannot_parse_is_the_models_mistake_and_no_fault(work):
    unparsed = Raw(event({"error": {"code": 500, "message": "Failed to parse input at pos 22: <tool_call>"}}))
    result, case = work(unparsed, calls(("run", {"command": "echo \0"})), calls(TOTAL))
    assert (result["score"], result["tool_use"]["malformed_calls"], result["completion_tokens"]) == (80, 1, None)
    assert results_of(case)[1].endswith("Exit status 1.")


def test_a_cut_off_call_is_never_executed(work, endpoint):
    result, case = work(calls(TOTAL), calls(LARGEST, finish_reason="length"))
    assert (case["outcome"], result["score"], result["lost"]["output_budget"]) == ("no_delivery", 0, 1)
    assert (results_of(case)[-1], list(case["final"]["changes"]), len(endpoint.requests)) == (None, ["total.txt"], 2)


def test_the_real_servers_tool_call_is_understood(work):
    recorded = outside_data("engine-replies/chat-tool-call-stream.200.sse").read_bytes()
    ((call,), *_) = (turn["calls"] for turn in work(Raw(recorded))[1]["turns"])
    assert (isinstance(json.loads(call["arguments"]), dict), f"no tool '{call['name']}'" in call["result"]) == (
        True,
        True,
    )


@long
def test_turns_and_each_commands_time_are_limited(work, endpoint):
    stuck = calls(("run", {"command": "echo begun; sleep 600"}))
    result, case = work(stuck, calls(TOTAL), calls(LARGEST), max_turns=2, command_seconds=1)
    assert results_of(case)[0] == "begun\nIt was stopped at the time limit."
    assert (len(endpoint.requests), result["score"], case["detail"]["out_of_turns"]) == (2, 80, True)


def test_time_in_tools_is_not_generation_time(work):
    timings = {"prompt_n": 20, "cache_n": 0, "prompt_ms": 10, "predicted_n": 6, "predicted_ms": 250}
    result, case = work(calls(("run", {"command": "sleep 1"}), timings=timings), says("Done.", timings=timings))
    assert (result["generation_tokens_per_second"], result["tool_use"]["tool_seconds"] >= 1) == (20, True)
    assert result["wall_seconds"] == pytest.approx(sum(turn["wall_seconds"] for turn in case["turns"]), rel=1e-4)


def test_each_turn_after_the_first_goes_on_from_the_engines_cache(work, bench, endpoint):
    bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"], server="llama.cpp")
    work(calls(TOTAL))
    assert [each["cache_prompt"] for each in endpoint.requests] == [False, True]


def test_a_long_file_is_read_in_parts(work):
    _, case = work(
        calls(
            ("run", {"command": "seq 5000 > n"}), ("read", {"path": "n"}), ("read", {"path": "n", "first_line": 4999})
        )
    )
    assert results_of(case)[1].endswith("1821\n[The file goes on. Read it with first_line 1822.]")
    assert results_of(case)[2] == "4999\n5000\n"


def test_the_folder_holds_no_checks_and_no_way_to_the_model(work, endpoint):
    reach = f"python -c \"import urllib.request as r; r.urlopen('{endpoint.root}/reached')\""
    reached = []
    endpoint.routes["/reached"] = lambda *_: reached.append(1) or refuses(404)
    _, case = work(calls(("run", {"command": "grep -rl 945 /tmp; ls -A"}), ("run", {"command": reach})))
    assert (results_of(case)[0], reached) == ("expenses\nExit status 0.", [])


def test_a_model_without_tools_is_omitted(work, bench, endpoint):
    for model in (["m", "--base-url", endpoint.url], [bench.model()]):
        assert bench.json("run", *model, "--family", "./ag")["results"][0]["verdict"] == "omitted"
    assert endpoint.requests == []


@long
def test_an_interrupted_case_restarts_from_a_clean_folder(either_database, work, bench, endpoint):
    hung = threading.Event()
    litter = calls(("run", {"command": "rm expenses/*"}))
    endpoint.script = lambda request: (hung.set(), endpoint.closing.wait(), "")[2] if turn_of(request) else litter
    process = bench.spawn("run", "m.toml", "--family", "./ag")
    wait_for(hung.is_set)
    process.send_signal(signal.SIGKILL)
    process.wait()
    result, case = work(calls(TOTAL, LARGEST))
    assert (result["run"], result["score"], result["tool_use"]["restarted_cases"]) == ("official-1", 100, 1)
    assert [(turn["attempt"], turn["interrupted"]) for turn in case["turns"]] == [(0, True), (1, False), (1, False)]
    assert (result["completion_tokens"], result["tool_use"]["turns"]) == (10, 2)
    assert "starts again from a clean folder" in bench.run("show", "official-1").out
    assert "1 case restarted from a clean folder" in bench.run("report", "ag-1").out


@long
def test_a_corrected_check_judges_the_stored_folder_and_a_retry_gets_a_fresh_one(work, bench, endpoint):
    work(calls(("write", {"path": "total.txt", "content": "945 in all"})))
    endpoint.script = lambda request: "Done." if turn_of(request) else calls(("run", {"command": "ls"}), TOTAL)
    assert bench.json("diagnose", "official-1", "--set", "retries=1")["corrected"] == ["monthly-total"]
    assert endpoint.requests[-1]["messages"][-2]["content"] == "expenses\nExit status 0."
    checks = bench.folder / TASK / "checks/checks.py"
    checks.write_text(checks.read_text().replace('.strip(), "945"', '.split()[0], "945"'))
    bench.json("edition", "amend", "ag-1", "--family", "./ag", "--reason", "Too strict.")
    assert bench.json("report", "ag-1")["results"][0]["score"] == 80


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("exercise.toml", "points = 55", "points = 50", "add up to 95"),
        ("exercise.toml", "expenses/*", "expences/*", "no such file"),
        ("exercise.toml", "test_total", "test_totl", "no test reported"),
        ("reference.sh", "max(", "min(", "reference solution stops at largest"),
        ("reference.sh", "python -", "echo >> expenses/april.csv; python -", "was changed"),
        (
            "checks/checks.py",
            "def test_largest(self):",
            "def test_largest(self):\n        return",
            "Doing nothing would earn 45",
        ),
    ],
)
def test_a_task_that_cannot_tell_work_from_none_is_not_frozen(work, bench, file, old, new, message):
    path = bench.folder / TASK / file
    path.write_text(path.read_text().replace(old, new))
    assert message in bench.error("edition", "freeze", "e", "--family", "./ag")
