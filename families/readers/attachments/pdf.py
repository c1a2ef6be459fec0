"""A PDF page by page: its text where it has some, and otherwise its picture."""

import re
import zlib
from contextlib import closing, suppress
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from families.family import FamilyError
from families.prompts import MAX_IMAGE_SIDE, Part
from families.readers import limits
from families.readers.attachments.garbled import UNREADABLE, is_garbled
from families.readers.attachments.pdf_layout import laid_out
from families.readers.attachments.pdf_letters import crossed_by, letters_on, rules_on, strikes_on
from families.readers.attachments.pdf_marks import fields_on, with_marks
from families.readers.attachments.pictures import encoded, require_pixels

_DOTS_PER_POINT = 150 / 72
_STAMP_CHARS = 200
"""A scanner's stamp or a page number can be all the text that a scanned page has."""
_OUTLINED_LETTERS = 200
_STREAM = re.compile(rb">>\s*stream\r?\n")
_PIECE_BYTES = 16_384
_NO_LAYER = "pages without a text layer are shown as images, so the model needs vision."
_UNREADABLE_LAYER = "pages whose text layer is garbled are shown as images, so the model needs vision."
_GARBLED_LAYER = (
    "its text layer looks garbled, so the model may not get the text that the page shows. Check the case's prompt, "
    'and if it is wrong, set the option for PDF pages (pdf_pages) to "images".'
)


class _Page(NamedTuple):
    shown: Part
    remarks: tuple[str, ...] = ()


def read_pdf(data: bytes, name: str, remarks: list[str], *, as_images: bool) -> list[Part]:
    _require_small_streams(data, name)
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
                raise FamilyError(f"{name} is an XFA form, whose pages are not in the file. Print it to a new PDF.")
            limits.require(name, len(document), limits.PAGES, "pages")
            document.init_forms()
            share = len(data) / len(document)
            pages = [_page(document, index, name, share, as_image=as_images) for index in range(len(document))]
            if document.count_attachments():
                remarks.append(f"{name}: the files embedded in it are not shown.")
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise FamilyError(f"{name} needs a password. Save a copy without one.") from None
        raise FamilyError(f"{name} is damaged or is not a PDF. Save it again.") from None
    remarks += [f"{name}: {remark}" for remark in dict.fromkeys(remark for page in pages for remark in page.remarks)]
    return [
        f"[Page {number}]\n{page.shown}" if isinstance(page.shown, str) and len(pages) > 1 else page.shown
        for number, page in enumerate(pages, 1)
    ]


def _require_small_streams(data: bytes, name: str) -> None:
    """PDFium would unpack one of any size."""
    for stream in _STREAM.finditer(data):
        unpacker, size = zlib.decompressobj(), 0
        with suppress(zlib.error):
            for start in range(stream.end(), len(data), _PIECE_BYTES):
                size += len(unpacker.decompress(data[start : start + _PIECE_BYTES]))
                limits.require_bytes(name, size, limits.UNPACKED_BYTES, "unpacked in one part")
                if unpacker.eof:
                    break


def _page(document: pdfium.PdfDocument, index: int, name: str, source_bytes: float, *, as_image: bool) -> _Page:
    with closing(document[index]) as page:
        strikes, rules, fields = strikes_on(page), rules_on(page), fields_on(document, page)
        # What was typed into a form is not part of the page's text until it is flattened and loaded again.
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    with closing(document[index]) as page:
        kinds = [drawn.type for drawn in page.get_objects()]
        has_pictures = raw.FPDF_PAGEOBJ_IMAGE in kinds
        if not kinds:
            return _Page("[Blank page]" if len(document) > 1 else "")
        letters, unmapped = ([], 0) if as_image else letters_on(page)
        stored = "".join(f" {letter.text}" if letter.follows_space else letter.text for letter in letters).strip()
        is_drawn = kinds.count(raw.FPDF_PAGEOBJ_PATH) > _OUTLINED_LETTERS or (has_pictures and _is_covered(page))
        is_unreadable = len(UNREADABLE.findall(stored)) * 5 > len(stored)
        letters, has_struck_text = crossed_by(strikes, letters)
        if not letters or is_unreadable or (is_drawn and len(stored) < _STAMP_CHARS):
            for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                require_pixels(name, picture.get_px_size())
            scale = min(_DOTS_PER_POINT, (MAX_IMAGE_SIDE - 1) / max(page.get_size()))
            image = encoded(page.render(scale=scale).to_pil().convert("RGB"), source_bytes, is_lossy=has_pictures)
            return _Page(image, () if as_image else (_UNREADABLE_LAYER if is_unreadable else _NO_LAYER,))
        shown = laid_out(with_marks(page, letters, fields), rules)
    noticed = {
        _GARBLED_LAYER: is_garbled(shown, unmapped),
        "struck-out text is not shown.": has_struck_text,
        "pictures on pages that have text are not shown.": has_pictures,
    }
    return _Page(shown, tuple(remark for remark, holds in noticed.items() if holds))


def _is_covered(page: pdfium.PdfPage) -> bool:
    """By pictures larger than a logo."""
    width, height = page.get_size()
    area, scales = 0.0, {0: 1.0}
    # A picture may lie inside groups, each with a scale of its own.
    for drawn in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM]):
        matrix = drawn.get_matrix()
        scales[drawn.level + 1] = scales[drawn.level] * abs(matrix.a * matrix.d - matrix.b * matrix.c)
        area += scales[drawn.level + 1] if drawn.type == raw.FPDF_PAGEOBJ_IMAGE else 0
    return bool(area > width * height / 5)
