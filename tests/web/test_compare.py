"""Compare, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.optional import long
from tests.support.tickets import result_on, routes, ticket, ticket_in, tickets

pytestmark = long

MARKUP = '<img src="/hacked" onerror="window.hacked = 1">'
CLOSE = "compare?edition=tickets-1&run=official-1&other=official-2"


@pytest.fixture(scope="module")
def rivals(shared):
    """small loses t1 and t2, large loses t3, and poor loses twelve. official-4 is void. official-5 is renumbered."""
    bench, endpoint = shared
    scripts = {
        "small": routes(lambda request: ticket_in(request) not in (1, 2)),
        "large": lambda request: MARKUP if ticket_in(request) == 3 else routes()(request),
        "poor": routes(lambda request: ticket_in(request) >= 12),
        "spoilt": routes(),
    }
    for model, endpoint.script in scripts.items():
        result_on(bench, endpoint, tickets(bench, 30), model=model)
    bench.run("void", "official-4", "--reason", "Wrong server.", status=0)
    renumbered = [ticket(number, id=f"row{number}") for number in range(32)]
    result_on(bench, endpoint, bench.family("tickets", renumbered, instructions="Route it."), model="small")
    service = bench.serve()
    bench.leave()
    return service


def reply_of(tab, name):
    return tab.card(f"Reply of {name}$").get_by_role("group", name="Raw reply").locator("pre")


def listed(tab):
    return tab.page.get_by_role("navigation", name="Cases", exact=True).get_by_role("link")


def test_the_two_that_are_picked_are_compared(rivals, tab):
    page = tab.open(rivals, "compare?edition=tickets-1")
    page.get_by_label("To", exact=True).select_option("official-3")
    tab.press("Compare")
    expect(tab.card("From small to poor").locator("h3")).to_have_text("small is detectably better than poor")


def test_no_detectable_difference_is_not_called_equal(rivals, tab):
    tab.open(rivals, CLOSE)
    answer = tab.card("From small to large")
    expect(answer.locator("h3")).to_have_text("These cases do not show which is better")
    expect(answer).to_contain_text(re.compile("not make them equally good.*up to 17 more right, or up to 11 fewer"))
    expect(tab.rows("Scores and advice").locator("td")).to_contain_text(["93.3", "96.6"])


def test_the_cases_that_differ_are_stepped_through_with_both_replies(rivals, tab):
    page = tab.open(rivals, CLOSE)
    expect(listed(tab)).to_have_text(["t3broken", "t1corrected", "t2corrected"])
    reply_of(tab, "small").click()
    page.keyboard.press("j")
    expect(tab.card("Case t1")).to_contain_text("Ticket 1:")
    expect(reply_of(tab, "small")).to_have_text("compromised_card")
    expect(reply_of(tab, "large")).to_have_text("change_pin")
    assert reply_of(tab, "small").bounding_box()["x"] + 300 < reply_of(tab, "large").bounding_box()["x"]


def test_a_reply_is_shown_as_text(rivals, tab):
    tab.open(rivals, CLOSE)
    expect(reply_of(tab, "large")).to_have_text(MARKUP)


def test_the_filter_and_the_open_case_survive_a_reload(rivals, tab):
    page = tab.open(rivals, CLOSE)
    tab.follow("Corrected (2)")
    expect(listed(tab)).to_have_count(2)
    tab.press("Next")
    expect(tab.card("Case t2")).to_be_visible()
    page.reload()
    expect(tab.card("Case t2")).to_be_visible()
    expect(listed(tab)).to_have_count(2)


def test_a_renumbered_case_stands_beside_its_own_earlier_reply(rivals, tab):
    page = tab.open(rivals, "compare?edition=tickets-2&run=official-1&other=official-5")
    expect(page.locator("main")).to_contain_text("two editions, tickets-1 and tickets-2")
    expect(listed(tab)).to_have_text(["row1corrected", "row2corrected"])
    expect(reply_of(tab, "small on tickets-1")).to_have_text("compromised_card")


def test_the_test_and_what_was_spent_are_folded_away(rivals, tab):
    page = tab.open(rivals, CLOSE)
    page.get_by_text("The test, and what each run spent").click()
    expect(page.locator("details")).to_contain_text("no detectable difference: 2 corrected and 1")
    expect(tab.rows("By family").first.locator("td")).to_contain_text(["93.3", "96.6", "30", "2", "1", "1"])
    expect(page.get_by_role("table", name="Spent").locator("thead th")).to_contain_text(
        ["Peak MiB", "Replies that reasoned"]
    )
    expect(tab.rows("Spent").first.locator("td:nth-last-child(-n+2)")).to_have_text(["-", "0"])


def test_a_refusal_keeps_the_form(rivals, tab):
    tab.expected_error = "422"
    page = tab.open(rivals, CLOSE)
    page.get_by_label("To", exact=True).select_option("official-1")
    tab.press("Compare")
    expect(page.get_by_role("alert")).to_contain_text("official-1 twice")
    expect(tab.card("From small")).to_have_count(0)
    expect(tab.card("Compare two models")).to_be_visible()


def test_a_void_run_is_neither_offered_nor_compared(rivals, tab):
    tab.expected_error = "422"
    page = tab.open(rivals, "compare?edition=tickets-1&run=official-1&other=official-4")
    expect(page.get_by_role("alert")).to_have_text("official-4 is void. Wrong server.")
    expect(page.get_by_label("To", exact=True).locator("option")).to_have_text(
        ["small (official-1)", "large (official-2)", "poor (official-3)", "small (tickets-2, official-5)"]
    )


def test_it_fits_a_phone(rivals, tab):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    tab.open(rivals, CLOSE)
    expect(reply_of(tab, "large")).to_be_visible()
    tab.assert_fits_a_phone(CLOSE)
