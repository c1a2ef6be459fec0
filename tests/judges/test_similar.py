import json
from decimal import Decimal

import pytest

from judges import AnswerKey, Outcome, judge_fields
from judges.checks.parts import parts_of

ADDRESS = "Flat 12A, 140 Gorseholt Road, Derby DE1 3AH"


def passes(expected, given, least="0.9", **rules):
    key = AnswerKey({"f": expected}, similar={"f": Decimal(least)}, **rules)
    return judge_fields(key, json.dumps({"f": given})).outcome is Outcome.CORRECT


def test_text_matches_from_the_stated_similarity_up():
    assert passes("Gorseholts", "GORSEHOLTZ")
    assert not passes("Gorseholt", "Gorseholz")
    assert not passes("Gorseholts", "Gorseholtz", least="0.91")
    assert passes(ADDRESS, "Flat 12A,140 Gorsehold Rd., Derby DE1 3AH")


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        (ADDRESS, ADDRESS.replace("140", "148")),
        (ADDRESS, ADDRESS.replace("12A", "12B")),
        (ADDRESS, ADDRESS.replace("3AH", "3AN")),
        (ADDRESS, ADDRESS.replace("140 ", "")),
        ("東京都港区六本木三丁目のビル", "東京都港区六本木四丁目のビル"),
        ("Balance brought forward 5", "Balance brought forward -5"),
        ("GORSEHOLT-2041", "GORSEHOLD-2041"),
        ("USD 1,234,567.00", "AUD 1,234,567.00"),
        ("Gorseholt Fund II Limited", "Gorseholt Fund III Limited"),
        ("Gorseholt", None),
    ],
)
def test_a_changed_number_or_id_is_never_similar(expected, given):
    assert not passes(expected, given, least="0.5")


def test_another_label_or_date_is_never_similar():
    assert not passes("card_payment_fee", "card_payment_fees", labels={"f": ["card_payment_fee", "card_payment_fees"]})
    assert not passes("2026-07-14", "2026-07-15", date_fields=["f"])


def test_rows_are_paired_so_that_most_match():
    # The first given name is identical to the first expected one, and is the only one that suits the second.
    expected = [{"name": "Anna Berger"}, {"name": "Anna Bergen"}, {"name": "Tom Ng"}]
    given = [{"name": "Anna Berger"}, {"name": "Hanna Berger"}, {"name": "Tom Ng"}]
    key = AnswerKey(expected, similar={"name": Decimal("0.8")}, unordered=["*"])
    assert judge_fields(key, json.dumps(given)).outcome is Outcome.CORRECT
    (rows,) = parts_of(key, json.dumps(given[:2]), is_correct=False)
    assert [row.outcome for row in rows.parts] == ["right", "right", "missing"]


@pytest.mark.parametrize(
    ("similar", "message"),
    [
        (90, "less than or equal to 1"),
        ({"nam": 0.9}, "not expected"),
        ({"n": 0.9}, "tolerance"),
        ({"to": 0.9}, "texts"),
    ],
)
def test_a_rule_that_could_do_nothing_is_refused(bench, similar, message):
    case = {"prompt": "q", "expected": {"name": "Orla", "n": 1, "to": {"city": "Ely"}}, "similar": similar}
    assert message in bench.error("family", "check", bench.family("f", [case]))
