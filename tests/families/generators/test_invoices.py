"""Every answer is worked out again from the prompt, as a clerk would: read it, then redo its sums."""

import re
from collections import Counter
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

import pytest

from judges import exact_json
from tests.families.generators.paperwork import (
    AMOUNT,
    COMPANY,
    DAY,
    SEEDS,
    amounts,
    assert_balanced,
    family_of,
    from_csv,
    outline,
    rows_of,
    score,
    with_iso_dates,
    with_zeros,
)

CODE = r"\b[A-Z]{2}-?\d{3}\b"
PERCENT = r"(\d+(?:[.,]\d+)?) ?%"
REFERENCE = r"[A-Z/-]*\d[\w/-]*"
NUMBER = "document no|doc. no|number|número|de documento"
ISSUED = "issued|issued on|dated|issue date|document date|emisión|expedición|emitida el"
DUE = "due date|pay by|payment due|payment by|vencimiento|límite de pago|tardar el|vence el"
ORDER = "your order|purchase order|customer po|su pedido|orden de compra|pedido del cliente"
TRAPS = {"credit_note", "corrected", "two_currencies", "line_discount", "overall_discount", "several_rates", "advance"}


def after(labels, value, text):
    found = {each.casefold(): each for each in re.findall(rf"(?i)\b(?:{labels})[\s:.,*|]+({value})", text)}
    assert len(found) <= 1, f"{labels} has several values"
    return next(iter(found.values()), None)


def sum_after(labels, text):
    return sum(map(abs, amounts(after(labels, AMOUNT, text) or "")))


def cents(value):
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


def figure(text):
    return Decimal(text.replace(",", "."))


def plain(document, month_first):
    if mark := re.search(r"(?m)^(?:Currency|Moneda|Divisa)([,;])", document):
        document = from_csv(document, mark[1])
    document = re.sub(r'<\w+ (?:name|nombre)="([^"]*)">', r"\1: ", document)
    document = re.sub(r"\n(?=  \d+ X )", "", document)  # a till gives each item two lines
    return with_zeros(with_iso_dates(document, month_first))


def read_lines(text, rates):
    for row in text.splitlines():
        if code := re.search(CODE, row):
            price, *printed = amounts(row)
            percents = list(map(figure, re.findall(PERCENT, row)))
            rate = percents.pop() if len(rates) > 1 else rates[0]
            rest = re.sub(f"{CODE}|{PERCENT}|{AMOUNT}", " ", row)
            quantity = figure(re.findall(r"\b\d+(?:[.,]\d)?\b", rest)[-1])
            amount = cents(quantity * price * (100 - sum(percents)) / 100)
            assert [abs(each) for each in printed] in ([], [amount])
            if quantity:
                yield code[0], quantity, amount, rate


def read_amounts(text):
    sums = "\n".join(row for row in text.splitlines() if not re.search(CODE, row))
    stated = re.findall(rf"(?i)(?:VAT|IVA|sales tax) {PERCENT}(?: (?:on|sobre) {AMOUNT})?[\s:.,|]+({AMOUNT})", sums)
    rates = [figure(rate) for rate, _ in stated]
    lines = list(read_lines(text, rates))
    bases = {rate: sum(line[2] for line in lines if line[3] == rate) for rate in rates}
    if discount := re.search(rf"(?i)(?:(?:trade|volume) discount|descuento (?:comercial|por volumen)) {PERCENT}", sums):
        bases[rates[0]] -= cents(bases[rates[0]] * figure(discount[1]) / 100)
    bases[max(rates)] += sum_after("shipping|delivery charge|freight|gastos de envío|transporte", sums)
    taxes = [cents(base * rate / 100) for rate, base in bases.items()]
    assert taxes == [abs(amounts(tax)[0]) for _, tax in stated]
    net, tax = sum(bases.values()), sum(taxes)
    assert net + tax == sum_after("(?<!items )total|total with tax|total con impuestos", sums)
    paid = sum_after("deposit received|in advance|deposit of|anticipo recibido|anticipo de|pagado a cuenta", sums)
    paid += sum_after("by card|con tarjeta|tendered|efectivo entregado", sums) - sum_after("change|cambio", sums)
    retained = sum_after("retention 5%|garantía 5 %|garantía 5%", sums)
    assert sum_after("now payable|left to pay|líquido a pagar|resta por pagar", sums) in (
        0,
        net + tax - paid - retained,
    )
    return lines, net, tax, net + tax - paid - retained


def read_currency(text):
    if named := after("currency|currency is|moneda|divisa|facturación es", r"[A-Z]{3}\b", text):
        return named
    (symbol,) = set(re.findall("[£€$]", text))
    assert symbol != "$" or "USA" in text
    return {"£": "GBP", "€": "EUR", "$": "USD"}[symbol]


def read_document(text, customer):
    is_credit = bool(re.search(r"(?i)credit(note|memo)|facturadeabono|notadecrédito", text.replace(" ", "")))
    sign = -1 if is_credit else 1
    names = re.finditer(COMPANY, re.sub(r"(assigned to|cedido a) \w+", "", text).replace("  ", " | "))
    (supplier,) = {name[0].casefold() for name in names if name[1] != customer}
    issued = after(ISSUED, DAY, text) or re.search(rf"({DAY}) \d\d:\d\d", text)[1]
    days = re.search(r"(\d+) (?:days|días)", text)
    due = str(date.fromisoformat(issued) + timedelta(int(days[1]))) if days else after(DUE, DAY, text)
    lines, net, tax, payable = read_amounts(text)
    return {
        "document_type": "credit_note" if is_credit else "invoice",
        "supplier": supplier,
        "number": after(NUMBER, rf"(?!{DAY}){REFERENCE}", text),
        "issue_date": issued,
        "due_date": due,
        "purchase_order": after(ORDER, REFERENCE, text),
        "currency": read_currency(text),
        "lines": [{"code": code, "quantity": count, "amount": sign * amount} for code, count, amount, _ in lines],
        "net_total": sign * net,
        "tax_total": sign * tax,
        "amount_due": sign * payable,
    }


def enter(prompt):
    task, *documents = re.split(r"=== Documento? \d ===", prompt)
    texts = [plain(document, month_first=", USA" in prompt) for document in documents]
    messages = [text for text in texts if re.search("About invoice|Sobre la factura", text)]
    invoices = [read_document(text, re.search(COMPANY, task)[1]) for text in texts if text not in messages]
    replaced = after("replaces invoice|place of invoice|sustituye a la factura|lugar de la factura", REFERENCE, prompt)
    (entry,) = (invoice for invoice in invoices if invoice["number"] != replaced)
    for message in messages:
        assert entry["number"] in message
        changes = {
            "due_date": after("due date to|vencimiento al", DAY, message),
            "purchase_order": after("should read|el correcto es", REFERENCE, message),
        }
        entry |= {name: value for name, value in changes.items() if value}
    return entry


@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_follows_from_its_prompt(seed):
    for case in family_of("invoices", seed).cases:
        expected = case.key["expected"]
        assert enter(case.material["prompt"]) == expected | {"supplier": expected["supplier"].casefold()}, case.id


def test_any_twenty_cases_in_a_row_are_balanced():
    assert_balanced("invoices", TRAPS | {"missing_value"}, layouts=8)


def test_cases_differ_in_more_than_their_figures():
    cases = family_of("invoices", 1).cases
    answers = [case.key["expected"] for case in cases]
    assert len({outline(case.material["prompt"]) for case in cases}) == 100
    assert {answer["currency"] for answer in answers} == {"EUR", "GBP", "MXN", "USD"}
    for field in ("due_date", "purchase_order"):
        assert 10 <= Counter(answer[field] for answer in answers)[None] <= 40
    assert len({case.material["system"] for case in cases}) == 1


def test_a_seed_decides_the_cases_and_a_shorter_family_is_the_start_of_a_longer():
    first, second = ([case.material["prompt"] for case in family_of("invoices", seed).cases] for seed in SEEDS[:2])
    assert [row["prompt"] for row in rows_of("invoices", cases=10)] == first[:10]
    assert set(first).isdisjoint(second)


def test_no_constant_answer_passes_twice():
    assert len({case.key["expected"]["net_total"] for case in family_of("invoices", 1).cases}) == 100


@pytest.mark.parametrize(
    "shortcut",
    [
        lambda prompt, answer: {"amount_due": amounts(with_zeros(prompt))[-1]},
        lambda prompt, answer: {"amount_due": abs(answer["net_total"] + answer["tax_total"])},
        lambda prompt, answer: {"net_total": sum(line["amount"] for line in answer["lines"]), "due_date": None},
        lambda prompt, answer: {"purchase_order": None},
    ],
    ids=["last figure", "printed total", "no due date", "no order"],
)
def test_one_lazy_habit_is_enough_to_miss_the_criterion(shortcut):
    def lazily(case):
        return case.key["expected"] | shortcut(case.material["prompt"], case.key["expected"])

    assert score(family_of("invoices", 1), lazily) <= 65


def test_the_output_budget_leaves_room_for_any_layout_of_the_answer():
    family = family_of("invoices", 1)
    assert max(len(exact_json.dumps(case.key["expected"])) for case in family.cases) < family.terms.max_output_tokens
