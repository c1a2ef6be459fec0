"""Trends, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.nights import loses_first, night
from tests.support.optional import long
from tests.support.tickets import result_on, routes, ticket_in, tickets

pytestmark = long


def shouts_one(request):
    return routes()(request).upper() if ticket_in(request) == 7 else routes()(request)


@pytest.fixture(scope="module")
def drifted(shared):
    """It was delegated. The first night rewords t7, the second loses four cases, and the third is void."""
    bench, endpoint = shared
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 60))
    for day, script in enumerate([shouts_one, loses_first(4), routes()], 1):
        night(bench, endpoint, day, script)
    bench.run("void", "official-4", "--reason", "Wrong server.", status=0)
    service = bench.serve()
    bench.leave()
    return service


def replies(tab):
    return tab.card("Reply of").get_by_role("group", name="Raw reply").locator("pre")


def test_a_fall_to_review_is_said_first_and_is_not_green(drifted, tab):
    tab.open(drifted, "trends")
    card = tab.card("m: tickets")
    expect(card.locator(".said.warn")).to_contain_text("The advice has fallen from delegate to review: on 2030-01-02")
    expect(card.locator(".canvas .mark")).to_have_class(["mark dot", "mark triangle", "mark ring", "mark ring"])
    expect(tab.rows("Dated editions").nth(1).locator(".good")).to_have_count(0)


def test_the_fall_leads_to_the_old_replies_beside_the_new(drifted, tab):
    tab.open(drifted, "trends")
    tab.follow("See the old and new replies")
    expect(replies(tab)).to_have_text(["card_arrival", "change_pin"])
    expect(tab.rows("Scores and advice")).to_contain_text("lowered after drift")


def test_the_first_night_leads_to_a_reply_that_was_only_reworded(drifted, tab):
    tab.open(drifted, "trends")
    tab.follow("1")
    expect(replies(tab)).to_have_text(["change_pin", "CHANGE_PIN"])


def test_the_overview_leads_to_the_same_replies(drifted, tab):
    tab.open(drifted, "")
    tab.page.get_by_role("link", name="m on tickets").first.click()
    expect(replies(tab)).to_have_text(["card_arrival", "change_pin"])


def test_a_void_night_is_missed_and_gives_no_advice(drifted, tab):
    tab.open(drifted, "trends")
    expect(tab.rows("Dated editions").first).to_have_text(re.compile("^2030-01-03.missed Its run is void"))


def test_each_night_says_what_changed(drifted, tab):
    def with_a_new_driver(route):
        trends = route.fetch().json()
        trends["series"][0]["points"][1]["changes"] = ["driver: 570 → 580"]
        trends["series"][0]["points"][1]["result"]["generation_tokens_per_second"] = 31.52
        route.fulfill(json=trends)

    tab.page.route("**/dashboard/trends?*", with_a_new_driver)
    tab.open(drifted, "trends")
    second, first = (tab.rows("Dated editions").nth(place).locator("td") for place in (1, 2))
    expect(second).to_have_text([re.compile("^93.3 .review.*0 no delivery"), "5 !drift", "31.5", "driver: 570 → 580"])
    expect(first).to_have_text([re.compile("^100.0 .delegate"), "1since tickets-1", "–", "–"])


def test_the_nights_are_labelled_as_dated_editions(drifted, tab):
    page = tab.open(drifted, "trends")
    expect(page.locator(".callout")).to_contain_text(re.compile("dated editions.*no part of tickets-1's results"))
    tab.follow("2030-01-01")
    expect(page.locator("main")).to_contain_text("Dated edition. It repeats tickets-1")


def test_it_fits_a_phone(drifted, tab):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    tab.open(drifted, "trends")
    expect(tab.card("m: tickets")).to_be_visible()
    tab.assert_fits_a_phone("trends")
