"""How much of each column the other columns fail to predict, for rows of held-out families.

The share is what a prediction from this many models achieves, so it overstates what the best prediction would leave.
Clipping hides what a benchmark says of a few extreme models. A reliability is of ranks and this share is of logits, so
a comparison of the two is approximate.
"""

import numpy as np
from scipy.special import stdtrit

from benchvalid.stats.arrays import Bools, Floats, Ints, mean_of_defined, ratio, sum_by
from benchvalid.stats.grid_covariance import PRIOR_MODELS, thinned
from benchvalid.stats.held_out import HeldOut

_FENCE = 1.5
"""In interquartile ranges beyond the quartiles."""
_ROWS_IN_SAMPLE = 500
_BEST_INFORMED = 12
_MOST_EXTRA_VARIANCE = 0.3
"""In units of the column's variance."""
_TINY = 1e-12


def unique_shares(held_out: HeldOut) -> Floats:
    """Each column's estimate, low and high: its squared errors over those of its mean, with one vote for each family.

    Scores and guesses are clipped to Tukey's fences, so that one failed run cannot make up most of the variance.
    The low end allows for what more models could teach the covariance.
    """
    fences, family = fences_of(held_out.z), held_out.kinship.family
    scores = np.clip(held_out.z, *fences)
    guesses = np.where(well_informed(held_out), np.clip(held_out.guess.mean, *fences), np.nan)
    means = np.full(scores.shape, np.nan)
    for fold in held_out.folds:
        means[fold.held_out] = mean_of_defined(scores[~fold.held_out])
    errors = family_means((scores - guesses) ** 2, family)
    baseline = family_means(np.where(np.isnan(guesses), np.nan, scores - means) ** 2, family)
    shares = share_left(errors, baseline)
    shares[:, 1] *= _room_to_learn(held_out)
    return shares


def well_informed(held_out: HeldOut) -> Bools:
    """The cells that count: those whose row is expected to predict them nearly as well as the column's best rows do.

    A model that took only unrelated benchmarks beside this one says nothing of whether the related ones predict it.
    The choice does not look at the cell's own score.
    """
    variance = np.where(np.isnan(held_out.guess.mean), np.inf, held_out.expected_variance)
    of_the_best = np.sort(variance, axis=0)[:_BEST_INFORMED][-1]
    return np.asarray(np.isfinite(variance) & (variance <= of_the_best + _MOST_EXTRA_VARIANCE))


def _room_to_learn(held_out: HeldOut) -> Floats:
    """For each column, the share of its error that would remain if the covariance were known.

    A fit misses new rows by too much and its own rows by too little, so the truth is near their geometric mean.
    The more the prior holds the fit back, the less it flatters its own rows, and the nearer the truth is to those.
    """
    rows = thinned(held_out.z, _ROWS_IN_SAMPLE)
    z, outside = held_out.z[rows], np.where(well_informed(held_out), held_out.guess.mean, np.nan)[rows]
    inside = np.where(np.isnan(outside), np.nan, np.clip(held_out.whole.each_from_the_rest(z).mean, *held_out.ends))
    optimism = ratio(mean_of_defined((z - inside) ** 2), mean_of_defined((z - outside) ** 2))
    held_back = PRIOR_MODELS / (PRIOR_MODELS + (~np.isnan(held_out.z)).sum(0))
    return np.asarray(np.fmin(optimism, 1) ** ((1 + held_back) / 2))


def fences_of(values: Floats) -> Floats:
    """Tukey's, in two rows. A column whose quartiles coincide has no fences."""
    fences = np.tile([[-np.inf], [np.inf]], values.shape[1])
    for column in np.flatnonzero(~np.isnan(values).all(0)):
        low, high = np.nanquantile(values[:, column], [0.25, 0.75])
        if high > low:
            fences[:, column] = low - _FENCE * (high - low), high + _FENCE * (high - low)
    return fences


def family_means(values: Floats, family: Ints) -> Floats:
    """Columns by families, NaN where a family has no cell."""
    size = int(family.max(initial=0)) + 1
    return ratio(sum_by(family, np.nan_to_num(values).T, size), sum_by(family, ~np.isnan(values).T, size))


def share_left(errors: Floats, baseline: Floats) -> Floats:
    """Estimate, low and high of a ratio of two sums over a last axis of families, in which NaN is no family.

    The interval is a jackknife of the ratio's logarithm. The fits are not repeated in it.
    """
    present = ~np.isnan(errors)
    families = present.sum(-1)
    top = np.nansum(errors, -1, keepdims=True)
    bottom = np.nansum(baseline, -1, keepdims=True)
    whole = np.log(ratio(top, bottom) + _TINY)
    without = np.log(ratio(np.maximum(top - errors, 0), bottom - baseline) + _TINY)
    # A family that holds all of a column's spread leaves the ratio unknown, which gives no interval.
    squares = np.where(present, (without - whole) ** 2, 0).sum(-1)
    half = stdtrit(np.maximum(families - 1, 1), 0.975) * np.sqrt(squares * ratio(families - 1, families))
    ends = np.minimum(whole, 0) + np.stack([np.zeros_like(half), -half, half], axis=-1)
    return np.asarray(np.exp(np.minimum(ends, 0)))
