"""From a spreadsheet to results in real Chromium, without a terminal."""

import json
import tomllib
import zipfile

from playwright.sync_api import expect

from tests.api.files import drafter, frozen, sums
from tests.support.endpoint import adds
from tests.support.optional import long
from tests.web.bringing_in import drop
from tests.web.test_decisions import saved

pytestmark = long


def test_drafts_are_confirmed_and_then_used(bench, endpoint, tab):
    endpoint.script = drafter
    models = [bench.register(name, endpoint) for name in "ab"]
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", b"id,prompt\n" + b"".join(b"c%d,Add %d and 100.\n" % (n, n) for n in (1, 2, 3)))
    for model in models:
        page.get_by_label(model, exact=True).check()
    page.get_by_label("Fields to ask for").fill("sum")
    tab.press("Draft the answers")
    listed = page.get_by_role("navigation", name="Cases").get_by_role("link")
    expect(listed).to_have_text(["c2?disputed", "c1to check", "c3to check"])
    expect(tab.rows("What each model gave").locator("td")).to_have_text(["102", "0"])
    answer = page.get_by_label("sum", exact=True)
    answer.fill("102")
    answer.press("Enter")
    expect(answer).to_have_value("101")
    answer.fill("7")
    answer.press("Enter")
    expect(answer).to_have_value("103")
    expect(tab.card("2 of 3 cases confirmed")).to_be_visible()
    tab.press("Use the confirmed rows")
    expect(tab.fact("Expected sum")).to_have_text(["102", "7"])


@long
def test_a_draft_shows_that_someone_else_has_confirmed_the_open_case(bench, endpoint, tab):
    endpoint.script = drafter
    table = bench.write("sums.csv", "id,prompt\nc1,Add 1 and 100.\nc2,Add 2 and 100.\n")
    options = "--base-url", endpoint.url, "--family", table, "--fields", "sum", "--out", "d.csv"
    name, service = bench.json("draft", "a", *options)["draft"], bench.serve()
    page = tab.open(service, f"draft?name={name}")
    answer = page.get_by_label("sum", exact=True)
    tab.expected_error = "409"
    answer.fill("8")
    service.post(f"/drafts/{name}/confirmations", json={"id": "c1", "values": {"sum": "7"}})
    answer.press("Enter")
    expect(page.get_by_text("someone else has confirmed this case (sum: 7)")).to_be_visible()
    assert service.get(f"/drafts/{name}/case?id=c1").json()["values"] == {"sum": "7"}
    answer.press("Enter")
    expect(answer).to_have_value("102")
    assert service.get(f"/drafts/{name}/case?id=c1").json()["values"] == {"sum": "8"}


def test_a_tuning_leads_to_a_run_its_month_its_capacity_and_its_recipe(bench, endpoint, tab):
    endpoint.script = lambda request: adds(request) if "Take care" in json.dumps(request) else '{"sum": 0}'
    bench.register("remote", endpoint)
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(30), practice="0.5")
    page = tab.open(service, f"tune?edition={edition}")
    page.get_by_label("A system prompt to try").fill("Take care.")
    tab.press("Queue the tuning")
    assert tomllib.loads(saved(tab, "Settings file").path().read_text())["system_prompt"] == "Take care."
    tab.press("Run the best settings")
    expect(page.locator("#notice")).to_contain_text("as job")
    tab.follow(f"Edition {edition}")
    tab.unfold("Scores and advice")
    expect(tab.rows("Scores")).to_contain_text(["✓meets100.080"])

    month = {"Items a month": 600, "Minutes to do one": 5, "Minutes to check one": 1, "An hour's cost": 30}
    for label, value in month.items():
        page.get_by_label(label).fill(str(value))
    tab.unfold("What a month costs", "Download the sheet")
    expect(tab.card("What a month costs")).to_contain_text("1,500")
    assert "600 items a month" in saved(tab, "Download the sheet as Markdown").path().read_text()

    tab.rows("Scores").get_by_role("link").first.click()
    recipe = zipfile.ZipFile(saved(tab, "Recipe for sums").path())
    assert any(b"Take care." in recipe.read(name) for name in recipe.namelist())
    page.get_by_label("Users at once").fill("1, 2")
    tab.press("Queue the capacity probe")
    expect(tab.card("Probes").get_by_role("link")).to_have_count(2)
    tab.follow("probe-2")
    expect(tab.rows("Capacity").locator("th")).to_have_text(["1", "2"])
