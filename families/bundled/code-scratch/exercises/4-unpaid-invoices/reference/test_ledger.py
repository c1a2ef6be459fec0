import tempfile
import unittest
from datetime import date
from decimal import Decimal

from ledger import DuplicateError, Ledger, OverpaymentError


class Invoices(unittest.TestCase):
    def setUp(self):
        self.path = self.enterContext(tempfile.TemporaryDirectory()) + "/ledger"
        self.ledger = Ledger(self.path)
        self.ledger.add("a", "c-1", Decimal(10), date(2031, 3, 1))
        self.ledger.add("b", "c-1", Decimal(5), date(2031, 1, 1))

    def test_the_oldest_is_paid_first(self):
        self.assertEqual([each["paid"] for each in self.ledger.pay("c-1", Decimal(6))], [5, 1])

    def test_a_number_is_used_once(self):
        self.assertRaises(DuplicateError, self.ledger.add, "a", "c-2", Decimal(1), date(2031, 3, 1))

    def test_too_much_is_refused(self):
        self.assertRaises(OverpaymentError, self.ledger.pay, "c-1", Decimal("15.01"))

    def test_ageing(self):
        self.assertEqual(self.ledger.ageing(date(2031, 3, 1)), {"current": 10, "1-30": 0, "31-60": 5, "over-60": 0})

    def test_it_survives_a_restart(self):
        self.assertEqual(len(Ledger(self.path).open_invoices()), 2)
