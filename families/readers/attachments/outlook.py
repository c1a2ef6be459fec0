"""A message as Outlook saves it, shown as the same message would be from an .eml file."""

import re
import struct
from contextlib import suppress
from email.utils import format_datetime

import compressed_rtf
from olefile import OleFileIO
from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.domain.model import UnrecognizedCodePageError, UnsupportedEncodingError
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from families.family import FamilyError
from families.prompts import Part
from families.readers import limits
from families.readers.attachments.enclosures import Reader, enclosed
from families.readers.attachments.mail import is_plain_enough
from families.readers.attachments.rtf import text_in_rtf
from families.readers.html import Page
from families.readers.text import decode, unix_lines

# The numbers of properties, from Microsoft's [MS-OXPROPS].
_CLASS, _SUBJECT, _SENT, _RECEIVED, _HEADERS = 0x001A, 0x0037, 0x0039, 0x0E06, 0x007D
_PLAIN_BODY, _RTF_BODY, _HTML_BODY = 0x1000, 0x1009, 0x1013
_SENDER_NAME, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_ROLE, _NAME, _ADDRESSES = 0x0C15, 0x3001, (0x39FE, 0x3003)
_CONTENT, _FILE_NAMES, _CONTENT_ID, _IS_HIDDEN = 0x3701, (0x3707, 0x3704, 0x3001), 0x3712, 0x7FFE
_ROLES = {1: ("To", 0x0E04), 2: ("Cc", 0x0E03), 3: ("Bcc", 0x0E02)}
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
# A message that was sent in the first is stored in the second.
_WINDOWS_CODE_PAGES = {28591: 1252, 28592: 1250, 28595: 1251, 28597: 1253, 28598: 1255, 28599: 1254, 28605: 1252}
_WINDOWS_CODE_PAGES |= {20866: 1251, 21866: 1251, 38598: 1255, 50220: 932, 50221: 932, 51932: 932, 51949: 949}
# The bytes before the list of properties.
_MESSAGE_START, _INNER_MESSAGE_START, _MEMBER_START = 32, 24, 8


class _Properties(Properties):
    """The library guesses the encoding of older messages, and fails on some that it knows. So texts are read here."""

    body_encoding = _str_prop_encoding = "latin-1"

    def __init__(self, storage: Storage, start: int, name: str, encoding: str | None) -> None:
        super().__init__(storage, start)
        self.storage, self._name = storage, name
        self._streams = {stream.name.upper(): stream.bytes_ for stream in storage.streams}
        sent_in = self.int_prop_value(_INTERNET_CODE_PAGE) or 0
        code_page = self.int_prop_value(_CODE_PAGE) or _WINDOWS_CODE_PAGES.get(sent_in, sent_in)
        self._encoding = _encoding_of(code_page) or encoding
        self._html_encoding = _encoding_of(sent_in) or self._encoding

    def of_member(self, storage: Storage, start: int = _MEMBER_START) -> "_Properties":
        return _Properties(storage, start, self._name, self._encoding)

    def text(self, *numbers: int) -> str:
        """The first of these that has any."""
        for number in numbers:
            wide, narrow = (self._streams.get(f"__SUBSTG1.0_{number:04X}{form}", b"") for form in ("001F", "001E"))
            text = wide.decode("utf-16-le", "replace") or decode(narrow.rstrip(b"\0"), self._name, self._encoding)
            if text.strip("\0").strip():
                return text.strip("\0").strip()
        return ""

    def html(self, stored: bytes) -> str:
        return decode(stored.rstrip(b"\0"), self._name, self._html_encoding)


def _encoding_of(code_page: int) -> str | None:
    """None also for ASCII and UTF-8, which are tried first anyway."""
    with suppress(UnrecognizedCodePageError, UnsupportedEncodingError):
        return None if code_page in (20127, 65001) else encoding_from_codepage(code_page)
    return None


def read_outlook(data: bytes, name: str, remarks: list[str], encoding: str | None, read: Reader) -> list[Part]:
    try:
        with OleFileIO(data.ljust(1536, b"\0")) as file:  # it takes fewer bytes for a file's name
            size = sum(file.get_size(stream) for stream in file.listdir())
            limits.require_bytes(name, size, limits.UNPACKED_BYTES, "unpacked")
            storage = Storage.from_ole(file)
        return _message(_Properties(storage, _MESSAGE_START, name, encoding), name, remarks, read)
    except (OSError, ValueError, LookupError, struct.error, OverflowError):
        raise FamilyError(f"{name} is damaged or is not an Outlook message. Save it again, as .msg or .eml.") from None


def _message(properties: _Properties, name: str, remarks: list[str], read: Reader) -> list[Part]:
    storage = properties.storage
    files = [(properties.of_member(member), member) for member in storage.iter_attachment_storages()]
    headers = "\n".join(f"{header}: {value}" for header, value in _headers(storage, properties).items() if value)
    if "smime" in properties.text(_CLASS).lower() and files:
        signed = files[0][0].binary_prop_value(_CONTENT) or b""
        if b"multipart/signed" not in signed[:1000].lower():
            raise FamilyError(f"{name} is encrypted or sealed. Save a readable copy, or print it to PDF.")
        return [headers, *read(b"Subject:\r\n" + signed, f"{name}.eml")[1:]]
    plain, html = _bodies(properties)
    page = Page(html, name) if html else None
    parts: list[Part] = [headers, plain if page is None or is_plain_enough(plain, page) else page.text]
    for file, member in files:
        title, content_id = file.text(*_FILE_NAMES) or "unnamed", file.text(_CONTENT_ID)
        inner = [inner for inner in member.storages if any(s.name.startswith("__properties") for s in inner.streams)]
        is_in_the_body = file.int_prop_value(_IS_HIDDEN) or (content_id and f"cid:{content_id}" in html)
        if inner:
            parts += [
                "[Attached message]",
                *_message(properties.of_member(inner[0], _INNER_MESSAGE_START), name, remarks, read),
            ]
        elif is_in_the_body and str(parts[1]).strip() and re.search(r"(?i)\.(png|jpe?g|gif|bmp|[ew]m[fz])$", title):
            remarks.append(f"{name}: the pictures inside its body are not shown.")
        else:
            parts += enclosed("Attachment", title, file.binary_prop_value(_CONTENT) or b"", name, remarks, read)
    return parts


def _headers(storage: Storage, properties: _Properties) -> dict[str, str]:
    headers = {"From": _person(properties, _SENDER_NAME, _SENDER_ADDRESSES)}
    recipients = [properties.of_member(member) for member in storage.iter_recipient_storages()]
    for role, (header, summary) in _ROLES.items():
        people = [person for person in recipients if (person.int_prop_value(_ROLE) or 1) & 3 == role]
        listed = ", ".join(_person(person, (_NAME,), _ADDRESSES) for person in people)
        headers[header] = listed or properties.text(summary)
    # The stored time is in UTC, which may be another day than the sender's.
    written = re.search(r"(?im)^Date:[ \t]*(\S.*)", properties.text(_HEADERS))
    stored = properties.date_prop_value(_SENT) or properties.date_prop_value(_RECEIVED)
    headers["Date"] = written[1].strip() if written else format_datetime(stored) if stored else ""
    return headers | {"Subject": properties.text(_SUBJECT)}


def _person(properties: _Properties, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    """Inside an organisation, an address may be only a path in its directory."""
    name = properties.text(*names)
    address = next((text for number in addresses if "@" in (text := properties.text(number))), "")
    return f"{name} <{address}>" if name and address and name.strip("'") != address else address or name


def _bodies(properties: _Properties) -> tuple[str, str]:
    """Give the plain body and the HTML. Outlook mostly keeps the second inside RTF."""
    plain, html = unix_lines(properties.text(_PLAIN_BODY)), properties.text(_HTML_BODY)
    if stored := properties.binary_prop_value(_HTML_BODY):
        html = properties.html(stored)
    elif not html and (packed := properties.binary_prop_value(_RTF_BODY)):
        with suppress(Exception):  # the library raises nothing narrower, and the plain body is still there
            rtf = compressed_rtf.decompress(packed)
            if b"\\fromhtml1" in rtf[:1000]:
                html = text_in_rtf(rtf)
            elif not plain:
                plain = text_in_rtf(rtf).strip()
    return plain, html
