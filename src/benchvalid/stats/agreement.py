"""Agreement between two raters."""

import math

import numpy as np

from benchvalid.stats.arrays import Floats, Ints, ratio, sum_by
from benchvalid.stats.resample import Estimate, Resamples

_LOWER_TAIL = 0.025


def kappa(first: Ints, second: Ints, cluster: Ints, resamples: Resamples) -> Floats:
    """Cohen's kappa of category numbers, as a statistic. It is undefined where both use one and the same category."""
    categories = np.arange(max(first.max(), second.max()) + 1)[:, None]
    same, left, right = (
        resamples.sums(sum_by(cluster, each, resamples.clusters))
        for each in (first == second, first == categories, second == categories)
    )
    total = left.sum(0)
    expected = (left * right).sum(0)
    return ratio(same * total - expected, total**2 - expected)


def weighted_kappa(first: Floats, second: Floats, cluster: Ints, resamples: Resamples) -> Floats:
    """Quadratic-weighted kappa (Cohen 1968), as a statistic. It needs no categories, so any grades will do.

    It is 1 - mean (a - b)² / (var a + var b + (mean a - mean b)²). Centre the grades first, to keep the digits.
    """
    terms = np.stack([np.ones(len(first)), first, second, first**2 + second**2, (first - second) ** 2])
    total, sum_first, sum_second, squares, observed = resamples.sums(sum_by(cluster, terms, resamples.clusters))
    by_chance = squares - 2 * ratio(sum_first * sum_second, total)
    return np.asarray(1 - ratio(observed, by_chance))


def allowing_for_unseen(kappa: Estimate, first: Floats | Ints, second: Floats | Ints, clusters: int) -> Estimate:
    """With no disagreement, resampling gives an interval of no width. The exact bound on their rate stands in."""
    if not kappa.has_interval or (first != second).any():
        return kappa
    shares = np.unique(first, return_counts=True)[1] / len(first)
    by_chance = 1 - float(shares @ shares)
    at_most = 1 - _LOWER_TAIL ** (1 / clusters)
    return kappa._replace(low=max(-1, 1 - at_most / by_chance))


def correlation(columns: Floats) -> float:
    """Pearson's correlation of two columns. NaN if either is constant."""
    if not np.ptp(columns, axis=0).all():
        return math.nan
    return float(np.asarray(np.corrcoef(columns.T))[0, 1])
