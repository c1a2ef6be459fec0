"""The grid of cases and a case's page, in real Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import adds, calls, prompt_of, says
from tests.support.optional import long

pytestmark = long

HOSTILE = '<script>window.hacked = 1</script><img src="/hacked" onerror="window.hacked = 1">\n  <b>bold</b>'
HOSTILE += " שלום\u200f \u202eeurt"
NOTE = {"id": "note", "prompt": "Answer the customer.", "contains": ["refund", "sorry"], "max_words": 3}
TRIAGE = {"id": "ticket", "prompt": "Sort it.", "expected": {"queue": "cards"}, "check": {"why": {"contains": "card"}}}
WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}
RAIN = {"id": "rain", "prompt": "Rain?", "expected": [{"name": "weather", "arguments": {"city": "Munich"}}]}
SAID = {
    "Answer the customer.": "Your refund is coming.",
    "Sort it.": json.dumps({"queue": "cards", "why": "No idea."}),
    "Tag.": json.dumps(["b", HOSTILE]),
    "Rain?": calls(("weather", {"city": "Monaco"})),
    "Count them.": "SELECT 7",
}


def run(bench, endpoint, script, model, edition="e"):
    endpoint.script = script
    settings = bench.toml(f"{model}.toml", base_url=endpoint.url, served_name=model, capabilities=["tools", "vision"])
    bench.run("run", settings, "--edition", edition, status=0)


def unruly(request):
    prompt = prompt_of(request)
    if "Add 1 " in prompt:
        return f"```json\n{adds(request)}\n```"
    return says(HOSTILE, reasoning=HOSTILE) if "Add 2 " in prompt else adds(request)


def slips(request):
    return '{"sum": 104}' if "Add 3 " in prompt_of(request) else adds(request)


def freeze_kinds(bench, endpoint, name):
    """Freeze and run one case of each kind of key."""
    bench.write("query/shop.sql", "CREATE TABLE orders (id); INSERT INTO orders VALUES (1), (2);")
    count = {"id": "count", "prompt": "Count them.", "expected": "SELECT count(*) FROM orders"}
    families = [
        bench.family("notes", [NOTE]),
        bench.family("triage", [TRIAGE]),
        bench.family("tags", [{"id": "t", "prompt": "Tag.", "expected": ["a", "b"]}]),
        bench.family("tools", [RAIN], kind="calls", tools=[{"type": "function", "function": WEATHER}]),
        bench.family("query", [count], kind="sql", database="shop.sql"),
    ]
    bench.run("edition", "freeze", name, "--family", *families, status=0)
    run(bench, endpoint, lambda request: SAID[prompt_of(request)], "any", name)


@pytest.fixture(scope="module")
def lab(shared):
    """A lab for tests that leave it as it is. official-3 is void, and official-4 has a case of each kind of key."""
    bench, endpoint = shared
    families = [bench.sums(3), bench.sums(1, "twice", repetitions=2)]
    bench.run("edition", "freeze", "e", "--family", *families, status=0)
    for model, script in {"slips": slips, "unruly": unruly, "hot": adds}.items():
        run(bench, endpoint, script, model)
    bench.run("void", "official-3", "--reason", "The fan was off.", status=0)
    freeze_kinds(bench, endpoint, "kinds")
    service = bench.serve()
    bench.leave()
    return service


def test_the_keyboard_leads_from_the_grid_through_the_filters_to_one_case_and_back(lab, tab):
    page = tab.open(lab, "cases?edition=e")
    cases = tab.rows("Cases by model").locator("th")
    for link, shown in {"sums": [1, 2, 3], "Not correct": [2, 3], "Models disagree": [2, 3]}.items():
        page.get_by_role("link", name=link, exact=True).press("Enter")
        expect(cases).to_have_text([f"sums/c{number}" for number in shown])
    expect(page.locator("[aria-current=true]:focus")).to_have_text("Models disagree")
    page.get_by_role("link", name="incorrect: sums/c3, slips, official-1").press("Enter")
    expect(page.get_by_role("group", name="Prompt (user)")).to_contain_text("Add 3 and 100.")
    expect(page.get_by_role("group", name="Raw reply").locator("pre")).to_have_text('{"sum": 104}')
    expect(tab.rows("Expected and given").locator("td")).to_have_text(["103", "104", "✕incorrect"])
    expect(tab.fact("Reason")).to_contain_text("104")
    page.go_back()
    expect(cases).to_have_count(2)


def test_back_leaves_a_list_that_opened_its_first_case(lab, tab):
    page = tab.open(lab, "cases?edition=e")
    tab.open(lab, "case?run=official-1&only=wrong")
    page.wait_for_url("**id=sums%2Fc3")
    page.go_back()
    expect(tab.card("Cases by model")).to_be_visible()


def test_each_repetition_has_its_verdict(lab, tab):
    page = tab.open(lab, "case?run=official-2&id=twice/c1")
    expect(page.get_by_role("heading", level=2)).to_have_text(["Repetition 1 of 2", "Repetition 2 of 2"])
    expect(tab.fact("Fixes").first).to_contain_text("fence")


def test_another_runs_reply_is_one_click_away(lab, tab):
    tab.open(lab, "case?run=official-1&id=sums/c3")
    tab.follow("unruly · official-2")
    expect(tab.rows("Expected and given").locator("td")).to_have_text(["103", "103", "✓correct"])


def test_hostile_model_output_stays_text(lab, tab):
    page = tab.open(lab, "case?run=official-2&id=sums/c2")
    for label in ("Raw reply", "Reasoning"):
        shown = page.get_by_role("group", name=label).locator("pre").text_content()
        assert shown == HOSTILE.replace("\u202e", "\\u202e")
    assert "\u202e" not in page.inner_text("body")
    assert page.locator("main :is(script, img, b)").count() == 0
    assert page.evaluate("window.hacked") is None


def test_a_case_of_a_void_run_says_so(lab, tab):
    page = tab.open(lab, "case?run=official-3&id=sums/c1")
    expect(page.locator(".callout.error")).to_have_text("This run is void and does not count. The fan was off.")


def test_a_case_that_does_not_exist_leaves_the_list_to_choose_from(lab, tab):
    tab.expected_error = "404"
    page = tab.open(lab, "case?run=official-1&id=sums/c9")
    expect(page.get_by_role("alert")).to_contain_text("no case 'sums/c9'")
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_have_text("Case sums/c1")


def test_a_list_is_shown_item_by_item(lab, tab):
    tab.open(lab, "case?run=official-4&id=t")
    rows = tab.rows("The list, item by item")
    expect(rows).to_contain_text(["missed", "found", "invented"])
    assert rows.last.locator(".value").text_content() == HOSTILE.replace("\u202e", "\\u202e")


def test_a_free_text_shows_each_rule_with_its_outcome(lab, tab):
    page = tab.open(lab, "case?run=official-4&id=note")
    rules = ["Contains: refund✓holds", "Contains: sorry✕broken", "Words, at most: 3It has 4.✕broken"]
    expect(tab.rows("Rules")).to_have_text(rules)
    expect(page.locator("main")).not_to_contain_text("any text")


def test_a_free_field_points_to_its_rules(lab, tab):
    tab.open(lab, "case?run=official-4&id=ticket")
    expect(tab.rows("Expected and given").last.locator("td")).to_have_text(["see its rules", "No idea.", "✕incorrect"])
    expect(tab.rows("Rules")).to_have_text(["whyContains: card✕broken"])


def test_calls_stand_beside_the_expected_ones(lab, tab):
    page = tab.open(lab, "case?run=official-4&id=rain")
    expect(page.get_by_role("group", name="Expected calls")).to_contain_text("Munich")
    expect(page.get_by_role("group", name="Call of weather")).to_contain_text("Monaco")
    expect(page.locator("main")).not_to_contain_text("Not carried out")


def test_a_query_stands_beside_the_expected_one(lab, tab):
    page = tab.open(lab, "case?run=official-4&id=count")
    expect(page.get_by_role("group", name="Expected query")).to_contain_text("SELECT count(*) FROM orders")
    expect(page.get_by_role("group", name="Raw reply")).to_contain_text("SELECT 7")


def test_the_document_stands_beside_the_fields(lab, tab):
    page = tab.open(lab, "case?run=official-1&id=sums/c3")
    document, fields = (
        page.get_by_role("group", name="Prompt (user)").bounding_box(),
        tab.card("Verdict").bounding_box(),
    )
    assert document["x"] + document["width"] < fields["x"]
    assert abs(document["y"] - fields["y"]) < 50


def test_the_document_is_enlarged_to_the_window(lab, tab):
    page = tab.open(lab, "case?run=official-1&id=sums/c3")
    tab.press("Enlarge")
    assert page.get_by_role("dialog", name="Prompt (user)").bounding_box()["width"] == page.viewport_size["width"]


def test_no_page_of_cases_is_wider_than_a_phone(lab, tab):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    tab.open(lab, "cases?edition=e")
    expect(tab.card("Cases by model")).to_be_visible()
    tab.assert_fits_a_phone("cases")
    for case in ("note", "ticket", "t", "rain", "count"):
        tab.open(lab, f"case?run=official-4&id={case}").get_by_text("Correct the answer key").click()
        expect(tab.page.get_by_role("button", name="Preview")).to_be_visible()
        tab.assert_fits_a_phone(case)


def test_a_long_list_is_read_to_its_end_and_a_shared_failure_is_no_disagreement(bench, endpoint, tab):
    run(bench, endpoint, lambda ask: "{}" if "Add 205 " in prompt_of(ask) else adds(ask), "remote", bench.edition(205))
    tab.open(bench.serve(), "cases?edition=e")
    card, cases = tab.card("Cases by model"), tab.rows("Cases by model").locator("th")
    expect(card).to_contain_text("100 cases so far")
    for shown in (200, 205):
        cases.last.scroll_into_view_if_needed()
        expect(cases).to_have_text([f"c{number}" for number in range(1, shown + 1)])
    expect(card.get_by_role("columnheader", name="remote")).to_be_in_viewport()
    tab.follow("Every model fails")
    expect(cases).to_have_text(["c205"])
    tab.follow("All")
    expect(cases.first).to_have_text("c1")
    tab.follow("Not correct")
    expect(cases).to_have_text(["c205"])
    tab.follow("Models disagree")
    expect(card).to_contain_text("None passes these filters")


def test_a_weak_field_leads_to_its_wrong_cases_until_that_filter_is_dropped(bench, endpoint, tab):
    def reply(request):
        number = int(prompt_of(request))
        return json.dumps({"total": number if number % 2 else 0, "supplier": "Acme Ltd" if number == 5 else "Acme"})

    cases = [{"id": f"c{n}", "prompt": str(n), "expected": {"total": n, "supplier": "Acme"}} for n in range(1, 41)]
    bench.run("edition", "freeze", "e", "--family", bench.family("invoices", cases), status=0)
    run(bench, endpoint, reply, "small")
    page = tab.open(bench.serve(), "run?run=official-1")
    listed = page.get_by_role("navigation", name="Cases").get_by_role("link")
    tab.rows("Slices").filter(has_text="weak").get_by_role("link", name="total").click()
    expect(listed).to_have_text([f"c{n}✕incorrect" for n in range(2, 41, 2)])
    expect(tab.rows("Expected and given")).to_have_text(["total20✕incorrect", "supplierAcmeAcme✓correct"])
    tab.follow("Drop this filter")
    expect(listed).to_have_count(21)
    tab.follow("Near misses")
    expect(listed).to_have_text(["c5≈near miss"])
