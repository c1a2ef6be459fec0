"""Choose the reader for a file. Each is imported only when needed, since their libraries are slow to load."""

import re
from functools import partial
from pathlib import Path, PurePath

from families.family import FamilyError
from families.prompts import Part
from families.readers import limits
from families.readers.files import read_bytes
from families.readers.html import Page, decode_page
from families.readers.text import decode, unix_lines

_PICTURES = (".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".xltx")
_REFUSED = {
    (".doc", ".rtf", ".odt", ".pages", ".docm", ".dotx"): "Save it as .docx or PDF.",
    (".ppt", ".pptx", ".odp", ".xps", ".mht", ".mhtml"): "Save it as PDF.",
    (".msg",): "Save the message as .eml.",
    (".heic", ".heif", ".svg"): "Save it as JPEG or PNG.",
    (".numbers",): "Export it as .xlsx.",
    (".zip", ".7z", ".rar", ".gz"): "Unpack it, and attach its files.",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def read_attachment(
    path: Path, remarks: list[str], encoding: str | None = None, *, as_images: bool = False
) -> list[Part]:
    """Its texts and images in order, never none. What is changed or left out is added to `remarks`."""
    return read_document(read_bytes(path), str(path), remarks, encoding, as_images=as_images)


def read_document(data: bytes, name: str, remarks: list[str], encoding: str | None, *, as_images: bool) -> list[Part]:
    try:
        found = _parts(data, name, remarks, encoding, as_images=as_images) if data else []
    except RecursionError:
        raise limits.too_deep(name) from None
    parts = [part for part in found if not isinstance(part, str) or part.strip()]
    if not parts:
        raise FamilyError(f"{name} is empty. Attach the document itself.")
    return parts


def _parts(data: bytes, name: str, remarks: list[str], encoding: str | None, *, as_images: bool) -> list[Part]:
    suffix = PurePath(name).suffix.lower()
    for suffixes, remedy in _REFUSED.items():
        if suffix in suffixes:
            raise FamilyError(f"{name}: a {suffix} file cannot be attached. {remedy}")
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        from families.readers.attachments.pdf import read_pdf

        return read_pdf(data, name, remarks, as_images=as_images)
    if suffix in _PICTURES or data.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        from families.readers.attachments.pictures import read_picture

        return [*read_picture(data, name, remarks)]
    if suffix == ".docx":
        from families.readers.attachments.word import read_word

        return read_word(data, name, remarks)
    if suffix in _WORKBOOKS:
        from families.readers.attachments.workbook import read_workbook

        return [read_workbook(data, name, remarks)]
    if suffix == ".eml":
        from families.readers.attachments.mail import read_mail

        return read_mail(data, name, remarks, encoding, partial(read_document, as_images=as_images))
    if suffix in (".html", ".htm"):
        page = Page(decode_page(data, name, encoding))
        remarks += [f"{name}: its pictures are not shown."] if page.pictures else []
        remarks += [f"{name}: struck-out text is not shown."] if page.has_struck_text else []
        return [page.text]
    return [_plain_text(data, name, encoding)]


def _plain_text(data: bytes, name: str, encoding: str | None) -> str:
    unknown = FamilyError(f"{name} is not a file that can be attached. Use PDF, DOCX, XLSX, EML, text or an image.")
    try:
        text = decode(data, name, encoding)
    except FamilyError as error:
        raise (unknown if b"\0" in data else error) from None
    if len(_CONTROL.findall(text)) * 50 > len(text):
        raise unknown
    return unix_lines(text).strip("\n")
