"""Unicode's overrides, embeddings and isolates can make a text, and what follows it, read as another.

Arabic and Hebrew need none of them. The plain marks that they do use, such as U+200F, reorder no letters and stay.
"""

import re

REORDERING = r"\u202a-\u202e\u2066-\u206f"
"""For a class of characters in a regular expression."""

_RAW = re.compile(f"[{REORDERING}]")
_SHOWN = re.compile(r"⟨U\+(202[A-E]|206[6-9A-F])⟩")


def shown_in_a_cell(text: str) -> str:
    """For a table that is read back, where a backslash and a code could be the text itself."""
    return _RAW.sub(lambda found: f"⟨U+{ord(found[0]):X}⟩", text)


def read_from_a_cell(text: str) -> str:
    return _SHOWN.sub(lambda found: chr(int(found[1], 16)), text)
