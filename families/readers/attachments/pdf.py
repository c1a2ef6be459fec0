"""A PDF page by page: its text where it has some, and otherwise its picture."""

import re
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from families.family import FamilyError
from families.prompts import MAX_IMAGE_SIDE, Image, Part
from families.readers.attachments.pictures import encoded
from families.readers.text import unix_lines

_DOTS_PER_POINT = 150 / 72
_STAMP_CHARS = 200
"""A scanner's stamp or a page number can be all the text that a scanned page has."""
_OUTLINED_LETTERS = 200
_UNREADABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read_pdf(data: bytes, name: str, remarks: list[str]) -> list[Part]:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
                raise FamilyError(f"{name} is an XFA form, whose pages are not in the file. Print it to a new PDF.")
            document.init_forms()
            pages = [_page(document, index, name, remarks) for index in range(len(document))]
            if document.count_attachments():
                remarks.append(f"{name}: the files embedded in it are not shown.")
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise FamilyError(f"{name} needs a password. Save a copy without one.") from None
        raise FamilyError(f"{name} is damaged or is not a PDF. Save it again.") from None
    if any(isinstance(page, Image) for page in pages):
        remarks.append(f"{name}: pages without a text layer are shown as images, so the model needs vision.")
    return [
        f"[Page {number}]\n{page}" if isinstance(page, str) and len(pages) > 1 else page
        for number, page in enumerate(pages, 1)
    ]


def _page(document: pdfium.PdfDocument, index: int, name: str, remarks: list[str]) -> Part:
    with closing(document[index]) as page:
        # What was typed into a form is not part of the page's text until it is flattened and loaded again.
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    with closing(document[index]) as page:
        # PDFium has two marks of its own for a hyphen at the end of a line.
        text = re.sub("[\x02\ufffe]", "-", unix_lines(page.get_textpage().get_text_bounded())).strip()
        kinds = [each.type for each in page.get_objects()]
        has_pictures = raw.FPDF_PAGEOBJ_IMAGE in kinds
        is_drawn = kinds.count(raw.FPDF_PAGEOBJ_PATH) > _OUTLINED_LETTERS or (has_pictures and _is_covered(page))
        if not kinds:
            return "[Blank page]" if len(document) > 1 else ""
        if not text or len(_UNREADABLE.findall(text)) * 5 > len(text) or (is_drawn and len(text) < _STAMP_CHARS):
            scale = min(_DOTS_PER_POINT, (MAX_IMAGE_SIDE - 1) / max(page.get_size()))
            return encoded(page.render(scale=scale).to_pil().convert("RGB"))
    if has_pictures and (remark := f"{name}: pictures on pages that have text are not shown.") not in remarks:
        remarks.append(remark)
    return text


def _is_covered(page: pdfium.PdfPage) -> bool:
    """By pictures larger than a logo."""
    width, height = page.get_size()
    area, scales = 0.0, {0: 1.0}
    # A picture may lie inside groups, each with a scale of its own.
    for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM]):
        matrix = each.get_matrix()
        scales[each.level + 1] = scales[each.level] * abs(matrix.a * matrix.d - matrix.b * matrix.c)
        area += scales[each.level + 1] if each.type == raw.FPDF_PAGEOBJ_IMAGE else 0
    return bool(area > width * height / 5)
