import json
import tomllib
import unittest

from results import files, text

SITES = ["bergen", "cork", "evora", "graz"]


def read(site):
    return tomllib.loads(text(f"conf/{site}.toml"))


class Checks(unittest.TestCase):
    def assert_table(self, table, keys, due):
        for site, values in zip(SITES, due, strict=True):
            # As JSON, because Python takes 1 for true and 60.0 for 60.
            wanted = json.dumps(dict(zip(keys, values, strict=True)), sort_keys=True)
            self.assertEqual(json.dumps(read(site).get(table), sort_keys=True), wanted, site)

    def test_sites(self):
        found = [name.removesuffix(".toml") for name in files("conf") if name.endswith(".toml")]
        self.assertCountEqual(found, [*SITES, "demo"])
        for site in SITES:
            self.assertCountEqual(read(site), ["database", "schedule", "notify"], site)
            self.assertNotEqual(read(site), read("demo"), site)

    def test_connections(self):
        self.test_sites()
        due = [
            ("db.example.com", 6432, "bergen", True),
            ("cork.example.com", 5432, "2024", False),
            ("evora.example.com", 5544, "evora", True),
            ("db.example.com", 6432, "graz_live", False),
        ]
        self.assert_table("database", ["host", "port", "name", "verify_tls"], due)

    def test_schedules(self):
        due = [(7200, "/srv/sync"), (2700, r"D:\transfer\new"), (90, "/srv/100%/évora"), (900, "/srv/sync")]
        self.assert_table("schedule", ["interval_seconds", "folder"], due)

    def test_notifications(self):
        due = [["ops@example.com"], ["nora@example.com", "it@example.com"], [], ["lea@example.com"]]
        self.assert_table("notify", ["recipients"], [[each] for each in due])
