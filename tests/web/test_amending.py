"""Correcting a key, accepting near misses, and undoing either, in real Chromium."""

import json
import re
from dataclasses import replace
from datetime import date

import pytest
from playwright.sync_api import expect

from db import editions
from families.kinds.registry import KINDS, kind_of
from tests.support.endpoint import prompt_of
from tests.support.optional import long
from tests.web.test_cases import freeze_kinds, run

pytestmark = long

LINES = [{"name": "Fibre", "price": 20}]
EXPECTED = {"a": "Free", "b": "Orange", "c": "SFR"}
GIVEN = {"a": "Free SAS", "b": "Orange SA", "c": "SFR"}
NEAR_MISS, PLAIN = "case?run=official-1&only=near_miss", "case?run=official-1&id=c"


def bill(supplier):
    return {"supplier": supplier, "total": 20, "paid_by": "card", "lines": LINES}


def reads_bills(request):
    return json.dumps(bill(GIVEN[prompt_of(request)]))


def freeze_bills(bench, endpoint):
    cases = [{"id": name, "prompt": name, "expected": bill(supplier)} for name, supplier in EXPECTED.items()]
    family = bench.family("bills", cases, labels={"paid_by": ["card", "cash", "transfer"]})
    bench.run("edition", "freeze", "e", "--family", family, status=0)
    run(bench, endpoint, reads_bills, "small")


@pytest.fixture
def bills(bench, endpoint):
    """A daemon whose official-1 has a near miss in a and in b, and gets c right."""
    freeze_bills(bench, endpoint)
    return bench.serve()


@pytest.fixture
def kinds(bench, endpoint):
    freeze_kinds(bench, endpoint, "e")
    return bench.serve()


def run_dated(bench, endpoint):
    with bench.lab().db.write() as connection:
        dated = editions.add_dated(connection, editions.named(connection, "e"), date(2030, 1, 1)).name
    run(bench, endpoint, reads_bills, "nightly", dated)


def amendment(service):
    return service.get("/editions/e").json()["amendment"]


def amend(service, **corrections):
    assert service.post("/editions/e/amendments", json={"reason": "Theirs.", **corrections}).is_success


def verdict(tab):
    return tab.card("Verdict").locator(".card-head .badge")


def applying(tab):
    return tab.page.get_by_role("button", name="Apply amendment")


def correct(tab, service, route):
    page = tab.open(service, route)
    page.get_by_text("Correct the answer key").click()
    page.get_by_label("Reason for the amendment").fill("A slip.")
    return page


def preview_total(tab, service, total="21"):
    page = correct(tab, service, PLAIN)
    page.get_by_label("total", exact=True).fill(total)
    tab.press("Preview")
    expect(applying(tab)).to_be_visible()
    return page


def open_history(tab, service):
    tab.open(service, "results?edition=e")
    tab.unfold("The answer key")
    return tab.card("Amendments")


def test_a_double_click_on_accept_stores_nothing(bills, tab):
    page = tab.open(bills, NEAR_MISS)
    page.get_by_role("button", name="Accept this answer").dblclick()
    expect(tab.rows("Changes to the key")).to_have_text(["asupplierFreeFree or Free SAS"])
    tab.press("Cancel")
    expect(applying(tab)).to_have_count(0)
    assert amendment(bills) == 0


def test_a_double_click_on_apply_stores_one_amendment(bills, tab):
    tab.open(bills, NEAR_MISS)
    tab.press("Accept this answer")
    applying(tab).dblclick(delay=150)
    expect(verdict(tab)).to_have_text("✓correct")
    expect(applying(tab)).to_have_count(0)
    assert amendment(bills) == 1


def test_an_accepted_answer_is_undone_where_it_was_accepted(bills, tab):
    page = tab.open(bills, NEAR_MISS)
    tab.press("Accept this answer")
    applying(tab).click()
    expect(page.get_by_role("navigation", name="Cases").get_by_role("link")).to_have_text(["b≈near miss"])
    expect(page.get_by_role("heading", level=1)).to_have_text("Case a")
    page.locator(".applied").get_by_role("button", name="Undo amendment 1").click()
    expect(tab.rows("Changes to the key")).to_have_text(["asupplierFree or Free SASFree"])
    tab.press("Apply amendment 2 to e")
    expect(verdict(tab)).to_have_text("✕incorrect")
    expect(tab.card("Amendments of this case").get_by_role("listitem").first).to_contain_text("undone")


def test_an_accepted_spelling_is_shown_and_removed_alone(bills, tab):
    amend(bills, accept=["a"], rules={"a": [{"field": "supplier", "name": "accept", "after": "Iliad"}]})
    tab.open(bills, "case?run=official-1&id=a")
    spellings = tab.rows("Also accepted").locator(".value")
    expect(spellings).to_have_text(["Iliad", "Free SAS"])
    tab.press("Remove Free SAS")
    applying(tab).click()
    expect(spellings).to_have_text(["Iliad"])
    expect(verdict(tab)).to_have_text("✕incorrect")


@pytest.mark.parametrize("route", [NEAR_MISS, "cases?edition=e&only=near_miss"])
def test_all_near_misses_of_a_field_are_accepted_after_their_values_were_shown(bills, tab, route):
    page = tab.open(bills, route)
    tab.press("Accept all in supplier (2 cases)")
    expect(tab.rows("Changes to the key").locator("ins")).to_have_text(["Free or Free SAS", "Orange or Orange SA"])
    applying(tab).click()
    expect(page.locator(".applied")).to_contain_text("Amendment 1 changed 2 verdicts, in 1 of 1 run.")
    expect(page.get_by_role("button", name="Accept all")).to_have_count(0)


def test_a_void_runs_near_miss_is_not_offered(bills, tab):
    bills.post("/runs/official-1/void", json={"reason": "Hot."})
    page = tab.open(bills, NEAR_MISS)
    expect(verdict(tab)).to_have_text("✕incorrect")
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)


def test_a_dated_editions_near_miss_is_accepted_in_its_base(bills, bench, endpoint, tab):
    run_dated(bench, endpoint)
    tab.open(bills, "case?run=official-2&only=near_miss")
    tab.press("Accept this answer")
    tab.press("Apply amendment 1 to e")
    expect(verdict(tab)).to_have_text("✓correct")


def test_a_key_is_corrected_as_previewed_and_a_dated_edition_through_its_base(bills, bench, endpoint, tab):
    run_dated(bench, endpoint)
    page = correct(tab, bills, "case?run=official-2&id=c")
    page.get_by_label("total", exact=True).fill("21")
    tab.press("Preview")
    changes = [re.compile(f"{model}.*c: ✓correct → ✕incorrect.*33.3.*0.0") for model in ("small", "nightly")]
    expect(tab.rows("Changes in official runs")).to_contain_text(changes)
    assert amendment(bills) == 0
    tab.press("Apply amendment 1 to e")
    expect(page.get_by_role("list", name="Earlier verdicts")).to_contain_text("✓correct as frozen")
    expect(verdict(tab)).to_have_text("✕incorrect")
    expect(page.get_by_text("Amendment 1 changed 2 verdicts, in 2 of 2 runs.")).to_be_visible()
    expect(page.get_by_label("Reason for the amendment")).to_have_value("")


def test_a_refused_value_stays_to_be_mended(bills, tab):
    tab.expected_error = "422"
    page = correct(tab, bills, PLAIN)
    page.get_by_label("total", exact=True).fill("{")
    tab.press("Preview")
    expect(page.locator("output .error")).to_contain_text("must be of the type number")
    expect(page.get_by_label("total", exact=True)).to_have_value("{")


def test_an_unchanged_key_is_not_previewed(bills, tab):
    page = correct(tab, bills, PLAIN)
    tab.press("Preview")
    expect(page.locator("output .error")).to_contain_text("The key is as it was.")


def test_a_label_is_picked_and_a_line_is_edited_in_its_table(bills, tab):
    page = correct(tab, bills, PLAIN)
    page.get_by_role("combobox", name="paid_by").fill("ca")
    page.get_by_role("option", name="cash", exact=True).click()
    page.get_by_label("price, row 1").fill("19.90")
    tab.press("Preview")
    expect(tab.rows("Changes to the key").locator("ins")).to_have_text(["cash", '[{"name": "Fibre", "price": 19.90}]'])


def test_a_half_typed_correction_outlasts_a_reload_and_back(bills, tab):
    page = correct(tab, bills, PLAIN)
    total = page.get_by_label("total", exact=True)
    total.fill("2")
    page.reload()
    expect(total).to_have_value("2")
    page.get_by_role("navigation", name="Cases").get_by_role("link").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Case a")
    page.go_back()
    expect(total).to_have_value("2")
    expect(page.get_by_label("Reason for the amendment")).to_have_value("A slip.")


def test_a_job_that_ends_drops_the_preview_and_keeps_what_was_typed(bills, bench, endpoint, tab):
    page = preview_total(tab, bills)
    run(bench, endpoint, reads_bills, "other")
    expect(page.get_by_role("link", name="other · official-2")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("e has changed since the preview")
    expect(applying(tab)).to_have_count(0)
    expect(page.get_by_label("total", exact=True)).to_have_value("21")


@pytest.mark.parametrize("label", ["total", "price, row 1", "Reason for the amendment"])
def test_any_edit_drops_the_preview(bills, tab, label):
    preview_total(tab, bills).get_by_label(label, exact=True).press("1")
    expect(applying(tab)).to_have_count(0)


def test_a_preview_does_not_follow_to_the_next_case(bills, tab):
    page = preview_total(tab, bills)
    tab.press("Previous")
    expect(page.get_by_role("heading", level=1)).to_have_text("Case b")
    expect(applying(tab)).to_have_count(0)


def test_a_stale_preview_does_not_undo_another_persons_correction(bills, tab):
    tab.expected_error = "409"
    page = preview_total(tab, bills, "5")
    expect(tab.rows("Changes to the key").locator("td")).to_have_text(["total", "20", "5"])
    amend(bills, values={"c": {"total": "0"}})
    applying(tab).click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was stored")
    tab.press("Preview")
    expect(tab.rows("Changes to the key").locator("td")).to_have_text(["total", "0", "5"])
    assert amendment(bills) == 1


def test_the_rules_of_a_free_text_are_corrected(kinds, tab):
    page = correct(tab, kinds, "case?run=official-1&id=note")
    page.get_by_role("group", name="Contains", exact=True).last.get_by_label("Remove").check()
    page.get_by_role("textbox", name="Words, at most").fill("10")
    page.get_by_label("Another rule").select_option(label="Does not contain")
    tab.press("Add")
    page.get_by_role("textbox", name="Does not contain (new)").fill("cannot")
    tab.press("Preview")
    expect(tab.rows("Changes in official runs")).to_contain_text(["✕incorrect → ✓correct"])
    applying(tab).click()
    expect(tab.rows("Rules")).to_contain_text(["refund✓holds", "10It has 4.✓holds", "cannot✓holds"])


@pytest.mark.parametrize(
    ("case", "label", "key"),
    [
        ("count", "Expected query", "SELECT 7"),
        ("rain", "Expected calls", '[{"name": "weather", "arguments": {"city": "Monaco"}}]'),
    ],
)
def test_a_key_without_fields_is_corrected_whole(kinds, tab, case, label, key):
    correct(tab, kinds, f"case?run=official-1&id={case}").get_by_role("textbox", name=label).fill(key)
    tab.press("Preview")
    applying(tab).click()
    expect(verdict(tab)).to_have_text("✓correct")


def test_an_amendment_is_undone_from_the_history(bills, tab):
    amend(bills, accept_fields=["supplier"])
    amend(bills, values={"a": {"total": "21"}})
    history = open_history(tab, bills)
    tab.press("Undo amendment 1")
    expect(tab.rows("Changes to the key").locator("ins")).to_have_text(["Free", "Orange"])
    applying(tab).click()
    entries = [re.compile("Theirs.*undone"), re.compile("Theirs.*atotal2021$"), re.compile("Undid amendment 1")]
    expect(history.get_by_role("listitem")).to_contain_text(entries)


def test_the_corrected_table_is_downloaded(bills, tab):
    open_history(tab, bills)
    with tab.page.expect_download() as waiting:
        tab.press("Download the table of bills")
    assert waiting.value.suggested_filename == "bills.xlsx"


def test_outdated_judges_are_brought_in_from_their_notice(bench, endpoint, tab, monkeypatch):
    monkeypatch.setitem(KINDS, "fields", replace(kind_of("fields"), judge_version="fields-0"))
    freeze_bills(bench, endpoint)
    service = bench.serve()
    page = tab.open(service, "results?edition=e")
    notice = tab.card("The judges have changed")
    expect(notice).to_contain_text("fields-0 → fields-")
    page.get_by_label("Reason for the amendment").fill("An upgrade.")
    tab.press("Preview")
    expect(notice).to_contain_text("would change 0 verdicts, in 0 of 1 run")
    tab.press("Apply amendment 1")
    expect(notice).to_have_count(0)
    assert amendment(service) == 1
