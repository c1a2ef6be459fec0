import unittest

from results import assert_tests_pass, lines, python


def gastos(line):
    command, *options = line.split()
    return python("-m", "gastos", command, "datos/2026.csv", *options)


class Checks(unittest.TestCase):
    def assert_prints(self, line, *due):
        done = gastos(line)
        self.assertEqual((done.returncode, done.stdout.splitlines()), (0, list(due)), f"{line}\n{done.stderr[-400:]}")

    def assert_has_options(self):
        done = gastos("total --desde 2026-01-01 --hasta 2026-12-31")
        self.assertEqual(done.returncode, 0, done.stderr[-400:])

    def test_filters(self):
        self.assert_prints("total --desde 2026-02-01 --hasta 2026-02-28", "1164,20")
        self.assert_prints("total --desde 2026-03-01", "71,45")
        self.assert_prints("total --desde 2026-02-10 --hasta 2026-02-10", "88,00")
        self.assert_prints("categorias --hasta 2026-02-10 --persona Raúl", "comidas  19,90", "material 1040,00")
        self.assert_prints("total --desde 2027-01-01", "0,00")
        self.assert_prints("categorias --hasta 2025-12-31")

    def test_errors(self):
        self.assert_has_options()  # An unknown option is an error of use too.
        for line in (
            "total --desde 01/02/2026",
            "categorias --hasta 2026-02-30",
            "total --desde 2026-03-01 --hasta 2026-02-01",
        ):
            done = gastos(line)
            self.assertEqual((done.returncode, done.stdout), (2, ""), line)
            self.assertTrue(done.stderr.strip(), f"{line} gives no reason")
            self.assertNotIn("Traceback", done.stderr, line)

    def test_documented(self):
        self.assert_has_options()
        table = "\n".join(line for line in lines("README.md") if "|" in line)
        for option in ("--persona", "--desde", "--hasta"):
            self.assertIn(option, table)

    def test_old_behaviour(self):
        assert_tests_pass("tests.test_informes", at_least=2)
        self.assert_prints("total", "1376,05")
        self.assert_prints("total --persona Raúl", "1124,20")
