"""Find the raised and lowered pieces of the texts that cells share in Excel's two binary formats."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from struct import iter_unpack, unpack_from

from families.readers.notation import lowered, raised

_SUPERSCRIPT, _SUBSCRIPT = 1, 2
_IS_WIDE, _HAS_PHONETICS, _HAS_RUNS = 1, 4, 8


def xls_scripted_texts(records: Sequence[bytes], positions: Sequence[int]) -> dict[int, str]:
    """Give them by their numbers. The table of texts is cut into `records`, and each font has one of `positions`."""
    if not (records and any(positions)):
        return {}
    positions = [*positions[:4], 0, *positions[4:]]  # no font has the number 4
    table, texts = _Records(records), {}
    for number in range(unpack_from("<I", table.take(8), 4)[0]):
        length, flags = unpack_from("<HB", table.take(3))
        runs = unpack_from("<H", table.take(2))[0] if flags & _HAS_RUNS else 0
        phonetics = unpack_from("<I", table.take(4))[0] if flags & _HAS_PHONETICS else 0
        characters = table.take_characters(length, is_wide=bool(flags & _IS_WIDE))
        if text := _scripted(characters, iter_unpack("<HH", table.take(4 * runs)), positions):
            texts[number] = text
        table.take(phonetics)
    return texts


def xlsb_scripted_texts(items: Iterable[bytes], positions: Sequence[int]) -> dict[int, str]:
    texts = {}
    for number, item in enumerate(items):
        has_runs, end = item[0] & 1, 5 + 2 * unpack_from("<I", item, 1)[0]
        runs = item[end + 4 : end + 4 + 4 * unpack_from("<I", item, end)[0]] if has_runs else b""
        if text := _scripted(item[5:end], iter_unpack("<HH", runs), positions):
            texts[number] = text
    return texts


def _scripted(characters: bytes, runs: Iterable[tuple[int, ...]], positions: Sequence[int]) -> str:
    """Give nothing if all of it is on the line. A run is the place of its first character, and a font's number."""
    starts = [(start, positions[font] if font < len(positions) else 0) for start, font in runs]
    if not any(position for _, position in starts):
        return ""
    pieces = []
    for (start, position), (end, _) in pairwise([(0, 0), *starts, (len(characters), 0)]):
        piece = characters[2 * start : 2 * end].decode("utf-16-le", "replace")
        pieces.append({_SUPERSCRIPT: raised, _SUBSCRIPT: lowered}.get(position, str)(piece))
    return "".join(pieces)


class _Records:
    """It reads on from the end of one record into the next."""

    def __init__(self, records: Sequence[bytes]) -> None:
        self._later, self._rest = iter(records), memoryview(b"")

    def take(self, size: int) -> bytes:
        taken = b""
        while len(taken) < size:
            if not self._rest:
                self._open_next()
            taken += self._take_here(size - len(taken))
        return taken

    def take_characters(self, length: int, *, is_wide: bool) -> bytes:
        """Give them as UTF-16. Where a text goes on in the next record, that says again how wide its characters are."""
        taken = b""
        while (left := length - len(taken) // 2) > 0:
            if not self._rest:
                is_wide = bool(self.take(1)[0] & _IS_WIDE)
            piece = self._take_here(2 * left if is_wide else left)
            taken += piece if is_wide else piece.decode("latin-1").encode("utf-16-le")
        return taken

    def _take_here(self, most: int) -> bytes:
        piece, self._rest = self._rest[:most], self._rest[most:]
        return bytes(piece)

    def _open_next(self) -> None:
        if (record := next(self._later, None)) is None:
            raise EOFError
        self._rest = memoryview(record)
