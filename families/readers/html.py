"""The text and the tables of an HTML page. Libraries parse and write it, and `html_marks` spells out what they miss."""

import re
from functools import cached_property

from families.readers import html_tables, limits
from families.readers.notation import settled
from families.readers.text import decode

_LINE_BREAK = re.compile(r"[\r\n]+")
_DRESS = ("a", "b", "strong", "i", "em", "u", "mark", "ins", "font", "abbr", "code", "cite", "var", "dfn")


class Page:
    def __init__(self, html: str, name: object = "The page") -> None:
        from lxml import etree
        from lxml import html as parsing

        from families.readers import html_marks

        self._name = name
        # A browser also shows what follows these, as a mail server's footer does.
        html = re.sub(r"</(?:body|html)\s*>|\A\s*<\?xml[^>]*>", "", html, flags=re.IGNORECASE)
        parser = parsing.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
        root = etree.fromstring(html.encode(errors="replace"), parser) if html.strip() else None
        if any(error.type_name == "ERR_RESOURCE_LIMIT" or "depth" in error.message for error in parser.error_log):
            raise limits.too_deep(name)
        self._root = parsing.Element("html") if root is None else root
        html_tables.mend(self._root)
        self.pictures = len(self._root.findall(".//img"))
        marks = html_marks.spell_out(self._root)
        self.has_struck_text, self._hidden = marks.has_struck_text, marks.hidden
        self.has_hidden_text = any(element.text_content().strip() for element in self._hidden)
        has_columns = any(sum(bool(cell.text_content().strip()) for cell in row) > 1 for row in self._root.iter("tr"))
        self.needs_layout = marks.has_struck_text or marks.has_scripts or has_columns
        """Whether a plain copy of it may say something else."""

    @property
    def tables(self) -> list[list[list[html_tables.PageCell]]]:
        """With their hidden rows, as a workbook that was saved as a page has them. Ask before `text`."""
        return [html_tables.cells_of(table) for table in self._root.iter("table")]

    @cached_property
    def text(self) -> str:
        import html_to_markdown as markdown
        from lxml import etree

        for element in self._hidden:
            element.drop_tree()
        html_tables.simplify(self._root, self._name)
        # The library would keep the line breaks of the source.
        verbatim = {inner for block in self._root.iter("pre") for inner in block.iter()}
        for element in self._root.iter():
            if element.text and element not in verbatim:
                element.text = _LINE_BREAK.sub(" ", element.text)
            if element.tail and element.getparent() not in verbatim:
                element.tail = _LINE_BREAK.sub(" ", element.tail)
        etree.strip_tags(self._root, *_DRESS)
        options = markdown.ConversionOptions(
            preprocessing=markdown.PreprocessingOptions(enabled=False),  # it drops forms and menus
            extract_metadata=False,
            compact_tables=True,
            bullets="-",
            hidden_content="all",
        )
        result = markdown.convert(etree.tostring(self._root, method="html", encoding="unicode"), options)
        if result.warnings and any("depth" in warning.message.lower() for warning in result.warnings):
            raise limits.too_deep(self._name)
        # It guards what would start a list in Markdown, such as the sign of "- 5".
        text = re.sub(r"(?m)^([ >]*\d*)\\(?=[-+*.)#=>])", r"\1", settled(result.content or ""))
        return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", text)).strip()


def decode_page(data: bytes, name: object, declared: str | None = None) -> str:
    """`declared` is for a page that does not name its own encoding."""
    stated = re.search(rb"""<meta[^>]+charset=["']?([\w-]+)""", data[:4000], re.IGNORECASE)
    return decode(data, name, declared, stated[1].decode() if stated else None)
