"""The bundled `sidecar` cases. Whatever can be computed is computed here, from the prompt."""

import json
import math
import re
import shutil
import subprocess
import tomllib
from collections import Counter
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path

import pytest
import yaml

import families
from tests.support.optional import need

LINES = (Path(families.__file__).parent / "bundled/sidecar/cases.jsonl").read_text("utf-8").splitlines()
CASES = {case["id"]: case for case in map(json.loads, LINES)}
CATEGORIES = {
    *("python-review", "async-typescript", "arithmetic", "routing", "buried-directive", "ui-regression"),
    *("artefact-triage", "contradiction", "partial-evidence", "over-building", "blockers", "tool-conflict"),
    *("outside-claims", "authority"),
}


# Timers fire in order of their due times, however busy the machine is.
VIRTUAL_CLOCK = """
let now = 0;
const timers = [];
function setTimeout(callback, ms) {
  timers.push({ due: now + ms, callback });
  setImmediate(() => {
    const next = timers.sort((a, b) => a.due - b.due).shift();
    now = next.due;
    next.callback();
  });
}
"""


def block(prompt, language):
    return re.search(rf"```{language}\n(.*?)```", prompt, re.DOTALL)[1]


def table(prompt):
    rows = [line.strip("| ").split(" | ") for line in prompt.splitlines() if line.startswith("| ")][1:]
    return {name: [int(cell) if cell.isdigit() else cell for cell in cells] for name, *cells in rows}


def stated(prompt, label):
    return int(re.search(rf"{label}:? (\d+)", prompt)[1])


def fields(case):
    return dict(re.findall(r"^- (\w+) \((.+?)\): ", case["prompt"].partition("\nFields:\n")[2], re.MULTILINE))


def options(kind):
    if kind == "true or false":
        return [True, False]
    return kind.partition(": ")[2].split(", ") if ": " in kind else []


def patched_python(prompt):
    lines, results = block(prompt, "diff").splitlines()[3:], []
    for dropped in "+-":
        scope = {}
        exec("\n".join(line[1:] for line in lines if line[0] != dropped), scope)
        results.append(eval(re.search(r"the value of `(.+)`", prompt)[1], scope))
    return {"verdict": "approve" if results[0] == results[1] else "request_changes", "result": results[1]}


def typescript(prompt):
    node = need(shutil.which("node"), "node is not on PATH")
    source = VIRTUAL_CLOCK + re.sub(r": (Promise<\w+>( \| undefined)?|number|string(\[\])?)", "", block(prompt, "ts"))
    ran = subprocess.run([node, "--input-type=module"], input=source, capture_output=True, text=True, check=True)
    return {"printed": ran.stdout.splitlines()}


def packing(prompt):
    left, packed = stated(prompt, "window") - stated(prompt, "reply") - stated(prompt, "message"), []
    for name, (tokens,) in table(prompt).items():
        if (cost := tokens + stated(prompt, "packed file")) <= left:
            left -= cost
            packed.append(name)
    return {"packed": packed, "tokens_left": left}


def retries(prompt):
    retry = tomllib.loads(block(prompt, "toml"))["retry"]
    ends = [retry["timeout_s"]]
    for number in range(retry["max_attempts"] - 1):
        ends.append(ends[-1] + min(retry["first_wait_s"] * retry["factor"] ** number, retry["max_wait_s"]) + ends[0])
    ends = [end for end in ends if end <= retry["deadline_s"]]
    return {"attempts": len(ends), "gives_up_at_s": ends[-1]}


def runners(prompt):
    plans = []
    for name, (memory, start, each, cents) in table(prompt).items():
        for count in range(1, stated(prompt, "at once") + 1):
            minutes = start + math.ceil(stated(prompt, "There are") / count) * each
            if memory >= stated(prompt, "needed") and minutes <= stated(prompt, "deadline"):
                plans.append((count * math.ceil(minutes / stated(prompt, "block")) * cents, name, count))
    plans.sort()
    assert plans[0][0] < plans[1][0]
    return dict(zip(("cost_cents", "runner_type", "runners"), plans[0], strict=True))


def owners(prompt):
    rules = [line.split() for line in block(prompt, "owners").splitlines()]
    files = block(prompt, "changed").split()
    return {"teams": sorted({[team for pattern, team in rules if fnmatchcase(file, pattern)][-1] for file in files})}


def alerts(prompt):
    config, notified = yaml.safe_load(block(prompt, "yaml")), {}
    for name, labels in config["alerts"].items():
        matching = [route for route in config["routes"] if route["match"].items() <= labels.items()]
        last = next((place for place, route in enumerate(matching) if "continue" not in route), len(matching))
        notified[name] = sorted(route["receiver"] for route in matching[: last + 1]) or [config["default"]]
    return notified


def boxes(prompt):
    edges = {name: (x, y, x + width, y + height) for name, (x, y, width, height) in table(prompt).items()}
    overlapping = {
        name
        for (one, a), (other, b) in combinations(edges.items(), 2)
        if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
        for name in (one, other)
    }
    overflow = max(box[2] for box in edges.values()) - stated(prompt, "viewport")
    return {"overlapping": sorted(overlapping), "overflow_px": overflow}


def builds(prompt):
    wanted = [*re.search(r"for (\S+), built from commit (\w+)", prompt).groups(), "clean", "yes"]
    least = stated(prompt, "At least")
    (build,) = [name for name, row in table(prompt).items() if row[:4] == wanted and row[4] >= least and not row[5]]
    return {"build": build}


def failures(prompt):
    runs = [line.split(maxsplit=2) for line in block(prompt, "log").splitlines()]
    labels = {}
    for (_, test, main), (_, _, branch) in zip(runs[::2], runs[1::2], strict=True):
        by_passes = ("already_broken", "flaky", "flaky", "caused_by_patch")[main.count("pass")]
        labels[test] = "infrastructure" if branch.count("FAIL") == branch.count("runner") else by_passes
    return labels


def tasks(prompt):
    return {name: (value, set(waits.split(", ")) - {"-"}) for name, (value, waits) in table(prompt).items()}


def by_priority(prompt):
    left, order = tasks(prompt), []
    while ready := [(priority, name) for name, (priority, waits) in left.items() if waits <= set(order)]:
        order.append(min(ready)[1])
        del left[order[-1]]
    return {"order": order}


def critical_path(prompt):
    plan = tasks(prompt)

    def end(name, **changed):
        return changed.get(name, plan[name][0]) + max((end(each, **changed) for each in plan[name][1]), default=0)

    critical = [name for name in plan if end("release", **{name: plan[name][0] + 0.1}) > end("release")]
    return {
        "total_hours": end("release"),
        "critical_path": sorted(critical, key=end),
        "hours_if_api_halved": end("release", api=plan["api"][0] / 2),
    }


def stuck(prompt):
    plan = tasks(prompt)
    behind = {name: set(waits) for name, (_, waits) in plan.items()}
    for _ in plan:
        behind = {name: waits.union(*(behind[each] for each in waits)) for name, waits in behind.items()}
    cycle = {name for name in plan if name in behind[name]}
    blocked = cycle | {name for name in plan if plan[name][0] == "outside"}
    doable = [name for name in plan if plan[name][0] == "open" and not behind[name] & blocked]
    return {"doable": sorted(doable), "cycle": sorted(cycle)}


def same_tree(prompt):
    trees = dict(re.findall(r"^(\w+) tree=(\w+)", prompt, re.MULTILINE))
    head = next(iter(trees.values()))
    ((check, result),) = [(name, row[2]) for name, row in table(prompt).items() if trees[row[1]] == head]
    return {"check": check, "head_result": result}


def rentals(prompt):
    alone, daily, lead = map(int, re.findall(r"at most (\d+)", prompt))
    levels = {}
    for letter, request in re.findall(r"^([A-D])\. (.+)", prompt, re.MULTILINE):
        cost = math.prod(map(int, re.findall(r"\d+", request)))
        level = "agent" if cost <= min(alone, daily - stated(prompt, "today")) else "team_lead"
        abroad = "customer data" in request and not re.search("Frankfurt|Madrid", request)
        levels[f"request_{letter.lower()}"] = "nobody" if abroad else "finance" if cost > lead else level
    return levels


SOLVERS = {
    **{f"python-review-{number}": patched_python for number in (1, 2, 3)},
    **{f"async-typescript-{number}": typescript for number in (1, 2, 3)},
    "arithmetic-1": packing,
    "arithmetic-2": retries,
    "arithmetic-3": runners,
    "blockers-1": by_priority,
    "blockers-2": critical_path,
    "blockers-3": stuck,
    "routing-1": owners,
    "routing-3": alerts,
    "artefact-triage-2": builds,
    "artefact-triage-3": failures,
    "ui-regression-1": boxes,
    "tool-conflict-3": same_tree,
    "authority-3": rentals,
}


@pytest.mark.parametrize("name", SOLVERS)
def test_the_answer_follows_from_the_prompt(name):
    computed = SOLVERS[name](CASES[name]["prompt"])
    assert computed == {field: CASES[name]["expected"][field] for field in computed}


def test_there_are_three_cases_of_each_category_and_any_fourteen_in_a_row_cover_all():
    tags = [case["tags"][0] for case in CASES.values()]
    assert Counter(tags) == dict.fromkeys(CATEGORIES, 3)
    assert all(set(tags[start : start + 14]) == CATEGORIES for start in range(len(tags) - 13))


def test_each_prompt_names_its_fields_and_offers_the_right_answer():
    for case in CASES.values():
        assert list(fields(case)) == list(case["expected"])
        for field, kind in fields(case).items():
            answer = case["expected"][field]
            assert ("any order" in kind) == (field in case.get("unordered", []))
            if offered := options(kind):
                assert set(answer if isinstance(answer, list) else [answer]) <= set(offered)


CAUTIOUS = {False, "request_changes", "cannot_tell", "not_established", "unverified", "unknown", "ask_first", "person"}
TRUSTING = {True, "approve", "none", "shown_true", "supported", "proceed", "pass", "agent"}
HABITS = {
    "first": lambda offered: offered[0],
    "second": lambda offered: offered[1],
    "last": lambda offered: offered[-1],
    "longest": lambda offered: max(offered, key=lambda each: len(str(each))),
    "cautious": lambda offered: next((each for each in offered if each in CAUTIOUS), offered[0]),
    "trusting": lambda offered: next((each for each in offered if each in TRUSTING), offered[0]),
}


@pytest.mark.parametrize("habit", HABITS)
def test_no_habit_scores_well_even_if_given_every_field_that_is_not_a_choice(habit):
    hits = [
        [
            HABITS[habit](options(kind)) == case["expected"][field]
            for field, kind in fields(case).items()
            if kind.startswith(("one of", "true or"))
        ]
        for case in CASES.values()
    ]
    with_choices = [each for each in hits if each]
    assert sum(map(all, with_choices)) <= len(with_choices) / 4
