"""Hold a plain answer to its labels on llama.cpp, as the model would have written one.

A JSON schema forces quotes around a label. A model whose examples have none is derailed by them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

# What opens and closes a model's reasoning. No closing mark has its first character twice, which `_through` relies on.
_REASONING_MARKS = (
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>", "<channel|>"),
    ("<|channel|>", "final<|message|>"),
)
_QUESTION = {"role": "user", "content": "Which?"}
_ANSWER = {"role": "assistant", "content": "LABEL"}


@dataclass(frozen=True, slots=True)
class Preamble:
    """The reasoning that may stand before an answer. A grammar holds from the first token, so it must allow that."""

    opens: str = ""
    """Empty if the prompt has opened it."""
    closes: str = ""
    """Empty if the template has no marks that we know."""


def preamble_of(template: str, render: Callable[[Sequence[Mapping[str, str]]], str]) -> Preamble | None:
    """None if the template wraps answers in marks that only the server knows. `render` turns messages into a prompt."""
    if not template:
        return Preamble()
    prompt = render([_QUESTION]).rstrip()
    if not prompt:
        return None
    for opens, closes in _REASONING_MARKS:
        if closes in template:
            return Preamble("" if prompt.endswith(opens) else opens, closes)
    before_answer = render([_QUESTION, _ANSWER, _QUESTION]).partition(_ANSWER["content"])[0]
    asked, shown = (text.partition(_QUESTION["content"])[2].split() for text in (prompt, before_answer))
    return Preamble() if asked == shown else None


def label_grammar(labels: Iterable[str], preamble: Preamble) -> str:
    """In llama.cpp's GBNF. Many models begin with a line break or a space, and lose their way if it is forbidden."""
    rules = [f"label ::= {' | '.join(map(_literal, labels))}", r"blank ::= [ \n]{0,3}"]
    reasoning = ""
    if preamble.closes:
        opening = f"blank {_literal(preamble.opens)} " if preamble.opens else ""
        reasoning = f"({opening}thought-0)? "
        rules += _through(preamble.closes)
    return "\n".join([rf'root ::= {reasoning}blank label "\n"?', *rules])


def _through(mark: str) -> list[str]:
    """Give rules for any text that ends at the first such mark. In `thought-N`, N of its characters have been seen."""
    first, rules = mark[0], []
    for seen, due in enumerate(mark):
        choices = [_literal(due) + (f" thought-{seen + 1}" if seen + 1 < len(mark) else "")]
        if seen:
            choices.append(f"{_literal(first)} thought-1")
        choices.append(rf"[^\x{ord(first):02x}\x{ord(due):02x}] thought-0")
        rules.append(f"thought-{seen} ::= {' | '.join(choices)}")
    return rules


def _literal(text: str) -> str:
    escaped = (rf"\x{ord(letter):02x}" if letter in '"\\' or letter < " " else letter for letter in text)
    return f'"{"".join(escaped)}"'
