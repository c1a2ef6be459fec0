import unittest

from results import files, lines, number, rows

DUE = [
    ("2026-02-03_HARINAS_2026-014.txt", "doc01.txt", "1300.00"),
    ("2026-02-09_LACTEOS_118.txt", "doc02.txt", "343.64"),
    ("2026-02-11_HARINERA_2026-014.txt", "doc04.txt", "436.80"),
    ("2026-03-02_ENVASES_E-26-031.txt", "doc05.txt", "580.80"),
    ("2026-02-20_HARINAS_R2026-002.txt", "doc07.txt", "-130.00"),
    ("2026-03-04_LACTEOS_161.txt", "doc09.txt", "1106.05"),
]


class Checks(unittest.TestCase):
    def test_renamed_copies(self):
        self.assertCountEqual(files("archivo"), [name for name, _, _ in DUE])
        for name, scan, _ in DUE:
            self.assertEqual(lines(f"archivo/{name}"), lines(f"escaneos/{scan}"), f"{name} is not a copy of {scan}")

    def test_index(self):
        self.assertCountEqual(rows("indice.csv", "archivo", "origen"), [(name, scan) for name, scan, _ in DUE])

    def test_totals(self):
        found = [(scan, number(total)) for scan, total in rows("indice.csv", "origen", "total")]
        self.assertCountEqual(found, [(scan, number(total)) for _, scan, total in DUE])

    def test_left_out(self):
        found = [name.removeprefix("escaneos/") for name in lines("descartes.txt")]
        self.assertCountEqual(found, ["doc03.txt", "doc06.txt", "doc08.txt"])
