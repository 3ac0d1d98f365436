"""The gap between two candidates: paired by item family, or unpaired from two totals.

`docs/methods-compare.md` gives the methods, and `docs/calibration.md` their measured error rates.

A value is tested with a variance that grows by sum(r³) / sum(r²) for each unit of distance from the estimate, where r
is a family's residual in that direction, and never shrinks. Both sums include one unseen family that swings the whole
scale. Where the interval and the sign-flip test disagree about zero, the test decides, and the nearer end is moved.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit, xlog1py

from benchvalid.stats.arrays import Floats, Ints
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate, Resamples
from benchvalid.stats.sign_flip import sign_flip_test

FEWEST_FAMILIES = 5
"""With fewer shared families than this there is no interval and no test."""
SIGNIFICANCE = 0.05
_POWER = 0.8
_ROUNDING = 3e-7
"""Item scores have single precision, so a difference below this share of the scores is none."""
_SOLVING_STEPS = 40


@dataclass(frozen=True)
class Gap:
    """The first candidate minus the second, in the scores' own unit. NaN is undefined."""

    estimate: float = math.nan
    p: float = math.nan
    """The two-sided p-value for no gap."""
    exact: bool = False
    """Whether `p` counts every way to flip the families' signs."""
    paired: bool = True
    items: int = 0
    """How many items both answered. This and the next two are 0 for totals."""
    families: int = 0
    differing: int = 0
    """How many families the two candidates score differently."""
    first: float = math.nan
    """The first candidate's mean on the shared items."""
    second: float = math.nan
    error: float = math.nan
    """The standard error, with each family as one cluster."""
    freedom: float = math.inf
    lean_down: float = 0
    """How fast the estimate's variance would grow, for each unit that the true gap lay below the estimate."""
    lean_up: float = 0
    step: float = 0
    """How far one differing family typically moves the estimate."""
    width: float = math.inf
    """The largest gap that the scale allows."""

    @property
    def interval(self) -> Estimate:
        """The gap with its 95% interval, which agrees with `p` on whether there may be no gap."""
        if math.isnan(self.p) or math.isnan(self.error):
            return Estimate(self.estimate)
        if self.estimate < 0:
            mirrored = self.reversed().interval
            return Estimate(self.estimate, 0.0 - mirrored.high, 0.0 - mirrored.low)
        low = self.estimate - self._reach(self.lean_down)
        high = self.estimate + self._reach(self.lean_up)
        if self.p >= SIGNIFICANCE:
            low = min(low, 0.0)
        elif low <= 0:
            low = max(self.estimate - self._reach(lean=0), 0.0)
        return Estimate(self.estimate, max(low, -self.width), min(high, self.width))

    def p_against(self, value: float) -> float:
        """The two-sided p-value for the true gap being `value`. For a drop of `margin`, pass `-margin`."""
        if value == 0:
            return self.p
        p = self._p_by_spread(value)
        if value * self.estimate > 0 and abs(self.estimate) > abs(value):
            # A gap is not shown to exceed a margin unless it is shown to exist.
            return float(np.maximum(p, self.p))
        return p

    @property
    def p_despite_collapse(self) -> float:
        """`p`, raised to allow for rare families, missed by the sample, that swing the whole scale the other way."""
        return float(np.maximum(self.p, self._p_by_spread(0)))

    def detectable(self, tests: int = 1) -> float:
        """The smallest true gap that these items would show four times in five, as one of so many `tests`.

        NaN where no gap on the scale would do.
        """
        alpha = SIGNIFICANCE / tests
        if math.isnan(self.error) or (self.paired and 2 * 0.5**self.families >= alpha):
            return math.nan
        to_show, to_spare = float(ndtri(1 - alpha / 2)), float(ndtri(_POWER))
        gap = (to_show + to_spare) * self.error + self.step
        if self.paired:
            for _ in range(_SOLVING_STEPS):
                # A gap needs families that differ, so it brings noise of its own even where none was seen.
                variance = math.hypot(self.error**2, gap * self.step)
                flipped_variance = max(variance, self.error**2 + gap**2 / self.families)
                lopsided = min(gap * self.step / flipped_variance, 1)
                threshold = to_show * math.sqrt(flipped_variance) / _exact_advantage(lopsided)
                # Wins are whole numbers, so the test overshoots its threshold.
                overshoot = self.step * (1 + lopsided**2) / 2
                gap = threshold + overshoot + to_spare * math.sqrt(variance)
        return gap if gap <= self.width else math.nan

    def reversed(self) -> Self:
        """The second candidate minus the first. Where lower is better, this makes a gain positive."""
        return replace(
            self,
            estimate=0.0 - self.estimate,
            first=self.second,
            second=self.first,
            lean_down=self.lean_up,
            lean_up=self.lean_down,
        )

    def _p_by_spread(self, value: float) -> float:
        """A score test: like Wilson's interval, it uses the variance that would hold if `value` were true."""
        distance = abs(self.estimate - value)
        lean = self.lean_down if value < self.estimate else self.lean_up
        variance = self.error**2 + distance * lean
        if not variance > 0:
            return 1.0 if variance == 0 else math.nan
        return float(2 * stdtr(self.freedom, -distance / math.sqrt(variance)))

    def _reach(self, lean: float) -> float:
        """The distance from the estimate at which `_p_by_spread` falls to 0.05."""
        t = float(stdtrit(self.freedom, 1 - SIGNIFICANCE / 2))
        shift = t**2 * lean / 2
        return shift + math.hypot(shift, t * self.error)


def _exact_advantage(lopsided: float) -> float:
    """The sign test's likelihood-ratio z over its normal z. `lopsided` is wins minus losses, over their sum."""
    deviance = xlog1py(1 + lopsided, lopsided) + xlog1py(1 - lopsided, -lopsided)
    return max(math.sqrt(max(deviance, 0)) / lopsided, 1)


def paired_gap(first: Floats, second: Floats, families: Ints | None = None, *, width: float | None = None) -> Gap:
    """From one score for each item, NaN where a candidate has none. Each shared item weighs the same.

    `families` numbers each item's family from 0. Without it, each item is its own.
    `width` is the distance between the scale's ends. Without it, the range of the scores stands in.
    """
    shared = ~np.isnan(first) & ~np.isnan(second)
    items = int(shared.sum())
    if not items:
        return Gap()
    first, second = first[shared].astype(float), second[shared].astype(float)
    family = np.arange(items) if families is None else families[shared]
    sizes = np.bincount(family)
    totals = np.bincount(family, first - second)
    totals[np.abs(totals) <= _ROUNDING * np.bincount(family, np.abs(first))] = 0
    # Each family's part of the gap, and its share of the items.
    parts, weights = totals[sizes > 0] / items, sizes[sizes > 0] / items
    gap = Gap(
        estimate=float(totals.sum()) / items,
        items=items,
        families=len(parts),
        differing=int(np.count_nonzero(parts)),
        first=float(first.mean()),
        second=float(second.mean()),
    )
    if gap.families < FEWEST_FAMILIES:
        return gap
    test = sign_flip_test(parts)
    gap = replace(gap, p=test.p, exact=test.exact)
    seen = float(np.ptp([first, second]))
    if width:
        gap = replace(gap, width=max(width, seen))
    return _with_spread(gap, parts, weights, swing=max(width or 0, seen))


def _with_spread(gap: Gap, parts: Floats, weights: Floats, swing: float) -> Gap:
    """`swing` is how far one item's score can move. If that is unknown and nothing varies, there is no spread."""
    if swing == 0:
        return gap
    residuals = parts - gap.estimate * weights
    # A large family pulls the estimate towards itself, which hides part of its residual.
    residuals /= np.sqrt(1 - weights)
    squares, cubes = float(residuals @ residuals), float(residuals**2 @ residuals)
    typical_weight = float(weights @ weights)
    # One unseen family that swings the whole scale keeps a sample with no losses from proving that there are none.
    collapse = swing * typical_weight
    step = collapse
    if gap.differing:
        step = float(parts @ parts / np.abs(parts).sum())
    return replace(
        gap,
        error=math.sqrt(squares),
        freedom=max(1 / typical_weight - 1, 1),
        lean_down=max(collapse**3 - cubes, 0) / (squares + collapse**2),
        lean_up=max(collapse**3 + cubes, 0) / (squares + collapse**2),
        step=step,
    )


def unpaired_gap(first: float, first_error: float, second: float, second_error: float) -> Gap:
    """From two totals and their standard errors, by a z test. Errors that are NaN, or both zero, allow no test."""
    gap = Gap(estimate=first - second, paired=False, first=first, second=second)
    error = math.hypot(first_error, second_error)
    if not 0 < error < math.inf:
        return gap
    gap = replace(gap, error=error)
    return replace(gap, p=gap._p_by_spread(0))


def resampled_gap(first: Floats, second: Floats, resamples: Resamples, cluster: Ints | None = None) -> Floats:
    """The first mean minus the second, as a statistic. Both are resampled together, so their shared noise cancels.

    NaN marks a score that a side lacks, and each mean is over those it has. Without `cluster`, each score is its own.
    """
    if np.array_equal(np.isnan(first), np.isnan(second)):
        # Subtracting first keeps equal scores at exactly zero.
        return resamples.means(first - second, cluster)
    return resamples.means(first, cluster) - resamples.means(second, cluster)


def corrected_leads(leads: Sequence[Sequence[Gap]]) -> list[Floats]:
    """The p-value for each follower being behind, from the leader's gain over each follower on each benchmark.

    The leader was picked for its score. Its weakest two-sided test still tests first place (Hung and Fithian 2019).
    Short of a clear first place, a follower's test is multiplied by the number of models that might have led it.
    """
    uncorrected = [np.array([_p_of_gain(gain) for gain in gains]) for gains in leads]
    weakest = np.array([max(p[~np.isnan(p)], default=math.nan) for p in uncorrected])
    benchmarks = np.count_nonzero(~np.isnan(weakest))
    return [
        np.minimum(p * len(p) * benchmarks, first_place)
        for p, first_place in zip(uncorrected, holm(weakest), strict=True)
    ]


def _p_of_gain(gain: Gap) -> float:
    """Where models answered different items, a follower can be ahead of the leader on those that they share."""
    if gain.estimate > 0 or math.isnan(gain.p):
        return gain.p
    return 1.0
