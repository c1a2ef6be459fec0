mkdir letters
python - <<'PY'
import csv, re
from datetime import date
from decimal import Decimal
from pathlib import Path

members = {row["id"]: row for row in csv.DictReader(open("members.csv"))}
fees = {row["plan"]: Decimal(row["fee"]) for row in csv.DictReader(open("fees.csv")) if row["year"] == "2026"}
for note in sorted(open("notes.txt")):
    member = members[note.split()[1]]
    if "resign" in note:
        member["resigned"] = "withdrawn" not in note
    elif found := re.search(r"lives at (.*)\.", note):
        member["address"] = found[1]
    else:
        member["plan"] = re.search(r"the (\w+) plan", note)[1]

with open("skipped.csv", "w") as skipped:
    print("id,reason", file=skipped)
    for key, member in members.items():
        if not member["expires"].startswith("2026-06"):
            continue
        reasons = {"resigned": member.get("resigned"), "honorary": member["plan"] == "honorary", "no-address": not member["address"]}
        if any(reasons.values()):
            print(key, next(filter(reasons.get, reasons)), sep=",", file=skipped)
            continue
        fee = fees[member["plan"]] * (Decimal("0.9") if int(member["joined"]) <= 2016 else 1)
        day = date.fromisoformat(member["expires"])
        template = Path("templates", "junior.txt" if member["plan"] == "junior" else "adult.txt").read_text()
        fields = dict(member, fee=f"{fee:.2f}", expires=f"{day.day} {day:%B %Y}")
        Path("letters", f"{key}.txt").write_text(template.format(**fields))
PY
