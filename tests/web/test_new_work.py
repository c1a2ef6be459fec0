"""From a spreadsheet to results in real Chromium, without a terminal."""

import json
import tomllib
import zipfile

from playwright.sync_api import expect

from tests.api.files import frozen, sums
from tests.support.endpoint import adds
from tests.support.optional import long
from tests.web.test_decisions import saved

pytestmark = long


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
