"""A Word document in reading order, with tracked changes accepted."""

import io
import re
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any
from zipfile import BadZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.parser import parse_xml

from families.family import FamilyError
from families.prompts import Part
from families.readers import limits
from families.readers.archives import Archive
from families.readers.attachments.numbering import Numbering, W
from families.readers.attachments.pictures import read_picture

# A text box is stored twice, the second time as a fallback.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "instrText")
_AROUND = ("header", "footer", "footnotes", "endnotes")
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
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
        archive = Archive(data, name)
        markup = sum(each.file_size for member, each in archive.members.items() if member.endswith((".xml", ".rels")))
        limits.require_bytes(name, markup, limits.DOCUMENT_XML_BYTES, "of text and formatting unpacked")
        document = docx.Document(io.BytesIO(archive.repacked(_transitional)))
    except (OpcError, BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, NotImplementedError):
        raise FamilyError(f"{name} is damaged, has a password or is not a .docx file. Save it again.") from None
    related: dict[str, list[Any]] = {}
    for relation in document.part.rels.values():
        if not relation.is_external:
            related.setdefault(relation.reltype.rpartition("/")[2], []).append(relation.target_part)

    @cache
    def roots(kind: str) -> list[Any]:
        return [parse_xml(part.blob) for part in related.get(kind, ())]

    if _drop_struck([document.element, *(root for kind in _AROUND for root in roots(kind))], document.styles.element):
        remarks.append(f"{name}: struck-out text is not shown.")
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


def _transitional(member: str, content: bytes) -> bytes:
    """Strict Open XML has the same elements under other namespaces, which the library does not know."""
    return (
        _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)
        if member.endswith((".xml", ".rels"))
        else content
    )


def _drop_struck(roots: list[Any], styles: Any) -> bool:
    """Whether there was any. A run is struck out by its own setting, or else by its style or its paragraph's."""

    def stated(holder: Any) -> bool | None:
        marks = [each for tag in ("strike", "dstrike") for each in holder.iterfind(f"{W}rPr/{W}{tag}")]
        return any(map(_is_on, marks)) if marks else None

    def is_struck(run: Any) -> bool:
        paragraph = next(run.iterancestors(W + "p"), run)
        named = [*run.iterfind(f"{W}rPr/{W}rStyle"), *paragraph.iterfind(f"{W}pPr/{W}pStyle")]
        return any(each.get(W + "val") in struck for each in named) if (own := stated(run)) is None else own

    struck = {each.get(W + "styleId") for each in styles.iterfind(W + "style") if stated(each)}
    found = [run for root in roots for run in root.iter(W + "r") if is_struck(run)]
    for run in found:
        run.getparent().remove(run)
    return bool(found)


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
        return "☒" if next((_is_on(each) for each in states if each is not None), False) else "☐"
    return _CHARACTERS.get(tag) or "".join(_text(child, numbering) for child in element)


def _is_on(switch: Any) -> bool:
    return switch.get(W + "val") not in ("0", "false", "off")


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
