"""How plain text shows what a document shows by position: raised and lowered text, fractions, tables and lists.

A reader wraps each piece with `raised`, `lowered` or `fraction`, and passes its whole text through `settled`. Only then
is it known what stands beside a piece, and so how to keep its digits apart from its neighbours'.
"""

import re
from collections.abc import Iterable, Sequence

# Unicode sets these aside for use inside a program.
_RAISED, _LOWERED, _END, _APART = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_PIECE = f"[^{_RAISED}{_LOWERED}{_END}]*"
_NEIGHBOURS = re.compile(f"([{_RAISED}{_LOWERED}]){_PIECE}{_END}(?:\\1{_PIECE}{_END})+")
_SLANTED_FRACTION = re.compile(f"{_RAISED}(\\d+){_END}[/⁄∕]{_LOWERED}?(\\d+){_END}?")
_SCRIPT = re.compile(f"([{_RAISED}{_LOWERED}])({_PIECE}){_END}(?=([.,]?\\d)?)")
_ONE_TERM = re.compile(r"[-+−]?\w+(?:[.,]\d+)?|\[[^\[\]]*\]|\([^()]*\)")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th", "er", "re", "ère", "ème", "e", "º", "ª")
_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


def raised(text: str) -> str:
    return f"{_RAISED}{text}{_END}" if text else ""


def lowered(text: str) -> str:
    return f"{_LOWERED}{text}{_END}" if text else ""


def fraction(numerator: str, denominator: str) -> str:
    return f"{_APART}{bracketed(numerator)}/{bracketed(denominator)}{_APART}"


def bracketed(text: str) -> str:
    text = settled(text).strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def settled(text: str) -> str:
    """Write `250^1`, `H_2O` and `2 1/3`. A mark before a number gets brackets, as in `^(1)30 days`."""
    text = _NEIGHBOURS.sub(lambda run: run[0].replace(_END + run[1], ""), text)
    text = _SLANTED_FRACTION.sub(rf"{_APART}\1/\2{_APART}", text)
    count = 1
    while count:  # from the innermost outwards
        text, count = _SCRIPT.subn(_written_script, text)
    text = re.sub(rf"(?<=[\w)]){_APART}+(?=[\w(])", " ", text)
    return re.sub(f"[{_RAISED}-{_APART}]", "", text)


def _written_script(script: re.Match[str]) -> str:
    text, is_raised, is_before_number = script[2].strip(), script[1] == _RAISED, bool(script[3])
    has_value = any(char.isalnum() for char in text)
    if not has_value or text.startswith(("[footnote", "[endnote")) or (is_raised and text in _ORDINAL_ENDINGS):
        return script[2]
    if script[2][-1].isspace():
        is_before_number = False
    written = f"({text})" if is_before_number and text[-1].isalnum() else bracketed(text)
    return script[2].replace(text, ("^" if is_raised else "_") + written)


def one_line(lines: Iterable[str]) -> str:
    """A cell's lines. A space alone would make one number of 1 above 200."""
    text = "\n".join(line.strip() for block in lines for line in block.split("\n") if line.strip())
    return re.sub(r"(?<=\d)\n(?=[-+−]?\d)", "; ", text).replace("\n", " ")


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """A bar at the start of a row could be taken for its edge, so then every row gets its edges."""
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    if any(row and not row[0] and any(row) for row in rows):
        return [f"| {line} |" for line in lines]
    return lines


def inner_table(rows: Sequence[Sequence[str]]) -> str:
    """A table inside a cell, whose bars would be counted as the outer table's."""
    if all(len(row) <= 1 for row in rows):
        return one_line(cell for row in rows for cell in row)
    return " ".join(f"[{'; '.join(row)}]" for row in rows if any(row))


def counted(number: int, style: str) -> str:
    """A list item's number, in the style of `1`, `01`, `a`, `A`, `i` or `I`."""
    if style.lower() == "a" and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.lower() == "i" and 0 < number < 1000:
        text = ""
        for letters, worth in _ROMAN:
            text, number = text + letters * (number // worth), number % worth
    else:
        text = str(number).zfill(2 if style == "01" else 1)
    return text.upper() if style.isupper() else text
