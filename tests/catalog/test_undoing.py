"""Taking an amendment back, by a further one."""

import pytest

from labbench.actions.editions import list_amendments
from labbench.base.errors import BadInputError, ConflictError, NotFoundError
from tests.support.keys import Keys, rule

BILL = {"id": "a", "prompt": "A bill.", "expected": {"supplier": "Free", "total": 20}}
NOTE = {"id": "a", "prompt": "Write.", "contains": ["refund"]}


@pytest.fixture
def bills(bench, run):
    return Keys(bench, run, [BILL], '{"supplier": "Free SAS", "total": 20}')


def test_an_undone_amendment_leaves_the_key_and_the_verdict_as_they_were(bills):
    frozen = bills.edition.key_hash
    bills.amend(accept=["a"])
    assert bills.case.outcome == "correct"
    bills.amend(undo=1)
    assert (bills.edition.key_hash, bills.edition.amendment, bills.case.outcome) == (frozen, 2, "incorrect")


def test_the_history_says_which_amendments_are_undone(bills):
    bills.amend(accept=["a"])
    bills.amend(undo=1)
    assert [one.is_undone for one in list_amendments(bills.lab, bills.edition)] == [True, False]
    bills.amend(undo=2)
    assert [one.is_undone for one in list_amendments(bills.lab, bills.edition)] == [False, True, False]


def test_a_later_correction_of_another_field_is_kept(bills):
    bills.amend(accept=["a"])
    bills.amend(typed={"a": {"total": "21"}})
    assert bills.amend(undo=1) == [("supplier", "Free or Free SAS", "Free")]


def test_a_later_spelling_of_the_same_field_is_kept(bills):
    bills.amend(accept=["a"])
    bills.change(rule("accept", "supplier", after="Iliad"))
    assert bills.amend(undo=1) == [("supplier", "Free or Free SAS or Iliad", "Free or Iliad")]


def test_a_value_that_was_corrected_again_is_not_taken_back(bills):
    bills.amend(typed={"a": {"total": "21"}})
    bills.amend(typed={"a": {"total": "22"}})
    with pytest.raises(ConflictError, match="last by amendment 2"):
        bills.amend(undo=1)


def test_a_spelling_never_stays_beside_a_value_that_it_was_not_accepted_for(bills):
    bills.amend(typed={"a": {"supplier": "Orange"}})
    bills.change(rule("accept", "supplier", after="Orange SA"))
    with pytest.raises(ConflictError, match="corrected again"):
        bills.amend(undo=1)


def test_a_removed_spelling_does_not_return_beside_a_new_value(bills):
    bills.amend(accept=["a"])
    bills.change(rule("accept", "supplier", before="Free SAS"))
    bills.amend(typed={"a": {"supplier": "Orange"}})
    with pytest.raises(ConflictError, match="corrected again"):
        bills.amend(undo=2)


def test_a_free_text_is_not_left_without_rules(bench, run):
    notes = Keys(bench, run, [NOTE], "A refund.")
    notes.change(rule("max_words", after="9"))
    notes.change(rule("contains", before="refund"))
    with pytest.raises(ConflictError, match="corrected again"):
        notes.amend(undo=1)


def test_an_amendment_is_not_undone_twice(bills):
    bills.amend(accept=["a"])
    bills.amend(undo=1)
    with pytest.raises(ConflictError, match="undone already"):
        bills.amend(undo=1)


@pytest.mark.parametrize("number", [0, 1, -1])
def test_an_amendment_that_does_not_exist_is_named(bills, number):
    with pytest.raises(NotFoundError, match=f"no amendment {number}"):
        bills.amend(undo=number)


def test_an_undoing_corrects_nothing_else(bills):
    bills.amend(accept=["a"])
    with pytest.raises(BadInputError, match="two amendments"):
        bills.amend(undo=1, typed={"a": {"total": "21"}})


def test_the_next_edition_does_not_take_over_what_was_undone(bills, bench):
    bills.amend(accept=["a"])
    bills.amend(undo=1)
    bench.run("edition", "freeze", "next", "--family", bench.family("f", [BILL, BILL | {"id": "b", "prompt": "B."}]))
    assert bench.json("edition", "show", "next")["amendment"] == 0
