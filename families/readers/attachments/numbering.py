"""The numbers of a Word document's clauses and lists, which Word works out and does not store."""

import re
from typing import Any

from families.readers.notation import counted

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLES = {"decimalZero": "01", "lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


class Numbering:
    """It counts, so paragraphs must be passed in order."""

    def __init__(self, roots: list[Any], styles: Any) -> None:
        self._lists = {each.get(W + "numId"): each for root in roots for each in root.findall(W + "num")}
        self._schemes = {
            each.get(W + "abstractNumId"): each for root in roots for each in root.findall(W + "abstractNum")
        }
        self._styles = {each.get(W + "styleId"): each for each in styles.findall(W + "style")}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str | None, int]] = set()
        self._open_levels: list[tuple[int, int]] = []

    def label(self, paragraph: Any) -> str:
        list_id, depth = self._stated(paragraph, "numId"), int(self._stated(paragraph, "ilvl") or 0)
        scheme_id = value_of(self._lists.get(list_id), "abstractNumId")
        if scheme_id not in self._schemes:
            if not _indent_of(paragraph) and any(text.text for text in paragraph.iter(W + "t")):
                self._open_levels.clear()
            return ""
        found = [*self._schemes[scheme_id].iter(W + "lvl"), *self._lists[list_id].iter(W + "lvl")]
        levels = {int(each.get(W + "ilvl")): each for each in found}
        margin = "  " * self._nesting(_indent_of(paragraph) or _indent_of(levels.get(depth)), depth)
        if value_of(levels.get(depth), "numFmt") == "bullet":
            return f"{margin}- "
        counts = self._counts.setdefault(scheme_id, {})
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def start(level: int) -> int:
            return int(value_of(levels.get(level), "start") or 1)

        restart = value_of(self._lists[list_id], f"lvlOverride[@{W}ilvl='{depth}']", "startOverride")
        is_restarted = restart and (list_id, depth) not in self._begun
        counts[depth] = int(restart or 1) if is_restarted else counts.get(depth, start(depth) - 1) + 1
        self._begun.add((list_id, depth))

        def number(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return counted(
                counts.get(level, start(level)), _STYLES.get(value_of(levels.get(level), "numFmt") or "", "1")
            )

        label = re.sub(r"%(\d)", number, value_of(levels.get(depth), "lvlText") or "")
        return f"{margin}{label} " if label else margin

    def _nesting(self, indent: int, depth: int) -> int:
        """An inner list is often a list of its own that is only indented further, as in the style List Bullet 2."""
        while self._open_levels and self._open_levels[-1] >= (depth, indent):
            self._open_levels.pop()
        self._open_levels.append((depth, indent))
        return len(self._open_levels) - 1

    def _stated(self, paragraph: Any, name: str) -> str | None:
        """By the paragraph, or else by its style or one that the style is based on."""
        holder, style = paragraph, value_of(paragraph, "pPr", "pStyle")
        for _ in range(10):
            if (value := value_of(holder, "pPr", "numPr", name)) is not None:
                return value
            holder = self._styles.get(style)
            style = value_of(holder, "basedOn")
        return None


def _indent_of(holder: Any) -> int:
    indent = None if holder is None else holder.find(f"{W}pPr/{W}ind")
    written = "" if indent is None else indent.get(W + "left") or indent.get(W + "start") or ""
    return int(written) if written.isdecimal() else 0


def value_of(element: Any, *path: str) -> str | None:
    found = None if element is None else element.find("/".join(W + step for step in path))
    return None if found is None else str(found.get(W + "val"))
