"""The monthly work in the browser: from new items to a finished month."""

import re
import threading

import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.support.audits import answered, batch_of, break_promise, delegated_run, number_in, saved
from tests.support.batches import gated, gated_run, new_tickets, rows_in, write_csv
from tests.support.bench import wait_for
from tests.support.endpoint import prompt_of, refuses
from tests.support.optional import long
from tests.support.tickets import LABELS, label_of, ticket, ticket_in
from tests.web.bringing_in import drop_on

pytestmark = long

RESULT = "results?edition=tickets-1&family=tickets"


@pytest.fixture
def service(bench, endpoint):
    gated_run(bench, endpoint)
    return bench.serve()


def drop(tab, *files):
    tab.page.get_by_label("Drop new items here").set_input_files(files)
    expect(tab.page.get_by_role("button", name="Let the model answer them")).to_be_visible()


def start(tab, service, *files, audit=""):
    tab.open(service, RESULT)
    drop(tab, *files)
    tab.page.get_by_label("Items for the blind audit").fill(str(audit))
    tab.press("Let the model answer them")


def give_back(tab, file):
    tab.page.get_by_label("Give the table back").set_input_files(file)


def step(tab):
    return tab.card("Next step").get_by_role("heading")


def count_of(tab, name):
    return tab.fact(name).locator("b")


def download(tab, name):
    with tab.page.expect_download() as arrival:
        tab.press(name)
    return arrival.value


def open_batch(tab, bench, numbers, audit):
    record, rows = batch_of(bench, numbers, audit)
    service = bench.serve()
    tab.open(service, f"batch?name={record['batch']}")
    return service, rows


def hold_from(endpoint, asked):
    """The endpoint answers so many requests, and then waits for the event."""
    released = threading.Event()

    def script(request):
        if len(endpoint.requests) > asked:
            released.wait(120)
        return gated(request)

    endpoint.script = script
    return released


def test_a_month_leads_from_a_result_to_its_finished_table(bench, service, tab):
    start(tab, service, new_tickets(bench, range(1000, 1030), "March tickets.csv"), audit=8)
    expect(step(tab)).to_have_text("Answer 8 items for the blind audit")
    rows = rows_in(download(tab, "Download as CSV").path())
    for name, status in (("Automatic", "automatic"), ("Need a person", "review"), ("Blind audit", "audit")):
        expect(count_of(tab, name)).to_have_text(str(sum(row["status"] == status for row in rows)))
    give_back(tab, saved(bench, answered(rows)))
    tab.page.get_by_role("button", name="Learn from the answers").dblclick()
    expect(tab.card("Next step")).to_contain_text("New in tickets-2: 8 scored cases")
    tab.press("Measure it")
    expect(step(tab)).to_have_text("This month is finished")
    assert download(tab, "Download the finished table").suggested_filename == "March tickets-answered.xlsx"
    tab.follow("See the new result")
    expect(tab.page).to_have_url(re.compile("edition=tickets-2"))


def test_answers_that_are_confirmed_in_the_page_lead_to_the_next_step(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    _, (row,) = open_batch(tab, bench, [1000], 1)
    tab.follow("Answer them")
    answer = tab.page.get_by_role("combobox")
    answer.fill(label_of(number_in(row)))
    with tab.page.expect_response("**/confirmations"):
        answer.press("Enter")
    tab.open(None, f"batch?name={row['batch'].partition('/')[0]}")
    expect(step(tab)).to_contain_text("Learn from them")
    expect(tab.card("Audits")).to_contain_text("Of 1 audited item that would have been automatic, none was wrong.")


def test_an_upload_with_its_audit_size_outlasts_a_reload_and_back(bench, service, tab):
    page = tab.open(service, RESULT)
    drop(tab, new_tickets(bench, range(1000, 1010)))
    page.get_by_label("Items for the blind audit").fill("3")
    page.reload()
    tab.switch_to("Monthly work")
    page.go_back()
    with page.expect_response("**/batches"):
        tab.press("Let the model answer them")
    expect(tab.card("Next month").get_by_role("status")).not_to_be_empty()
    page.reload()
    expect(count_of(tab, "Blind audit")).to_have_text("3")


def test_several_dropped_documents_are_one_batch(service, tab):
    page = tab.open(service, RESULT)
    drop_on(page.locator(".drop"), {f"letter {n}.txt": ticket(n)["prompt"] for n in range(1001, 1004)})
    page.get_by_label("Items for the blind audit").fill("0")
    tab.press("Let the model answer them")
    expect(count_of(tab, "Automatic")).to_have_text("3")
    expect(tab.card("Next step")).to_contain_text("It had no audit, so nothing has checked its automatic answers.")


def test_steps_that_had_nothing_to_do_get_no_tick(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    open_batch(tab, bench, range(1000, 1004), 0)
    steps = tab.page.get_by_role("list", name="Steps").get_by_role("listitem")
    expect(steps.filter(has_text="✓")).to_have_text(["✓The model answers", "✓Check", "✓Finished"])


def test_a_table_with_other_titles_asks_for_its_column(bench, service, tab):
    rows = [["Ref", "Customer wrote"], *([n, ticket(n)["prompt"]] for n in (1001, 1002))]
    start(tab, service, write_csv(bench.folder / "other.csv", rows), audit=0)
    expect(tab.card("Next month").get_by_role("alert")).to_contain_text("Which column holds what is asked?")
    tab.page.get_by_role("checkbox", name="Customer wrote").check()
    tab.press("Let the model answer them")
    expect(count_of(tab, "Automatic")).to_have_text("2")


def test_a_file_in_an_old_encoding_asks_for_it(bench, service, tab):
    file = bench.folder / "old.csv"
    file.write_bytes("prompt\nTicket 1001: café\n".encode("windows-1252"))
    start(tab, service, file, audit=0)
    tab.page.get_by_label("Encoding").select_option("windows-1252")
    tab.press("Let the model answer them")
    expect(count_of(tab, "Automatic")).to_have_text("1")


def test_a_separator_and_a_missing_header_are_chosen(bench, endpoint, service, tab):
    start(tab, service, bench.write("bare.csv", "Ticket 1001, new|x\nTicket 1002, new|y\n"), audit=0)
    tab.page.get_by_label("Separator").select_option("bar")
    tab.page.get_by_label("Header row").fill("0")
    tab.press("Let the model answer them")
    tab.page.get_by_role("checkbox", name="A", exact=True).check()
    tab.press("Let the model answer them")
    expect(count_of(tab, "Automatic")).to_have_text("2")
    assert sorted(map(prompt_of, endpoint.requests)) == ["Ticket 1001, new", "Ticket 1002, new"]


def test_the_sheet_with_the_items_is_chosen(bench, endpoint, service, tab):
    with xlsxwriter.Workbook(bench.folder / "two.xlsx") as book:
        for name, number in {"March": 1001, "April": 1002}.items():
            book.add_worksheet(name).write_column(0, 0, ["prompt", ticket(number)["prompt"]])
    start(tab, service, bench.folder / "two.xlsx", audit=0)
    expect(tab.card("Next month").get_by_role("alert")).to_contain_text("Which sheet is to be read?")
    tab.page.get_by_label("Sheet", exact=True).select_option("April")
    tab.press("Let the model answer them")
    expect(count_of(tab, "Automatic")).to_have_text("1")
    assert list(map(ticket_in, endpoint.requests)) == [1002]


def test_a_file_without_items_is_refused_where_it_was_dropped(bench, service, tab):
    start(tab, service, bench.write("empty.csv", "prompt\n"))
    expect(tab.card("Next month").get_by_role("alert")).to_contain_text(re.compile(r"^empty\.csv"))


def test_a_cancelled_batch_resumes_without_asking_twice(bench, endpoint, service, tab):
    released = hold_from(endpoint, 50)
    start(tab, service, new_tickets(bench, range(1000, 1070)), audit=5)
    expect(tab.card("Next step")).to_contain_text("It has had 50 of 70 items.")
    counts = [int(count_of(tab, name).inner_text()) for name in ("Automatic", "Need a person")]
    assert 45 <= sum(counts) <= 50
    tab.press("Cancel")
    expect(step(tab)).to_have_text("The work was cancelled")
    released.set()
    tab.press("Resume")
    expect(step(tab)).to_contain_text("blind audit")
    assert len(endpoint.requests) == 71  # with the one that was cut off


def test_a_fault_is_shown_with_a_way_on(bench, endpoint, service, tab):
    endpoint.script = lambda _: refuses(401, "The key has expired")
    start(tab, service, new_tickets(bench, range(1000, 1004)), audit=2)
    expect(tab.card("Next step")).to_contain_text("The key has expired")
    endpoint.script = gated
    tab.press(re.compile("Resume|Try again now"))
    expect(step(tab)).to_contain_text("blind audit")


def test_a_paused_queue_can_be_resumed_from_the_batch(bench, service, tab):
    service.post("/queue/pause")
    start(tab, service, new_tickets(bench, range(1000, 1004)), audit=2)
    tab.press("Resume the queue")
    expect(step(tab)).to_contain_text("blind audit")


def test_unlike_items_are_warned_of_while_the_job_runs(bench, endpoint, service, tab):
    released = hold_from(endpoint, 50)
    start(tab, service, new_tickets(bench, range(9000, 9070)), audit=5)
    expect(tab.page.get_by_role("alert")).to_contain_text("These items are unlike the cases that were measured")
    expect(step(tab)).to_have_text("m is answering")
    released.set()


def test_unread_rows_are_listed_until_their_new_label_is_added(bench, endpoint, tab):
    delegated_run(bench, endpoint, labels=LABELS)
    service, rows = open_batch(tab, bench, range(1000, 1004), 4)
    typed = {1000: "mortgage", 1001: "top_upp"}
    give_back(tab, saved(bench, answered(rows, lambda number: typed.get(number, label_of(number)))))
    unread = tab.page.get_by_role("list", name="Unread rows").get_by_role("listitem")
    expect(unread).to_have_count(2)
    tab.page.get_by_role("checkbox", name="mortgage").check()
    tab.page.reload()
    tab.press("Add the ticked labels")
    expect(unread).to_have_text([re.compile("Did you mean 'top_up'")])
    expect(unread.get_by_role("link")).to_have_attribute("href", re.compile(r"status=audit&item=2$"))
    name = rows[0]["batch"].partition("/")[0]
    service.post(f"/batches/{name}/confirmations", json={"item": 2, "revision": 0, "values": {"": "top_up"}})
    tab.page.reload()
    expect(unread).to_contain_text("Answered since")


def test_a_table_that_is_no_batchs_is_refused(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    open_batch(tab, bench, range(1000, 1004), 4)
    give_back(tab, new_tickets(bench, [1]))
    expect(tab.card("The table").get_by_role("alert")).to_contain_text("new.csv has no row of a batch.")


def test_a_month_that_is_finished_early_says_what_is_left(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    _, rows = open_batch(tab, bench, range(1000, 1004), 4)
    give_back(tab, saved(bench, answered(rows)[:3]))
    expect(step(tab)).to_have_text("Answer 1 item for the blind audit")
    tab.page.get_by_text("Finish without them").click()
    tab.press("Learn from the answers so far")
    tab.press("Measure it")
    expect(step(tab)).to_have_text("This month is closed, with items left")
    expect(tab.card("Next step")).to_contain_text("1 item has no person's answer.")


def test_few_clean_audits_do_not_read_as_proof(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    bench.json("audit", saved(bench, answered(batch_of(bench, range(1000, 1010), 10)[1])))
    open_batch(tab, bench, range(2000, 2004), 2)
    expect(tab.card("Audits")).to_contain_text("No alarm, but too few audits to confirm the promise")
    expect(tab.rows("Audits by batch").first.get_by_role("cell")).to_have_text(["10", "0", "0%0% to 27.8%", "0"])
    expect(tab.card("Audits").get_by_role("img").locator(".mark")).to_have_count(1)


def test_too_many_errors_are_said_above_the_next_step(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    _, rows = open_batch(tab, bench, range(1000, 1010), 10)
    give_back(tab, saved(bench, answered(rows, lambda number: label_of(number + (number < 1002)))))
    expect(tab.page.locator(".standing:has(+ .next-step)")).to_contain_text("More errors than promised")


def test_a_broken_promise_takes_the_automatic_items_back(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    record, _ = batch_of(bench, range(2000, 2010), 0)
    break_promise(bench)
    tab.open(bench.serve(), f"batch?name={record['batch']}")
    expect(tab.page.get_by_role("alert")).to_contain_text("No item is automatic.")
    expect(step(tab)).to_have_text("Check 10 items")
    expect(tab.card("Audits")).to_contain_text("The promise is broken")


def test_the_tab_says_what_waits_for_a_person(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    batch_of(bench, range(1000, 1004), 0)
    batch_of(bench, range(2000, 2010), 3)
    tab.page.set_viewport_size({"width": 380, "height": 800})
    page = tab.open(bench.serve(), "month")
    expect(page.locator(".heading")).to_contain_text("3 items wait for a person, in 1 batch.")
    expect(tab.card("tickets").locator(".badge")).to_have_text(["3 to audit", "Finished"])
    tab.assert_fits_a_phone("month")
    tab.follow("from-2000.csv")
    expect(tab.rows("Audits by batch")).to_have_count(3)
    tab.assert_fits_a_phone("batch")


def test_the_tab_of_a_new_lab_leads_to_results(bench, tab):
    page = tab.open(bench.serve(), "month")
    expect(page.locator("main").get_by_role("link", name="Results")).to_be_visible()


def test_forgetting_a_batch_takes_a_deliberate_yes(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    service, _ = open_batch(tab, bench, range(1000, 1004), 2)
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    page.get_by_role("button", name="Forget this batch").dblclick()
    expect(dialog.get_by_role("list", name="This will go")).to_contain_text("with its items and all answers")
    dialog.get_by_role("checkbox").dblclick()
    expect(dialog.get_by_role("button", name="Forget it for good")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    assert len(service.get("/batches").json()["items"]) == 1


def test_forgetting_says_what_is_out_of_reach_and_clears_what_the_tab_kept(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    service, rows = open_batch(tab, bench, range(1000, 1004), 2)
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    give_back(tab, saved(bench, answered(rows)))
    expect(tab.card("The table")).to_contain_text("Took 2 new answers")
    assert page.evaluate("sessionStorage.length") > 0
    tab.press("Forget this batch")
    dialog.get_by_role("checkbox").check()
    dialog.get_by_role("button", name="Forget it for good").dblclick()
    expect(dialog.get_by_role("list", name="This lies outside")).to_contain_text("Your backups.")
    tab.press("Close")
    expect(page.get_by_text("There is no batch of new items")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0
    assert service.get("/batches").json()["items"] == service.get("/uploads").json()["items"] == []


def test_a_batch_that_is_being_worked_is_forgotten_once_its_job_is_cancelled(bench, endpoint, service, tab):
    released = hold_from(endpoint, 0)
    upload = service.post("/uploads", files={"file": ("new.csv", "prompt\nTicket 1001\n")}).json()["upload"]
    name = service.post("/batches", json={"run": "official-1", "items": upload}).json()["batch"]
    assert ticket_in(wait_for(lambda: endpoint.requests)[0]) == 1001
    dialog = tab.open(service, f"batch?name={name}").get_by_role("dialog")
    tab.press("Forget this batch")
    tab.press("Cancel job")
    dialog.get_by_role("checkbox").check()
    tab.press("Forget it for good")
    expect(dialog.get_by_role("heading", level=2)).to_have_text("The batch new.csv is forgotten")
    released.set()


def test_a_stored_upload_can_be_forgotten(bench, tab):
    service = bench.serve()
    for name in ("kept.csv", "secret.csv"):
        service.post("/uploads", files={"file": (name, "prompt\nOne\n")})
    dialog = tab.open(service, "month").get_by_role("dialog")
    tab.press("Forget secret.csv")
    dialog.get_by_role("checkbox").check()
    tab.press("Forget it for good")
    tab.press("Close")
    expect(tab.card("Stored uploads").get_by_role("listitem")).to_have_text([re.compile("^kept.csv")])
