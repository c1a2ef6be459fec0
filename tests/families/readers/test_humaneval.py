"""A sample of the public exams. The benchmark checks all 164 published verdicts."""

import gzip
import json

import pytest

from tests.support.optional import long, outside_data

pytestmark = pytest.mark.usefixtures("sandbox")


def lines_of(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return list(map(json.loads, data.splitlines()))


def sample(bench, name, source, numbers):
    lines = lines_of(source)
    return bench.write(name, "".join(json.dumps(lines[number]) + "\n" for number in numbers))


@long
def test_real_completions_get_their_published_verdicts(bench):
    numbers = (0, 1, 2, 4, 8, 10, 22, 83, 107, 139, 162)
    problems = sample(bench, "p.jsonl", outside_data("data/humanevalplus/HumanEvalPlus-v0.1.9.jsonl.gz"), numbers)
    folder = outside_data("data/samples/starcoder2-15b-instruct")
    published = json.loads((folder / "samples_eval_results.json").read_bytes())["eval"]
    assert bench.json("family", "import", "humaneval", problems, "--out", "f")["stages"] == ["compiles", "base", "plus"]
    judged = bench.json("judge", "f", "--responses", sample(bench, "s.jsonl", folder / "samples.jsonl", numbers))
    due = {
        task: next((stage for stage in ("base", "plus") if published[task][0][f"{stage}_status"] != "pass"), None)
        for task in (f"HumanEval/{number}" for number in numbers)
    }
    assert {case["id"]: case["stage"] for case in judged["cases"]} == due
    assert judged["extended"]["drop"] == pytest.approx(100 * 2 / 11)


def test_the_original_exam_ends_at_base(bench):
    numbers = (0, 32, 33, 38)
    problems = sample(bench, "p.jsonl", outside_data("data/humaneval/HumanEval.jsonl.gz"), numbers)
    assert bench.json("family", "import", "humaneval", problems, "--out", "f")["stages"] == ["compiles", "base"]
    assert bench.json("family", "check", "f")["ok"]


def problem(name, body, inputs, **more):
    prompt = f'from math import pi\n\n\ndef {name}(x):\n    """Do it."""\n'
    sets = {"base_input": [[inputs[0]]], "plus_input": [[each] for each in inputs[1:]]}
    return {"task_id": f"T/{name}", "prompt": prompt, "entry_point": name, "canonical_solution": body, **sets, **more}


@pytest.fixture
def stages_of(bench):
    def judge(made, *replies):
        """The same problem once for each reply."""
        copies = [made | {"task_id": f"T/{number}"} for number in range(len(replies))]
        (bench.folder / "p.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, copies)).encode()))
        bench.run("family", "import", "humaneval", "p.gz", "--out", "f", status=0)
        lines = [
            {"task_id": f"T/{number}", **reply} if isinstance(reply, dict) else {"id": f"T/{number}", "content": reply}
            for number, reply in enumerate(replies)
        ]
        judged = bench.json("judge", "f", "--responses", bench.write("r.jsonl", "\n".join(map(json.dumps, lines))))
        return [case["stage"] or case["outcome"] for case in judged["cases"]]

    return judge


def test_a_reply_may_be_the_function_or_its_body_and_a_sample_is_taken_as_it_is(stages_of):
    whole = "def area(x):\n    return pi * x * x\n"
    replies = {
        f"```python\nfrom __future__ import annotations\n{whole}```": "correct",
        "    return pi * x**2 + 1e-8": "correct",
        "```python\n    return pi * x\n```": "plus",
        "```python\ndef other(x): return pi * x * x\n```": "base",
        "```python\ndef area(x:\n```": "compiles",
        "No.": "no_delivery",
    }
    found = stages_of(problem("area", "    return pi * x * x", [1, 2]), *replies, {"solution": whole})
    assert found == [*replies.values(), "base"]


def test_long_values_are_compared_by_hash_and_keep_pythons_equality(stages_of):
    bodies = ["[-0.0, *map(float, range(1, x))]", "list(range(x))[:4999]", "tuple(range(x))"]
    made = problem("count", "    return list(range(x))", [3, 5000])
    assert stages_of(made, *({"completion": f"    return {body}"} for body in bodies)) == ["correct", "plus", "base"]


def test_any_root_will_do(stages_of):
    made = problem("find_zero", "    return 1.0", [[-1, 0, 1], [-2, 0, 2]], atol=1e-4)
    assert stages_of(made, "    return -1.0", "    return 0.5", "    return float('nan')") == [
        "correct",
        "base",
        "base",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "has no problems"),
        ("{", "line 1: not valid JSON"),
        ('{"task_id": "a"}', "'prompt' is missing"),
        (json.dumps(problem("f", "    return 1 // x", [1, 0])), "ZeroDivisionError"),
    ],
)
def test_a_bad_exam_leaves_no_folder(bench, text, words):
    assert words in bench.error("family", "import", "humaneval", bench.write("p.jsonl", text), "--out", "f")
    assert not (bench.folder / "f").exists()
