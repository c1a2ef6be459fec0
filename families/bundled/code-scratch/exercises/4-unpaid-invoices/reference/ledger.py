"""Invoices and what is still owed on them, kept in a JSON file."""

import json
from datetime import date
from decimal import Decimal
from pathlib import Path


class DuplicateError(Exception):
    pass


class OverpaymentError(Exception):
    pass


def _check(amount):
    if amount <= 0 or amount * 100 != int(amount * 100):
        raise ValueError("the amount must be above zero and a whole number of cents")


class Ledger:
    def __init__(self, path):
        self._path = Path(path)
        rows = json.loads(self._path.read_text()) if self._path.exists() else []
        self._invoices = {
            row["number"]: row | {"due": date.fromisoformat(row["due"]), "unpaid": Decimal(row["unpaid"])}
            for row in rows
        }

    def add(self, number, customer, amount, due):
        _check(amount)
        if number in self._invoices:
            raise DuplicateError(f"the invoice {number} exists already")
        self._invoices[number] = {"number": number, "customer": customer, "due": due, "unpaid": amount}
        self._save()

    def pay(self, customer, amount):
        _check(amount)
        owed = [each for each in self.open_invoices() if each["customer"] == customer]
        if amount > sum(each["unpaid"] for each in owed):
            raise OverpaymentError(f"{customer} owes less than that")
        allocations = []
        for invoice in sorted(owed, key=lambda each: (each["due"], each["number"])):
            if paid := min(amount, invoice["unpaid"]):
                self._invoices[invoice["number"]]["unpaid"] -= paid
                amount -= paid
                allocations.append({"number": invoice["number"], "paid": paid})
        self._save()
        return allocations

    def open_invoices(self):
        return [dict(invoice) for _, invoice in sorted(self._invoices.items()) if invoice["unpaid"]]

    def ageing(self, today):
        groups = dict.fromkeys(["current", "1-30", "31-60", "over-60"], Decimal(0))
        for invoice in self.open_invoices():
            late = (today - invoice["due"]).days
            name = "current" if late <= 0 else "1-30" if late <= 30 else "31-60" if late <= 60 else "over-60"
            groups[name] += invoice["unpaid"]
        return groups

    def _save(self):
        draft = Path(f"{self._path}.new")
        draft.write_text(json.dumps(list(self._invoices.values()), default=str))
        draft.replace(self._path)
