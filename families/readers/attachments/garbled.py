"""Tell whether the text that a PDF stores for a page is other than the text that the page shows."""

import re
import unicodedata

UNREADABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_WRONG_ENCODING = re.compile(r"[ÃÂÐÑ][\x80-\xbf]|â€|\(cid:\d+\)")
_COMMONEST = set("aeinorstl")
"""They are over half of the letters in the languages that use this alphabet, and a third of a scrambled text."""
_FEWEST_LETTERS = 30


def is_garbled(text: str, unmapped: int) -> bool:
    """`unmapped` counts the letters whose font does not say what they are."""
    # A sign from a font of icons stands alone, and a lost letter or digit does not.
    words = set(re.sub(r"(\W)\1{2,}", " ", text).split())
    lost = sum(len(word) > 1 and bool(UNREADABLE.search(word.lstrip("\uf0b7"))) for word in words)
    if lost or len(_WRONG_ENCODING.findall(text)) > 1:
        return True
    written = "".join(words)
    signs = sum(char in "!\"#$&'*;<=>?@[\\]^_`{|}~" for char in written)
    # Codes, such as those of articles, are no words.
    spelled = "".join(word for word in words if sum(map(str.isdigit, word)) < 2 and len(word) > 2).lower()
    latin = [char for char in spelled if char.isalpha() and char < "\u0250"]
    # With no sure mapping, less evidence will do.
    if len(written) >= (8 if unmapped else _FEWEST_LETTERS) and signs > 0.3 * len(written):
        return True
    if len(latin) < (8 if unmapped else _FEWEST_LETTERS) or 2 * len(latin) < sum(map(str.isalpha, spelled)):
        return False
    common = sum(unicodedata.normalize("NFD", char)[0] in _COMMONEST for char in latin)
    return common < 0.42 * len(latin) or sum(not char.isascii() for char in latin) > 0.6 * len(latin)
