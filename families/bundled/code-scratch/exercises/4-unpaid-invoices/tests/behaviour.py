import tempfile
import unittest
from datetime import date, timedelta
from decimal import Decimal

import labkit
from ledger import DuplicateError, Ledger, OverpaymentError

DAY = date(2031, 3, 10)
BAD_AMOUNTS = ["0", "-5.00", "1.005"]


def allocations(*pairs):
    return [{"number": number, "paid": Decimal(paid)} for number, paid in pairs]


class Invoices(unittest.TestCase):
    def setUp(self):
        self.path = self.enterContext(tempfile.TemporaryDirectory()) + "/ledger"
        self.ledger = Ledger(self.path)

    def add(self, number, amount, days_ago=0, customer="c-1"):
        self.ledger.add(number, customer, Decimal(amount), DAY - timedelta(days_ago))

    def pay(self, amount, customer="c-1"):
        return self.ledger.pay(customer, Decimal(amount))

    def unpaid(self):
        return {invoice["number"]: invoice["unpaid"] for invoice in self.ledger.open_invoices()}

    def test_a_new_ledger_is_empty(self):
        self.assertEqual(self.ledger.open_invoices(), [])
        self.assertEqual(self.ledger.ageing(DAY), {"current": 0, "1-30": 0, "31-60": 0, "over-60": 0})

    def test_an_invoice_is_listed(self):
        self.add("a", "120.10")
        due = [{"number": "a", "customer": "c-1", "due": DAY, "unpaid": Decimal("120.10")}]
        self.assertEqual(self.ledger.open_invoices(), due)

    def test_numbers_are_sorted_as_strings(self):
        for days_ago, number in enumerate(["9", "10", "a", "2"]):
            self.add(number, "1", days_ago)
        self.assertEqual(list(self.unpaid()), ["10", "2", "9", "a"])

    def test_whole_cents_are_valid_however_they_are_written(self):
        self.add("a", "7")
        self.add("b", "1.500")
        self.assertEqual(self.unpaid(), {"a": 7, "b": Decimal("1.50")})

    def test_a_bad_invoice_amount_is_refused_first(self):
        self.add("a", "1")
        for amount in BAD_AMOUNTS:
            for number in ("a", "b"):
                with self.assertRaises(ValueError, msg=f"the invoice {number} of {amount}"):
                    self.add(number, amount)
        self.assertEqual(self.unpaid(), {"a": 1})

    def test_a_number_is_used_once(self):
        self.add("a", "10")
        with self.assertRaises(DuplicateError, msg="for another customer"):
            self.add("a", "20", customer="c-2")
        self.assertEqual(self.unpaid(), {"a": 10})

    def test_a_payment_goes_by_due_day_and_then_by_number(self):
        for number, days_ago in [("a", 0), ("d", 5), ("c", 5), ("e", 9), ("b", -3)]:
            self.add(number, "10", days_ago)
        self.assertEqual(self.pay("32.25"), allocations(("e", 10), ("c", 10), ("d", 10), ("a", "2.25")))
        self.assertEqual(self.unpaid(), {"a": Decimal("7.75"), "b": 10})

    def test_only_invoices_that_get_money_are_returned(self):
        for number in "abc":
            self.add(number, "10")
        self.assertEqual(self.pay("10"), allocations(("a", 10)))
        self.assertEqual(self.pay("4"), allocations(("b", 4)))
        self.assertEqual(self.pay("7"), allocations(("b", 6), ("c", 1)))

    def test_other_customers_are_left_alone(self):
        self.add("a", "10", 30, "c-2")
        self.add("b", "10")
        self.assertEqual(self.pay("10"), allocations(("b", 10)))
        self.assertEqual(self.unpaid(), {"a": 10})

    def test_money_stays_exact(self):
        self.add("a", "0.10")
        self.add("b", "0.70")
        self.assertEqual(self.pay("0.80"), allocations(("a", "0.10"), ("b", "0.70")))
        self.assertEqual(self.unpaid(), {})

    def test_an_overpayment_changes_nothing(self):
        self.add("a", "10")
        self.add("b", "50", customer="c-2")
        self.pay("4")
        for amount, customer in [("6.01", "c-1"), ("0.01", "c-9")]:
            with self.assertRaises(OverpaymentError, msg=f"{amount} from {customer}"):
                self.pay(amount, customer)
        self.assertEqual(self.unpaid(), {"a": 6, "b": 50})

    def test_a_bad_payment_amount_is_refused_first(self):
        self.add("a", "10")
        for amount in [*BAD_AMOUNTS, "99.999"]:
            with self.assertRaises(ValueError, msg=f"a payment of {amount}"):
                self.pay(amount)
        self.assertEqual(self.unpaid(), {"a": 10})

    def test_ageing_groups_end_on_their_last_day(self):
        for power, days_ago in enumerate([-1, 0, 1, 30, 31, 60, 61]):
            self.add(f"n-{power}", 2**power, days_ago, f"c-{power % 2}")
        self.assertEqual(self.ledger.ageing(DAY), {"current": 3, "1-30": 12, "31-60": 48, "over-60": 64})

    def test_ageing_counts_what_is_unpaid_as_decimals(self):
        self.add("a", "10", 5)
        self.pay("2.90")
        groups = self.ledger.ageing(DAY)
        self.assertEqual(groups["1-30"], Decimal("7.10"))
        for name, money in groups.items():
            self.assertIsInstance(money, Decimal, f"the group {name}")

    def test_a_new_ledger_sees_invoices(self):
        self.add("a", "19.99")
        due = [{"number": "a", "customer": "c-1", "due": DAY, "unpaid": Decimal("19.99")}]
        self.assertEqual(Ledger(self.path).open_invoices(), due)

    def test_a_new_ledger_sees_payments_and_paid_numbers(self):
        self.add("a", "10")
        self.add("b", "10")
        self.pay("12.10")
        self.ledger = labkit.python("ledger").Ledger(self.path)
        self.assertEqual(self.unpaid(), {"b": Decimal("7.90")}, "in a new process")
        self.ledger = Ledger(self.path)
        with self.assertRaises(DuplicateError, msg="for the number of a paid invoice"):
            self.add("a", "10")
