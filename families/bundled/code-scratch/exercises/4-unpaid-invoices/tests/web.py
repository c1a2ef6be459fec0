import tempfile

from books import SIGNED, TOKEN, LedgerTest, invoice, serve_ledger


class Web(LedgerTest):
    def page(self, query):
        page = self.get(f"/invoices{query}")
        return "".join(each["number"] for each in page["invoices"]), page["next"]

    def test_it_listens_on_loopback_only(self):
        self.assert_loopback_only()

    def test_the_token_is_checked_first(self):
        for headers in [{}, {"Authorization": "Bearer other"}, {"Authorization": TOKEN}]:
            self.refused(401, "GET", "/invoices", headers=headers)
        self.refused(401, "GET", "/ageing")
        self.refused(401, "GET", "/elsewhere")
        self.refused(401, "POST", "/payments", b"{not json")
        self.refused(401, "POST", "/invoices", invoice("unsigned"))
        self.add("unsigned")

    def test_a_number_is_taken_once(self):
        self.assertEqual(self.add("once"), {"number": "once"})
        self.refused(409, "POST", "/invoices", invoice("once"), SIGNED)

    def test_a_payment_is_allocated(self):
        self.add("p-1", "10.00", "payer")
        self.add("p-2", "10.00", "payer")
        reply = self.call(200, "POST", "/payments", {"customer": "payer", "amount": "12.50"}, SIGNED)
        due = [{"number": "p-1", "paid": "10.00"}, {"number": "p-2", "paid": "2.50"}]
        self.assertEqual(reply.json(), {"allocations": due})

    def test_an_overpayment_is_422(self):
        self.refused(422, "POST", "/payments", {"customer": "stranger", "amount": "1.00"}, SIGNED)

    def test_a_malformed_body_is_400(self):
        good = invoice("malformed")
        incomplete = [{name: value for name, value in good.items() if name != left_out} for left_out in good]
        for body in [b"{not json", [], *incomplete, good | {"number": 7}]:
            self.refused(400, "POST", "/invoices", body, SIGNED)
        for body in [b"{not json", [], {"customer": "c-1"}, {"amount": "1.00"}]:
            self.refused(400, "POST", "/payments", body, SIGNED)

    def test_bad_money_is_400(self):
        self.add("m-1", "50.00", "careless")
        for amount in [10.25, "10", "10.5", "10.500", "ten", "-1.00", "0.00"]:
            self.refused(400, "POST", "/invoices", invoice("m-2", amount), SIGNED)
            self.refused(400, "POST", "/payments", {"customer": "careless", "amount": amount}, SIGNED)

    def test_a_bad_day_is_400(self):
        for day in ["2031-02-30", "soon"]:
            self.refused(400, "POST", "/invoices", invoice("d-1", due=day), SIGNED)
            self.refused(400, "GET", f"/ageing?today={day}", headers=SIGNED)
        self.refused(400, "GET", "/ageing", headers=SIGNED)

    def test_another_path_is_404(self):
        self.refused(404, "GET", "/elsewhere", headers=SIGNED)
        self.refused(404, "POST", "/elsewhere", invoice("e-1"), SIGNED)

    def test_invoices_come_in_pages(self):
        self.use_an_empty_ledger()
        self.assertEqual(self.get("/invoices"), {"invoices": [], "next": None})
        for number in "hgfedba":
            self.add(number)
        for query, due in [
            ("", ("abdef", "f")),
            ("?after=f", ("gh", None)),
            ("?after=a", ("bdefg", "g")),
            ("?after=c", ("defgh", None)),
            ("?after=h", ("", None)),
        ]:
            self.assertEqual(self.page(query), due, f"the numbers and next of GET /invoices{query}")

    def test_invoices_and_ageing_survive_a_restart(self):
        path = self.enterContext(tempfile.TemporaryDirectory()) + "/ledger"
        with serve_ledger(path) as self.url:
            self.add("a", "1200.50")
        self.url = self.enterContext(serve_ledger(path))
        listed = {"number": "a", "customer": "c-1", "due": "2031-03-10", "unpaid": "1200.50"}
        self.assertEqual(self.get("/invoices"), {"invoices": [listed], "next": None})
        due = {"current": "0.00", "1-30": "1200.50", "31-60": "0.00", "over-60": "0.00"}
        self.assertEqual(self.get("/ageing?today=2031-03-11"), due)
