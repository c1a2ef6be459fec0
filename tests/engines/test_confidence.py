"""Confidence from the log-probabilities as each server streams them, through every dialect."""

import math
from contextlib import contextmanager

import pytest

from families import Request
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.engines.endpoint import connect
from labbench.models.settings import EndpointSettings
from tests.support.servers import KINDS, Server


def rated(token, chance, *, content=None, piece=None, is_speculated=False):
    """A piece of a stream. `piece` has the token's own bytes, where the server lists other text for it."""
    entry = {"token": token, "logprob": math.log(chance), "bytes": list(token.encode())}
    likeliest = [] if is_speculated else [entry | {"bytes": list(piece or token.encode())}]
    return token if content is None else content, [entry | {"top_logprobs": likeliest}]


def each_rated(*tokens):
    return [rated(*token) for token in tokens]


QUOTED = each_rated(('"', 0.001), ("top", 0.8), ("_up", 0.5), ('"', 0.3))
STREAMS = {
    "plain": (each_rated(("\n", 0.1), ("top", 0.8), ("_up", 1), ("", 0.5)), 0.4),
    "in enforced quotes": ([*QUOTED, rated("\n", 0.1), rated("", 0.1)], 0.4),
    "in quotes and a fence": ([rated("```json\n", 0.1), *QUOTED, rated("\n```", 0.1)], 0.4),
    "in quotes, with a spelled end token": ([*QUOTED, rated("<|im_end|>", 0.1, content="")], 0.4),
    "plain, with a spelled end token": ([rated("end", 0.8), rated("<|im_end|>", 0.5, content="")], 0.4),
    "after reasoning": (each_rated(("Hm", 0.1), ("</think>", 0.1), (' "', 0.001), ("top_up", 0.4), ('"', 0.3)), 0.4),
    "in an object": (each_rated(('{"', 0.001), ("a", 0.1), ('":', 0.1), (' "', 0.8), ('up"', 0.5), ("}", 0.1)), 0.4),
    "in a listed object": (each_rated(("[", 0.1), ('{"Total": ', 0.1), ('"45', 0.8), (',- €"', 0.5), ("}]", 0.1)), 0.4),
    "after a lead-in": (each_rated(("答案", 0.8), ("：《", 1), ("退款", 0.5), ("》", 1)), 0.4),
    "speculated tokens are left out": ([rated("top", 0.999), ("_up", None)], None),
    "speculated tokens are certain": ([rated("top", 0.999), rated("_up", 1, is_speculated=True)], None),
    "only the layout is not rated": ([('{"a": ', None), rated('"up"', 0.4), ("}", None)], 0.4),
    "a token was held back": ([rated("a", 0.9), rated("b", 0.9, content="<b")], None),
    "a space was held back": ([rated("a", 0.8), rated("b", 0.5, content=" b")], 0.4),
    "a later character is split": ([rated("返", 0.8), rated("却", 0.5, piece=b"\xb4")], 0.4),
    "a later character of a value is split": (
        [rated('{"a": ', 0.1), rated('"คื', 0.8), rated(" น", 0.5, piece=b"\x99"), rated('"', 1), rated("}", 0.1)],
        0.4,
    ),
    "the first character is split": ([rated("返", 0.999, piece=b"\x94"), rated("却", 0.999)], None),
    "the first character of a value is split": (
        [rated('{"a', 0.1), rated('": "返', 0.999, piece=b"\x94"), rated('"}', 1)],
        None,
    ),
    "the first character is split, and its bytes are lost": (
        [("返", [{"token": "返", "logprob": -0.001, "top_logprobs": [{"token": "\ufffd", "logprob": -0.001}]}])],
        None,
    ),
    "in quotes, with an end token in brackets": ([*QUOTED, rated("[|endofturn|]", 0.1, content="")], 0.4),
    "a character has all its tokens": ([rated("", 0.8, piece=b"\xe8\xbf"), rated("返", 0.5)], 0.4),
    "tokens come after their text": (
        [("top", None), rated("top", 0.8, content="_up"), rated("_up", 0.5, content="")],
        0.4,
    ),
    "nothing is rated": ([("top_up", None)], None),
}


@contextmanager
def confidence_from(endpoint, kind, **settings):
    server = Server(endpoint, kind)

    def ask(pieces, schema=None):
        body = b"".join(server.piece(content, logprobs=entries) for content, entries in pieces)
        endpoint.script = lambda _: server.with_body(body + server.says(written=len(pieces)).body)
        return found.chat.ask(Request([{"role": "user", "content": "?"}], 64, schema, wants_confidence=True)).confidence

    model = EndpointSettings(base_url=endpoint.url, served_name="m", server=kind, **settings)
    with connect(model, load_settings(), Progress()) as found:
        yield ask


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_answers_own_tokens_count_and_all_of_them_must_be_rated(bench, endpoint, kind):
    with confidence_from(endpoint, kind) as ask:
        found = {name: ask(pieces) for name, (pieces, _) in STREAMS.items()}
    assert found == pytest.approx({name: expected for name, (_, expected) in STREAMS.items()})


def test_the_quotes_in_an_envelope_do_not_count(bench, endpoint):
    pieces = [rated('{"answer":', 0.1), *QUOTED, rated("}", 0.1)]
    with confidence_from(endpoint, "openai", constrain_output=True) as ask:
        assert ask(pieces, {"type": "string", "enum": ["top_up"]}) == pytest.approx(0.4)


@pytest.mark.parametrize("kind", ["llama.cpp", "ollama"])
def test_servers_that_speculate_are_asked_for_the_alternative_that_shows_it(bench, endpoint, kind):
    with confidence_from(endpoint, kind) as ask:
        ask(QUOTED)
    assert endpoint.requests[0]["top_logprobs"] == 1
