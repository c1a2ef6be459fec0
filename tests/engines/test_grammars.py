"""A constraint lets a model write as it would have."""

import re

import pytest

from families import Request
from labbench.engines.dialects import Dialect
from labbench.engines.grammars import Preamble, label_grammar, preamble_of
from labbench.models.settings import Asking

THINKS, HAS_BEGUN = Preamble("<think>", "</think>"), Preamble("", "</think>")
HARMONY = Preamble("<|channel|>", "final<|message|>")


def allows(grammar, text):
    """Reads the part of GBNF that we write: a rule's name stands only at the end of a choice, or in the root."""
    rules = dict(line.split(" ::= ", 1) for line in grammar.split("\n"))
    symbol = re.compile(r'("[^"]*"|\[[^\]]*\]|\([^)]*\)|[\w-]+)(\?|\{0,3\})?|\|')

    def ends(expression, start):
        reached, places = set(), {start}
        for found in symbol.finditer(expression):
            if found[0] == "|":
                reached, places = reached | places, {start}
            else:
                after = {end for place in places for end in step(found[1], found[2], place)}
                places = after | places if found[2] else after
        return reached | places

    def step(atom, times, place):
        if atom[0] == "[":
            found = re.compile(atom + (times or "")).match(text, place)
            return range(place + 1, found.end() + 1) if found else ()
        if atom[0] == '"':
            literal = re.sub(r"\\x(..)", lambda code: chr(int(code[1], 16)), atom[1:-1].replace(r"\n", "\n"))
            return [place + len(literal)] if text.startswith(literal, place) else []
        return ends(atom[1:-1] if atom[0] == "(" else rules[atom], place)

    return len(text) in ends(rules["root"], 0)


@pytest.mark.parametrize(
    ("preamble", "text", "is_allowed"),
    [
        (Preamble(), "card", True),
        (Preamble(), "\ncard_arrival", True),
        (Preamble(), " null\n", True),
        (Preamble(), 'say "hi"\\', True),
        (Preamble(), '"card"', False),
        (Preamble(), "card_", False),
        (THINKS, "card", True),
        (THINKS, "<think>a <b> </thin <</think>\n\ncard", True),
        (THINKS, "<think>a</think>no</think>card", False),
        (THINKS, "It is</think>card", False),
        (HAS_BEGUN, "It is\n</think>\n\ncard", True),
        (HARMONY, "<|channel|>analysis<|message|>fin<|end|><|start|>assistant<|channel|>final<|message|>card", True),
        (HARMONY, "<|channel|>final<|message|>cards", False),
    ],
)
def test_what_a_grammar_of_labels_allows(preamble, text, is_allowed):
    assert allows(label_grammar(["card", "card_arrival", 'say "hi"\\', "null"], preamble), text) == is_allowed


@pytest.mark.parametrize(
    ("template", "prompt_ends", "before_answers", "expected"),
    [
        ("plain", "", "", Preamble()),
        ("</think>", "", "", THINKS),
        ("</think>", "<think>\n", "", HAS_BEGUN),
        ("</think>", "<think>\n\n</think>\n", "", THINKS),
        ("<|channel|>final<|message|>", "", "<|channel|>final<|message|>", HARMONY),
        ("wraps its answers", "", "<|START_RESPONSE|>", None),
    ],
)
def test_the_template_tells_what_stands_before_an_answer(template, prompt_ends, before_answers, expected):
    def render(messages):
        heads = {"user": "<user>", "assistant": f"<bot>{before_answers}"}
        return "".join(heads[each["role"]] + each["content"] + "<end>" for each in messages) + f"<bot>{prompt_ends}"

    assert preamble_of(template, render) == expected


@pytest.mark.parametrize(
    ("preamble", "budget", "is_bare"),
    [(Preamble(), 0, True), (THINKS, 99, True), (Preamble(), 99, False), (None, 0, False)],
)
def test_quotes_are_forced_only_where_the_form_of_a_reply_is_unknown(preamble, budget, is_bare):
    dialect = Dialect("llama.cpp", "m", Asking(constrain_output=True), budget, preamble=preamble)
    request = Request([{"role": "user", "content": "Which?"}], 9, {"type": "string", "enum": ["a", "b"]})
    body = dialect.body(request)
    assert ("grammar" in body, "response_format" in body) == (is_bare, not is_bare)
    assert (dialect.applied().bare_labels, dialect.has_envelope(request)) == (is_bare, not is_bare)
