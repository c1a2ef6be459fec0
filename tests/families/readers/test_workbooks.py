import re
import struct
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from families.readers.attachments import read_attachment
from tests.support.optional import ROOT
from tests.support.tables import passes, read, refusal, values

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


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
    assert "'Cases', 'May'. Choose one: --sheet" in refusal(None, "t.xlsx")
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


def as_xlsb(is_error, footnoted=""):
    """The last character of `footnoted` is raised, in a row below the others."""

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
    if footnoted:
        fonts = b"".join(record(43, struct.pack("<6xH", position)) for position in (0, 1))
        text = b"\1" + wide(footnoted) + struct.pack("<IHH", 1, len(footnoted) - 1, 1)
        members["xl/styles.bin"] += fonts
        members["xl/sharedStrings.bin"] = record(159, struct.pack("<II", 1, 1)) + record(19, text)
        members["xl/worksheets/sheet1.bin"] = sheet + row(2) + record(7, bytes(12)) + record(146)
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


def scripted_xlsx():
    def rich(before, piece, after="", position="superscript"):
        return CellRichText(*filter(None, (before, TextBlock(InlineFont(vertAlign=position), piece), after)))

    rows = [rich("H", "2", "O", "subscript"), rich("250", "1")], [rich("10", "-3", " g"), rich("4 m", "2")]
    workbook(["prompt", "expected"], *rows)
    return Path("t.xlsx").read_bytes()


def scripted_ods():
    styles = "".join(
        f'<style name="{name}"><text-properties text-position="{position}"/></style>'
        for name, position in (("Sup", "33% 58%"), ("Sub", "sub 58%"))
    )
    rows = scripted_rows("<table-row>{}</table-row>", "<table-cell><p>{}</p></table-cell>")
    rows = re.sub("</Su[pb]>", "</span>", re.sub("<(Su[pb])>", r'<span style-name="\1">', rows))
    body = f"<automatic-styles>{styles}</automatic-styles><body><spreadsheet><table>{rows}</table></spreadsheet></body>"
    return zipped(**{"content.xml": f"<document>{body}</document>"})


def scripted_xml():
    rows = scripted_rows("<Row>{}</Row>", '<Cell><Data Type="String">{}</Data></Cell>')
    return f'<?xml version="1.0"?><Workbook><Worksheet><Table>{rows}</Table></Worksheet></Workbook>'.encode()


def scripted_rows(row, cell):
    rows = ("prompt", "expected"), ("H<Sub>2</Sub>O", "250<Sup>1</Sup>"), ("10<Sup>-3</Sup> g", "4 m<Sup>2</Sup>")
    return "".join(row.format("".join(map(cell.format, cells))) for cells in rows)


@pytest.mark.parametrize(
    "write", [scripted_xlsx, scripted_ods, scripted_xml, (ROOT / "tests/data/documents/footnotes.xls").read_bytes]
)
def test_a_raised_mark_never_joins_a_cells_number(write):
    cases = read(write(), "t.xls").cases[-2:]
    assert [(case.material["prompt"], case.key["expected"]) for case in cases] == [
        ("H2O", "250^1"),
        ("10^-3 g", "4 m2"),
    ]
    assert read_attachment(Path("t.xls"), [])[0].endswith("H_2O | 250^1\n10^-3 g | 4 m^2")


def test_a_raised_mark_never_joins_a_number_in_an_xlsb():
    Path("t.xlsb").write_bytes(as_xlsb(is_error=False, footnoted="2501"))
    assert read_attachment(Path("t.xlsb"), [])[0].endswith("\n250^1")


def test_an_attached_sheet_neither_repeats_nor_joins_nor_moves_a_number():
    book = workbook(["Fee", "Item", "Units"], [250, "ink|toner", "1\n200"], [None, "pad", 3])
    book["Cases"].merge_cells("A2:A3")
    book.save("t.xlsx")
    assert read_attachment(Path("t.xlsx"), [])[0].split("\n")[2:] == [
        "| 250 | ink\\|toner | 1; 200 |",
        "|  | pad | 3 |",
    ]


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ((2500000, '0.0,,"M"'), "2500000"),
        ((1234567, '"$"#,##0,"k"'), "1234567 $"),
        ((-5, '0" Dr";0" Cr"'), "-5"),
        ((-5, '"RM"#,##0;[Red]-"RM"#,##0'), "-5 RM"),
    ],
)
def test_a_formats_letters_never_change_the_number_beside_them(cell, shown):
    workbook([cell])
    assert read_attachment(Path("t.xlsx"), []) == [f"[Sheet: Cases]\n{shown}"]
