import csv
from decimal import Decimal
from pathlib import Path


def leer(ruta):
    """La fecha queda como texto: DD/MM/AAAA si se tecleó, y AAAA-MM-DD si viene del banco."""
    with Path(ruta).open(encoding="utf-8", newline="") as archivo:
        filas = list(csv.DictReader(archivo, delimiter=";"))
    return [{**fila, "importe": Decimal(fila["importe"].replace(".", "").replace(",", "."))} for fila in filas]
