"""Agreement between two raters."""

import numpy as np

from benchvalid.stats.arrays import Floats, Ints, ratio, sum_by
from benchvalid.stats.resample import Resamples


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
