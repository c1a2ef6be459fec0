"""From runs to decisions in real Chromium: the sheet, follow-ups, amendments, and results as files."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from labbench.base.text import amount_text
from tests.support.endpoint import adds, prompt_of, says
from tests.support.optional import long
from tests.web.test_dashboard import HOSTILE


def careless(request):
    """Fences c1, and loses c2 to content and c3 to format."""
    said = {"Add 1 ": f"```json\n{adds(request)}\n```", "Add 2 ": '{"sum": 0}', "Add 3 ": "I would rather not."}
    return next((reply for asked, reply in said.items() if asked in prompt_of(request)), says(adds(request)))


def careful(request):
    return json.dumps({"sum": int(re.search(r"Add (\d+)", str(request["messages"]))[1]) + 100})


def run(bench, endpoint, script, model, edition="e"):
    endpoint.script = script
    named = [model] if str(model).endswith(".toml") else [model, "--base-url", endpoint.url]
    bench.run("run", *named, "--edition", edition, status=0)


def saved(tab, button):
    with tab.page.expect_download() as waiting:
        tab.press(button)
    return waiting.value


@pytest.fixture(scope="module")
def decided(shared):
    """A lab for tests that leave it as it is. official-1 and official-3 share weights, and have follow-ups."""
    bench, endpoint = shared
    bench.set(currency="USD")
    # A case that both families had would double the looks.
    own = {"id": "c1", "prompt": "Add 50 and 100.", "expected": {"sum": 150}}
    families = [bench.sums(20, delegate_at=80), bench.family("twice", [own], repetitions=2)]
    bench.run("edition", "freeze", "e", "--family", *families, status=0)
    prices = {"input_price_per_million": 2, "output_price_per_million": 10}
    run(bench, endpoint, careless, "small")
    run(bench, endpoint, adds, bench.toml("paid.toml", served_name="paid", base_url=endpoint.url, **prices))
    run(
        bench,
        endpoint,
        adds,
        bench.toml("warm.toml", served_name="small", base_url=endpoint.url, temperature=1),
    )
    endpoint.script = careful
    bench.run("diagnose", "official-1", "--set", "retries=2", status=0)
    bench.run("probe", "format", "official-1", status=0)
    service = bench.serve()
    bench.leave()
    return service


@pytest.fixture
def small(bench, endpoint):
    """A daemon whose official-1 lost two of four cases, and whose model now gets them right."""
    run(bench, endpoint, careless, "small", bench.edition(4))
    endpoint.script = careful
    return bench.serve()


@long
def test_figures_are_rounded_as_in_the_daemons_views(decided, tab):
    amounts = [0, 0.00001234, 0.5, 12.345, 1234.6, 1.005, 1.125, 0.2935, 1234.5]
    script = 'async (amounts) => amounts.map((await import("/static/lib/format.js")).significant)'
    assert tab.open(decided, "").evaluate(script, amounts) == list(map(amount_text, amounts))


@long
def test_a_diagnostic_and_a_probe_are_labelled_and_lead_to_their_cases(decided, tab):
    page = tab.open(decided, "run?run=official-3")
    expect(tab.card("Diagnostics")).to_have_count(0)
    tab.open(decided, "run?run=official-1")
    tab.follow("diagnostic-1")
    expect(page.locator(".callout")).to_contain_text("This is a diagnostic, and counts in no official result.")
    expect(page.get_by_role("table", name="Scores")).to_have_count(0)
    expect(tab.rows("Retries").first.locator("td")).to_contain_text(["correct", "2"])
    tab.fact("Corrected").get_by_role("link", name="sums/c2").click()
    expect(page.locator(".attempt")).to_have_text(["Attempt 1: the official reply", "Attempt 2: retry 1"])
    expect(page.locator(".callout")).to_contain_text("counts in no official result")

    tab.open(decided, "run?run=probe-1")
    finding = decided.get("/runs/probe-1").json()["probe"]["families"][0]["finding"]
    expect(tab.card("probe-1: format")).to_contain_text(finding)
    expect(tab.rows("Variants").locator("th")).to_have_text(["as-asked", "reminded", "constrained"])
    tab.follow("sums:reminded/c3")
    expect(page.locator(".callout")).to_contain_text("This is a probe")
    tab.follow("See the official reply")
    expect(page.get_by_role("group", name="Raw reply").locator("pre")).to_have_text("I would rather not.")
    expect(page.locator(".attempt")).to_have_count(0)


@long
def test_follow_ups_are_queued_from_the_sheet_and_the_run_and_leave_the_latest_results(bench, endpoint, tab):
    tab.expected_error = "422"
    run(bench, endpoint, lambda _: says('{"su', "length"), "small", bench.edition(4))
    run(bench, endpoint, adds, "newer", bench.edition(1, "other"))
    endpoint.script = careful
    service = bench.serve()
    service.post("/queue/pause")
    page = tab.open(service, "results?edition=e")
    suggested = service.get("/editions/e/results").json()["results"][0]["next_diagnostic"]
    tab.unfold("Where the lost cases went")
    tab.press("Try an output budget")
    expect(page.locator("#notice")).to_contain_text("Queued job 3")

    tab.open(service, "run?run=official-1")
    for change, answer in {"temprature=1": "There is no variable", "temperature=0.7": "Queued job 4"}.items():
        page.get_by_label("Change").fill(change)
        tab.card("Diagnose").get_by_role("button").click()
        expect(tab.card("Diagnose").locator("output")).to_contain_text(answer)
    expect(page.get_by_label("First wording")).to_be_hidden()
    page.get_by_label("Wording:").check()
    page.get_by_label("First wording").fill("and 100")
    page.get_by_label("Second wording").fill(HOSTILE)
    tab.press("Queue the probe")
    expect(page.locator("output", has_text="Queued job 5")).to_be_visible()

    tab.open(service, "")
    purposes = [f"Diagnostic of official-1: {each}" for each in (suggested, "temperature=0.7")]
    expect(tab.card("Queue").locator(".purpose")).to_have_text([*purposes, "Wording probe of official-1"])
    tab.press("Resume queue")
    expect(tab.card("Recently ended").locator(".badge")).to_have_text(["✓done"] * 5)
    page.reload()
    expect(tab.card("Latest results: edition other")).to_contain_text("newer")
    tab.open(service, "run?run=probe-1")
    assert tab.fact("Second").text_content() == HOSTILE.replace("\u202e", "\\u202e")

    for number in range(20):
        last = service.post("/diagnostics", json={"run": "official-1", "set": {"max_output_tokens": 100 + number}})
    service.wait(last.json()["id"])
    tab.open(service, "")
    expect(tab.card("Recently ended").get_by_role("link", name="official-2")).to_have_count(0)
    expect(tab.card("Latest results: edition other")).to_contain_text("newer")


@long
def test_a_run_is_voided_with_a_reason(small, tab):
    page = tab.open(small, "run?run=official-1")
    page.get_by_text("Void this run").click()
    page.get_by_label("Reason for voiding").fill("The fan was off.")
    tab.press("Void official-1")
    expect(page.locator(".callout")).to_have_text("This run is void and does not count. The fan was off.")
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    assert small.get("/editions/e/results").json()["results"] == []


@long
def test_results_are_published_and_exported_and_a_changed_publication_says_so(small, bench, tab):
    page = tab.open(small, "results?edition=e")
    tab.unfold("Publish or export")
    tab.card("Publish").get_by_label("Leave out").check()
    tab.press("Publish")
    listed = page.get_by_role("list", name="Publications")
    expect(listed.locator(".badge")).to_have_text(["✓verifies"])
    (folder,) = (bench.home / "publications").iterdir()
    published = zipfile.ZipFile(saved(tab, "Download the publication").path())
    assert json.loads(published.read(f"{folder.name}/result.json"))["provenance"] is None
    exported = zipfile.ZipFile(saved(tab, "Export").path())
    name = json.loads((bench.home / "exports/latest_results.json").read_text())["id"]
    assert b"I would rather not." in exported.read(f"{name}/e/official-replies.jsonl")

    (folder / "index.html").write_text("changed")
    page.reload()
    expect(listed).to_contain_text(re.compile("does not verify.*index.html has changed"))
    expect(listed.get_by_role("button")).to_have_count(0)


@long
def test_no_page_of_decisions_is_wider_than_a_phone(decided, tab):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    views = {
        "results?edition=e": "The decision",
        "compare?edition=e&run=official-1&other=official-2": "From small",
        "run?run=official-1": "Diagnose",
        "run?run=diagnostic-1": "From small",
        "run?run=probe-1": "probe-1: format",
        "case?run=diagnostic-1&id=sums/c2": "Verdict",
    }
    for route, card in views.items():
        tab.open(decided, route)
        expect(tab.card(card)).to_be_visible()
        tab.assert_fits_a_phone(route)
