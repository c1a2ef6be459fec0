"""Practice cases are set apart at the freeze, and a scored case that the model is shown is a leak."""

import json
from collections import Counter

import pytest

from db import editions
from families import Case, FamilyError, ReadOptions, quoted_in, read_family
from labbench.base.progress import Progress
from labbench.catalog.editions import freeze_numbered, plan_of
from tests.support.optional import outside_data
from tests.support.tickets import LABELS, printed, result_on, routes, ticket, ticket_in, tickets


def frozen(bench, name, family, *options):
    bench.run("edition", "freeze", name, "--family", family, *options, status=0)
    with bench.lab().db.read() as connection:
        return editions.content(connection, editions.named(connection, name)).families[0]


def ids(cases):
    return {case.id for case in cases}


def test_practice_is_even_over_labels_and_tags(bench):
    cases = [ticket(n, tags=["long"] if n >= 60 else []) for n in range(120)]
    family = frozen(bench, "e", bench.family("tickets", cases), "--practice", "0.3")
    assert (len(family.cases), len(family.practice)) == (84, 36)
    strata = Counter((case.key["expected"], *case.tags) for case in family.practice)
    assert (len(strata), set(strata.values())) == (12, {3})


def test_a_rare_tag_that_cuts_across_the_labels_gets_its_share(bench):
    cases = [ticket(n, tags=["rare"] if n < 6 else []) for n in range(60)]
    family = frozen(bench, "e", bench.family("tickets", cases, practice=0.3))
    assert set(Counter(case.key["expected"] for case in family.practice).values()) == {3}
    assert sum("rare" in case.tags for case in family.practice) in (1, 2)


def test_no_case_changes_sides_when_rows_are_added_sorted_or_taken_out_for_a_while(bench):
    first = frozen(bench, "a", tickets(bench, 40, practice=0.3))
    second = frozen(bench, "b", bench.family("tickets", map(ticket, reversed(range(60))), practice=0.3))
    assert ids(first.practice) <= ids(second.practice)
    assert ids(first.cases) <= ids(second.cases)
    assert len(second.practice) == 18
    frozen(bench, "c", tickets(bench, 10, practice=0.3))
    assert ids(second.practice) <= ids(frozen(bench, "d", tickets(bench, 61, practice=0.3)).practice)


@pytest.mark.parametrize(("share", "is_warned"), [(0, True), (0.1, True), (0.5, False)])
def test_the_freeze_says_when_practice_cases_come_to_count(bench, share, is_warned):
    frozen(bench, "a", tickets(bench, 20, practice=0.3))
    said = bench.run("edition", "freeze", "b", "--family", tickets(bench, 20, practice=share), status=0).err
    assert ("were for practice in another edition" in " ".join(said.split())) == is_warned


def test_copies_of_a_prompt_go_to_one_side(bench):
    cases = [ticket(n % 10) | {"id": f"t{n}"} for n in range(30)]
    family = frozen(bench, "e", bench.family("tickets", cases, practice=0.3))
    assert not {case.material["prompt"] for case in family.cases} & {c.material["prompt"] for c in family.practice}


def test_practice_cases_are_neither_asked_nor_scored(bench, endpoint):
    family = frozen(bench, "e", tickets(bench, 20, practice=0.3))
    endpoint.script = routes()
    (result,) = bench.json("run", "m", "--base-url", endpoint.url, "--edition", "e")["results"]
    assert {f"t{ticket_in(request)}" for request in endpoint.requests} == ids(family.cases)
    assert (result["cases"], result["outcomes"]["correct"], result["practice_cases"]) == (14, 14, 6)


def test_a_share_that_leaves_a_side_empty_is_refused(bench):
    assert "none to practise on" in bench.error("edition", "freeze", "e", "--family", tickets(bench, 2, practice=0.1))


PASTED = f'For instance "{ticket(7)["prompt"].upper()}" goes to change_pin.'
SHOWN = {"tickets": [{"prompt": "Q: " + ticket(7)["prompt"], "answer": "change_pin"}]}


@pytest.mark.parametrize("own", [{"system_prompt": PASTED}, {"examples": SHOWN}], ids=lambda own: next(iter(own)))
def test_a_model_whose_settings_hold_a_scored_case_is_refused(bench, endpoint, own):
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", **own)
    assert "'t7'. That is a leak" in bench.error("run", model, "--family", tickets(bench, 24))
    assert endpoint.requests == []


def test_a_scored_case_in_the_instructions_earns_no_advice(bench, endpoint):
    endpoint.script = routes()
    result = result_on(bench, endpoint, tickets(bench, 24, instructions=PASTED))
    assert (result["score"], result["advice"], result["gate"]) == (100, None, None)
    assert any("'t7'. That is a leak" in each for each in result["caveats"])
    assert "There is no advice for m: the model was shown scored cases" in printed(bench, "report", "tickets-1")


def test_a_practice_case_in_the_instructions_is_no_leak(bench, endpoint):
    pasted = frozen(bench, "e", tickets(bench, 30, practice=0.3)).practice[0].material["prompt"]
    endpoint.script = routes()
    result = result_on(bench, endpoint, tickets(bench, 30, practice=0.3, instructions=pasted), "--delegate-at", 85)
    assert result["advice"] == "delegate"


def cases_of(*prompts, expected="x"):
    return [Case(f"c{n}", 1, {"prompt": prompt}, {"expected": expected}) for n, prompt in enumerate(prompts)]


def test_an_example_from_the_same_template_is_no_leak_and_a_pasted_case_is():
    template = (
        "Dear team, {} here from the northern office. Please send the usual monthly parcel of {} boxes as agreed."
    )
    cases = cases_of(*(template.format(name, n) for name in ("Ana", "Bo", "Cy", "Di") for n in (2, 3, 5, 7)))
    assert quoted_in(cases, "For example: " + template.format("Zed", 11)) == []
    assert quoted_in(cases, "For example: " + template.format("Ana", 3)) == ["c1"]


def test_one_of_many_templates_in_the_instructions_is_no_leak():
    def text(template, number):
        return " ".join(f"w{template}x{word}" for word in range(30)) + f" {number}"

    cases = cases_of(*(text(template, number) for template in range(20) for number in range(5)))
    assert quoted_in(cases, text(3, 99)) == []
    assert quoted_in(cases, text(3, 1)) == ["c16"]


def test_a_cases_own_text_is_found_without_the_wording_around_it():
    texts = [" ".join(f"w{case}x{word}" for word in range(25)) for case in range(20)]
    cases = cases_of(*(f"Read what this customer wrote, and say which of our teams takes it: {text}" for text in texts))
    assert quoted_in(cases, f"Route it. This goes to top_up: {texts[4]}") == ["c4"]


def test_a_list_of_labels_is_no_leak():
    listed = f"Choose among: Lost or stolen card, Card not working, {', '.join(LABELS)}."
    assert quoted_in(cases_of("Card not working!", "top up", expected="Card not working"), listed) == []


def test_a_question_that_every_case_asks_of_its_own_image_is_no_leak():
    cases = cases_of(*(["What is the total of this receipt?", {"image": str(n)}] for n in range(2)))
    assert quoted_in(cases, "Answer this: what is the total of this receipt?") == []


def test_an_example_that_differs_in_a_sign_is_another_case():
    cases = cases_of("What is 12 + 3?", "What is 12 * 3?", "What is -12 + 3?")
    assert quoted_in(cases, "", ["what is 12 + 3"]) == ["c0"]


def test_of_real_tickets_those_that_were_pasted_are_found():
    lines = outside_data("data/real-replies/banking77-smollm3.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    cases, labels = cases_of(*(row["text"] for row in rows)), sorted({row["label"] for row in rows})
    assert quoted_in(cases, "Route each customer's message to one of these queues: " + ", ".join(labels)) == []
    for number in range(0, 400, 20):
        assert f"c{number}" in quoted_in(cases, f"Route it. {rows[number]['text']} -> {rows[number]['label']}")


def marked_table(bench, marks, prompts=None):
    rows = zip(prompts or (f"Ticket number {n}" for n in range(len(marks))), marks, strict=True)
    path = bench.folder / "marked.csv"
    path.write_text("prompt,expected,practice\n" + "".join(f"{prompt},billing,{mark}\n" for prompt, mark in rows))
    return path


def read_marked(path, **table):
    return read_family(str(path), reading=ReadOptions(table={"column": {"practice": ["practice"]}} | table))


def test_a_column_marks_practice_cases_only_when_asked(bench):
    path = marked_table(bench, ["yes", "TRUE", "Sí", "no", "", "false"])
    assert not read_family(str(path)).practice
    family = frozen(bench, "e", path, "--column", "practice=Practice")
    assert (ids(family.practice), ids(family.cases)) == ({"1", "2", "3"}, {"4", "5", "6"})


@pytest.mark.parametrize(
    ("marks", "table", "said"),
    [
        (["yes", "perhaps"], {}, 'line 3: practice is "perhaps"'),
        (["yes", "yes"], {}, "Every case of marked is marked for practice"),
        (["yes", "no"], {"practice": "0.3"}, "Leave out either the share or the marks"),
    ],
)
def test_unclear_practice_marks_are_refused(bench, marks, table, said):
    with pytest.raises(FamilyError, match=said):
        read_marked(marked_table(bench, marks), **table)


def test_a_marked_copy_of_a_scored_prompt_is_left_out(bench):
    family = read_marked(marked_table(bench, ["yes", "yes", "no"], ["Where is  my card", "Hello", "where is my card"]))
    assert (ids(family.practice), ids(family.cases)) == ({"2"}, {"3"})
    assert "the same prompt: 1. The first is" in family.remarks[-1]


@pytest.mark.parametrize(
    ("marks", "practice"), [([True, "yes", False, None], {"t0", "t1"}), (["Smith Dental", "Family law"], set())]
)
def test_the_key_practice_marks_a_case_unless_it_is_a_note(bench, marks, practice):
    cases = [ticket(n) | {"id": f"t{n}", "practice": mark, "price": 3} for n, mark in enumerate(marks)]
    assert ids(read_family(str(bench.family("tickets", cases))).practice) == practice


def test_moving_the_marks_makes_another_edition(bench):
    for marks in (["yes", "no", "no"], ["no", "yes", "no"]):
        edition = freeze_numbered(bench.lab(), plan_of([read_marked(marked_table(bench, marks))]), Progress())
    assert edition.name == "marked-2"
