"""The move test: does a benchmark follow another concept's true score more closely than that of its own peers?

A concept's mean score is noisy, and the less noisy of two means attracts every benchmark. So each mean's reliability
is estimated from how far its members disagree, and the benchmark is compared with the estimated true scores.

1. Each benchmark becomes standardised normal scores. y is the benchmark, O each model's mean on its peers, and C its
   mean on the other concept. Models with all three are kept.
2. Each mean has error columns (z - mean) / √(k(k - 1)), where k members have a score. They are scaled up to stand for
   the models with only one.
3. Sums of products are weighted for a correlation between siblings, which restricted maximum likelihood (Patterson and
   Thompson 1971) chooses in the regression of y on O and C. With large families capped, the models count as N.
4. A mean's reliability p is 1 minus its share of error. If r = corr(O, C) is more than the two reliabilities allow,
   both are raised until they allow it.
5. The true score behind O is estimated as (p - r²)·O + r(1 - p)·C, and that behind C likewise.
6. The move is the log of the variance of y that the first leaves unexplained, over that which the second leaves. The
   evidence is (N - 3)·move / 2.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from benchvalid.stats.arrays import Bools, Floats, Ints, mean_of_defined, ratio
from benchvalid.stats.ranks import places
from benchvalid.stats.resample import Estimate, Resamples

_LARGEST_FAMILY = 3
"""A family counts as at most this many models."""
_KINSHIPS = np.array([0, 0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95])
"""The correlations between siblings from which REML chooses."""
_MOST_ERROR = 0.8
"""The largest share of a mean's variance that is put down to error."""
_COEFFICIENTS = 3
_ROUNDING = 1e-9
_ONE, _OWN, _OTHER, _BENCHMARK = range(4)
_LEFT, _RIGHT = np.array(list(combinations_with_replacement(range(4), 2))).T
"""The distinct products of the four variables. The two error sums of squares are stored after them."""


class Move(NamedTuple):
    """One benchmark against one other concept."""

    gain: Estimate
    """The log of the variance that its peers leave unexplained, over that which the other concept leaves."""
    evidence: float
    """The log likelihood ratio in favour of the other concept."""
    families: int
    """How many have scores on the benchmark and on both concepts."""


def normal_scores(values: Floats) -> Floats:
    """Each column's ranks as standardised normal quantiles. NaN stays NaN."""
    scores = -ndtri(ratio(places(values) - 0.5, (~np.isnan(values)).sum(0)))
    centred = scores - mean_of_defined(scores)
    return ratio(centred, np.sqrt(mean_of_defined(centred**2)))


@dataclass(frozen=True, eq=False)
class Composites:
    """Each model's mean over each of several groups of benchmarks. A missing value is stored as 0."""

    means: Floats
    """Models by groups."""
    counts: Floats
    """Models by groups: how many members have a score."""
    errors: Floats
    """Models by members. Within a group, a model's squares add up to the squared standard error of its mean."""
    starts: Ints
    """The first column of each group in `errors`."""

    @classmethod
    def of(cls, scores: Floats, groups: Sequence[Sequence[int]]) -> Self:
        """No group may be empty."""
        sizes = [len(group) for group in groups]
        starts = np.cumsum([0, *sizes[:-1]])
        members = scores[:, np.concatenate(groups)]
        present = ~np.isnan(members)
        counts = np.add.reduceat(present.astype(float), starts, axis=1)
        means = np.add.reduceat(np.where(present, members, 0), starts, axis=1) / np.maximum(counts, 1)
        divisors = np.sqrt(np.maximum(counts * (counts - 1), 1))
        errors = (members - np.repeat(means, sizes, axis=1)) / np.repeat(divisors, sizes, axis=1)
        return cls(means, counts, np.where(present, errors, 0), starts)

    def by_group(self, per_member: Floats) -> Floats:
        return np.asarray(np.add.reduceat(per_member, self.starts, axis=1))


class _Groups:
    """Sums over groups of rows: over each family's models, or over the families that one resample leaves out."""

    def __init__(self, group: Ints, groups: int) -> None:
        self._order = np.argsort(group, kind="stable")
        starts = np.searchsorted(group[self._order], np.arange(groups + 1))
        self._matrix = csr_array((np.ones(len(group)), self._order, starts), shape=(groups, len(group)))

    def sums(self, weights: Floats, columns: Floats) -> Floats:
        """Groups by columns, with one weight for each row."""
        self._matrix.data[:] = weights[self._order]
        return np.asarray(self._matrix @ columns)


class _Moments(NamedTuple):
    """What each family adds to each comparison. Every array is families by comparisons, or a stack of such."""

    counted: Floats
    """How many models the family counts as."""
    between: Floats
    """The products of its means, and then those of its mean errors."""
    within: Floats
    """Its scatter about those means, scaled to the models that it counts as."""
    error_shares: list[Floats]
    """For each side in turn: the sum of 1 / members over all models, and over those with two members or more."""


class MoveTest:
    """Tests any benchmark of one grid against the same other concepts."""

    def __init__(
        self, scores: Floats, concepts: Sequence[Sequence[int]], family: Ints, jackknife: Resamples, fewest_models: int
    ) -> None:
        """`scores` are normal scores, and `concepts` holds the columns of each."""
        self._scores = scores
        self._families = _Groups(family, jackknife.clusters)
        self._left_out = _Groups(np.asarray(jackknife.deleted_in), jackknife.size)
        self._jackknife = jackknife
        self._fewest_models = fewest_models
        self._others = Composites.of(scores, concepts)
        self._present = (self._others.counts > 0).astype(float)
        # Concepts that the same models took share some sums.
        self._patterns, self._pattern_of = np.unique(self._others.counts.T > 0, axis=0, return_inverse=True)
        self._powers = [self._present, self._others.means, self._others.means**2]
        self._error_squares = self._others.by_group(self._others.errors**2)
        self._error_shares = _error_shares(self._others.counts)
        self._family_errors = self._errors_by_family(np.ones(len(scores)))

    def moves(self, column: int, peers: Sequence[int], flipped: Sequence[int] = ()) -> list[Move]:
        """One for each concept. It is undefined where too few families have scores on the benchmark and two peers."""
        signs = np.where(np.isin(peers, flipped), -1, 1)
        own = Composites.of(self._scores[:, peers] * signs, [range(len(peers))])
        usable = ~np.isnan(self._scores[:, column]) & (own.counts[:, 0] > 0)
        moments = self._moments(column, own, usable)

        kinship = _best_kinship(moments)
        weights = _between_weights(moments.counted, kinship)
        each_product = zip(moments.between, moments.within, strict=True)
        totals = self._resampled(between * weights + within / (1 - kinship) for between, within in each_product)
        shares = self._resampled(moments.error_shares)
        # Models with one member show no error, so the error of the others is scaled up to stand for them.
        errors = totals[-2:] * np.nan_to_num(ratio(shares[::2], shares[1::2]))
        gains = _gain(_square(totals), errors)

        families_with_two_peers = np.count_nonzero(moments.error_shares[1], axis=0)
        enough = (usable @ self._present >= self._fewest_models) & (families_with_two_peers >= self._jackknife.fewest)
        gains[~enough] = np.nan
        families = np.count_nonzero(moments.counted, axis=0)
        intervals = self._jackknife.intervals(gains, clusters=families)
        evidence = (moments.counted.sum(0) - _COEFFICIENTS) * gains[:, 0] / 2
        each = zip(intervals.tolist(), evidence.tolist(), families.tolist(), strict=True)
        return [Move(Estimate(*gain), *rest) for gain, *rest in each]

    def _resampled(self, per_family: Iterable[Floats]) -> Floats:
        """Each array's totals, as comparisons by resamples with the full data first."""
        every_family = np.ones(self._jackknife.clusters)
        left_out = np.stack([self._left_out.sums(every_family, each).T for each in per_family])
        totals = left_out.sum(-1, keepdims=True)
        return np.concatenate([totals, totals - left_out], axis=-1)

    def _errors_by_family(self, kept: Floats) -> Floats:
        """Families by concepts: the squares of the summed errors of the `kept` models."""
        return self._others.by_group(self._families.sums(kept, self._others.errors) ** 2)

    def _moments(self, column: int, own: Composites, usable: Bools) -> _Moments:
        sums = self._families.sums
        kept = usable.astype(float)
        # The other concept's mean differs between comparisons, so it enters through `_powers` and not as a factor.
        factors = [kept, kept * own.means[:, 0], kept, np.where(usable, self._scores[:, column], 0)]
        products = [
            sums(factors[left] * factors[right], self._powers[[left, right].count(_OTHER)])
            for left, right in zip(_LEFT.tolist(), _RIGHT.tolist(), strict=True)
        ]
        products += [sums(kept * (own.errors**2).sum(1), self._present), sums(kept, self._error_squares)]

        models = products[_ONE]
        per_model = 1 / np.maximum(models, 1)
        counted = np.minimum(models, _LARGEST_FAMILY)
        # The first four products are those with 1, and so the plain sums of the variables.
        means = [total * per_model for total in products[:4]]
        # Filling these one product at a time keeps a large grid's arrays in the processor's cache.
        between, within = np.empty((2, len(products), *models.shape))
        for place, (left, right) in enumerate(zip(_LEFT, _RIGHT, strict=True)):
            between[place] = means[left] * means[right]
        own_errors = np.column_stack([(sums(kept * has, own.errors) ** 2).sum(1) for has in self._patterns])
        between[-2] = own_errors[:, self._pattern_of.ravel()] * per_model**2
        between[-1] = (self._family_errors if usable.all() else self._errors_by_family(kept)) * per_model**2
        scale = np.maximum(counted - 1, 0) / np.maximum(models - 1, 1)
        for place, total in enumerate(products):
            within[place] = (total - models * between[place]) * scale

        own_shares = [sums(kept * shares[:, 0], self._present) for shares in _error_shares(own.counts)]
        other_shares = [sums(kept, shares) for shares in self._error_shares]
        return _Moments(counted, between, within, own_shares + other_shares)


def _error_shares(counts: Floats) -> tuple[Floats, Floats]:
    inverse = np.nan_to_num(ratio(1, counts))
    return inverse, np.where(counts > 1, inverse, 0)


def _between_weights(counted: Floats, kinship: Floats) -> Floats:
    """One over the variance of a family's mean."""
    return np.asarray(1 / (kinship + (1 - kinship) / np.maximum(counted, 1)))


def _square(products: Floats) -> Floats:
    """The symmetric matrix of the four variables, on the first two axes."""
    matrix = np.empty((4, 4, *products.shape[1:]))
    matrix[_LEFT, _RIGHT] = matrix[_RIGHT, _LEFT] = products[: len(_LEFT)]
    return matrix


def _swept(matrix: Floats) -> Floats:
    """The products of the other variables, once the first is regressed out."""
    return np.asarray(matrix[1:, 1:] - matrix[1:, :1] * ratio(matrix[:1, 1:], matrix[0, 0]))


def _best_kinship(moments: _Moments) -> Floats:
    """For each comparison, the REML choice in the regression of the benchmark on the two means."""
    sizes = np.arange(1.0, _LARGEST_FAMILY + 1)
    has_size = (moments.counted == sizes[:, None, None]).astype(float)
    kinships = _KINSHIPS[:, None]
    weights = _between_weights(sizes, kinships)
    between = weights @ np.einsum("sfc,pfc->psc", has_size, moments.between)
    matrix = _square(between + moments.within.sum(1)[:, None] / (1 - kinships))

    models = moments.counted.sum(0)
    families = has_size.sum(1)
    likelihood = np.log(weights) @ families - (models - families.sum(0)) * np.log(1 - kinships)
    for _ in range(_COEFFICIENTS):
        likelihood -= _log(matrix[0, 0])
        matrix = _swept(matrix)
    likelihood -= (models - _COEFFICIENTS) * _log(matrix[0, 0])
    return np.asarray(_KINSHIPS[np.nan_to_num(likelihood, nan=-np.inf).argmax(0)])


def _gain(products: Floats, errors: Floats) -> Floats:
    (own, own_other, own_benchmark), (_, other, other_benchmark), (_, _, benchmark) = _swept(products)
    r = _correlation(own_other, own, other)
    with_own = _correlation(own_benchmark, own, benchmark)
    with_other = _correlation(other_benchmark, other, benchmark)

    reliabilities = 1 - np.minimum(ratio(errors, np.stack([own, other])), _MOST_ERROR)
    # True scores cannot correlate beyond 1, so reliabilities that would imply it are too low.
    shortfall = np.maximum(np.abs(r) / np.sqrt(reliabilities.prod(0)), 1)
    own_reliability, other_reliability = np.minimum(reliabilities * shortfall, 1)

    left_by_own = _unexplained(own_reliability, r, with_own, with_other)
    left_by_other = _unexplained(other_reliability, r, with_other, with_own)
    gain = _log(left_by_own) - _log(left_by_other)
    # Where the two true scores are one, the gain is exactly 0, and rounding must not give it a sign.
    return np.where(np.abs(gain) < _ROUNDING, 0, gain)


def _unexplained(reliability: Floats, r: Floats, with_mean: Floats, with_rival: Floats) -> Floats:
    """The share of the benchmark's variance left by a concept's true score, as estimated from both means."""
    on_mean = reliability - r**2
    on_rival = r * (1 - reliability)
    variance = on_mean**2 + on_rival**2 + 2 * on_mean * on_rival * r
    return 1 - ratio((on_mean * with_mean + on_rival * with_rival) ** 2, variance)


def _correlation(product: Floats, left: Floats, right: Floats) -> Floats:
    varies = (left > _ROUNDING) & (right > _ROUNDING)
    return ratio(product, np.sqrt(np.where(varies, left * right, 0)))


def _log(values: Floats) -> Floats:
    """A perfect fit leaves 0, which must still have a logarithm."""
    return np.asarray(np.log(np.maximum(values, _ROUNDING)))
