python - <<'PY'
import csv, re
from pathlib import Path

fichas = list(csv.DictReader(open("listas/clientes.csv", encoding="utf-8")))
for f in csv.DictReader(open("listas/feria.csv", encoding="utf-8"), delimiter=";"):
    fecha = "-".join(reversed(f["Fecha"].split("/")))
    fichas.append(dict(nombre=f["Nombre"], correo=f["Correo"], empresa=f["Empresa"], telefono=f["Teléfono"], actualizado=fecha))
for tarjeta in Path("listas/agenda.vcf").read_text("utf-8").split("BEGIN:VCARD")[1:]:
    f = dict(re.findall(r"(?m)^(\w+):(.*)", tarjeta))
    fichas.append(dict(nombre=f["FN"], correo=f["EMAIL"], empresa=f.get("ORG"), telefono=f.get("TEL"), actualizado=f["REV"]))

cambios, de_baja = {}, {}
for aviso in open("avisos.txt", encoding="utf-8"):
    correos = re.findall(r"\S+@\S+", aviso)
    if "Cambio" in aviso:
        cambios[correos[0]] = correos[1]
    else:
        de_baja[correos[0]] = "baja" in aviso

personas, sin_correo = {}, []
for f in sorted(fichas, key=lambda f: f["actualizado"]):
    correo = f["correo"].strip().lower()
    correo = cambios.get(correo, correo)
    if f["telefono"]:
        cifras = re.sub(r"^00", "+", re.sub(r"[^\d+]", "", f["telefono"]))
        f["telefono"] = cifras if cifras.startswith("+") else "+34" + cifras
    if not correo:
        sin_correo.append(f["nombre"] + "\n")
    elif not de_baja.get(correo):
        personas.setdefault(correo, {"correo": correo}).update({k: f[k] for k in ("nombre", "empresa", "telefono") if f[k]})
with open("contactos.csv", "w", newline="", encoding="utf-8") as salida:
    tabla = csv.DictWriter(salida, ["correo", "nombre", "empresa", "telefono"], lineterminator="\n")
    tabla.writeheader()
    tabla.writerows(personas.values())
Path("sin_correo.txt").write_text("".join(sin_correo), "utf-8")
PY
