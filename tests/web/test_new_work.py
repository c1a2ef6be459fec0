"""From a spreadsheet to results in real Chromium, without a terminal."""

import base64
import json
import re
import tomllib
import zipfile

from playwright.sync_api import expect

from tests.api.files import drafter, frozen, picture, sums, zipped
from tests.support.endpoint import adds
from tests.support.optional import long
from tests.web.test_decisions import saved

pytestmark = long

DROP = """([name, encoded]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(encoded), (each) => each.charCodeAt(0))], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


def drop(tab, name, content):
    expect(tab.card("1. Your cases")).to_be_visible()
    tab.page.evaluate(DROP, [name, base64.b64encode(content).decode()])


def test_an_empty_lab_leads_from_a_table_to_results_and_asks_only_the_added_cases(bench, tab):
    model = bench.model("m")
    page = tab.open(bench.serve(), "")
    tab.follow("Bring your cases in")
    rows = ["prompt;expected.sum", "Añade 1 y 1000.;1.001", "Añade 2 y 1000.;1.002", "Añade 3 y 1000.;"]
    drop(tab, "sums.csv", "\n".join(rows).encode("cp1252"))
    settle = {"Encoding": "windows-1252", "Rows without an answer": "unknown", "Decimal mark": "comma"}
    while settle:
        asked = page.locator(".needed label", has_text=re.compile("|".join(settle))).inner_text()
        expect(page.locator(".callout.error")).to_have_count(0)
        page.get_by_label(asked).select_option(settle.pop(asked))
    preview = tab.card("3. What a model will see")
    expect(preview).to_contain_text("Añade 2 y 1000.")
    expect(tab.fact("Expected sum")).to_have_text(["1001", "1002"])
    page.get_by_label("Instructions").fill("Add them up.")
    page.keyboard.press("Tab")
    expect(preview).to_contain_text("Add them up.")

    page.get_by_label("Model to try").fill("m.gguf")
    tab.press("Try three cases")
    expect(page.get_by_role("list", name="Tried cases").locator(".badge")).to_have_text(["✓correct"] * 2)
    tab.press("Freeze and pick models")
    expect(page.get_by_role("heading", level=1)).to_have_text("Edition sums-1")
    page.get_by_label("m.gguf").check()
    tab.press("Queue them")
    expect(tab.rows("Scores")).to_contain_text(["✓meets100.080"])

    asked_before = len(model.prompts)
    tab.follow("New work")
    added = "\n".join([*rows, "Añade 4 y 1000.;1.004"]).encode("cp1252")
    page.get_by_label("Drop a table here").set_input_files({"name": "sums.csv", "mimeType": "", "buffer": added})
    expect(preview).to_contain_text("3 cases")
    tab.press("Freeze and pick models")
    expect(page.get_by_label("m, as in official-1: 1 of 3 cases to ask")).to_be_checked()
    tab.press("Queue them")
    expect(tab.rows("Scores")).to_contain_text(["3 correct"])
    assert [prompt[:7] for prompt in model.prompts[asked_before:]] == ["Añade 4"]


def test_the_header_a_list_and_a_ledgers_lines_are_chosen(bench, tab):
    page = tab.open(bench.serve(), "new")
    drop(tab, "bills.csv", b"Bills;Stand: 2026\nNr;Text;Flags;Item\n1;Bill A;late|big;ink\n1;Bill A;late|big;pen\n")
    for title, role in {"Nr": "id", "Text": "prompt", "Flags": "expected", "Item": "line"}.items():
        page.get_by_label(title, exact=True).select_option(role)
    tab.press("Read it again")
    page.get_by_role("checkbox", name="Flags").check()
    expect(tab.fact("Expected Flags")).to_have_text(['["late", "big"]'])
    expect(tab.fact("Expected lines")).to_have_text(['[{"Item": "ink"}, {"Item": "pen"}]'])
    page.get_by_label("Header row").fill("1")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("The header has: 'Bills', 'Stand: 2026'")


def test_columns_and_labels_are_chosen_and_a_case_shows_its_image(bench, endpoint, tab):
    endpoint.script = lambda _: "red"
    seeing = bench.toml("seeing.toml", base_url=endpoint.url, served_name="seeing", capabilities=["vision"])
    bench.run("model", "add", "seeing", seeing, status=0)
    page = tab.open(bench.serve(), "new")
    table = "Question,Scan,Colour\n" + "".join(f"Colour of {n}?,a.png,{('red', 'blue')[n % 2]}\n" for n in range(12))
    drop(tab, "scans.zip", zipped({"scans.csv": table, "a.png": picture(37)}))
    expect(page.get_by_role("alert")).to_contain_text("Which column is what?")
    for title, role in {"Question": "prompt", "Scan": "attachment", "Colour": "expected"}.items():
        page.get_by_label(title, exact=True).select_option(role)
    tab.press("Read it again")
    preview = tab.card("3. What a model will see")
    expect(preview.locator("img").first).to_have_js_property("naturalWidth", 37)
    page.get_by_label("The answer: blue, red").check()
    expect(preview).to_contain_text(re.compile(r"blue\W+red"))
    tab.press("Freeze and pick models")
    page.get_by_label("seeing").check()
    tab.press("Queue them")
    tab.rows("Slices").get_by_role("link", name="blue").click()
    expect(page.get_by_role("group", name="Prompt (user)").locator("img")).to_have_js_property("naturalWidth", 37)
    expect(tab.rows("Expected and given").locator("td")).to_have_text(["blue", "red", "✕incorrect"])


def test_drafts_are_confirmed_and_then_used(bench, endpoint, tab):
    endpoint.script = drafter
    models = [bench.register(name, endpoint) for name in "ab"]
    page = tab.open(bench.serve(), "new")
    drop(tab, "sums.csv", b"id,prompt\n" + b"".join(b"c%d,Add %d and 100.\n" % (n, n) for n in (1, 2, 3)))
    for model in models:
        page.get_by_label(model, exact=True).check()
    page.get_by_label("Fields to ask for").fill("sum")
    tab.press("Draft the answers")
    listed = page.get_by_role("navigation", name="Cases").get_by_role("link")
    expect(listed).to_have_text(["c2?disputed", "c1to check", "c3to check"])
    expect(tab.rows("What each model gave").locator("td")).to_have_text(["102", "0"])
    answer = page.get_by_label("sum", exact=True)
    answer.fill("102")
    answer.press("Enter")
    expect(answer).to_have_value("101")
    answer.fill("7")
    answer.press("Enter")
    expect(answer).to_have_value("103")
    expect(tab.card("2 of 3 cases confirmed")).to_be_visible()
    tab.press("Use the confirmed rows")
    expect(tab.fact("Expected sum")).to_have_text(["102", "7"])


@long
def test_a_draft_shows_that_someone_else_has_confirmed_the_open_case(bench, endpoint, tab):
    endpoint.script = drafter
    table = bench.write("sums.csv", "id,prompt\nc1,Add 1 and 100.\nc2,Add 2 and 100.\n")
    options = "--base-url", endpoint.url, "--family", table, "--fields", "sum", "--out", "d.csv"
    name, service = bench.json("draft", "a", *options)["draft"], bench.serve()
    page = tab.open(service, f"draft?name={name}")
    answer = page.get_by_label("sum", exact=True)
    tab.expected_error = "409"
    answer.fill("8")
    service.post(f"/drafts/{name}/confirmations", json={"id": "c1", "values": {"sum": "7"}})
    answer.press("Enter")
    expect(page.get_by_text("someone else has confirmed this case (sum: 7)")).to_be_visible()
    assert service.get(f"/drafts/{name}/case?id=c1").json()["values"] == {"sum": "7"}
    answer.press("Enter")
    expect(answer).to_have_value("102")
    assert service.get(f"/drafts/{name}/case?id=c1").json()["values"] == {"sum": "8"}


def test_a_tuning_leads_to_a_run_its_month_its_capacity_and_its_recipe(bench, endpoint, tab):
    endpoint.script = lambda request: adds(request) if "Take care" in json.dumps(request) else '{"sum": 0}'
    bench.register("remote", endpoint)
    service = bench.serve()
    edition = frozen(service, "sums.csv", sums(30), practice="0.5")
    page = tab.open(service, f"tune?edition={edition}")
    page.get_by_label("A system prompt to try").fill("Take care.")
    tab.press("Queue the tuning")
    assert tomllib.loads(saved(tab, "Settings file").path().read_text())["system_prompt"] == "Take care."
    tab.press("Run the best settings")
    expect(page.locator("#notice")).to_contain_text("as job")
    tab.follow(f"Edition {edition}")
    expect(tab.rows("Scores")).to_contain_text(["✓meets100.080"])

    month = {"Items a month": 600, "Minutes to do one": 5, "Minutes to check one": 1, "An hour's cost": 30}
    for label, value in month.items():
        page.get_by_label(label).fill(str(value))
    tab.press("Work it out")
    expect(tab.card("What a month costs")).to_contain_text("1,500")
    assert "600 items a month" in saved(tab, "Download the sheet as Markdown").path().read_text()

    tab.rows("Scores").get_by_role("link").first.click()
    recipe = zipfile.ZipFile(saved(tab, "Recipe for sums").path())
    assert any(b"Take care." in recipe.read(name) for name in recipe.namelist())
    page.get_by_label("Users at once").fill("1, 2")
    tab.press("Queue the capacity probe")
    expect(tab.card("Probes").get_by_role("link")).to_have_count(2)
    tab.follow("probe-2")
    expect(tab.rows("Capacity").locator("th")).to_have_text(["1", "2"])
