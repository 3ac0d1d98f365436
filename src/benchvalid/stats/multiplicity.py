"""Corrections for testing many hypotheses at once."""

import numpy as np

from benchvalid.stats.arrays import Floats


def holm(p: Floats) -> Floats:
    """Holm-adjusted p-values. NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini-Hochberg q-values for one-sided tests. NaN is no test, and stays NaN.

    Tests that point the other way are set aside and the rest doubled (Zhao, Small and Su 2019). The rate stays
    controlled, and a thousand clearly sound items no longer hide ten bad ones.
    """
    order = np.argsort(p)[: np.count_nonzero(p <= 0.5)]
    scaled = 2 * p[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.where(np.isnan(p), np.nan, 1.0)
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q
