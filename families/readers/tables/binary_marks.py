"""The marks of Excel's two binary formats. Record numbers and layouts are those of MS-XLS and MS-XLSB."""

from collections.abc import Iterator
from enum import IntEnum
from io import BytesIO
from struct import iter_unpack, unpack_from

from olefile import OleFileIO

from families.readers.archives import Archive
from families.readers.tables.binary_texts import xls_scripted_texts, xlsb_scripted_texts
from families.readers.tables.cells import SOME_ERROR, Cell, error_cell
from families.readers.tables.marks import BUILT_IN_FORMATS, Marks

_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_EXCEL_97 = 0x600


class _Xls(IntEnum):
    FORMULA, END, SHEET, NUMBERS, STYLE, NUMBER = 0x6, 0xA, 0x85, 0xBD, 0xE0, 0x203
    TRUTH_OR_ERROR, ROW, SHORT_NUMBER, FORMAT, BEGIN, TEXT = 0x205, 0x208, 0x27E, 0x41E, 0x809, 0xFD
    FONT, CONTINUED, SHARED_TEXTS = 0x31, 0x3C, 0xFC


class _Xlsb(IntEnum):
    ROW, SHORT_NUMBER, ERROR, NUMBER, FORMULA_NUMBER, FORMULA_ERROR = 0, 2, 3, 5, 9, 11
    FORMAT, STYLE, SHEET, MERGED, CELL_STYLES = 44, 47, 156, 176, 617
    TEXT, SHARED_TEXT, FONT = 7, 19, 43


def xls_marks(data: bytes) -> list[Marks]:
    stream = _workbook_stream(data)
    if unpack_from("<H", stream, 4)[0] != _EXCEL_97:
        raise NotImplementedError
    codes, styles, starts = dict(BUILT_IN_FORMATS), [], []
    positions, text_records, begun = list[int](), list[bytes](), 0
    for kind, body in _xls_records(stream, 0):
        begun = begun if kind == _Xls.CONTINUED else kind
        if begun == _Xls.SHARED_TEXTS:
            text_records.append(body)
        elif kind == _Xls.FONT:
            positions.append(body[8])
        elif kind == _Xls.FORMAT:
            number, length, is_wide = unpack_from("<HHB", body)
            codes[number] = body[5:].decode("utf-16-le" if is_wide & 1 else "latin-1", "replace")[:length]
        elif kind == _Xls.STYLE:
            styles.append(unpack_from("<H", body, 2)[0])
        elif kind == _Xls.SHEET:
            starts.append(unpack_from("<I", body)[0])
    formats = {index: codes.get(number, "") for index, number in enumerate(styles)}
    scripted = xls_scripted_texts(text_records, positions)
    return [_xls_sheet(stream, start, formats, scripted) for start in starts]


def _xls_sheet(stream: bytes, start: int, formats: dict[int, str], scripted: dict[int, str]) -> Marks:
    marks = Marks()
    for kind, body in _xls_records(stream, start):
        if kind in (_Xls.NUMBER, _Xls.SHORT_NUMBER, _Xls.FORMULA, _Xls.TEXT):
            marks.reach(*unpack_from("<HH", body))
        if kind == _Xls.ROW and body[12] & 0x20:
            marks.hidden_rows.add(unpack_from("<H", body)[0])
        elif kind == _Xls.TEXT:
            row, column, _, number = unpack_from("<HHHI", body)
            if number in scripted:
                marks.scripted[row, column] = scripted[number]
        elif kind == _Xls.NUMBERS:
            row, first = unpack_from("<HH", body)
            for column, (style, _) in enumerate(iter_unpack("<HI", body[4:-2]), first):
                marks.formats[row, column] = formats.get(style, "")
        elif kind in (_Xls.NUMBER, _Xls.SHORT_NUMBER, _Xls.FORMULA, _Xls.TRUTH_OR_ERROR):
            row, column, style = unpack_from("<HHH", body)
            marks.formats[row, column] = formats.get(style, "")
            if kind == _Xls.TRUTH_OR_ERROR and body[7]:
                marks.faults[row, column] = _error(body[6])
            elif kind == _Xls.FORMULA and body[12:14] == b"\xff\xff" and body[6] == 2:
                marks.faults[row, column] = _error(body[8])
    return marks


def _xls_records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """Of the section that begins there, without those of the charts inside it."""
    depth = 0
    while position + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, position)
        depth += (kind == _Xls.BEGIN) - (kind == _Xls.END)
        if depth <= 0:
            return
        if depth == 1:
            yield kind, stream[position + 4 : position + 4 + size]
        position += 4 + size


def _workbook_stream(data: bytes) -> bytes:
    with OleFileIO(BytesIO(data)) as container:
        return bytes(container.openstream("Workbook" if container.exists("Workbook") else "Book").read())


def xlsb_marks(archive: Archive) -> list[Marks]:
    codes, styles, positions = dict(BUILT_IN_FORMATS), list[int](), list[int]()
    has_styles = "xl/styles.bin" in archive
    for kind, body in _xlsb_records(archive.read("xl/styles.bin") if has_styles else b""):
        if kind == _Xlsb.FORMAT:
            codes[unpack_from("<H", body)[0]] = _wide_text(body, 2)
        elif kind == _Xlsb.FONT:
            positions.append(body[6])
        elif kind == _Xlsb.CELL_STYLES:
            styles.clear()  # those before are the named styles
        elif kind == _Xlsb.STYLE:
            styles.append(unpack_from("<H", body, 2)[0])
    formats = {index: codes.get(number, "") for index, number in enumerate(styles)}
    members = archive.related("xl/workbook.bin")
    ids = [_wide_text(body, 8) for kind, body in _xlsb_records(archive.read("xl/workbook.bin")) if kind == _Xlsb.SHEET]
    texts = archive.read("xl/sharedStrings.bin") if any(positions) and "xl/sharedStrings.bin" in archive else b""
    items = (body for kind, body in _xlsb_records(texts) if kind == _Xlsb.SHARED_TEXT)
    scripted = xlsb_scripted_texts(items, positions)
    return [_xlsb_sheet(archive.read(members[each][1]), formats, scripted) for each in ids]


def _xlsb_sheet(data: bytes, formats: dict[int, str], scripted: dict[int, str]) -> Marks:
    marks, row = Marks(), 0
    for kind, body in _xlsb_records(data):
        if _Xlsb.SHORT_NUMBER <= kind <= _Xlsb.FORMULA_ERROR:
            marks.reach(row, unpack_from("<I", body)[0])
        if kind == _Xlsb.ROW:
            row = unpack_from("<I", body)[0]
            marks.hidden_rows |= {row} if body[11] & 0x10 else set()
        elif kind in (_Xlsb.SHORT_NUMBER, _Xlsb.NUMBER, _Xlsb.FORMULA_NUMBER):
            column, style = unpack_from("<IH", body)
            marks.formats[row, column] = formats.get(style, "")
        elif kind == _Xlsb.TEXT:
            column, _, number = unpack_from("<III", body)
            if number in scripted:
                marks.scripted[row, column] = scripted[number]
        elif kind in (_Xlsb.ERROR, _Xlsb.FORMULA_ERROR):
            marks.faults[row, unpack_from("<I", body)[0]] = _error(body[8])
        elif kind == _Xlsb.MERGED:
            top, bottom, left = unpack_from("<III", body)
            marks.merged.append((top, bottom, left))
    return marks


def _xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(data):
        kind, position = _seven_bits_a_byte(data, position)
        size, position = _seven_bits_a_byte(data, position)
        yield kind, data[position : position + size]
        position += size


def _seven_bits_a_byte(data: bytes, position: int) -> tuple[int, int]:
    number = 0
    for shift in (0, 7, 14, 21):
        number |= (data[position] & 0x7F) << shift
        position += 1
        if data[position - 1] < 0x80:
            break
    return number, position


def _wide_text(body: bytes, start: int) -> str:
    return body[start + 4 : start + 4 + 2 * unpack_from("<I", body, start)[0]].decode("utf-16-le")


def _error(code: int) -> Cell:
    return error_cell(_ERRORS.get(code, SOME_ERROR))
