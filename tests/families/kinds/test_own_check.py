import json

import pytest

from editions import Plan, check_plan
from families import Answer, FamilyError, ReadOptions, for_each_case, judge_case, read_family
from judges import Sandbox, SandboxError
from judges.checks import own_check

ADDS_UP = """
def check(case, answer):
    return sum(answer["parts"]) == case["total"], f"they add up to {sum(answer['parts'])}"
"""


def splits(bench, check=ADDS_UP, count=2, **terms):
    cases = [
        {"id": f"c{n}", "prompt": f"Split {n + 10}.", "expected": {"parts": [n, 10]}, "total": n + 10}
        for n in range(count)
    ]
    bench.write("splits/check.py", check)
    return bench.family("splits", cases, judge="check.py", **terms)


def test_the_check_decides_replies_from_elsewhere(bench, sandbox):
    replies = {"c0": '```json\n{"parts": [4, 6]}\n```', "c1": '{"parts": [4, 6]}', "c2": "[12]", "c3": "No."}
    file = bench.write("r.jsonl", "\n".join(json.dumps({"id": id_, "content": text}) for id_, text in replies.items()))
    judged = bench.json("judge", splits(bench, count=4), "--responses", file)["cases"]
    assert [case["outcome"] for case in judged] == ["correct", "incorrect", "incorrect", "no_delivery"]
    assert (judged[0]["fixes"], judged[1]["reason"]) == (["fence"], "they add up to 10")


def test_a_table_without_answers_can_have_a_check(bench, sandbox):
    bench.write("t/words.csv", "prompt\nName a palindrome.\n")
    bench.write("t/check.py", "def check(case, answer):\n    return answer == answer[::-1]\n")
    family = read_family(str(bench.toml("t/family.toml", table="words.csv", judge="check.py")))
    check_plan(Plan("e", [family]), sandbox)
    verdicts = [judge_case(family.terms, family.cases[0], [Answer(text)], sandbox) for text in ("level", "lever")]
    assert [verdict.outcome for verdict in verdicts] == ["correct", "incorrect"]


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("def check(case, answer):\n    return False", "Its own expected answer is judged incorrect"),
        ("def check(case, answer):\n    return True", "passes the answer 'qzx vrb' in every case"),
        ("def check(case, answer):\n    return answer['sum']", "raised KeyError in line 2: 'sum'"),
        ("def check(case, answer):\n    return 'wrong'", "returned 'wrong', and must return True"),
        ("def judge(case, answer):\n    return True", "has no attribute 'check'"),
        ("import os\nos._exit(3)", "ended with the status 3"),
        ("def check(case, answer)\n", "check.py is not valid Python"),
    ],
)
def test_a_check_that_cannot_judge_is_not_frozen(bench, sandbox, check, said):
    with pytest.raises(FamilyError, match=said):
        check_plan(Plan("e", [read_family(str(splits(bench, check)))]), sandbox)


@pytest.mark.parametrize("terms", [{"tolerance": 1}, {"score": "fields"}, {"kind": "sql"}])
def test_a_rule_that_the_check_would_override_is_refused(bench, terms):
    with pytest.raises(FamilyError, match=r"family\.toml: "):
        read_family(str(splits(bench, **terms)))


def test_files_from_someone_else_bring_no_check(bench):
    folder = splits(bench)
    with pytest.raises(FamilyError, match="an upload brings no code"):
        read_family(str(folder), reading=ReadOptions(within=folder))


def test_a_check_that_hangs_spoils_only_its_own_case(bench, sandbox, monkeypatch):
    monkeypatch.setattr(own_check, "SECONDS", 0.5)
    check = "def check(case, answer):\n    while case['id'] == 'c0': pass\n    return True"
    family = read_family(str(splits(bench, check, count=4)))

    def judge(case):
        try:
            return judge_case(family.terms, case, [Answer("{}")], sandbox).outcome
        except SandboxError as error:
            return str(error)

    hung, *others = for_each_case(judge, family.cases, [family.terms], sandbox)
    assert "reached the time limit" in hung
    assert others == ["correct"] * 3


def test_many_cases_share_a_sandbox_and_no_state(bench, sandbox, monkeypatch):
    check = "import re\ndef check(case, answer):\n    re.seen = getattr(re, 'seen', 0) + 1\n    return re.seen == 1"
    family, started, start = read_family(str(splits(bench, check, count=30))), [], Sandbox._start
    sandbox.versions(["python"])
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
    monkeypatch.setattr(Sandbox, "_start", lambda self: (started.append(self), start(self)))
    verdicts = for_each_case(
        lambda case: judge_case(family.terms, case, [Answer("{}")], sandbox), family.cases, [family.terms], sandbox
    )
    assert {verdict.outcome for verdict in verdicts} == {"correct"}
    assert len(started) == 1


def test_a_crash_is_a_fault_that_an_amendment_mends_without_asking_again(bench, sandbox, endpoint):
    endpoint.script = lambda request: '{"parts": [5, 5]}' if "10" in request["messages"][-1]["content"] else "{}"
    folder = splits(bench)
    finished = bench.run("run", bench.register("m", endpoint), "--family", folder)
    assert "raised KeyError" in finished.err
    (result,) = bench.json("report", "splits-1", status=1)["results"]
    assert (result["verdict"], result["score"], result["outcomes"]["incorrect"]) == ("incomplete", None, 0)

    before = bench.json("edition", "show", "splits-1")
    splits(bench, ADDS_UP.replace('answer["parts"]', "answer.get('parts', [])").replace("answer['parts']", "[]"))
    bench.run("edition", "amend", "splits-1", "--family", folder, "--reason", "It crashed.", "--yes", status=0)
    (result,) = bench.json("report", "splits-1")["results"]
    assert (result["score"], len(endpoint.requests)) == (50, 2)
    after = bench.json("edition", "show", "splits-1")
    assert after["edition_hash"] == before["edition_hash"]
    assert after["key_hash"] != before["key_hash"]
