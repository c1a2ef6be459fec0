"""A PowerPoint deck slide by slide, each in the order in which it is read."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple
from zipfile import BadZipFile

import pptx
from pptx.exc import PythonPptxError
from pptx.oxml import parse_xml

from families.family import FamilyError
from families.prompts import Part
from families.readers import notation
from families.readers.attachments import equations
from families.readers.attachments.office import checked_package
from families.readers.attachments.pictures import read_picture
from families.readers.attachments.symbols import in_font

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


class _Block(NamedTuple):
    """The text of one shape, and its place."""

    top: int
    left: int
    bottom: int
    right: int
    lines: list[str]

    def shares_column_with(self, other: "_Block") -> bool:
        overlap = min(self.right, other.right) - max(self.left, other.left)
        return 2 * overlap > min(self.right - self.left, other.right - other.left)


def read_slides(data: bytes, name: str, remarks: list[str]) -> list[Part]:
    try:
        deck = pptx.Presentation(io.BytesIO(checked_package(data, name)))
        numbered = list(enumerate(deck.slides, 1))
        shown = [(number, slide) for number, slide in numbered if slide.element.get("show") not in ("0", "false")]
        texts = [(number, _slide_text(slide)) for number, slide in shown]
    except (PythonPptxError, BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, NotImplementedError):
        raise FamilyError(f"{name} is damaged, has a password or is not a .pptx file. Save it again.") from None
    related = [relation for _, slide in shown for relation in slide.part.rels.values() if not relation.is_external]
    kinds = [(relation.reltype.rpartition("/")[2], relation.target_part) for relation in related]
    pictures = [part for kind, part in kinds if kind == "image"]
    if len(shown) < len(numbered):
        remarks.append(f"{name}: its hidden slides are not shown.")
    if any(_is_struck(look) for _, slide in shown for look in slide.element.iter(_A + "rPr")):
        remarks.append(f"{name}: struck-out text is not shown.")
    if any(kind in ("oleObject", "package", "chartEx", "comments") for kind, _ in kinds):
        remarks.append(f"{name}: its comments and embedded objects are not shown.")
    if not any(text for _, text in texts):
        pictures = [part for part in pictures if not part.content_type.endswith(("emf", "wmf"))]
        if pictures:
            remarks.append(f"{name}: it has no text, so its pictures are shown and the model needs vision.")
        return [image for part in pictures for image in read_picture(part.blob, name, remarks)]
    if pictures:
        remarks.append(f"{name}: its pictures are not shown.")
    return [f"[Slide {number}]\n{text}".rstrip() for number, text in texts]


def _slide_text(slide: Any) -> str:
    # A shape with an equation is stored beside a picture of it, and the library would pass over both.
    for choices in list(slide.element.iter("{*}AlternateContent")):
        for shape in choices.findall("{*}Choice[1]/*"):
            choices.addprevious(shape)
        choices.getparent().remove(choices)
    title = slide.shapes.title
    lines = _paragraphs(title.text_frame._txBody) if title is not None and title.has_text_frame else []
    lines += _in_order(list(_blocks([shape for shape in slide.shapes if shape != title], slide)))
    frame = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes := [] if frame is None else _paragraphs(frame._txBody):
        lines += ["[Speaker notes]", *notes]
    return "\n".join(lines)


def _blocks(shapes: Any, slide: Any) -> Iterator[_Block]:
    for shape in shapes:
        if any(properties.get("hidden") in ("1", "true") for properties in shape.element.findall("*/{*}cNvPr")):
            continue
        if hasattr(shape, "shapes"):
            yield from (_on_the_slide(block, shape.element) for block in _blocks(shape.shapes, slide))
        elif lines := _lines_of(shape, slide):
            top, left = shape.top or 0, shape.left or 0
            yield _Block(top, left, top + (shape.height or 0), left + (shape.width or 0), lines)


def _on_the_slide(block: _Block, group: Any) -> _Block:
    """A group's members keep the places that they had before it was moved or stretched."""
    frame = [group.find(f"{{*}}grpSpPr/{_A}xfrm/{_A}{name}") for name in ("off", "ext", "chOff", "chExt")]
    if any(part is None for part in frame):
        return block
    start, size, own_start, own_size = frame

    def moved(place: int, axis: str) -> int:
        stretch = int(size.get(f"c{axis}")) / (int(own_size.get(f"c{axis}")) or 1)
        return round(int(start.get(axis)) + (place - int(own_start.get(axis))) * stretch)

    top, left, bottom, right = map(moved, block[:4], "yxyx")
    return _Block(top, left, bottom, right, block.lines)


def _lines_of(shape: Any, slide: Any) -> list[str]:
    element = shape.element
    if (table := element.find(f".//{_A}tbl")) is not None:
        return notation.table_lines([list(map(_cell_text, row.findall(_A + "tc"))) for row in table.findall(_A + "tr")])
    if (chart := element.find(f".//{_C}chart")) is not None:
        return _chart_lines(parse_xml(slide.part.related_part(chart.get(_R + "id")).blob))
    if (diagram := element.find(".//{*}relIds")) is not None:
        return _diagram_lines(parse_xml(slide.part.related_part(diagram.get(_R + "dm")).blob))
    return [line for body in element.findall("{*}txBody") for line in _paragraphs(body)]


def _cell_text(cell: Any) -> str:
    is_covered = any(cell.get(name) in ("1", "true") for name in ("hMerge", "vMerge"))
    return (
        ""
        if is_covered
        else notation.one_line(line for body in cell.findall(_A + "txBody") for line in _paragraphs(body))
    )


def _chart_lines(chart: Any) -> list[str]:
    """A chart stores the values that it draws."""

    counts_from_1904 = any(system.get("val", "1") in ("1", "true") for system in chart.iter(_C + "date1904"))
    first_day = date(1904, 1, 1) if counts_from_1904 else date(1899, 12, 30)

    def points(series: Any, *names: str) -> dict[str, str]:
        holders = [holder for name in names for holder in series.findall(_C + name)]
        # Of several levels of categories, the innermost comes first.
        stored = reversed([point for holder in holders for point in holder.iter(_C + "pt")])
        return {point.get("idx"): _point_text(point, first_day) for point in stored}

    titles = [
        line for title in chart.iter(_C + "title") for text in title.iter(_C + "rich") for line in _paragraphs(text)
    ]
    lines = [f"[Chart] {'; '.join(titles)}".rstrip()]
    for series in chart.iter(_C + "ser"):
        categories, values = points(series, "cat", "xVal"), points(series, "val", "yVal")
        pairs = [f"{categories.get(index, int(index) + 1)}: {values[index]}" for index in sorted(values, key=int)]
        label = " ".join(name.text or "" for name in series.findall(f"{_C}tx//{_C}v"))
        lines.append(f"{label or 'Values'} ({'; '.join(pairs)})")
    return lines


def _point_text(point: Any, first_day: date) -> str:
    """A date is stored as a number of days, and a percentage as a share."""
    text = point.findtext(_C + "v") or ""
    if not point.getparent().tag.startswith(_C + "num"):
        return text
    form = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", point.getparent().findtext(_C + "formatCode") or "").lower()
    with suppress(ValueError, OverflowError):
        if re.search("yy|dd|mmm|d/|/d", form):
            return (first_day + timedelta(days=float(text))).isoformat()
        return f"{100 * float(text):.12g}%" if "%" in form else f"{float(text):.15g}"
    return text


def _diagram_lines(diagram: Any) -> list[str]:
    """SmartArt is a nested list, stored as points and their connections."""
    points = {point.get("modelId"): point for point in diagram.iter("{*}pt")}
    links = [link for link in diagram.iter("{*}cxn") if link.get("type", "parOf") == "parOf"]
    links.sort(key=lambda link: int(link.get("srcOrd", 0)))

    def below(parent: str, depth: int) -> Iterator[str]:
        for child in [link.get("destId") for link in links if link.get("srcId") == parent]:
            if (point := points.pop(child, None)) is not None:
                if text := notation.one_line(line for body in point.findall("{*}t") for line in _paragraphs(body)):
                    yield f"{'  ' * depth}- {text}"
                yield from below(child, depth + 1)

    roots = [name for name, point in points.items() if point.get("type") == "doc"]
    return [line for root in roots for line in below(root, 0)]


def _paragraphs(body: Any) -> list[str]:
    paragraphs = [(paragraph, notation.settled(_text(paragraph))) for paragraph in body.findall(_A + "p")]
    is_nested = any(_level(paragraph) for paragraph, _ in paragraphs)
    lines, counts = [], dict[int, int]()
    for paragraph, text in paragraphs:
        if not text.strip():
            continue
        level, numbering = _level(paragraph), paragraph.find(f"{_A}pPr/{_A}buAutoNum")
        count = counts.get(level)
        counts = {outer: number for outer, number in counts.items() if outer < level}
        label = "- " if is_nested or paragraph.find(f"{_A}pPr/{_A}buChar") is not None else ""
        if numbering is not None:
            counts[level] = int(numbering.get("startAt", 1)) if count is None else count + 1
            label = f"{notation.counted(counts[level], _NUMBER_STYLES.get(numbering.get('type', '')[:7], '1'))}. "
        lines.append(f"{'  ' * level}{label}{text}")
    return lines


def _level(paragraph: Any) -> int:
    properties = paragraph.find(_A + "pPr")
    return 0 if properties is None else min(int(properties.get("lvl", 0)), 8)


def _text(element: Any) -> str:
    if (equation := equations.structure(element, _text)) is not None:
        return equation
    if element.tag in (_A + "t", equations.M + "t"):
        return str(element.text or "")
    if element.tag == _A + "br":
        return "\n"
    text, look = "".join(map(_text, element)), element.find(_A + "rPr")
    if look is None:
        return text
    if _is_struck(look):
        return ""
    for font in look.findall(_A + ("sym" if "\uf000" <= max(text, default="") <= "\uf0ff" else "latin")):
        text = in_font(text, font.get("typeface", ""))
    shift = float(look.get("baseline", "0").rstrip("%"))
    return notation.raised(text) if shift > 0 else notation.lowered(text) if shift < 0 else text


def _is_struck(look: Any) -> bool:
    return look.get("strike") in ("sngStrike", "dblStrike")


def _in_order(blocks: list[_Block]) -> list[str]:
    """From the top down. Shapes that stand in columns stay with the heading above them."""
    rows: list[list[_Block]] = []
    for block in sorted(blocks):
        first = rows[-1][0] if rows else None
        is_level = first and 2 * (block.top - first.top) < min(first.bottom - first.top, block.bottom - block.top)
        if is_level and not any(block.shares_column_with(other) for other in rows[-1]):
            rows[-1].append(block)
        else:
            rows.append([block])
    lines: list[str] = []
    while rows:
        heads = sorted(rows.pop(0), key=lambda block: block.left)
        grid: list[list[_Block | None]] = [[*heads]]
        while len(heads) > 1 and rows and (row := _under(heads, rows[0])):
            grid.append(row)
            rows.pop(0)
        if len(heads) > 1 and all(len(block.lines) == 1 for row in grid for block in row if block):
            lines += notation.table_lines(
                [[notation.one_line(block.lines) if block else "" for block in row] for row in grid]
            )
        else:
            columns = zip(*grid, strict=True)
            lines += [line for column in columns for block in column if block for line in block.lines]
    return lines


def _under(heads: list[_Block], row: list[_Block]) -> list[_Block | None]:
    """Give the row's shapes by column, or nothing if they do not keep to these columns."""
    cells: list[_Block | None] = [None] * len(heads)
    for block in row:
        columns = [column for column, head in enumerate(heads) if head.shares_column_with(block)]
        if len(columns) != 1 or cells[columns[0]]:
            return []
        cells[columns[0]] = block
    return cells
