"""A task's page in real Chromium: the decision, the monthly figures, and the way between tasks and editions."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.audits import break_promise, delegated_run
from tests.support.batches import gated
from tests.support.endpoint import adds, refuses
from tests.support.nights import loses_first, night
from tests.support.optional import long
from tests.support.tickets import routes, ticket, ticket_in, tickets

pytestmark = long

MODEL = "a-model-with-a-long-name-14b-instruct"
MONTH = {"Items a month": 600, "Minutes to do one": 5, "Minutes to check one": 1, "An hour's cost": 30}
HOSTILE = "<img src=/hacked>"


def sorted_into_queues(request):
    number = ticket_in(request)
    return queue_of(number + (number % 20 == 3 or number == 505))


def queue_of(number):
    return HOSTILE if number % 20 == 4 else f"queue_{number % 20}"


@pytest.fixture(scope="module")
def office(shared):
    """A lab for tests that leave it as it is.

    Edition e has tickets, where the last of two models earns a gate, and queues. Of sums, only the older has a run.
    """
    bench, endpoint = shared
    bench.set(currency="EUR")
    bench.run("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(2, "older"), status=0)
    bench.edition(3, "newer")
    cases = [ticket(number, expected=queue_of(number)) for number in range(500, 580)]
    queues = bench.family("queues", cases, labels=list(map(queue_of, range(20))))
    bench.run("edition", "freeze", "e", "--family", tickets(bench, 150), queues, status=0)
    scripts = {"poor": routes(lambda request: ticket_in(request) % 2), MODEL: gated}
    for model, script in scripts.items():
        endpoint.script = lambda request, script=script: (
            script(request) if ticket_in(request) < 500 else sorted_into_queues(request)
        )
        bench.run("run", model, "--base-url", endpoint.url, "--edition", "e", status=0)
    service = bench.serve()
    bench.leave()
    return service


def type_month(page, figures=MONTH):
    for label, value in figures.items():
        page.get_by_label(label).press_sequentially(str(value))


def decision(tab):
    return tab.card("The decision").get_by_role("heading")


def choose(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).select_option(option)


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (380, 640)])
def test_the_first_screen_holds_the_model_and_the_decision(office, tab, width, height):
    tab.page.set_viewport_size({"width": width, "height": height})
    tab.open(office, "results?edition=e")
    expect(decision(tab)).to_contain_text(f"Let {MODEL} finish the items that it is surest of")
    for shown in (decision(tab), tab.fact("Recommended model").get_by_role("link"), tab.fact("Does alone")):
        expect(shown).to_be_in_viewport(ratio=1)
    expect(tab.page.get_by_role("table")).to_have_count(0)


def test_the_cost_follows_the_typing_and_is_the_downloaded_sheets(office, tab):
    page = tab.open(office, "results?edition=e")
    expect(tab.fact("A month costs")).to_contain_text("Not known")
    type_month(page)
    expect(tab.fact("A month costs")).to_contain_text("Against 1,500 EUR by hand")
    expect(page.get_by_label("An hour's cost")).to_be_focused()
    alone, cost = (tab.fact(name).locator("b").inner_text() for name in ("Does alone", "A month costs"))
    tab.unfold("Download the sheet")
    with page.expect_download() as waiting:
        tab.press("Download the sheet as Markdown")
    assert f"{MODEL} does {alone} alone; a month costs {cost} plus running it" in waiting.value.path().read_text()
    expect(page.get_by_role("figure", name="Who does the items")).to_contain_text(f"{alone} by {MODEL} alone")


def test_typed_figures_outlast_a_reload_the_tab_and_back(office, tab):
    page = tab.open(office, "results?edition=e&family=queues")
    type_month(page)

    def by_the_tab():
        tab.switch_to("Overview")
        expect(tab.card("Queue")).to_be_visible()
        tab.switch_to("Results")

    def by_back():
        tab.follow("All cases")
        expect(tab.card("The decision")).to_have_count(0)
        page.go_back()

    for come_back in (page.reload, by_the_tab, by_back):
        come_back()
        expect(page.get_by_role("heading", level=1)).to_have_text("queues")
        expect(page.get_by_label("Items a month")).to_have_value("600")
        expect(tab.fact("A month costs")).to_contain_text("1,500 EUR by hand")


def test_each_task_has_its_own_figures_and_the_edition_their_total(office, tab):
    page = tab.open(office, "results?edition=e")
    type_month(page)
    choose(page, "Task", "queues")
    expect(page.get_by_role("heading", level=1)).to_have_text("queues")
    expect(page.get_by_role("combobox", name="Task")).to_be_focused()
    expect(page.get_by_label("Items a month")).to_have_value("")
    type_month(page, MONTH | {"Items a month": 44})
    expect(tab.fact("A month costs")).to_contain_text("110 EUR by hand")
    tab.unfold("All its tasks")
    expect(tab.card("All its tasks")).to_contain_text("against 1,610 EUR by hand")
    tab.card("All its tasks").get_by_role("link", name="tickets").click()
    expect(page.get_by_label("Items a month")).to_have_value("600")


def test_a_link_carries_the_figures(office, tab):
    page = tab.open(office, "results?edition=e&volume=600&manual_minutes=5&review_minutes=1&tickets.hourly_cost=3")
    expect(tab.fact("A month costs")).to_contain_text("150 EUR by hand")
    page.get_by_label("An hour's cost").fill("30")
    expect(tab.fact("A month costs")).to_contain_text("1,500 EUR by hand")
    other = tab.context.new_page()
    other.goto(page.url)
    expect(other.get_by_role("region", name="The decision")).to_contain_text("1,500 EUR by hand")


@pytest.mark.parametrize(
    ("label", "typed", "said"),
    [
        ("Items a month", "2.000", "“Items a month” must be a whole number"),
        ("The hardware's price", "2.000", "could mean two things. Write 2000, or"),
        ("Items a month", "", "Give the items a month too."),
        ("Minutes to do one", "1,5", "“Minutes to do one” must be a number such as 1.5"),
        ("Share of errors that a check finds", "90", "must be a number from 0 to 1"),
    ],
)
def test_a_slip_in_a_figure_gives_no_cost(office, tab, label, typed, said):
    page = tab.open(office, "results?edition=e")
    type_month(page)
    expect(tab.fact("A month costs")).to_contain_text("by hand")
    page.get_by_text("Errors and hardware").click()
    page.get_by_label(label).fill(typed)
    expect(tab.card("Your figures").get_by_role("status")).to_contain_text(said)
    expect(tab.fact("A month costs")).to_contain_text("Not known")


def test_the_chosen_models_evidence_comes_first_and_stays_unfolded(office, tab):
    page = tab.open(office, "results?edition=e")
    expect(page.locator(".chapter > h2").first).to_have_text(f"The evidence on {MODEL}")
    page.locator("summary", has_text="Which items need a person").press("Enter")
    expect(tab.rows("Gates").locator("th")).to_have_text([MODEL])
    page.reload()
    expect(tab.rows("Gates")).to_be_visible()


def test_score_is_drawn_against_cost_with_the_recommended_model_marked(office, tab):
    tab.open(office, "results?edition=e")
    tab.unfold("Score against cost")
    poor, good = tab.page.get_by_role("img", name="Score against time").locator(".candidate").all()
    expect(good.locator("title")).to_contain_text(f"{MODEL}: 90.0 (84.1 to 93.9)")
    assert [mark.locator(".chosen").count() for mark in (poor, good)] == [0, 1]
    assert float(good.get_attribute("y")) < float(poor.get_attribute("y"))
    expect(tab.rows("Score against time")).to_contain_text(["keep with a person", "review"])


def test_a_matrix_shows_the_worst_pairs_and_then_all_labels(office, tab):
    page = tab.open(office, "results?edition=e&family=queues")
    tab.unfold("What it confuses")
    rows = tab.rows("Confusions")
    expect(rows).to_have_count(12)
    expect(rows.first.locator("td").nth(1)).to_have_attribute("title", f"Expected queue_3, given {HOSTILE}: 4 of 4")
    expect(rows.nth(1).locator("th")).to_have_text(HOSTILE)
    tab.press("Show 20 labels")
    expect(rows).to_have_count(20)
    rows.first.get_by_role("link").click()
    expect(page.get_by_role("navigation", name="Cases").get_by_role("link")).to_have_count(4)


def test_with_all_unfolded_it_fits_a_phone_and_names_no_command(office, tab):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    page = tab.open(office, "results?edition=e&volume=600")
    tab.unfold(*page.locator(".entry > summary > :first-child").all_inner_texts())
    expect(tab.rows("Losses")).to_have_count(2)
    expect(page.locator("[aria-busy]")).to_have_count(0)
    tab.assert_fits_a_phone("results")
    assert not re.search(r"labbench [a-z]+ [A-Za-z]*-|labbench (tune|diagnose)|\s--\w", page.inner_text("main"))


def test_an_edition_without_results_offers_models_and_leads_to_the_last_results(office, tab):
    page = tab.open(office, "results?edition=newer")
    expect(page.locator("main")).to_contain_text("No results yet")
    expect(tab.card("Find the best model")).to_be_in_viewport()
    expect(tab.card("Run models")).to_be_visible()
    tab.follow("edition older")
    expect(tab.fact("Recommended model")).to_contain_text("Scored 100.0")
    choose(page, "Edition", "newer")
    expect(tab.card("The decision")).to_have_count(0)


def test_an_older_edition_leads_to_the_newer_results(bench, endpoint, tab):
    endpoint.script = adds
    for cases, name in enumerate(("older", "newer"), 2):
        bench.run("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(cases, name), status=0)
    page = tab.open(bench.serve(), "results?edition=older")
    expect(page.locator("main")).to_contain_text("This task has newer results, in edition newer.")


def test_an_unknown_edition_or_task_is_named(office, tab):
    page = tab.open(office, "results?edition=e&family=absent")
    expect(page.get_by_role("alert")).to_contain_text("Edition e has no task “absent”.")
    tab.expected_error = "404"
    tab.open(office, "results?edition=absent")
    expect(page.get_by_role("alert")).to_contain_text("absent")
    expect(tab.card("The decision")).to_have_count(0)


def test_a_pass_that_ends_brings_its_decision_and_leaves_the_typing(bench, endpoint, tab):
    endpoint.script = lambda request: refuses(418, "no") if ticket_in(request) == 2 else routes()(request)
    bench.run("run", bench.register("m", endpoint), "--family", tickets(bench, 4))
    service = bench.serve()
    page = tab.open(service, "results")
    expect(decision(tab)).to_have_text("There is no advice for m: its run is incomplete.")
    expect(tab.fact("Does alone")).to_contain_text("Not known")
    page.get_by_label("Items a month").press_sequentially("12")
    endpoint.script = routes()
    service.enqueue("m", "tickets-1")
    expect(decision(tab)).to_have_text("Let m draft this, and have a person check.")
    page.keyboard.type("3")
    expect(page.get_by_label("Items a month")).to_have_value("123")


def test_a_broken_promise_stands_in_the_opening(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    break_promise(bench)
    tab.open(bench.serve(), "results")
    expect(tab.fact("Audits")).to_have_text("Promise broken12 of 12 audited items wrong (100%)")
    expect(tab.fact("Does alone")).to_contain_text("0%")
    expect(tab.card("The decision")).to_contain_text("Have a person check the items that were automatic")


def test_drift_lowers_the_opening_and_a_dated_edition_takes_no_items(bench, endpoint, tab):
    delegated_run(bench, endpoint)
    night(bench, endpoint, 1, loses_first(10))
    service = bench.serve()
    page = tab.open(service, "results")
    expect(decision(tab)).to_have_text("Let m draft this, and have a person check.")
    expect(tab.card("The decision")).to_contain_text("The advice has fallen from delegate to review")
    expect(tab.card("Next month")).to_be_visible()
    tab.open(service, "results?edition=tickets-1-2030-01-01")
    expect(page.locator("main")).to_contain_text("Dated edition.")
    expect(tab.fact("Does alone")).to_be_visible()
    expect(tab.card("Next month")).to_have_count(0)


def test_a_forgotten_edition_is_not_where_the_tab_leads(bench, endpoint, tab):
    endpoint.script = adds
    bench.run("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(2, "older"), status=0)
    bench.edition(3, "newer")
    page = tab.open(bench.serve(), "results?edition=older")
    tab.unfold("Forget this edition")
    tab.press("Forget this edition")
    page.get_by_label("I have read this").check()
    tab.press("Forget it for good")
    tab.press("Close")
    expect(page.locator(".heading")).to_contain_text("Edition newer")
    expect(page.locator("main")).not_to_contain_text("older")


def test_an_edition_that_waits_for_a_model_says_so(bench, endpoint, tab):
    bench.edition()
    bench.register("m", endpoint)
    service = bench.serve()
    service.post("/queue/pause")
    page = tab.open(service, "results")
    expect(page.locator("main")).to_contain_text("This edition has no score.")
    service.enqueue("m")
    expect(page.locator("main")).to_contain_text("Work on it is under way.")
    service.post("/queue/resume")
    expect(tab.fact("Recommended model")).to_contain_text("Scored 100.0")
