"""The numbers of a Word document's clauses and lists, which Word works out and does not store."""

import re
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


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

    def label(self, paragraph: Any) -> str:
        list_id, depth = self._stated(paragraph, "numId"), int(self._stated(paragraph, "ilvl") or 0)
        scheme_id = _value(self._lists.get(list_id), "abstractNumId")
        if scheme_id not in self._schemes:
            return ""
        found = [*self._schemes[scheme_id].iter(W + "lvl"), *self._lists[list_id].iter(W + "lvl")]
        levels = {int(each.get(W + "ilvl")): each for each in found}
        if _value(levels.get(depth), "numFmt") == "bullet":
            return "- "
        counts = self._counts.setdefault(scheme_id, {})
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def start(level: int) -> int:
            return int(_value(levels.get(level), "start") or 1)

        restart = _value(self._lists[list_id], f"lvlOverride[@{W}ilvl='{depth}']", "startOverride")
        is_restarted = restart and (list_id, depth) not in self._begun
        counts[depth] = int(restart or 1) if is_restarted else counts.get(depth, start(depth) - 1) + 1
        self._begun.add((list_id, depth))

        def number(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return _spelled(counts.get(level, start(level)), _value(levels.get(level), "numFmt") or "")

        label = re.sub(r"%(\d)", number, _value(levels.get(depth), "lvlText") or "")
        return f"{label} " if label else ""

    def _stated(self, paragraph: Any, name: str) -> str | None:
        """By the paragraph, or else by its style or one that the style is based on."""
        holder, style = paragraph, _value(paragraph, "pPr", "pStyle")
        for _ in range(10):
            if (value := _value(holder, "pPr", "numPr", name)) is not None:
                return value
            holder = self._styles.get(style)
            style = _value(holder, "basedOn")
        return None


def _value(element: Any, *path: str) -> str | None:
    found = None if element is None else element.find("/".join(W + step for step in path))
    return None if found is None else str(found.get(W + "val"))


def _spelled(number: int, form: str) -> str:
    text = str(number).zfill(2 if form == "decimalZero" else 1)
    if form.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman"):
        text = ""
        for letters, worth in _ROMAN:
            text, number = text + letters * (number // worth), number % worth
    return text.upper() if form.startswith("upper") else text
