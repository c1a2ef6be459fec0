"""Cells with several values, and ledgers with a row for each line."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from judges import AnswerKey, judge_fields
from tests.support.tables import column, passes, read, refusal, values

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

INTENTS = "prompt,expected\nq1,card|pin\nq2,Pin | card|pin\nq3,loan\n"


@pytest.mark.parametrize("name", ["", "expected"])
def test_several_labels_match_in_any_order(name):
    family = read(INTENTS, lists=[name], labels_from=[name])
    assert family.cases[0].material["schema"]["items"]["enum"] == ["card", "loan", "pin"]
    replies = (["pin", "card"], ["card", "pin"], ["card"], ["card", "pin", "loan"])
    for case in (0, 1):
        assert [passes(family, reply, case) for reply in replies] == [True, True, False, False]


@pytest.mark.parametrize("cell", ["a|b", "a | b |", '[""a"", ""b""]', "['a', 'b']"])
def test_the_ways_to_write_a_list_agree(cell):
    assert values(read(column(cell), lists=["x"])) == [["a", "b"]]


def test_a_lists_values_are_read_as_its_column_writes_them():
    family = read("prompt;expected.x;expected.on\nq;1.234|2,5;25/04/2026|03/04/2026\nr;7;\n", lists=["x", "on"])
    assert values(family) == [[1234, Decimal("2.5")], [7]]
    assert values(family, "on") == [["2026-04-25", "2026-04-03"], []]
    assert passes(family, {"x": ["2,5", 1234], "on": ["3 April 2026", "2026-04-25"]})


def test_an_empty_row_is_an_empty_list_only_when_that_is_said():
    assert "--blank null" in refusal(f"{INTENTS}q4,\n", lists=[""])
    family = read(lists=[""], blank="null")
    assert (passes(family, [], 3), passes(family, ["card"], 3)) == (True, False)


@pytest.mark.parametrize(
    ("cells", "table"),
    [
        (["card|pin", "loan"], {}),
        (["card|pin", "loan"], {"labels_from": ["x"]}),
        (["card", "pin", "card, pin"], {"labels_from": ["x"]}),
        (["['card', 'pin']", "['loan']"], {}),
        (['[""card""]', '[""loan""]'], {"labels_from": ["x"]}),
    ],
)
def test_several_values_never_pass_for_one_unasked(cells, table):
    assert "--list expected.x or --as-text expected.x" in refusal(column(*cells), **table)
    assert values(read(as_text=["x"], **table))[-1] == cells[-1].replace('""', '"')


def test_a_text_that_only_has_a_bar_or_a_comma_stays_text():
    cells = ["total = a | b", "Lyon, France", "Lyon"]
    assert values(read(column(*cells))) == cells


def test_commas_in_a_declared_list_are_not_taken_for_part_of_a_value():
    assert "Put | between values" in refusal(column("card, pin", "card", "pin"), lists=["x"])


def test_json_lines_have_lists_too():
    rows = [{"text": "q", "intents": "card|pin"}, {"text": "r", "intents": ["loan"]}, {"text": "s", "intents": []}]
    table = {"column": {"prompt": "text", "expected": "intents"}, "labels_from": ["intents"]}
    assert "--list expected" in refusal("\n".join(map(json.dumps, rows)), "t.jsonl", **table)
    family = read(name="t.jsonl", lists=["intents"], **table)
    assert [case.key["expected"] for case in family.cases] == [["card", "pin"], ["loan"], []]
    assert (passes(family, ["pin", "card"]), family.cases[0].key["labels"]) == (True, {"": ["card", "loan", "pin"]})


def test_a_family_file_declares_lists():
    Path("f").mkdir()
    Path("f/t.csv").write_text("prompt,expected.names\nq,Ann|Bo\n")
    Path("f/family.toml").write_text('table = "t.csv"\nlists = ["names"]\nallow_extra = ["names"]')
    assert passes(read(name="f"), {"names": ["Bo", "Cy", "Ann"]})


HEADER = "id;prompt;expected.total;expected.lines.item;expected.lines.price\n"
FIRST = {"total": 1236.5, "lines": [{"item": "ink", "price": 2.5}, {"item": "desk", "price": 1234}]}


@pytest.mark.parametrize(
    "rows",
    [
        "A;Bill A;1.236,50;ink;2,50\nA;Bill A;1.236,50;desk;1.234\nB;Bill B;0;;\n",
        "A;Bill A;;ink;2,50\nA;;1.236,50;desk;1.234\nB;Bill B;0;;\n",
        "A;Bill A;1.236,50;ink;2,50\n;;;desk;1.234\nB;Bill B;0;;\n",
        "A;Bill A;1.236,50;ink;2,50\nB;Bill B;0;;\nA;Bill A;1.236,50;desk;1.234\n",
    ],
    ids=["repeated", "said once", "continued", "apart"],
)
def test_rows_that_share_an_id_are_one_case(rows):
    family = read(HEADER + rows)
    assert {case.id: case.key["expected"] for case in family.cases} == {"A": FIRST, "B": {"total": 0, "lines": []}}
    assert passes(family, FIRST | {"lines": FIRST["lines"][::-1]})
    assert not passes(family, FIRST | {"lines": [{"item": "ink", "price": 1234}, {"item": "desk", "price": 2.5}]})


def test_each_line_has_its_own_labels_and_other_answers():
    text = "Nr,Text,Account,Also,City\n1,Bill,office,supplies,Lyon\n1,Bill,travel,,Lyon\n"
    roles = {"id": "Nr", "prompt": "Text", "expected.lines.account": "Account", "accept.lines.account": "Also"}
    family = read(text, column=roles | {"expected.seller.city": "City"}, labels_from=["Account"])
    assert family.cases[0].key["labels"] == {"lines.account": ["office", "travel"]}
    for accounts, is_right in ((["travel", "supplies"], True), (["office", "supplies"], False)):
        assert passes(family, {"lines": [{"account": name} for name in accounts], "seller.city": "Lyon"}) is is_right


def test_a_ledger_of_single_lines_is_a_list_when_declared():
    assert values(read(f"{HEADER}A;Bill;2;ink;2\n", lists=["lines"]), "lines") == [[{"item": "ink", "price": 2}]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}A;Bill;3;ink;1\nA;Bill;4;pen;2\n", "line 3: expected.total is '4', but '3' in line 2"),
        (f"{HEADER}A;Bill;3;ink;1\nA;Other;3;pen;2\n", "line 3: prompt is 'Other', but 'Bill' in line 2"),
        (f"{HEADER}A;Bill;3;ink;1\nA;;;pen;2\nA;;;Total;3\n", "line 4: this looks like a row of totals"),
        (f"{HEADER}A;Bill;3;ink;1\n;;;pen;2\n;;;;3\n", "line 4: this looks like a row of totals"),
        ("prompt,expected.lines.item\nBill,ink\nBill,pen\n", "--column id=TITLE"),
        ("id,prompt,expected.item\nA,Bill,ink\nA,Bill,pen\n", "--column expected.LIST.FIELD=TITLE"),
    ],
)
def test_a_ledger_that_would_be_misread_is_refused(text, message):
    assert message in refusal(text)


def test_the_model_is_told_to_give_all_labels_of_a_declared_list():
    def told(table, **options):
        return read(table, **options).cases[0].material["system"]

    assert told(INTENTS, lists=[""], labels_from=[""]).endswith(", ...]\nGive all the labels that apply.")
    assert told(column("a|b"), lists=["x"], labels_from=["x"]).endswith('\nIn "x", give all the labels that apply.')
    assert "apply" not in told(column('[""a"", ""b""]'))


@pytest.mark.parametrize("cells", [("card;pin", "loan;fee"), ("card, pin", "card", ""), ("card\npin", "loan")])
def test_a_declared_list_with_another_separator_is_not_read_as_single_values(cells):
    assert "Put | between values" in refusal(column(*cells), lists=["x"], labels_from=["x"], blank="null")


def test_a_comma_may_stand_inside_a_value_of_a_list():
    assert values(read(column("Ng, Jo|Li, Al", "Wu, Mo"), lists=["x"])) == [["Ng, Jo", "Li, Al"], ["Wu, Mo"]]


@pytest.mark.parametrize("mark", [", ", "/", ";"])
def test_the_same_labels_in_two_orders_are_not_two_labels(mark):
    assert "several values" in refusal(column(f"card{mark}pin", f"pin{mark}card"), labels_from=["x"])


def test_a_dash_among_lists_of_labels_is_no_label():
    family = read(column("a|b", "-", "unknown"), lists=["x"], labels_from=["x"])
    assert values(family) == [["a", "b"], [], ["unknown"]]


def test_a_misread_item_of_a_list_is_a_near_miss():
    key = AnswerKey({"x": ["next week", "Free"]}, unordered=["x"])
    assert judge_fields(key, '{"x": ["Free SAS", "next week"]}').detail == {"near_miss": {"x.1": '"Free SAS"'}}
    assert not judge_fields(key, '{"x": ["Free SAS", "today"]}').detail
