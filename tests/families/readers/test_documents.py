import io
import re
import zipfile
import zlib
from pathlib import Path

import docx
import numpy as np
import openpyxl
import PIL.Image
import pytest
from openpyxl.cell.rich_text import CellRichText, InlineFont, TextBlock
from openpyxl.styles import Font

from families import FamilyError, ReadOptions, read_family, read_toml
from families.readers import limits
from tests.families.readers.test_attachments import pdf, read
from tests.support.optional import ROOT, long

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def text(name, data=None):
    return "\n".join(read(name if data else ROOT / "tests/data/documents" / name, data)[0])


def placed(*pieces):
    return " ".join(f"BT /F 8 Tf {x} {y} Td ({words}) Tj ET" for x, y, words in pieces)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("order.pdf", r"Order date: +2026-04-02\nInvoice date: +2026-04-30\nDue date: +2026-05-30"),
        ("sideways.pdf", r"Filter +12\nBelt +3"),
        ("emptycell.pdf", "Item        Debit   Credit\nTransfer A  120.00\nTransfer B          80.00"),
        ("strike.docx", "within 60 days"),
        ("strike.html", "Price: 95 EUR"),
        ("hebrew.eml", "הסכום לתשלום הוא 120 שקלים"),
        ("gb2312.eml", "联系人王喆，金额120元"),
        ("he-subject.eml", "Subject: חשבונית"),
    ],
)
def test_a_document_is_read_as_a_person_reads_it(name, shown):
    assert re.search(shown, text(name))


@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 200 0", "-1 0 0 -1 200 200", "0 -1 1 0 0 200"])
def test_a_long_cell_pushes_no_amount_into_the_next_column_however_the_page_is_turned(turn):
    page = placed((160, 150, "Credit"), (120, 150, "Debit"), (5, 140, "i" * 58), (122, 140, "9.50"), (166, 130, "7.00"))
    header, debit, credit = text("a.pdf", pdf(f"{turn} cm {page}")).split("\n")
    assert abs(debit.index("9.50") - header.index("Debit")) <= 1
    assert abs(credit.index("7.00") - header.index("Credit")) <= 1


def test_a_forms_value_stands_at_its_field():
    page = placed((2, 27, "To:"), (2, 8, "Notes:"), (2, 150, "Order"))
    assert re.search(r"To: +Acme Ltd\n+Notes:", text("a.pdf", pdf(page, field="Acme Ltd")))


@pytest.mark.parametrize(("line", "shown"), [("49 102.5 m 64 102.5", "95"), ("49 98 m 64 98", "120 +95")])
def test_a_line_through_text_strikes_it_and_one_under_it_does_not(line, shown):
    page = placed((20, 100, "Price"), (50, 100, "120"), (80, 100, "95"))
    assert re.fullmatch(f"Price +{shown}", text("a.pdf", pdf(f"{page} 0.5 w {line} l S")))


@pytest.mark.parametrize(
    "old",
    ["<del>1<b>2</b>0</del>", '<span style="text-decoration: line-through">120</span>', '<i class="x old">120</i>'],
)
def test_a_page_strikes_text_by_tag_style_or_class(old):
    page = f"<style>i.old {{ text-decoration: line-through }}</style><p>Price: {old}95 EUR"
    assert text("a.html", page.encode()) == "Price: 95 EUR"


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows or [("prompt", "expected"), ("How many?", 12)]:
        book.active.append(row)
    return book


def rezipped(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(*change(name, old.read(name)))
    return file.getvalue()


def test_struck_cells_are_not_shown_and_are_no_answers():
    book = workbook(("prompt", "expected"), (CellRichText(TextBlock(InlineFont(strike=True), "30"), "60 days"), 12))
    book.active["B2"].font = Font(strike=True)
    assert text("a.xlsx", saved(book)).endswith("60 days | [struck out]")
    with pytest.raises(FamilyError, match=r"cell A2.*struck-out"):
        read_family("a.xlsx")


@pytest.mark.parametrize(
    "change",
    [
        lambda name, xml: (name, xml.replace(b'<c r="B2"', b'<c s="" r="B2"')),
        lambda name, xml: (name.replace("/", "\\"), xml),
        lambda name, xml: (name.removeprefix("xl/"), xml.replace(b"xl/", b"")),
    ],
    ids=["empty style", "backslashes", "parts at the root"],
)
def test_workbooks_from_other_programs_are_read(change):
    Path("a.xlsx").write_bytes(rezipped(saved(workbook()), change))
    assert read_family("a.xlsx").cases[0].key["expected"] == 12


def test_a_word_document_in_strict_open_xml_is_read():
    def strict(name, xml):
        old = rb"schemas.openxmlformats.org/(wordprocessingml|officeDocument|drawingml)/2006/"
        return name, re.sub(old, rb"purl.oclc.org/ooxml/\1/", xml)

    (document := docx.Document()).add_paragraph("Pay in 60 days")
    assert text("a.docx", rezipped(saved(document), strict)) == "Pay in 60 days"


@pytest.mark.parametrize(
    ("state", "shown"),
    [("", "☒"), *((f'w:val="{on}"', "☒") for on in ("1", "true", "on")), ('w:val="0"', "☐"), ('w:val="false"', "☐")],
)
def test_a_word_forms_check_box_shows_its_state(state, shown):
    document = docx.Document()
    box = f"<w:ffData><w:checkBox><w:default w:val='0'/><w:checked {state}/></w:checkBox></w:ffData>"
    run = f"<w:r {docx.oxml.ns.nsdecls('w')}><w:fldChar w:fldCharType='begin'>{box}</w:fldChar></w:r>"
    document.add_paragraph("Paid: ").add_run().element.addnext(docx.oxml.parse_xml(run))
    assert f"Paid: {shown}" in text("form.docx", saved(document))


def test_attachments_may_be_in_a_folder_of_their_own():
    Path("mail").mkdir()
    Path("mail/a.txt").write_text("Total 12")
    Path("t.csv").write_text("prompt,attachment,expected\nTotal?,a.txt,12\n")
    assert (
        "Total 12"
        in read_family("t.csv", reading=ReadOptions(table={"attachments": "mail"})).cases[0].material["prompt"]
    )


@pytest.mark.parametrize("mode", ["RGB", "1"])
def test_a_scan_is_stored_in_at_most_three_times_its_size(mode):
    dice = np.random.default_rng(1)
    ink = np.kron(dice.random((220, 170)) < 0.05, np.ones((10, 10)))
    grain = dice.normal(0, 4, ink.shape)
    page = PIL.Image.fromarray((240 - 220 * ink + grain).clip(0, 255).astype("uint8"))
    page.convert(mode, dither=PIL.Image.Dither.NONE).save(file := io.BytesIO(), "PDF", resolution=200)
    ((image,), _) = read("a.pdf", file.getvalue())
    assert len(image.load()) < 3 * file.tell()


def swollen(data, member, mebibytes):
    return rezipped(data, lambda name, xml: (name, xml + b" " * (mebibytes << 20) * name.endswith(member)))


def with_stray_cell():
    (book := workbook()).active["XFD1800"] = "x"
    return saved(book)


def huge_picture():
    PIL.Image.new("1", (9000, 9000)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@long
@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.xlsx", lambda: swollen(saved(workbook()), "sheet1.xml", 257), "256 MiB unpacked"),
        ("a.xlsx", with_stray_cell, "5,000,000 cells.*XFD1800"),
        ("a.docx", lambda: swollen(saved(docx.Document()), "document.xml", 25), "24 MiB"),
        ("a.pdf", lambda: pdf(*[""] * 501), "500 pages"),
        ("a.pdf", lambda: b"%PDF-1.4 <<>>stream\n" + zlib.compress(bytes(257 << 20), 1), "256 MiB unpacked"),
        ("a.png", huge_picture, "80,000,000 pixels"),
        ("a.eml", lambda: b"To: a\nContent-Type: message/rfc822\n\n" * 2000, "nested"),
    ],
)
def test_an_attachment_past_a_limit_is_refused(name, content, limit):
    with pytest.raises(FamilyError, match=limit):
        read(name, content())


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", lambda: "prompt,expected\n" + "a,b\n" * 200_001, "200,000 rows"),
        ("a.csv", lambda: "prompt,expected\n" + "," * 5_000_001, "5,000,000 cells"),
        ("a.jsonl", lambda: "{}\n" * 200_001, "200,000 rows"),
        ("a.jsonl", lambda: '{"prompt": ' + "[" * 5000, "nested"),
    ],
)
def test_a_table_past_a_limit_is_refused(name, content, limit):
    Path(name).write_text(content())
    with pytest.raises(FamilyError, match=limit):
        read_family(name)


def test_a_file_past_the_limit_is_refused_unread():
    with Path("a.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(FamilyError, match="100 MiB"):
        read_family("a.csv")


@pytest.mark.parametrize(
    "toml", ["a = " + "[" * 5000, "a = " + "[" * 150 + "]" * 150, "a." * 50_000 + "a = 1"], ids=len
)
def test_deeply_nested_settings_are_refused(toml):
    Path("family.toml").write_text(toml)
    with pytest.raises(FamilyError, match="nested"):
        read_toml(Path("family.toml"))
