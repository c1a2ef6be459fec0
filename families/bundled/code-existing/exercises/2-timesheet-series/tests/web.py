from support import ServerCase, march

BODY = {"project": "ops", "first_day": "2027-03-01", "last_day": "2027-03-15", "weekdays": ["mon"], "minutes": 360}


class Series(ServerCase):
    def test_adding(self):
        series = self.call("POST", "/workers/w1/series", BODY, 201)
        due = [{"worker": "w1", "project": "OPS", "day": day, "series_id": series["id"]} for day in march(1, 8, 15)]
        self.expect("the series", series, {"entries": due})
        self.expect("the second week", self.call("GET", "/workers/w1/week?day=2027-03-09"), {"entries": [due[1]]})

    def test_a_single_entry_has_no_series(self):
        entry = self.call("POST", "/workers/w2/entries", {"project": "ops", "day": "2027-03-01", "minutes": 15}, 201)
        self.expect("the entry", entry, {"series_id": None})

    def test_ending(self):
        path = f"/series/{self.call('POST', '/workers/w3/series', BODY, 201)['id']}"
        self.expect("the answer without from_day", self.call("DELETE", path, status=422), {"code": "bad_input"})
        self.expect("the answer", self.call("DELETE", f"{path}?from_day=2027-03-08"), {"removed": 2})

    def test_missing_fields(self):
        for missing in BODY:
            body = {name: value for name, value in BODY.items() if name != missing}
            answer = self.call("POST", "/workers/w4/series", body, 422)
            self.expect(f"the answer without {missing}", answer, {"code": "bad_input"})

    def test_a_full_day(self):
        self.call("POST", "/workers/w5/series", BODY, 201)
        self.expect("the answer", self.call("POST", "/workers/w5/series", BODY, 409), {"code": "day_full"})

    def test_an_unknown_series(self):
        self.expect(
            "the answer", self.call("DELETE", "/series/999?from_day=2027-03-01", status=404), {"code": "not_found"}
        )
