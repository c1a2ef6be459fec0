import labkit
from support import ServerCase, march

SERIES = {
    "project": "ops",
    "firstDay": "2027-03-01",
    "lastDay": "2027-03-10",
    "weekdays": ["mon", "wed"],
    "minutes": 30,
}


class Client(ServerCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.js = labkit.javascript("client.mjs")

    def test_a_series_is_added_and_ended(self):
        series = self.js.addSeries(self.url, "w1", dict(SERIES))
        due = [{"day": day, "minutes": 30, "seriesId": series["id"]} for day in march(1, 3, 8, 10)]
        self.expect("addSeries()", series, {"entries": due})
        self.expect("endSeries()", self.js.endSeries(self.url, series["id"], "2027-03-03"), 3)
        self.expect(
            "the week on the server", self.call("GET", "/workers/w1/week?day=2027-03-01"), {"total_minutes": 30}
        )

    def test_refusals_are_timesheet_errors(self):
        js = self.js
        error = self.refused(
            "a series of 7 minutes", js.TimesheetError, js.addSeries, self.url, "w2", SERIES | {"minutes": 7}
        )
        self.expect("the error code for 7 minutes", error.code, "bad_input")
        error = self.refused("an unknown series", js.TimesheetError, js.endSeries, self.url, 999, "2027-03-01")
        self.expect("the error code for an unknown series", error.code, "not_found")
