"""The text of a Word document's paragraphs and tables."""

import re
from collections.abc import Iterator
from typing import Any

from families.readers import notation
from families.readers.attachments import equations
from families.readers.attachments.numbering import Numbering, W, value_of
from families.readers.attachments.symbols import in_font

# A text box is stored twice, the second time as a fallback.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FRACTION_FIELD = re.compile(r"\bEQ\s+\\f\s*\(([^,;()]+)[,;]([^()]+)\)", re.IGNORECASE)
_MOST_COLUMNS = 1000
_LEAST_SHIFT = 2  # half points


class WordText:
    """It counts list items, so the parts of a document must be passed in order."""

    def __init__(self, numbering_roots: list[Any], styles: Any) -> None:
        self._numbering = Numbering(numbering_roots, styles)
        self._styles = {style.get(W + "styleId"): style for style in styles.findall(W + "style")}
        self.has_hidden_text = False

    def lines(self, parent: Any, *, is_in_cell: bool = False) -> Iterator[str]:
        """The library's own list of paragraphs leaves out content controls, insertions and text boxes."""
        for element in parent:
            tag = _tag(element)
            if tag == "p":
                yield self._numbering.label(element) + notation.settled(self._text(element))
            elif tag == "tbl":
                yield from self._table(element, is_in_cell=is_in_cell)
            elif tag not in _UNSEEN:
                yield from self.lines(element, is_in_cell=is_in_cell)

    def _table(self, table: Any, *, is_in_cell: bool) -> list[str]:
        rows = [row for row in _members(table, "tr") if row.find(f"{W}trPr/{W}del") is None]
        if (
            not is_in_cell
            and all(len(_members(row, "tc")) == 1 for row in rows)
            and table.find(f".//{W}tbl") is not None
        ):
            return [line for row in rows for line in self.lines(_members(row, "tc")[0])]  # it is only a frame
        texts = [self._cells(row) for row in rows]
        return [notation.inner_table(texts)] if is_in_cell else notation.table_lines(texts)

    def _cells(self, row: Any) -> list[str]:
        texts = [""] * _count(value_of(row, "trPr", "gridBefore"))
        for cell in _members(row, "tc"):
            texts.append(notation.one_line(self.lines(cell, is_in_cell=True)))
            texts += [""] * (_count(value_of(cell, "tcPr", "gridSpan")) - 1)
        return texts + [""] * _count(value_of(row, "trPr", "gridAfter"))

    def _text(self, element: Any) -> str:
        tag = _tag(element)
        if tag in _UNSEEN:
            return ""
        if (equation := equations.structure(element, self._text)) is not None:
            return equation
        match tag:
            case "t":
                return str(element.text or "")
            case "r":
                return self._run(element)
            case "txbxContent":
                return "\n".join(["", *self.lines(element), ""])
            case "footnoteReference" | "endnoteReference":
                return f"[{tag.removesuffix('Reference')} {element.get(W + 'id')}]"
            case "checkBox":
                states = [element.find(W + state) for state in ("checked", "default")]
                return "☒" if next((is_on(state) for state in states if state is not None), False) else "☐"
            case "ddList":
                entries = [str(entry.get(W + "val")) for entry in element.findall(W + "listEntry")]
                chosen = _count(value_of(element, "result") or value_of(element, "default"))
                return entries[chosen] if chosen < len(entries) and not _has_stored_result(element) else ""
            case "sym":
                code = element.get(W + "char", "")
                is_code = re.fullmatch(r"[0-9A-CE-Fa-ce-f][0-9A-Fa-f]{1,3}", code)
                return in_font(chr(int(code, 16)), element.get(W + "font", "")) if is_code else ""
            case "instrText":
                field = _FRACTION_FIELD.search(element.text or "")
                return notation.fraction(*field.groups()) if field else ""
            case "ruby":
                base, reading = ("".join(map(self._text, element.findall(W + name))) for name in ("rubyBase", "rt"))
                return f"{base}({reading})"
        return _CHARACTERS.get(tag) or "".join(map(self._text, element))

    def _run(self, run: Any) -> str:
        text = "".join(map(self._text, run))
        if (hidden := self._property(run, "vanish")) is not None and is_on(hidden):
            self.has_hidden_text |= bool(text.strip())
            return ""
        fonts, alignment, position = (self._property(run, name) for name in ("rFonts", "vertAlign", "position"))
        if fonts is not None:
            text = in_font(text, fonts.get(W + "ascii", ""))
        place = "" if alignment is None else alignment.get(W + "val")
        # Whole lines are also moved, to align them with a picture.
        shift = re.fullmatch(r"-?\d+", position.get(W + "val", "")) if position is not None else None
        half_points = int(shift[0]) if shift and len(text.strip()) <= 3 else 0
        if place == "superscript" or half_points >= _LEAST_SHIFT:
            return notation.raised(text)
        return notation.lowered(text) if place == "subscript" or half_points <= -_LEAST_SHIFT else text

    def _property(self, run: Any, name: str) -> Any:
        """By the run, or else by its style or one that the style is based on."""
        holder, style = run, value_of(run, "rPr", "rStyle")
        for _ in range(10):
            if holder is None or (stated := holder.find(f"{W}rPr/{W}{name}")) is not None:
                return None if holder is None else stated
            holder = self._styles.get(style)
            style = value_of(holder, "basedOn")
        return None


def is_on(switch: Any) -> bool:
    return switch.get(W + "val") not in ("0", "false", "off")


def _has_stored_result(choices: Any) -> bool:
    """Word stores only the number of a list's chosen entry. Other programs may write its text as well."""
    is_result = False
    for run in next(choices.iterancestors(W + "r"), choices).itersiblings():
        marks = [mark.get(W + "fldCharType") for mark in run.iter(W + "fldChar")]
        if "end" in marks:
            break
        is_result |= "separate" in marks
        if is_result and any(text.text for text in run.iter(W + "t")):
            return True
    return False


def _members(parent: Any, tag: str) -> list[Any]:
    """A table's rows or a row's cells, which content controls may wrap."""
    members = []
    for element in parent:
        if _tag(element) == tag:
            members.append(element)
        elif _tag(element) not in _UNSEEN:
            members += _members(element, tag)
    return members


def _count(written: str | None) -> int:
    return min(int(written[:9]), _MOST_COLUMNS) if written and written.isdecimal() else 0


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
