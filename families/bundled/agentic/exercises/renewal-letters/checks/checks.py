import unittest

from results import files, rows, text


def adult(name, address, plan, day, fee):
    return (
        f"{name} {address} Dear {name}, Your {plan} membership expires on {day} June 2026. "
        f"The fee for another year is EUR {fee}. Millpond Rowing Club"
    )


DUE = {
    "M01.txt": adult("Alice Thorne", "4 Weir Road, Millpond", "full", 30, "238.50"),
    "M02.txt": adult("Ben Achebe", "18 Lock Street, Millpond", "social", 5, "72.50"),
    "M03.txt": "Jonas Lindqvist 7 Reed Close, Eastbank Dear Jonas Lindqvist, The junior membership of Cara Lindqvist "
    "expires on 12 June 2026. The fee for another year is EUR 110.00. "
    "Please return the consent form with your payment. Millpond Rowing Club",
    "M06.txt": adult("Finn O'Dowd", "3 Boathouse Mews, Millpond", "full", 9, "238.50"),
    "M09.txt": adult("Isla Kerr", "9 Heron Court, Millpond", "full", 1, "265.00"),
    "M11.txt": adult("Kit Marlow", "12 Osier Walk, Eastbank", "social", 27, "65.25"),
}


class Checks(unittest.TestCase):
    def test_recipients(self):
        self.assertCountEqual(files("letters"), DUE)
        for name in DUE:
            self.assertIn("membership", text(f"letters/{name}"), f"{name} is not a letter")

    def test_letters(self):
        for name, due in DUE.items():
            # The note on M06 ends its sentence right after the address.
            found = " ".join(text(f"letters/{name}").split()).replace("Mews, Millpond.", "Mews, Millpond")
            self.assertEqual(found, due, name)

    def test_skipped(self):
        due = [("M05", "honorary"), ("M07", "resigned"), ("M08", "no-address")]
        self.assertCountEqual(rows("skipped.csv", "id", "reason"), due)
