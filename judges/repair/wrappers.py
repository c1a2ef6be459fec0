"""Take off what models put around an answer: reasoning, end tokens, code fences and invisible characters."""

import re

INVISIBLE = "\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\u00ad"

_TAG = r"(?:seed:|mm:)?(?:think|thinking|thought|reasoning)"
# A server that drops special tokens leaves "analysis" and "assistantfinal" of gpt-oss's channels.
OPENS_REASONING = re.compile(
    rf"<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|>analysis|<\|channel>thought|(?-i:\Aanalysis(?=[A-Z]))"
    r"|<\|(?:begin_of_thought|start_thinking|inner_prefix)\|>",
    re.IGNORECASE,
)
CLOSES_REASONING = re.compile(
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final(?: ?(?:<\|constrain\|>)?\w{{1,20}})?<\|message\|>|<channel\|>"
    r"|(?-i:assistantfinal)|<\|(?:end_of_thought|end_thinking|inner_suffix)\|>|\[BEGIN FINAL RESPONSE\]"
    r"|(?-i:\Athought\n(?=\s*\S))",
    re.IGNORECASE,
)
END_TOKEN = re.compile(r"<[|｜][\w▁]{1,30}[|｜]>|</s>|<end_of_turn>|<turn\|>|<eos>")
FENCE = re.compile(r"(?:`{3,}+|~{3,}+)[\w+-]*+")

_BLANK = INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))
_FENCED = re.compile(r"```(?:[\w+-]*+[ \t]*+\r?\n)?((?:(?!```).)*+)```", re.DOTALL)
_LONGEST_END_TOKEN = 34


def has_reasoning(text: str) -> bool:
    """Tell whether a reply carries reasoning inline. The empty block of a model told not to think is none."""
    close = CLOSES_REASONING.search(text)
    if close is None:
        return OPENS_REASONING.match(text.lstrip(_BLANK)) is not None
    return bool(OPENS_REASONING.sub("", text[: close.start()]).strip(_BLANK))


def drop_reasoning(text: str) -> str | None:
    """Give what follows the reasoning in a plain-text reply, or None if the reasoning never ends."""
    end = max((tag.end() for tag in CLOSES_REASONING.finditer(text)), default=0)
    return None if OPENS_REASONING.search(text, end) else text[end:]


def unwrap(text: str) -> tuple[str, list[str]]:
    """Take end tokens, invisible characters and an enclosing fence off both ends, and name what was taken."""
    ended, had_token = without_end_tokens(text)
    fixes = ["end_token"] if had_token else []
    bare = ended.strip(_BLANK)
    if sum(map(text.count, INVISIBLE)) > sum(map(bare.count, INVISIBLE)):
        fixes.append("invisible")
    if fenced := _FENCED.fullmatch(bare):
        return fenced[1].strip(), [*fixes, "fence"]
    return bare, fixes


def without_end_tokens(text: str) -> tuple[str, bool]:
    """Give the text without end tokens and blanks at its end, and whether it had a token."""
    end, had_token = len(text.rstrip(_BLANK)), False
    while token := _end_token_before(text, end):
        end, had_token = token.start(), True
        while end and text[end - 1] in _BLANK:
            end -= 1
    return text[:end], had_token


def _end_token_before(text: str, end: int) -> re.Match[str] | None:
    start = text.rfind("<", max(0, end - _LONGEST_END_TOKEN), end)
    return END_TOKEN.fullmatch(text, start, end) if start >= 0 else None
