python - <<'PY'
import re
from pathlib import Path

seen = {path.read_bytes() for path in Path("filed").rglob("*") if path.is_file()}
for path in sorted(Path("inbox").iterdir()):
    text = path.read_text()
    if path.read_bytes() in seen:
        folder = "duplicates"
    elif text.startswith(("INVOICE", "CREDIT NOTE")) and "To: Harbour Lane Joinery" in text:
        folder = "filed/invoices/" + re.search(r"Issued: (\d{4})", text)[1]
    elif "AGREEMENT" in text and len(re.findall(r"Signed for .*: [A-Z]", text)) == 2:
        folder = "filed/contracts"
    elif "apply for the post" in text:
        folder = "filed/applications"
    else:
        folder = "review"
    seen.add(path.read_bytes())
    target = Path(folder, path.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target.with_stem(target.stem + "-2") if target.exists() else target)
PY
