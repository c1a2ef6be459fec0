import csv
import hmac
import json
import os
import re
import unittest
from datetime import date, timedelta
from pathlib import Path

import labkit

OLD_KEY = "k9-ledger-7731-prod"
TODAY = date(2025, 3, 31)
NAMES = {"c1": "Birch & Sons, Ltd", "c2": "Café Aurora", "c3": "Dunmore Tools", "c4": "Eide Marine", "c5": "Fern Co"}
CUSTOMERS = [{"id": customer, "name": name} for customer, name in NAMES.items()]
COUNT_OPENS = """
import runpy, sys
sys.addaudithook(lambda event, details: event == "open" and print("OPENED", details[0], file=sys.stderr))
sys.argv = ["overdue.py", "settings.json"]
runpy.run_path("overdue.py", run_name="__main__")
"""


def invoice(customer, cents, days_late, status="open"):
    return {"customer": customer, "cents": str(cents), "due": str(TODAY - timedelta(days_late)), "status": status}


def account(customer, invoices, cents, days, level, key=OLD_KEY):
    ref = hmac.new(key.encode(), f"{customer}:{cents}".encode(), "sha256").hexdigest()[:8]
    figures = {"invoices": invoices, "cents": cents, "days": days, "level": level, "ref": ref}
    return {"id": customer, "name": NAMES[customer], **figures}


INVOICES = [
    invoice("c1", 12000, 10),
    invoice("c2", 50000, 75, "disputed"),
    invoice("c1", 3050, 45),
    invoice("c1", 99000, 90, "paid"),
    invoice("c3", 700, -5),
    invoice("c1", 100, 3),
]


def accounts(key=OLD_KEY):
    return [account("c2", 1, 50000, 75, "final", key), account("c1", 3, 15150, 45, "warning", key)]


def lay_out(invoices):
    for name, rows in (("invoices.csv", invoices), ("customers.csv", CUSTOMERS)):
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    settings = {"invoices": "invoices.csv", "customers": "customers.csv", "today": str(TODAY)}
    Path("settings.json").write_text(json.dumps(settings))


def python(*arguments, key=OLD_KEY):
    return labkit.run("python3", *arguments, env={"OVERDUE_KEY": key})


def ending(done):
    lines = re.findall(r'overdue\.py", line (\d+)', done.stderr)
    place = f"overdue.py, line {lines[-1]}: " if lines else ""
    last = done.stderr.strip().rpartition("\n")[2]
    return f"{place}it ends with status {done.returncode}: {last or 'no message'}"


class Overdue(unittest.TestCase):
    longMessage = False

    def printed(self, done):
        self.assertEqual(done.returncode, 0, ending(done))
        try:
            return json.loads(done.stdout)
        except ValueError:
            self.fail(f"it prints {done.stdout[:80]!r}, which is not JSON")

    def report(self, invoices, key=OLD_KEY):
        lay_out(invoices)
        return self.printed(python("overdue.py", "settings.json", key=key))

    def same(self, found, due):
        self.assertIsInstance(found, list, f"it gives {found!r}, not a list")
        for place, (ours, theirs) in enumerate(zip(due, found, strict=False), 1):
            self.assertEqual(theirs, ours, f"entry {place} is {theirs}, and should be {ours}")
        self.assertEqual(len(found), len(due), f"it gives {len(found)} customers, and should give {len(due)}")

    def test_same_report(self):
        self.same(self.report(INVOICES), accounts())

    def test_boundaries_and_ties(self):
        delays = {"c4": 61, "c2": 30, "c5": 0, "c3": 60, "c1": 29}
        levels = {"c1": "reminder", "c2": "warning", "c3": "warning", "c4": "final"}
        found = self.report([invoice(customer, 500, days) for customer, days in delays.items()])
        self.same(found, [account(customer, 1, 500, delays[customer], level) for customer, level in levels.items()])

    def test_bad_rows(self):
        flaws = [{"cents": "unknown"}, {"cents": ""}, {"cents": "12.5"}, {"due": "soon"}, {"customer": "c9"}]
        self.same(self.report([*(invoice("c1", 1, 99) | flaw for flaw in flaws), *INVOICES]), accounts())

    def test_missing_files(self):
        self.assertTrue(self.report(INVOICES), "it lists nobody when all files are there")
        for name in ("settings.json", "invoices.csv", "customers.csv"):
            lay_out(INVOICES)
            Path(name).unlink()
            done = python("overdue.py", "settings.json")
            self.assertEqual(done.returncode, 2, f"{ending(done)} (without {name})")
            is_tidy = not done.stdout.strip() and done.stderr.strip() and "Traceback" not in done.stderr
            self.assertTrue(is_tidy, f"without {name}, it should print only a plain message, on stderr")

    def test_quiet_import(self):
        done = python("-c", "import overdue")
        self.assertEqual(done.returncode, 0, f"{ending(done)} (when imported)")
        self.assertFalse(done.stdout + done.stderr, "importing it prints something")

    def test_function(self):
        os.environ["OVERDUE_KEY"] = OLD_KEY
        self.same(labkit.python("overdue").overdue_accounts(INVOICES, CUSTOMERS, TODAY, "other"), accounts("other"))

    def test_key_from_environment(self):
        for number, line in enumerate(Path("overdue.py").read_text().split("\n"), 1):
            self.assertNotIn(OLD_KEY, line, f"overdue.py, line {number}: the old key is still there")
        refs = [entry["ref"] for entry in self.report(INVOICES, key="fresh")]
        self.assertEqual(refs[:1], [accounts("fresh")[0]["ref"]], "ref is not signed with the key in OVERDUE_KEY")

    def test_reads_once(self):
        lay_out(INVOICES)
        done = python("-c", COUNT_OPENS)
        self.printed(done)
        for name in ("invoices.csv", "customers.csv"):
            times = len(re.findall(rf"^OPENED .*{name}$", done.stderr, re.MULTILINE))
            self.assertLessEqual(times, 1, f"it opens {name} {times} times")
