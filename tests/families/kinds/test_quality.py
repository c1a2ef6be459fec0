import ast
import json
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

from families import Answer, FamilyError, judge_case, read_family
from families.kinds.quality import KIND
from judges import BrokenReferenceError, SandboxError
from judges.code.delivery import write_delivery
from judges.code.review import review
from judges.inside.smells import SMELLS
from labbench.reports.stages import grade_of
from tests.support.endpoint import prompt_of, says
from tests.support.optional import long

BUNDLED = read_family("code-quality")
CASES = {case.id: case for case in BUNDLED.cases}
SECOND_SOLUTIONS = Path(__file__).parents[2] / "data" / "quality"
GOOD = '''def order_code(year, number):
    """A code, as in Café Aurora's orders."""
    if number not in range(1, 100000):
        raise ValueError(number)
    return f"{year}-{number:05d}"
'''


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    return tmp_path_factory.mktemp("references")


@pytest.fixture(autouse=True)
def _prove_each_reference_once(bench, references):
    bench.set(cache=references)


@pytest.fixture
def small(bench):
    """The template: ten points, of which execution has six."""
    bench.run("family", "new", "small", "--kind", "quality", status=0)
    return bench.folder / "small"


def judged(family, sandboxes, files, case=None):
    verdict = judge_case(family.terms, case or family.cases[0], [Answer(write_delivery(files))], sandboxes)
    categories, findings = verdict.detail["categories"], verdict.detail["findings"]
    assert sum(each["earned"] for each in categories.values()) == verdict.parts_correct
    for name, points in categories.items():
        assert sum(each["points"] for each in findings if each["category"] == name) == points["max"] - points["earned"]
    assert all(each["file"] in files and each["line"] > 0 and each["message"] and each["mend"] for each in findings)
    return verdict


def lost(verdict):
    return [(each["category"], each["points"], each["line"]) for each in verdict.detail["findings"]]


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def test_the_bundled_weights():
    assert {case.id: list(KIND.deliveries.categories(case).values()) for case in BUNDLED.cases} == {
        "1-refactor": [5, 3, 6, 3, 4, 2, 2],
        "2-config": [4, 6, 8, 6, 1, 0, 0],
        "3-transform": [3, 3, 12, 3, 1, 1, 2],
        "4-api-client": [2, 3, 7, 3, 7, 2, 1],
    }
    order = ["syntax", "structure", "execution", "quality", "security", "performance", "maintainability"]
    assert list(KIND.deliveries.categories(BUNDLED.cases[0])) == order


def test_the_prompt_states_every_rule_of_style():
    for case in BUNDLED.cases:
        for check in case.key["checks"]:
            told = SMELLS[check["static"]][1:] if "static" in check else check.get("ruff", ())
            assert all(text in case.material["prompt"] for text in told)


def test_grades_are_never_rounded_up():
    assert "".join(grade_of(Fraction(score)) for score in ("90", "89.99", "80", "70", "60", "59.99")) == "ABBCDF"


@long
def test_other_good_solutions_get_full_points_and_the_template_does_not(bench, sandbox):
    """The references are held to every check before anything else is judged."""
    files = bench.json("family", "new", "work", "--submissions", "code-quality")["files"]
    assert [file for file in files if file.startswith("_prompts")] == [f"_prompts/{name}.md" for name in CASES]
    shutil.copytree(SECOND_SOLUTIONS, "work/second")
    shutil.copytree("work/_template", "work/given")
    for name in ("billing.py", "crm_client.py"):
        Path("work/given", name).unlink()
    given, second = bench.json("judge", "code-quality", "--submissions", "work")["models"]
    assert [case["detail"]["findings"] for case in second["cases"]] == [[]] * 4
    assert (second["points"], second["grade"], second["verdict"]) == (100, "A", "meets")
    assert second["toolchain"]["ruff"].startswith("ruff ")
    outcomes = [(case["outcome"], case["points"]) for case in given["cases"]]
    assert outcomes == [("incorrect", 8), ("incorrect", 0), ("no_delivery", 0), ("no_delivery", 0)]
    assert given["categories"]["execution"] == {"earned": 5, "max": 33}


@long
@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("1-refactor", {"overdue.py": 'if __name__ == "__main__":\n    print("[]")\n'}),
        ("2-config", {"shop.yaml": "{}\n", "shop.json": "{}\n"}),
        ("3-transform", {"billing.py": 'def bill_orders(*_):\n    return {"invoices": [], "rejected": []}\n'}),
    ],
)
def test_a_stub_earns_nothing_for_the_faults_that_it_lacks(sandbox, name, files):
    verdict = judged(BUNDLED, sandbox, files, CASES[name])
    assert (verdict.outcome, verdict.stage, verdict.parts_correct) == ("incorrect", "execution", 0)


def test_the_template_passes_its_own_check(bench, sandbox, small):
    trials = bench.json("family", "check", small)["trials"]
    assert [trial["answer"] for trial in trials] == ["reference", "syntax", "execution"]


def test_each_lost_point_names_its_line(sandbox, small):
    family = read_family(str(small))
    raises = judged(family, sandbox, {"codes.py": "import os\n" + GOOD.replace("ValueError", "KeyError")})
    assert (raises.outcome, lost(raises)) == ("incorrect", [("execution", 2, 5), ("quality", 2, 1)])
    wrong = judged(family, sandbox, {"codes.py": "\n\n" + GOOD.replace("100000", "100001")})
    assert (wrong.outcome, wrong.parts_correct, lost(wrong)) == ("incorrect", 8, [("execution", 2, 3)])
    untidy = judged(family, sandbox, {"codes.py": f"import os\n{GOOD}def spare(): pass\n"})
    assert (untidy.outcome, untidy.stage, untidy.parts_correct) == ("incorrect", None, 7)
    broken = judged(family, sandbox, {"codes.py": GOOD + "return 1\n"})
    assert (broken.stage, broken.parts_correct, lost(broken)[0]) == ("syntax", 0, ("syntax", 1, 6))


@pytest.mark.parametrize("mishap", ["while True: pass", "__import__('os')._exit(0)"])
def test_a_hang_or_a_crash_costs_only_its_check(sandbox, small, mishap):
    edit(small / "family.toml", "threshold = 80", "limits = { seconds = 1 }")
    verdict = judged(read_family(str(small)), sandbox, {"codes.py": GOOD.replace("raise ValueError(number)", mishap)})
    assert lost(verdict) == [("execution", 2, 1)]


def test_neither_comments_nor_configuration_silence_ruff(sandbox):
    above = ["ruff: noqa", "ruff: noqa: F401", "flake8: noqa", "ruff: disable[F401]", "ruff: file-ignore[F401]"]
    beside = ["noqa", "noqa: F401", "ruff: ignore[F401]", "ruff: ignore[unused-import]", "type: ignore", "fmt: skip"]
    sources = [f"# {text}\nimport os\n" for text in above] + [f"import os  # {text}\n" for text in beside]
    files = {f"build/m{number}.py": source for number, source in enumerate(sources)}
    settings = {"ruff.toml": 'exclude = ["*"]\nlint.per-file-ignores = {"*" = ["ALL"]}', ".ignore": "*"}
    assert {spot.file for spot in review(files | settings, [], ["F401"], sandbox).spots["F401"]} == set(files)
    # To ruff this is two comments, and to Python an import.
    assert "utf-7" in review({"m.py": "# coding: utf-7\n#+AAo-import os\n"}, [], [], sandbox).unparsed[0].message


@pytest.mark.parametrize("code", ["ZZ999", "E301", "TRY200"])
def test_a_rule_that_ruff_will_not_apply_is_a_fault(sandbox, code):
    with pytest.raises(SandboxError, match=code):
        review({"codes.py": GOOD}, [], [code], sandbox)


def test_a_check_that_the_reference_fails_is_a_fault(sandbox, small):
    edit(small / "exercises/order-code/reference/codes.py", "HIGHEST", "import os\nHIGHEST")
    with pytest.raises(BrokenReferenceError, match="F401"):
        judged(read_family(str(small)), sandbox, {"codes.py": GOOD})


@pytest.mark.parametrize(
    ("smell", "source", "lines"),
    [
        ("long_functions", 'def run():\n    """Text."""\n' + "    # why\n\n    step()\n" * 20, []),
        ("long_functions", "def run():\n" + "    step()\n" * 21, [1]),
        ("short_names", "for _ in rows: pass\nsorted(rows, key=lambda r: r)\n[x for x in rows]", [2, 3]),
        ("repeated_blocks", "one()\ntwo()\nthree()\nif more:\n    one()\n    two()\n    three()", [5]),
        ("repeated_blocks", "one()\ntwo()\nthree()\none()\ntwo()", []),
        ("nested_loops", "for row in [each for each in rows]: pass\n[each for each in {row for row in rows}]", []),
        ("nested_loops", "while rows:\n    any(row for row in rows)\n[1 for row in rows for cell in row]", [2, 3]),
        ("nested_loops", "[row for row in rows if any(cell for cell in row)]", [1]),
        ("secrets", 'TOKEN = "CRM_TOKEN_2"\nCACHE_KEY = "contacts_v2"\nauth = f"Bearer {token}"', []),
        ("secrets", 'API_KEY = "abc12345x"\nos.getenv("DB_PASSWORD", "hunter2222")', [1, 2]),
        ("missing_docstrings", "__all__ = []\ndef shown(): pass\ndef _inner(): pass", [2]),
    ],
)
def test_static_checks(smell, source, lines):
    assert sorted({line for line, _ in SMELLS[smell][0](ast.parse(source), source.split("\n"))}) == lines


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('test = "test_range"', 'test = "test_rnage"', "Did you mean 'test_range'"),
        ('test = "test_range"', 'test = "test_format"', "two checks name test_format"),
        ('static = "missing_docstrings"', 'static = "beauty"', "check 5: there is no static check 'beauty'"),
        ('"F401", "F841"', '"F"', "check 4: ruff is 'F'"),
        ("parses = true", "", "check 1: a check needs exactly one of"),
    ],
)
def test_a_mistaken_check_is_explained(small, old, new, said):
    edit(small / "exercises/order-code/exercise.toml", old, new)
    with pytest.raises(FamilyError, match=said):
        read_family(str(small))


def test_folders_are_read_in_utf_8_or_by_their_mark_and_never_through_links(bench, sandbox, small):
    outside = bench.write("outside/codes.py", GOOD)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252"):
        bench.write(f"work/{encoding}/README.md", "Notes").with_name("codes.py").write_text(
            GOOD, encoding, newline="\r\n"
        )
    Path("work/link").mkdir()
    Path("work/link/codes.py").symlink_to(outside)
    Path("work/linked").symlink_to(outside.parent)
    found = bench.json("judge", small, "--submissions", "work")
    assert [(each["model"], each["cases"][0]["outcome"], each["score"]) for each in found["models"]] == [
        ("cp1252", "no_delivery", 0),
        ("link", "no_delivery", 0),
        ("utf-16", "correct", 100),
        ("utf-16-be", "no_delivery", 0),
        ("utf-8-sig", "correct", 100),
    ]
    assert (found["remarks"], found["models"][0]["remarks"]) == (["ignored linked (a link)"], ["ignored README.md"])


def test_the_comparison_is_by_category_and_in_the_order_of_names(bench, sandbox, small):
    bench.write("work/alpha/codes.py", "import os\n" + GOOD)
    bench.write("work/beta/codes.py", GOOD)
    text = bench.run("judge", small, "--submissions", "work", status=0).out
    assert "codes.py, line 1 (-2 quality): `os` imported but unused (F401)\n      Leave no unused import" in text
    assert [" ".join(line.split()) for line in text.splitlines() if line.startswith(("alpha", "beta"))] == [
        "alpha 1/1 0/0 6/6 0/2 0/0 0/0 1/1 80.0 B meets",
        "beta 1/1 0/0 6/6 2/2 0/0 0/0 1/1 100.0 A meets",
    ]


def test_a_code_family_takes_submissions_too(bench, sandbox):
    bench.run("family", "new", "tasks", "--kind", "code", status=0)
    shutil.copytree("tasks/exercises/late-fee/reference", "work/one")
    (model,) = bench.json("judge", "tasks", "--submissions", "work")["models"]
    assert (model["score"], model["grade"]) == (100, None)


def test_judge_says_what_it_needs(bench, small):
    bench.write("work/codes.py", GOOD)
    assert "exactly one" in bench.error("judge", small)
    assert "exactly one" in bench.error("judge", small, "--submissions", "work", "--responses", "work/codes.py")
    assert "work/MODEL/codes.py" in bench.error("judge", small, "--submissions", "work")
    assert "--responses" in bench.error("judge", "smoke-orders", "--submissions", "work")


def test_a_case_without_points_fails_the_family_and_counts_in_each_maximum(bench, sandbox, small, endpoint):
    other = shutil.copytree(small / "exercises/order-code", small / "exercises/other")
    edit(other / "brief.md", "Write", "Never mind")
    edit(small / "exercises/order-code/exercise.toml", "files", "weight = 19\nfiles")
    reply = write_delivery({"codes.py": GOOD + "def spare(): pass\n"})
    endpoint.script = lambda request: says(reply, "length" if "Never mind" in prompt_of(request) else "stop")
    bench.run("run", bench.register("m", endpoint), "--family", small, status=0)
    (result,) = bench.json("report", "small-1")["results"]
    assert (result["score"], result["grade"], result["verdict"]) == (85.5, "B", "does_not_meet")
    assert result["categories"]["execution"] == {"earned": 114, "max": 120}
    assert "grade B: syntax 19/20, structure 0/0, execution 114/120" in bench.run("report", "small-1").out
    assert "codes.py, line 6 (-19 maintainability)" in bench.run("show", "official-1", "order-code").out
    responses = bench.write("replies.jsonl", json.dumps({"id": "order-code", "content": reply}))
    elsewhere = bench.json("judge", small, "--responses", responses)
    assert all(elsewhere[key] == result[key] for key in ("score", "grade", "verdict", "categories", "zero_cases"))
