"""`--column` gives the keys of JSON lines their roles."""

import json

import pytest

from families import FamilyError, ReadOptions, read_family


def read(tmp_path, rows, column, **table):
    path = tmp_path / "cases.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return read_family(str(path), reading=ReadOptions(table={"column": column, **table}))


def test_keys_take_the_roles_of_columns(tmp_path):
    rows = [
        {"ref": 7, "text": "Lost card", "label": "card", "also": "cards", "split": "train", "expected": "a note"},
        {"ref": 8, "text": "New PIN", "label": "pin", "split": "test"},
    ]
    roles = {"id": "ref", "prompt": "text", "expected": "label", "accept": "also", "practice": "split"}
    family = read(tmp_path, rows, roles, labels_from=[""])
    (practice,), (scored,) = family.practice, family.cases
    assert (scored.id, scored.material["prompt"], scored.key["expected"]) == ("8", "New PIN", "pin")
    assert (practice.key["expected"], practice.key["accept"]) == ("card", {"": ["cards"]})
    assert scored.key["labels"] == {"": ["card", "pin"]}


def test_nested_keys_make_a_prompt_and_fields(tmp_path):
    rows = [
        {"mail": {"subject": "Invoice", "body": "Pay 5"}, "booked": {"sum": 5}},
        {"mail": {"body": "Pay 6"}, "booked": {"sum": 6}},
    ]
    family = read(tmp_path, rows, {"prompt": ["mail.subject", "mail.body"], "expected.total": "booked.sum"})
    assert family.cases[0].material["prompt"] == "mail.subject: Invoice\n\nmail.body: Pay 5"
    assert [case.key["expected"] for case in family.cases] == [{"total": 5}, {"total": 6}]


@pytest.mark.parametrize(
    ("column", "said"),
    [
        ({"prompt": "txt"}, "no case has the key 'txt', to be the prompt. Did you mean 'text'"),
        ({"promt": "text"}, "cannot be 'promt'"),
        ({"prompt": "text", "expected": ["label", "text"]}, "Both 'label' and 'text'"),
        ({"prompt": "text", "expected": "label", "practice": "label"}, 'line 1: label is "card"'),
    ],
)
def test_a_role_that_cannot_be_given_is_refused(tmp_path, column, said):
    with pytest.raises(FamilyError, match=said):
        read(tmp_path, [{"text": "Lost card", "label": "card"}], column)


def test_the_columns_of_a_table_in_the_same_command_are_passed_over(tmp_path):
    family = read(tmp_path, [{"prompt": "Lost card", "expected": "card"}], {"prompt": "Question"})
    assert family.cases[0].material["prompt"] == "Lost card"
    assert "read without your choice of column" in family.remarks[0]
