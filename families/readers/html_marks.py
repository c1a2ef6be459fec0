"""Write into a parsed page, as text, what a browser shows by style, by position or in a form's controls."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import cssselect
from lxml import etree

from families.readers.notation import bracketed, counted, fraction, lowered, raised

_UNSEEN = ("script", "style", "title", "xml", "template", "datalist", "annotation", "annotation-xml", "rp")
_PROPERTY = re.compile(
    r"(?<![\w-])(text-decoration|vertical-align|display|position|top|font-size)(?:-line)?\s*:\s*([^;!]*)", re.IGNORECASE
)
_CONDITIONAL_RULES = re.compile(r"@[^{};]*+(?:;|\{(?:[^{}]++|\{[^{}]*+\})*+\})")
_TAGS_BY_DISPLAY = {"table": "table", "table-row": "tr", "table-cell": "td", "block": "div"}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Marks(NamedTuple):
    has_struck_text: bool
    has_scripts: bool
    hidden: list[Any]


def spell_out(root: Any) -> Marks:
    _drop_control_characters(root)
    styles = _styles(root)
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    has_struck_text = has_scripts = False
    hidden = []
    # From the end, so that an element's content is spelled out before the element.
    for element in reversed(list(root.iterdescendants())):
        style = styles.get(element, {})
        position = {"sup": "super", "sub": "sub"}.get(element.tag) or _position_in(style)
        if element.tag in ("s", "strike", "del") or "line-through" in style.get("text-decoration", ""):
            has_struck_text |= bool(element.text_content().strip())
            _empty(element)
        elif position in ("super", "sub") and element.tag not in ("td", "th", "tr", "img", "input"):
            has_scripts = True
            _replace(element, (raised if position == "super" else lowered)(element.text_content()))
        elif (text := _shown_by(element)) is not None:
            _replace(element, text)
        elif element.tag in ("ul", "ol"):
            _mend_list(element)
        else:
            _lay_out(element, style.get("display", ""))
        if element.tag not in ("body", "head") and _is_hidden(element):
            hidden.append(element)
    return Marks(has_struck_text, has_scripts, hidden)


def _position_in(style: dict[str, str]) -> str | None:
    """Style sheets also raise a mark by making it small and moving it up."""
    size, top = style.get("font-size", ""), style.get("top", "")
    is_small = re.fullmatch(r"smaller|[1-8]\d%|0?\.[1-8]\d*r?em", size)
    is_moved_up = style.get("position") == "relative" and re.fullmatch(r"-(?:0?\.[3-9]\d*em|[3-9]p[xt])", top)
    return "super" if is_small and is_moved_up else style.get("vertical-align")


def _drop_control_characters(root: Any) -> None:
    """The parser lets them in, and the tree then refuses to move them."""
    for element in root.iter():
        if element.text and _CONTROL.search(element.text):
            element.text = _CONTROL.sub(" ", element.text)
        if element.tail and _CONTROL.search(element.tail):
            element.tail = _CONTROL.sub(" ", element.tail)


def _styles(root: Any) -> dict[Any, dict[str, str]]:
    """The properties that bear on the text, for each element that has any."""
    sheet = re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", "\n".join(style.text or "" for style in root.iter("style")))
    rules = []
    for rule in _CONDITIONAL_RULES.sub("", sheet).split("}"):
        selectors, _, declarations = rule.rpartition("{")
        if properties := _properties(declarations):
            with suppress(cssselect.SelectorError):
                rules += [(selector, properties) for selector in cssselect.parse(selectors)]
    styles: defaultdict[Any, dict[str, str]] = defaultdict(dict)
    for selector, properties in sorted(rules, key=lambda rule: rule[0].specificity()):
        if not selector.pseudo_element:
            with suppress(cssselect.SelectorError, etree.XPathError, ValueError):
                for element in root.xpath(cssselect.HTMLTranslator().selector_to_xpath(selector)):
                    styles[element] |= properties
    for element in root.xpath("//*[@style]"):
        styles[element] |= _properties(element.get("style"))
    return styles


def _properties(declarations: str) -> dict[str, str]:
    return {name.lower(): value.strip().lower() for name, value in _PROPERTY.findall(declarations)}


def _is_hidden(element: Any) -> bool:
    """Only by its own word. What a style sheet hides, it often shows again on another screen."""
    return element.get("hidden") is not None or _properties(element.get("style", "")).get("display") == "none"


def _shown_by(element: Any) -> str | None:
    """The text that stands for a picture, a control or a part of a formula."""
    match element.tag, len(element):
        case "img", _:
            return f"[{element.get('alt')}]" if element.get("alt") else ""
        case "input", _:
            return _value_of_input(element)
        case "select", _:
            return f" {', '.join(option.text_content().strip() for option in _chosen(element))} "
        case "textarea", _:
            return f" {element.text_content()} "
        case "rt", _:
            return f"({element.text_content()})"
        case "mfrac", 2:
            return fraction(*_contents(element))
        case "msup", 2:
            return _contents(element)[0] + raised(_contents(element)[1])
        case "msub", 2:
            return _contents(element)[0] + lowered(_contents(element)[1])
        case "msubsup", 3:
            base, below, above = _contents(element)
            return base + lowered(below) + raised(above)
        case "msqrt", _:
            return f"√{bracketed(''.join(_contents(element)))}"
        case "mroot", 2:
            return f"{bracketed(_contents(element)[0])}^(1/{bracketed(_contents(element)[1])})"
        case "mtd" | "mtr", _:
            return f"{element.text_content()}{',' if element.tag == 'mtd' else ';'} "
        case "math", _:
            return "".join(_contents(element))
    return None


def _contents(element: Any) -> list[str]:
    return [child.text_content().strip() for child in element]


def _value_of_input(control: Any) -> str:
    kind = control.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return " ☐ " if control.get("checked") is None else " ☒ "
    return "" if kind in ("hidden", "password", "file", "image") else f" {control.get('value', '')} "


def _chosen(select: Any) -> list[Any]:
    options = list(select.iter("option"))
    chosen = [option for option in options if option.get("selected") is not None]
    return chosen if select.get("multiple") is not None else chosen[-1:] or options[:1]


def _mend_list(listing: Any) -> None:
    """Editors put an inner list beside its item, not in it. And the library counts only 1, 2, 3."""
    for inner in listing.xpath("ul | ol"):
        if (item := next(inner.itersiblings("li", preceding=True), None)) is not None:
            item.append(inner)
    items, style = listing.findall("li"), listing.get("type", "1")
    step = 1 if listing.get("reversed") is None else -1
    if listing.tag == "ol" and (style != "1" or step < 0 or any(item.get("value") for item in items)):
        number = _number(listing.get("start"), 1 if step > 0 else len(items))
        for item in items:
            number = _number(item.get("value"), number)
            item.text = f"({counted(number, style)}) {item.text or ''}"
            number += step
        listing.tag = "ul"


def _number(written: str | None, otherwise: int) -> int:
    return int(written) if written and re.fullmatch(r"-?[0-9]{1,9}", written) else otherwise


def _lay_out(element: Any, display: str) -> None:
    """Keep apart the pieces that a style puts side by side, and make a table of what it lays out as one."""
    if element.tag in ("div", "span") and display in _TAGS_BY_DISPLAY:
        element.tag = _TAGS_BY_DISPLAY[display]
    if element.tag == "table" and display == "table" and element.find(".//tr") is None:
        element.tag = "div"
    if display == "inline-block" or element.tag == "button":
        element.tail = f" {element.tail or ''}"
    if display.endswith(("flex", "grid")):
        for child in element:
            child.tail = f" {child.tail or ''}"


def _empty(element: Any) -> None:
    """A cell that is struck out still holds its column."""
    if element.tag in ("td", "th"):
        element.text, element[:] = None, []
    elif element.tag in ("tr", "tbody", "thead", "tfoot"):
        for cell in list(element.iter("td", "th")):
            _empty(cell)
    else:
        _replace(element, "")


def _replace(element: Any, text: str) -> None:
    element.tag, element.text, element[:] = "font", _CONTROL.sub(" ", text), []
