from decimal import Decimal
from pathlib import Path

import pytest

from judges.checks import locales
from judges.checks.currencies import is_same_currency
from judges.checks.numbers import written_number

AMOUNTS = [
    ("3.90", "RM 3.90|RM3.90|3.90 MYR|R 3.90|฿3.90|3,90 lei|3,90 лв.|3.90 TL|$3.90 USD|٣٫٩٠ ر.س."),
    ("4800", "4,800円|￥4,800|4800元|4,800원|Rs. 4,800/-|Rs.4800|4 800 Ft|4800 руб.|₦4,800|PHP 4800"),
    ("45", "45,- €|€ 45,–|Fr. 45.-|45:- kr|45 euros|45 Euro|45 US dollars|45 рублей|४५|RM 45"),
    ("1234", "1.234,-|R1,234.00|1 234 F CFA"),
    ("-45", "-45,- €|45- €|(RM 45.00)|RM -45|CHF-45.00|-₱45"),
    ("0.5", "$.50"),
]
NO_AMOUNTS = [
    "R-89|R89|R 89|A4|Q3|P1|K2|E11.65|R10.13|S72.001|RM-89|RM12|USD-89|MK2|417MK|Db2",
    "SR 520|TOP 10|PHP 8.2|RON 95|AMD 7950|Room 12|12 Main St",
    "5 L|2.50 L|12 KM|12.50 KGS|12 kg|5 ft|5 pounds|3 libras|2 CUP|5 marks|10²",
    "4K|1.5M|4,800万円|45 cents|45 k€|5 million USD|RM.50|$5 EUR|$5%|45,50,-",
]


@pytest.mark.parametrize(("value", "text"), [(value, text) for value, texts in AMOUNTS for text in texts.split("|")])
def test_an_amount_is_read_in_any_currency(value, text):
    assert written_number(text).value("point") == Decimal(value)


@pytest.mark.parametrize("text", "|".join(NO_AMOUNTS).split("|"))
def test_a_code_or_a_measure_is_no_amount(text):
    assert written_number(text) is None


@pytest.mark.parametrize("pair", ["RM MYR", "$ MXN", "円 ¥", "euros €", "kr SEK", "Rs ₹", "US$ USD", "S/. PEN"])
def test_two_names_of_one_currency_agree(pair):
    assert is_same_currency(*pair.split())


@pytest.mark.parametrize("pair", ["RM $", "USD MXN", "US$ MX$", "円 ₩", "euros £", "R$ R"])
def test_two_currencies_differ(pair):
    assert not is_same_currency(*pair.split())


@pytest.mark.long
def test_the_stored_names_are_those_of_the_locked_babel():
    assert Path(locales.__file__).with_suffix(".json").read_text(encoding="utf-8") == locales.from_babel()
