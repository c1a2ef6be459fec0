"""Stepping through thousands of cases, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.bench import wait_for
from tests.support.endpoint import adds
from tests.support.optional import long
from tests.web.test_cases import run

pytestmark = long

CASES = 2000
COUNT_ADDRESSES = "() => { window.addresses = 0; addEventListener('hashchange', () => (window.addresses += 1)); }"
# The keys come in bursts, as they do when a busy page has let them pile up.
HOLD = """(last) => {
    const held = { key: "j", repeat: true, bubbles: true };
    const send = (type) => document.body.dispatchEvent(new KeyboardEvent(type, held));
    for (let keys = 0; keys < 50; keys += 1) send("keydown");
    const hasArrived = document.querySelector(".listed [aria-current] span")?.textContent === last;
    if (hasArrived) send("keyup");
    return hasArrived;
}"""


@pytest.fixture(scope="module")
def thousands(shared):
    """Its official-1 loses every even case."""
    bench, endpoint = shared
    run(bench, endpoint, lambda ask: adds(ask) if adds(ask)[-2] in "13579" else "{}", "m", bench.edition(CASES))
    service = bench.serve()
    bench.leave()
    return service


def title(tab):
    return tab.page.get_by_role("heading", level=1)


def listed(tab):
    return tab.page.get_by_role("navigation", name="Cases").get_by_role("link")


def test_buttons_and_keys_step_through_the_filtered_cases(thousands, tab):
    page = tab.open(thousands, "case?run=official-1&only=wrong")
    expect(title(tab)).to_have_text("Case c2")
    tab.press("Next")
    for key, case in (("j", "c6"), ("ArrowRight", "c8"), ("k", "c6"), ("ArrowLeft", "c4")):
        page.keyboard.press(key)
        expect(title(tab)).to_have_text(f"Case {case}")
    tab.press("Previous")
    expect(title(tab)).to_have_text("Case c2")


def test_a_step_leaves_the_page_scrolled_as_it_was(thousands, tab):
    tab.page.set_viewport_size({"width": 1280, "height": 450})
    page = tab.open(thousands, "case?run=official-1&id=c1")
    expect(tab.card("Verdict")).to_be_visible()
    page.evaluate("scrollTo(0, 150)")
    page.keyboard.press("j")
    expect(title(tab)).to_have_text("Case c2")
    assert page.evaluate("scrollY") == 150


@pytest.mark.parametrize("clicked", ["Raw reply", "Prompt (user)", "Expected and given"])
def test_j_still_steps_after_a_click_in_the_case(thousands, tab, clicked):
    page = tab.open(thousands, "case?run=official-1&id=c1")
    page.get_by_role("group", name=clicked).locator("pre, td").first.click()
    page.keyboard.press("j")
    expect(title(tab)).to_have_text("Case c2")


def test_j_is_a_letter_in_a_field(thousands, tab):
    page = tab.open(thousands, "case?run=official-1&id=c1")
    page.get_by_text("Correct the answer key").click()
    page.get_by_label("Reason for the amendment").press("j")
    expect(page.get_by_label("Reason for the amendment")).to_have_value("j")
    assert page.url.endswith("id=c1")


def test_no_quick_key_is_lost(thousands, tab):
    page = tab.open(thousands, "case?run=official-1&id=c1")
    expect(listed(tab).first).to_be_visible()
    page.keyboard.type("j" * 30)
    expect(title(tab)).to_have_text("Case c31")


def test_a_held_key_reaches_the_last_case_and_opens_few_on_the_way(thousands, tab):
    page = tab.open(thousands, "case?run=official-1&id=c1")
    page.evaluate(COUNT_ADDRESSES)
    wait_for(lambda: page.evaluate(HOLD, f"c{CASES}"))
    expect(title(tab)).to_have_text(f"Case c{CASES}")
    assert page.evaluate("window.addresses") < CASES / 3
    assert listed(tab).count() <= 200


def test_a_link_to_a_late_case_finds_its_place(thousands, tab):
    page = tab.open(thousands, "case?run=official-1&id=c1900")
    expect(page.get_by_role("navigation", name="Cases")).to_contain_text("1,900 of 2,000")
    expect(listed(tab).filter(has_text="c1900")).to_be_in_viewport()
    tab.press("Show earlier")
    expect(listed(tab).first).to_contain_text("c1700")


def test_the_list_grows_for_a_reader_who_scrolls_it(thousands, tab):
    tab.open(thousands, "case?run=official-1&id=c1")
    for shown in (100, 200, 300):
        listed(tab).nth(shown - 1).scroll_into_view_if_needed()
    expect(listed(tab).nth(399)).to_contain_text("c400")
