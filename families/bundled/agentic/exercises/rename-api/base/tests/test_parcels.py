import unittest

from parcels import basket, customs, jobs, rates


class Parcels(unittest.TestCase):
    def test_a_letter(self):
        self.assertEqual(rates.letter("home"), 550)

    def test_a_basket(self):
        self.assertEqual(basket.basket_cost([1, 2], "home"), 850)

    def test_duty(self):
        self.assertEqual(customs.Duty(10).calc(5000), 500)

    def test_a_job(self):
        self.assertEqual(jobs.run("postcard"), 1950)
