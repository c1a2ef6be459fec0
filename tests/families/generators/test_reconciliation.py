"""Every answer is worked out again from the prompt, by its stated rules, trying every way to place a payment."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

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

DOCUMENT = r"\b[A-Z]+[-/]?\d{4}\b"
CODE = r"\b[A-Z]\d{3}\b"
RETURN = rf"(?:RETURN OF PAYMENT|DEVOLUCION DEL COBRO) ({CODE})|({CODE}) (?:RETURNED|DEVUELTO)"
FEE = rf"(?:CHARGE|COMISION)(?: OF| DE)? ({AMOUNT})"
TRAPS = {"partial", "combined", "duplicate", "unknown", "bank_fee", "mistyped", "same_amounts", "credit_note"}


@dataclass
class Movement:
    day: str
    code: str
    amount: Decimal
    fee: Decimal
    returns: str
    text: str


def plain(section, month_first):
    if mark := re.match(r"[\w ]+([,;])\w+\1", section):
        section = from_csv(section, mark[1])
    return with_zeros(with_iso_dates(section, month_first))


def read_ledger(text):
    """Each document's customer, as a bank would spell it, and its open amount."""
    ledger, customer = {}, None
    for row in text.splitlines():
        if named := re.search(COMPANY, row):
            customer = unicodedata.normalize("NFD", named[1]).encode("ascii", "ignore").decode().upper()
        for clause in row.split("; "):
            if number := re.search(DOCUMENT, clause):
                amount, *received = amounts(clause)
                is_credit = re.search("credit note|nota de crédito", clause)
                ledger[number[0]] = customer, -abs(amount) if is_credit else amount - sum(received)
    return ledger


def one_row_each(text):
    """Whatever the form, a row for each movement that has its date and its signed amount."""
    text = re.sub(
        r":61:(\d\d)(\d\d)(\d\d)([CD])([\d,]+)NTRFNONREF//(\w+)\n:86:",
        lambda found: "20{}-{}-{} {}{} {} ".format(*found.group(1, 2, 3), "-" * (found[4] == "D"), *found.group(5, 6)),
        text,
    )
    text = re.sub(r"<DTPOSTED>(\d{4})(\d\d)(\d\d)", r" \1-\2-\3", text)
    text = re.sub(rf"(?m)^({DAY})\n(.*)\n", r"\1 \2 ", text)
    for row in text.splitlines():
        if re.search(CODE, row) and re.search(DAY, row):
            cells = row.split(" | ")
            if len(cells) == 6:  # money out, money in, balance
                row = " ".join([*cells[:3], cells[4] if cells[4].strip() else f"-{cells[3].strip()}"])
            is_out = re.search(r"left your account|Cargo de|\d (DR|D)\b", row)
            yield re.sub(f"({AMOUNT})", r"-\1", row) if is_out else row


def read_statement(text):
    for row in one_row_each(text):
        fee, returns = re.search(FEE, row), re.search(RETURN, row)
        rest = re.sub(f"{FEE}|{RETURN}|{DAY}", " ", row)
        (code,), (amount,) = re.findall(CODE, rest), amounts(rest)
        yield Movement(
            day=re.search(DAY, row)[0],
            code=code,
            amount=amount,
            fee=amounts(fee[1])[0] if fee else 0,
            returns=returns and (returns[1] or returns[2]),
            text=re.sub(AMOUNT, " ", rest),
        )


def read(prompt):
    task, *pieces = re.split(r"=== (.*) ===\n", prompt)
    sections = {title[:3]: plain(text, "month first" in task) for title, text in zip(*[iter(pieces)] * 2, strict=True)}
    movements = sorted(read_statement(sections.pop("Ban")), key=lambda movement: movement.day)
    assert len({movement.day for movement in movements}) == len(movements), "the order must be plain"
    return read_ledger(*sections.values()), movements


def quoted_in(payment, ledger):
    serials = re.findall(r"\d{4}", payment.text)
    return [number for number in ledger if number[-4:] in serials]


def reconcile(prompt):
    ledger, movements = read(prompt)
    assert len({number[-4:] for number in ledger}) == len(ledger), "a number without its prefix must be enough"
    returned = {movement.returns for movement in movements}
    payments = [
        each
        for each in movements
        if each.amount > 0 and each.code not in returned and not re.search("INTERES|OWN SAVINGS|PROPIA", each.text)
    ]
    spoken_for = {number for payment in payments for number in quoted_in(payment, ledger)}
    owed = {number: amount for number, (_, amount) in ledger.items()}
    answer = {"matches": [], "duplicates": [], "unknown": [], "fees": sum(payment.fee for payment in payments)}
    for payment in payments:
        paid, numbers = payment.amount + payment.fee, quoted_in(payment, ledger)
        if numbers and all(owed[number] <= 0 for number in numbers):
            answer["duplicates"].append(payment.code)
            continue
        if not numbers:
            # Opening amounts, so that uniqueness does not lean on the order in which payments are taken.
            free = [each for each, (who, _) in ledger.items() if who in payment.text and each not in spoken_for]
            groups = (group for size in range(len(free)) for group in combinations(free, size + 1))
            fits = [list(group) for group in groups if sum(ledger[number][1] for number in group) == paid]
            assert len(fits) <= 1, "the payment can be placed in two ways"
            if not fits:
                answer["unknown"].append(payment.code)
                continue
            (numbers,) = fits
            assert all(owed[number] == ledger[number][1] for number in numbers), "two payments fit one invoice"
        if len(numbers) > 1:
            assert paid == sum(owed[number] for number in numbers), "the rules do not say how to split a difference"
            owed |= dict.fromkeys(numbers, 0)
        else:
            owed[numbers[0]] -= paid
        answer["matches"].append({"line": payment.code, "invoices": numbers})
    return answer | {"balances": [{"invoice": number, "amount": amount} for number, amount in owed.items() if amount]}


def in_order(value):
    if isinstance(value, dict):
        return {name: in_order(member) for name, member in value.items()}
    return sorted(map(in_order, value), key=str) if isinstance(value, list) else value


@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_follows_from_its_prompt_in_one_way_only(seed):
    for case in family_of("reconciliation", seed).cases:
        assert in_order(reconcile(case.material["prompt"])) == in_order(case.key["expected"]), case.id


def test_the_check_notices_a_payment_with_two_solutions():
    ledger = "".join(f"{number} Tarnholt Foods Ltd 70.00\n" for number in ("S-3101", "S-3102"))
    with pytest.raises(AssertionError, match="two ways"):
        reconcile(f"=== Ledger ===\n{ledger}=== Bank ===\n2026-03-02 B101 TARNHOLT FOODS 70.00")


def test_any_twenty_cases_in_a_row_are_balanced():
    assert_balanced("reconciliation", TRAPS, layouts=7)


def test_cases_differ_in_more_than_their_figures():
    cases = family_of("reconciliation", 1).cases
    assert len({outline(case.material["prompt"]) for case in cases}) == 100
    for field in ("duplicates", "unknown", "fees"):
        assert sum(bool(case.key["expected"][field]) for case in cases) == 20
    assert len({case.material["system"] for case in cases}) == 1


def test_a_seed_decides_the_cases_and_a_shorter_family_is_the_start_of_a_longer():
    first, second = ([c.material["prompt"] for c in family_of("reconciliation", seed).cases] for seed in SEEDS[:2])
    assert [row["prompt"] for row in rows_of("reconciliation", cases=10)] == first[:10]
    assert set(first).isdisjoint(second)


def test_no_constant_answer_passes_twice():
    assert len({str(case.key["expected"]["balances"]) for case in family_of("reconciliation", 1).cases}) == 100


@pytest.mark.parametrize(
    "place",
    [
        quoted_in,
        lambda payment, ledger: [number for number, (_, amount) in ledger.items() if amount == payment.amount][:1],
    ],
    ids=["by reference alone", "by amount alone"],
)
def test_lazy_matching_is_far_from_the_criterion(place):
    def lazily(case):
        ledger, movements = read(case.material["prompt"])
        placed = {each.code: place(each, ledger) for each in movements if each.amount > 0}
        matches = [{"line": code, "invoices": numbers} for code, numbers in placed.items() if numbers]
        # Every other field is granted.
        return case.key["expected"] | {"matches": matches}

    assert score(family_of("reconciliation", 1), lazily) <= 55


def test_the_output_budget_leaves_room_for_any_layout_of_the_answer():
    family = family_of("reconciliation", 1)
    assert max(len(exact_json.dumps(case.key["expected"])) for case in family.cases) < family.terms.max_output_tokens
