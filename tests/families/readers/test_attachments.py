import io
import json
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import PIL.Image
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from families import FamilyError, ReadOptions, read_family, text_of
from families.prompts import MAX_IMAGE_SIDE, Image
from families.readers.attachments import read_attachment
from families.remedies import Option

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

TEXT_PAGE = "BT /F 12 Tf 20 100 Td (Total 1190) Tj ET"
SCAN = "q 200 0 0 200 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 40> EI Q "


def read(name, data=None):
    if data is not None:
        Path(name).write_bytes(data)
    remarks = []
    return read_attachment(Path(name), remarks), " ".join(remarks)


def pdf(*pages, field=""):
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{f'/AcroForm<</Fields[3 0 R]/DR{font}>>' if field else ''}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{4 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        f"<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V({field})/F 4/Rect[20 20 180 40]/DA(/F 12 Tf)>>",
    ]
    for content in pages:
        page = f"/MediaBox[0 0 200 200]/Resources{font}/Contents {len(objects) + 2} 0 R{'/Annots[3 0 R]' * bool(field)}"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", f"<</Length {len(content)}>>stream\n{content}\nendstream"]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def picture(size=(4, 2), form="PNG", mode="RGB", colour="red", **options):
    file = io.BytesIO()
    PIL.Image.new(mode, size, colour).save(file, form, **options)
    return file.getvalue()


def opened(image):
    return PIL.Image.open(io.BytesIO(image.load()))


def test_a_page_without_a_text_layer_is_shown_as_an_image_in_its_place():
    (first, scan, stamped, blank), remarks = read("a.pdf", pdf(TEXT_PAGE, SCAN, SCAN + TEXT_PAGE, ""))
    assert (first, blank) == ("[Page 1]\nTotal 1190", "[Page 4]\n[Blank page]")
    assert opened(scan).getpixel((9, 9)) == opened(stamped).getpixel((9, 9)) == (64, 64, 64)
    assert "shown as images" in remarks


def test_what_was_typed_into_a_form_is_read():
    assert "Acme Ltd" in read("a.pdf", pdf(TEXT_PAGE, field="Acme Ltd"))[0][0]


def test_a_word_document_is_read_in_order_with_its_margins_numbers_and_changes():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Acme"
    document.sections[0].footer.paragraphs[0].text = "IBAN 123"
    document.add_paragraph("Scope", "List Number")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Ink", "12.50"), strict=True):
        cell.text = text
    last = document.add_paragraph("Pay in ", "List Number")._p
    last.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>30</w:delText></w:r></w:del>"))
    last.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>60</w:t></w:r></w:ins>"))
    document.add_picture(io.BytesIO(picture()))
    document.save("a.docx")
    parts, remarks = read("a.docx")
    assert parts == ["Acme", "1. Scope\nInk | 12.50\n2. Pay in 60", "IBAN 123"]
    assert "pictures are not shown" in remarks
    assert "tracked changes accepted" in remarks


def test_a_workbook_keeps_its_codes_and_names_a_hidden_sheet():
    book = openpyxl.Workbook()
    book.active.append(["Ink", None, 317, 0.19])
    book.active["C1"].number_format, book.active["D1"].number_format = "00000", "0%"
    book.create_sheet("Old").append(["x"])
    book["Old"].sheet_state = "hidden"
    book.save("a.xlsx")
    assert read("a.xlsx") == (["[Sheet: Sheet]\nInk |  | 00317 | 19 %"], "a.xlsx: the hidden sheet 'Old' is not shown.")
    book.active["B1"] = "=C1*2"
    book.save("a.xlsx")
    with pytest.raises(FamilyError, match="cell B1 of 'Sheet': its formula has no stored value"):
        read("a.xlsx")


def test_a_mail_has_its_headers_its_body_and_its_own_attachments():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Peña <a@example.com>", "Factura nº 7"
    html = "<style>p {}</style><p>Pagar&nbsp;año</p><table><tr><td>Ink<td>12</table>"
    mail.set_content(html, subtype="html", charset="cp1252")
    mail.add_attachment(pdf(TEXT_PAGE), "application", "octet-stream", filename="f.pdf")
    mail.add_attachment(b"PK", "application", "zip", filename="more.zip")
    parts, remarks = read("a.eml", bytes(mail))
    assert parts == [
        "From: Peña <a@example.com>\nSubject: Factura nº 7",
        "Pagar año\n\n| Ink | 12 |\n| --- | --- |",
        "[Attachment: f.pdf]",
        "Total 1190",
        "[Attachment: more.zip, which cannot be shown]",
    ]
    assert "a.eml > more.zip" in remarks


@pytest.mark.parametrize(("plain", "read_as"), [("Pay 12 by *May*", "Pay 12 by *May*"), ("See HTML", "Pay 12 by May")])
def test_the_plain_body_of_a_mail_is_read_unless_it_is_a_stub(plain, read_as):
    mail = EmailMessage()
    mail["Subject"] = "s"
    mail.set_content(plain)
    mail.add_alternative("<p>Pay 12 by <b>May</b></p>", subtype="html")
    assert read("a.eml", bytes(mail))[0] == ["Subject: s", read_as]


def test_an_image_is_upright_opaque_and_within_the_limit():
    assert read("a.png", picture())[0][0].load() == picture()
    exif = PIL.Image.Exif()
    exif[274] = 6
    (photo,), remarks = read("a.jpg", picture((MAX_IMAGE_SIDE * 2, 8), "JPEG", exif=exif))
    assert (photo.media_type, opened(photo).size, dict(opened(photo).getexif())) == (
        "image/jpeg",
        (4, MAX_IMAGE_SIDE),
        {},
    )
    assert "scaled down" in remarks
    (clear,), _ = read("a.webp", picture(form="WEBP", mode="RGBA", colour=(0, 0, 0, 0)))
    assert (clear.media_type, opened(clear).getpixel((0, 0))) == ("image/png", (255, 255, 255))
    fax = picture(form="TIFF", save_all=True, append_images=[PIL.Image.new("1", (3, 3))])
    assert [opened(page).size for page in read("a.tif", fax)[0]] == [(4, 2), (3, 3)]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b" \n", "is empty"),
        ("a.pdf", pdf(""), "is empty"),
        ("a.pdf", b"%PDF-1.4 cut short", "damaged"),
        ("a.docx", b"text", "damaged"),
        ("a.png", picture()[:40], "damaged"),
        ("a.msg", b"x", "not an Outlook message"),
        ("a.pptx", b"x", "damaged"),
        ("a.heic", b"x", "damaged"),
        ("a.ppt", b"x", "Save it as .pptx"),
        ("a.bin", bytes(range(256)), "not a file that can be attached"),
    ],
)
def test_a_file_that_cannot_be_shown_is_refused_by_name(name, data, message):
    with pytest.raises(FamilyError, match=f"{name}.*{message}"):
        read(name, data)


def family_of(*cases):
    Path("f.jsonl").write_text("".join(json.dumps({"expected": "x"} | case) + "\n" for case in cases))
    return read_family("f.jsonl")


def test_the_encoding_option_reaches_attachments_and_spares_the_files_that_are_utf_8():
    Path("old.txt").write_bytes("Łódź".encode("cp1250"))
    Path("t.csv").write_text("prompt,attachment,expected\nWhich city?,old.txt,Łódź\n")
    with pytest.raises(FamilyError, match=r"old\.txt, line 1: the text is not UTF-8.* name its encoding") as refusal:
        read_family("t.csv")
    assert refusal.value.remedies == (Option("encoding", "windows-1252"),)
    (case,) = read_family("t.csv", reading=ReadOptions(table={"encoding": "windows-1250"})).cases
    assert ("\nŁódź\n" in case.material["prompt"], case.key["expected"]) == (True, "Łódź")


def test_files_come_before_the_prompt_or_where_it_puts_them():
    Path("spam.txt").write_bytes("Señor\r\nPeña".encode("utf-16"))
    Path("a.png").write_bytes(picture())
    family = family_of(
        {"prompt": "Is it wanted?", "attachments": ["spam.txt"]},
        {"prompt": "Read spam.txt", "attachments": "spam.txt"},
        {"prompt": [{"file": "a.png"}, "one", {"file": "a.png"}, "two"]},
    )
    assert [text_of(case.material["prompt"], "IMAGE").split("\n\n") for case in family.cases] == [
        ["[Document 1]", "Señor\nPeña", "[End of Document 1]", "Is it wanted?"],
        ["[spam.txt]", "Señor\nPeña", "[End of spam.txt]", "Read spam.txt"],
        ["IMAGE", "one", "IMAGE", "two"],
    ]
    assert family.terms.needs == ("vision",)
    assert list(family.cases[2].images) == [Image.of(picture(), "image/png").hash]
    with pytest.raises(FamilyError, match="line 1: there is no file 'gone' to attach"):
        family_of({"prompt": "q", "attachments": ["gone"]})


def test_a_table_of_documents_runs_on_instructions_alone(bench, endpoint):
    bench.write("in/Docs/Note.txt", "Urgent")
    Path("in/Docs/a.pdf").write_bytes(pdf(TEXT_PAGE))
    bench.write("in/t.csv", "File,expected.total\ndocs\\A.PDF; Docs\\Note.txt,1190\n")
    endpoint.script = lambda request: '{"total": 1190}'
    table = ("--family", "in/t.csv", "--column", "attachment=File", "--instructions", "Give the total.")
    bench.run("edition", "freeze", "e", *table, status=0)
    Path("in/Docs/a.pdf").unlink()
    assert bench.json("run", "m", "--base-url", endpoint.url, "--edition", "e")["results"][0]["score"] == 100
    assert endpoint.prompts[-1].split("\n\n")[1::3] == ["Total 1190", "Urgent"]


@pytest.mark.parametrize("source", ["t.csv", "t.jsonl", "declared"])
def test_the_pages_of_a_pdf_are_shown_as_images_on_request(source):
    Path("a.pdf").write_bytes(pdf(TEXT_PAGE, TEXT_PAGE))
    Path("t.csv").write_text("prompt,attachment,expected\nTotal?,a.pdf,1190\n")
    Path("t.jsonl").write_text(json.dumps({"prompt": "Total?", "attachments": "a.pdf", "expected": 1190}))
    Path("declared").mkdir()
    Path("declared/family.toml").write_text('table = "../t.csv"\npdf_pages = "images"')
    family = read_family(source, reading=ReadOptions(table={} if source == "declared" else {"pdf_pages": "images"}))
    assert text_of(family.cases[0].material["prompt"], "IMAGE").split() == ["IMAGE", "IMAGE", "Total?"]
    assert family.terms.needs == ("vision",)
