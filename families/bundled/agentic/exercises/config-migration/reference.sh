python - <<'PY'
import configparser, json
from pathlib import Path

for path in Path("sites").glob("*.ini"):
    old = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=";")
    old.read(["sites/defaults.cfg", path], encoding="utf-8")
    if not old.getboolean("site", "enabled"):
        continue
    host, _, port = old["db"]["address"].partition(":")
    every = old["sync"]["every"]
    new = {
        "database": dict(host=host, port=int(port or 5432), name=old["db"]["name"], verify_tls=not old.getboolean("db", "insecure")),
        "schedule": dict(interval_seconds=int(every.rstrip("smh")) * {"s": 1, "h": 3600}.get(every[-1], 60), folder=old["sync"]["folder"]),
        "notify": dict(recipients=old["mail"]["to"].replace(",", " ").split()),
    }
    with open(f"conf/{path.stem}.toml", "w") as file:
        for table, values in new.items():
            print(f"[{table}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items()), sep="\n", file=file)
PY
