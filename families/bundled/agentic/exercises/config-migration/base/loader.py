import sys
import tomllib
from pathlib import Path

SCHEMA = {
    "database": {"host": str, "port": int, "name": str, "verify_tls": bool},
    "schedule": {"interval_seconds": int, "folder": str},
    "notify": {"recipients": list},
}


def load(path):
    config = tomllib.loads(Path(path).read_text(encoding="utf-8"))
    found = {table: {key: type(value) for key, value in values.items()} for table, values in config.items()}
    for table in sorted({*SCHEMA, *found}):
        if found.get(table) != SCHEMA.get(table):
            raise ValueError(f"{path}: [{table}] must have {SCHEMA.get(table)}, and has {found.get(table)}")
    return config


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, load(name))
