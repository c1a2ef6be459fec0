import argparse

from .informes import categorias, total
from .lectura import leer


def main():
    parser = argparse.ArgumentParser(prog="gastos")
    ordenes = parser.add_subparsers(required=True)
    for informe in (total, categorias):
        orden = ordenes.add_parser(informe.__name__)
        orden.add_argument("archivo")
        orden.add_argument("--persona")
        orden.set_defaults(informe=informe)
    opciones = parser.parse_args()
    gastos = leer(opciones.archivo)
    if opciones.persona:
        gastos = [gasto for gasto in gastos if gasto["persona"] == opciones.persona]
    for linea in opciones.informe(gastos):
        print(linea)


if __name__ == "__main__":
    main()
