"""Bounds on a text's tokens that hold whatever the model's tokenizer."""

import regex

from families import Request, images_in, text_of

_IMAGE_TOKENS = 6000  # the largest image, in patches of 28 pixels
_TEMPLATE_TOKENS = 256

# Tokenizers first split a text into about these pieces, and no token spans two.
_PIECE = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,4}|[^\s\p{L}\p{N}]?[\p{L}\p{M}]{1,24}(?:['’]\p{Ll}{1,2})?"
    r"|\p{N}{1,3}|[^\s\p{L}\p{N}]++"
)
_AT_MOST_ONE_TOKEN = regex.compile(r" ?[A-Za-z]{1,4}| {2,8}|.", regex.DOTALL)


def fewest_tokens(text: str) -> int:
    return int(0.9 * sum(1 for _ in _PIECE.finditer(text)))


def most_tokens(text: str) -> int:
    """For ordinary text. Random letters take more."""
    return sum(1 for _ in _AT_MOST_ONE_TOKEN.finditer(text))


def most_tokens_for(request: Request) -> int:
    """With its answer."""
    texts = sum(most_tokens(text_of(message["content"])) for message in request.messages)
    return texts + most_tokens(str(request.tools)) + beside_the_text(request) + _TEMPLATE_TOKENS


def beside_the_text(request: Request) -> int:
    """Its images, and its answer."""
    images = sum(len(images_in(message["content"])) for message in request.messages)
    return images * _IMAGE_TOKENS + request.max_output_tokens
