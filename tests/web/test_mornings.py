"""Understanding a score, correcting a key, and the morning's chores, in real Chromium."""

import re

from playwright.sync_api import expect

from tests.support.bench import TOKEN
from tests.support.endpoint import adds, refuses
from tests.support.optional import long

pytestmark = long


def test_the_queue_is_reordered_and_a_failed_job_waits_for_a_person(bench, endpoint, tab):
    endpoint.script = lambda _: refuses(401)
    bench.edition(1)
    models = [bench.register(name, endpoint) for name in "abcd"]
    service = bench.serve()
    service.post("/queue/pause")
    *_, last = map(service.enqueue, models)
    page = tab.open(service, "")
    waiting = tab.card("Queue").locator("li strong")
    for button, order in {"Put job 3 first": "cabd", "Put job 1 last": "cbda"}.items():
        tab.press(button)
        expect(waiting).to_have_text(list(order))

    # The second click of a slow double click finds the next job's button under the pointer.
    page.get_by_role("button", name="Cancel job 2").click()
    expect(waiting).to_have_text(list("cda"))
    expect(tab.card("The last 24 hours")).to_contain_text("1 cancelled")
    page.get_by_role("button", name=f"Cancel job {last}").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    tab.press("Resume queue")
    expect(tab.rows("Needs a person").locator("th")).to_contain_text(["d on e", "c on e", "a on e"])
    expect(tab.card("The last 24 hours")).to_contain_text("4 jobs ended: 3 faulted, 1 cancelled.")

    endpoint.script = adds
    tab.press("Dismiss job 3")
    tab.press("Retry job 1")
    expect(tab.rows("Overnight")).to_have_text([re.compile("^asumse100.0")])
    expect(tab.rows("Needs a person")).to_have_text([re.compile("^d on e.*HTTP 401")])


def test_an_old_link_signs_nobody_out_and_signing_out_reaches_every_tab(bench, tab):
    tab.expected_error = "401"
    service = bench.serve()
    page, other = tab.open(service, ""), tab.context.new_page()
    other.goto(f"{service.root}/#token=an-old-one")
    expect(other.get_by_role("region", name="Queue", exact=True)).to_be_visible()
    assert other.evaluate("localStorage.getItem('labbench-token')") == TOKEN
    other.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_pausing_the_dashboards_own_machine_leaves_the_others_their_buttons(fleet, bench, tab):
    service = bench.serve()
    fleet.start("other")
    page = tab.open(service, "")
    tab.press("Pause desk")
    expect(tab.card("Machines").get_by_role("button")).to_have_text(["Resume", "Pause"])
    expect(page.locator(".activity")).to_have_text("Idle")
    tab.press("Pause queue")
    expect(page.locator(".activity")).to_have_text("Paused")
    expect(tab.card("Machines").get_by_role("button")).to_have_count(0)
