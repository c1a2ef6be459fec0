python - <<'PY'
from pathlib import Path

def editar(ruta, antes, despues):
    Path(ruta).write_text(Path(ruta).read_text("utf-8").replace(antes, despues), "utf-8")

principal = "gastos/__main__.py"
editar(principal, "import argparse\n", "import argparse\nfrom datetime import date\n")
editar(principal, "def main():", '''def dia(gasto):
    return date.fromisoformat("-".join(reversed(gasto["fecha"].split("/"))))


def main():''')
editar(principal, "        orden.set_defaults", '''        orden.add_argument("--desde", type=date.fromisoformat, default=date.min)
        orden.add_argument("--hasta", type=date.fromisoformat, default=date.max)
        orden.set_defaults''')
editar(principal, "    gastos = leer(opciones.archivo)", '''    if opciones.desde > opciones.hasta:
        parser.error("--desde es posterior a --hasta")
    gastos = [gasto for gasto in leer(opciones.archivo) if opciones.desde <= dia(gasto) <= opciones.hasta]''')
editar("gastos/informes.py", "max(map(len, sumas))", "max(map(len, sumas), default=0)")
with open("README.md", "a", encoding="utf-8") as guia:
    guia.write("| `--desde FECHA` | Desde ese día, incluido |\n| `--hasta FECHA` | Hasta ese día, incluido |\n")
PY
