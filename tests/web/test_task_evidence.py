"""The sheet's tables, as a task's page unfolds them in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from db import runs
from labbench.base.text import amount_text
from tests.support.endpoint import adds, prompt_of, says
from tests.support.optional import long

pytestmark = long


def careless(request):
    """Fences c1, and loses c2 to content and c3 to format."""
    said = {"Add 1 ": f"```json\n{adds(request)}\n```", "Add 2 ": '{"sum": 0}', "Add 3 ": "I would rather not."}
    return next((reply for asked, reply in said.items() if asked in prompt_of(request)), says(adds(request)))


@pytest.fixture(scope="module")
def measured(shared):
    """A lab for tests that leave it as it is.

    In edition e, official-1 and official-3 share weights. In local, one model ran twice, and official-7 is void.
    """
    bench, endpoint = shared
    bench.set(currency="USD", machine="office")
    # A case that both families had would double the looks.
    own = {"id": "c1", "prompt": "Add 50 and 100.", "expected": {"sum": 150}}
    families = [bench.sums(20, delegate_at=80), bench.family("twice", [own], repetitions=2)]
    bench.run("edition", "freeze", "e", "--family", *families, status=0)
    endpoint.script = careless
    bench.run("run", "small", "--base-url", endpoint.url, "--edition", "e", status=0)
    endpoint.script = adds
    prices = {"input_price_per_million": 2, "output_price_per_million": 10}
    paid = bench.toml("paid.toml", served_name="paid", base_url=endpoint.url, **prices)
    warm = bench.toml("warm.toml", served_name="small", base_url=endpoint.url, temperature=1)
    for model in (paid, warm):
        bench.run("run", model, "--edition", "e", status=0)
    bench.run("diagnose", "official-1", "--set", "retries=2", status=0)
    bench.run("probe", "format", "official-1", status=0)

    cases = [{"id": f"c{n}", "prompt": f"Add {n} and 100.", "expected": {"sum": n + 100}} for n in (31, 32, 33)]
    bench.run("edition", "freeze", "local", "--family", bench.family("few", cases), status=0)
    local = bench.model("local", wrong_every=133)
    bench.run("run", local, "--edition", "local")
    bench.run("run", local, "--edition", "local", "--memory-limit", "900MiB")
    endpoint.script = lambda request: says("No.", reasoning="Hm.") if "Add 32 " in prompt_of(request) else adds(request)
    for model in ("unruly", "nightly"):
        bench.run("run", model, "--base-url", endpoint.url, "--edition", "local")
    with bench.lab().db.write() as connection:
        runs.void(connection, runs.named(connection, "official-7"), "The fan was off.")
    service = bench.serve()
    bench.leave()
    return service


def test_the_advice_comes_with_its_doubts(measured, tab):
    tab.open(measured, "results?edition=e")
    tab.unfold("Scores and advice")
    advice, first = tab.card("What to do"), measured.get("/editions/e/results").json()["results"][0]
    expect(advice.locator("thead th")).to_have_text(["Family", "smallsame weights", "warmsame weights", "paid"])
    expect(advice.locator("td .badge")).to_have_text(["?review", "✓delegate", "✓delegate"])
    expect(tab.rows("Advice").first).to_contain_text("10% wrong †")
    expect(tab.rows("Scores").first).to_contain_text("69.8 to 97.3")
    expect(tab.card("Scores")).to_contain_text(f"about {first['cases_to_settle']} cases would settle it")


def test_a_repeated_family_has_no_interval(measured, tab):
    tab.open(measured, "results?edition=e&family=twice")
    tab.unfold("Scores and advice")
    expect(tab.fact("Recommended model")).to_contain_text("No interval, since its cases are repeated")
    expect(tab.rows("Advice").locator("th")).to_have_text(["twice1 case, repeated 2 times"])
    expect(tab.card("What to do").locator("td .badge")).to_have_text(["?review"] * 3)
    expect(tab.card("Scores")).to_contain_text("no interval is valid, since its cases are repeated")


def test_losses_and_costs_are_given_for_each_model(measured, tab):
    tab.open(measured, "results?edition=e")
    tab.unfold("Where the lost cases went", "Time, energy and memory")
    seconds = amount_text(measured.get("/editions/e/results").json()["results"][0]["seconds_per_correct"])
    expect(tab.rows("Losses").first.locator("td")).to_contain_text(["1 content, 1 format", "85.01 rescued"])
    expect(tab.rows("Costs").first.locator("td")).to_have_text(["sums", seconds, "-", "-", "-"])
    expect(tab.rows("Costs").nth(2)).to_contain_text("0.0000900paid for tokens")


def test_follow_ups_share_no_table_with_the_results(measured, tab):
    page = tab.open(measured, "results?edition=e")
    tab.unfold(*page.locator(".entry > summary > :first-child").all_inner_texts())
    expect(tab.card("Diagnostics")).to_contain_text("no detectable difference: 2 corrected and 0 broken, of 21")
    expect(tab.card("Probes")).to_contain_text("probe-1")
    assert not re.search(r"(diagnostic|probe)-\d", " ".join(page.locator("table").all_inner_texts()))


def test_each_score_is_rounded_down_and_stands_with_what_qualifies_it(measured, tab):
    tab.open(measured, "results?edition=local")
    tab.unfold("Scores and advice", "Time, energy and memory", "Void runs")
    rows = tab.rows("Scores")
    expect(rows.locator("th")).to_have_text(["local on office (CPU)", "local on office (CPU, 900 MiB limit)", "unruly"])
    expect(rows.first.locator("td")).to_contain_text(["few", "✕does not meet", "66.6", "80", "2 correct, 1 incorrect"])
    expect(rows.nth(2)).to_contain_text("1 no delivery")
    expect(tab.fact("Best model tried")).to_contain_text("Scored 66.6, and needs 80")
    expect(tab.card("Void runs")).to_contain_text("official-7 (nightly) is void. The fan was off.")
    # An endpoint reports no speed or memory.
    expect(tab.rows("Resources").nth(2).locator("td")).to_contain_text(["few", "-", "-", "-", "unbudgeted reasoning"])
    expect(tab.rows("Resources").first).to_contain_text("200.0")


def test_the_sheet_is_downloaded_in_each_form(measured, tab):
    page = tab.open(measured, "results?edition=e")
    tab.unfold("Download the sheet")
    for form, name in {"html": "HTML", "md": "Markdown", "csv": "CSV"}.items():
        with page.expect_download() as waiting:
            tab.press(f"Download the sheet as {name}")
        assert waiting.value.suggested_filename == f"e-sheet.{form}"
        assert waiting.value.path().read_bytes() == measured.get(f"/editions/e/sheet?format={form}").content
