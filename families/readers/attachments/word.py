"""A Word document in reading order, with tracked changes accepted."""

import io
import re
import zlib
from functools import cache
from typing import Any
from zipfile import BadZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.parser import parse_xml

from families.family import FamilyError
from families.prompts import Part
from families.readers.attachments.numbering import W
from families.readers.attachments.office import checked_package
from families.readers.attachments.pictures import read_picture
from families.readers.attachments.word_text import WordText, is_on

_AROUND = ("header", "footer", "footnotes", "endnotes")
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
        document = docx.Document(io.BytesIO(checked_package(data, name)))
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
    reader = WordText(roots("numbering"), document.styles.element)
    body = "\n".join(reader.lines(document.element.body)).strip()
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
        if (text := " ".join(reader.lines(note)).strip())
    ]
    headers, footers = (
        dict.fromkeys("\n".join(reader.lines(root)).strip() for root in roots(kind)) for kind in ("header", "footer")
    )
    if reader.has_hidden_text:
        remarks.append(f"{name}: hidden text is not shown.")
    return [*headers, *parts, *notes, *footers]


def _drop_struck(roots: list[Any], styles: Any) -> bool:
    """Whether there was any. A run is struck out by its own setting, or else by its style or its paragraph's."""

    def stated(holder: Any) -> bool | None:
        marks = [each for tag in ("strike", "dstrike") for each in holder.iterfind(f"{W}rPr/{W}{tag}")]
        return any(map(is_on, marks)) if marks else None

    def is_struck(run: Any) -> bool:
        paragraph = next(run.iterancestors(W + "p"), run)
        named = [*run.iterfind(f"{W}rPr/{W}rStyle"), *paragraph.iterfind(f"{W}pPr/{W}pStyle")]
        return any(each.get(W + "val") in struck for each in named) if (own := stated(run)) is None else own

    struck = {each.get(W + "styleId") for each in styles.iterfind(W + "style") if stated(each)}
    found = [run for root in roots for run in root.iter(W + "r") if is_struck(run)]
    for run in found:
        run.getparent().remove(run)
    return bool(found)
