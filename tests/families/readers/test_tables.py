import json
from decimal import Decimal
from pathlib import Path

import pytest

from families import read_families
from judges.checks.dates import means_date
from tests.support.tables import column, passes, read, refusal, values

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

SPANISH = "Id;Prompt;Expected.total;expected.city\nF1;¿Cuánto pagó José, según la factura?;1.190,50;Ñuñoa\n"


@pytest.mark.parametrize(
    ("encoding", "line_end", "declared"),
    [
        ("utf-8", "\n", None),
        ("utf-8", "\n", "windows-1252"),
        ("utf-8-sig", "\r\n", "windows-1252"),
        ("utf-16", "\r\n", None),
        ("utf-16-be", "\n", "utf-16be"),
        ("cp1252", "\r\n", "windows-1252"),
        ("mac_roman", "\r", "macintosh"),
        ("cp850", "\r\n", "cp850"),
    ],
)
def test_a_byte_order_mark_or_the_option_decides_the_encoding(encoding, line_end, declared):
    family = read(SPANISH.replace("\n", line_end).encode(encoding), encoding=declared)
    assert family.cases[0].material["prompt"] == "¿Cuánto pagó José, según la factura?"
    assert family.cases[0].key["expected"] == {"total": Decimal("1190.5"), "city": "Ñuñoa"}
    (remark,) = family.remarks
    assert all(word in remark for word in ("semicolons", "decimal commas"))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_without_a_usable_mark_is_refused(encoding):
    assert "line 1: it starts with a zero byte" in refusal(column("plain").encode(encoding))


@pytest.mark.parametrize("name", ["klingon", "zlib"])
def test_an_unknown_encoding_is_refused(name):
    assert f"there is no encoding {name!r}" in refusal(column("Peña").encode("cp1252"), encoding=name)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Gdańsk", "cp1250"),
        ("Timişoara", "iso-8859-2"),
        ("Peña", "cp1252"),
        ("Москва", "cp1251"),
        ("東京都", "shift_jis"),
    ],
)
def test_another_encoding_must_be_declared(word, encoding):
    data = column(word).encode(encoding)
    assert all(words in refusal(data) for words in ("line 2: the text is not UTF-8", "--encoding windows-1252"))
    assert values(read(data, encoding=encoding)) == [word]


def test_an_encoding_in_seven_bits_does_not_pass_for_utf_8():
    data = column("東京都").encode("iso-2022-jp")
    assert "line 2: it has an escape sequence of ISO-2022" in refusal(data)
    assert values(read(data, encoding="iso-2022-jp")) == ["東京都"]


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
        (
            ["7", "1.234"],
            {},
            "line 3: expected.x is '1.234', which can be 1.234 (decimal points) or 1234 (decimal commas)",
        ),
        (["03/04/2026"], {}, "if it is neither: --dates dmy or --dates mdy or --as-text expected.x"),
        (["1,5", "1.5"], {}, "line 3: expected.x is '1.5', with decimal points, but t.csv, line 2 has '1,5'"),
        (["25/04/2026", "04/25/2026"], {}, "with the month first"),
        (["12.5"], {"decimal": "comma"}, "does not fit what was declared: decimal commas"),
        (["25/04/2026"], {"dates": "mdy"}, "does not fit what was declared: the month first"),
        (["1.23457E+11"], {}, "lost digits"),
        (["#¡DIV/0!"], {}, "the spreadsheet error #¡DIV/0!"),
        (["1", "2", "NaN"], {}, "line 4: expected.x is 'NaN'"),
        (["1"], {"dates": "soon"}, "'dmy', 'mdy' or 'ymd'"),
        (["1"], {"column": {"prompt": "Pregunta"}}, "no column 'Pregunta', to be the prompt. The header has"),
    ],
)
def test_what_the_file_cannot_settle_names_the_cell_and_the_remedy(cells, table, message):
    assert message in refusal(column(*cells), **table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Pregunta;Respuesta\na;b\n",
            "'Respuesta'. Name the one to ask, or the one that lists files: --column prompt=TITLE",
        ),
        ("prompt,Respuesta\na,b\n", "--column expected=TITLE"),
        ("prompt,expected\na,1\nTotal,1\n", "line 3: 'Total' looks like a row of totals"),
        ("prompt,expected\na,1\nprompt,expected\n", "line 3: the header is repeated"),
        ("prompt,expected,note\na,1,5,\nb,2,\n", "line 2: 4 cells under 3 columns"),
        ("prompt,expected.due_date\na,46085\n", "a date stored as a serial number"),
        ("prompt,expected.due\na,46085\n", "a date stored as a serial number"),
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
    family = read(column("03/04/2026", "25.04.26", "4 de marzo de 2026", ""), blank="null")
    assert values(family) == ["2026-04-03", "2026-04-25", "2026-03-04", None]
    assert family.cases[0].material["system"].endswith('{"x": "YYYY-MM-DD" or null}')
    replies = ("2026-04-03", "April 3rd, 2026", "2026-03-04", "03/04/2026")
    assert [passes(family, {"x": reply}) for reply in replies] == [True, True, False, False]
    plain = read("prompt,expected\nWhen?,03/04/2026\n", dates="mdy")
    assert plain.cases[0].material["system"].endswith("Write a date as YYYY-MM-DD.")
    assert passes(plain, "4 Mar 2026")


def test_a_stray_date_among_passages_is_copied_like_them():
    family = read(column("9/3/2019", "4 March 2026", *(f"in {weeks} weeks" for weeks in range(9))))
    assert family.cases[0].material["system"].endswith('{"x": string}')
    assert [passes(family, {"x": reply}) for reply in ("9/3/2019", "2019-03-09")] == [True, False]
    assert [passes(family, {"x": reply}, 1) for reply in ("4 March 2026", "2026-03-04")] == [True, True]


def test_a_slip_does_not_become_a_label():
    family = read(column("late_fee", "late_fee", "Late fee.", "ｌａｔｅ_ｆｅｅ", "C", "C++"), labels_from=["x"])
    assert family.cases[0].key["labels"] == {"x": ["C", "C++", "late_fee"]}
    assert [passes(family, {"x": "late_fee"}, case) for case in range(5)] == [True] * 4 + [False]
    assert "reads 'Late fee.' as 'late_fee'" in family.remarks[0]


def test_not_applicable_among_amounts_matches_null():
    family = read(column("n/a", "1", "2"))
    assert [passes(family, {"x": reply}) for reply in (None, "N/A", 0)] == [True, True, False]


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
    family = read('[{"prompt": "¿Qué año?",\r\n"expected": {"x": 1.50}}]'.encode("cp1252"), "t.json", encoding="cp1252")
    assert (family.cases[0].material["prompt"], values(family)) == ("¿Qué año?", [Decimal("1.5")])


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
    assert "--encoding windows-1252" in bench.error(*command)
    command += ["--encoding", "windows-1252"]
    assert "--decimal comma" in bench.error(*command)
    finished = bench.run(*command, "--decimal", "comma", "--dates", "dmy", "--json", status=0)
    assert finished.json["results"][0]["score"] == 100
    assert "semicolons" in finished.err
    system, user = (message["content"] for message in endpoint.requests[-1]["messages"])
    assert (system.split("\n")[0], user) == ("Lee la factura.", "¿Cuánto?")
    assert system.endswith('{"total": number, "due": "YYYY-MM-DD"}')
    assert bench.json("show", "official-1")["cases"][0]["id"] == "007"
    assert "frozen already" in bench.error("run", "m", "--edition", "t-1", "--sheet", "1")


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["RM 3.90", "RM12.00", "4.50", "MYR 7.25"], ["3.9", "12", "4.5", "7.25"]),
        (["12,50 €", "EUR 3,00"], ["12.5", "3"]),
        (["Rp 1.500.000", "Rp 15.000"], ["1500000", "15000"]),
        (["R12.50", "R145.00"], ["12.5", "145"]),
        (["R 12.50", "R 7"], ["12.5", "7"]),
        (["1 250 Ft", "300 Ft"], ["1250", "300"]),
    ],
)
def test_a_column_in_one_currency_holds_amounts(cells, meant):
    family = read(column(*cells))
    assert values(family) == list(map(Decimal, meant))
    assert passes(family, {"x": cells[0]})


def test_codes_that_begin_like_a_currency_stay_text():
    assert values(read(column("R10.13", "R11.10"))) == ["R10.13", "R11.10"]


@pytest.mark.parametrize(
    ("cells", "table"),
    [
        (["1", "#N/A", "2", "#REF!", "#N/A"], {}),
        (["1", "1.23457E+11", "2", "2.23457E+11", "3.23457E+11"], {}),
        (["1", "NaN", "2", "inf", "NaN"], {}),
        (["1,5", "1.5", "2,5", "2.5", "3.5"], {"decimal": "comma"}),
        (["1,5", "1.5", "2,5", "2.5", "3.5", "4,5", "5,5"], {}),
        (["2026-01-05", "46085", "2026-01-06", "46086", "46087"], {}),
    ],
)
def test_all_unreadable_cells_of_a_column_are_named_at_once(cells, table):
    said = refusal(column(*cells), **table)
    assert said.startswith("t.csv, line 3")
    assert f"Also in that column: line 5 ({cells[3]!r}), line 6 ({cells[4]!r})." in said


def test_all_texts_among_amounts_are_named():
    (remark,) = read(column("1", "ask", "2", "3", "4,5O")).remarks
    assert "expected as written: line 3 ('ask'), line 6 ('4,5O')" in remark


def test_a_file_is_found_without_its_extension_if_only_one_fits():
    Path("Scan_000.txt").write_text("Total 5")
    Path("Scan_0001.txt").write_text("Total 6")
    table = "prompt,attachment,expected\nTotal?,scan_000,5\n"
    assert "Total 5" in read(table).cases[0].material["prompt"]
    Path("Scan_000.md").write_text("Total 7")
    assert "'scan_000' can be 'Scan_000.md' or 'Scan_000.txt'" in refusal(table)


def test_a_bundled_family_says_when_it_is_taken_for_a_folder_of_its_name():
    assert not read_families("smoke-orders")[0].remarks
    Path("smoke-orders").mkdir()
    assert "write ./smoke-orders" in read_families("smoke-orders")[0].remarks[0]
