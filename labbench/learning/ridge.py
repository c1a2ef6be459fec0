"""Kernel ridge regression, which also gives each case the scores that it would get if it were left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import inv

from labbench.learning.encoder import Array
from labbench.learning.index import Index

_SHARPNESS = 2.0
_PENALTY = 0.1
_MEANING_SHARES = (0.0, 0.25, 0.5, 0.75, 0.9)
_CASES_TO_CHOOSE_BY = 1000
_ROWS_AT_ONCE = 500


class Ridge(NamedTuple):
    weights: Array
    left_out: Array
    """Each case's scores from all the other cases."""

    def scores(self, likeness: Array) -> Array:
        scores: Array = np.einsum("i,ij->j", _kernel(likeness), self.weights)
        return scores


def fit(index: Index, targets: Array, meaning_share: float) -> Ridge:
    """`targets` has a row for each practice case, with a 1 for each of its labels."""
    places = list(range(len(targets)))
    kernel = np.empty((len(places), len(places)))
    for start in range(0, len(places), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        kernel[rows] = _kernel(index.likeness_of(places[rows]).mixed(meaning_share))
    return _solved(kernel, targets)


def best_meaning_share(index: Index, places: Sequence[int], targets: Array) -> float:
    """Choose how far to trust the encoder, by leaving each case out. It knows some languages only."""
    if not index.has_encoder:
        return 0.0
    sample, targets = places[:_CASES_TO_CHOOSE_BY], targets[:_CASES_TO_CHOOSE_BY]
    likeness = index.likeness_among(sample)

    def loss(share: float) -> float:
        return float(np.square(_solved(_kernel(likeness.mixed(share)), targets).left_out - targets).sum())

    return min(_MEANING_SHARES, key=loss)


def _kernel(likeness: Array) -> Array:
    return np.exp(_SHARPNESS * (likeness - 1))


def _solved(kernel: Array, targets: Array) -> Ridge:
    np.fill_diagonal(kernel, kernel.diagonal() + _PENALTY)
    inverse = inv(kernel.T, overwrite_a=True)  # it is symmetric, and in this order needs no copy
    weights = inverse @ targets
    return Ridge(weights, targets - weights / inverse.diagonal()[:, None])
