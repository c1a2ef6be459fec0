"""Fixes for how a short answer is written: they take off what surrounds it, and never look at the answer key."""

import re
import unicodedata
from collections.abc import Callable, Iterator

_LONGEST = 20_000  # nothing longer is one short answer
_MOST_LAYERS = 8

DOUBT = re.compile(
    r"n['’]t\b|\b(?:no|not|non|never|nor|neither|none|nothing|without|except\w*|exclud\w+|cannot|unless|if|whether|or|but"
    r"|versus|vs|than|instead|opposite|other|another|alternat\w+|else|also|second|next|least|previous\w*|former\w*|old"
    r"|earlier|original\w*|initial\w*|draft|example|eg|wrong|incorrect|invalid|false|bad|worst|mistake\w*|error|reject\w*"
    r"|avoid\w*|discard\w*|ruled|eliminat\w+|ignor\w+|unlikely|maybe|perhaps|possibl\w+|might|could|guess\w*|unsure"
    r"|uncertain|unclear|doubt\w*|minus|negative|over|under|above|below|about|around|approx\w*|nearly|almost|half|twice"
    r"|ni|sin|nunca|salvo|incorrect[oa]|quizás?|nicht|kein\w*|oder|falsch\w*|vielleicht|pas|ne|ou|sauf|não|talvez)\b",
    re.IGNORECASE,
)
"""Words that deny, hedge or change what follows them."""

_BOX = re.compile(
    r"<\|begin_of_box\|>(.*?)<\|end_of_box\|>|<\|START_RESPONSE\|>(.*?)(?:<\|END_RESPONSE\|>|\Z)|<answer>(.*?)</answer>"
    r"|<response>(.*?)</response>|<\|begin_of_(?:box|solution)\|>(.*?)(?:<\|end_of_solution\|>|\Z)"
    r"|\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}",
    re.DOTALL,
)
_EMPHASIS = re.compile(r"(?<![\w*`])(\*{1,3}|_{1,2}|`{1,2})(?=[^\s*`])([^\n*`]{1,500}?)(?<=\S)\1(?![\w*`])")
_LATEX = re.compile(r"\$([^$]+)\$|\\\((.+)\\\)|\\text\{([^{}]+)\}")
_QUOTED = re.compile(r"\"([^\"]+)\"|'(.+)'|“([^“”]+)”|‘(.+)’|«([^«»]+)»|„([^„“]+)“|「([^「」]+)」", re.DOTALL)
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)?"
_LEAD_IN = re.compile(
    rf"(?:{_WORD},? ){{0,7}}{_WORD} ?[:：]\s+"
    r"|(?:(?:so|thus|therefore),? )?"
    rf"(?:(?:the|my|el|la|le|der|die|das|a|o) (?:{_WORD} ){{1,8}}?|it |answer )(?:is|are|es|ist|est|é) +"
    r"|it['’]s +",
    re.IGNORECASE,
)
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
    # A question mark or an ellipsis says that the model is not sure, and 5! is not 5.
    return re.sub(r"(?:(?<!\.)[.。,;]|(?<=\.\w\.)\.|(?<=\D)!)\Z", "", text)


def _lead_in(text: str) -> str:
    lead = _LEAD_IN.match(text)
    return text if lead is None or DOUBT.search(lead[0]) else text[lead.end() :]


def _inside(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]
