"""Bounds on a difference of scores in points, for tests of equivalence."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from benchvalid.stats.arrays import Floats

_COLLAPSE = 100.0**2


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
    def of(cls, x: Floats, y: Floats) -> Self:
        """Both are by family, NaN where absent. They are paired only if they hold the same families."""
        if np.array_equal(np.isnan(x), np.isnan(y)):
            d = (x - y)[~np.isnan(x)]
            skewness = float(np.mean((d - d.mean()) ** 3) / max(d.var(), 1e-6) ** 1.5)
            return cls(float(d.mean()), float(d.var()), len(d), paired=True, skewness=skewness)
        x, y = x[~np.isnan(x)], y[~np.isnan(y)]
        fewer = min(len(x), len(y))
        return cls(float(x.mean() - y.mean()), float(x.var() / len(x) + y.var() / len(y)) * fewer, fewer, paired=False)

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

    def within(self, tolerance: float, tail: float = 0.05) -> bool:
        low, high = self.bounds(tail)
        return -tolerance <= low and high <= tolerance

    def beyond(self, tolerance: float, tail: float) -> bool:
        low, high = self.bounds(tail)
        return low > tolerance or high < -tolerance

    @property
    def p_above_zero(self) -> float:
        return float(stdtr(self.families - 1, -self.centre / self.error)) if self.families > 1 else math.nan
