"""The leaders' gaps to the rest on several benchmarks, corrected together."""

import math
from collections.abc import Sequence

import numpy as np

from benchvalid.core.scale import Scale
from benchvalid.stats.arrays import Floats
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.paired import Gap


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


def width_of(scale: Scale) -> float | None:
    """The distance between the scale's ends, if both are known."""
    if scale.low is None or scale.high is None:
        return None
    return scale.high - scale.low
