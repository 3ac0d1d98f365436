"""Which benchmarks rise and fall together once ability is removed: with each other, with concepts, and in groups.

The projection that removes ability makes unrelated benchmarks correlate below 0, so that much is subtracted, on
Fisher's scale. The error is 1 / √(N - 3), where N is the number of unrelated models that would tell as much.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from benchvalid.stats.arrays import Bools, Floats, Ints, codes, ratio, sum_by
from benchvalid.stats.grid_model import GridFit, Unfit, fit_grid
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate
from benchvalid.stats.residuals import Residuals
from benchvalid.stats.shared_variance import Share, SharedVariance

_PRIOR_SCORES = 2.3
"""A concept's mean residual is drawn toward 0 as if by this many more scores. That suits a shared variance of 0.3."""
_FEWEST_EFFECTIVE = 4
"""Fisher's z has no variance for three observations or fewer."""
_LEAST_KINSHIP = 0.1
_NEARLY_PERFECT = 0.99
_PRIOR_MODELS = 10
"""For the map and for grouping, each correlation is drawn toward 0 as if by this many more unrelated models."""
_GROUPED_FROM = 0.15
"""The least mean correlation, after that pull, at which two groups join."""
_TINY = 1e-9


class Agreement(NamedTuple):
    """Correlations beyond ability, on Fisher's scale. Both arrays are NaN where too few families can speak."""

    z: Floats
    """It is measured from the correlation that the projection alone would give, which is below 0."""
    effective: Floats
    """How many unrelated models would tell as much."""

    @property
    def error(self) -> Floats:
        return np.asarray(1 / np.sqrt(self.effective - 3))

    @property
    def strength(self) -> Floats:
        """How many standard errors each lies above 0."""
        return np.asarray(self.z / self.error)

    def estimate(self, row: int, column: int) -> Estimate:
        """One correlation, with its 95% interval."""
        half = ndtri(0.975) * self.error[row, column]
        return Estimate(*np.tanh(self.z[row, column] + np.array([0, -half, half])).tolist())


def with_each_other(residuals: Residuals, fewest_families: int) -> Agreement:
    """Benchmarks by benchmarks."""
    z, effective = _with_means(residuals, np.eye(residuals.seen.shape[1], dtype=bool), fewest_families)
    np.fill_diagonal(z, np.nan)
    return Agreement(z, np.where(np.isnan(z), np.nan, effective))


def with_concepts(residuals: Residuals, separate: Bools, concepts: Sequence[Ints], fewest_families: int) -> Agreement:
    """Benchmarks by concepts. A concept's mean takes only what is `separate` from the benchmark, so never itself."""
    benchmarks = len(separate)
    sets = np.zeros((benchmarks, len(concepts), benchmarks), dtype=bool)
    for concept, members in enumerate(concepts):
        sets[:, concept, members] = separate[:, members]
    # Most benchmarks meet the whole of a concept, so few of these sets differ.
    packed = np.packbits(sets.reshape(-1, benchmarks), axis=1)
    _, first, set_of = np.unique(packed, axis=0, return_index=True, return_inverse=True)
    agreement = _with_means(residuals, sets.reshape(-1, benchmarks)[first].T, fewest_families)
    return Agreement(*(np.take_along_axis(each, set_of.reshape(benchmarks, -1), axis=1) for each in agreement))


def p_of_beating(agreement: Agreement, own: Ints) -> Floats:
    """Benchmarks by concepts: the p-value for following that concept, and more closely than the `own` one.

    It is NaN for the own concept, and wherever either cannot be compared.
    """
    own_z, own_error = (np.take_along_axis(each, own[:, None], axis=1) for each in (agreement.z, agreement.error))
    lead = (agreement.z - own_z) / np.hypot(agreement.error, own_error)
    p = ndtr(-np.minimum(lead, agreement.strength))
    # A benchmark that runs against its own concept may have the wrong direction, which is another fault.
    p[agreement.z < -own_z] = 1
    p[np.arange(len(own)), own] = np.nan
    return np.asarray(p)


def _with_means(residuals: Residuals, sets: Bools, fewest_families: int) -> Agreement:
    """Each benchmark against the mean residual of each set of others. `sets` is benchmarks by sets."""
    values, direction, seen, _ = residuals
    present, members = seen.astype(float), sets.astype(float)
    counts, along = present @ members, direction @ members
    # Without a score beside the benchmark and the set, the projection alone ties the two together.
    speaks = (counts > 0) & (present.sum(1, keepdims=True) - counts > 1)
    scale = speaks / (counts + _PRIOR_SCORES)
    mean = values @ members * scale
    weights = residuals.weights()[:, None]

    def correlation(products: Floats, left_squares: Floats, right_squares: Floats) -> Floats:
        sizes = (left_squares.T @ (weights * speaks)) * (present.T @ (weights * right_squares))
        return np.arctanh(np.clip(ratio(products, np.sqrt(np.abs(sizes))), -_NEARLY_PERFECT, _NEARLY_PERFECT))

    observed = correlation(values.T @ (weights * mean), values**2, mean**2)
    by_projection = -direction.T @ (weights * along * scale)
    unrelated = correlation(by_projection, present - direction**2, (counts - along**2) * scale**2)

    families, effective = _support(residuals, speaks)
    enough = (families >= fewest_families) & (effective >= _FEWEST_EFFECTIVE) & ~np.isnan(observed - unrelated)
    return Agreement(np.where(enough, observed - unrelated, np.nan), np.where(enough, effective, np.nan))


def _support(residuals: Residuals, speaks: Bools) -> tuple[Floats, Floats]:
    """Benchmarks by sets: the families that have both, and their worth in unrelated models (Kish's design effect)."""
    present, speaking = residuals.seen.astype(np.float32), speaks.astype(np.float32)
    family, weights = residuals.family, residuals.weights()
    sizes = np.bincount(family)
    cells = np.hstack([residuals.seen, speaks])
    _, first, number = np.unique(family, return_index=True, return_inverse=True)
    is_mixed = np.bincount(family, (cells != cells[first[number]]).any(1)) > 0
    # Where all siblings have the same cells, the first stands for them.
    even = first[~is_mixed[family[first]]]
    families = present[even].T @ speaking[even]
    squares_of_families = (present[even].T * sizes[family[even]]) @ speaking[even]
    for each in np.flatnonzero(is_mixed):
        both = present[family == each].T @ speaking[family == each]
        families += both > 0
        squares_of_families += both**2 / sizes[each]
    total, squares = ((present.T * each) @ speaking for each in (weights, weights**2))
    alike = _kinship(residuals)
    return families, ratio(total**2, (1 - alike) * squares + alike * squares_of_families)


def _kinship(residuals: Residuals) -> float:
    """The correlation of two siblings' residuals on one benchmark.

    Their products of two residuals correlate only as its square. Some families are far more alike than the rest, so
    the correlation itself is the safer guide.
    """
    size = int(residuals.family.max(initial=0)) + 1
    sums, squares, counts = (
        sum_by(residuals.family, each.T, size) for each in (residuals.values, residuals.values**2, residuals.seen)
    )
    products = ((sums**2 - squares) / np.maximum(counts, 1)).sum()
    if_identical = (squares * (counts - 1) / np.maximum(counts, 1)).sum()
    return float(np.clip(products / (if_identical + _TINY), _LEAST_KINSHIP, 1))


def pulled(pairs: Agreement) -> Floats:
    """Each correlation, drawn toward 0 the more, the less it rests on."""
    return np.asarray(np.tanh(pairs.z) * pairs.effective / (pairs.effective + _PRIOR_MODELS))


class Group(NamedTuple):
    members: Ints
    share: Share
    """On the families that had no part in finding it. Its p-value allows for the number of groups tried."""


def halves(fit: GridFit, family: Ints) -> list[Residuals]:
    """The residuals of each half of the families, or nothing if either half is too small to fit.

    Families take turns by mean ability, so no name or seed matters. Each half has its own fit, since the errors of a
    common one would show in both.
    """
    family = codes(family)
    strength = np.bincount(family, np.nan_to_num(fit.ability)) / np.bincount(family)
    first = np.argsort(np.argsort(strength))[family] % 2 == 0
    both = []
    for half in (first, ~first):
        own_fit = fit_grid(fit.z[half], fit.weights > 0)
        if isinstance(own_fit, Unfit):
            return []
        both.append(Residuals.of(own_fit, family[half]))
    return both


def tried_groups(both: Sequence[Residuals], whole: SharedVariance, candidates: Ints) -> list[Group]:
    """Groups of `candidates` that one half of the families suggests, as the other half finds them. Clearest first.

    What the concepts of the `whole` grid share is allowed for.
    """
    from scipy.cluster.hierarchy import fcluster, linkage  # Slow to import, and seldom needed.

    tried = []
    a, b = (candidates[each] for each in np.triu_indices(len(candidates), 1))
    for finding, testing in permutations(both, 2):
        # Editions of one benchmark count as unrelated, and so does a pair that cannot be compared.
        closeness = np.nan_to_num(pulled(with_each_other(finding, whole.fewest_families))) * whole.separate
        cluster = fcluster(linkage(1 - closeness[a, b], "average"), 1 - _GROUPED_FROM, "distance")
        groups = [candidates[cluster == each] for each in np.flatnonzero(np.bincount(cluster) > 1)]
        left_out = replace(whole, residuals=testing, concepts=[*groups, *whole.concepts])
        shares = left_out.of_concepts()[: len(groups)]
        tried += [Group(*each) for each in zip(groups, shares, strict=True)]
    tried.sort(key=lambda group: np.nan_to_num(group.share.p, nan=1))
    adjusted = holm(np.array([group.share.p for group in tried])).tolist()
    return [Group(group.members, group.share._replace(p=p)) for group, p in zip(tried, adjusted, strict=True)]
