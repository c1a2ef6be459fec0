"""A person confirms a draft's cases, in real Chromium."""

import re
import threading

from playwright.sync_api import expect

from tests.api.files import drafter, finished, picture, send, sums, zipped
from tests.support.endpoint import refuses
from tests.support.optional import long
from tests.support.reviews import sums_draft
from tests.web.test_review import at, typed

pytestmark = long


def opened(tab, service, name):
    page = tab.open(service, f"draft?name={name}")
    at(tab, 1)
    return page, page.get_by_label("sum", exact=True)


def queued(bench, endpoint, service, file, content, fields=("sum",)):
    upload = send(service, file, content).json()
    models = [bench.register(name, endpoint) for name in "ab"]
    body = {"family": upload.get("upload") or upload["id"], "models": models, "fields": fields}
    return finished(service, service.post("/drafts", json=body))["edition"]


def test_the_disputed_case_comes_first_with_each_models_answer(bench, endpoint, tab):
    name = sums_draft(bench, endpoint, 3)
    page, answer = opened(tab, bench.serve(), name)
    page.get_by_text("All cases").click()
    listed = page.get_by_role("navigation", name="Cases").get_by_role("link")
    expect(listed).to_have_text(["c2?disputed", "c1to check", "c3to check"])
    proposals = page.get_by_role("group", name="What each model gave").get_by_role("button")
    expect(proposals).to_have_text(["a: 102", "b: 0"])
    proposals.last.click()
    expect(answer).to_have_value("0")


def test_the_confirmed_cases_are_used(bench, endpoint, tab):
    name = sums_draft(bench, endpoint, 3)
    page, answer = opened(tab, bench.serve(), name)
    typed(tab, "", "Enter")
    expect(answer).to_have_value("101")
    typed(tab, "7", "Enter")
    expect(answer).to_have_value("103")
    expect(page.get_by_text("2 of 3 cases confirmed")).to_be_visible()
    tab.follow("Use the confirmed rows")
    expect(tab.fact("Expected sum")).to_have_text(["102", "7"])


def test_someone_elses_confirmation_is_shown_before_it_is_replaced(bench, endpoint, tab):
    name, service = sums_draft(bench, endpoint, 2), bench.serve()
    (page, answer), tab.expected_error = opened(tab, service, name), "409"
    answer.fill("8")
    service.post(f"/drafts/{name}/confirmations", json={"id": "c2", "values": {"sum": "7"}})
    answer.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Someone else has confirmed this case.*sum7"))
    assert service.get(f"/drafts/{name}/case?id=c2").json()["values"] == {"sum": "7"}
    replace = page.get_by_role("button", name="Replace theirs with mine")
    expect(replace).to_be_focused()
    expect(replace).to_be_enabled()
    typed(tab, "", "Enter")
    expect(answer).to_have_value("101")
    assert service.get(f"/drafts/{name}/case?id=c2").json()["values"] == {"sum": "8"}


def test_a_blind_case_has_no_proposal(bench, endpoint, tab):
    name, service = sums_draft(bench, endpoint, 4, "--blind", "0.25"), bench.serve()
    (blind,) = [case["id"] for case in service.get(f"/drafts/{name}/cases").json()["items"] if case["blind"]]
    page = tab.open(service, f"draft?name={name}&id={blind}")
    expect(page.get_by_label("sum", exact=True)).to_have_value("")
    expect(tab.card("The answer")).to_contain_text("You answer this one alone")
    expect(tab.card("The answer")).not_to_contain_text("Proposed")


def test_the_first_case_opens_once_the_models_are_done(bench, endpoint, tab):
    may_answer = threading.Event()
    endpoint.script = lambda request: may_answer.wait(120) and drafter(request)
    service = bench.serve()
    name = queued(bench, endpoint, service, "sums.csv", re.sub(r",(\d+|expected.sum)\n", "\n", sums(3)))
    page = tab.open(service, f"draft?name={name}")
    expect(tab.card("The models are drafting")).to_be_visible()
    may_answer.set()
    expect(page.get_by_role("group", name="Case c2")).to_be_visible()


def test_proposals_that_arrive_while_a_person_types_do_not_make_enter_confirm(bench, endpoint, tab):
    may_answer = threading.Event()
    endpoint.script = lambda _: may_answer.wait(120) and '{"sum": 101, "unit": "kg"}'
    service = bench.serve()
    name = queued(bench, endpoint, service, "sums.csv", "id,prompt\nc1,Add 1 and 100.\n", ["sum", "unit"])
    page = tab.open(service, f"draft?name={name}&id=c1")
    page.get_by_label("sum", exact=True).fill("101")
    may_answer.set()
    expect(tab.card("The answer")).to_contain_text("Proposed by a, b")
    at(tab, 1)
    typed(tab, "", "Enter")
    expect(page.get_by_label("unit", exact=True)).to_be_focused()
    assert service.get(f"/drafts/{name}").json()["confirmed"] == 0


def test_a_finished_draft_is_downloaded(bench, endpoint, tab):
    name = sums_draft(bench, endpoint, 1)
    page, _ = opened(tab, bench.serve(), name)
    typed(tab, "", "Enter")
    expect(tab.card("Every case is confirmed").get_by_role("link")).to_have_attribute("href", f"#/new?draft={name}")
    with page.expect_download() as saved:
        tab.press("Download the table")
    assert saved.value.suggested_filename == "sums.xlsx"


def test_a_draft_is_forgotten_from_its_page(bench, endpoint, tab):
    name, service = sums_draft(bench, endpoint, 1), bench.serve()
    page, _ = opened(tab, service, name)
    tab.press("Forget this draft")
    page.get_by_label("I have read this").check()
    tab.press("Forget it for good")
    expect(page).to_have_url(re.compile("#/new$"))
    assert service.get("/drafts").json()["items"] == []


def test_a_draft_that_no_model_could_make_says_why_in_the_list_and_on_its_page(bench, endpoint, tab):
    endpoint.script = lambda _: refuses(400, "not today")
    # The daemon would wait for the server for hours, where the command faults at once.
    table = bench.write("notes.csv", "id,prompt\nc1,One.\nc2,Two.\n")
    bench.run("draft", "m", "--base-url", endpoint.url, "--family", table, "--fields", "sum", "--out", "d.csv")
    service = bench.serve()
    queued(bench, endpoint, service, "scans.zip", zipped({"a.png": picture(), "b.png": picture(9)}))
    page = tab.open(service, "new")
    listed = tab.card("Drafts").get_by_role("listitem")
    expect(listed).to_have_text([re.compile("cannot see the images.*vision model"), re.compile("faulted.*not today")])
    listed.last.get_by_role("link").click()
    expect(page.get_by_role("heading", name="Drafts for notes")).to_be_visible()
    expect(page.get_by_text("not today")).to_be_visible()
