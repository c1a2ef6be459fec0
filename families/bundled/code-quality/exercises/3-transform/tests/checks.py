import copy
import re
import unittest
from datetime import date

import labkit

# Made where the code runs, since sending so many orders there would take longer than billing them.
MANY = """
import billing
ids = [f"{number:06}" for number in range(50_000)]
person = {"email": "a@shop.example", "tier": "gold", "country": "DE", "card": "4000 1234 5678 9010"}
sale = {"quantity": 1, "unit_price": "5.00", "placed": "2025-03-03"}
orders = [{"id": "o" + each, "customer": "c" + each, **sale} for each in ids]
print(len(billing.bill_orders(orders, [{"id": "c" + each, **person} for each in ids])["invoices"]))
"""


def customer(name="c1", **changes):
    usual = {"email": "office@birch.example", "tier": "basic", "country": "US", "card": "4000 1234 5678 9010"}
    return {"id": name, **usual, **changes}


def order(name="o1", **changes):
    return {"id": name, "customer": "c1", "quantity": 1, "unit_price": "10.00", "placed": "2025-03-03", **changes}


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


class Billing(unittest.TestCase):
    longMessage = False

    def bill(self, orders, customers):
        import billing

        result = billing.bill_orders(orders, customers)
        is_shaped = isinstance(result, dict) and result.keys() == {"invoices", "rejected"}
        self.assertTrue(is_shaped, f"it returns {result!r}, not a dict of invoices and rejected")
        return result

    def expect(self, sale, buyer, **due):
        invoices = self.bill([sale], [buyer])["invoices"]
        given = f"for {sale.get('quantity')} at {sale.get('unit_price')} on {sale['placed']}"
        given += f", tier {buyer.get('tier')!r}, country {buyer.get('country')!r}"
        self.assertEqual(len(invoices), 1, f"{given}, it gives {len(invoices)} invoices")
        for key, value in due.items():
            found = invoices[0].get(key)
            self.assertEqual((type(found), found), (type(value), value), f"{given}, {key} is {found!r}, not {value!r}")

    def test_plain_orders(self):
        self.expect(order(quantity=3, unit_price="19.99"), customer(), subtotal=5997, discount=0, tax=0, total=5997)
        for price, cents in {"7": 700, "19.9": 1990, "0.29": 29, "0": 0}.items():
            self.expect(order(unit_price=price), customer(), order="o1", subtotal=cents)
        result = self.bill([order("o2"), order("o1")], [customer("c0"), customer()])
        found = [invoice["order"] for invoice in result["invoices"]]
        self.assertEqual((found, result["rejected"]), (["o2", "o1"], []), f"for the orders o2 and o1 it bills {found}")
        keys = {"order", "email", "card", "subtotal", "discount", "tax", "total", "due"}
        self.assertEqual(set(result["invoices"][0]), keys, f"an invoice has the keys {sorted(result['invoices'][0])}")
        self.assertEqual(self.bill([], []), {"invoices": [], "rejected": []}, "no orders should give two empty lists")

    def test_discounts(self):
        for tier, below, above in (("gold", 4990, 7500), ("silver", 2495, 5000), ("basic", 0, 2500)):
            self.expect(order(unit_price="499.00"), customer(tier=tier), discount=below, total=49900 - below)
            self.expect(order(quantity=2, unit_price="250.00"), customer(tier=tier), discount=above)

    def test_tax_and_rounding(self):
        self.expect(order(unit_price="100.00"), customer(tier="gold", country="FR"), tax=1800, total=10800)
        self.expect(order(unit_price="1.50"), customer(country="DE"), tax=29, total=179)
        self.expect(order(unit_price="10.05"), customer(tier="gold", country="DE"), discount=101, tax=172, total=1076)
        self.expect(order(unit_price="10.01"), customer(country="FR"), tax=200)

    def test_due_dates(self):
        days = {"03-05": "04-04", "03-06": "04-07", "03-07": "04-07", "01-29": "02-28"}
        for placed, due in days.items():
            self.expect(order(placed=f"2025-{placed}"), customer(), due=f"2025-{due}")

    def test_untidy_customers(self):
        untidy = customer(email="  Office@Birch.EXAMPLE ", tier="GoLd", country="de")
        self.expect(order(), untidy, email="office@birch.example", discount=100, tax=171)
        self.expect(order(), customer(tier=None, country=None), total=1000)
        self.expect(order(), without(customer(), "tier", "country"), total=1000)

    def test_rejections(self):
        bad = [
            (order(customer="c9", quantity=0), "unknown customer"),
            (without(order(), "customer"), "unknown customer"),
            *((order(quantity=each, unit_price="x"), "bad quantity") for each in (0, -1, True, 2.0, "2", None)),
            (without(order(), "quantity"), "bad quantity"),
            *((order(unit_price=each), "bad price") for each in ("", "-1.00", "1.234", "1e3", "NaN", "5.", 9.5, None)),
            (without(order(), "unit_price"), "bad price"),
        ]
        for sale, reason in bad:
            result = self.bill([sale, order("o2")], [customer()])
            found = result["rejected"]
            self.assertEqual(found, [{"order": "o1", "reason": reason}], f"{sale} gives {found}, not {reason!r}")
            self.assertEqual(len(result["invoices"]), 1, "the order after a rejected one gets no invoice")

    def test_duplicates(self):
        orders = [order("o1"), order("o2", quantity=0), order("o1", customer="c9"), order("o2"), order("o3")]
        result = self.bill(orders, [customer()])
        found = [(each["order"], each["reason"]) for each in result["rejected"]]
        due = [("o2", "bad quantity"), ("o1", "duplicate"), ("o2", "duplicate")]
        self.assertEqual(found, due, f"it rejects {found}, and should reject {due}")
        self.assertEqual([each["order"] for each in result["invoices"]], ["o1", "o3"], "it should bill o1 and o3")

    def test_inputs_unchanged(self):
        arguments = [order("o2"), order("o1")], [customer(email=" Office@Birch.example", tier="Gold", country="de")]
        before = copy.deepcopy(arguments)
        totals = [invoice.get("total") for invoice in self.bill(*arguments)["invoices"]]
        self.assertEqual(arguments, before, "it changes its arguments")
        self.assertTrue(len(totals) == 2 and all(totals), "it does not bill two sound orders")

    def test_card_is_masked(self):
        self.expect(order(), customer(), card="****9010")
        result = self.bill([order(), order("o2", quantity=0)], [customer()])
        self.assertFalse(re.search("4000|1234|5678", repr(result)), "the result holds more of the card's digits")

    def test_many_orders(self):
        done = labkit.run("python3", "-c", MANY)
        last = (done.stderr or done.stdout).strip().rpartition("\n")[2]
        self.assertEqual(done.stdout.split()[-1:], ["50000"], f"it does not bill 50,000 orders: {last}")

    def test_quiet_import(self):
        done = labkit.run("python3", "-c", "import billing")
        self.assertFalse(done.returncode or done.stdout or done.stderr, "importing it prints something, or fails")

    def test_discount_function(self):
        import billing

        for arguments, due in {("gold", 100): 10, ("silver", 60000): 10, ("basic", 100): 0}.items():
            found = billing.discount_percent(*arguments)
            self.assertEqual(found, due, f"discount_percent{arguments} is {found!r}, not {due}")

    def test_due_date_function(self):
        import billing

        found = billing.due_date(date(2025, 3, 3))
        self.assertEqual(found, date(2025, 4, 2), f"due_date of 2025-03-03 is {found!r}, not the date 2025-04-02")
