"""Trying a few cases of an upload, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.api.files import sums
from tests.support.bench import wait_for
from tests.support.optional import long
from tests.web.bringing_in import drop, unfold

pytestmark = long


@pytest.fixture
def page(bench, endpoint, tab):
    bench.register("remote", endpoint)
    tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(4))
    unfold(tab, "Try a few cases first")
    tab.page.get_by_label("Model to try").fill("remote")
    return tab.page


def test_a_try_asks_with_the_instructions_on_the_screen(page, endpoint, tab):
    page.get_by_label("Instructions").fill("Add them up.")
    tab.press("Try three cases")
    expect(page.get_by_role("list", name="Tried cases").locator(".badge")).to_have_text(["✓correct"] * 3)
    assert all("Add them up." in str(request["messages"]) for request in endpoint.requests)


def test_tried_cases_stay_when_the_daemon_no_longer_has_their_task(page, tab):
    tried = page.get_by_role("list", name="Tried cases").locator(".badge")
    with page.expect_response("**/tries") as started:
        tab.press("Try three cases")
    expect(tried).to_have_count(3)
    page.route(f"**/tasks/{started.value.json()['task']}*", lambda route: route.fulfill(status=404, json={}))
    page.reload()
    expect(tried).to_have_count(3)


def test_a_hanging_try_is_there_after_a_reload_and_is_cancelled(page, endpoint, tab):
    endpoint.script = lambda _: endpoint.closing.wait() and ""
    tab.press("Try three cases")
    wait_for(lambda: endpoint.requests)
    page.reload()
    card = page.get_by_role("group", name="Try a few cases first")
    card.get_by_role("button", name="Cancel").click()
    expect(card).to_contain_text("It was cancelled.")


def test_the_overview_lists_a_try_and_cancels_it(page, endpoint, tab):
    endpoint.script = lambda _: endpoint.closing.wait() and ""
    tab.press("Try three cases")
    wait_for(lambda: endpoint.requests)
    tab.switch_to("Overview")
    expect(tab.card("Running now")).to_contain_text("A try is under way")
    tab.press("Cancel the try of remote")
    expect(tab.card("Tries under way")).to_have_count(0)
