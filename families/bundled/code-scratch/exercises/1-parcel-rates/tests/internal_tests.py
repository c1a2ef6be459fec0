import unittest

import labkit


class InternalTests(unittest.TestCase):
    def test_the_delivered_tests_pass_and_check_something(self):
        labkit.check_own_tests("test_rates.py", at_least=4, covering="rates.py")
