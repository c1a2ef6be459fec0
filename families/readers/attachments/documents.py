"""Choose the reader for a file. Each is imported only when needed, since their libraries are slow to load."""

import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from families.family import FamilyError
from families.prompts import Part
from families.readers import limits
from families.readers.attachments.enclosures import read_zip
from families.readers.files import read_bytes
from families.readers.html import Page, decode_page
from families.readers.text import decode, unix_lines

_PICTURES = (".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif")
_PICTURE_START = re.compile(rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|\0\0\0.ftyp(?:hei[cx]|mif1|avif)", re.DOTALL)
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".xltx")
_REFUSED = {
    (".doc", ".rtf", ".odt", ".pages", ".docm", ".dotx"): "Save it as .docx or PDF.",
    (".ppt", ".odp"): "Save it as .pptx or PDF.",
    (".xps", ".mht", ".mhtml"): "Save it as PDF.",
    (".svg",): "Save it as JPEG or PNG.",
    (".numbers",): "Export it as .xlsx.",
    (".7z", ".rar", ".gz"): "Unpack it, and attach its files.",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)
_LINE_BREAK = r"(?:\s|&#(?:1[03]|x0?[dDaA]);)"
# All of an element's text, an attribute's or a data address's, in lines that are longer than any word.
_BASE64 = re.compile(
    rf"""((?:[>"']|CDATA\[|base64,){_LINE_BREAK}*+)((?:[A-Za-z0-9+/]{{60,}}+{_LINE_BREAK}*+)++[A-Za-z0-9+/]*+=*+)"""
    rf"""(?={_LINE_BREAK}*+[<"'\])])"""
)
_SHORTEST_BASE64 = 200


def read_attachment(
    path: Path, remarks: list[str], encoding: str | None = None, *, as_images: bool = False
) -> list[Part]:
    """Its texts and images in order, never none. What is changed or left out is added to `remarks`."""
    return _Reader(remarks, encoding, as_images).read(read_bytes(path), str(path))


@dataclass(frozen=True, slots=True)
class _Reader:
    remarks: list[str]
    encoding: str | None
    pdf_as_images: bool
    is_in_zip: bool = False

    def read(self, data: bytes, name: str) -> list[Part]:
        try:
            found = self._parts(data, name) if data else []
        except RecursionError:
            raise limits.too_deep(name) from None
        parts = [part for part in found if not isinstance(part, str) or part.strip()]
        if not parts:
            raise FamilyError(f"{name} is empty. Attach the document itself.")
        return parts

    def _parts(self, data: bytes, name: str) -> list[Part]:
        suffix, remarks = PurePath(name).suffix.lower(), self.remarks
        for suffixes, remedy in _REFUSED.items():
            if suffix in suffixes:
                raise FamilyError(f"{name}: a {suffix} file cannot be attached. {remedy}")
        if suffix == ".pdf" or data.startswith(b"%PDF-"):
            from families.readers.attachments.pdf import read_pdf

            return read_pdf(data, name, remarks, as_images=self.pdf_as_images)
        if suffix in _PICTURES or _PICTURE_START.match(data):
            from families.readers.attachments.pictures import read_picture

            return [*read_picture(data, name, remarks)]
        if suffix == ".docx":
            from families.readers.attachments.word import read_word

            return read_word(data, name, remarks)
        if suffix in (".pptx", ".pptm", ".ppsx"):
            from families.readers.attachments.slides import read_slides

            return read_slides(data, name, remarks)
        if suffix in _WORKBOOKS:
            from families.readers.attachments.workbook import read_workbook

            return [read_workbook(data, name, remarks)]
        if suffix == ".eml":
            from families.readers.attachments.mail import read_mail

            return read_mail(data, name, remarks, self.encoding, self.read)
        if suffix == ".msg":
            from families.readers.attachments.outlook import read_outlook

            return read_outlook(data, name, remarks, self.encoding, self.read)
        if suffix == ".zip":
            if self.is_in_zip:  # each level could unpack to the limit again
                raise FamilyError(f"{name} is a zip inside a zip. Unpack it, and attach its files.")
            return read_zip(data, name, remarks, replace(self, is_in_zip=True).read)
        if suffix in (".html", ".htm", ".xhtml"):
            return [self._page_text(data, name)]
        return [self._plain_text(data, name)]

    def _page_text(self, data: bytes, name: str) -> str:
        page = Page(decode_page(data, name, self.encoding), name)
        left_out = {
            "its pictures are": page.pictures,
            "struck-out text is": page.has_struck_text,
            "hidden text is": page.has_hidden_text,
        }
        self.remarks.extend(f"{name}: {what} not shown." for what, is_there in left_out.items() if is_there)
        return page.text

    def _plain_text(self, data: bytes, name: str) -> str:
        unknown = FamilyError(
            f"{name} is not a file that can be attached. Use PDF, DOCX, PPTX, XLSX, EML, MSG, text or an image."
        )
        declared = _XML_ENCODING.match(data)
        try:
            text = decode(data, name, declared[1].decode() if declared else self.encoding)
        except FamilyError as error:
            raise (unknown if b"\0" in data else error) from None
        if len(_CONTROL.findall(text)) * 50 > len(text):
            raise unknown
        if re.match(r"\s*<", text) and (shorter := _BASE64.sub(_without_base64, text)) != text:
            self.remarks.append(f"{name}: the files and signatures embedded in it as base64 are not shown.")
            text = shorter
        return unix_lines(text).strip("\n")


def _without_base64(match: re.Match[str]) -> str:
    is_encoded = len(match[2]) >= _SHORTEST_BASE64 and re.search("[G-Z]", match[2]) and re.search("[g-z]", match[2])
    return f"{match[1]}[embedded data]" if is_encoded else match[0]
