import unittest

import labkit


class OwnTests(unittest.TestCase):
    def test_they_pass_and_notice_broken_code(self):
        labkit.check_own_tests("test_series.py", at_least=4, covering="timesheet/sheets.py")
