"""From the bytes of a text file to its text. An encoding that the bytes do not show is never taken on trust."""

import codecs
import re

from families.family import FamilyError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig", "UTF-8"),
    (codecs.BOM_UTF32_LE, "utf-32", "UTF-32"),
    (codecs.BOM_UTF32_BE, "utf-32", "UTF-32"),
    (codecs.BOM_UTF16_LE, "utf-16", "UTF-16"),
    (codecs.BOM_UTF16_BE, "utf-16", "UTF-16"),
)
# What Excel's three older kinds of CSV are in, on a Western computer.
_WINDOWS, _MACINTOSH, _DOS = "Windows-1252", "Macintosh", "cp850"

_SMALL = "áéíóúñüàèìòùâêîôûçãõäößëïåøæœ"
_CAPITALS = "ÁÉÍÓÚÑÜÀÈÌÒÙÂÊÎÔÛÇÃÕÄÖËÏÅØÆŒ"
_LETTER, _ACCENTED = f"[a-zA-Z{_SMALL}{_CAPITALS}]", f"[{_SMALL}{_CAPITALS}]"
_SIGNS = "€£¥¢°ºª¿¡«»“”„‘’´–—…•·×÷±§©®™µ²³½¼¾\xa0"
_IMPLAUSIBLE = re.compile(
    "|".join(
        (
            rf"[^\x00-\x7f{_SMALL}{_CAPITALS}{_SIGNS}]",
            # Letters in the wrong case.
            rf"(?<=[a-z{_SMALL}])[{_CAPITALS}]|(?<=[A-Z]{{2}})(?!ß)[{_SMALL}]|[{_SMALL}](?=[A-Z])",
            rf"[{_CAPITALS}](?=[A-Z][a-z])|(?<=[A-Z])[{_CAPITALS}](?=[a-z])",
            # Letters where no Western language has them. Other alphabets come out as runs of these.
            rf"(?<={_ACCENTED}{{2}}){_ACCENTED}|\b{_ACCENTED}{{2}}\b|œ(?![uil])|ç(?![aouãõáóúâ])",
            rf"\b(?![ÀÉÈÓÅØàéèóåáô]){_ACCENTED}\b(?!\.)",
            # Signs in the place of letters.
            rf"(?<={_LETTER})[¿¡£¥¢„§½¼¾]|[£¥¢](?={_LETTER})|µ(?=[A-Za-z]{{3}})",
            rf"(?<={_LETTER})[€°«»“”‘•×÷±©®™²³…](?=[a-z{_SMALL}])",
        )
    )
)
# Possible in Windows-1252, but these bytes are also ñ, ó and í on a Macintosh, and á in MS-DOS.
_DOUBTFUL = re.compile(
    rf"(?<={_LETTER})(?:[–—](?=[a-z])|\xa0(?=[a-z\s,.]|$)|(?<=\w\w)(?<!qu|ll|rd)’(?![stdm]\b|ll|re|ve)(?=[a-z]))"
)
_FOREIGN_WORD = re.compile(r"[^\x00-@\[-`{-\x7f]{0,20}[^\x00-\x7f][^\x00-@\[-`{-\x7f]{0,20}")
_SAMPLE_CHARS = 200_000


def decode(data: bytes, name: object, declared: str | None = None, *, option: str = "") -> tuple[str, str]:
    """The text, and its encoding in words if that is not UTF-8. `option` is how the user can declare one."""
    remedy = "Save the file as UTF-8" + (f", or name its encoding, as in {option}." if option else ".")
    # A byte order mark outranks a declaration, which may be meant for another of the user's files.
    for mark, codec, label in _MARKS:
        if data.startswith(mark):
            return _strictly(data, codec, label, name, remedy), "" if label == "UTF-8" else label
    if declared:
        return _strictly(data, declared, declared, name, remedy), declared
    even, odd = data[:4000:2].count(0), data[1:4000:2].count(0)
    if abs(even - odd) > len(data[:4000]) / 5:
        return _strictly(data, "utf-16-be" if even > odd else "utf-16-le", "UTF-16", name, remedy), "UTF-16"
    try:
        return data.decode(), ""
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
    valid = len(re.findall(r"[^\x00-\x7f]", data.decode(errors="ignore")))
    if valid * 10 > len(re.findall(rb"[\x80-\xff]", data)):
        raise FamilyError(f"{name}, line {line}: the text is not UTF-8 here, though other parts may be. {remedy}")
    return _older(data, f"{name}, line {line}", remedy)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """Without the code fence that a copy from a chat brings along. Line numbers stay as they were."""
    fenced = re.fullmatch(r"(\s*)```\w*[ \t]*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def _strictly(data: bytes, codec: str, label: str, name: object, remedy: str) -> str:
    try:
        return data.decode(codec).lstrip("\ufeff")
    except LookupError:
        raise FamilyError(f"{name}: there is no encoding {codec!r}. Some are utf-8, windows-1250 and cp850.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise FamilyError(f"{name}, line {line}: the text is not {label}. {remedy}") from None


def _older(data: bytes, place: str, remedy: str) -> tuple[str, str]:
    """Nearly any bytes are valid in each of these, so the choice goes by which makes words of them."""
    is_macintosh = b"\r" in data and b"\r\n" not in data
    order = (_MACINTOSH, _WINDOWS, _DOS) if is_macintosh else (_WINDOWS, _MACINTOSH, _DOS)
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE_CHARS]
    samples = {codec: sample.decode(codec, "replace") for codec in order}
    flaws = {codec: len(_IMPLAUSIBLE.findall(text)) for codec, text in samples.items()}
    best = min(order, key=flaws.__getitem__)
    has_rival = sum(count == flaws[best] for count in flaws.values()) > 1
    is_usual = best == order[0] and not _DOUBTFUL.search(samples[best])
    words = {codec: _FOREIGN_WORD.findall(text)[:3] for codec, text in samples.items()}
    if flaws[best] * 10 > len(re.findall(rb"[\x80-\xff]", sample)) or (has_rival and not is_usual):
        readings = ", ".join(f"{found[0]!r} in {codec}" for codec, found in words.items())
        raise FamilyError(f"{place}: the text is not UTF-8, and its encoding is unclear: it reads {readings}. {remedy}")
    text = _strictly(data, best, best, place.rpartition(", line")[0], remedy)
    return text, f"{'MS-DOS (cp850)' if best == _DOS else best}, as in {max(words[best], key=len)!r}"
