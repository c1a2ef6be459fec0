"""The dashboard in real Chromium, against real daemons."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from db import runs
from labbench.queue.firings import note_due
from tests.support.bench import LABBENCH, TOKEN, Service, wait_for
from tests.support.endpoint import adds, prompt_of, says
from tests.support.optional import long

HOSTILE = '<script>window.hacked = 1</script><img src="/hacked" onerror="window.hacked = 1">\n  <b>bold</b>'
HOSTILE += " שלום\u200f \u202eeurt"


def unruly(request):
    prompt = prompt_of(request)
    if "Add 1 " in prompt:
        return f"```json\n{adds(request)}\n```"
    return says(HOSTILE, reasoning=HOSTILE) if "Add 2 " in prompt else adds(request)


def fire(lab, service, days):
    note_due(lab, datetime.now(UTC) + timedelta(days=days))
    wait_for(lambda: service.get("/schedules").json()["items"][0]["firings"][0]["summary"])
    wait_for(lambda: not any(map(service.get("/dashboard/queue").json().get, ("queued", "running"))))


@pytest.fixture(scope="module")
def morning(shared):
    """A lab after some nights of work, for tests that leave it as it is.

    In edition e, official-1 and official-2 are both called local, official-3 is unruly and official-4 is void.
    """
    bench, endpoint = shared
    bench.set(machine="office")
    families = ["--family", bench.sums(3), "--family", bench.sums(1, "twice", repetitions=2)]
    bench.run("edition", "freeze", "e", *families, status=0)
    local = bench.model("local", wrong_every=103)
    bench.run("run", local, "--edition", "e")
    bench.run("run", local, "--edition", "e", "--memory-limit", "900MiB")
    endpoint.script = unruly
    bench.run("run", bench.register("unruly", endpoint), "--edition", "e")
    endpoint.script = adds
    bench.run("run", bench.register("nightly", endpoint), "--edition", "e")
    bench.run("run", "nightly", "--edition", bench.edition(1, "other"))
    lab = bench.lab()
    with lab.db.write() as connection:
        runs.void(connection, runs.named(connection, "official-4"), "The fan was off.")
    service = bench.serve()
    nightly = {"edition": "e", "mode": "dated", "cron": "0 0 * * *", "timezone": "UTC", "models": ["nightly"]}
    assert service.post("/schedules", json=nightly).status_code == 201
    fire(lab, service, 1)
    endpoint.script = lambda request: '{"sum": 0}' if "Add 3 " in prompt_of(request) else adds(request)
    fire(lab, service, 2)
    bench.leave()
    return service


@long
def test_the_printed_link_signs_in_to_an_empty_lab_and_leaves_no_token_in_history(bench, tab):
    bench.set(token="")
    service = bench.serve()
    page = tab.visit(service, service.announced["sign_in"].removeprefix(service.root))
    expect(tab.card("Running now")).to_contain_text("Nothing is running")
    history = tab.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    assert [entry["url"] for entry in history] == ["about:blank", f"{service.root}/"]
    page.reload()
    for view, text in {"Results": "No edition", "Trends": "No dated edition", "Schedules": "No schedule"}.items():
        tab.switch_to(view)
        expect(page.locator("main")).to_contain_text(text)
    tab.press("Sign out")
    page.reload()
    expect(page.get_by_label("Token")).to_be_visible()


@long
def test_a_refused_token_brings_the_form_and_the_right_one_the_linked_view(morning, tab):
    tab.expected_error = "401"
    page = tab.visit(morning, "/#token=" + quote("wrong ñ€"))
    expect(page.get_by_role("alert")).to_contain_text("did not accept")
    page.goto(f"{morning.root}/#/results?edition=e")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(".heading")).to_contain_text("Edition e ·")


@long
def test_schedules_are_listed_added_and_removed(morning, tab):
    tab.expected_error = "422"
    page = tab.open(morning, "schedules")
    listed = morning.get("/schedules").json()["items"]
    next_at = datetime.fromisoformat(listed[0]["next_at"])
    expect(tab.fact("Next firing")).to_have_text(re.compile(rf"^{next_at.day} {next_at:%b}.* {next_at:%Y}, 00:00 UTC"))
    expect(tab.rows("Last firings").locator("td")).to_have_text([each["summary"] for each in listed[0]["firings"]])
    page.get_by_label("Edition", exact=True).fill("other")
    page.get_by_label("Dated:").check()
    page.get_by_label("unruly").check()
    page.get_by_label("Window").fill("22:00-07:00")
    page.get_by_label("Cron").fill("nightly")
    tab.press("Add schedule")
    expect(page.locator("output")).to_contain_text("'nightly' is not a cron expression")
    page.get_by_label("Cron").fill("0 3 29 2 *")
    tab.press("Add schedule")
    expect(tab.card("Schedule 2: other, dated").locator("dd")).to_contain_text(["29 Feb", "22:00-07:00", "unruly"])
    page.once("dialog", lambda dialog: dialog.accept())
    tab.press("Remove schedule 2")
    expect(tab.card("Schedule 2")).to_have_count(0)
    assert morning.get("/schedules").json()["items"] == listed


@long
def test_a_job_is_followed_from_the_form_to_its_context_search(bench, gpu, tab):
    model = bench.model("big", context_tokens=16384, base_mib=50, mib_per_step=200, hang_on="Add 3 ")
    model.hang()
    bench.edition(4)
    page = tab.open(bench.serve(), "")
    page.get_by_label("Model", exact=True).fill("big.gguf")
    page.get_by_label("Edition", exact=True).fill("e")
    tab.press("Enqueue")
    expect(page.locator("output")).to_have_text("Queued big on e as job 1.")
    page.get_by_label("Model", exact=True).fill("half-ty")
    expect(tab.fact("Progress")).to_have_text("2 of 4 cases")
    expect(tab.fact("Phase")).to_have_text("Asking")
    expect(tab.fact("Time left in this phase")).to_have_text(re.compile(r"\d s$"))
    expect(tab.fact("Memory against budget")).to_have_text(re.compile(r"^7,650 of 7,79\d MiB$"))
    expect(tab.card("Latest results")).to_contain_text("…incomplete-")
    model.hang(False)
    expect(tab.card("Latest results")).to_contain_text("✓meets100.080")
    page.keyboard.type("ped")
    expect(page.get_by_label("Model", exact=True)).to_have_value("half-typed")

    tab.card("Recently ended").get_by_role("link", name="official-1").click()
    search = tab.card("Context search")
    expect(search).to_contain_text("9,728 tokens, limited by memory")
    loads = bench.json("show", "official-1")["fit"]["loads"]
    expect(tab.rows("Loads")).to_have_count(len(loads))
    expect(tab.rows("Loads").first).to_contain_text("out of memory")
    expect(search.locator(".canvas .mark:not(.ring)")).to_have_count(len(loads))

    def heights(selector):
        middle = "marks => marks.map(mark => mark.getBoundingClientRect()).map(box => box.y + box.height / 2)"
        return search.locator(f".canvas {selector}").evaluate_all(middle)

    assert max(heights(".triangle")) < min(heights(".cross")) < heights(".rule")[0] < min(heights(".dot"))
    expect(tab.fact("Engine build")).to_contain_text("aaaaaaa")


@long
def test_the_queue_is_paused_and_cancelled_from_the_page_which_outlives_its_daemon(bench, tab):
    tab.expected_error = "422|404|net::ERR_"
    slow, _, _ = bench.model("slow", hang_on="Add"), bench.model("urgent"), bench.edition()
    slow.hang()
    service = bench.serve()
    page = tab.open(service, "")
    waiting = tab.card("Queue").locator("li strong")
    tab.press("Pause queue")
    expect(tab.card("Queue")).to_contain_text("Paused.")
    service.enqueue(bench.model("unwanted"))
    service.enqueue(slow)
    page.get_by_label("Edition", exact=True).fill("e")
    for model, answer in {"absent.gguf": "absent.gguf", "slow.gguf": "Job 2 is this pass already"}.items():
        page.get_by_label("Model", exact=True).fill(model)
        tab.press("Enqueue")
        expect(page.locator("output")).to_contain_text(answer)

    # A job that jumps the queue between press and release must neither swallow the click nor receive it.
    page.get_by_role("button", name="Cancel job 1").hover()
    page.mouse.down()
    page.evaluate("""() => {
        const parse = JSON.parse;
        JSON.parse = (text) => ((window.arrived ||= text.includes("urgent")), parse(text));
    }""")
    service.enqueue("urgent.gguf", priority=5)
    wait_for(lambda: page.evaluate("window.arrived"))
    page.mouse.up()
    expect(waiting).to_have_text(["urgent", "slow"])
    assert service.job(1)["state"] == "cancelled"

    service.stop()
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    again = bench.spawn("serve", "--port", service.root.rpartition(":")[2], "--json", command=(LABBENCH,))
    service = Service(again, service.log)
    expect(page.locator("#connection")).to_be_empty()
    tab.press("Resume queue")
    tab.card("Running now").get_by_role("button", name="Cancel job 2").click()
    expect(tab.card("Recently ended").locator(".badge")).to_have_text(["–cancelled", "✓done", "–cancelled"])


@long
def test_no_view_is_wider_than_a_phone(morning, tab):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    views = {
        "": "Recently ended",
        "results?edition=e": "The decision",
        "cases?edition=e": "Cases by model",
        "case?run=official-3&id=sums/c2": "Verdict",
        "run?run=official-2": "Context search",
        "new": "1. Your cases",
        "trends": "nightly: sums",
        "schedules": "Add a schedule",
    }
    for route, card in views.items():
        tab.open(morning, route)
        expect(tab.card(card)).to_be_visible()
        tab.assert_fits_a_phone(route)


@long
def test_the_api_reference_renders_offline(morning, tab):
    page = tab.visit(morning, "/docs")
    expect(page.get_by_text("/api/v1/jobs", exact=True).first).to_be_visible()
