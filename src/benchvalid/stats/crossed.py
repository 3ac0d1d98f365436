"""Scores of pairings, each of one model and one scaffold: what each of the two adds, and how far that is known.

The shares' intervals come from the profile likelihood, since a parametric bootstrap is too narrow with few scaffolds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from benchvalid.stats.arrays import Bools, Floats, Ints, mean_of_defined, ratio
from benchvalid.stats.resample import Estimate, Resamples

_LEVEL = 0.05
_STEPS = 91
"""Of the grid of shares, along each side. It is odd, so that equal shares lie on the grid."""
_LEAST_REST = 1e-6
_FILLING_ROUNDS = 50


@dataclass(frozen=True, eq=False)
class Layout:
    """Each pairing's model and scaffold, numbered from 0 without gaps. No pairing occurs twice."""

    model: Ints
    scaffold: Ints

    @cached_property
    def models(self) -> int:
        return int(self.model.max()) + 1

    @cached_property
    def scaffolds(self) -> int:
        return int(self.scaffold.max()) + 1

    @cached_property
    def design(self) -> Floats:
        """Pairings by models and then scaffolds, with 1 where the pairing has it."""
        return np.hstack([np.eye(self.models)[self.model], np.eye(self.scaffolds)[self.scaffold]])

    @cached_property
    def groups(self) -> Ints:
        """Of each model. Two models are in one group if a chain of shared scaffolds leads from one to the other."""
        from scipy.sparse.csgraph import connected_components  # Slow to import, and needed only here.

        return np.asarray(connected_components(self.design.T @ self.design > 0)[1][: self.models])

    @property
    def is_shared(self) -> Bools:
        """Whether each scaffold ran two models or more. No other says anything about a gap between models."""
        return np.bincount(self.scaffold) > 1

    @property
    def freedom(self) -> int:
        """How many pairings are left to measure the rest, once each model and scaffold has its effect."""
        return len(self.model) - self.models - self.scaffolds + int(self.groups.max()) + 1


def filled(scores: Floats) -> Floats:
    """Agents by tasks. Each NaN becomes what the agent's level and the task's difficulty add up to."""
    by_task = mean_of_defined(scores)
    if not np.isnan(scores).any():
        return scores
    for _ in range(_FILLING_ROUNDS):
        by_agent = mean_of_defined(scores - by_task, 1)[:, None]
        by_task = mean_of_defined(scores - by_agent)
    return np.where(np.isnan(scores), by_agent + by_task, scores)


class Split(NamedTuple):
    """The variance of the scores, in the order model, scaffold, rest."""

    variances: Floats
    shares: list[Estimate]
    balance: Estimate
    """The scaffold's share of what model and scaffold explain together."""


class _Likelihood:
    """The restricted likelihood (Patterson and Thompson 1971) of the three shares, at its best total variance."""

    def __init__(self, layout: Layout, scores: Floats, step: float) -> None:
        # Only a few directions among the pairings carry any effect, so the matrices need be no larger than that.
        centred = layout.design - layout.design.mean(0)
        self.freedom, self.contrasts = layout.freedom, len(scores) - 1
        basis = np.linalg.svd(centred, full_matrices=False)[0][:, : self.contrasts - self.freedom]
        models, scaffolds = np.split(basis.T @ centred, [layout.models], axis=1)
        self.of_models, self.of_scaffolds = models @ models.T, scaffolds @ scaffolds.T
        self.explained = basis.T @ scores
        unexplained = float(len(scores) * scores.var() - self.explained @ self.explained)
        # Scores that move in steps can add up exactly by chance, which must not prove that there is no rest.
        self.unexplained = max(unexplained, self.freedom * step**2 / 12)

    def at(self, balance: float, rest: Floats) -> tuple[Floats, Floats]:
        """The deviance and the total variance, for one balance and each share of the rest."""
        sizes, directions = np.linalg.eigh((1 - balance) * self.of_models + balance * self.of_scaffolds)
        spreads = rest[:, None] + np.outer(1 - rest, np.maximum(sizes, 0))
        squares = (1 / spreads) @ (self.explained @ directions) ** 2 + self.unexplained / rest
        deviance = self.contrasts * np.log(squares) + np.log(spreads).sum(1) + self.freedom * np.log(rest)
        return deviance, squares / self.contrasts


def split_variance(layout: Layout, scores: Floats, step: float) -> Split:
    """Crossed random effects by REML. The layout must have some freedom, and `step` is the least change of a score.

    The intervals hold every share that a likelihood-ratio test does not reject.
    """
    from scipy.optimize import minimize  # Slow to import, and needed only here.

    likelihood = _Likelihood(layout, scores, step)
    # Shares are the squared sines of angles, which puts more of the grid near 0 and 1.
    balances = np.sin(np.linspace(0, np.pi / 2, _STEPS)) ** 2
    rests = np.maximum(np.sin(np.linspace(0, np.pi / 2, 4 * _STEPS)) ** 2, _LEAST_REST)
    deviances = np.array([likelihood.at(balance, rests)[0] for balance in balances])
    row, column = np.unravel_index(deviances.argmin(), deviances.shape)

    def deviance_at(point: Floats) -> float:
        return float(likelihood.at(point[0], np.exp(point[1:]))[0][0])

    best = minimize(deviance_at, [balances[row], np.log(rests[column])], bounds=[(0, 1), (np.log(_LEAST_REST), 0)])
    balance, rest = best.x[0], np.exp(best.x[1:])
    shares = _shares(balance, rest)[:, 0]

    cut_off = _cut_off(layout) * _heavy_tails(layout, scores, shares)
    rows, columns = np.nonzero(deviances <= deviances.min() + cut_off)
    plausible = _shares(balances[rows], rests[columns])
    # The grid stops just short of no rest at all.
    plausible[plausible <= _LEAST_REST] = 0
    return Split(
        variances=shares * likelihood.at(balance, rest)[1],
        shares=[_among(share, others) for share, others in zip(shares, plausible, strict=True)],
        balance=_among(balance, balances[rows]),
    )


def _shares(balance: Floats, rest: Floats) -> Floats:
    return np.array([(1 - balance) * (1 - rest), balance * (1 - rest), rest])


def _among(best: float, plausible: Floats) -> Estimate:
    return Estimate(float(best), float(min(best, plausible.min())), float(max(best, plausible.max())))


def _cut_off(layout: Layout) -> float:
    """The chi-squared cut-off, with Bartlett's (1937) allowance for variances that rest on few values."""
    freedoms = np.array([layout.models - 1, layout.scaffolds - 1, layout.freedom])
    fewest = np.sort(freedoms)[:2]
    return float(chdtri(1, _LEVEL) * (1 + ((1 / fewest).sum() - 1 / fewest.sum()) / 3))


def _heavy_tails(layout: Layout, scores: Floats, shares: Floats) -> float:
    """How many times less certain a variance is than with normal effects, from the largest kurtosis (Box 1953)."""
    sources = [*np.split(layout.design, [layout.models], axis=1), np.eye(len(scores))]
    precision = np.linalg.inv(sum(share * source @ source.T for share, source in zip(shares, sources, strict=True)))
    precision -= np.outer(precision.sum(0), precision.sum(0)) / precision.sum()
    factor = 1.0
    for source in sources:
        # Each level's predicted effect over its own standard error, squared.
        squares = ratio((scores @ precision @ source) ** 2, ((precision @ source) * source).sum(0))
        kurtosis = ratio(mean_of_defined(squares**2), mean_of_defined(squares) ** 2)
        factor = float(np.fmax(factor, (kurtosis - 1) / 2))
    return factor


def held_equal(layout: Layout, scores: Floats, families: Ints, resamples: Resamples, seed: int) -> Floats:
    """Each model's mean score over the shared scaffolds, each weighted by its number of models, as a statistic.

    `scores` is pairings by tasks, and the layout must be one group. Pairings that were not run are predicted by least
    squares. The draws vary the tasks, and how well each model suits each scaffold.
    """
    weights = np.bincount(layout.scaffold) * layout.is_shared
    weights = weights / weights.sum()
    fit = np.linalg.pinv(layout.design, rtol=1e-9)
    estimator = fit[: layout.models] + weights @ fit[layout.models :]
    means = resamples.means(scores, families)
    # A bootstrap of few tasks is too narrow, by about the ratio of Student's t to the normal.
    tasks = max(resamples.clusters, 2)
    widening = np.sqrt(tasks / (tasks - 1)) * stdtrit(tasks - 1, 1 - _LEVEL / 2) / ndtri(1 - _LEVEL / 2)
    statistic = estimator @ (means[:, :1] + widening * (means - means[:, :1]))

    generator = np.random.default_rng(seed)
    misfit = _misfit_draws(layout, means, fit, generator)
    covariance = _misfit_covariance(layout, estimator, weights)
    errors = generator.multivariate_normal(np.zeros(layout.models), covariance, resamples.size, method="eigh")
    statistic[:, 1:] += misfit * errors.T
    return np.asarray(statistic)


def _misfit_draws(layout: Layout, means: Floats, fit: Floats, generator: np.random.Generator) -> Floats:
    """Plausible standard deviations of a pairing about its model plus its scaffold, beyond the luck of the tasks."""
    freedom, residuals = layout.freedom, means - layout.design @ (fit @ means)
    if not freedom:
        # Nothing tells misfit from a scaffold's own effect, so all that a model's pairings differ by may be misfit.
        of_model = layout.design[:, : layout.models]
        freedom, residuals = len(means) - layout.models, means - of_model @ (np.linalg.pinv(of_model) @ means)
    draws = means.shape[1] - 1
    if not freedom:
        return np.zeros(draws)
    luck = residuals[:, 1:].var(1).sum() / freedom
    variances = (residuals[:, 0] @ residuals[:, 0]) / generator.chisquare(freedom, draws)
    return np.asarray(np.sqrt(np.maximum(variances - luck, 0)))


def _misfit_covariance(layout: Layout, estimator: Floats, weights: Floats) -> Floats:
    """Of the models' errors, for a misfit of 1. It is zero where every model ran under every shared scaffold."""
    wanted = layout.design[:, : layout.models].T * weights[layout.scaffold]
    not_run = weights @ weights - (wanted**2).sum(1)
    return np.asarray((estimator - wanted) @ (estimator - wanted).T + np.diag(np.maximum(not_run, 0)))
