import unittest

from gastos.informes import categorias, total
from gastos.lectura import leer


class Informes(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(leer("datos/2026.csv")), ["1376,05"])

    def test_categorias(self):
        self.assertEqual(categorias(leer("datos/2026.csv")), ["comidas  56,10", "material 1047,15", "viajes   272,80"])
