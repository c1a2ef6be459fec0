"""Fixes for how a short answer is written: they take off what surrounds it, and never look at the answer key."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from judges.repair.doubts import DOUBT
from judges.repair.headings import HEADING

_LONGEST = 20_000  # nothing longer is one short answer
_MOST_LAYERS = 8

_BOX = re.compile(
    r"<\|begin_of_box\|>(.*?)<\|end_of_box\|>|<\|START_RESPONSE\|>(.*?)(?:<\|END_RESPONSE\|>|\Z)|<answer>(.*?)</answer>"
    r"|<response>(.*?)</response>|<\|begin_of_(?:box|solution)\|>(.*?)(?:<\|end_of_solution\|>|\Z)"
    r"|\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}",
    re.DOTALL,
)
_EMPHASIS = re.compile(r"(?<![\w*`])(\*{1,3}|_{1,2}|`{1,2})(?=[^\s*`])([^\n*`]{1,500}?)(?<=\S)\1(?![\w*`])")
_LATEX = re.compile(r"\$([^$]+)\$|\\\((.+)\\\)|\\text\{([^{}]+)\}")
_QUOTE_PAIRS = '"" “” ”” „“ „” ＂＂ «» »« »» ‹› ›‹ 「」 ｢｣ 『』 《》 〈〉 【】 〔〕'
_QUOTED = re.compile(
    "|".join(["'(.+)'|‘(.+)’|‚(.+)‘", *(f"{pair[0]}([^{pair}]+){pair[1]}" for pair in _QUOTE_PAIRS.split())]),
    re.DOTALL,
)
# A question mark, which in Greek is `;`, or an ellipsis says that the model is not sure. And 5! is not 5.
_LAST_MARK = re.compile(r"(?:([.。．｡।॥۔։።។။,，、،；؛])(?<!\1\1)|(?<![\u0370-\u03ff]);|(?<=\.\w\.)\.|(?<=\D)[!！])\Z")
# `\w` lacks the vowel signs and points of the scripts from Hebrew to Khmer.
_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff\u1000-\u109f\u1780-\u17d3](?<!\d))++"
_WORD = rf"{_LETTERS}(?:['’-]{_LETTERS})?"
_WITHOUT_SPACES = r"\u0e01-\u0e4e\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_BEFORE_A_COLON = re.compile(
    rf"(?:{_WORD}(?:,? |[，、])){{0,7}}{_WORD}[ \xa0\u202f]?(?::\s+|：\s*|(?<=[{_WITHOUT_SPACES}]):)"
)
_START_OF_A_SENTENCE = re.compile(
    r"(?:(?:so|thus|therefore),? )?"
    rf"(?:(?:the|my|el|la|le|der|die|das|a|o|het|il) (?:{_WORD} ){{1,8}}?|it |answer )"
    r"(?:is|are|es|ist|lautet|est|é|è) +"
    r"|it['’]s +"
    r"|(?:所以|因此)?，?[\u3400-\u9fff]{0,8}?(?:答案|结果|結果|类别|類別|分类|分類|标签|標籤)(?:应该?|應該?)?[是为為] *"
    r"|(?:答え|回答|正解|結果|分類|カテゴリー?)は、? *|(?:정답은|답은|결과는|분류는) +|คำตอบคือ *"
    r"|(?:(?:правильный )?ответ|відповідь) [—–] +|svaret (?:är|er) +|odpowiedź to +|vastaus on +|jawabannya adalah +"
    r"|η απάντηση είναι +|(?:الإجابة هي|الجواب هو|התשובה היא) +|(?:उत्तर|जवाब) (?:है +|(?=.* है\Z))",
    re.IGNORECASE,
)
_COPULA = re.compile(r"(?:です|입니다| है)\Z")
"""These languages end the sentence on its "is"."""
_TYPOGRAPHY = str.maketrans("‘’‚ʼ′“”„″‐‑‒–—−", "'''''" + '""""' + "------")
_INITIALS = re.compile(r"(?<![\w.@/])(?:[^\W\d_]\.)+[^\W\d_](?![\w@/])")
_BLANKS = {
    "",
    "-",
    "--",
    "null",
    "none",
    "nil",
    "n/a",
    "na",
    "unknown",
    "empty",
    "blank",
    "no aplica",
    "ninguno",
    "ninguna",
}
_BLANKS |= {
    f"not {word}"
    for word in ("applicable", "available", "provided", "specified", "stated", "given", "found", "mentioned")
}


def fold(text: str) -> str:
    """What even an exact family forgives: trimming, case and Unicode form."""
    if not text.isascii():
        # Compatibility forms are folded (no-break space, full width), except those that change a value: 10², ½.
        text = "".join(
            char
            if unicodedata.decomposition(char).startswith(("<super>", "<sub>", "<fraction>"))
            else unicodedata.normalize("NFKD", char)
            for char in unicodedata.normalize("NFD", text)
        )
    return unicodedata.normalize("NFC", text.strip().casefold())


def plain_type(text: str) -> str:
    return " ".join(fold(text).translate(_TYPOGRAPHY).split())


def without_stops(text: str) -> str:
    """As in names: B.V. is BV, and "Brewing, Inc." is Brewing Inc. Marks inside numbers and addresses stay."""
    text = _INITIALS.sub(lambda initials: initials[0].replace(".", ""), plain_type(text))
    return re.sub(r"(?<=[^\W\d_])\.(?=,? |$)|(?<=[\w.]),(?= )", "", text)


def is_blank(text: str) -> bool:
    return plain_type(text) in _BLANKS


def readings(text: str, *, is_whole_reply: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The text, and then the same with one more layer taken off each time, each with the fixes so far."""
    layers: dict[str, Callable[[str], str]] = {"markdown": _markdown, "quotes": _quotes, "punctuation": _punctuation}
    layers = {"box": _box, **layers, "lead_in": _lead_in} if is_whole_reply else layers
    text, fixes = text.strip(), list[str]()
    yield text, ()
    for _ in range(_MOST_LAYERS if len(text) <= _LONGEST else 0):
        found = next(
            ((name, bare) for name, off in layers.items() if (bare := off(text).strip()) not in ("", text)), None
        )
        if found is None:
            return
        fixes, text = [*fixes, found[0]], found[1]
        yield text, tuple(dict.fromkeys(fixes))


def _box(text: str) -> str:
    """Only the one box that the reply ends on."""
    boxes = list(_BOX.finditer(text))
    if len({_inside(box).strip() for box in boxes}) != 1 or re.search(r"\w", text[boxes[-1].end() :]):
        return text
    sentence = re.split(r"[.!?]\s|\n", text[: boxes[-1].start()])[-1]
    return text if DOUBT.search(sentence) or sentence.endswith(("-", "−")) else _inside(boxes[-1])


def _markdown(text: str) -> str:
    if latex := _LATEX.fullmatch(text):
        return _inside(latex)
    text = (
        re.sub(r"^(?:#{1,6} +|[-*•] +(?=[^\W\d]|[*`\"]))", "", _EMPHASIS.sub(r"\2", text))
        if "\n" not in text
        else _EMPHASIS.sub(r"\2", text)
    )
    return re.sub(r"\\([_*#$%&-])", r"\1", text)


def _quotes(text: str) -> str:
    quoted = _QUOTED.fullmatch(text)
    return _inside(quoted) if quoted else text


def _punctuation(text: str) -> str:
    return _LAST_MARK.sub("", text[1:] if re.fullmatch("¡[^¡!]+!", text) else text)


def _lead_in(text: str) -> str:
    lead = _BEFORE_A_COLON.match(text)
    # Words that are not understood may deny what follows them.
    if lead and not (HEADING.search(lead[0]) or _START_OF_A_SENTENCE.match(re.sub(r"\s?[:：]", " ", lead[0]))):
        return text
    lead = lead or _START_OF_A_SENTENCE.match(text)
    if lead is None:
        return _COPULA.sub("", text)
    return text if DOUBT.search(lead[0]) else text[lead.end() :]


def _inside(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]
