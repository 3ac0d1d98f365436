"""Means of scores in [0, 1] that come in families."""

import math

import numpy as np
from scipy.special import betainc, betaincinv

from benchvalid.stats.arrays import Floats, Ints, ratio
from benchvalid.stats.resample import Estimate, Resamples


def family_mean(family: Ints, values: Floats) -> Floats:
    return ratio(np.bincount(family, values), np.bincount(family))


def share_interval(means: Floats, rows: int, *, level: float = 0.95, times: float = 1) -> Estimate:
    """The mean of family means with its Korn-Graubard bounds, as they would be with `times` as much data."""
    families = len(means)
    if families < 2:
        return Estimate(float(means[0]) if families else math.nan)
    variance = float(means.var(ddof=1)) / families
    return korn_graubard(float(means.mean()), variance / times, families * times, rows * times, level)


def korn_graubard(share: float, variance: float, families: float, rows: float, level: float = 0.95) -> Estimate:
    """Clopper-Pearson bounds at an effective sample size between the counts of families and rows (1998)."""
    size, tail = _effective_size(share, variance, families, rows), (1 - level) / 2
    passes, fails = share * size, (1 - share) * size
    low = float(betaincinv(passes, fails + 1, tail)) if passes > 1e-9 else 0.0
    high = float(betaincinv(passes + 1, fails, 1 - tail)) if fails > 1e-9 else 1.0
    return Estimate(share, low, high)


def p_share_above(chance: float, share: float, variance: float, families: float, rows: float) -> float:
    """The one-sided binomial test that goes with those bounds."""
    size = _effective_size(share, variance, families, rows)
    return float(betainc(share * size, (1 - share) * size + 1, chance)) if share > 0 else 1.0


def _effective_size(share: float, variance: float, families: float, rows: float) -> float:
    # All right or all wrong says nothing of how alike a family's rows are, so each family counts once.
    size = families if share * (1 - share) < 1e-12 else share * (1 - share) / max(variance, 1e-300)
    return min(max(size, families), rows)


def rate_interval(events: Floats, chances: Floats) -> Estimate:
    """Total events over total chances, from counts by cluster. Rare events get Korn-Graubard bounds."""
    events, chances = events[chances > 0], chances[chances > 0]
    if not len(chances):
        return Estimate()
    resamples = Resamples.leave_one_out(len(chances))
    rate = ratio(resamples.sums(events), resamples.sums(chances))
    if len(chances) < resamples.fewest or min(events.sum(), (chances - events).sum()) >= 30:
        return resamples.estimate(rate, (0, 1))
    return korn_graubard(float(rate[0]), float(resamples.standard_error(rate)) ** 2, len(chances), float(chances.sum()))
