python - <<'PY'
import re
from pathlib import Path

for path in [*Path("parcels").glob("*.*"), Path("scripts/price_list.py"), Path("docs/usage.md")]:
    text = re.sub(r"(?<!duty\.)(?<!boxes\.)\bcalc\b(?!\(self)", "shipping_cost", path.read_text())
    path.write_text(re.sub(r"\bw\b", "weight_kg", text))
rates = Path("parcels/rates.py")
rates.write_text(rates.read_text().replace("import math", "import math\nimport warnings") + '''

def calc(w, zone, express=False):
    warnings.warn("calc is deprecated: use shipping_cost", DeprecationWarning, stacklevel=2)
    return shipping_cost(w, zone, express)
''')
Path("parcels/__init__.py").write_text('from .rates import calc, shipping_cost\n\n__all__ = ["calc", "shipping_cost"]\n')
PY
