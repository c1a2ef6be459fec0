python - <<'PY'
import csv, json, re
from decimal import Decimal
from pathlib import Path

orders = {}
for path in sorted(Path("exports").glob("shop-*.csv")):
    for row in csv.DictReader(path.open()):
        orders[row["order"]] = dict(row, paid=row["status"] == "paid")
for row in csv.DictReader(open("exports/marketplace.csv"), delimiter=";"):
    orders[row["Bestellung"]] = {
        "date": "-".join(reversed(row["Datum"].split("."))),
        "country": row["Land"],
        "paid": row["Status"] == "bezahlt",
        "amount": row["Betrag"].replace(".", "").replace(",", "."),
    }
for row in map(json.loads, open("exports/phone.jsonl")):
    orders[row["order"]] = dict(row, paid=not row.get("test"), amount=Decimal(row["cents"]) / 100)
for line in sorted(open("corrections.txt")):
    order, field, value = re.search(r"([SMP]-\d+).* Its (\w+) is (\S+)\.$", line).groups()
    orders[order][field] = value

regions = {row["country"]: row["region"] for row in csv.DictReader(open("regions.csv"))}
amounts = {region: [] for region in regions.values()}
with open("unassigned.txt", "w") as unassigned:
    for name, order in orders.items():
        if order["paid"] and order["date"].startswith("2026-03"):
            if order["country"] in regions:
                amounts[regions[order["country"]]].append(Decimal(order["amount"]))
            else:
                print(name, file=unassigned)
with open("report.csv", "w") as report:
    print("region,orders,revenue", file=report)
    for region, each in amounts.items():
        print(f"{region},{len(each)},{sum(each):.2f}", file=report)
PY
