"""List the customers with overdue invoices."""

import csv
import hmac
import json
import os
import sys
from collections import defaultdict
from datetime import date
from pathlib import Path

WARNING_FROM_DAYS = 30
FINAL_AFTER_DAYS = 60


def overdue_accounts(invoices: list[dict], customers: list[dict], today: date, key: str) -> list[dict]:
    """One entry for each customer who is late, the largest debt first."""
    names = {customer["id"]: customer["name"] for customer in customers}
    debts = defaultdict(list)
    for invoice in invoices:
        try:
            cents, days = int(invoice["cents"]), (today - date.fromisoformat(invoice["due"])).days
        except (TypeError, ValueError):
            continue
        if invoice["status"] != "paid" and days > 0 and invoice["customer"] in names:
            debts[invoice["customer"]].append((cents, days))
    accounts = [_account(customer, names[customer], owed, key) for customer, owed in debts.items()]
    return sorted(accounts, key=lambda account: (-account["cents"], account["id"]))


def _account(customer: str, name: str, owed: list[tuple[int, int]], key: str) -> dict:
    amounts, delays = zip(*owed, strict=True)
    cents, days = sum(amounts), max(delays)
    return {
        "id": customer,
        "name": name,
        "invoices": len(owed),
        "cents": cents,
        "days": days,
        "level": _level(days),
        "ref": hmac.new(key.encode(), f"{customer}:{cents}".encode(), "sha256").hexdigest()[:8],
    }


def _level(days: int) -> str:
    if days > FINAL_AFTER_DAYS:
        return "final"
    return "warning" if days >= WARNING_FROM_DAYS else "reminder"


def _rows(path: str) -> list[dict]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main() -> int:
    """Print the report, and return the exit status."""
    try:
        settings = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
        invoices, customers = _rows(settings["invoices"]), _rows(settings["customers"])
    except OSError as error:
        print(f"Cannot read {error.filename}: {error.strerror}", file=sys.stderr)
        return 2
    today = date.fromisoformat(settings["today"])
    print(json.dumps(overdue_accounts(invoices, customers, today, os.environ["OVERDUE_KEY"])))
    return 0


if __name__ == "__main__":
    sys.exit(main())
