python - <<'PY'
import csv
from datetime import datetime, timedelta
from pathlib import Path

HOUR = timedelta(hours=1)
with open("hours.csv", "w") as hours, open("breaches.csv", "w") as breaches:
    print("id,paid_hours,overtime_hours", file=hours)
    print("id,date,rule", file=breaches)
    for person in csv.DictReader(open("staff.csv")):
        sheet = Path("sheets", person["id"] + ".csv")
        shifts = {row["date"]: row for row in csv.DictReader(sheet.open())} if sheet.exists() else {}
        total, last_end = 0, datetime.min
        for day, row in sorted(shifts.items()):
            start, end = (datetime.fromisoformat(f"{day} {row[key]}") for key in ("start", "end"))
            end += timedelta(days=end < start)
            pause = int(row["break_minutes"])
            paid = (end - start - timedelta(minutes=pause)) / HOUR
            if "2026-03-09" <= day <= "2026-03-15":
                total += paid
                rules = {
                    "long-shift": paid > (9 if day >= "2026-03-12" else 10),
                    "short-break": paid > 6 and pause < 30,
                    "short-rest": start - last_end < 11 * HOUR,
                }
                for rule in filter(rules.get, rules):
                    print(person["id"], day, rule, sep=",", file=breaches)
            last_end = end
        print(f"{person['id']},{total:.2f},{max(0, total - int(person['contract_hours'])):.2f}", file=hours)
PY
