"""What a Word document and a PowerPoint deck share: the zip file around them."""

import re

from families.readers import limits
from families.readers.archives import Archive

_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_SLIDE_SHOW = b"presentationml.slideshow.main+xml"


def checked_package(data: bytes, name: str) -> bytes:
    """Give it in a form that the libraries take, once it is known to be within the limits."""
    archive = Archive(data, name)
    markup = sum(entry.file_size for member, entry in archive.members.items() if member.endswith((".xml", ".rels")))
    limits.require_bytes(name, markup, limits.DOCUMENT_XML_BYTES, "of text and formatting unpacked")
    return archive.repacked(_usual_form)


def _usual_form(member: str, content: bytes) -> bytes:
    """Strict Open XML has the same elements under other namespaces, and a slide show is a deck by another name."""
    if not member.endswith((".xml", ".rels")):
        return content
    content = content.replace(_SLIDE_SHOW, b"presentationml.presentation.main+xml")
    return _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)
