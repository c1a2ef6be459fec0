"""The text and the tables of an HTML page, as a browser lays them out."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from families.readers.text import decode

_UNSEEN = {"script", "style", "title", "xml"}
_BLOCKS = {"p", "div", "li", "tr", "table", "blockquote", "pre", "hr", "dt", "dd", "section", "article", "ul", "ol"}
_BLOCKS |= {f"h{level}" for level in range(1, 7)}
_WITHOUT_END = {"br", "img", "hr", "input", "meta", "link", "col", "wbr"}
_LINE_THROUGH = re.compile(r"text-decoration[^;]*line-through", re.IGNORECASE)
_CLASS = re.compile(r"\.([\w-]+)\s*(?:,|$)")


@dataclass(slots=True)
class PageCell:
    rows: int
    columns: int
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return _tidy(self.pieces)


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tables: list[list[list[PageCell]]] = []
        self.pictures = 0
        self._pieces: list[str] = []
        self._open: list[list[list[PageCell]]] = []
        self.has_struck_text = False
        self._struck: list[str] = []
        """The open elements, from the outermost one that strikes its text out."""
        self._struck_classes: set[str] = set()
        self._unseen = ""
        self._is_verbatim = False
        self.feed(html)
        self.close()

    @property
    def text(self) -> str:
        return _tidy(self._pieces)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        stated = dict(attrs)
        if tag not in _WITHOUT_END and (self._struck or self._strikes(tag, stated)):
            self._struck.append(tag)
        if tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag == "br":
            self._add("\n")
        elif tag == "img":
            self.pictures += 1
            self._add(f"[{stated['alt']}]" if stated.get("alt") else "")
        elif tag in _BLOCKS:
            self._break()
            self._is_verbatim |= tag == "pre"
            self._add("- " if tag == "li" else "")
        if tag == "table":
            self.tables.append([])
            self._open.append(self.tables[-1])
        elif self._open and tag in ("tr", "td", "th"):
            table = self._open[-1]
            if tag == "tr" or not table:
                table.append([])
            if tag != "tr":
                self._pieces += [" | "] if table[-1] else []
                table[-1].append(PageCell(_span(stated.get("rowspan")), _span(stated.get("colspan"))))

    def handle_endtag(self, tag: str) -> None:
        if tag in self._struck:
            del self._struck[len(self._struck) - 1 - self._struck[::-1].index(tag) :]
        elif tag in _BLOCKS or tag in ("td", "th"):
            self._struck.clear()  # its end tag was left out
        if tag == self._unseen:
            self._unseen = ""
        if tag in _BLOCKS:
            self._break()
            self._is_verbatim &= tag != "pre"
        if tag == "table" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if self._unseen == "style":
            for selectors, _, rules in (rule.rpartition("{") for rule in data.split("}")):
                self._struck_classes |= set(_CLASS.findall(selectors) if _LINE_THROUGH.search(rules) else ())
        elif self._struck:
            self.has_struck_text |= bool(data.strip())
        else:
            self._add(data if self._is_verbatim else re.sub(r"[ \t\r\n]+", " ", data))

    def _strikes(self, tag: str, stated: dict[str, str | None]) -> bool:
        by_class = self._struck_classes.intersection((stated.get("class") or "").split())
        return tag in ("s", "strike", "del") or bool(by_class or _LINE_THROUGH.search(stated.get("style") or ""))

    def _break(self) -> None:
        last = next((piece for piece in reversed(self._pieces) if piece != " "), "\n")
        self._add("" if last.endswith("\n") else "\n")

    def _add(self, text: str) -> None:
        if text and not self._unseen:
            self._pieces.append(text)
            if self._open and self._open[-1] and self._open[-1][-1]:
                self._open[-1][-1][-1].pieces.append(text)


def decode_page(data: bytes, name: object, declared: str | None = None) -> str:
    """`declared` is for a page that does not name its own encoding."""
    stated = re.search(rb"""<meta[^>]+charset=["']?([\w-]+)""", data[:4000], re.IGNORECASE)
    return decode(data, name, declared, stated[1].decode() if stated else None)


def _span(stated: str | None) -> int:
    return min(max(int(stated), 1), 1000) if stated and stated.isdecimal() else 1


def _tidy(pieces: list[str]) -> str:
    lines = (re.sub(r" {2,}", " ", line).strip() for line in "".join(pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
