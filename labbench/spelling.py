"""Text from models and files, made fit for a terminal or a plain file."""

import re

# What would drive a terminal, and what XML or UTF-8 cannot hold.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def spelled_out(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: ascii(match[0])[1:-1], text)
