"""How single items and single models depart from the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, logit, stdtr, stdtrit

from benchvalid.stats.arrays import Floats, Ints, ratio, sum_by
from benchvalid.stats.ranks import centred_ranks

_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class Discrimination:
    correlation: Floats
    """Of each item's score with the models' rank on the other items."""
    p_negative: Floats


def discrimination(means: Floats, family: Ints) -> Discrimination:
    """`means` is models by items, NaN where missing. Each family weighs the same."""
    sizes, present = np.bincount(family), ~np.isnan(means)
    # Centring each item keeps a model that skipped the hard ones from looking strong.
    centred = np.nan_to_num(means - ratio(np.nansum(means, 0), present.sum(0)).astype(means.dtype))
    total, taken = centred.sum(1, dtype=float, keepdims=True), present.sum(1, keepdims=True)
    step, parts = max(1, _CELLS_AT_ONCE // len(means)), []
    for start in range(0, means.shape[1], step):
        y = centred[:, start : start + step]
        weights = (present[:, start : start + step] & (taken > 1)) / sizes[family][:, None]
        x = centred_ranks(ratio(total - y, taken - 1).round(6), weights)
        y = y - ratio((weights * y).sum(0), weights.sum(0))
        xx, yy, xy = ((weights * each).sum(0) for each in (x * x, y * y, x * y))
        r = ratio(xy, np.sqrt(np.where(yy > 1e-9, xx * yy, 0)))
        scores = np.nan_to_num(weights * x * (y - ratio(xy, xx) * x) * ratio(1, np.sqrt(xx * yy)))[:, ~np.isnan(r)]
        clustered = np.square(sum_by(family, scores.T, len(sizes))).sum()
        parts.append((r, ratio(weights.sum(0) ** 2, np.square(weights).sum(0)), clustered, np.square(scores).sum()))
    r, models = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
    # Siblings err alike. One item is too little to tell how much, so all items together do.
    inflation = max(1, sum(part[2] for part in parts) / max(sum(part[3] for part in parts), 1e-300))
    freedom = models / inflation - 2
    t = r * np.sqrt(np.maximum(freedom, 0) / np.maximum(1 - r**2, 1e-9))
    return Discrimination(r, np.where(freedom >= 2.5, stdtr(np.maximum(freedom, 1), t), np.nan))


def p_majority(agreeing: Floats, total: Floats) -> Floats:
    """The binomial p that more than half agree, for counts that need not be whole."""
    return np.asarray(betainc(np.maximum(agreeing, 1e-9), total - agreeing + 1, 0.5))


def log_chance_of_pattern(passed: Floats, ability: Floats, weights: Floats) -> float:
    """The log probability that a second item of like difficulty repeats this one's answers, even if both are steep."""
    candidates = np.linspace(ability.min() - 3, ability.max() + 3, 60)[:, None]
    chances = [expit(np.where(passed > 0.5, 1, -1) * slope * (ability - candidates)) for slope in (0.5, 1, 2, 4)]
    return float((np.log(np.maximum(chances, 1e-12)) @ weights).max())


def far_above(scores: Floats, level: float = 0.01) -> tuple[Floats, Floats]:
    """Each score in (0, 1) as the model's other benchmarks predict it, and its excess over a Bonferroni limit.

    Medians throughout, so that a leaked score does not hide itself or cast blame on its model's other scores.
    """
    logits = logit(np.clip(scores, 0.005, 0.995))
    standard = ratio(logits - np.nanmean(logits, 0), np.nanstd(logits, 0))
    predicted, excess = np.full((2, *scores.shape), np.nan)
    for column in range(scores.shape[1]):
        others = np.delete(standard, column, 1)
        rows = np.flatnonzero(((~np.isnan(others)).sum(1) >= 2) & ~np.isnan(logits[:, column]))
        if len(rows) < 10:
            continue
        terms, y = np.vander(np.nanmedian(others[rows], 1), 2), logits[rows, column]
        weights = np.ones(len(rows))
        for _ in range(10):
            fitted = terms @ np.linalg.lstsq(terms * weights[:, None], y * weights)[0]
            spread = max(1.4826 * float(np.median(np.abs(y - fitted))), 0.1)
            weights = np.sqrt(1.5 / np.maximum(np.abs(y - fitted) / spread, 1.5))
        # The median deviation is about as precise as a standard deviation from a third as many models.
        limit = stdtrit(len(rows) / 3, 1 - level / int(np.count_nonzero(~np.isnan(scores))))
        error = spread * np.sqrt(1 + (terms * np.linalg.pinv(terms).T).sum(1))
        predicted[rows, column], excess[rows, column] = expit(fitted), (y - fitted) / error - limit
    return predicted, excess
