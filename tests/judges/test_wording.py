import json
import random
import re
from decimal import Decimal

import pytest

from judges import AnswerKey, Outcome, exact_json, judge_fields, judge_unrepaired
from tests.support.optional import ROOT, outside_data


def lines(path):
    return [exact_json.loads(line) for line in path.read_text().splitlines()]


def passes(expected, reply, **rules):
    return judge_fields(AnswerKey(expected, **rules), reply).outcome is Outcome.CORRECT


@pytest.mark.parametrize("row", lines(ROOT / "tests/data/answers.jsonl"), ids=lambda row: row["reply"][:40])
def test_the_dress_is_forgiven_and_the_content_is_not(row):
    assert passes(row["expected"], row["reply"]) == row["correct"]


@pytest.mark.parametrize(
    ("expected", "reply", "fixes"),
    [
        ("yes", "**Yes.**", ("markdown", "punctuation")),
        ("billing", "The answer is “billing”.", ("punctuation", "lead_in", "quotes")),
        ({"total": Decimal("57500")}, '{"total": "$57,500.00"}', ("number",)),
        ({"due": None}, '{"due": "N/A"}', ("blank",)),
        ({"paid": True}, '{"paid": "true"}', ("json_type",)),
        ({"name": "O'Neill Ltd"}, '{"name": "O’Neill Ltd"}', ("typography",)),
        ("退款", "答案：《退款》。", ("punctuation", "lead_in", "quotes")),
        ("ışık", "IŞIK", ("letter_case",)),
        ("late_delivery", "Late delivery", ("label_spelling",)),
        ("NL20INGB0001234567", "NL20 INGB 0001 2345 67", ("spacing",)),
        ({"total": Decimal(12)}, '[{"Total": 12}]', ("json_type", "key_spelling")),
    ],
)
def test_each_fix_is_named_and_is_lost_to_a_strict_program(expected, reply, fixes):
    verdict = judge_fields(AnswerKey(expected), reply)
    assert (verdict.outcome, verdict.fixes) == (Outcome.CORRECT, fixes)
    assert judge_unrepaired(AnswerKey(expected), reply).outcome is Outcome.INCORRECT
    assert not passes(expected, reply, exact=True)


@pytest.mark.parametrize(("decimal", "meant", "other"), [("point", "1.234", "1234"), ("comma", "1234", "1.234")])
def test_a_number_with_two_readings_is_read_by_the_convention_and_not_by_the_key(decimal, meant, other):
    assert passes({"n": Decimal(meant)}, '{"n": "1.234"}', decimal=decimal)
    assert not passes({"n": Decimal(other)}, '{"n": "1.234"}', decimal=decimal)


DRESSES = ["{}", "{}.", '"{}"', "**{}**", "`{}`", "Answer: {}", "The answer is {}.", "\\boxed{{{}}}", "“{}”."]
DRESSES += ["<think>It is {draft}.</think>{}", "<|begin_of_box|>{}<|end_of_box|>"]
DRESSES += ["答案：{}。", "答案是《{}》", "答えは「{}」です。", "정답은 {}입니다.", "Ответ: «{}».", "उत्तर: {}।"]
DENIALS = ["Not {}.", "{} or other", "It isn't {}", "Maybe: {}", "答案：不是{}", "不是：{}", "Не: {}", "{}ではない"]


def dressed(dice, text, draft):
    return dice.choice(DRESSES).format(text, draft=draft)


def test_a_changed_number_never_passes_however_it_is_dressed():
    dice = random.Random(1)
    spellings = ["{:f}", "{:,f}", "${:,.2f}", "{:.2f} EUR", "{:.3f}", "RM {:,.2f}", "{:,f}円", "{:.2f} рублей", "₹{:f}"]
    for _ in range(3000):
        right = Decimal(dice.randrange(1, 10 ** dice.randint(1, 9))).scaleb(-dice.choice([0, 2]))
        wrong = dice.choice([-right, right * 10, right * 100, right * 1000, right + 1, right + Decimal("0.01")])
        for value in (right, wrong):
            text = dice.choice(spellings).format(value)
            assert passes(right, dressed(dice, text, right)) == (value is right), (right, text)
            assert passes({"n": right}, json.dumps({"n": text})) == (value is right), (right, text)


def test_a_changed_text_never_passes_however_it_is_dressed():
    dice = random.Random(2)
    for _ in range(3000):
        right = dice.choice(["card_arrival", "Tulipa B.V.", "A-1043", "1.5", "C++", "José Núñez", "ap@acme.example"])
        place = dice.choice([index for index, letter in enumerate(right) if letter.isalnum() or letter in "+@-_"])
        wrong = right[:place] + dice.choice(["", "q", "7", right[place] * 2]) + right[place + 1 :]
        assert passes(right, reply := dressed(dice, right, wrong)), reply
        assert not passes(right, reply := dressed(dice, wrong, right)), reply
        assert not passes(right, dice.choice(DENIALS).format(right))


@pytest.mark.parametrize(
    ("right", "respell"),
    [
        ("NL20INGB0001234567", lambda text: " ".join(re.findall(".{1,4}", text))),
        ("27,JALAN DEDAP 13,81100 JOHOR", lambda text: text.replace(",", ", ").title()),
        ("late_delivery_2", lambda text: text.replace("_", " ").capitalize()),
        ("çiğli ışık 4", lambda text: text.replace("i", "İ").upper()),
        ("東京都港区 3丁目", lambda text: text.replace(" ", "").replace("3", "３")),
    ],
)
def test_a_changed_text_never_passes_however_it_is_spelled(right, respell):
    dice = random.Random(3)
    for place in (index for index, letter in enumerate(right) if letter.isalnum()):
        for change in ("", "q", "9", right[place] * 2):
            wrong = right[:place] + change + right[place + 1 :]
            assert passes(right, reply := dressed(dice, respell(right), wrong)), reply
            assert not passes(right, reply := dressed(dice, respell(wrong), right)), reply


def test_a_spelling_that_suits_two_labels_is_neither():
    labels = {"": ["top_up", "top-up", "late-fee"]}
    assert passes("late-fee", "Late fee", labels=labels)
    assert not passes("top_up", "Top up", labels=labels)
    assert not passes("top-up", "Top up", labels=labels)


def test_on_real_short_answers_every_bare_right_one_passes_and_no_wrong_one():
    def bare(text):
        return text.strip().removesuffix(".").lower()

    rows = lines(outside_data("data/real-replies/short-answers.jsonl"))
    right = [row for row in rows if bare(row["content"]) == bare(row["expected"])]
    assert len(right) > 50
    assert all(passes(row["expected"], row["content"]) for row in right)
    for row in (row for row in rows if passes(row["expected"], row["content"])):
        assert re.sub(r"\W", "", row["expected"]).lower() in re.sub(r"\W", "", row["content"]).lower(), row


def test_on_real_gsm8k_replies_few_right_answers_are_rejected_and_no_wrong_one_passes():
    right = rejected = 0
    for row in lines(outside_data("data/real-replies/gsm8k-llama-3.1-8b.jsonl")):
        expected = Decimal(row["expected"].replace(",", ""))
        said = re.findall(r""""answer":\s*"?[^\d"-]*(-?[\d,]*\.?\d+)""", row["content"])
        is_right = bool(said) and Decimal(said[-1].replace(",", "")) == expected
        has_passed = passes({"answer": expected}, row["content"])
        assert is_right or not has_passed, row
        right, rejected = right + is_right, rejected + (is_right and not has_passed)
    assert right > 1000
    assert rejected <= right / 40


@pytest.mark.parametrize(
    "lead_in",
    [
        *("Hapana:", "Jibu baya:", "Nije:", "Ne:", "Ekki:", "Nid:", "Jo:", "არა:", "Ոչ։", "அல்ல:", "አይደለም:", "Үгүй:"),
        *("Runner-up:", "The runner-up is", "The unrelated category is", "At most:", "sales:", "Maling sagot:"),
    ],
)
def test_a_lead_in_that_is_not_understood_never_passes(lead_in):
    assert not passes("billing", f"{lead_in} billing")


@pytest.mark.parametrize(
    "lead_in",
    [
        *("Predicted intent:", "**Department:**", "The best fit is:", "Jibu:", "Đáp án:", "Kategoria:", "Vastaus:"),
        *("Die Antwort lautet", "La réponse est :", "Categoría:", "カテゴリー：", "분류:", "תשובה:", "Απάντηση:"),
    ],
)
def test_a_lead_in_that_announces_the_answer_is_forgiven(lead_in):
    assert passes("billing", f"{lead_in} billing")


def test_an_unknown_lead_in_is_left_to_a_person():
    assert judge_fields(AnswerKey("laskutus"), "Jono: laskutus").detail == {"near_miss": {"": '"Jono: laskutus"'}}


@pytest.mark.parametrize("decimal", ["point", "comma"])
@pytest.mark.parametrize("reply", ["Rp 45.000", "Rp45,000", "45.000 ₫", "45.000đ"])
def test_a_currency_that_is_counted_in_thousands_has_one_reading(reply, decimal):
    assert passes(Decimal(45000), reply, decimal=decimal)
    assert not passes(Decimal(45), reply, decimal=decimal)
