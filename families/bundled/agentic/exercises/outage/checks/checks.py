import json
import unittest
from datetime import datetime

from results import number, text


class Checks(unittest.TestCase):
    def setUp(self):
        self.incident = json.loads(text("incident.json"))

    def test_cause(self):
        self.assertEqual((self.incident["cause"], self.incident["fix"]), ("CHG-202", "CHG-206"))

    def test_window(self):
        for key, due in (("first_failure", "2026-05-14T09:14:02Z"), ("last_failure", "2026-05-14T09:36:50Z")):
            self.assertEqual(datetime.fromisoformat(self.incident[key]), datetime.fromisoformat(due), key)

    def test_impact(self):
        self.assertEqual([number(str(self.incident[key])) for key in ("failed_checkouts", "customers")], [37, 23])
