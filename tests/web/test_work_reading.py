"""New work in real Chromium: how an upload is read, and what is frozen."""

import re

from playwright.sync_api import expect

from tests.api.files import frozen, picture, sums, zipped
from tests.support.bench import wait_for
from tests.support.optional import long
from tests.web.bringing_in import (
    FILE_OPTIONS,
    PREVIEW,
    TERMS,
    choose_columns,
    drop,
    drop_on,
    family_of,
    freeze,
    pdf_saying,
    unfold,
)

pytestmark = long

OWN_TITLES = "Nr,Question,Sum"
FREEZING = {"phase": "freezing", "detail": "sums"}
OWN_COLUMNS = ["id=Nr", "prompt=Question", "expected=Sum"]


def labelled(count):
    return "prompt,expected\n" + "".join(f"Ticket {n},{('card', 'pin')[n % 2]}\n" for n in range(count))


def test_an_empty_lab_leads_from_a_table_to_results_and_asks_only_the_added_cases(bench, tab):
    model, service = bench.model("m"), bench.serve()
    page = tab.open(service, "")
    tab.follow("Bring your cases in")
    rows = ["prompt;expected.sum", "Añade 1 y 1000.;1.001", "Añade 2 y 1000.;1.002", "Añade 3 y 1000.;"]
    drop(tab, "my sums.csv", "\n".join(rows).encode("cp1252"))
    settle = {"Encoding": "windows-1252", "Rows without an answer": "unknown", "Decimal mark": "comma"}
    while settle:
        asked = page.locator(".needed label", has_text=re.compile("|".join(settle))).inner_text()
        expect(page.locator(".callout.error")).to_have_count(0)
        page.get_by_label(asked, exact=True).select_option(settle.pop(asked))
    expect(tab.card(PREVIEW)).to_contain_text("Añade 2 y 1000.")
    expect(tab.fact("Expected sum")).to_have_text(["1001", "1002"])
    page.get_by_label("Instructions").fill("Add them up.")
    expect(tab.card(PREVIEW)).to_contain_text("Add them up.")
    unfold(tab, TERMS)
    page.get_by_label("Set apart for practice").select_option("none")
    freeze(tab, "my-sums-1")
    page.get_by_label("m.gguf").check()
    tab.press("Queue them")
    wait_for(lambda: service.job(1).get("state") == "done")
    assert service.get("/editions/my-sums-1/results").json()["results"][0]["score"] == 100

    asked_before = len(model.prompts)
    tab.switch_to("New work")
    added = "\n".join([*rows, "Añade 4 y 1000.;1.004"]).encode("cp1252")
    page.get_by_label("Drop a table here").set_input_files({"name": "my sums.csv", "mimeType": "", "buffer": added})
    expect(tab.card(PREVIEW)).to_contain_text("3 cases")
    expect(page.get_by_label("Read it like")).to_have_value("my-sums")
    freeze(tab, "my-sums-2")
    expect(page.get_by_label("m, as in official-1: 1 of 3 cases to ask")).to_be_checked()
    tab.press("Queue them")
    wait_for(lambda: service.job(2).get("state") == "done")
    assert [prompt[:7] for prompt in model.prompts[asked_before:]] == ["Añade 4"]


def test_a_column_that_is_chosen_just_before_the_freeze_is_frozen(bench, tab):
    service = bench.serve()
    tab.open(service, "new")
    drop(tab, "t.csv", "prompt,expected,Checked\nOne?,old,new\n")
    expect(tab.fact("Expected")).to_have_text("old")
    choose_columns(tab, Checked="expected")
    expect(tab.page.get_by_role("button", name="Freeze and pick models")).to_be_disabled()
    freeze(tab, "t-1")
    assert "One?,new" in service.get("/editions/t-1/table?format=csv").text


def test_nothing_is_frozen_while_the_choices_on_the_screen_cannot_be_read(bench, tab):
    service = bench.serve()
    page = tab.open(service, "new")
    drop(tab, "sums.csv", sums(1))
    unfold(tab, TERMS)
    page.get_by_label("Threshold").fill("high")
    expect(page.get_by_role("alert")).to_contain_text("threshold")
    page.get_by_role("button", name="Freeze and pick models").click(force=True)
    page.get_by_label("Threshold").fill("70")
    freeze(tab, "sums-1")
    assert family_of(service, "sums-1")["threshold"] == 70


def test_the_header_a_list_and_a_ledgers_lines_are_chosen(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "bills.csv", b"Bills;Stand: 2026\nNr;Text;Flags;Item\n1;Bill A;late|big;ink\n1;Bill A;late|big;pen\n")
    choose_columns(tab, Nr="id", Text="prompt", Flags="expected", Item="line")
    expect(page.get_by_role("alert")).to_contain_text("several values")
    page.get_by_role("group", name="Columns with several values").get_by_label("Flags").check()
    expect(tab.fact("Expected Flags")).to_have_text(['["late", "big"]'])
    expect(tab.fact("Expected lines")).to_have_text(['[{"Item": "ink"}, {"Item": "pen"}]'])
    unfold(tab, FILE_OPTIONS)
    page.get_by_label("Header row").fill("1")
    expect(page.get_by_role("alert")).to_contain_text("The header has: 'Bills', 'Stand: 2026'")


def test_a_separator_no_header_and_a_practice_column_are_chosen(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "t.csv", "One, two|3|yes\nTwo, three|5|\nThree, four|7|\n")
    unfold(tab, FILE_OPTIONS)
    page.get_by_label("Separator").select_option("bar")
    page.get_by_label("Header row").fill("0")
    choose_columns(tab, C="practice", A="prompt", B="expected")
    expect(tab.card(PREVIEW)).to_contain_text("Two, three")
    expect(tab.card("4. Find a model")).to_contain_text("2 scored cases and 1 practice case will be frozen")


def test_the_pages_of_a_pdf_are_shown_as_images_on_request(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(
        tab,
        "t.zip",
        zipped(
            {
                "t.csv": "prompt,attachment,expected\nTotal?,a.pdf,7\n",
                "a.pdf": pdf_saying("The total is 7 euros, to be paid in May."),
            }
        ),
    )
    expect(tab.card(PREVIEW)).to_contain_text("The total is 7")
    unfold(tab, FILE_OPTIONS)
    page.get_by_label("Pages of PDFs").select_option("images")
    expect(tab.card(PREVIEW).locator("img")).to_have_count(1)


def test_columns_and_labels_are_chosen_and_a_case_shows_its_image(bench, tab):
    service = bench.serve()
    page = tab.open(service, "new")
    table = "Question,Scan,Colour\n" + "".join(f"Colour of {n}?,a.png,{('red', 'blue')[n % 2]}\n" for n in range(12))
    drop(tab, "scans.zip", zipped({"scans.csv": table, "a.png": picture(37)}))
    expect(page.get_by_role("alert")).to_contain_text("Which column is what?")
    choose_columns(tab, Question="prompt", Scan="attachment", Colour="expected")
    expect(tab.card(PREVIEW).locator("img").first).to_have_js_property("naturalWidth", 37)
    tab.press("Tell them the list")
    expect(page.get_by_label("The answer: blue, red")).to_be_checked()
    expect(tab.card(PREVIEW).get_by_role("group", name="Before every case")).to_contain_text(re.compile(r"blue\W+red"))
    expect(tab.card("4. Find a model")).to_contain_text("none on this machine can see images")
    freeze(tab, "scans-1")
    assert family_of(service, "scans-1")["needs"] == ["vision"]


def test_an_uploaded_image_is_shown_with_its_judged_case(bench, endpoint, tab):
    endpoint.script = lambda _: "red"
    seeing = bench.toml("seeing.toml", base_url=endpoint.url, served_name="seeing", capabilities=["vision"])
    bench.run("model", "add", "seeing", seeing, status=0)
    service, table = bench.serve(), "id,prompt,attachment,expected\nc1,Colour?,a.png,blue\n"
    edition = frozen(service, "scans.zip", zipped({"scans.csv": table, "a.png": picture(37)}))
    run = service.wait(service.enqueue("seeing", edition), "done")["run"]
    page = tab.open(service, f"case?run={run}&id=c1")
    expect(page.locator("main img").first).to_have_js_property("naturalWidth", 37)
    expect(tab.rows("Expected and given").locator("td")).to_have_text(["blue", "red", "✕incorrect"])


def test_a_reload_and_back_keep_the_upload_and_the_choices(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(6, OWN_TITLES))
    choose_columns(tab, Question="prompt", Sum="expected")
    page.get_by_label("Take at most").select_option("8")
    page.get_by_label("Instructions").fill("Add them up.")
    page.reload()
    expect(tab.card(PREVIEW)).to_contain_text("Add them up.")
    tab.switch_to("Overview")
    expect(tab.card("Queue")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Sum", exact=True)).to_have_value("expected")
    expect(page.get_by_label("Take at most")).to_have_value("8")


def test_a_mended_file_keeps_what_was_chosen_for_it(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(3, OWN_TITLES))
    choose_columns(tab, Question="prompt", Sum="expected")
    page.get_by_label("Instructions").fill("Add them up.")
    drop(tab, "sums.csv", sums(4, OWN_TITLES))
    expect(tab.card(PREVIEW)).to_contain_text("4 cases")
    expect(tab.card(PREVIEW)).to_contain_text("Add them up.")


def test_another_file_is_not_read_as_the_one_before(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(3))
    page.get_by_label("Instructions").fill("Add them up.")
    drop(tab, "other.csv", sums(4))
    expect(tab.card(PREVIEW)).to_contain_text("4 cases")
    expect(page.get_by_label("Instructions")).to_have_value("")


def test_a_choice_just_after_the_same_file_came_again_is_frozen(bench, tab):
    tab.page.clock.install()
    service, table = bench.serve(), "prompt,expected,Checked\nOne?,old,new\n"
    page = tab.open(service, "new")
    drop(tab, "t.csv", table)
    expect(tab.fact("Expected")).to_have_text("old")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 5"))
    with page.expect_response("**/families"):
        drop(tab, "t.csv", table)
    choose_columns(tab, Checked="expected")
    page.clock.resume()
    freeze(tab, "t-1")
    assert "One?,new" in service.get("/editions/t-1/table?format=csv").text


def test_of_several_dropped_files_none_is_taken(bench, tab):
    service = bench.serve()
    page = tab.open(service, "new")
    drop_on(page.locator(".drop"), {"a.csv": sums(3), "b.csv": sums(4)})
    expect(page.get_by_role("alert")).to_contain_text("Give one file at a time.")
    assert service.get("/uploads").json()["items"] == []


def test_a_file_that_is_dropped_beside_its_place_does_not_replace_the_page(bench, tab):
    page = tab.open(bench.serve(), "new")
    assert not drop_on(page.get_by_role("heading", level=1), {"a.csv": sums(3)})


def test_a_reload_does_not_lose_a_freeze_that_is_under_way(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(6))
    tab.press("Freeze and pick models")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    expect(page).to_have_url(re.compile("results.edition=sums-1"))


def test_no_choice_can_be_changed_during_a_freeze(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(6))
    expect(tab.card(PREVIEW)).to_be_visible()
    page.route("**/tasks/*", lambda route: route.fulfill(json={"state": "running", "progress": FREEZING}))
    tab.press("Freeze and pick models")
    expect(page.get_by_text("Freezing sums")).to_be_visible()
    instructions = page.get_by_label("Instructions")
    instructions.focus()
    expect(instructions).not_to_be_focused()


def test_recalled_columns_that_a_table_lacks_are_named_and_can_be_dropped(bench, tab):
    service = bench.serve()
    frozen(service, "sums.csv", sums(3, OWN_TITLES), column=OWN_COLUMNS)
    tab.open(service, "new")
    drop(tab, "sums.csv", sums(4))
    expect(tab.card("2. How it is read")).to_contain_text("this table lacks them: Nr, Question, Sum")
    tab.press("Do without them")
    expect(tab.card(PREVIEW)).to_contain_text("4 cases")


def test_that_every_case_will_be_asked_again_is_shown_before_the_freeze(bench, tab):
    service = bench.serve()
    frozen(service, "tickets.csv", labelled(12), labels=["true"])
    tab.open(service, "new")
    drop(tab, "tickets.csv", labelled(12) + "Ticket 99,rate\n")
    expect(tab.card("4. Find a model")).to_contain_text("every case will be asked again")
    assert len(service.get("/editions").json()["items"]) == 1


def test_a_table_with_a_corrected_answer_corrects_the_key(bench, endpoint, tab):
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(4))
    service.wait(service.enqueue(bench.register("remote", endpoint), edition), "done")
    page = tab.open(service, "new")
    drop(tab, "sums.csv", sums(4).replace(",102", ",7"))
    tab.press("Show what would change")
    expect(tab.rows("Corrected answers").locator("td")).to_have_text(["102", "7"])
    expect(tab.card("4. Correct the answers")).to_contain_text("remote goes from 100.0 to 75.0")
    page.get_by_label("What was wrong").fill("A slip.")
    tab.press("Correct the answers")
    expect(page).to_have_url(re.compile("results"))
    assert [made["reason"] for made in service.get(f"/editions/{edition}").json()["amendments"]] == ["A slip."]


def test_a_table_that_would_undo_a_correction_needs_a_word_to_do_so(bench, tab):
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(4))
    service.post(f"/editions/{edition}/amendments", json={"reason": "A slip.", "values": {"c2": {"sum": "7"}}})
    page = tab.open(service, "new")
    drop(tab, "sums.csv", sums(4).replace(",103", ",8"))
    tab.press("Show what would change")
    expect(page.get_by_role("alert")).to_contain_text("would undo what an earlier amendment corrected in: c2")
    tab.press("Let this table undo them")
    expect(tab.rows("Corrected answers").locator("th")).to_contain_text(["c2", "c3"])


def test_an_upload_is_forgotten_from_its_page(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", sums(3))
    expect(tab.card(PREVIEW)).to_be_visible()
    tab.press("Forget this upload")
    page.get_by_label("I have read this").check()
    tab.press("Forget it for good")
    expect(page.get_by_text("Drop a table here, or choose a file")).to_be_visible()
    assert list((bench.home / "uploads").glob("*/files")) == []
