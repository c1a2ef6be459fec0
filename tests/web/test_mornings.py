"""Understanding a score, correcting a key, and the morning's chores, in real Chromium."""

import json
import re

from playwright.sync_api import expect

from tests.support.bench import TOKEN
from tests.support.endpoint import adds, prompt_of, refuses
from tests.support.optional import long
from tests.web.test_decisions import careless, run, saved

pytestmark = long


def test_a_weak_field_leads_through_its_wrong_cases_and_a_near_miss_is_accepted(bench, endpoint, tab):
    def reply(request):
        number = int(re.search(r"\d+", prompt_of(request))[0])
        return json.dumps({"total": number if number % 2 else 0, "supplier": "Acme Ltd" if number == 5 else "Acme"})

    cases = [
        {"id": f"c{n}", "prompt": f"Invoice {n}." + "\nA line." * 40, "expected": {"total": n, "supplier": "Acme"}}
        for n in range(1, 41)
    ]
    bench.run("edition", "freeze", "e", "--family", bench.family("invoices", cases), status=0)
    run(bench, endpoint, reply, "small")
    page = tab.open(bench.serve(), "results?edition=e")
    title, listed = (
        page.get_by_role("heading", level=1),
        page.get_by_role("navigation", name="Cases").get_by_role("link"),
    )
    tab.rows("Slices").filter(has_text="weak").get_by_role("link", name="total").click()
    expect(listed).to_have_text([f"c{n}✕incorrect" for n in range(2, 41, 2)])
    expect(tab.rows("Expected and given")).to_have_text(["total20✕incorrect", "supplierAcmeAcme✓correct"])
    tab.press("Next")
    expect(title).to_have_text("Case c4")
    page.evaluate("scrollTo(0, 150)")
    for key, case in (("j", "c6"), ("ArrowRight", "c8"), ("k", "c6")):
        page.keyboard.press(key)
        expect(title).to_have_text(f"Case {case}")
    assert page.evaluate("scrollY") == 150
    tab.press("Previous")
    expect(title).to_have_text("Case c4")
    expect(listed).to_have_count(20)

    tab.follow("Drop this filter")
    expect(listed).to_have_count(21)
    tab.follow("Near misses")
    expect(listed).to_have_text(["c5≈near miss"])
    tab.press("Accept this answer")
    expect(page.locator("main")).to_contain_text("None passes these filters")
    tab.follow("Edition e")
    expect(tab.rows("Scores")).to_contain_text(["20 correct"])
    expect(tab.rows("Amendment 1")).to_have_text(["c5supplierAcmeAcme or Acme Ltd"])


def test_a_stale_preview_does_not_undo_another_persons_correction(bench, endpoint, tab):
    tab.expected_error = "409"
    run(bench, endpoint, careless, "small", bench.edition(4))
    service = bench.serve()
    page = tab.open(service, "case?run=official-1&id=c2")
    page.get_by_text("Correct the answer key").click()
    page.get_by_label("sum", exact=True).fill("5")
    page.get_by_label("Reason for the amendment").fill("Ours.")
    tab.press("Preview")
    expect(tab.rows("Changes to the key").locator("td")).to_have_text(["sum", "102", "5"])
    service.post("/editions/e/amendments", json={"values": {"c2": {"sum": "0"}}, "reason": "Theirs."})
    tab.press("Apply amendment 1")
    expect(page.locator("#notice")).to_contain_text("nothing was stored")
    tab.press("Preview")
    expect(tab.rows("Changes to the key").locator("td")).to_have_text(["sum", "0", "5"])
    tab.follow("Edition e")
    expect(tab.card("Amendments").locator("li")).to_have_text([re.compile("Theirs.*c2sum1020$")])
    assert saved(tab, "Download the table of sums").suggested_filename == "sums.xlsx"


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
