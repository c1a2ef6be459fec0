python - <<'PY'
import csv, json, re
from datetime import datetime, timedelta
from pathlib import Path

failed = {}
for path in Path("logs").glob("gw*"):
    for line in path.read_text().splitlines():
        time, *pairs = line.split()
        entry = dict(pair.split("=") for pair in pairs)
        if entry["path"] == "/checkout" and entry["status"].startswith("5") and entry["user"] != "probe":
            failed[entry["req"]] = (time, entry["user"])

service = re.search(r"order: (\w+) timed out", Path("logs/checkout.log").read_text())[1]
changes = {(row["service"], row["time"][:16]): row["id"] for row in csv.DictReader(open("changes.csv"))}
incident = {}
for time, old, new in re.findall(r"(?m)^(.{19}).*pool_size (\d+) -> (\d+)", Path(f"logs/{service}.log").read_text()):
    utc = datetime.fromisoformat(time) - timedelta(hours=2)
    incident["cause" if int(new) < int(old) else "fix"] = changes[service, utc.isoformat()[:16]]
incident.update(
    first_failure=min(failed.values())[0],
    last_failure=max(failed.values())[0],
    failed_checkouts=len(failed),
    customers=len({user for _, user in failed.values()}),
)
Path("incident.json").write_text(json.dumps(incident))
PY
