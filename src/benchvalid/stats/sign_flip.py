"""Fisher's sign-flip test: could each difference as well have had the other sign?

Where there are too many sums to count, it uses the normal curve, with z = sum(d) / sqrt(sum(d²)).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtr

from benchvalid.stats.arrays import Floats

_MOST_SUMS = 2**15
"""Enough to count every case for any 16 differences, and for many more if their sizes repeat."""
_SIZE_DIGITS = 6
"""Differences that agree to this many decimals of the largest one have the same size."""


class SignFlip(NamedTuple):
    p: float
    """Two-sided."""
    exact: bool


def sign_flip_test(differences: Floats) -> SignFlip:
    """Where all differences that are not zero have one size, this is the sign test, or McNemar's exact test."""
    differences = differences[differences != 0]
    if not len(differences):
        return SignFlip(1.0, exact=True)
    differences = (differences / np.abs(differences).max()).round(_SIZE_DIGITS)
    differences = differences[differences != 0]
    observed = abs(float(differences.sum()))
    if (np.abs(differences) == 1).all():
        wins = (len(differences) + observed) / 2
        return SignFlip(min(2 * float(bdtrc(wins - 1, len(differences), 0.5)), 1.0), exact=True)

    sizes, counts = np.unique(np.abs(differences), return_counts=True)
    commonest = int(counts.argmax())
    others = np.arange(len(sizes)) != commonest
    if np.log2(counts[others] + 1).sum() > math.log2(_MOST_SUMS):
        spread = math.sqrt(float(differences @ differences))
        return SignFlip(float(2 * ndtr(-observed / spread)), exact=False)

    sums, chances = _signed_sums(sizes[others], counts[others])
    size, count = sizes[commonest], int(counts[commonest])
    # Sums that differ from the observed one only by rounding are as extreme as it is.
    rounding = len(differences) * 10.0**-_SIZE_DIGITS
    wins_needed = np.ceil(((observed - rounding - sums) / size + count) / 2).clip(0, count + 1)
    distinct, position = np.unique(wins_needed, return_inverse=True)
    one_sided = float(chances @ _at_least(distinct, count)[position])
    return SignFlip(min(2 * one_sided, 1.0), exact=True)


def _signed_sums(sizes: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Every sum that random signs can give, and its chance."""
    sums: Floats = np.zeros(1)
    chances: Floats = np.ones(1)
    for size, count in zip(sizes, counts, strict=True):
        wins = np.arange(count + 1.0)
        chance_of_wins = _at_least(wins, count) - _at_least(wins + 1, count)
        sums = np.add.outer(sums, size * (2 * wins - count)).ravel()
        chances = np.outer(chances, chance_of_wins).ravel()
    return sums, chances


def _at_least(wins: Floats, tosses: int) -> Floats:
    return np.asarray(bdtrc(wins - 1, tosses, 0.5))
