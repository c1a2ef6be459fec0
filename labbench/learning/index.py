"""Measure how much a text is like each practice case: in meaning, by the encoder, and in wording, by n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union

from families import wording_of
from labbench.base.progress import Progress
from labbench.learning.encoder import Array, Encoder

_MOST_CHARACTERS = 4000


class Likeness(NamedTuple):
    """Both are cosines, with one column for each practice case."""

    meaning: Array
    wording: Array

    def mixed(self, meaning_share: float) -> Array:
        return meaning_share * self.meaning + (1 - meaning_share) * self.wording


class Index:
    def __init__(self, prompts: Sequence[str], encoder: Encoder | None, progress: Progress) -> None:
        self._encoder = encoder
        self._places = {wording_of(prompt): place for place, prompt in enumerate(prompts)}
        texts = [prompt[:_MOST_CHARACTERS] for prompt in prompts]
        # The labels' own names may be among the texts, so their number is not that of the cases.
        progress.begin("learning", "practice cases", total=len(texts), unit="steps")
        vectors = []
        for text in texts:
            progress.check()
            vectors.append(self._vector(text))
            progress.advance()
        self._vectors = np.array(vectors)
        self._ngrams = make_union(
            TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        )
        self._by_case = self._ngrams.fit_transform(texts).tocsr()
        self._by_ngram = self._by_case.T.tocsr() / 2  # each of the two vectorizers gives a length of 1

    @property
    def has_encoder(self) -> bool:
        return self._encoder is not None

    def place_of(self, text: str) -> int | None:
        """Find the practice case that is this very text."""
        return self._places.get(wording_of(text))

    def likeness_to(self, text: str) -> Likeness:
        text = text[:_MOST_CHARACTERS]
        wording = self._ngrams.transform([text]) @ self._by_ngram
        # Not by @, whose threads cost more than they save on so small a product.
        return Likeness(np.einsum("ij,j->i", self._vectors, self._vector(text)), wording.toarray()[0])

    def likeness_of(self, places: Sequence[int]) -> Likeness:
        """Give a row for each of these practice cases."""
        return Likeness(self._vectors[places] @ self._vectors.T, (self._by_case[places] @ self._by_ngram).toarray())

    def likeness_among(self, places: Sequence[int]) -> Likeness:
        """Give a row and a column for each of these, and nothing that grows with the others."""
        vectors, ngrams = self._vectors[places], self._by_case[places]
        return Likeness(vectors @ vectors.T, (ngrams @ ngrams.T).toarray() / 2)

    def _vector(self, text: str) -> Array:
        return self._encoder.vector(text) if self._encoder else np.zeros(1)
