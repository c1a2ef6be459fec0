def euros(importe):
    return f"{importe:.2f}".replace(".", ",")


def total(gastos):
    return [euros(sum(gasto["importe"] for gasto in gastos))]


def categorias(gastos):
    sumas = {}
    for gasto in gastos:
        sumas[gasto["categoria"]] = sumas.get(gasto["categoria"], 0) + gasto["importe"]
    ancho = max(map(len, sumas))
    return [f"{nombre:<{ancho}} {euros(suma)}" for nombre, suma in sorted(sumas.items())]
