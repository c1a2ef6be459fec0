"""The words in which servers refuse a prompt for its length."""

import pytest

from labbench.engines.refusals import ServerRefusalError


@pytest.mark.parametrize(
    ("words", "stated_context"),
    [
        ("prompt is too long: 208656 tokens > 200000 maximum", None),
        ("input length and `max_tokens` exceed context limit: 178959 + 64000 > 200000, decrease input length", 200000),
        ("Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 17 `inputs` tokens", 4096),
        ("Input validation error: `inputs` must have less than 2048 tokens. Given: 2233", None),
        ("The input token count (34000) exceeds the maximum number of tokens allowed (32768).", None),
        ("The input token count exceeds the maximum number of tokens allowed 131072.", None),
    ],
)
def test_an_overflow_is_known_and_its_context_is_taken_only_where_the_prompt_may_fit(words, stated_context):
    refusal = ServerRefusalError(400, {"error": {"message": words}})
    assert (refusal.is_about_context, refusal.stated_context) == (True, stated_context)
