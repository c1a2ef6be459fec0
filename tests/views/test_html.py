"""The delegation sheet as a page, read as HTML. Its looks are checked by eye."""

import re
from html.parser import HTMLParser

from labbench.catalog.editions import find_edition
from labbench.reports.results import report
from labbench.views.files import sheet_file
from tests.support.endpoint import adds, prompt_of, says
from tests.support.optional import long


class Read(HTMLParser):
    """Every element, and the text of each table's rows by the section that holds them."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.rows, self._section, self._cell = [], {}, [], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag == "section":
            self._section = self.rows.setdefault(dict(attributes).get("class"), [])
        elif tag == "tr":
            self._section.append([])
        elif tag in ("td", "th"):
            self._cell = []

    def handle_data(self, data):
        if self._cell is not None:
            self._cell += data.split()

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._section[-1].append(" ".join(self._cell))
            self._cell = None

    def drawn(self, kind):
        return [attributes for _, attributes in self.elements if attributes.get("class") == kind]


def report_of(bench):
    lab = bench.lab()
    with lab.db.read() as connection:
        return report(connection, find_edition(lab, "e"), lab.tariff)


@long
def test_it_leads_with_a_decision_for_each_family_and_model_and_keeps_shared_weights_together(bench, endpoint):
    families = bench.sums(30, "many", delegate_at=80), bench.sums(4, "few"), bench.sums(2, "scans", needs=["vision"])
    bench.run("edition", "freeze", "e", "--family", *families, status=0)
    poor = bench.model("poor", wrong_every=2)
    for model in (poor, bench.register("good", endpoint), bench.toml("warm.toml", weights=poor, temperature=0.5)):
        bench.run("run", model, "--edition", "e", status=0)
    page = Read(sheet_file(report_of(bench), "html"))
    assert list(page.rows)[:2] == ["answer", "decisions"]
    names, many, few, scans = page.rows["decisions"]
    assert names[1:] == ["poor same weights", "warm same weights", "good"]
    assert many[2:] == ["keep with a person 50% wrong", "delegate 0% wrong 100% alone, with at most 20% wrong"]
    assert few[3] == "review 0% wrong † could be 49%"
    assert scans[1] == "not tested lacks vision"


def test_the_charts_are_drawn_to_scale_and_what_is_unknown_is_a_dash(bench, endpoint):
    lost = {"1": '{"sum": 0}', "2": '{"sum": 0}', "3": says("{", "length")}
    endpoint.script = lambda request: lost.get(prompt_of(request).split()[1]) or adds(request)
    bench.run("run", bench.register("m", endpoint), "--edition", bench.edition(10, threshold=60), status=0)
    page = Read(sheet_file(report_of(bench), "html"))
    assert page.drawn("point")[-1]["cx"] == "70.0%"
    assert page.drawn("threshold")[-1]["x1"] == "60.0%"
    assert (page.drawn("range")[-1]["x"], page.drawn("range")[-1]["width"]) == ("39.68%", "49.54%")
    bars = [page.drawn(cause)[-1] for cause in ("content", "output_budget")]
    assert [(float(bar["x"][:-1]), bar["width"]) for bar in bars] == [(0, "20.0%"), (20, "10.0%")]
    assert page.rows["losses"][-1][3] == "2 content, 1 output budget"
    assert page.rows["costs"][-1][3:] == ["-", "-", "-"]
    assert page.rows["resources"][-1][2:6] == ["-", "-", "-", "-"]


def test_it_holds_no_script_and_asks_for_nothing_whatever_the_names(bench, endpoint):
    name = '<img src="picture"><script>'
    bench.run("run", name, "--base-url", endpoint.url, "--edition", bench.edition(), status=0)
    html = sheet_file(report_of(bench), "html")
    page = Read(html)
    assert page.rows["decisions"][0][1] == name
    assert not {tag for tag, _ in page.elements} & {"script", "img", "iframe", "object"}
    assert [each[key] for _, each in page.elements for key in ("src", "href") if key in each] == ["data:,"]
    assert not re.search(r"url\(|@import", html)


def test_more_models_than_fit_across_a_page_go_on_in_another_table(bench, endpoint):
    bench.run("run", *"abcdefg", "--base-url", endpoint.url, "--edition", bench.edition(1), status=0)
    rows = Read(sheet_file(report_of(bench), "html")).rows["decisions"]
    assert ["".join(cell[:1] for cell in row) for row in rows[::2]] == ["Fabcde", "Ffg"]


def test_an_edition_without_results_says_so(bench):
    bench.edition()
    assert "No results yet." in sheet_file(report_of(bench), "html")
