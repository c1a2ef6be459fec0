python - <<'PY'
import csv
from pathlib import Path

sums = {file.name: sum(int(row["amount"]) for row in csv.DictReader(file.open())) for file in Path("expenses").iterdir()}
Path("total.txt").write_text(f"{sum(sums.values())}\n")
Path("largest.txt").write_text(f"{max(sums, key=sums.get)}\n")
PY
