"""One gap from those of several benchmarks, each weighted by its precision.

`docs/methods-compare.md` gives the method, and `docs/calibration.md` its measured error rates.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchvalid.stats.arrays import Floats
from benchvalid.stats.paired import Gap, unpaired_gap

_POINTS = 100
_LEAST_DIFFERING = 0.1
"""A benchmark weighs no more than if this share of its items differed. Else a saturated one would drown the rest."""


class Pooled(NamedTuple):
    gap: Gap
    weights: Floats
    """Each benchmark's share of the gap."""


def pooled_gap(gaps: Sequence[Gap]) -> Pooled:
    """From independent gaps in points out of 100, each of which has a standard error."""
    variances = np.array([_variance(gap) for gap in gaps])
    least = np.array([_LEAST_DIFFERING * _POINTS**2 / _size(gap) for gap in gaps])
    weights = 1 / np.maximum(variances, least)
    weights /= weights.sum()
    estimate = float(weights @ [gap.estimate for gap in gaps])
    return Pooled(unpaired_gap(estimate, math.sqrt(weights**2 @ variances), 0, 0), weights)


def _variance(gap: Gap) -> float:
    """A paired gap's is taken around zero, so that its weight is the same whichever way its items went.

    One unseen family that swings the whole scale is added, so that equal answers are not certain.
    """
    if not gap.paired:
        return gap.error**2
    return gap.error**2 + gap.estimate**2 / gap.families + (_POINTS / gap.families) ** 2


def _size(gap: Gap) -> float:
    """The number of item families. For totals, that of the right-or-wrong items that would give such an error."""
    if gap.paired:
        return gap.families
    spread = sum(score * (_POINTS - score) for score in (gap.first, gap.second))
    # Totals at an end of the scale have no spread, and their error is about that of one item on each side.
    return max(spread / gap.error**2, _POINTS / gap.error)
