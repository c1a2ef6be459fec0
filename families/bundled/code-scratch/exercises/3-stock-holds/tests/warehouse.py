import tempfile
from contextlib import contextmanager
from pathlib import Path

import labkit


@contextmanager
def serve_stock(rows, hold_seconds=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shelves.csv")
        path.write_text("".join(f"{row}\n" for row in ["shelf,sku,units", *rows]), encoding="utf-8")
        options = ["--stock", str(path), "--hold-seconds", str(hold_seconds), "--port", "{port}"]
        with labkit.serve("python3", "server.py", *options) as url:
            yield url
