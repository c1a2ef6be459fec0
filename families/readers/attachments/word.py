"""A Word document in reading order, with tracked changes accepted."""

import io
import re
import zlib
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.parser import parse_xml

from families.family import FamilyError
from families.prompts import Part
from families.readers.attachments.numbering import Numbering, W
from families.readers.attachments.pictures import read_picture

# A text box is stored twice, the second time as a fallback.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "instrText")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_LEFT_OUT = {
    "comments": "its comments",
    "chart": "its charts",
    "diagramData": "its diagrams",
    "oleObject": "the files embedded in it",
    "package": "the files embedded in it",
    "aFChunk": "the files embedded in it",
}


def read_word(data: bytes, name: str, remarks: list[str]) -> list[Part]:
    try:
        document = docx.Document(io.BytesIO(data))
    except (OpcError, BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, NotImplementedError):
        raise FamilyError(f"{name} is damaged, has a password or is not a .docx file. Save it again.") from None
    related: dict[str, list[Any]] = {}
    for relation in document.part.rels.values():
        if not relation.is_external:
            related.setdefault(relation.reltype.rpartition("/")[2], []).append(relation.target_part)

    def roots(kind: str) -> list[Any]:
        return [parse_xml(part.blob) for part in related.get(kind, ())]

    numbering = Numbering(roots("numbering"), document.styles.element)
    body = "\n".join(_blocks(document.element.body, numbering)).strip()
    if not body and "image" in related:
        remarks.append(f"{name}: it has no text, so its pictures are shown and the model needs vision.")
        parts: list[Part] = [each for part in related["image"] for each in read_picture(part.blob, name, remarks)]
    else:
        parts = [re.sub(r"\n{3,}", "\n\n", body)]
        remarks += [f"{name}: its pictures are not shown."] if "image" in related else []
    left_out = sorted({what for kind, what in _LEFT_OUT.items() if kind in related})
    remarks += [f"{name}: {what} are not shown." for what in left_out]
    if document.element.xpath("//w:ins | //w:del"):
        remarks.append(f"{name}: read with its tracked changes accepted.")
    notes = [
        f"[{kind} {note.get(W + 'id')}] {text}"
        for kind in ("footnote", "endnote")
        for root in roots(f"{kind}s")
        for note in root
        if (text := " ".join(_blocks(note, numbering)).strip())
    ]
    headers, footers = (
        dict.fromkeys("\n".join(_blocks(root, numbering)).strip() for root in roots(kind))
        for kind in ("header", "footer")
    )
    return [*headers, *parts, *notes, *footers]


def _blocks(parent: Any, numbering: Numbering) -> Iterator[str]:
    """The library's own list of paragraphs leaves out content controls, insertions and text boxes."""
    for element in parent:
        if _tag(element) == "p":
            yield numbering.label(element) + _text(element, numbering)
        elif _tag(element) == "tr":
            if element.find(f"{W}trPr/{W}del") is None:
                yield " | ".join(_cells(element, numbering))
        elif _tag(element) not in _UNSEEN:
            yield from _blocks(element, numbering)


def _cells(row: Any, numbering: Numbering) -> Iterator[str]:
    for element in row:
        if _tag(element) == "tc":
            yield " ".join(_blocks(element, numbering)).strip()
            span = element.find(f"{W}tcPr/{W}gridSpan")
            yield from [""] * (0 if span is None else int(span.get(W + "val")) - 1)
        else:
            yield from _cells(element, numbering)


def _text(element: Any, numbering: Numbering) -> str:
    tag = _tag(element)
    if tag in _UNSEEN:
        return ""
    if tag == "t":
        return str(element.text or "")
    if tag == "txbxContent":
        return "\n".join(["", *_blocks(element, numbering), ""])
    if tag in ("footnoteReference", "endnoteReference"):
        return f"[{tag.removesuffix('Reference')} {element.get(W + 'id')}]"
    if tag == "checkBox":
        states = [element.find(W + state) for state in ("checked", "default")]
        return "☒" if next((each.get(W + "val", "1") for each in states if each is not None), "0") == "1" else "☐"
    return _CHARACTERS.get(tag) or "".join(_text(child, numbering) for child in element)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
