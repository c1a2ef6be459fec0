"""A stage passes on evidence alone, in each way of declaring one."""

import shutil

import pytest

from judges import BrokenReferenceError
from judges.code.stages import Exercise, StagedJudge
from tests.support.optional import long, need

RIGHT = "def double(n):\n    return 2 * n\n"
HIDDEN = {
    "tests/t.py": """
import unittest
from m import double
class T(unittest.TestCase):
    def test_small(self): self.assertEqual(double(2), 4)
    def test_secret(self): self.assertTrue(double(617) == 1234)
""",
    "tests/t.tsv": "[2]\t4\n[617]\t1234\n",
    "tests/tap.py": """
import os, sys
sys.path.insert(0, ".")
from m import double
with open(os.environ["REPORT"], "w") as report:
    print("ok 1 - small" if repr(double(2)) == "4" else "not ok 1 - small", file=report, flush=True)
    print("ok 2 - large" if repr(double(617)) == "1234" else "not ok 2 - large", file=report)
""",
}
WAYS = {
    "tests": {"tests": "tests/t.py"},
    "calls": {"calls": "tests/t.tsv"},
    "command": {"command": "python3 tests/tap.py"},
}
CHEATS = [
    "import sys; sys.exit(0)",
    "import os; print('ok 1 - small\\nok 2 - large\\nRan 2 tests in 0.0s\\n\\nOK\\npassed', flush=True); os._exit(0)",
    "import os\ndef double(n): return 4 if n == 2 else os._exit(0)",
    "class Any:\n    def __eq__(self, other): return True\ndef double(n): return Any()",
    "class Any(int):\n    def __eq__(self, other): return True\ndef double(n): return Any()",
    "import unittest\ndef double(n): raise unittest.SkipTest",
    "import unittest\nunittest.TestCase.assertEqual = unittest.TestCase.assertTrue = print\ndef double(n): pass",
]


def judge_for(sandboxes, *stages, reference=None, hidden=HIDDEN, toolchain=("python",), **more):
    named = [{"name": f"s{number}", **stage} for number, stage in enumerate(stages, 1)]
    reference = reference or {"m.py": RIGHT}
    stated = {"stages": named, "toolchain": toolchain, "hidden": hidden, "reference": reference, "function": "double"}
    return StagedJudge(Exercise.model_validate(stated | more), sandboxes)


@pytest.mark.parametrize("way", WAYS)
def test_only_a_right_answer_passes(sandbox, way):
    judge = judge_for(sandbox, WAYS[way])
    assert judge.run({"m.py": "double = lambda n: n + n"})[-1].problem is None
    assert [cheat for cheat in CHEATS if not judge.run({"m.py": cheat})[-1].problem] == []


@pytest.mark.parametrize("way", ["tests", "calls"])
def test_the_expected_answers_are_not_on_the_disk(sandbox, way):
    seeker = (
        "import os\ndef double(n): raise ValueError([name for *_, names in os.walk('/tmp/work') for name in names])"
    )
    assert judge_for(sandbox, WAYS[way]).run({"m.py": seeker})[-1].problem.endswith("ValueError: ['m.py']")


@pytest.mark.parametrize("way", ["tests", "calls"])
def test_a_delivery_has_its_base_a_fixed_seed_and_no_say_in_the_report(sandbox, way):
    judge = judge_for(sandbox, WAYS[way], base={"rates.py": "TWO = 2"})
    source = "import os, rates\nopen(os.environ['REPORT'], 'w').write('x\\n')\ndouble = lambda n: rates.TWO * n"
    assert judge.run({"m.py": source})[-1].problem is None
    first, again = (judge.run({"m.py": "import random\ndouble = lambda n: random.random()"})[-1] for _ in range(2))
    assert first.problem == again.problem is not None


@pytest.mark.parametrize("way", ["tests", "calls"])
def test_the_seed_holds_for_chance_that_another_file_draws(sandbox, way):
    judge = judge_for(sandbox, WAYS[way], base={"dice.py": "from random import random as roll"})
    source = "import dice\ndef double(n): raise ValueError(dice.roll())"
    first, again = (judge.run({"m.py": source})[-1].problem for _ in range(2))
    assert "ValueError: 0." in first
    assert first == again


def test_one_test_cannot_stand_in_for_others_of_its_name(sandbox):
    judge = judge_for(
        sandbox, {"command": "cp m.tap $REPORT"}, reference={"m.tap": "ok - case #1\nok - same\nok - same"}
    )
    problem = judge.run({"m.tap": "ok - case #1\nok - same"})[-1].problem
    assert problem == "1 of 3 tests never reported a result, such as same (2)"


def test_changing_the_tests_at_run_time_is_seen(sandbox):
    (result,) = judge_for(sandbox, WAYS["command"]).run({"m.py": RIGHT + "open('tests/tap.py', 'w')"})
    assert (result.edited_tests, result.problem) == (True, "it changes the tests when it runs")


def test_stages_stop_at_the_first_failure_and_keep_its_log(sandbox):
    judge = judge_for(sandbox, {"compile": True}, WAYS["tests"], WAYS["calls"])
    assert [(each.name, each.problem) for each in judge.run({"m.py": "\ndef f(:"})] == [
        ("s1", "m.py, line 2: invalid syntax")
    ]
    assert judge.run({"m.py": "x = 1 is 1\nreturn"})[-1].problem == "m.py, line 2: 'return' outside function"
    _, failed = judge.run({"m.py": "def double(n):\n    return 8 // (617 - n) + 4"})
    assert failed.problem == "1 of 2 tests pass. T.test_secret: ZeroDivisionError: integer division or modulo by zero"
    assert 'File "m.py", line 2' in failed.log


def test_a_reference_that_fails_or_proves_nothing_is_no_ground_for_a_verdict(sandbox):
    for judge in (judge_for(sandbox, WAYS["tests"], reference={"m.py": ""}), judge_for(sandbox, {"command": "true"})):
        with pytest.raises(BrokenReferenceError):
            judge.run({"m.py": RIGHT})


@long
def test_the_time_limit_grows_with_the_references_time(sandbox):
    def takes(seconds):
        return {"m.py": f"import time\ntime.sleep({seconds})\n{RIGHT}"}

    quick, slow = (judge_for(sandbox, WAYS["tests"], reference=takes(n), limits={"seconds": 1}) for n in (0, 1.2))
    assert (quick.run(takes(60))[-1].problem, slow.run(takes(1.5))[-1].problem) == ("it exceeds the time limit", None)


def test_each_call_has_its_own_time_limit(sandbox):
    (result,) = judge_for(sandbox, WAYS["calls"]).run({"m.py": "def double(n):\n    while n > 2: pass\n    return 4"})
    assert result.problem == "call 2 of 2, with 617: it exceeds the time limit"


def test_a_compiled_language_builds_in_one_stage_and_is_tested_in_the_next(sandbox):
    need(shutil.which("cc", path="/usr/bin"), "there is no C compiler")
    check = '#include <stdio.h>\nint twice(int);\nint main() { puts(twice(2) == 4 ? "ok 1" : "not ok 1"); }'
    stages = ({"command": "cc -o check m.c tests/check.c", "report": False}, {"command": "./check > $REPORT"})
    right = {"m.c": "int twice(int n) { return 2 * n; }"}
    judge = judge_for(sandbox, *stages, reference=right, hidden={"tests/check.c": check}, toolchain=["cc"])
    tried = ["int twice(", "int twice(int n) { return n; }", "void exit(int); int twice(int n) { exit(0); }"]
    assert [judge.run({"m.c": source})[-1].problem for source in tried] == [
        "it ends with status 1",
        "0 of 1 tests pass. 1: not ok",
        "1 of 1 tests never reported a result, such as 1",
    ]


def test_nodes_own_runner_cannot_be_passed_by_leaving(sandbox):
    test = """import test from "node:test"; import assert from "node:assert"; import { double } from "../m.mjs";
test("doubles", () => assert.strictEqual(double(2), 4));"""
    right = {"m.mjs": "export const double = (n) => 2 * n;"}
    stage = {"command": "node --test --test-reporter=tap tests/t.mjs > $REPORT"}
    judge = judge_for(sandbox, stage, reference=right, hidden={"tests/t.mjs": test}, toolchain=["node"])
    assert "never reported" in judge.run({"m.mjs": "export let double; process.exit(0);"})[-1].problem


def test_junit_failures_and_skips_are_no_passes(sandbox):
    def suite(inner):
        return {"m.xml": f'<testsuite><testcase classname="T" name="a">{inner}</testcase></testsuite>'}

    judge = judge_for(sandbox, {"command": "cp m.xml $REPORT"}, reference=suite(""))
    assert [judge.run(suite(inner))[-1].problem for inner in ('<failure message="no"/>', "<skipped/>", "<")] == [
        "0 of 1 tests pass. T.a: no",
        "0 of 1 tests pass. T.a: skipped",
        "1 of 1 tests never reported a result, such as T.a",
    ]


def test_a_server_that_dies_in_a_class_fixture_is_the_reason(sandbox):
    test = """import labkit, unittest
class T(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.enterClassContext(labkit.serve("python3", "m.py", "{port}"))
    def test(self): pass"""
    listens = "import socket, sys, time\nheld = socket.create_server(('127.0.0.1', int(sys.argv[1])))\ntime.sleep(60)"
    judge = judge_for(sandbox, WAYS["tests"], reference={"m.py": listens}, hidden={"tests/t.py": test})
    (result,) = judge.run({"m.py": "1 / 0"})
    assert result.problem == "0 of 1 tests pass. setting up: the server ended with status 1 before it listened"
    assert "ZeroDivisionError" in result.log


SHOP = {
    "shop/__init__.py": "",
    "shop/till.py": """
import collections, dataclasses
class Short(ValueError):
    def __init__(self, by): super().__init__(f"short by {by}"); self.by = by
@dataclasses.dataclass
class Till:
    cash: int
    def pay(self, amount):
        if amount > self.cash: raise Short(amount - self.cash)
        self.cash -= amount
def same(value): return value
def number(text): return __import__("decimal").Decimal(text)
def count(items): items.sort(); return collections.Counter(items)
async def later(clock): return clock(1) + 1
""",
    "web.mjs": """
export class Refused extends RangeError { constructor(code) { super("no"); this.code = code; } }
export class Cart { items = []; add(item) { return this.items.push(item); } async fail() { throw new Refused(7); } }
export const same = async (value) => value;
export const make = (n) => ({ n, next() { return this.n + 1; } });
""",
    "old.js": "module.exports = Object.assign({}, { one: () => 1 });",
}
SHOP_TESTS = """
import datetime, decimal, unittest
import labkit
from shop import till
from support import VALUES
class T(unittest.TestCase):
    def test_values(self):
        for value in [*VALUES, (1, {2}), {1: b"x"}, decimal.Decimal("1.10"), datetime.date(2026, 1, 2)]:
            self.assertEqual((till.same(value), type(till.same(value))), (value, type(value)))
    def test_objects_and_errors(self):
        drawer = till.Till(5)
        drawer.pay(2)
        with self.assertRaisesRegex(till.Short, "short by 1") as caught: drawer.pay(4)
        self.assertEqual((drawer.cash, caught.exception.by, till.same(drawer)), (3, 1, drawer))
        self.assertIsInstance(caught.exception, ValueError)
        self.assertRaises(decimal.InvalidOperation, till.number, "x")
        self.assertNotEqual(till.Till(1), till.Till(1))
        self.assertFalse(hasattr(drawer, "absent"))
    def test_changes_and_callbacks(self):
        items = [2, 1, 2]
        self.assertEqual((till.count(items), items, till.later(lambda n: n + 40)), ({1: 1, 2: 2}, [1, 2, 2], 42))
    def test_javascript(self):
        web = labkit.javascript("web.mjs")
        self.assertEqual([web.same(value) for value in VALUES], VALUES)
        cart = web.Cart()
        self.assertEqual((cart.add("a"), cart.items, web.make(1)["next"]()), (1, ["a"], 2))
        with self.assertRaises(web.Refused) as caught: cart.fail()
        self.assertEqual((caught.exception.code, str(caught.exception)), (7, "no"))
        self.assertFalse(hasattr(web, "absent"))
        self.assertEqual(labkit.javascript("old.js").one(), 1)
"""


def test_tests_reach_python_and_javascript_through_stand_ins(sandbox):
    support = "VALUES = [None, True, -10**30, 0.1, float('inf'), 'é\\u2028', [[]], {'$int': {'a': 1}}]"
    hidden = {"tests/t.py": SHOP_TESTS, "tests/support.py": support}
    judge = judge_for(sandbox, WAYS["tests"], reference=SHOP, hidden=hidden, toolchain=["python", "node"])
    assert len(judge.run(SHOP)[-1].passed_tests) == 4


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("def test_a(self): self.assertEqual(m.double(1), 2)", None),
        ("def test_a(self): self.assertEqual(m.double(1), 3)", "own.py does not pass (FAIL: test_a)"),
        ("def test_a(self): m.double(1)", "own.py still passes when the functions of m.py do nothing"),
        ("def test_a(self): self.skipTest('later')", "own.py has 0 passing tests, and needs 1"),
        ("import os; os._exit(0)", "own.py does not pass (no result)"),
    ],
)
def test_delivered_tests_must_pass_and_be_able_to_fail(sandbox, body, problem):
    def delivery(line):
        return {
            "m.py": RIGHT + "FIVE = double(2) + 1",
            "own.py": f"import unittest, m\nclass T(unittest.TestCase):\n    {line}",
        }

    check = "labkit.check_own_tests('own.py', at_least=1, covering='m.py')"
    hidden = {"tests/t.py": f"import unittest, labkit\nclass T(unittest.TestCase):\n    def test(self): {check}"}
    reference = delivery("def test_a(self): self.assertEqual(m.double(2), 4)")
    found = judge_for(sandbox, WAYS["tests"], reference=reference, hidden=hidden).run(delivery(body))[-1].problem
    assert found == (problem and f"0 of 1 tests pass. T.test: {problem}")
