"""The small shapes that a PDF page draws: frames that may be check boxes, ticks and crosses."""

import ctypes
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from families.readers.attachments.pdf_geometry import Box

# In points.
_SMALLEST, LARGEST_BOX, _NEAR = 5, 26, 1.6
_MOST_PATHS, _MOST_SEGMENTS, _MOST_SHAPES = 5000, 400, 1500
"""A page with more is a drawing."""
_MOST_NEIGHBOURS = 24
"""A shape with more around it is part of a bar code or a logo."""
_Point = tuple[float, float]


class _Shape(NamedTuple):
    """This is one unbroken piece of a path."""

    points: list[_Point]
    has_curves: bool

    @property
    def box(self) -> Box:
        across, up = zip(*self.points, strict=True)
        return Box(min(across), min(up), max(across), max(up))


class Drawn(NamedTuple):
    squares: list[Box]
    possible_boxes: list[Box]
    """Round frames and small pictures, which may also be icons."""
    ticks: dict[Box, str]


def drawn_on(page: pdfium.PdfPage, angle: int) -> Drawn:
    """`angle` is that of the page's text."""
    every = _small_shapes(page)
    boxes = [shape.box for shape in every]
    shapes = [shape for shape, box in zip(every, boxes, strict=True) if max(box.width, box.height) >= _SMALLEST - _NEAR]
    if len(shapes) > _MOST_SHAPES:
        return Drawn([], [], {})
    crowds = Counter((box.centre // LARGEST_BOX, box.middle // LARGEST_BOX) for box in boxes)

    def is_alone(box: Box) -> bool:
        columns, rows = ({(middle + step) // LARGEST_BOX for step in (-10, 10)} for middle in (box.centre, box.middle))
        return sum(crowds[column, row] for column in columns for row in rows) <= _MOST_NEIGHBOURS

    shapes = [shape for shape in shapes if is_alone(shape.box)]
    straight, curved = ([shape for shape in shapes if shape.has_curves is wanted] for wanted in (False, True))
    squares = [*_frames(straight), *_frames_of_lines(straight)]
    return Drawn(squares, [*_frames(curved), *_small_pictures(page)], _ticks(shapes, angle))


def _objects(page: pdfium.PdfPage, kind: int) -> Iterator[tuple[pdfium.PdfObject, pdfium.PdfMatrix]]:
    """Each with the matrix that puts it on the page, through the groups that it lies in."""
    matrices = {0: pdfium.PdfMatrix()}
    for drawn in page.get_objects([kind, raw.FPDF_PAGEOBJ_FORM]):
        matrices[drawn.level + 1] = drawn.get_matrix().multiply(matrices[drawn.level])
        if drawn.type == kind:
            yield drawn, matrices[drawn.level + 1]


def _small_shapes(page: pdfium.PdfPage) -> list[_Shape]:
    shapes: list[_Shape] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for count, (path, matrix) in enumerate(_objects(page, raw.FPDF_PAGEOBJ_PATH)):
        if count > _MOST_PATHS:
            return []
        segments = raw.FPDFPath_CountSegments(path)
        for index in range(segments if segments <= _MOST_SEGMENTS else 0):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_MOVETO or not index:
                shapes.append(_Shape([], has_curves=False))
            shapes[-1].points.append(matrix.on_point(x.value, y.value))
            if kind == raw.FPDF_SEGMENT_BEZIERTO:
                shapes[-1] = shapes[-1]._replace(has_curves=True)
    return [shape for shape in shapes if max(shape.box.width, shape.box.height) <= LARGEST_BOX]


def _small_pictures(page: pdfium.PdfPage) -> list[Box]:
    """Reports often print their check boxes as pictures."""
    boxes = [Box(*matrix.on_rect(0, 0, 1, 1)) for _, matrix in _objects(page, raw.FPDF_PAGEOBJ_IMAGE)]
    return [box for box in boxes[:_MOST_SHAPES] if _is_square(box)]


def _is_square(box: Box) -> bool:
    return box.height >= _SMALLEST and box.height <= LARGEST_BOX and 0.75 < box.width / box.height < 1.34


def _frames(shapes: Sequence[_Shape]) -> Iterator[Box]:
    """Squares, with or without round corners, and circles."""
    for shape in shapes:
        box = shape.box
        if _is_square(box) and len(shape.points) >= 4:
            leeway = box.height / 6
            from_edge = (min(x - box.left, box.right - x, y - box.bottom, box.top - y) for x, y in shape.points)
            is_closed = math.dist(shape.points[0], shape.points[-1]) < leeway or not shape.has_curves
            is_slanted = any(min(abs(a[0] - b[0]), abs(a[1] - b[1])) > leeway for a, b in pairwise(shape.points))
            if max(from_edge) < leeway and is_closed and (shape.has_curves or not is_slanted):
                yield box


def _frames_of_lines(shapes: Sequence[_Shape]) -> Iterator[Box]:
    """Squares whose four sides are drawn one by one."""
    boxes = [shape.box for shape in shapes]
    flat, upright = [box for box in boxes if box.height <= _NEAR], [box for box in boxes if box.width <= _NEAR]
    for pair in combinations(flat, 2):
        if abs(pair[0].centre - pair[1].centre) < _NEAR and _is_square(whole := reduce(Box.joined, pair)):
            sides = [side.centre for side in upright if abs(side.middle - whole.middle) < _NEAR]
            if all(any(abs(side - edge) < _NEAR for side in sides) for edge in (whole.left, whole.right)):
                yield whole


def _ticks(shapes: Sequence[_Shape], angle: int) -> dict[Box, str]:
    """A tick dips and then rises higher than it began. A cross is two slanted strokes in one place."""
    ticks, slashes = {}, list[tuple[Box, bool]]()
    for shape in shapes:
        points = [Box(x, y, x, y).turned(angle)[:2] for x, y in shape.points]
        box = _Shape(points, shape.has_curves).box
        if min(box.width, box.height) < _SMALLEST - _NEAR:
            continue
        first, lowest, last = min(points), min(points, key=lambda point: point[1]), max(points)
        if len(points) == 2:
            slashes.append((shape.box, last[1] > first[1]))
            continue
        is_hollow = not any(x < lowest[0] and y > box.top - box.height / 5 for x, y in points)
        is_filled_triangle = len(points) == 4 and math.dist(points[0], points[-1]) < 0.1
        dips = first[0] + box.width / 8 < lowest[0] < box.centre and first[1] > lowest[1] + box.height / 5
        if dips and is_hollow and last[1] > box.top - box.height / 4 and not is_filled_triangle:
            ticks[shape.box] = "✓"
    for (one, rises), (other, also_rises) in combinations(slashes, 2):
        if rises != also_rises and math.dist((one.centre, one.middle), (other.centre, other.middle)) < one.height / 4:
            ticks[one.joined(other)] = "✗"
    return ticks
