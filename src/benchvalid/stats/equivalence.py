"""Bounds on a difference of scores in points, for tests of equivalence.

From G paired differences d, they are m ± t sqrt(v / (G + 1)), with m = sum(d) / (G + 1) and
v = (sum(d²) + 100² - (G + 1) m²) / G. The side of the long tail is then lengthened for skew.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from benchvalid.stats.arrays import Floats

_COLLAPSE = 100.0**2
"""The squared difference of a family that falls from 100 to 0."""
_LEAST_VARIANCE = 1e-6
"""Keeps rounding error from passing for skewness where all differences are equal."""


@dataclass(frozen=True)
class Difference:
    """A mean difference over item families, padded with the variance of one more family that collapses.

    Without the padding, a sample that happens to miss a rare collapsing family proves equivalence with no error.
    """

    mean: float
    variance: float
    """Of one family's difference, before padding."""
    families: int
    paired: bool
    skewness: float = 0

    @classmethod
    def of(cls, first: Floats, second: Floats) -> Self:
        """Both are by family, NaN where absent. They are paired only if they hold the same families."""
        in_first, in_second = ~np.isnan(first), ~np.isnan(second)
        first, second = first[in_first], second[in_second]
        if np.array_equal(in_first, in_second):
            gaps = first - second
            skewness = np.mean((gaps - gaps.mean()) ** 3) / max(gaps.var(), _LEAST_VARIANCE) ** 1.5
            return cls(float(gaps.mean()), float(gaps.var()), len(gaps), paired=True, skewness=float(skewness))
        fewer = min(len(first), len(second))
        variance_of_mean = first.var() / len(first) + second.var() / len(second)
        return cls(float(first.mean() - second.mean()), float(variance_of_mean) * fewer, fewer, paired=False)

    def with_families(self, families: int) -> Self:
        return replace(self, families=families)

    @property
    def centre(self) -> float:
        return self.mean * self.families / (self.families + 1)

    @property
    def error(self) -> float:
        size = self.families
        squares = size * (self.variance + self.mean**2) + _COLLAPSE - (size + 1) * self.centre**2
        return math.sqrt(squares / size / (size + 1))

    def bounds(self, tail: float) -> tuple[float, float]:
        """Each bound errs with probability `tail`.

        A few collapses make a skewed sample, whose far bound t sets too near. Johnson's correction lengthens it.
        """
        if self.families < 2:
            return -math.inf, math.inf
        t = float(stdtrit(self.families - 1, 1 - tail))
        lean = (2 * t**2 + 1) * self.skewness / (6 * math.sqrt(self.families))
        # The padding is itself one collapse, so only the observed part of the error leans.
        lean *= math.sqrt(self.variance / self.families) / self.error
        return self.centre - (t - min(lean, 0)) * self.error, self.centre + (t + max(lean, 0)) * self.error

    @property
    def p_above_zero(self) -> float:
        if self.families < 2:
            return math.nan
        return float(stdtr(self.families - 1, -self.centre / self.error))


def bounds_at_another_tail(
    bounds: tuple[float, float], tail: float, other_tail: float, mean: float, families: int
) -> tuple[float, float]:
    """What `Difference.bounds(other_tail)` would give, from `bounds(tail)`, when the data is no longer at hand."""
    centre = mean * families / (families + 1)
    below, above = centre - bounds[0], bounds[1] - centre
    t, other_t = (float(stdtrit(families - 1, 1 - each)) for each in (tail, other_tail))
    # The shorter side is t errors long. The longer side has Johnson's correction too.
    shorter = min(below, above)
    plain = shorter * other_t / t
    growth = (2 * other_t**2 + 1) / (2 * t**2 + 1)
    return centre - plain - (below - shorter) * growth, centre + plain + (above - shorter) * growth
