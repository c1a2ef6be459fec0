"""The text in the RTF body of an Outlook message. For a message written in HTML, that is the HTML: see [MS-OXRTFEX]."""

import re
from dataclasses import dataclass, replace

_TOKEN = re.compile(rb"\\([a-z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL)
_FONT = re.compile(rb"\\f(\d+)[^;{}]*?\\fcharset(\d+)")
_UNSEEN = (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"object")
_CHARACTERS = {
    b"par": "\n",
    b"line": "\n",
    b"row": "\n",
    b"tab": "\t",
    b"cell": " | ",
    b"bullet": "•",
    b"~": "\xa0",
    b"lquote": "‘",
    b"rquote": "’",
    b"ldblquote": "“",
    b"rdblquote": "”",
    b"endash": "–",
    b"emdash": "—",
    b"_": "-",
    b"{": "{",
    b"}": "}",
    b"\\": "\\",
}
_CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256}
_CODE_PAGES |= {0: 1252, 186: 1257, 204: 1251, 222: 874, 238: 1250}


@dataclass(slots=True)
class _Group:
    code_page: int
    is_unseen: bool = False
    is_only_for_rtf: bool = False
    is_markup: bool = False
    fallback_length: int = 1


def text_in_rtf(rtf: bytes) -> str:
    stated = re.search(rb"\\ansicpg(\d+)", rtf)
    usual = int(stated[1]) if stated else 1252
    fonts = {number: _CODE_PAGES.get(int(charset), usual) for number, charset in _FONT.findall(rtf)}
    groups, pieces, to_skip = [_Group(usual)], list[str](), 0
    pending = bytearray()  # the bytes of one letter may come in several tokens
    for token in _TOKEN.finditer(rtf):
        word, number, byte, sign, brace, literal = token.groups()
        group = groups[-1]
        is_shown = not group.is_unseen and (group.is_markup or not group.is_only_for_rtf)
        if byte or literal:
            written = bytes.fromhex(byte.decode()) if byte else literal
            pending += written[to_skip:] if is_shown else b""
            to_skip = max(to_skip - len(written), 0)
            continue
        pieces.append(pending.decode(f"cp{usual if group.is_markup else group.code_page}", "replace"))
        pending, to_skip = bytearray(), 0
        if brace == b"{":
            groups.append(replace(group))
        elif brace:
            groups = groups[:-1] or groups
        elif sign == b"*":
            group.is_markup = rtf.startswith(b"\\htmltag", token.end())
            group.is_unseen |= not group.is_markup
        elif word in _UNSEEN:
            group.is_unseen = True
        elif word == b"htmlrtf":
            group.is_only_for_rtf = number != b"0"
        elif word == b"f":
            group.code_page = fonts.get(number, usual)
        elif word == b"uc":
            group.fallback_length = int(number or 1)
        elif word == b"u" and number:
            pieces.append(chr(int(number) % 0x10000) if is_shown else "")
            to_skip = group.fallback_length
        elif is_shown:
            pieces.append(_CHARACTERS.get(word or sign, ""))
    return "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").strip("\0")
