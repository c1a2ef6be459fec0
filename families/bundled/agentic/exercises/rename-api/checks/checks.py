import re
import unittest

from results import assert_tests_pass, python, text

RECORDING = """
import runpy, warnings
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    {}
print([("shipping_cost" in str(each.message)) for each in caught if issubclass(each.category, DeprecationWarning)])
"""


class Checks(unittest.TestCase):
    def assert_prints(self, code, due, warnings=0):
        done = python("-c", RECORDING.format(code))
        self.assertEqual(
            done.stdout,
            f"{due}\n{[True] * warnings}\n",
            f"the output, then the warnings, of: {code}\n{done.stderr[-400:]}",
        )

    def test_new_api(self):
        for module in ("parcels", "parcels.rates"):
            calls = "f(2.1, 'home'), f(weight_kg=2, zone='europe', express=True)"
            self.assert_prints(f"from {module} import shipping_cost as f; print({calls})", "750 2600")

    def test_callers(self):
        # Without a warning from calc, the absence of warnings below would show nothing.
        done = python("-W", "error::DeprecationWarning", "-c", "from parcels.rates import calc; calc(1, 'home')")
        self.assertIn("DeprecationWarning", done.stderr, "calc is not deprecated")
        self.assert_prints("from parcels.rates import letter; print(letter('europe'))", 1100)
        self.assert_prints("from parcels.basket import basket_cost; print(basket_cost([2, 2], 'home'))", 950)
        self.assert_prints("from parcels import customs as c; print(c.landed_cost(1000, 2, c.Duty(10)))", 3500)
        self.assert_prints("from parcels.customs import Duty; print(Duty(10).calc(1000))", 100)
        self.assert_prints("from parcels.jobs import run; print(run('sample-box'), run('postcard'))", "1500 1950")
        self.assert_prints("runpy.run_module('scripts.price_list', run_name='__main__')", "1 550\n5 950")

    def test_deprecated_alias(self):
        for module in ("parcels", "parcels.rates"):
            calls = "calc(2.1, 'home'), calc(w=2, zone='europe', express=True)"
            self.assert_prints(f"from {module} import calc; print({calls})", "750 2600", warnings=2)

    def test_usage_guide(self):
        self.test_new_api()
        guide = text("docs/usage.md")
        self.assertIn("shipping_cost(", guide)
        self.assertIsNone(re.search(r"import calc\b|(?<![.`])\bcalc\(|\bw ?=", guide), "the guide shows the old call")

    def test_old_tests(self):
        assert_tests_pass("tests.test_parcels", at_least=4)
