import math

import pytest

from labbench.engines.confidence import confidence_in


@pytest.mark.parametrize(
    "tokens",
    [
        [("top", 0.8), ("_up", 1), ("", 0.5)],
        [('"', 0.001), ("top", 0.8), ("_up", 0.5), ('"', 0.3), ("\n", 0.1), ("", 0.1)],
        [("Hm", 0.1), ("</think>", 0.1), (' "', 0.001), ("top_up", 0.4), ('"', 0.3)],
        [('{"', 0.001), ("queue", 0.1), ('":', 0.1), (' "', 1), ("top", 0.8), ('_up"', 0.5), ("}", 0.1)],
    ],
    ids=["plain", "in enforced quotes", "after reasoning", "in an object"],
)
def test_only_the_answers_own_tokens_count(tokens):
    assert confidence_in([(token, math.log(chance)) for token, chance in tokens], "</think>") == pytest.approx(0.4)
