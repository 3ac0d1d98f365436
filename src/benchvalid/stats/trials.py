"""From repeated trials, the chance that all of k succeed (Yao et al., 2024) or any does (Chen et al., 2021)."""

import numpy as np

from benchvalid.stats.arrays import Floats


def all_succeed(successes: Floats, trials: Floats, k: int) -> Floats:
    """C(successes, k) / C(trials, k) for each item, as a product that cannot overflow. Needs k trials or more."""
    chance = np.ones(len(trials))
    for drawn in range(k):
        chance *= np.maximum(successes - drawn, 0) / (trials - drawn)
    return chance


def any_succeeds(successes: Floats, trials: Floats, k: int) -> Floats:
    return 1 - all_succeed(trials - successes, trials, k)
