"""`labbench draft`: models propose the answers, a person confirms them, and the table reads back as a family."""

import csv
import json
import re
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from families import read_family
from tests.support.endpoint import prompt_of
from tests.support.tickets import printed, result_on

FORMULA = '=HYPERLINK("x")'


def extracts(request):
    """The model `b` misreads invoice 3, and cannot answer for invoice 4."""
    number = int(re.search(r"Invoice (\d+)", prompt_of(request))[1])
    if (request["model"], number) == ("b", 4):
        return "Sorry."
    total = 999 if (request["model"], number) == ("b", 3) else number * -10.5
    return json.dumps({"supplier": FORMULA if number == 2 else f"Acme {number}", "total": total})


def rows_in(path):
    if path.suffix == ".csv":
        return list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))
    titles, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    return [dict(zip(titles, row, strict=True)) for row in rows]


def save(path, rows):
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        return
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([rows[0], *(row.values() for row in rows)]):
            sheet.write_row(number, 0, list(row))


def draft(bench, endpoint, family, out, *more, models=("a", "b")):
    endpoint.script = extracts
    return bench.json("draft", *models, "--base-url", endpoint.url, "--family", family, "--out", out, *more)


@pytest.mark.parametrize("out", [Path("drafts.xlsx"), Path("drafts.csv")], ids=str)
def test_two_models_draft_a_table_and_only_confirmed_rows_count(bench, either_database, endpoint, out):
    table = "id,prompt,expected.supplier,expected.total\ni1,Invoice 1,Known,7\n"
    table += "".join(f'i{n},"Invoice {n}\n\tsecond line, é",,\n' for n in range(2, 6))
    found = draft(bench, endpoint, bench.write("t.csv", table), out, "--instructions", "Read the invoice.")
    assert (found["cases"], found["drafted"], found["disagreements"]) == (5, 4, 2)
    assert "Invoice 1" not in endpoint.prompts
    rows = rows_in(out)
    assert [(row["id"], row["confirmed"], row["disagreement"]) for row in rows] == [
        ("i3", "", "total: a -31.5, b 999"),
        ("i4", "", "no readable answer from b"),
        ("i2", "", ""),
        ("i5", "", ""),
        ("i1", "yes", ""),
    ]
    if out.suffix == ".csv":
        assert rows[2]["expected.supplier"] == "'" + FORMULA
    else:
        assert rows[2]["expected.supplier"] == FORMULA
        assert b"<f>" not in zipfile.ZipFile(out).read("xl/worksheets/sheet1.xml")

    rows[0] |= {"confirmed": "Yes", "expected.total": 30}
    rows[1]["confirmed"], rows[2]["confirmed"] = "no", "x"
    save(out, rows)
    assert {case.id: case.key["expected"] for case in read_family(str(out)).cases} == {
        "i3": {"supplier": "Acme 3", "total": 30},
        "i2": {"supplier": FORMULA, "total": -21},
        "i1": {"supplier": "Known", "total": 7},
    }
    result = result_on(bench, endpoint, out, model="a")
    assert (result["run"], result["cases"], result["reused"], result["outcomes"]["correct"]) == ("official-1", 3, 0, 1)
    assert "Invoice 2\n\tsecond line, é" in endpoint.prompts
    assert endpoint.requests[0]["messages"][0]["content"].startswith("Read the invoice.")
    assert "drafted by a, b, which favours them" in printed(bench, "report", "drafts-1")


def test_a_folder_of_documents_is_drafted_into_a_table_elsewhere(bench, endpoint):
    for name in ("1.txt", "2024/5.txt"):
        bench.write(f"docs/{name}", f"Invoice {Path(name).stem}")
    bench.write("docs/.DS_Store", "litter")
    out = bench.write("work/notes.txt", "").with_name("drafts.csv")
    assert draft(bench, endpoint, "docs", out, "--fields", "supplier,total", models=["a"])["drafted"] == 2
    asked = sorted(endpoint.prompts)
    assert "none of these drafted answers is confirmed" in bench.error("family", "check", out)
    save(out, [row | {"confirmed": "yes"} for row in rows_in(out)])
    assert result_on(bench, endpoint, out, model="a")["score"] == 100
    assert sorted(endpoint.prompts) == asked


def test_a_table_with_one_column_gets_plain_answers(bench, endpoint):
    endpoint.script = lambda request: "Top up." if request["model"] == "a" else "top up"
    options = "--base-url", endpoint.url, "--family", bench.write("t.csv", "prompt\nFirst one\nSecond one\n")
    assert bench.json("draft", "b", "a", *options, "--out", "d.csv")["disagreements"] == 0
    assert [row["expected"] for row in rows_in(Path("d.csv"))] == ["top up"] * 2


def test_a_closed_list_of_labels_and_other_right_answers_survive_the_draft(bench, endpoint):
    table = "id,prompt,expected,accept\na,First one,top_up,topup\nb,Second one,lost_card,\nc,Third one,,\n"
    endpoint.script = lambda _: "top_up"
    options = "--base-url", endpoint.url, "--family", bench.write("t.csv", table), "--labels"
    bench.json("draft", "a", *options, "--out", "d.csv")
    assert "lost_card\ntop_up" in endpoint.requests[0]["messages"][0]["content"]
    assert "topup" in {case.id: case for case in read_family("d.csv").cases}["a"].key["accept"][""]


def test_a_plain_answer_among_fields_to_draft_is_refused_with_its_line(bench, endpoint):
    cases = bench.write("t.jsonl", '{"prompt": "One"}\n{"prompt": "Two", "expected": "billing"}\n')
    options = "--base-url", endpoint.url, "--family", cases, "--fields", "queue", "--out", "d.csv"
    assert "line 2: its expected answer has no fields" in bench.error("draft", "a", *options)


def test_what_would_lose_work_or_has_nothing_to_draft_is_refused(bench, endpoint):
    def refusal(family, out):
        return bench.error("draft", "a", "--base-url", endpoint.url, "--family", family, "--out", out)

    bench.write("docs/1.txt", "Invoice 1")
    assert "--fields" in refusal("docs", "d.csv")
    assert "may hold confirmed answers" in refusal("docs", bench.write("old.csv", "x"))
    assert "nothing to draft" in refusal(bench.write("t.csv", "prompt,expected\nOne,1\n"), "d.csv")
    assert ".xlsx or .csv" in refusal("docs", "d.txt")
    assert endpoint.requests == []


@pytest.mark.parametrize("out", [Path("drafts.xlsx"), Path("drafts.csv")], ids=str)
def test_a_drafted_table_keeps_its_weights(bench, endpoint, out):
    table = bench.write("t.csv", "id,prompt,expected.total,weight\ni1,Invoice 1,,2.5\ni2,Invoice 2,,\n")
    draft(bench, endpoint, table, out, models=("a",))
    save(out, [row | {"confirmed": "yes"} for row in rows_in(out)])
    assert {case.id: case.weight for case in read_family(str(out)).cases} == {"i1": 2.5, "i2": 1}


def test_a_row_with_only_some_answers_keeps_them_and_waits_to_be_confirmed(bench, endpoint):
    table = bench.write("t.csv", "id,prompt,expected.supplier\ni1,Invoice 1,Known\n")
    draft(bench, endpoint, table, "drafts.csv", "--fields", "total")
    (row,) = rows_in(Path("drafts.csv"))
    assert (row["confirmed"], row["expected.supplier"], row["expected.total"]) == ("", "Known", "-10.5")
