import json
import struct
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from families import Answer, FamilyError, Reading, kind_of, read_family
from judges import Outcome
from judges.dates import means_date

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

SPANISH = "Id;Prompt;Expected.total;expected.city\nF1;¿Cuánto pagó José, según la factura?;1.190,50;Ñuñoa\n"


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content=None, name="t.csv", **table):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_family(name, reading=Reading(table=table))


def refusal(*arguments, **table):
    with pytest.raises(FamilyError) as raised:
        read(*arguments, **table)
    return str(raised.value)


def column(*cells, separator="\t"):
    return f"prompt{separator}expected.x\n" + "".join(f'q{separator}"{cell}"\n' for cell in cells)


def values(family, name="x"):
    return [case.key["expected"][name] for case in family.cases]


def passes(family, reply, case=0):
    answer = Answer(reply if isinstance(reply, str) else json.dumps(reply))
    return kind_of("fields").judge(family.terms, family.cases[case], [answer], None).outcome is Outcome.CORRECT


def workbook(*rows, **other_sheets):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    for title, lines in {"Cases": rows, **other_sheets}.items():
        sheet = book.create_sheet(title)
        for row, line in enumerate(lines, 1):
            for index, cell in enumerate(line, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(row, index, value).number_format = number_format
    del book["Sheet"]
    book.save("t.xlsx")
    return book


@pytest.mark.parametrize(
    ("encoding", "line_end", "said"),
    [
        ("utf-8", "\n", "UTF-8"),
        ("utf-8-sig", "\r\n", "UTF-8"),
        ("utf-16", "\r\n", "UTF-16"),
        ("utf-16-be", "\n", "UTF-16"),
        ("cp1252", "\r\n", "Windows-1252"),
        ("mac_roman", "\r", "Macintosh"),
        ("mac_roman", "\r\n", "Macintosh"),
        ("cp850", "\r\n", "MS-DOS"),
        ("cp437", "\r\n", "MS-DOS"),
    ],
)
def test_each_encoding_that_excel_saves_is_detected_and_named(encoding, line_end, said):
    family = read(SPANISH.replace("\n", line_end).encode(encoding))
    assert family.cases[0].material["prompt"] == "¿Cuánto pagó José, según la factura?"
    assert family.cases[0].key["expected"] == {"total": Decimal("1190.5"), "city": "Ñuñoa"}
    (remark,) = family.remarks
    assert all(word in remark for word in (said, "semicolons", "decimal commas"))


@pytest.mark.parametrize(("word", "encoding"), [("Москва", "cp1251"), ("Łódź", "cp1250"), ("東京都", "shift_jis")])
def test_another_encoding_must_be_declared(word, encoding):
    data = column(word).encode(encoding)
    assert "--encoding" in refusal(data)
    assert values(read(data, encoding=encoding)) == [word]


def test_two_encodings_in_one_file_are_refused_at_the_line():
    assert "line 3: the text is not UTF-8" in refusal(column("José").encode() + "q\tPeña\n".encode("cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        'sep=;\nprompt;expected.total\n"a, b";12,5\n',
        "Invoices, March\n\n;;\n; PROMPT ;Expected Total\n;a, b;12,5\n;;\n",
        "prompt\texpected_total\t\na, b\t12.5\t\n",
        "prompt|expected. total\na, b|12.5",
        '```csv\nprompt, expected.total\n"a, b", 12.5\n```\n',
    ],
)
def test_separators_titles_and_spellings_of_the_header(text):
    family = read(text, "t.TXT")
    assert [case.material["prompt"] for case in family.cases] == ["a, b"]
    assert passes(family, {"total": 12.5})
    assert not passes(family, {"total": 125})


@pytest.mark.parametrize(
    ("cells", "table", "meant"),
    [
        (["1.234", "12,5"], {}, ["1234", "12.5"]),
        (["1.234", "12.5"], {}, ["1.234", "12.5"]),
        (["1,234", "1,234,567"], {}, ["1234", "1234567"]),
        (["1.234"], {"decimal": "comma"}, ["1234"]),
        (["1.234"], {"decimal": "point"}, ["1.234"]),
        (["0,125", "1\xa0234,5", "1,5E+03"], {}, ["0.125", "1234.5", "1500"]),
        (["(20.5)", "20.5-", "−20.5", "1'234.5", "１２.５"], {}, ["-20.5", "-20.5", "-20.5", "1234.5", "12.5"]),
        (["$1,190.50", "-$3", "($4.00)"], {}, ["1190.5", "-3", "-4"]),
        (["1.190,50 €", "19 %"], {}, ["1190.5", "19"]),
    ],
)
def test_a_number_has_its_value_in_the_convention_of_the_file(cells, table, meant):
    assert values(read(column(*cells), **table)) == list(map(Decimal, meant))


def test_one_column_settles_another_unless_the_separator_speaks_against_it():
    assert values(read("prompt;expected.x;expected.y\nq;1.234;2,5\n")) == [1234]
    assert "--decimal comma" in refusal("prompt;expected.x;expected.clause\nq;1.234;4.2\n")


@pytest.mark.parametrize(
    ("cells", "table", "message"),
    [
        (["7", "1.234"], {}, "line 3: expected.x is '1.234', which can be 1.234 (--decimal point) or 1234 (--decimal"),
        (["03/04/2026"], {}, "can be 2026-04-03 (--dates dmy) or 2026-03-04 (--dates mdy)"),
        (["1,5", "1.5"], {}, "line 3: expected.x is '1.5', with decimal points, but t.csv, line 2 has '1,5'"),
        (["25/04/2026", "04/25/2026"], {}, "with the month first"),
        (["12.5"], {"decimal": "comma"}, "does not fit --decimal comma"),
        (["25/04/2026"], {"dates": "mdy"}, "does not fit --dates mdy"),
        (["1.23457E+11"], {}, "lost digits"),
        (["#¡DIV/0!"], {}, "the spreadsheet error #¡DIV/0!"),
        (["1", "2", "NaN"], {}, "line 4: expected.x is 'NaN'"),
        (["1"], {"dates": "soon"}, "'dmy', 'mdy' or 'ymd'"),
        (["1"], {"column": {"prompt": "Pregunta"}}, "no column 'Pregunta', for --column prompt. The header has"),
    ],
)
def test_what_the_file_cannot_settle_names_the_cell_and_the_remedy(cells, table, message):
    assert message in refusal(column(*cells), **table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Pregunta;Respuesta\na;b\n", "The header has: 'Pregunta', 'Respuesta'. Name the one to ask with --column"),
        ("prompt,Respuesta\na,b\n", "--column expected=TITLE"),
        ("prompt,expected\na,1\nTotal,1\n", "line 3: 'Total' looks like a row of totals"),
        ("prompt,expected\na,1\nprompt,expected\n", "line 3: the header is repeated"),
        ("prompt,expected,note\na,1,5,\nb,2,\n", "line 2: 4 cells under 3 columns"),
        ("prompt,expected.due_date\na,46085\n", "a date stored as a serial number"),
        ("attachment,expected\na.pdf,1\n", "--instructions"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(text, message):
    assert message in refusal(text)


def test_codes_stay_as_they_are():
    assert values(read(column("00317", "10001"))) == ["00317", "10001"]
    assert values(read(column("1.100", "1.2"), as_text=["x"])) == ["1.100", "1.2"]
    assert values(read(column("$5", "€5"))) == ["$5", "€5"]
    assert values(read(column("10-20-30", "40-50-60", "12E34"))) == ["10-20-30", "40-50-60", "12E34"]
    assert not passes(read(column("00317")), {"x": 317})


def test_a_date_matches_the_date_that_it_means_and_the_model_is_told_the_form():
    family = read(column("03/04/2026", "25.04.26", "4 de marzo de 2026", ""))
    assert values(family) == ["2026-04-03", "2026-04-25", "2026-03-04", None]
    assert family.cases[0].material["system"].endswith('{"x": "YYYY-MM-DD" or null}')
    replies = ("2026-04-03", "April 3rd, 2026", "2026-03-04", "03/04/2026")
    assert [passes(family, {"x": reply}) for reply in replies] == [True, True, False, False]
    plain = read("prompt,expected\nWhen?,03/04/2026\n", dates="mdy")
    assert plain.cases[0].material["system"].endswith("Write a date as YYYY-MM-DD.")
    assert passes(plain, "4 Mar 2026")


def test_only_a_spelling_with_one_meaning_is_that_date():
    right = ["25/04/2026", "4/25/2026", "2026/4/25", "25-Apr-26", "Saturday, 25 April 2026", "2026-04-25T00:00:00"]
    wrong = ["25/04/26", "April 2026", "2026-04-25 10:30", "before 2026-04-25", "25 jui 2026", "2026-04-26"]
    assert [text for text in right + wrong if means_date(text, "2026-04-25")] == right


def test_a_date_in_jsonl_is_text_unless_declared():
    case = {"prompt": "q", "expected": {"x": ["2026-04-25"]}}
    assert "date_fields" in read('{"prompt": "q", "expected": {"x": "25/04/2026"}}', "t.jsonl").remarks[0]
    assert not passes(read(json.dumps(case), "t.jsonl"), {"x": ["25 April 2026"]})
    assert passes(read(json.dumps(case | {"date_fields": ["x"]}), "t.jsonl"), {"x": ["25 April 2026"]})
    assert "YYYY-MM-DD" in refusal('{"prompt": "q", "expected": "3/4/26", "date_fields": [""]}', "t.jsonl")


def test_json_files_are_decoded_alike_and_may_hold_an_array():
    family = read('[{"prompt": "¿Qué año?",\r\n"expected": {"x": 1.50}}]'.encode("cp1252"), "t.json")
    assert (family.cases[0].material["prompt"], values(family)) == ("¿Qué año?", [Decimal("1.5")])
    assert "Windows-1252" in family.remarks[0]


def test_the_cells_of_a_workbook_mean_what_they_show():
    cells = {
        "code": (317, "00000"),
        "order": (42, '"PO-"0000'),
        "rate": (0.19, "0%"),
        "total": (1190.5, "#,##0.00 [$€-C0A]"),
        "third": (100 / 3, "0.00"),
        "sum": 0.1 + 0.2,
        "whole": (1200, "#,##0"),
        "due": (datetime.fromisoformat("2026-03-04T09:30"), "dd/mm/yyyy"),
        "paid": True,
    }
    workbook(["Invoices"], [], [None, "prompt", *(f"expected.{name}" for name in cells)], [None, "q", *cells.values()])
    family = read(name="t.xlsx")
    right = {"code": "00317", "order": "PO-0042", "rate": 19, "total": 1190.5, "third": 33.33, "sum": 0.3}
    right |= {"whole": 1200, "due": "2026-03-04", "paid": True}
    assert passes(family, right)
    assert passes(family, right | {"rate": 0.19})
    assert not any(passes(family, right | wrong) for wrong in ({"code": 317}, {"rate": 1.9}, {"third": 33}))


@pytest.mark.parametrize(
    ("cell", "message"),
    [("#N/A", "the spreadsheet error #N/A"), ("=1+1", "has no stored value"), (12345678901234567, "more digits")],
)
def test_a_cell_without_a_true_value_is_never_read_as_empty(cell, message):
    workbook(["prompt", "expected.x", "note"], ["q", 1, "#REF!"], ["q", cell])
    said = refusal(None, "t.xlsx")
    assert "cell B3 of 'Cases'" in said
    assert message in said


def test_a_stray_far_cell_is_refused_before_it_exhausts_memory():
    book = workbook(["prompt", "expected.x"], ["q", 1])
    book["Cases"]["XFD1048576"] = 1
    book.save("t.xlsx")
    assert "reaches to XFD1048576" in refusal(None, "t.xlsx")


def test_text_among_date_cells_may_mean_that_the_others_were_swapped():
    workbook(["prompt", "expected.x"], ["q", (date(2026, 3, 4), "m/d/yy")], ["q", "25/04/2026"])
    assert "swaps day and month" in refusal(None, "t.xlsx")


def test_the_sheet_with_cases_is_found_and_one_of_several_must_be_named():
    header = ["prompt", "expected.x"]
    workbook(["Read me"], May=[header, ["q", 5]])
    assert values(read(name="t.xlsx")) == [5]
    book = workbook(header, ["q", 4], ["r"], May=[header, ["q", 5]])
    book["Cases"].merge_cells("B2:B3")
    book.save("t.xlsx")
    assert "'Cases', 'May'. Choose one with --sheet" in refusal(None, "t.xlsx")
    assert (values(read(name="t.xlsx", sheet="may")), values(read(name="t.xlsx", sheet="1"))) == ([5], [4, 4])


TITLES = ("prompt", "expected.code", "expected.rate", "expected.due")


def as_xls(is_error):
    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def begin(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def text(row, index, value):
        return record(0x204, struct.pack("<HHHHB", row, index, 0, len(value), 0) + value.encode())

    def book(start):
        styles = b"".join(record(0xE0, struct.pack("<HH16x", 0, number)) for number in (0, 164, 9, 14))
        sheet = record(0x85, struct.pack("<IHBB", start, 0, 1, 0) + b"S")
        return begin(5) + record(0x41E, struct.pack("<HHB", 164, 5, 0) + b"00000") + styles + sheet + record(0xA)

    cells = [text(0, index, title) for index, title in enumerate(TITLES)] + [text(1, 0, "q")]
    cells += [record(0x203, struct.pack("<HHHd", 1, n, n, value)) for n, value in enumerate((317, 0.19, 46085), 1)]
    if is_error:
        cells[-1] = record(0x205, struct.pack("<HHHBB", 1, 3, 0, 42, 1))
    stream = (book(len(book(0))) + begin(0x10) + b"".join(cells) + record(0xA)).ljust(4096, b"\0")

    def entry(name, kind, child, start, size):
        encoded = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBiii36xiQ", encoded, len(encoded), kind, 1, -1, -1, child, start, size)

    head = struct.pack(
        "<8s16x5H10xIiIIiIiII", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    table = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    return head.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0") + stream


def zipped(**members):
    with zipfile.ZipFile("zipped", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return Path("zipped").read_bytes()


def as_xlsb(is_error):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def row(number, *texts):
        cells = (record(6, struct.pack("<II", index, 0) + wide(text)) for index, text in enumerate(texts))
        return record(0, struct.pack("<I13x", number)) + b"".join(cells)

    numbers = [record(5, struct.pack("<IId", n, n, value)) for n, value in enumerate((317, 0.19, 46085), 1)]
    if is_error:
        numbers[-1] = record(3, struct.pack("<IIB", 3, 0, 42))
    sheet = record(148, struct.pack("<4I", 0, 1, 0, 3)) + record(145) + row(0, *TITLES) + row(1, "q")
    styles = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + wide("00000"))
    styles += record(617, struct.pack("<I", 4)) + b"".join(
        record(47, struct.pack("<HH12x", 0, n)) for n in (0, 164, 9, 14)
    )
    relation = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    members = {
        "_rels/.rels": relation.format("r0", kinds + "officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(156, bytes(8) + wide("r1") + wide("S")) + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": relation.format("r1", kinds + "worksheet", "worksheets/sheet1.bin"),
        "xl/styles.bin": styles,
        "xl/worksheets/sheet1.bin": sheet + b"".join(numbers) + record(146),
    }
    return zipped(**members)


def as_ods(is_error):
    def cell(shown, stated='o:value-type="string"'):
        return f"<t:table-cell {stated}><x:p>{shown}</x:p></t:table-cell>"

    due = cell("#N/A") if is_error else cell("04/03/26", 'o:value-type="date" o:date-value="2026-03-04"')
    numbers = cell("00317", 'o:value-type="float" o:value="317"') + cell(
        "19%", 'o:value-type="percentage" o:value=".19"'
    )
    rows = (
        f"<t:table-row>{''.join(map(cell, TITLES))}</t:table-row><t:table-row>{cell('q')}{numbers}{due}</t:table-row>"
    )
    rows += (
        '<t:table-row t:number-rows-repeated="1048574"><t:table-cell t:number-columns-repeated="1024"/></t:table-row>'
    )
    body = f'<o:body><o:spreadsheet><t:table t:name="S">{rows}</t:table></o:spreadsheet></o:body>'
    return zipped(**{"content.xml": f'<o:document xmlns:o="o" xmlns:t="t" xmlns:x="x">{body}</o:document>'})


def as_xml(is_error):
    def cell(value, kind="String", style="none"):
        return f'<Cell ss:StyleID="{style}"><Data ss:Type="{kind}">{value}</Data></Cell>'

    due = cell("#N/A", "Error") if is_error else cell("2026-03-04T00:00:00.000", "DateTime")
    styles = "".join(
        f'<Style ss:ID="{code}"><NumberFormat ss:Format="{code}"/></Style>' for code in ("00000", "Percent")
    )
    numbers = cell(317, "Number", "00000") + cell(0.19, "Number", "Percent")
    rows = f'<Row>{"".join(map(cell, TITLES))}</Row><Row ss:Index="5">{cell("q")}{numbers}{due}</Row>'
    sheet = f'<Styles>{styles}</Styles><Worksheet ss:Name="S"><Table>{rows}</Table></Worksheet>'
    return f'<?xml version="1.0"?>\n<Workbook xmlns="urn:s" xmlns:ss="urn:s">{sheet}</Workbook>'


def as_page(is_error):
    rows = [TITLES, ("q", "00317", "19%", "#N/A" if is_error else "4-Mar-26")]
    cells = "".join("<tr>" + "".join(f"\n <td class=xl65>{cell}</td>" for cell in row) for row in rows)
    return f"<html><style>td {{}}</style><table><tr><td colspan=4>Invoices</td>{cells}</table></html>"


def as_single_file_page(is_error):
    page = f"Content-Type: text/html\n\n{as_page(is_error)}"
    return f'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\n{page}\n--b--\n'


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.xls", as_xls),
        ("t.xlsb", as_xlsb),
        ("t.ods", as_ods),
        ("t.xml", as_xml),
        ("t.htm", as_page),
        ("t.xls", as_page),
        ("t.mht", as_single_file_page),
    ],
)
def test_every_format_keeps_codes_percentages_dates_and_errors(name, write):
    assert read(write(False), name).cases[0].key["expected"] == {"code": "00317", "rate": 19, "due": "2026-03-04"}
    assert "under 'expected.due': it holds the spreadsheet error #N/A" in refusal(write(True), name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.prn", "prompt  expected", "Save it as .xlsx or CSV UTF-8"),
        ("t.xlsx", b"PK\x03\x04 cut short", "is damaged"),
        ("t.xlsx", b"", "is empty"),
        ("t.htm", "<html><frameset></frameset></html>", "in a folder beside it"),
    ],
)
def test_a_file_that_cannot_be_read_faithfully_is_refused_with_the_remedy(name, content, message):
    assert message in refusal(content, name)


def test_a_declared_table_has_terms_and_rules_and_an_option_goes_first():
    Path("f").mkdir()
    Path("f/Casos.csv").write_text("Asunto;Texto;Importe;IVA\nHola;Pago;1.234;19%\n")
    columns = '[column]\nprompt = ["Asunto", "Texto"]\nexpected.x = "Importe"\nexpected.vat = "IVA"'
    Path("f/family.toml").write_text(f'table = "casos.csv"\nthreshold = 90\ndecimal = ","\ntolerance = 0.5\n{columns}')
    family = read(name="f")
    assert (family.terms.threshold, family.cases[0].material["prompt"]) == (90, "Asunto: Hola\n\nTexto: Pago")
    assert passes(family, {"x": 1234.4, "vat": 19})
    assert not passes(family, {"x": 1234, "vat": 0.6})
    assert values(read(name="f", decimal="point")) == [Decimal("1.234")]


def test_a_run_reads_the_table_by_its_options_and_says_what_it_detected(bench, endpoint):
    Path("t.csv").write_bytes("Nº;Pregunta;Importe;Vence\r\n007;¿Cuánto?;1.234;03/04/2026\r\n".encode("cp1252"))
    endpoint.script = lambda request: '{"total": 1234, "due": "2026-04-03"}'
    command = ["run", "m", "--base-url", endpoint.url, "--family", "t.csv", "--instructions", "Lee la factura."]
    for mapped in ("id=Nº", "prompt=Pregunta", "expected.total=Importe", "expected.due=vence"):
        command += ["--column", mapped]
    assert "--decimal comma" in bench.error(*command)
    finished = bench.run(*command, "--decimal", "comma", "--dates", "dmy", "--json", status=0)
    assert finished.json["results"][0]["score"] == 100
    assert "Windows-1252" in finished.err
    system, user = (message["content"] for message in endpoint.requests[-1]["messages"])
    assert (system.split("\n")[0], user) == ("Lee la factura.", "¿Cuánto?")
    assert system.endswith('{"total": number, "due": "YYYY-MM-DD"}')
    assert bench.json("show", "official-1")["cases"][0]["id"] == "007"
    assert "frozen already" in bench.error("run", "m", "--edition", "t-1", "--sheet", "1")
