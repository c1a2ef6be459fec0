"""A draft in the lab: what it asks, its blind share, its confirmations, its state and its download."""

import gzip
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import xlsxwriter
from PIL import Image

from db import jobs
from families import kind_of, read_family
from families.kinds.field_values import as_typed_in
from labbench.actions import drafts, uploads
from labbench.actions.foreground import work_jobs
from labbench.actions.models import find_confined_model
from labbench.actions.window import EVERYTHING, Window
from labbench.base.errors import BadInputError, ConflictError
from labbench.base.progress import Progress
from labbench.cli.foreground import watched
from tests.api.files import drafter, picture, zipped
from tests.experiments.test_drafts import rows_in, save
from tests.support.endpoint import refuses
from tests.support.optional import ROOT, long
from tests.support.tickets import label_of, printed, result_on, routes, ticket_in


def draft(bench, endpoint, family, *options, out="d.csv"):
    return bench.json("draft", "m", "--base-url", endpoint.url, "--family", family, "--out", out, *options)


def confirm_all(path):
    save(Path(path), [row | {"confirmed": "yes"} for row in rows_in(Path(path))])


def messages(endpoint):
    asked = sorted(json.dumps(request["messages"]) for request in endpoint.requests)
    endpoint.requests.clear()
    return asked


def work(lab, submissions):
    with watched() as watcher:
        return work_jobs(lab, submissions, watcher)


@long
@pytest.mark.parametrize(
    ("header", "answers", "options", "reply"),
    [
        ("expected", ["fees", "lost_card"], ["--labels"], "fees"),
        ("expected", ["2024-01-31", "2024-02-01"], [], "2024-03-01"),
        ("expected.queue,expected.sum", ["fees,1", "cards,2"], ["--labels", "queue"], '{"queue": "fees", "sum": 3}'),
        ("expected", ["a|b", "c"], ["--labels", "--list", "expected"], '["a", "c"]'),
    ],
    ids=["labels", "dates", "fields", "lists"],
)
def test_it_asks_what_run_asks_and_its_table_freezes_to_that(bench, endpoint, header, answers, options, reply):
    endpoint.script = lambda _: reply
    rows = "".join(f"Known {number},{answer}\n" for number, answer in enumerate(answers))
    table = bench.write("t.csv", f"prompt,{header}\n{rows}Open,{',' * header.count(',')}\n")
    result_on(bench, endpoint, table, "--blank", "unknown", *options)
    told = endpoint.requests[0]["messages"][0]
    endpoint.requests.clear()
    draft(bench, endpoint, table, *options)
    assert endpoint.requests[0]["messages"][0] == told
    assert "null" not in told["content"]
    asked = messages(endpoint)
    save(Path("d.csv"), [row | {"confirmed": "yes"} for row in rows_in(Path("d.csv")) if row["prompt"] == "Open"])
    assert result_on(bench, endpoint, "d.csv", model="other")["score"] == 100
    assert messages(endpoint) == asked


def test_a_label_that_a_person_adds_joins_the_remembered_ones(bench, endpoint):
    endpoint.script = lambda _: "Lost card."
    name = draft(bench, endpoint, bench.write("t.csv", "prompt,expected\nA,fees\nB,lost_card\nC,\n"), "--labels")[
        "draft"
    ]
    assert rows_in(Path("d.csv"))[0]["expected"] == "lost_card"
    drafts.confirm_case(bench.lab(), name, "3", {"": "refund"})
    Path("e.csv").write_bytes(drafts.get_draft_table(bench.lab(), name, "csv").content)
    assert read_family("e.csv").cases[0].key["labels"] == {"": ["fees", "lost_card", "refund"]}


@pytest.mark.parametrize("out", ["d.csv", "d.xlsx"])
def test_its_table_keeps_the_users_columns_and_terms(bench, endpoint, out):
    endpoint.script = lambda _: "fees"
    table = bench.write("t.csv", "Body,Queue,Customer,confirmed,prompt,Spare\nHello,,=Ann,by phone,unused,\n")
    options = "--column", "prompt=Body", "--column", "expected=Queue", "--threshold", "90"
    draft(bench, endpoint, table, *options, out=out)
    (row,) = rows_in(Path(out))
    own = {"Body": "Hello", "Customer": "'=Ann" if out == "d.csv" else "=Ann", "your confirmed": "by phone"}
    assert row.items() >= (own | {"your prompt": "unused", "Spare": "", "prompt": "Hello", "expected": "fees"}).items()
    assert "Queue" not in row
    confirm_all(out)
    assert read_family(out).terms.threshold == 90


def test_pages_that_were_drafted_as_images_are_frozen_as_images(bench, endpoint):
    (folder := Path("docs")).mkdir()
    Image.new("RGB", (60, 60), "red").save(folder / "1.pdf")
    cases = drafts.read_cases(bench.lab(), "docs", ["sum"], {"pdf_pages": "images"}, Progress())
    assert cases.declared == {"pdf_pages": "images"}
    model = find_confined_model(bench.lab(), bench.register("m", endpoint), Progress())
    ((job, _),) = drafts.queue_draft(bench.lab(), [model], cases)
    drafts.confirm_case(bench.lab(), job.edition_name, "1.pdf", {"sum": "3"})
    zipfile.ZipFile(io.BytesIO(drafts.get_draft_table(bench.lab(), job.edition_name, "xlsx").content)).extractall("got")
    frozen = read_family("got/docs.xlsx")
    assert frozen.reading["pdf_pages"] == "images"
    assert frozen.cases[0].material["prompt"] == cases.family.cases[0].material["prompt"]


def test_declared_labels_mend_a_proposal_before_any_row_is_answered(bench, endpoint):
    endpoint.script = lambda _: "Lost card."
    bench.write("f/family.toml", 'table = "t.csv"\nlabels = ["fees", "lost_card"]\n')
    name = draft(bench, endpoint, bench.write("f/t.csv", "prompt\nA\n").parent)["draft"]
    assert rows_in(Path("d.csv"))[0]["expected"] == "lost_card"
    with pytest.raises(BadInputError, match="none of the labels"):
        drafts.confirm_case(bench.lab(), name, "1", {"": "refund"})
    options = "--family", "f/t.csv", "--out", "e.csv"
    assert "one row for each label" in bench.error("draft", "m", "--base-url", endpoint.url, *options, "--labels")
    assert "a draft has none" in bench.error("draft", "classifier", *options, "--blind", "0.5")


def test_a_ledgers_lines_still_match_in_any_order(bench, endpoint):
    endpoint.script = lambda _: '{"lines": [{"item": "z", "sum": 5}]}'
    rows = "id,prompt,expected.lines.item,expected.lines.sum\na,A,x,1\na,,y,2\nb,B,,\n"
    draft(bench, endpoint, bench.write("t.csv", rows))
    confirm_all("d.csv")
    assert [case.key["unordered"] for case in read_family("d.csv").cases] == [["lines"]] * 2


def test_blind_rows_are_never_asked_and_count_for_the_model(bench, endpoint):
    endpoint.script = routes()
    table = bench.write("t.csv", "prompt\n" + "".join(f"Ticket {number % 20}\n" for number in range(22)))
    written = draft(bench, endpoint, table, "--blind", "0.4")
    rows, asked = rows_in(Path("d.csv")), set(map(ticket_in, endpoint.requests))
    blind = [row for row in rows if not row["drafted_by"]]
    assert (len(asked), written["blind"], written["drafted"]) == (12, len(blind), 22 - len(blind))
    assert {int(row["prompt"].split()[1]) for row in blind} == set(range(20)) - asked
    assert {row["expected"] + row["disagreement"] + row["confirmed"] for row in blind} == {""}
    shown = drafts.get_drafted_case(bench.lab(), written["draft"], blind[0]["id"])
    assert (shown.blind, shown.values, shown.by_model) == (True, {"": ""}, {})
    assert len(bench.json("show", "draft-1")["cases"]) == written["drafted"]

    endpoint.requests.clear()
    assert draft(bench, endpoint, table, "--blind", "0.4", out="again.csv")["draft"] == written["draft"]
    assert endpoint.requests == []
    answered = [row | {"confirmed": "yes", "expected": label_of(int(row["prompt"].split()[1]))} for row in rows]
    save(Path("d.csv"), answered)
    assert result_on(bench, endpoint, "d.csv")["self_drafted_cases"] == 12
    options = "--base-url", endpoint.url, "--family", table, "--out", "x.csv"
    assert "below 1" in bench.error("draft", "m", *options, "--blind", "30")


def test_nobody_undoes_a_confirmation_that_they_have_not_seen(bench, either_database, endpoint):
    endpoint.script = drafter
    table = bench.write("t.csv", "id,prompt\nc1,Add 1 and 100.\n")
    lab, name = bench.lab(), draft(bench, endpoint, table, "--fields", "sum")["draft"]
    assert drafts.confirm_case(lab, name, "c1", {"sum": "7"}, 0).revision == 1
    for typed, revision in (({"sum": "101"}, 0), (None, 0), ({"sum": "101"}, None)):
        with pytest.raises(ConflictError):
            drafts.confirm_case(lab, name, "c1", typed, revision)
    assert drafts.confirm_case(lab, name, "c1", {"sum": "7"}).revision == 1
    assert drafts.confirm_case(lab, name, "c1", {"sum": "8"}, 1).values == {"sum": "8"}
    assert drafts.confirm_case(lab, name, "c1", None).values == {"sum": "101"}
    assert drafts.confirm_case(lab, name, "c1", {}).confirmed
    with pytest.raises(BadInputError, match="has no field 'total'"):
        drafts.confirm_case(lab, name, "c1", {"total": "1"}, 4)


@pytest.mark.parametrize("source", ["table", "folder"])
def test_typed_and_proposed_numbers_follow_a_decimal_comma(bench, endpoint, source):
    endpoint.script = lambda _: '{"sum": 1.099}'
    bench.write("folder/a", "One"), bench.write("folder/b", "Two")
    bench.write("table.csv", "id;prompt;expected.sum\na;One;\nb;Two;\nc;Three;12,50\n")
    options = ("folder", "--fields", "sum", "--decimal", "comma") if source == "folder" else ("table.csv",)
    lab, name = bench.lab(), draft(bench, endpoint, *options)["draft"]
    shown = drafts.get_drafted_case(lab, name, "a").values
    assert shown == {"sum": "1,099"}
    drafts.confirm_case(lab, name, "a", shown)
    assert drafts.confirm_case(lab, name, "b", {"sum": "1.099"}).values == {"sum": "1099"}
    download = drafts.get_draft_table(lab, name, "csv")
    Path(download.name).write_bytes(download.content)
    if source == "folder":
        shutil.unpack_archive(download.name)
    sums = {case.id: str(case.key["expected"]["sum"]) for case in read_family(f"{source}.csv").cases}
    assert (sums["a"], sums["b"]) == ("1.099", "1099")


def test_an_amendments_typed_number_follows_a_decimal_comma(bench):
    (case,) = read_family(str(bench.write("t.csv", "prompt;expected.sum;expected.tax\nOne;1,099;0,5\n"))).cases
    shown = as_typed_in(case, case.key["expected"]["sum"])
    for typed, meant in (("1.099", "1099"), (shown, "1.099"), ("2.5", "2.5")):
        assert str(kind_of("fields").fields.with_values(case, {"sum": typed}).key["expected"]["sum"]) == meant


def workbook(*rows):
    with xlsxwriter.Workbook(made := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return made.getvalue()


def uploaded_draft(bench, endpoint, files):
    lab = bench.lab()
    model = find_confined_model(lab, bench.register("m", endpoint), Progress())
    upload = uploads.store_upload(lab, "docs.zip", io.BytesIO(zipped(files)))
    return uploads.draft(lab, Progress(), upload, {"instructions": "Add."}, [model], ["sum"], 0)


@pytest.mark.parametrize(
    ("files", "cases"),
    [
        ({"a.png": picture(), "b.txt": "Dear all,\nplease pay."}, ["a.png", "b.txt"]),
        ({"a.png": picture(), "b.xlsx": workbook(["Invoice", 7], ["Total", 3])}, ["a.png", "b.xlsx"]),
        ({"a.txt": "One", "b.txt": "Two", "c.xlsx": workbook(["Total", 3])}, ["a.txt", "b.txt", "c.xlsx"]),
        ({"a.png": picture(), "list.xlsx": workbook(["id", "attachment"], ["x", "a.png"])}, ["x"]),
    ],
    ids=["a text", "a workbook", "both", "a list"],
)
def test_a_zip_of_documents_is_drafted_and_its_download_outlasts_the_upload(bench, endpoint, files, cases):
    lab, name = bench.lab(), uploaded_draft(bench, endpoint, files).edition
    assert [case.id for case in drafts.list_drafted_cases(lab, name, EVERYTHING).values()] == cases
    shutil.rmtree(bench.home / "uploads")
    download = zipfile.ZipFile(io.BytesIO(drafts.get_draft_table(lab, name, "csv").content))
    documents = files.keys() - {"list.xlsx"}
    assert {Path(name).name for name in download.namelist()[1:]} == documents
    assert download.read(f"files/{min(documents)}") in (picture(), b"One")


def test_a_table_with_the_measured_titles_is_no_document_beside_a_note(bench, endpoint):
    endpoint.script = lambda _: "fees"
    result_on(bench, endpoint, bench.write("t.csv", "Body,expected\nA,fees\n"), "--column", "prompt=Body")
    files = {"new.xlsx": workbook(["Body"], ["B"], ["C"], ["D"]), "readme.txt": "May's tickets."}
    upload = uploads.store_upload(bench.lab(), "may.zip", io.BytesIO(zipped(files)))
    assert uploads.batch(bench.lab(), Progress(), upload, {}, "official-1", None, 0, 0).items == 3


@pytest.mark.parametrize("state", ["cannot_see", "faulted", "drafted"])
def test_its_state_says_why_a_model_has_no_say(bench, endpoint, state):
    endpoint.script = lambda _: refuses(400, "not today") if state == "faulted" else '{"sum": 1}'
    files = {"a.png": picture(), "b.png": picture(9)} if state == "cannot_see" else {"a.txt": "One", "b.txt": "Two"}
    lab, queued = bench.lab(), uploaded_draft(bench, endpoint, files)
    assert drafts.get_draft(lab, queued.edition).state == "drafting"
    with lab.db.read() as connection:
        job = jobs.one(connection, queued.id)
    work(lab, [(job, True)])
    (record,) = drafts.list_drafts(lab, EVERYTHING).values()
    assert record.state == state
    assert {"cannot_see": "m cannot see", "faulted": "not today", "drafted": "None"}[state] in str(record.problem)
    assert list(drafts.list_drafted_cases(lab, queued.edition, Window(1, 5))) == [2]


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=long)])
def test_a_draft_of_0_2_0_opens_with_its_confirmations_documents_and_unfinished_job(bench, endpoint, request, database):
    """Its cases c1 to c5 each attach a note. The models a and b are done, and c was interrupted after two replies."""
    (bench.home / "labbench.db").write_bytes(gzip.decompress((ROOT / "tests/data/drafts-0.2.0.db.gz").read_bytes()))
    with closing(sqlite3.connect(bench.home / "labbench.db")) as old, old:
        moved = "json_set(source, '$.base_url', ?)"
        old.execute(f"UPDATE jobs SET state = 'queued', source = {moved} WHERE id = 3", [endpoint.url])
    bench.set(machine="desk")
    for number in (1, 2, 3, 5):
        bench.write(f"old/notes/{number}.txt", f"Note {number}.")
    if database == "postgres":
        bench.json("db", "copy", url := request.getfixturevalue("postgres_url"))
        bench.set(database_url=url)
    lab = bench.lab()
    shutil.rmtree("old")
    (record,) = drafts.list_drafts(lab, EVERYTHING).values()
    assert (record.cases, record.confirmed, record.state, record.lost_documents) == (5, 2, "drafting", ["notes/4.txt"])
    listed = drafts.list_drafted_cases(lab, record.name, EVERYTHING).values()
    assert [(case.id, case.values["sum"], case.confirmed, case.disagreement) for case in listed] == [
        ("c2", "102", True, "sum: a 102, b 0"),
        ("c1", "7", True, ""),
        ("c3", "103", False, ""),
        ("c4", "104", False, ""),
        ("c5", "105", True, ""),
    ]

    endpoint.script = drafter
    with lab.db.read() as connection:
        job = jobs.one(connection, 3)
    assert work(lab, [(job, True)])[0].is_done
    assert sorted(prompt[-14:] for prompt in endpoint.prompts) == ["Add 3 and 100.", "Add 4 and 100."]
    assert list(drafts.get_drafted_case(lab, record.name, "c2").by_model) == ["a", "b", "c"]
    assert [case["outcome"] for case in bench.json("show", "draft-3")["cases"]] == ["correct"] * 4
    assert "counts in no official result" in printed(bench, "show", "draft-1")

    zipfile.ZipFile(io.BytesIO(drafts.get_draft_table(lab, record.name, "xlsx").content)).extractall("got")
    assert "notes/4.txt" in Path("got/MISSING DOCUMENTS.txt").read_text()
    family = read_family("got/sums.xlsx")
    assert {case.id: (case.key["expected"]["sum"], case.tags) for case in family.cases} == {
        "c2": (102, ["t0"]),
        "c1": (7, ["t1"]),
        "c5": (105, ["t1"]),
    }
    assert bench.json("forget", record.name, "--yes")["kind"] == "draft"
    assert drafts.list_drafts(lab, EVERYTHING) == {}
