mkdir archivo
python - <<'PY'
import csv, re, shutil
from pathlib import Path

MESES = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre".split()
codigos = {f["nif"]: f["codigo"] for f in csv.DictReader(open("proveedores.csv", encoding="utf-8"), delimiter=";")}
vistas = set()
with open("indice.csv", "w") as indice, open("descartes.txt", "w") as descartes:
    print("archivo,origen,total", file=indice)
    for ruta in sorted(Path("escaneos").iterdir()):
        texto = ruta.read_text("utf-8")
        numero = re.search(r"FACTURA (?:RECTIFICATIVA )?n.º (\S+)", texto)
        codigo = next(codigo for nif, codigo in codigos.items() if nif in texto)
        if not numero or (codigo, numero[1]) in vistas:
            print(ruta.name, file=descartes)
            continue
        vistas.add((codigo, numero[1]))
        dia, mes, anio = re.search(r"emisión: (\d+)(?:[/-]| de )(\w+)(?:[/-]| de )(\d+)", texto).groups()
        mes = int(mes) if mes.isdigit() else MESES.index(mes) + 1
        nombre = f"{anio}-{mes:02}-{int(dia):02}_{codigo}_{numero[1].replace('/', '-')}.txt"
        shutil.copyfile(ruta, Path("archivo", nombre))
        total = re.search(r"Total: (\S+)", texto)[1].replace(".", "").replace(",", ".")
        print(nombre, ruta.name, total, sep=",", file=indice)
PY
