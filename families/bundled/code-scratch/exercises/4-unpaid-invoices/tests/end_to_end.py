import labkit
from books import TOKEN, LedgerTest

module = labkit.javascript("client.mjs")


class EndToEnd(LedgerTest):
    def method(self, name, token=TOKEN):
        # A plain object arrives as a dict, and an instance of a class as a handle.
        client = module.connect({"baseUrl": self.url, "token": token})
        return client[name] if isinstance(client, dict) else getattr(client, name)

    def test_a_payment_is_allocated_in_exact_cents(self):
        self.add("a-1", "1500.00", "payer", "2031-02-01")
        self.add("a-2", "19.99", "payer", "2031-01-01")
        due = [{"number": "a-2", "cents": 1999}, {"number": "a-1", "cents": 100_029}]
        self.assertEqual(self.method("pay")("payer", 102_028), due)

    def test_small_and_round_sums_are_written_as_money(self):
        self.add("b-1", "50.00", "saver")
        pay = self.method("pay")
        for cents in (5, 110, 700):
            self.assertEqual(pay("saver", cents), [{"number": "b-1", "cents": cents}])

    def test_debtors_are_summed_over_every_page(self):
        self.use_an_empty_ledger()
        self.assertEqual(self.method("debtors")(), [], "with no invoices")
        for number in range(10):
            self.add(f"n-{number}", "0.29", "c-2", f"2031-01-{10 + (number + 3) % 10}")
        self.add("a", "2.90", "c-3", "2031-02-01")
        self.add("y", "2.90", "c-1", "2031-03-01")
        self.add("z", "19.99", "c-4", "2031-04-01")
        due = [
            {"customer": "c-4", "cents": 1999, "oldestDue": "2031-04-01"},
            {"customer": "c-1", "cents": 290, "oldestDue": "2031-03-01"},
            {"customer": "c-2", "cents": 290, "oldestDue": "2031-01-10"},
            {"customer": "c-3", "cents": 290, "oldestDue": "2031-02-01"},
        ]
        self.assertEqual(self.method("debtors")(), due)

    def test_an_overpayment_rejects_with_its_status(self):
        self.assert_rejects(422, self.method("pay"), "stranger", 100)

    def test_a_wrong_token_rejects_with_the_text_of_the_server(self):
        text = self.refused(401, "GET", "/invoices", headers={"Authorization": "Bearer other"})["error"]
        error = self.assert_rejects(401, self.method("debtors", "other"))
        self.assertEqual(str(error), text, "the message of the error")
