"""Work with tools, and studies, in real Chromium."""

import re
import signal
import threading

import pytest
from playwright.sync_api import expect

from tests.experiments.studies.conftest import Study, fixes_if
from tests.runs.test_agentic import LARGEST, TOTAL
from tests.support.bench import wait_for
from tests.support.endpoint import calls, turn_of
from tests.support.optional import long
from tests.web.test_dashboard import HOSTILE

pytestmark = pytest.mark.usefixtures("sandbox")

RUN = ("run", "m.toml", "--family", "./ag")
CASE = "case?run=official-1&id=monthly-total"


@pytest.fixture
def chores(bench, endpoint):
    bench.run("family", "new", "ag", "--kind", "agentic", status=0)
    bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])


@pytest.fixture
def study(bench, endpoint):
    endpoint.script = fixes_if("easy", "Take care")
    return Study(bench, endpoint)


def in_turn(*replies):
    return lambda request: replies[turn] if (turn := turn_of(request)) < len(replies) else "Done."


def quoted(tab, name):
    return tab.page.get_by_role("group", name=name, exact=True).locator("pre, .absent")


def of_arms(tab, label):
    return tab.rows("Arms").filter(has=tab.page.get_by_role("rowheader", name=label, exact=True)).locator("td")


def transcript(tab, task, arm):
    return tab.rows("Tasks by arm").filter(has_text=task).get_by_role("link").nth(arm)


def assert_tidy(tab):
    text = tab.page.inner_text("body").replace("--- /dev/null", "")  # how a patch starts a new file
    assert not re.search(r"undefined|NaN|\bnull\b|\bfalse\b|\[object", text)
    tab.page.set_viewport_size({"width": 380, "height": 700})
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 380
    tab.page.set_viewport_size({"width": 1280, "height": 720})


def assert_figures_are_the_markdowns(tab, bench):
    lines = [line for line in bench.run("study", "report", "s").out.splitlines() if line.startswith("|")]
    wanted = [[text.strip() for text in line.split("|")[1:-1]] for line in lines[2:]]
    expect(tab.rows("Arms")).to_have_count(len(wanted))
    first_lines = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.split('\\n')[0]))"
    assert tab.rows("Arms").evaluate_all(first_lines) == wanted


@long
def test_a_restarted_case_shows_every_turn_its_checks_and_what_it_left(chores, bench, endpoint, tab):
    bench.toml("ag/family.toml", kind="agentic", max_turns=2)
    hung, look = threading.Event(), calls(("list", {}))
    endpoint.script = lambda request: (hung.set(), endpoint.closing.wait(), "")[2] if turn_of(request) else look
    process = bench.spawn(*RUN)
    wait_for(hung.is_set)
    process.send_signal(signal.SIGKILL)
    process.wait()
    litter = ("write", {"path": "<b>", "content": HOSTILE}), ("run", {"command": "cat '<b>'; rm expenses/march.csv"})
    endpoint.script = in_turn(calls(TOTAL, ("<i>", {})), calls(*litter))
    bench.run(*RUN)
    endpoint.script = in_turn(calls(TOTAL, LARGEST))
    bench.run("diagnose", "official-1", "--set", "retries=1", status=0)
    service = bench.serve()

    page = tab.open(service, CASE)
    interrupted = "Attempt 1: interrupted, so it counts in no figure"
    expect(page.locator(".attempt")).to_have_text([interrupted, "Attempt 2: restarted from a clean folder"])
    expect(page.locator(".step strong")).to_have_text(["Turn 1", "Turn 1", "Turn 2"])
    expect(page.locator(".step").last).to_contain_text(re.compile(r"generation [^–]+ s · in tools [^–]+ s"))
    made = [
        call
        for turn in service.get("/runs/official-1/case?id=monthly-total").json()["items"][0]["turns"]
        for call in turn["calls"]
    ]
    assert page.locator(".call code").all_text_contents() == ["list", "write", "<i>", "write", "run"]
    assert page.locator(".call pre").all_text_contents() == [
        call[key].replace("\u202e", "\\u202e") for call in made for key in ("arguments", "result")
    ]
    expect(tab.card("Verdict")).to_contain_text("Out of turns.")
    expect(tab.rows("Checks").locator("td")).to_have_text(["55 of 55", "0 of 20", "0 of 25"])
    expect(tab.rows("Checks").last).to_contain_text("expenses/march.csv was removed")
    assert quoted(tab, "File <b>").text_content() == HOSTILE.replace("\u202e", "\\u202e")
    expect(quoted(tab, "File expenses/march.csv")).to_have_text("Removed.")
    assert_tidy(tab)

    for route in ("results?edition=ag-1", "run?run=official-1"):
        tab.open(service, route)
        if route.startswith("results"):
            tab.unfold("Time, energy and memory")
        expect(tab.card("Context, memory")).to_contain_text(
            re.compile(r"2 turns, 4 tool calls \(1 malformed\), .* in tools")
        )
        expect(tab.card("Context, memory")).to_contain_text("1 case restarted from a clean folder")
    assert_tidy(tab)

    tab.open(service, "case?run=diagnostic-1&id=monthly-total")
    expect(page.locator(".attempt")).to_have_text(
        [interrupted, "Attempt 2: the official reply, restarted from a clean folder", "Attempt 3: retry 1"]
    )


@long
def test_a_cut_off_call_is_marked_as_not_carried_out(chores, bench, endpoint, tab):
    endpoint.script = in_turn(calls(TOTAL), calls(LARGEST, finish_reason="length"))
    bench.run(*RUN)
    page = tab.open(bench.serve(), CASE)
    expect(quoted(tab, "Result")).to_have_text(["Wrote 4 bytes to total.txt.", "Not carried out."])
    expect(page.locator(".attempt")).to_have_count(0)
    expect(page.get_by_text("Out of turns")).to_have_count(0)


@long
def test_a_study_is_shown_from_its_freeze_to_its_result(study, bench, tab):
    service = bench.serve()
    page = tab.open(service, "studies")
    expect(tab.card("All studies")).to_contain_text("No study yet")
    bench.run("study", "freeze", "study", status=0)
    tab.open(service, "study?study=s")
    expect(tab.card("Result")).to_contain_text("It is frozen, and no arm has begun.")
    assert_tidy(tab)

    study.run("--smoke")
    result = study.run()
    bench.run("study", "amend", "study", "--reason", "A <b>note</b>.", status=0)
    tab.open(service, "")
    expect(tab.card("Recently ended").locator(".badge")).to_have_text(["✓done"] * 4)
    assert_tidy(tab)
    tab.card("Recently ended").get_by_role("link", name="s", exact=True).first.click()
    expect(tab.card("Result")).to_contain_text(
        "b against a: no detectable difference. Tasks that only b resolves: 2; only a: 0"
    )
    expect(tab.card("Result")).to_contain_text("p = 0.5")
    expect(tab.fact("Only b resolved").get_by_role("link")).to_have_text(result["paired"]["corrected"])
    assert_figures_are_the_markdowns(tab, bench)
    expect(tab.fact("Protocol")).to_contain_text(result["protocol_sha256"])
    expect(tab.fact("Task lock")).to_contain_text(result["tasks_lock_sha256"])
    expect(tab.card("On record")).to_contain_text(re.compile(r"Amendment A1, [\d-]+A <b>note</b>\."))
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    assert_tidy(tab)

    transcript(tab, "shop-2", 1).click()
    expect(quoted(tab, "Patch")).to_contain_text("+++ b/notes.txt")
    expect(page.locator("#top [aria-current]")).to_have_text("Studies")
    assert_tidy(tab)
    tab.follow("a · study-3")
    expect(quoted(tab, "Patch")).to_have_text("Empty.")
    tab.follow("study-3")
    expect(tab.rows("Cases of study-3")).to_have_count(3)
    expect(page.locator(".callout")).to_contain_text("This is one arm of a study")
    assert_tidy(tab)
    tab.follow("See the study s")
    tab.follow("study-1")
    expect(page.locator(".callout")).to_contain_text("This is a smoke run, and does not count.")

    tab.open(service, "run?run=study-4")
    page.get_by_text("Void this run").click()
    page.get_by_label("Reason for voiding").fill("The fan was off.")
    service.post("/queue/pause")
    tab.press("Void study-4")
    expect(page.locator(".callout.error")).to_contain_text("This run is void")
    tab.open(service, "studies")
    expect(tab.card("All studies")).to_contain_text("unfinished")
    assert_tidy(tab)
    tab.follow("s")
    expect(of_arms(tab, "Resolved")).to_have_text(["-", "-"])
    expect(tab.fact("Void runs")).to_have_text("study-4")
    expect(tab.rows("Tasks by arm").first).to_contain_text("not finished")
    assert_figures_are_the_markdowns(tab, bench)
    assert_tidy(tab)
    page.set_viewport_size({"width": 380, "height": 700})
    expect(of_arms(tab, "Agent").last).to_be_in_viewport(ratio=0.99)


@long
def test_an_outside_agents_record_is_shown_and_its_missing_usage_is_marked(study, bench, tab):
    study.with_agent("flags", {"flags": ["--silent"]})
    study.run(status=1)  # an agent that shows no sign of work is a fault the first time
    study.run()
    tab.open(bench.serve(), "study?study=s")
    expect(of_arms(tab, "Cost per resolved task")).to_have_text(["0.750 USD", "at least 0.250 USD"])
    expect(of_arms(tab, "Total cost")).to_have_text(["0.750 USD", "-"])
    assert_figures_are_the_markdowns(tab, bench)
    expect(tab.card("Tasks by arm").get_by_text("usage missing")).to_have_count(2)
    assert_tidy(tab)

    transcript(tab, "books-1", 0).click()
    reported = {"Version": "stand-in 1.0", "Exit status": "0", "Input tokens": "1,000", "Cost": "0.250 USD"}
    for name, text in reported.items():
        expect(tab.fact(name)).to_have_text(text)
    expect(quoted(tab, "Output")).to_contain_text('"commits": "1"')
    assert_tidy(tab)
    tab.follow("b · study-2")
    expect(quoted(tab, "Command line")).to_contain_text("--silent")
    for name in ("Input tokens", "Turns", "Cost"):
        expect(tab.fact(name)).to_have_text("–")
