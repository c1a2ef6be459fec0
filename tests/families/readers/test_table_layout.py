"""The separator and the header are found in tables whose titles are the user's own."""

import csv
import io
from pathlib import Path

import pytest
import xlsxwriter

from families.readers.tables.table import table_titles
from tests.support.tables import read, refusal

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

TABLES = {
    "amounts": [["Frage", "Betrag"], *([f"Was kosten {n} Stühle laut Liste?", f"{12 * n},50"] for n in range(1, 9))],
    "prose with commas": [
        ["Nr.", "Anfrage", "Summe"],
        *([str(n), f"Guten Tag, wir bestellen {n} Stühle zu je 12,50 €.", f"{12 * n},50"] for n in range(1, 9)),
    ],
    "a comma in a title": [["Text", "Betrag, EUR"], *([f"Rechnung R-{n}", f"{n},25"] for n in range(1, 9))],
    "labels": [["Text", "Queue"], *([f"Hello, my card {n} has not come; why?", "ab"[n % 2] * 4] for n in range(8))],
    "long titles": [
        ["What do you need help with today?", "Team"],
        *([f"The printer on floor {n} has stopped again", ("desk", "site")[n % 2]] for n in range(8)),
    ],
    "row numbers": [["", "text", "label"], *([str(n), f"Is order {n} here?", "ab"[n % 2] * 4] for n in range(8))],
    "a first answer of n/a": [["Item", "Price"], ["pear", "n/a"], *([f"box {n}", f"{n},5"] for n in range(8))],
    "years": [["Region", "2025", "2026"], *([f"Sales area {n}", f"{n},50", f"{n},75"] for n in range(8))],
    "short texts": [["Datei", "Lieferant"], *([f"Scan_00{n}", f"Firma {n}"] for n in range(8))],
    "an expectation": [["Note", "Days"], *([f"Expected delivery {n}", str(n)] for n in range(8))],
}
ABOVE = {
    "nothing": [],
    "a title": [["Bestellungen, März"]],
    "a title and a gap": [["Expected answers"], []],
    "a two-cell title": [["Prüfliste Rechnungen", "Stand: März 2026"]],
    "a two-cell title and a gap": [["Prüfliste", "Einkauf"], []],
    "details": [["Report"], ["Created:", "2026-03-01"], ["Author:", "Accounts"], []],
}


def saved(rows, form):
    width = len(rows[-1])
    if form == "xlsx":
        with xlsxwriter.Workbook("t.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return Path("t.xlsx")
    text = io.StringIO()
    csv.writer(text, delimiter=form[0]).writerows(row + [""] * (width - len(row)) * len(form[1:2]) for row in rows)
    Path("t.csv").write_text(text.getvalue())
    return Path("t.csv")


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("form", [",", ";", "; padded", "\t", "xlsx"])
def test_the_real_titles_are_offered(table, form):
    titles = [title for title in TABLES[table][0] if title]
    found = {name: table_titles(saved([*above, *TABLES[table]], form), {})[0] for name, above in ABOVE.items()}
    assert found == dict.fromkeys(ABOVE, titles)


def test_a_header_with_a_gap_below_is_kept():
    header, *rows = TABLES["labels"]
    assert table_titles(saved([header, [], *rows], ","), {})[0] == header


@pytest.mark.parametrize("title", ["prompt", "Text"])
def test_a_single_column_is_not_split_at_its_commas(title):
    Path("t.csv").write_text(f"{title}\nHello, it is late\nHi, it is 3,50\nWell, then\n")
    assert table_titles(Path("t.csv"), {})[0] == [title]


def test_two_possible_separators_are_asked_about():
    text = "Text,Team;Site\nlate,desk;north\nlost,shop;south\n"
    assert "--separator comma or --separator semicolon" in refusal(text)
    assert table_titles(Path("t.csv"), {"separator": "semicolon"})[0] == ["Text,Team", "Site"]
    assert read(column={"prompt": "Text", "expected": "Team;Site"}).cases[0].key["expected"] == "desk;north"


def test_two_possible_headers_are_asked_about():
    text = "Words,Spanish\n\nEnglish,Translation\napple,manzana\npear,pera\nplum,ciruela\n"
    assert "--header-row 1 or --header-row 3" in refusal(text)
    assert table_titles(Path("t.csv"), {"header_row": "1"})[0] == ["Words", "Spanish"]
    assert len(read(column={"prompt": "English", "expected": "Translation"}).cases) == 3


def test_a_table_without_a_header_has_letters_for_titles():
    family = read("apple~manzana\npear~pera\n", separator="~", header_row="0", column={"prompt": "A", "expected": "B"})
    assert [case.key["expected"] for case in family.cases] == ["manzana", "pera"]


@pytest.mark.parametrize(
    ("table", "message"),
    [({"header_row": 7}, "has no titles in line 7"), ({"separator": "dots"}, "Write comma, semicolon, tab, bar")],
)
def test_an_option_that_cannot_hold_is_refused(table, message):
    assert message in refusal("prompt,expected\na,b\n", **table)


def test_the_rule_of_a_markdown_table_is_no_case():
    family = read("| prompt | expected |\n|---|:--:|\n| Two and two? | 4 |\n", "t.txt")
    assert [case.material["prompt"] for case in family.cases] == ["Two and two?"]
