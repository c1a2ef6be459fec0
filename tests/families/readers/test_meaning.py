"""Nothing may change a number, or move it under another heading."""

import base64
import io
import re
import zipfile
from datetime import date
from email.message import EmailMessage
from pathlib import Path

import compressed_rtf
import docx
import PIL.Image
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from families import FamilyError
from families.readers.attachments.garbled import is_garbled
from families.readers.html import Page
from tests.families.readers.test_attachments import family_of, opened, pdf, picture, read
from tests.families.readers.test_documents import placed, saved, text
from tests.support import outlook
from tests.support.optional import ROOT

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

SAMPLES = ROOT / "tests/data/documents"
BOTH_WAYS = [
    "السلام عليكم، لا يوجد رصيد الآن (انظر البند 3) والإجمالي 1,250.50 درهم",
    "دفع ١٢٣٤ إلى Alfa Trading (UK) بنسبة 15% في 30/04/2026.",
    'הסכום (כולל מע"מ 17%) הוא ₪1,250.50 ב-30/04/2026 והיתרה -5.',
    "Customer: שלום עולם paid 120 EUR",
    "פריט חובה זכות",
]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("fraction.docx", ["pays 1/3 of"]),
        ("superscript.docx", ["EUR 250^1\n^1 Before tax."]),
        ("late-row.docx", ["| Debit | Credit | Balance |", "| | 25 | 85 |"]),
        ("form.docx", ["☐ Full time ☒ Part time\nSite: Derby"]),
        ("deck.pptx", ["Budget\nTravel 4,200"]),
        ("mail.msg", ["Subject: Order 612\nPlease send 8 crates."]),
        ("drawn-boxes.pdf", ["Insured? ☐ Yes ☒ No"]),
        ("arabic-mixed.pdf", ["تم تحويل المبلغ من شركة Alfa إلى شركة Beta يوم الخميس", "المبلغ 450 درهم والضريبة 22"]),
        ("hebrew-latin.pdf", ["המשלוח יצא מחברת Alfa והגיע לחברת Beta אתמול"]),
        ("both-ways-chromium.pdf", BOTH_WAYS),
        ("both-ways-libreoffice.pdf", BOTH_WAYS),
        (
            "marks-chromium.pdf",
            [
                "EUR 250^1 for 10^-3 m^2 of H_2O on the 1st, and 2 1/3 cups.\n^(1)30 days",
                "pays 2 1/3 of",
                "Insured? ☐ Yes ☒ No ☐ A ☒ B",
                "\n Covered\n Fire\n",
                "Sub 40\nTotal 50",
            ],
        ),
    ],
)
def test_a_sample_says_what_its_page_shows(name, lines):
    shown = re.sub(" +", " ", text(name))
    assert [line for line in lines if line not in shown] == []
    assert "garbled" not in read(SAMPLES / name)[1]


HEAD = "<tr><th>A<th>B<th>C"
GRID = "| A | B | C |\n| --- | --- | --- |\n"


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("250<sup><a href=#n>1</a></sup> and 10<sup>-</sup><sup>3</sup>", "250^1 and 10^-3"),
        ("<style>.up{vertical-align:super}</style>250<span class=up>1</span>", "250^1"),
        ("250<span style='position:relative;top:-0.5em;font-size:75%'>1</span>", "250^1"),
        ("25<span style='position:relative;top:-1px'>0</span>", "250"),
        ("2<sup>1</sup>&frasl;<sub>3</sub> of CO<sub>2</sub>", "2 1/3 of CO_2"),
        ("<math><mfrac><mrow><mn>1</mn><mo>+</mo><mi>r</mi></mrow><mn>12</mn></mfrac></math>", "(1+r)/12"),
        ("<p>1<b>2</b>5\nEUR<p>- 5<p>1. May", "125 EUR\n\n- 5\n\n1. May"),
        ("<style>.sale .p{text-decoration:line-through}</style><p class=sale><i class=p>9</i>7 <p class=p>5", "7\n\n5"),
        ("<div style='display:flex'><span>12</span><span>50</span></div>", "12 50"),
        ("<form>Site <select><option>Leeds<option selected>Derby</select><input value=7></form>", "Site Derby 7"),
        ("<input type=radio>Yes<input type=radio checked>No", "☐ Yes ☒ No"),
        ("<ul><li>Excluded</li><ul><li>Flood</li></ul><li>Theft</li></ul>", "- Excluded\n  - Flood\n- Theft"),
        ("<ol type=a start=2><li>x<li value=5>y</ol>", "- (b) x\n- (e) y"),
        ("<html><body>7</body></html><p>Footer<p hidden>8", "7\n\nFooter"),
        (f"<table>{HEAD}<tr><td rowspan=2>1<td>2<td>3<tr><td>4<td>5</table>", GRID + "| 1 | 2 | 3 |\n|  | 4 | 5 |"),
        (f"<table border=0>{HEAD}<tr><td colspan=2>Sum<td><a href=x>9</a></table>", GRID + "| Sum |  | 9 |"),
        (f"<table>{HEAD}<tr><td><p>&nbsp;<td><p>1<p>200<td>a|b</table>", GRID + "|  | 1; 200 | a\\|b |"),
        (f"<table>{HEAD}<tr><td style='text-decoration:line-through'>1<td>2</table>", GRID + "|  | 2 |  |"),
        (f"<table>{HEAD}<tr><td>1<td><table><tr><td>x<td>2</table><td>3</table>", GRID + "| 1 | [x; 2] | 3 |"),
        (f"<table>{HEAD}<tr><td>1<td><table><caption>May</caption><td>2</table></table>", GRID + "| 1 | May 2 |  |"),
        (f"<table><tr><td><td>Hi<table>{HEAD}<tr><td><td>2</table></table>", f"Hi\n\n{GRID}|  | 2 |  |"),
        (f"<table>{HEAD}<tr><td><div>1<td><ul>2<tr><td><td>4</table>", GRID + "| 1 | 2 |  |\n|  | 4 |  |"),
        ("<table><td>A<td>B<td>C<tr><td><td>2</table>", GRID + "|  | 2 |  |"),
        (f"<table><caption>May</caption><tfoot><tr><td>9</tfoot>{HEAD}</table>", f"May\n\n{GRID}| 9 |  |  |"),
    ],
)
def test_a_page_keeps_its_numbers_and_their_places(html, shown):
    assert Page(html).text == shown


def test_a_page_that_is_too_deep_is_refused_and_not_cut_short():
    assert Page("<div>" * 300 + "7").text == "7"
    for depth in (1500, 5000):
        with pytest.raises(FamilyError, match="nested"):
            read("a.html", b"<div>x" * depth + b"7")


def run(words, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{words}</w:t></w:r>"


def math(tag, **parts):
    members = "".join(f"<m:{name}><m:r><m:t>{words}</m:t></m:r></m:{name}>" for name, words in parts.items())
    return f"<m:oMath><m:{tag}>{members}</m:{tag}></m:oMath>"


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (run("2") + math("f", num="1", den="3"), "2 1/3"),
        (math("f", num="a+1", den="12"), "(a+1)/12"),
        (math("sSup", e="10", sup="6"), "10^6"),
        (run("3") + math("rad", e="25"), "3√25"),
        (run("x") + run("1", '<w:vertAlign w:val="subscript"/>') + run("0"), "x_(1)0"),
        (run("250") + run("1", '<w:position w:val="8"/>'), "250^1"),
        (run("250") + run("1", '<w:rStyle w:val="Mark"/>'), "250^1"),
        (run("250") + run("9", "<w:vanish/>"), "250"),
        ('<w:r><w:sym w:font="Symbol" w:char="F02D"/></w:r>' + run("5"), "-5"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + run("No"), "☒No"),
        (r"<w:r><w:instrText>EQ \f(1,3)</w:instrText></w:r>", "1/3"),
    ],
)
def test_a_word_paragraph_keeps_its_numbers(content, shown):
    document = docx.Document()
    document.styles.add_style("Mark", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{content}</w:p>"))
    assert text("a.docx", saved(document)) == shown


def test_a_word_document_keeps_its_inner_lists_and_tables_inside():
    document = docx.Document()
    for words, style in [("Excluded", "List Bullet"), ("Flood", "List Bullet 2"), ("Theft", "List Bullet")]:
        document.add_paragraph(words, style)
    first, middle, last = document.add_table(1, 3).rows[0].cells
    first.text, last.text = "1\n200", "9"
    for cell, words in zip(middle.add_table(1, 2).rows[0].cells, "x2", strict=True):
        cell.text = words
    assert text("a.docx", saved(document)) == "- Excluded\n  - Flood\n- Theft\n1; 200 | [x; 2] | 9"


def test_a_slide_keeps_each_text_under_its_heading():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[4])
    for shape, words in zip(slide.placeholders, ["Cover", "In", "Fire\nTheft", "Out", "Water\nFlood"], strict=True):
        shape.text = words
    slide.placeholders[4].text_frame.paragraphs[1].level = 1
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    table = slide.shapes.add_table(2, 3, 0, 2000, 9000, 1000).table
    for place, words in enumerate(["Order", "In", "Out", "", "6", "4"]):
        table.cell(*divmod(place, 3)).text = words
    table.cell(0, 0).merge(table.cell(1, 0))
    paragraph = slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9000, 1000).text_frame.paragraphs[0]
    for words, look in [("9", {"strike": "sngStrike"}), ("250", {}), ("1", {"baseline": "30000"})]:
        paragraph.add_run().text = words
        paragraph.runs[-1].font._element.attrib.update(look)
    (data := CategoryChartData()).categories = ["May", "June"]
    data.add_series("Sales", (3, 4.5))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 4000, 9000, 1000, data)
    slide.notes_slide.notes_text_frame.text = "Net"
    hidden = deck.slides.add_slide(deck.slide_layouts[0])
    hidden.shapes.title.text = "Old"
    hidden.element.set("show", "0")
    assert read("a.pptx", saved(deck))[0] == [
        "[Slide 1]\nCover\nIn\nFire\nTheft\nOut\n- Water\n  - Flood",
        "[Slide 2]\n250^1\n| Order | In | Out |\n|  | 6 | 4 |\n[Chart]\nSales (May: 3; June: 4.5)\n"
        "[Speaker notes]\nNet",
    ]


def test_a_charts_dates_and_percentages_are_not_shown_as_they_are_stored():
    deck = pptx.Presentation()
    (data := CategoryChartData(number_format="0%")).categories = [date(2026, 4, 30)]
    data.add_series("Late", [0.07])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9000, 1000, data)
    assert text("a.pptx", saved(deck)).endswith("Late (2026-04-30: 7%)")


def test_a_slides_equation_is_read():
    deck = pptx.Presentation()
    shape = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9000, 1000)
    shape.text = "Share 2"
    shape.text_frame.paragraphs[0]._p.append(parse_xml(f"<m {nsdecls('m')}>{math('f', num='1', den='3')}</m>"))
    shape.element.addprevious(choices := parse_xml("<AlternateContent><Choice/><Fallback/></AlternateContent>"))
    choices[0].append(shape.element)
    assert text("a.pptx", saved(deck)).endswith("Share 2 1/3")


@pytest.mark.parametrize(
    ("mark", "shown"),
    [
        ("/F 5 Tf 3 Ts", "250^1"),
        ("/F 6 Tf 4.5 Ts", "250^1"),
        ("3 Ts", "250^1"),
        ("/F 5 Tf -1 Ts", "250_1"),
        ("", "2501"),
    ],
)
def test_a_pdfs_raised_or_lowered_digit_stays_apart(mark, shown):
    page = f"BT /F 8 Tf 20 100 Td (Fee 250) Tj {mark} (1) Tj /F 8 Tf 0 Ts ( net) Tj ET"
    assert text("a.pdf", pdf(page)) == f"Fee {shown} net"


SIDES = "100 100 m 108 100 l S 108 100 m 108 108 l S 108 108 m 100 108 l S 100 108 m 100 100 l S"
SQUARE = "100 100 8 8 re S"


@pytest.mark.parametrize(
    ("drawing", "sign"),
    [
        (SQUARE, "☐"),
        (SIDES, "☐"),
        (f"0.9 g 100 100 8 8 re f 0 g {SQUARE}", "☐"),
        (f"{SQUARE} 101 104 m 103 101 l 110 111 l S", "☒"),
        (f"{SIDES} 100 100 m 108 108 l 100 108 m 108 100 l S", "☒"),
        (f"{SQUARE} 102 102 4 4 re f", "☒"),
        (f"{SQUARE} {placed((101.5, 101, 'X'))}", "☒"),
        ("101 104 m 103 101 l 108 108 l S", "✓"),
        ("100 100 m 108 108 l S 100 108 m 108 100 l S", "✗"),
        (f"{SQUARE} {placed((102, 101, '7'))}", "7"),
        ("104 103 3 3 re f", ""),
        ("100 106 m 104 101 l 108 106 l S", ""),
    ],
)
@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 200 0"])
def test_a_drawn_box_shows_whether_it_is_marked(drawing, sign, turn):
    page = f"{turn} cm 0.6 w {placed((20, 101, 'Insured?'), (112, 101, 'No'))} {drawing}"
    assert text("a.pdf", pdf(page)).split() == f"Insured? {sign} No".split()


@pytest.mark.parametrize(("state", "sign"), [("Yes", "☒"), ("Off", "☐")])
def test_a_pdf_forms_check_box_shows_its_state(state, sign):
    form = pdf(placed((35, 22, "Paid")), field="x").replace(b"/Tx", b"/Btn").replace(b"180 40", b"30 30")
    assert text("a.pdf", form.replace(b"/V(x)", f"/V/{state}/AS/{state}".encode())) == f"{sign} Paid"


SENTENCE = "Please pay the total amount due within thirty days of the invoice date"


def test_a_garbled_text_layer_is_named():
    shifted = "".join(chr(ord(char) - 29) if char.islower() else char for char in SENTENCE).replace("\\", "/")
    for name, words in {"a.pdf": shifted, "b.pdf": SENTENCE, "c.pdf": shifted}.items():
        Path(name).write_bytes(pdf(placed((5, 100, words))))
    family = family_of({"prompt": "Total?", "attachments": ["a.pdf", "b.pdf", "c.pdf"]})
    assert "a.pdf, c.pdf: its text layer looks garbled" in " ".join(family.remarks)


@pytest.mark.parametrize(
    ("layer", "is_wrong"),
    [
        ("Счет на оплату товара номер пятнадцать от поставщика".encode("cp1251").decode("latin-1"), True),
        ("Größe für Müller".encode().decode("latin-1"), True),
        ("Total \ue001\ue002.\ue003\ue003 EUR", True),
        ("!\"#$% &'()* +,-#$ !&*;< =>?@! \"#$'* &&#!; <=$%!", True),
        ("\uf095 0113 496 0000", False),
        ("Proszę zapłacić całą kwotę w ciągu trzydziestu dni od daty wystawienia faktury", False),
        ("Vui lòng thanh toán toàn bộ số tiền trong vòng ba mươi ngày kể từ ngày lập hóa đơn", False),
        ("Item Qty XKCD-4471 2 $4.50 BQZW-9910 1 $7.25 ________ Total $16.25 GB29NWBK60161331926819", False),
    ],
)
def test_a_layer_is_garbled_by_its_letters_and_not_by_its_language(layer, is_wrong):
    assert is_garbled(layer, 0) is is_wrong


def sideways():
    (exif := PIL.Image.Exif())[274] = 6
    return exif


@pytest.mark.parametrize(
    ("form", "options", "size"),
    [
        *((form, {"dpi": (200, 100)}, (40, 60)) for form in ("TIFF", "PNG", "JPEG", "BMP")),
        ("PNG", {"dpi": (100, 200)}, (80, 30)),
        ("PNG", {"dpi": (300, 300)}, (40, 30)),
        ("JPEG", {"dpi": (200, 100), "exif": sideways()}, (60, 40)),
        ("TIFF", {"dpi": (200, 100), "tiffinfo": {274: 6}}, (60, 40)),
    ],
)
def test_an_image_of_unequal_resolution_gets_its_true_shape(form, options, size):
    ((image,), _) = read(f"a.{form.lower()}", picture((40, 30), form, **options))
    assert opened(image).size == size


def test_each_page_of_a_fax_has_its_own_resolution():
    (second := PIL.Image.new("1", (40, 30))).encoderinfo = {"dpi": (200, 200)}
    fax = picture((40, 30), "TIFF", dpi=(200, 100), save_all=True, append_images=[second])
    assert [opened(page).size for page in read("a.tif", fax)[0]] == [(40, 60), (40, 30)]


@pytest.mark.parametrize(
    "holder", ["<F>{}</F>", "<F>\n  {}\n</F>", "<F><![CDATA[{}]]></F>", '<F src="data:image/png;base64,{}"/>']
)
@pytest.mark.parametrize("line_end", ["", "\r\n", "&#13;\n"])
def test_base64_is_left_out_of_xml(holder, line_end):
    encoded = base64.encodebytes(bytes(range(256)) * 2).decode().strip().replace("\n", line_end)
    kept = f"<N>{'Größe and more words ' * 20}</N><Code>{'1234567890' * 30}</Code>"
    xml = f'<?xml version="1.0" encoding="ISO-8859-1"?><I>{kept}{holder}</I>'
    assert text("a.xml", xml.format(encoded).encode("latin-1")) == xml.format("[embedded data]")


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def in_eml(name, content):
    (mail := EmailMessage())["Subject"] = "s"
    mail.add_attachment(content, "application", "octet-stream", filename=name)
    return bytes(mail)


@pytest.mark.parametrize(
    ("holder", "pack"),
    [
        ("a.eml", in_eml),
        ("a.msg", lambda name, data: outlook.message({0x37: "s"}, outlook.storage({0x3707: name, 0x3701: data}, 8))),
        ("a.zip", lambda name, data: zipped({name: data, "__MACOSX/._x": b"\0"})),
    ],
)
@pytest.mark.parametrize("name", ["deck.pptx", "mail.msg", "photo.heic"])
def test_a_file_is_read_the_same_inside_a_mail_or_a_zip(holder, pack, name):
    def comparable(parts):
        return [part if isinstance(part, str) else part.hash for part in parts]

    alone = comparable(read(SAMPLES / name)[0])
    assert comparable(read(holder, pack(name, (SAMPLES / name).read_bytes()))[0])[-len(alone) :] == alone


def test_a_zip_inside_a_zip_is_only_named():
    assert text("a.zip", zipped({"b.zip": zipped({"c.txt": "7"})})) == "[File: b.zip, which cannot be shown]"


def test_a_mails_html_is_read_where_its_plain_copy_loses_the_columns():
    (mail := EmailMessage())["Subject"] = "s"
    mail.set_content("A\nB\nC\n2")
    mail.add_alternative(f"<table>{HEAD}<tr><td><td>2</table>", subtype="html")
    assert text("a.eml", bytes(mail)).endswith("|  | 2 |  |")


def test_outlooks_html_is_taken_from_its_rtf():
    rtf = (
        rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0\fcharset0 Arial;}}{\*\htmltag64 <p>}\htmlrtf {\b x\htmlrtf0 "
        rb"\'80 \u322?250\htmlrtf }\htmlrtf0{\*\htmltag84 <sup>}1{\*\htmltag92 </sup>}}"
    )
    assert text("a.msg", outlook.message({0x1000: "€ ł2501", 0x1009: compressed_rtf.compress(rtf)})) == "€ ł250^1"


@pytest.mark.parametrize(("code_page", "encoding", "words"), [(28591, "cp1252", "5 €"), (38598, "cp1255", "שלום")])
def test_an_older_outlook_message_is_read_in_its_code_page(code_page, encoding, words):
    assert text("a.msg", outlook.message({0x3FDE: code_page, 0x1000: (0x1E, words.encode(encoding))})) == words
