import unittest

from results import lines, rows

DUE = {
    "ana.garcia@example.com": ("Ana García Ruiz", "Flores del Norte", "+34622333401"),
    "agarcia@example.com": ("Ana García", "Ayuntamiento de Valdeolmo", "+34611222308"),
    "luis.ibanez@example.com": ("Luis Ibáñez", "Riegos Ibáñez, S.L.", "+34600111202"),
    "elena.mora@example.com": ("Elena Mora Díaz", "Jardines Mora", "+34622333403"),
    "nuria.sanz@example.com": ("Nuria Sanz", "Colegio El Pinar", ""),
    "marta.gil@example.com": ("Marta Gil", "Casa Gil", "+34611222307"),
    "joao.pires@example.com": ("João Pires", "Hortas do Tejo", "+351912345678"),
    "iker.soto@example.com": ("Iker Soto", "", "+34622333410"),
}


class Checks(unittest.TestCase):
    def test_people(self):
        self.assertCountEqual([address for (address,) in rows("contactos.csv", "correo")], DUE)

    def test_details(self):
        found = [row for row in rows("contactos.csv", "correo", "nombre", "empresa") if row[0] in DUE]
        self.assertCountEqual(found, [(address, name, firm) for address, (name, firm, _) in DUE.items()])

    def test_phones(self):
        found = [row for row in rows("contactos.csv", "correo", "telefono") if row[0] in DUE]
        self.assertCountEqual(found, [(address, phone) for address, (_, _, phone) in DUE.items()])

    def test_without_address(self):
        self.assertCountEqual(lines("sin_correo.txt"), ["Tomás Vidal", "Rosa Peña"])
