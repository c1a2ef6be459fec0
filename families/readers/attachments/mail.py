"""A saved e-mail: its headers, its body and its own attachments."""

import mimetypes
import re
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.errors import HeaderParseError
from email.header import decode_header
from typing import Any

from families.family import FamilyError
from families.prompts import Part
from families.readers.attachments.enclosures import Reader, enclosed
from families.readers.html import Page
from families.readers.text import decode, unix_lines

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
_WORD = r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*")
_ENCODED_NAME = re.compile(r"""name="?(=\?[^";]+)""")


def read_mail(data: bytes, name: str, remarks: list[str], encoding: str | None, read_document: Reader) -> list[Part]:
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
    if not any(header in message for header in _HEADERS):
        raise FamilyError(f"{name} has no mail headers. Save the message again as .eml, or name it .txt.")
    return _Mail(name, remarks, encoding, read_document).message(message)


def is_plain_enough(plain: str, page: Page) -> bool:
    """A plain body may be a stub that points to the HTML. It also loses columns, raised marks and strikes."""
    return not page.needs_layout and 3 * _length(plain) >= 2 * _length(page.text)


def _length(text: str) -> int:
    return len(" ".join(re.findall(r"\w+", text)))


@dataclass(frozen=True, slots=True)
class _Mail:
    name: str
    remarks: list[str]
    encoding: str | None
    read_document: Reader

    def message(self, message: Any) -> list[Part]:
        raw = {header.lower(): value for header, value in message.raw_items()}
        lines, declared = [], next(filter(None, map(_charset, message.walk())), self.encoding)
        for header in (header for header in _HEADERS if header.lower() in raw):
            # The library would put a replacement mark for each byte that is not UTF-8.
            written = decode(raw[header.lower()].encode(errors="surrogateescape"), self.name, declared)
            lines.append(f"{header}: {self._header(written)}")
        return ["\n".join(lines), *self._content(message)]

    def _header(self, written: str) -> str:
        """The library knows fewer charsets than mail uses."""

        def decoded(run: re.Match[str]) -> str:
            pieces = decode_header(run[0])  # it joins neighbours, between which a letter may be split
            return "".join(
                decode(data, self.name, self.encoding, _known(charset)) if isinstance(data, bytes) else data
                for data, charset in pieces
            )

        try:
            return _ENCODED_WORDS.sub(decoded, re.sub(r"\r?\n(?=[ \t])", "", written)).strip()
        except HeaderParseError:
            return written

    def _content(self, part: Any) -> list[Part]:
        kind = part.get_content_type()
        if kind == "message/rfc822":
            return ["[Attached message]", *self.message(part.get_payload(0))]
        if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
            raise FamilyError(f"{self.name} is encrypted or sealed. Save a readable copy, or print it to PDF.")
        if part.is_multipart():
            members = part.get_payload()
            if kind == "multipart/alternative":
                return self._fullest(members)
            parts = [] if kind != "multipart/related" else self._content(members[0]) if members else []
            if any(not isinstance(each, str) or each.strip() for each in parts):
                # Mostly logos, which would put the whole family out of reach of a model without vision.
                if any(member.get_content_maintype() == "image" for member in members[1:]):
                    self.remarks.append(f"{self.name}: the pictures inside its body are not shown.")
                rest = [member for member in members[1:] if member.get_content_maintype() != "image"]
                return parts + [each for member in rest for each in self._content(member)]
            return [each for member in members for each in self._content(member)]
        if kind in ("text/plain", "text/html") and not (part.get_filename() or part.is_attachment()):
            text = self._text(part)
            return [Page(text, self.name).text if kind == "text/html" else text.strip()]
        return self._attachment(part)

    def _fullest(self, alternatives: list[Any]) -> list[Part]:
        """The plain one, unless it says less than the other or lacks the other's attachments."""
        bodies = [body for body in alternatives if body.get_content_type() != "text/calendar"]
        readings = [self._content(body) for body in bodies]
        pages = [part for body in bodies for part in body.walk() if part.get_content_type() == "text/html"]
        chosen = max(
            readings, key=lambda parts: (len(parts), any(not isinstance(part, str) for part in parts)), default=[]
        )
        if len(readings) > 1 and chosen is readings[0]:
            plain = " ".join(part for part in chosen if isinstance(part, str))
            if not (is_plain_enough(plain, Page(self._text(pages[0]), self.name)) if pages else plain.strip()):
                chosen = readings[-1] if len(readings[-1]) == len(chosen) else chosen
        return chosen + [self._text(body) for body in alternatives if body.get_content_type() == "text/calendar"]

    def _text(self, part: Any) -> str:
        return unix_lines(decode(part.get_payload(decode=True) or b"", self.name, self.encoding, _charset(part)))

    def _attachment(self, part: Any) -> list[Part]:
        written = next((found[1] for _, value in part.raw_items() if (found := _ENCODED_NAME.search(value))), "")
        title = self._header(written) or part.get_filename()
        title = title or f"unnamed{mimetypes.guess_extension(part.get_content_type()) or ''}"
        data = part.get_payload(decode=True) or b""
        if part.get_content_type() == "text/plain" and part.get_content_charset():
            data = self._text(part).encode()
        return enclosed("Attachment", title, data, self.name, self.remarks, self.read_document)


def _charset(part: Any) -> str | None:
    return _known(part.get_content_charset())


def _known(charset: str | None) -> str | None:
    """Mail programs write us-ascii where they do not know. A language may follow a star."""
    return None if charset in (None, "us-ascii", "unknown-8bit") else str(charset).partition("*")[0]
