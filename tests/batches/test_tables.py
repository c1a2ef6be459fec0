"""How new items are read, and how the user's own table comes back."""

import datetime

import pytest
import xlsxwriter
from PIL import Image
from python_calamine import CalamineWorkbook

from families import Answer
from families.kinds.answer_forms import AnswerForm, UnusableError
from families.readers.items import open_items
from families.readers.tables.table import read_table
from judges import exact_json
from labbench.actions.batches import confirm_item
from tests.support.batches import applied, write_csv
from tests.support.endpoint import prompt_of
from tests.support.tables import read
from tests.support.tickets import run_on

HOSTILE = ["=1+1", "@SUM(A1)", "<r><t>x</t></r>", "+cmd|' /C calc'!A0", "http://example.org"]


def workbook(path, rows, formats=()):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write(0, 0, "Exported on Monday")
        sheet = book.add_worksheet("March")
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                code = formats[column] if number and column < len(formats) else "General"
                sheet.write(number, column, value, book.add_format({"num_format": code}))
    return path


def test_next_months_file_needs_no_options(bench, endpoint):
    endpoint.script = lambda _: '{"total": "1.099,50", "day": "2026-04-03"}'
    rows = [["Nr", "Betreff", "Text", "Summe", "Datum"], ["1", "Rechnung", "Bitte zahlen", "1.234,50", "25.03.2026"]]
    roles = ["id=Nr", "prompt=Betreff", "prompt=Text", "expected.total=Summe", "expected.day=Datum"]
    options = [word for role in roles for word in ("--column", role)]
    run_on(bench, endpoint, write_csv(bench.folder / "alt.csv", rows, ";"), *options)
    new = [["text", "Status", "Nr", "BETREFF"], ["Bitte zahlen", "-5", "007", "Rechnung"]]
    record, (row,) = applied(bench, write_csv(bench.folder / "neu.csv", new, ";"), separator=";")
    assert endpoint.requests[1] == endpoint.requests[0]
    assert list(row.values())[:6] == [*new[1], "1099,50", "2026-04-03"]
    assert row["labbench status"] == "review"
    typed = confirm_item(bench.lab(), record["batch"], 1, {"total": "1.099", "day": "05.04.2026"}, revision=0)
    assert typed.values == {"total": "1099", "day": "2026-04-05"}
    lacking = write_csv(bench.folder / "ohne.csv", [["Text", "Nr"], ["Bitte", "1"]])
    assert "no column 'Betreff'" in bench.error("apply", "official-1", "--items", lacking, "--out", "o.csv")


@pytest.mark.parametrize("has_attachments", [True, False])
def test_a_folder_of_documents_is_asked_as_the_cases_were(bench, endpoint, has_attachments):
    endpoint.script = lambda _: '{"sum": 3}'
    bench.write("inbox/a.txt", "Add 1 and 2.\n")
    bench.write("inbox/broken.pdf", "%PDF-1.4 and no more")
    asked = (
        {"prompt": "Do what it says.", "attachments": ["../inbox/a.txt"]}
        if has_attachments
        else {"prompt": "Add 1 and 2."}
    )
    run_on(bench, endpoint, bench.family("f", [asked | {"expected": {"sum": 3}}]))
    _, rows = applied(bench, "inbox", "--audit", 0)
    assert endpoint.requests[1:] == endpoint.requests[:1]
    assert [(row["attachment"], row["answer.sum"]) for row in rows] == [("a.txt", "3"), ("broken.pdf", "")]
    assert "broken.pdf" in rows[1]["reason"]


def test_a_workbooks_cells_come_back_as_they_were(bench, endpoint):
    endpoint.script = lambda _: "x"
    run_on(bench, endpoint, bench.family("f", [{"prompt": "Say x.", "expected": "x"}]))
    own = [
        ["prompt", "code", "zip", "amount", "when", "paid"],
        ["Hi", "00317", 501, 1234.5, datetime.datetime.fromisoformat("2026-03-04 09:30"), True],
    ]
    items = workbook(bench.folder / "new.xlsx", own, ["General", "@", "00000", "#,##0.00", "dd.mm.yyyy hh:mm"])
    bench.json("apply", "official-1", "--items", items, "--out", "out.xlsx")
    written = CalamineWorkbook.from_path(bench.folder / "out.xlsx").get_sheet_by_name("March").to_python()
    assert [row[:6] for row in written] == own
    assert list(applied(bench, items)[1][0].values())[:6] == [
        "Hi",
        "00317",
        "00501",
        "1234.5",
        "2026-03-04 09:30",
        "TRUE",
    ]


def test_users_and_models_texts_stay_text(bench, endpoint):
    endpoint.script = lambda request: exact_json.dumps({"said": prompt_of(request)})
    run_on(bench, endpoint, bench.family("f", [{"prompt": "Hello", "expected": {"said": "Hello"}}]))
    items = write_csv(bench.folder / "new.csv", [["prompt"], *([text] for text in HOSTILE)])
    _, rows = applied(bench, items, "--audit", 0)
    assert [row["prompt"] for row in rows] == [row["answer.said"] for row in rows]
    assert [row["prompt"][0] for row in rows] == ["'", "'", "<", "'", "h"]
    bench.json("apply", "official-1", "--items", items, "--out", "out.xlsx")
    written = CalamineWorkbook.from_path(bench.folder / "out.xlsx").get_sheet_by_index(0).to_python()
    assert [row[:2] for row in written[1:]] == [[text, text] for text in HOSTILE]


def test_a_workbook_that_is_streamed_gives_the_prompts_of_one_that_is_read_whole(tmp_path):
    values = ["a_x000D_\nb ", 0.125, 1234.567, 42, datetime.date(2026, 3, 4), datetime.time(9, 5), 1.5, False]
    formats = ["@", "0.0%", '#,##0.00 "EUR"', '"INV-"0000', "d mmm yyyy", "hh:mm", "[h]:mm"]
    titles = [f"c{number}" for number in range(len(values))]
    path = workbook(tmp_path / "t.xlsx", [[*titles, "expected"], [*values, "x"]], formats)
    ((_, case),) = read_table(path, path, {}, {"column": {"prompt": titles}}).rows
    with open_items(path, {"column": {"prompt": titles}}, {}) as source:
        assert [item.asked["prompt"] for item in source.items] == [case["prompt"]]


@pytest.mark.parametrize(("encoding", "named"), [("utf-8-sig", None), ("utf-16", None), ("cp1252", "windows-1252")])
def test_a_long_text_file_is_read_whole_in_any_encoding(tmp_path, encoding, named):
    text = "Grüße;\r\nzweite Zeile " + "x" * 900
    path = tmp_path / "long.csv"
    path.write_bytes(("id;prompt\r\n" + "".join(f'{n};"{text}"\r\n' for n in range(1000))).encode(encoding))
    with open_items(path, {"encoding": named}, {}) as source:
        assert [item.asked["prompt"] for item in source.items] == [[text.replace("\r", "")]] * 1000


@pytest.fixture
def form(in_scratch_folder):
    rows = "".join(f"p{n};{label};1.234,50;25.03.2026;a|b\n" for n, label in enumerate(["late_delivery", "refund"]))
    content = "prompt;expected.topic;expected.total;expected.day;expected.tags\n" + rows
    family = read(content, labels_from=["topic"], lists=["tags"])
    return AnswerForm(family, family.reading["decimal"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"topic": "weather"}, "not among the labels"),
        ({"day": "03/04/2026"}, "one clear date"),
        ({"total": "a lot"}, "type"),
    ],
)
def test_a_reply_with_a_value_that_does_not_fit_is_no_answer(form, change, reason):
    reply = {"Topic": "Refund", "total": "12,50", "day": "4 March 2026", "tags": "a"}
    repaired = {"topic": "refund", "total": 12.5, "day": "2026-03-04", "tags": ["a"]}
    assert form.read(Answer(f"```json\n{exact_json.dumps(reply)}\n```")) == repaired
    with pytest.raises(UnusableError, match=reason):
        form.read(Answer(exact_json.dumps(reply | change)))


def test_an_item_without_the_file_that_every_case_had_is_not_asked(bench, endpoint):
    bench.write("f/a.txt", "Add 1 and 2.")
    run_on(bench, endpoint, bench.family("f", [{"prompt": "Do it.", "attachments": ["a.txt"], "expected": "3"}]))
    _, (row,) = applied(bench, write_csv(bench.folder / "new.csv", [["prompt"], ["scan-17.png"]]))
    assert (len(endpoint.requests), row["reason"]) == (1, "It names no file, and every case that was measured had one.")


@pytest.mark.parametrize(("prompt", "warns"), [("7 and 8", True), ("Reply with the sum of 7 and 8", False)])
def test_it_warns_of_items_that_lack_the_words_of_every_case(bench, endpoint, prompt, warns):
    cases = [{"prompt": f"Reply with the sum of {n} and {n}", "expected": {"sum": 2 * n}} for n in range(5)]
    run_on(bench, endpoint, bench.family("f", cases))
    items = write_csv(bench.folder / "new.csv", [["prompt"], [prompt]])
    finished = bench.run("apply", "official-1", "--items", items, "--out", "out.csv", status=0)
    assert ("'Reply with the sum of'" in finished.err) == warns


def test_an_image_is_shown_as_the_cases_showed_theirs(bench, endpoint):
    endpoint.script = lambda _: "red"
    (bench.folder / "scans").mkdir()
    Image.new("RGB", (40, 40), "red").save(bench.folder / "scans/a.png")
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["vision"])
    family = bench.family("f", [{"attachments": ["../scans/a.png"], "expected": "red"}], instructions="Which colour?")
    run_on(bench, endpoint, family, model=model)
    items = bench.write("new.jsonl", '{"attachments": ["scans/a.png"], "note": 1.50}\n')
    _, (row,) = applied(bench, items)
    assert endpoint.requests[1:] == endpoint.requests[:1]
    assert (row["note"], row["answer"]) == ("1.50", "red")
