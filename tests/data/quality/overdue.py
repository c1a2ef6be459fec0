import argparse
import csv
import datetime as dt
import hashlib
import hmac
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

ENV_SIGNING_KEY = "OVERDUE_KEY"
LEVELS = ((61, "final"), (30, "warning"), (1, "reminder"))


@dataclass
class Account:
    """What one customer owes."""

    id: str
    name: str
    invoices: int = 0
    cents: int = 0
    days: int = 0

    def as_entry(self, key):
        digest = hmac.new(key.encode(), f"{self.id}:{self.cents}".encode(), hashlib.sha256)
        level = next(name for least, name in LEVELS if self.days >= least)
        return {"ref": digest.hexdigest()[:8], "level": level, **asdict(self)}


def _parsed(row):
    try:
        return row["customer"], int(row["cents"]), dt.date.fromisoformat(row["due"])
    except ValueError:
        return None


def overdue_accounts(invoices, customers, today, key):
    """The report."""
    accounts = {row["id"]: Account(row["id"], row["name"]) for row in customers}
    for customer, cents, due in filter(None, [_parsed(row) for row in invoices if row["status"] != "paid"]):
        if customer in accounts and due < today:
            account = accounts[customer]
            account.invoices += 1
            account.cents += cents
            account.days = max(account.days, (today - due).days)
    ordered = sorted(accounts.values(), key=lambda account: (-account.cents, account.id))
    return [account.as_entry(key) for account in ordered if account.invoices]


def _run():
    parser = argparse.ArgumentParser()
    parser.add_argument("settings", type=Path)
    try:
        settings = json.loads(parser.parse_args().settings.read_bytes())
        tables = [csv.DictReader(Path(settings[name]).read_text().splitlines()) for name in ("invoices", "customers")]
    except FileNotFoundError as error:
        parser.error(str(error))
    report = overdue_accounts(*map(list, tables), dt.date.fromisoformat(settings["today"]), os.getenv(ENV_SIGNING_KEY))
    print(json.dumps(report, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    _run()
