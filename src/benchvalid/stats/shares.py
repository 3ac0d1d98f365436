"""Means of scores in [0, 1] that come in families."""

import math

import numpy as np
from scipy.special import betaincinv

from benchvalid.stats.arrays import Floats, Ints, ratio
from benchvalid.stats.resample import Estimate


def family_mean(family: Ints, values: Floats) -> Floats:
    return ratio(np.bincount(family, values), np.bincount(family))


def share_interval(means: Floats, rows: int, *, level: float = 0.95) -> Estimate:
    """The mean of family means, with the bounds of Korn and Graubard (1998).

    They are Clopper-Pearson bounds at an effective sample size, kept between the counts of families and of rows.
    """
    families = len(means)
    if families < 2:
        return Estimate(float(means[0]) if families else math.nan)
    share, variance = float(means.mean()), float(means.var(ddof=1)) / families
    # All right or all wrong says nothing of how alike a family's rows are, so each family counts once.
    size = families if share * (1 - share) < 1e-12 else share * (1 - share) / max(variance, 1e-300)
    size, tail = min(max(size, families), rows), (1 - level) / 2
    passes, fails = share * size, (1 - share) * size
    low = float(betaincinv(passes, fails + 1, tail)) if passes > 1e-9 else 0.0
    high = float(betaincinv(passes + 1, fails, 1 - tail)) if fails > 1e-9 else 1.0
    return Estimate(share, low, high)
