"""The signs of symbol fonts, which store a tick or a minus under the code of some other character."""

_SYMBOL = dict(zip("abcdefghijklmnopqrstuvwxyzDFGLPQSW", "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩ", strict=True))
_SYMBOL |= {"£": "≤", "³": "≥", "´": "×", "¸": "÷", "¹": "≠", "»": "≈", "¥": "∞", "Ö": "√", "·": "•", "®": "→"}
_SYMBOL |= {"\xa0": "€", "¤": "/", "¢": "′", "²": "″", "×": "·", "å": "∑"}
_SYMBOL |= {char: char for char in " !#%&()+,-./0123456789:;<=>?[]_{|}°±"}
_DINGBATS = {**dict.fromkeys("34", "✓"), **dict.fromkeys("5678", "✗"), **dict.fromkeys("opqr", "☐")}
_DINGBATS |= {"l": "●", "n": "■", "u": "◆", "H": "★"}
_FONTS = {
    "wingdings2": {**dict.fromkeys("£*\x99", "☐"), **dict.fromkeys("QRSTUV", "☒"), "P": "✓", "O": "✗"},
    "wingdings": {
        **dict.fromkeys("opqr¨¡m", "☐"),
        **dict.fromkeys("xýþ¤", "☒"),
        **dict.fromkeys("§\x9flØv", "•"),
        "ü": "✓",
        "û": "✗",
        "n": "■",
        "à": "→",
        "è": "→",
        "J": "☺",
        "L": "☹",
    },
    "webdings": {"a": "✓", "r": "✗", "c": "☐", "g": "■"},
    "zapfdingbats": _DINGBATS,
    "zadb": _DINGBATS,
    "symbol": _SYMBOL,
}


def is_symbol_font(font: str) -> bool:
    return _family_of(font) in _FONTS


def in_font(text: str, font: str) -> str:
    """Programs store such a code as it is, or move it to the private area from F000."""
    if (signs := _FONTS.get(_family_of(font))) is None:
        return text
    return "".join(signs.get(chr(ord(char) - 0xF000) if "\uf000" <= char <= "\uf0ff" else char, char) for char in text)


def _family_of(font: str) -> str:
    return font.lower().replace(" ", "").rpartition("+")[2].removesuffix("-regular").removesuffix("mt")
