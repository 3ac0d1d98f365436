"""Corrections for testing many hypotheses at once."""

import numpy as np

from benchvalid.stats.arrays import Floats


def holm(p: Floats) -> Floats:
    """Holm-adjusted p-values. NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
