python - <<'PY'
from pathlib import Path

def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))

edit("deskbill/periods.py", "min(end, following)", "min(end + timedelta(days=1), following)")
edit("deskbill/money.py", "round(cents * part / whole)", "(2 * cents * part + whole) // (2 * whole)")
edit("deskbill/money.py", "round(cents * percent / 100)", "share(cents, percent, 100)")
PY
cat > tests/test_regression.py <<'PY'
import unittest
from datetime import date

from deskbill.invoice import total


class Regression(unittest.TestCase):
    def test_the_last_day_is_billed(self):
        self.assertEqual(total([{"item": "desk", "start": date(2026, 4, 10), "end": date(2026, 4, 19)}], 2026, 4), 10000)
PY
