"""Abilities with their error, and how they correlate once that error is allowed for.

The latent correlation is the covariance of two abilities, over the root of the product of their variances, each less
its mean error variance. Where repeats or an item family's variants err together, that error variance is scaled up by
their design effect.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from benchvalid.stats.arrays import Bools, Floats, Ints, ratio, sum_by
from benchvalid.stats.irt import ABILITY_RIDGE, Responses, fit_alone
from benchvalid.stats.ranks import spearman_by_column
from benchvalid.stats.resample import Estimate, Resamples


@dataclass(frozen=True, eq=False)
class Ability:
    """By model; NaN for one that has no measurable ability."""

    value: Floats
    error_variance: Floats

    def placed(self, rows: Ints, size: int) -> "Ability":
        both = np.full((2, size), np.nan)
        both[:, rows] = self.value, self.error_variance
        return Ability(*both)


@dataclass(frozen=True, eq=False)
class Measured:
    """One benchmark fitted on all its cells."""

    passes: NDArray[Any]
    trials: NDArray[Any]
    item_families: Ints
    ability: Ability
    d: Floats
    residuals: Floats
    inflation: float
    """How far repeats and item families raise the error variance above that of independent answers."""
    converged: bool

    @classmethod
    def of(cls, passes: NDArray[Any], trials: NDArray[Any], item_families: Ints) -> Self:
        responses = Responses.of(passes, trials)
        fit = fit_alone(responses)
        d = fit.d[responses.classes].astype(np.float32)
        residuals = passes - trials * expit(fit.t.astype(np.float32)[:, None] - d)
        families, inflation = item_families.max() + 1, 1.0
        if trials.max() > 1 or families < len(item_families):
            clustered = np.square(sum_by(item_families, residuals, families)).sum() * families / max(families - 1, 1)
            inflation = max(1, clustered / fit.information.sum())
        ability = _measurable(fit.t, inflation / fit.information, passes.sum(1), trials.sum(1))
        return cls(passes, trials, item_families, ability, d, residuals, inflation, fit.converged)

    def halves(self, learn: Bools, generator: np.random.Generator) -> tuple[Ability, Ability]:
        """Split the items as the `learn` models' residuals suggest, and measure the other models on each part."""
        learnt = learn & ~np.isnan(self.ability.value)
        # An item that is merely steeper than the rest leaves residuals that follow ability. That is no second trait.
        trend = np.asarray(np.linalg.qr(np.vander(self.ability.value[learnt], 3))[0], dtype=np.float32)
        residuals = self.residuals[learnt] - trend @ (trend.T @ self.residuals[learnt])
        loadings: Floats = generator.standard_normal(int(residuals.shape[1]), dtype=np.float32)
        for _ in range(15):
            loadings = residuals @ loadings @ residuals
            loadings /= max(float(np.linalg.norm(loadings)), 1e-20)
        first = np.bincount(self.item_families, loadings)[self.item_families] > 0
        rows = np.flatnonzero(~learn)
        return self._on(rows, first), self._on(rows, ~first)

    def _on(self, rows: Ints, items: Bools) -> Ability:
        passes, trials = self.passes[np.ix_(rows, items)].sum(1), self.trials[np.ix_(rows, items)].astype(np.float32)
        t = np.nan_to_num(self.ability.value[rows])
        for _ in range(20):
            p = expit(t.astype(np.float32)[:, None] - self.d[items])
            information = (trials * p * (1 - p)).sum(1) + ABILITY_RIDGE
            step = ((passes - (trials * p).sum(1) - ABILITY_RIDGE * t) / information).clip(-1, 1)
            t = t + step
            if np.abs(step).max(initial=0) < 0.01:
                break
        return _measurable(t, self.inflation / information, passes, trials.sum(1)).placed(rows, len(self.passes))


def _measurable(t: Floats, variance: Floats, passes: Floats, trials: Floats) -> Ability:
    """With every answer right, or every one wrong, an ability is the ridge's choice and no measurement."""
    return Ability(np.where((passes > 0) & (passes < trials), t, np.nan), variance)


def latent_correlation(a: Ability, b: Ability, weights: Floats) -> tuple[Floats, float]:
    """The disattenuated correlation under each column of `weights`, and the factor by which error shrinks it."""
    both = ~np.isnan(a.value + b.value)
    x, y = a.value[both], b.value[both]
    sums = np.stack([np.ones(len(x)), x, y, x * x, y * y, x * y, a.error_variance[both], b.error_variance[both]])
    sums = sums @ weights[both]
    _, mean_x, mean_y, xx, yy, xy, error_x, error_y = ratio(sums, sums[0])
    # A variance about its own mean holds a little less than all of the error.
    held = 1 - ratio(np.square(weights[both]).sum(0), sums[0] ** 2)
    xx, yy = xx - mean_x**2, yy - mean_y**2
    true = np.sqrt(np.maximum(xx - held * error_x, 0) * np.maximum(yy - held * error_y, 0))
    return ratio(xy - mean_x * mean_y, true), float(ratio(true[0], np.sqrt(max(xx[0] * yy[0], 0))))


def latent_estimate(resamples: Resamples, r: Floats, shrink: float, clusters: int) -> Estimate:
    """The interval is taken on Fisher's scale of the observed correlation, where it is nearly symmetric."""
    z = resamples.intervals(np.arctanh(np.clip(r * shrink, -0.9999, 0.9999)), clusters=clusters)
    return Estimate(*np.clip(ratio(np.tanh(z), shrink), -1, 1).tolist())


def split_half(means: Floats, item_families: Ints, weights: Floats, generator: np.random.Generator) -> float:
    """Spearman-Brown reliability from 20 random halves of the item families. `means` is NaN where missing."""
    families = item_families.max() + 1
    first = generator.permuted(np.tile(np.arange(families) % 2, (20, 1)), axis=1).T[item_families].astype(np.float32)
    filled, present = np.nan_to_num(means), (~np.isnan(means)).astype(np.float32)
    x, y = (ratio(filled @ half, present @ half).round(6) for half in (first, 1 - first))
    rho = max(float(np.nan_to_num(spearman_by_column(x, y, weights[:, None])).mean()), 0)
    return 2 * rho / (1 + rho)
