"""A person works through a batch's items and its audit, in real Chromium."""

import json
import re
from dataclasses import dataclass, field
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.support.batches import gated, gated_run
from tests.support.bench import Bench, Service
from tests.support.optional import long
from tests.support.reviews import invoice_batch, invoice_run, ticket_batch
from tests.support.tickets import LABELS, label_of

pytestmark = long

CONFIRM = "Confirm, and go to the next"


@dataclass
class Office:
    """Each test makes a batch of its own, so they share the lab and its daemon."""

    bench: Bench
    invoice_run: str
    service: Service
    numbers: count = field(default_factory=lambda: count(9000, 60))

    def tickets(self, size=3, audit=0):
        """The model's labels are change_pin, compromised_card, exchange_rate and so on."""
        first = next(self.numbers) + 1
        return ticket_batch(self.bench, range(first, first + size), audit)

    def invoices(self, **options):
        first = next(self.numbers)
        return invoice_batch(self.bench, self.invoice_run, [first, first + 1], **options)

    def answers(self, batch):
        items = self.service.get(f"/batches/{batch}/items").json()["items"]
        return {item["item"]: item["values"] for item in items if item["confirmed"]}

    def confirm(self, batch, item, label):
        body = {"item": item, "revision": 0, "values": {"": label}}
        assert self.service.post(f"/batches/{batch}/confirmations", json=body).is_success


@pytest.fixture(scope="module")
def office(shared):
    bench, endpoint = shared
    gated_run(bench, endpoint)
    run = invoice_run(bench, endpoint)
    reads_invoices = endpoint.script
    endpoint.script = lambda request: (gated if "Ticket" in str(request) else reads_invoices)(request)
    return Office(bench, run, bench.serve())


def review(tab, office, batch, status="review"):
    page = tab.open(office.service, f"review?batch={batch}&status={status}")
    at(tab, 1)
    return page


def at(tab, place):
    """Wait until the item has been on the screen for long enough to be confirmed."""
    expect(tab.page.get_by_role("navigation", name="Progress")).to_contain_text(re.compile(rf"Previous{place} of"))
    expect(tab.page.get_by_role("button", name=CONFIRM)).to_be_enabled()


def answer(tab):
    return tab.page.get_by_label("Answer", exact=True)


def typed(tab, text, *keys):
    tab.page.keyboard.type(text)
    for key in keys:
        tab.page.keyboard.press(key)


def test_a_list_is_worked_through_by_keyboard_alone(office, tab):
    batch = office.tickets(2)
    review(tab, office, batch)
    typed(tab, "", "Enter")
    at(tab, 2)
    typed(tab, "lost", "Enter")
    expect(tab.card("Every item that needs a person is confirmed")).to_be_visible()
    assert office.answers(batch) == {1: {"": "change_pin"}, 2: {"": "lost_card"}}


def test_the_end_leads_on_to_the_audit(office, tab):
    page = review(tab, office, office.tickets(2, audit=1))
    typed(tab, "", "Enter")
    expect(page.get_by_role("link", name="Go on to the audit (1 item)")).to_be_focused()
    typed(tab, "", "Enter")
    expect(page.get_by_role("heading", name="The blind audit")).to_be_visible()
    expect(answer(tab)).to_be_focused()


def test_the_end_leads_back_to_a_skipped_item(office, tab):
    review(tab, office, office.tickets(2))
    typed(tab, "", "Alt+ArrowDown")
    at(tab, 2)
    typed(tab, "", "Enter")
    expect(tab.card("1 item is still open")).to_be_visible()
    tab.follow("Go to the first open item")
    expect(answer(tab)).to_have_value("change_pin")


def test_an_audit_item_shows_nothing_of_the_model_before_or_after_its_answer(office, tab):
    page = review(tab, office, office.tickets(1, audit=1), "audit")
    expect(answer(tab)).to_have_value("")
    assert not re.search("change_pin|confidence|Proposed", page.content())
    typed(tab, "top", "Enter")
    expect(tab.card("The audit is answered")).to_be_visible()
    page.go_back()
    expect(answer(tab)).to_have_value("top_up")
    assert not re.search("change_pin|confidence|Proposed", page.content())


def test_a_confirmation_is_taken_back(office, tab):
    office.confirm(batch := office.tickets(), 1, "top_up")
    page = tab.open(office.service, f"review?batch={batch}&status=review&item=1")
    tab.press("Take it back")
    expect(page.get_by_text("0 of 3 items confirmed")).to_be_visible()
    expect(answer(tab)).to_have_value("top_up")
    assert office.answers(batch) == {}


@pytest.mark.parametrize("repeat", ["click", "doubled Enter", "held Enter"])
def test_a_repeated_press_does_not_confirm_the_next_item(office, tab, repeat):
    tab.page.clock.install()
    page = review(tab, office, batch := office.tickets())
    button = page.get_by_role("button", name=CONFIRM)
    if repeat == "doubled Enter":
        page.clock.pause_at(page.evaluate("Date.now() / 1000 + 5"))
    if repeat == "click":
        button.click()
    else:
        page.keyboard.down("Enter")
    expect(answer(tab)).to_have_value("compromised_card")
    if repeat == "doubled Enter":
        page.keyboard.up("Enter")
    else:
        at(tab, 2)
    if repeat == "click":
        button.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    else:
        page.keyboard.down("Enter")
    page.evaluate("fetch('/static/icon.svg').then(() => null)")
    assert sum(url.endswith("/confirmations") for url in tab.requests) == 1
    assert list(office.answers(batch)) == [1]


def test_what_is_typed_survives_a_refresh_a_reload_and_back_for_each_item(office, tab):
    page = review(tab, office, office.tickets())
    typed(tab, "first", "Alt+ArrowDown")
    at(tab, 2)
    typed(tab, "second")
    with page.expect_response(re.compile(r"/review\?")):
        office.tickets(1)  # its job ends, so the page fetches its data again
    expect(answer(tab)).to_have_value("second")
    page.reload()
    expect(answer(tab)).to_have_value("second")
    page.go_back()
    expect(answer(tab)).to_have_value("first")


def test_another_persons_answer_is_replaced_only_after_it_was_shown(office, tab):
    page, tab.expected_error = review(tab, office, batch := office.tickets()), "409"
    typed(tab, "lost")
    office.confirm(batch, 1, "top_up")
    typed(tab, "", "Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Someone else has confirmed this item.*top_up"))
    expect(answer(tab)).to_have_value("lost_card")
    assert office.answers(batch) == {1: {"": "top_up"}}
    tab.press("Replace theirs with mine")
    at(tab, 2)
    assert office.answers(batch) == {1: {"": "lost_card"}}


def test_another_persons_answer_can_be_kept(office, tab):
    page = review(tab, office, batch := office.tickets())
    typed(tab, "lost", "Tab")
    office.confirm(batch, 1, "top_up")
    page.reload()
    tab.press("Drop mine")
    expect(answer(tab)).to_have_value("top_up")


def test_j_and_k_step_after_a_click_in_the_item(office, tab):
    page = review(tab, office, office.tickets())
    page.get_by_text("writes about order").click()
    typed(tab, "j")
    at(tab, 2)
    typed(tab, "k")
    at(tab, 1)
    expect(answer(tab)).to_have_value("change_pin")


def test_a_held_j_piles_up_no_requests(office, tab):
    page, held = review(tab, office, office.tickets(5)), []
    page.route(re.compile(r"/review\?.*item=2"), lambda route: held.append(route))
    typed(tab, "", "Escape", "j")
    expect(page.locator("[aria-busy]")).to_have_count(1)
    for _ in range(50):
        page.keyboard.down("j")
    (route,) = held
    route.continue_()
    at(tab, 2)


def test_the_arrows_pick_from_the_whole_list(office, tab):
    page = review(tab, office, batch := office.tickets())
    typed(tab, "", "ArrowDown")
    expect(page.get_by_role("option").first).to_be_visible()
    assert page.get_by_role("option").all_inner_texts()[:6] == LABELS
    typed(tab, "", "ArrowDown", "Enter")
    at(tab, 2)
    assert office.answers(batch) == {1: {"": label_of(2)}}


def test_letters_from_the_middle_of_a_usual_value_do_not_pick_it(office, tab):
    page = review(tab, office, batch := office.tickets())
    typed(tab, "ange")
    expect(page.get_by_role("option").first).to_have_text("change_pin")
    typed(tab, "", "Enter")
    at(tab, 2)
    assert office.answers(batch) == {1: {"": "ange"}}


def test_what_was_typed_for_one_lab_is_not_offered_to_another(office, tab):
    page = review(tab, office, office.tickets())
    typed(tab, "lost")
    other = office.service.get("/dashboard/summary").json() | {"lab": "another"}
    page.route("**/dashboard/summary*", lambda route: route.fulfill(json=other))
    page.reload()
    expect(answer(tab)).to_have_value("change_pin")


def test_an_item_that_is_forgotten_elsewhere_leaves_the_screen(office, tab):
    page, tab.expected_error = review(tab, office, batch := office.tickets()), "404"
    assert office.service.delete(f"/batches/{batch}").is_success
    office.tickets(1)  # its job ends, so the page fetches its data again
    expect(page.get_by_role("alert")).to_contain_text(batch)
    expect(tab.card("The answer")).to_have_count(0)


def test_a_slip_is_refused_and_stays_to_be_corrected(office, tab):
    page, tab.expected_error = review(tab, office, batch := office.tickets()), "422"
    typed(tab, "chnage_pin", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'change_pin'?")
    expect(answer(tab)).to_have_value("chnage_pin")
    assert office.answers(batch) == {}


def test_several_labels_are_picked_and_a_new_one_is_added_on_purpose(office, tab):
    page = review(tab, office, batch := office.invoices())
    page.get_by_label("topics", exact=True).focus()
    typed(tab, "", "Backspace")
    typed(tab, "fr", "Enter")
    typed(tab, "customs", "Enter")
    assert office.answers(batch) == {}
    typed(tab, "", "ArrowDown", "Enter", "Enter")
    at(tab, 2)
    assert office.answers(batch)[1]["topics"] == "freight|customs"


def test_invoice_lines_are_edited_added_and_removed(office, tab):
    page = review(tab, office, batch := office.invoices())
    tab.press("Remove row 1")
    page.get_by_label("amount, row 1").fill("2.10")
    typed(tab, "", "Shift+Enter")
    typed(tab, "007", "Tab")
    typed(tab, "12345678901234567.5")
    tab.press("Add a row")
    tab.press(CONFIRM)
    at(tab, 2)
    first, second = json.loads(office.answers(batch)[1]["lines"], parse_float=str)
    assert (first["text"][:3], first["amount"]) == ("Nut", "2.10")
    assert second == {"text": "007", "amount": "12345678901234567.5"}


def test_enter_goes_through_the_empty_fields_of_an_audit_item(office, tab):
    review(tab, office, batch := office.invoices(audit=2), "audit")
    typed(tab, "5", "Enter")
    typed(tab, "goo", "Enter", "Enter")
    typed(tab, "Bolt", "Enter")
    assert office.answers(batch) == {}
    typed(tab, "5", "Enter")
    at(tab, 2)
    assert office.answers(batch) == {1: {"total": "5", "topics": "goods", "lines": '[{"text": "Bolt", "amount": 5}]'}}


def test_a_pdf_is_enlarged_from_within_a_field(office, tab):
    page = review(tab, office, office.invoices())
    drawn = page.get_by_role("img", name="Page 1 of")
    beside = drawn.bounding_box()["width"]
    typed(tab, "", "Alt+z")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert drawn.bounding_box()["width"] > 1.5 * beside > 900
    typed(tab, "", "Escape")
    expect(page.get_by_label("total")).to_be_focused()
    expect(drawn).to_be_visible()


def test_every_page_of_a_long_pdf_can_be_seen(office, tab):
    page = review(tab, office, office.invoices(pages=5))
    tab.press("Show the next pages")
    expect(page.get_by_role("img", name="Page")).to_have_count(5)


def test_a_pdf_is_also_shown_as_the_text_that_was_read(office, tab):
    page = review(tab, office, office.invoices())
    tab.press("Show as text")
    expect(page.get_by_text(re.compile(r"Invoice \d+, page 1"))).to_be_visible()


def test_an_invoice_fits_a_phone(office, tab):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    page = review(tab, office, office.invoices())
    expect(page.get_by_role("img", name="Page 1 of")).to_be_visible()
    tab.assert_fits_a_phone("review")


def test_a_row_under_a_decimal_comma_keeps_the_meaning_of_its_numbers(office, tab):
    edit = """async () => {
        const { rowsIn, rowsText, typedCell } = await import("/static/pages/review/notation.js");
        const amount = { name: "amount", kind: "number", decimal: "comma" };
        const rows = rowsIn('[{"amount": 1.099}]', { columns: [amount] });
        const added = ["2,50", "1.099"].map((text) => [typedCell(text, amount)]);
        return [rows[0][0].text, rowsText([...rows, ...added], { columns: [amount] })];
    }"""
    shown, sent = tab.open(office.service, "").evaluate(edit)
    assert (shown, sent) == ("1,099", '[{"amount": 1.099}, {"amount": 2.50}, {"amount": "1.099"}]')
