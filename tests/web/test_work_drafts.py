"""New work in real Chromium: starting a draft, and using one."""

import io
import re

import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.api.files import drafter, frozen, sums, zipped
from tests.support.bench import wait_for
from tests.support.optional import long
from tests.web.bringing_in import PREVIEW, TERMS, choose_columns, drop, family_of, freeze, pdf_saying, unfold

pytestmark = long


def workbook():
    with xlsxwriter.Workbook(made := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Item", "Price"])
        sheet.write_row(1, 0, ["Add 3 and 100", 5])
    return made.getvalue()


def start_draft(tab, service):
    tab.page.get_by_role("group", name="Models").get_by_label("a", exact=True).check()
    tab.page.get_by_label("Fields to ask for").fill("sum")
    tab.press("Draft the answers")
    expect(tab.page).to_have_url(re.compile("#/draft"))
    return wait_for(lambda: (draft := service.get("/drafts").json()["items"][0])["state"] == "drafted" and draft)


@pytest.fixture
def service(bench, endpoint):
    endpoint.script = drafter
    bench.register("a", endpoint)
    return bench.serve()


@pytest.mark.parametrize("other", [{"note.txt": "Add 3 and 100."}, {"order.xlsx": workbook()}], ids=["txt", "xlsx"])
def test_documents_with_a_text_or_a_workbook_among_them_are_drafted(service, tab, other):
    tab.open(service, "new")
    drop(
        tab,
        "post.zip",
        zipped(
            {
                "a.pdf": pdf_saying("Add 1 and 100. Then write the sum down."),
                "b.pdf": pdf_saying("Add 2 and 100. Then write the sum down."),
                **other,
            }
        ),
    )
    expect(tab.card("2. How it is read")).to_contain_text("These are 3 documents without answers")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    draft = start_draft(tab, service)
    assert (draft["family"], draft["cases"]) == ("post", 3)


def test_the_blind_share_is_left_to_a_person(service, endpoint, tab):
    page = tab.open(service, "new")
    drop(tab, "sums.csv", "prompt\n" + "".join(f"Add {n} and 100.\n" for n in range(10)))
    page.get_by_label("To answer by yourself").select_option("0.3")
    assert start_draft(tab, service)["blind"] == 3
    assert len(endpoint.requests) == 7


def test_a_draft_is_used_with_its_terms_and_without_its_old_columns(service, tab):
    frozen(service, "sums.csv", sums(3, "Nr,Question,Sum"), column=["prompt=Question", "expected=Sum"])
    page = tab.open(service, "new")
    drop(tab, "open.csv", "Nr,Question\n" + "".join(f"c{n},Add {n} and 100.\n" for n in range(11, 15)))
    choose_columns(tab, Nr="id", Question="prompt")
    expect(page.get_by_role("alert")).to_contain_text("which column holds the right answers")
    unfold(tab, TERMS)
    for label, value in {"Name": "sums", "Threshold": "70", "Description": "Adding up."}.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_label("Set apart for practice").select_option("0.5")
    name = start_draft(tab, service)["name"]
    for number in range(11, 15):
        service.post(f"/drafts/{name}/confirmations", json={"id": f"c{number}", "values": {}})

    tab.open(service, f"new?draft={name}")
    expect(tab.card(PREVIEW)).to_contain_text("4 cases")
    expect(page.get_by_label("Threshold")).to_have_attribute("placeholder", "70")
    freeze(tab, "sums-2")
    family = family_of(service, "sums-2")
    assert (family["threshold"], family["description"], family["practice_cases"]) == (70, "Adding up.", 2)


@pytest.mark.parametrize(("share", "practice_cases"), [("0", 0), ("", 3)], ids=["none", "automatic"])
def test_a_drafts_share_for_practice_holds_when_it_is_used(service, tab, share, practice_cases):
    page = tab.open(service, "new")
    drop(tab, "open.csv", "id,prompt\n" + "".join(f"c{n},Add {n} and 100.\n" for n in range(11, 21)))
    unfold(tab, TERMS)
    page.get_by_label("Threshold").fill("70")
    page.get_by_label("Set apart for practice").select_option(value=share)
    name = start_draft(tab, service)["name"]
    for number in range(11, 21):
        service.post(f"/drafts/{name}/confirmations", json={"id": f"c{number}", "values": {}})
    tab.open(service, f"new?draft={name}")
    freeze(tab, "open-1")
    assert family_of(service, "open-1")["practice_cases"] == practice_cases
