import unittest
from datetime import date

import labkit
from results import assert_tests_pass, run_tests, text

# Put after the delivered modules, these bring the faults back and keep any helper that the new test imports.
OLD = {
    "deskbill/money.py": """
def share(cents, part, whole):
    return round(cents * part / whole)

def discounted(cents, percent):
    return cents - round(cents * percent / 100)
""",
    "deskbill/periods.py": """
def billed_days(start, end, year, month):
    from datetime import date
    first, following = date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)
    return max(0, (min(end or following, following) - max(start, first)).days)
""",
    "deskbill/invoice.py": """
def line(booking, year, month):
    from . import money, periods
    days = periods.billed_days(booking["start"], booking["end"], year, month)
    price = money.share(PRICES[booking["item"]], days, periods.days_in_month(year, month))
    return money.discounted(price, booking.get("discount", 0))

def total(bookings, year, month):
    return sum(line(booking, year, month) for booking in bookings)
""",
}


class Checks(unittest.TestCase):
    def test_invoices(self):
        self.assert_days()
        self.assert_rounding()

    def assert_days(self):
        total = labkit.python("deskbill.invoice").total
        for start, end, month, due in [
            ("2026-04-10", "2026-04-19", (2026, 4), 28000),
            ("2026-04-10", "2026-04-10", (2026, 4), 2800),
            ("2026-03-10", "2026-04-01", (2026, 4), 2800),
            ("2026-03-10", "2026-04-30", (2026, 4), 84000),
            ("2026-03-10", "2026-05-01", (2026, 4), 84000),
            ("2026-03-10", "2026-03-31", (2026, 4), 0),
            ("2026-05-01", "2026-05-09", (2026, 4), 0),
            ("2026-02-22", "2026-02-28", (2026, 2), 21000),
            ("2026-11-02", "2026-12-31", (2026, 12), 84000),
        ]:
            booking = {"item": "office", "start": date.fromisoformat(start), "end": date.fromisoformat(end)}
            self.assertEqual(total([booking], *month), due, f"an office from {start} to {end}")

    def assert_rounding(self):
        total = labkit.python("deskbill.invoice").total
        for day, discount, due in [(16, 0, 613), (28, 0, 123), (30, 0, 41), (27, 0, 163), (1, 10, 1102), (16, 50, 306)]:
            booking = {"item": "locker", "start": date(2026, 6, day), "end": None, "discount": discount}
            self.assertEqual(total([booking], 2026, 6), due, f"a locker from {day} June at {discount}% off")

    def test_regression_test(self):
        assert_tests_pass("tests.test_regression", at_least=1)
        done = run_tests("tests.test_regression", replacing={path: text(path) + old for path, old in OLD.items()})
        self.assertNotEqual(done.returncode, 0, "the new test passes on the old code too")

    def test_old_tests(self):
        assert_tests_pass("tests.test_invoice", at_least=4)
