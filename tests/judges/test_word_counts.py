import pytest

from judges.checks.text_rules import broken_rules, count_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Your order has shipped.", 4),
        ("Ihr Paket – es ist da", 6),
        ("주문하신 상품이 발송되었습니다", 3),
        ("您的订单已经发货。", 4),
        ("発送しました。", 3),
        ("订单 A-1043 已发货", 4),
        ("订单A-1043已发货", 4),
        ("サーバーエラー", 4),
        ("สินค้าของคุณถูกจัดส่งแล้ว", 7),
        ("。", 1),
        (" \n", 0),
    ],
)
def test_words_are_counted_in_every_script(text, words):
    assert count_words(text) == words


@pytest.mark.parametrize("letters", ["ご注文の品は本日発送", "您的订单已经发货了啊", "สินค้าของคุณ", "ការបញ្ជាទិញ", "မှာယူမှုပို့"])
def test_a_long_text_without_spaces_is_not_one_word(letters):
    assert list(broken_rules({"max_words": 5}, letters * 6))
    assert not list(broken_rules({"min_words": 5}, letters * 6))
