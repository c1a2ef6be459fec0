"""Finding the best model, in real Chromium."""

import re
import threading

import pytest
from playwright.sync_api import expect

from hardware import DeviceLock
from tests.api.files import frozen, sums
from tests.support.bench import wait_for
from tests.support.endpoint import adds, refuses
from tests.support.optional import long
from tests.support.topics import topical
from tests.web.bringing_in import choose_columns, drop, family_of, unfold

pytestmark = long

TICKETS = "Text,Team\n" + "".join(f"{case['prompt']},{case['expected']}\n" for case in map(topical, range(60)))


@pytest.fixture(autouse=True)
def _without_the_hub(monkeypatch):
    """The classifier then does without its encoder."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def entrants(tab):
    return tab.card("Candidates").get_by_role("listitem")


def find_best(tab):
    tab.page.get_by_role("button", name="Find the best model").click()


def test_one_button_leads_from_a_table_to_a_result_on_a_machine_without_models(bench, tab):
    service = bench.serve()
    page = tab.open(service, "new")
    drop(tab, "tickets.csv", TICKETS)
    choose_columns(tab, Text="prompt", Team="expected")
    expect(page.locator("button.primary:visible")).to_have_text(["Find the best model"])
    page.get_by_label("Take at most").select_option("2 hours")
    page.get_by_role("button", name="Find the best model").dblclick()
    expect(tab.card("Finished")).to_contain_text("The race chose classifier")
    (choice,) = service.get("/choices?edition=tickets-1").json()["items"]
    assert (choice["hours"], [candidate["model"] for candidate in choice["candidates"]]) == (2, ["classifier"])
    assert family_of(service, "tickets-1")["practice_cases"] == 18
    tab.follow("See what it can do")
    expect(page).to_have_url(re.compile("results.edition=tickets-1&family=tickets"))


def test_a_race_that_waits_for_the_device_says_so(bench, tab):
    tab.open(bench.serve(), "new")
    drop(tab, "tickets.csv", TICKETS)
    choose_columns(tab, Text="prompt", Team="expected")
    with DeviceLock(bench.folder, "cpu") as lock:
        assert lock.try_acquire()
        find_best(tab)
        expect(tab.card("Under way")).to_contain_text("Waiting: another labbench process has the device.")
        expect(tab.card("Under way")).to_contain_text("classifier has not started yet.")


def test_without_a_model_that_can_do_the_task_the_page_says_what_to_do(bench, tab):
    service = bench.serve()
    page = tab.open(service, "new")
    drop(tab, "sums.csv", sums(10))
    card = tab.card("4. Find a model")
    expect(card).to_contain_text("This task needs a language model")
    expect(card.get_by_role("checkbox", name=re.compile(r"[\d.]+ [GM]iB to download")).first).to_be_visible()
    expect(card.get_by_role("checkbox", checked=True)).to_have_count(0)
    find_best(tab)
    expect(page.get_by_text("Tick at least one model")).to_be_visible()
    assert service.get("/editions").json()["items"] == []


def test_only_the_ticked_candidates_race_and_a_download_that_fails_is_named(bench, endpoint, tab):
    for name in ("kept", "unticked"):
        bench.register(name, endpoint)
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(20))
    page.get_by_label("unticked").uncheck()
    unfold(tab, "More candidates")
    page.get_by_role("checkbox", name="to download").first.check()
    unfold(tab, "More candidates")
    find_best(tab)
    expect(tab.card("Finished")).to_be_visible()
    expect(entrants(tab)).to_have_text([re.compile("kept.*Chosen"), re.compile("hf:.*Not tried")])
    assert {request["model"] for request in endpoint.requests} == {"kept"}


def test_a_race_is_shown_as_it_goes_and_is_stopped_and_resumed(bench, endpoint, tab):
    may_answer = threading.Event()
    endpoint.script = lambda request: (len(endpoint.requests) <= 2 or may_answer.wait(120)) and adds(request)
    bench.register("remote", endpoint)
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(20), practice="0.5")
    page = tab.open(service, f"choice?id={service.post('/choices', json={'edition': edition}).json()['id']}")
    expect(tab.card("Under way")).to_contain_text("Asking: 2 of 10 cases")
    tab.switch_to("Overview")
    tab.card("Running now").get_by_role("link", name="the race on sums-1").click()
    tab.press("Stop the race")
    expect(tab.card("Stopped")).to_contain_text("gives no score")
    assert not any(map(service.get("/dashboard/queue").json().get, ("queued", "running")))
    may_answer.set()
    tab.press("Resume the race")
    expect(tab.card("Finished")).to_contain_text("The race chose remote")
    assert not re.search(r"delegate|meets|100\.0", page.inner_text("main"))


def test_a_race_whose_candidates_all_fail_says_why(bench, endpoint, tab):
    endpoint.script = lambda _: refuses(401, "bad key")
    bench.register("remote", endpoint)
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(10), practice="0.5")
    choice = service.post("/choices", json={"edition": edition}).json()["id"]
    wait_for(lambda: service.get(f"/choices/{choice}").json()["state"] == "stopped")
    tab.open(service, f"choice?id={choice}")
    expect(tab.card("Stopped")).to_contain_text("No model is chosen")
    expect(entrants(tab)).to_contain_text("It failed.")


def test_a_race_is_started_from_a_tasks_page_and_is_listed_there(bench, endpoint, tab):
    bench.register("remote", endpoint)
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(10), practice="0.5")
    page = tab.open(service, f"results?edition={edition}")
    find_best(tab)
    tab.follow("See what it can do")
    tab.unfold("Find the best model")
    expect(page.get_by_role("list", name="Races")).to_contain_text("Race 1 chose remote")
