import unittest
from pathlib import Path


class Folder(unittest.TestCase):
    def test_total(self):
        self.assertEqual(Path("total.txt").read_text().strip(), "945")

    def test_largest(self):
        self.assertEqual(Path(Path("largest.txt").read_text().strip()).name, "april.csv")
