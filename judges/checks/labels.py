"""Prepare a closed list of labels once, for all the answers that are compared with it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from judges.checks.spelling import letters_of
from judges.repair.wording import fold


class Labels:
    def __init__(self, labels: Sequence[str]) -> None:
        self._folded = {fold(label) for label in labels}
        self._by_letters = Counter(map(letters_of, self._folded))
        self._by_first_word: dict[str, list[tuple[str, str]]] = {}
        for label in labels:
            words = bare_words(label)
            self._by_first_word.setdefault(words.split(" ")[1], []).append((words, fold(label)))

    def __contains__(self, text: str) -> bool:
        return fold(text) in self._folded

    def is_only_one_like(self, label: str) -> bool:
        """Tell whether it is listed, and no other label differs from it only in marks and spaces."""
        return self._by_letters[letters_of(label)] == 1

    def has_other_in(self, words: str, own: str) -> bool:
        """Tell whether a text, as `bare_words` gives it, holds a label other than this one."""
        candidates = (label for word in set(words.split(" ")) for label in self._by_first_word.get(word, ()))
        return any(its_words in words and label != fold(own) for its_words, label in candidates)


NO_LABELS = Labels(())


def labels_of(labels: Sequence[str]) -> Labels:
    return _prepared(tuple(labels)) if labels else NO_LABELS


_prepared = lru_cache(64)(Labels)


def bare_words(text: str) -> str:
    """Drop accents and marks, and put a space at each end, so that `in` finds only whole words."""
    letters = "".join(char for char in unicodedata.normalize("NFD", fold(text)) if not unicodedata.combining(char))
    return " " + " ".join(re.findall(r"[^\W_]+", letters)) + " "
