"""How much of what ability leaves do some benchmarks have in common?

The estimate is by moments. Within each model, we sum the squares of the benchmarks' residuals and their products in
pairs. Each sum's expected value is linear in the benchmarks' own variance and in the variance that they share, with
coefficients that follow from the projection. Solving gives both, and a jackknife of families gives the error.

An estimate by moments can leave the range of 0 to 1, so it and its bounds are clipped. A strong skill tilts the fitted
ability toward itself, and the benchmarks that lack it then seem to share something. So the low bound is lowered by a
multiple of Σ |leak|·b³ over the other concepts, where b is one's shared variance and its leak is what a unit of that
adds to this estimate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from benchvalid.stats.arrays import Bools, Floats, Ints, codes, sum_by
from benchvalid.stats.resample import Estimate, Resamples
from benchvalid.stats.residuals import Residuals

LEVEL = 0.9
"""Each end of an interval is a one-sided 95% bound."""
FEWEST_OUTSIDE = 2
"""Against one other benchmark, what the members share cannot be told from that benchmark's noise."""
_SETTLING_STEPS = 30
_TILT, _MOST_TILT = 3, 0.2
"""Chosen on simulated grids, to keep false calls beside strong skills as rare as elsewhere."""
_TINY = 1e-9


class Share(NamedTuple):
    """A share of variance. It is undefined where too few families can speak."""

    value: Estimate = Estimate()
    """Clipped to lie between 0 and 1, which an estimate by moments need not."""
    p: float = math.nan
    """The one-sided p-value for its being above 0."""
    families: int = 0


@dataclass(frozen=True, eq=False)
class SharedVariance:
    """The questions that one grid's residuals can answer. Benchmarks are given as arrays of their columns."""

    residuals: Residuals
    separate: Bools
    """Benchmarks by benchmarks: the pairs that count. It is false on the diagonal, and for editions of one."""
    concepts: Sequence[Ints]
    fewest_families: int = 5

    def of_concepts(self) -> list[Share]:
        """Each concept's share, allowing for what the others share."""
        return [each.share(self._background, self.fewest_families) for each in self._concept_equations]

    def across_concepts(self, groups: Sequence[Ints]) -> list[Share]:
        """The share of each other group, such as a format, from its pairs that are not of one concept."""
        membership = self._membership()
        counted = self.separate & (membership @ membership.T == 0)
        equations = (self._group_equations(members, counted, membership) for members in groups)
        return [each.share(self._background, self.fewest_families) for each in equations]

    def contrast(self, a: Ints, b: Ints) -> Share:
        """Of what two concepts do not have in common, the share that lifts one of them and lowers the other."""
        members = np.concatenate([a, b])
        counted = self.separate[np.ix_(members, members)]
        in_a = np.arange(len(members)) < len(a)
        within = counted & (in_a[:, None] == in_a)
        if not (within[in_a].any() and within[~in_a].any()):
            return Share()  # What one benchmark has to itself may be noise, and says nothing of a concept.
        own = self.residuals.of_benchmarks(members)
        pairs = (own.seen @ within.astype(float)) * own.seen
        speaks = own.seen[:, in_a].any(1) & own.seen[:, ~in_a].any(1) & pairs.any(1)
        patterns = np.stack([np.ones(len(members)), np.where(in_a, 1, -1)])
        return _Equations.of(own.of_models(speaks), counted, patterns).share(np.zeros(0), self.fewest_families)

    def _membership(self) -> Floats:
        """Benchmarks by concepts."""
        membership = np.zeros((len(self.separate), len(self.concepts)))
        for concept, members in enumerate(self.concepts):
            membership[members, concept] = 1
        return membership

    @cached_property
    def _background(self) -> Floats:
        """Each concept's shared variance, given that of the others.

        Half steps from zero settle even for a grid of two concepts, where only the sum is known. They split it evenly.
        """
        background = np.zeros(len(self.concepts))
        if not self.concepts:
            return background
        effects = np.array([each.effects() for each in self._concept_equations])
        alone, leaks = effects[:, 0], effects[:, 1:]
        for _ in range(_SETTLING_STEPS):
            background = (background + np.clip(alone - leaks @ background, 0, 1)) / 2
        return background

    @cached_property
    def _concept_equations(self) -> list["_Equations"]:
        membership = self._membership()
        others = 1 - np.eye(len(self.concepts))
        return [
            self._group_equations(members, self.separate, membership * others[concept])
            for concept, members in enumerate(self.concepts)
        ]

    def _group_equations(self, members: Ints, counted: Bools, membership: Floats) -> "_Equations":
        """A model speaks if it has a pair that counts, and a score outside the group to show its ability."""
        seen, direction = self.residuals.seen, self.residuals.direction
        counted = counted[np.ix_(members, members)]
        own = self.residuals.of_benchmarks(members)
        speaks = ((own.seen @ counted.astype(float)) * own.seen).any(1) & (seen.sum(1) > own.seen.sum(1))
        speaks &= np.delete(seen[speaks].any(0), members).sum() >= FEWEST_OUTSIDE
        along = direction[speaks] @ membership
        in_ability = along**2 - direction[speaks] ** 2 @ membership
        background = _Background(membership[members], along, in_ability)
        return _Equations.of(own.of_models(speaks), counted, np.ones((1, len(members))), background)


class _Background(NamedTuple):
    """What other concepts share enters each estimate of ability, and so the residuals of every benchmark."""

    membership: Floats
    """Members by concepts."""
    along: Floats
    """Models by concepts: the sum of the direction of ability over the concept's benchmarks."""
    in_ability: Floats
    """Models by concepts: the variance that a unit shared within the concept adds to the ability."""

    def leak(self, direction: Floats, formed: Floats) -> Floats:
        """Models by concepts: what such a unit adds to a sum, whose matrix turns `direction` into `formed`."""
        own = formed * direction
        crossed = (formed @ self.membership) * self.along - own @ self.membership
        return np.asarray(own.sum(1, keepdims=True) * self.in_ability - 2 * crossed)


@dataclass(frozen=True, eq=False)
class _Equations:
    """One equation for the squares and one for each pattern's products. The last axis of each array is families.

    The unknowns are the benchmarks' own variance and then the variance along each pattern.
    """

    observed: Floats
    coefficients: Floats
    leaks: Floats
    """Equations by concepts: what a unit of each concept's shared variance adds to `observed`."""

    @classmethod
    def of(cls, own: Residuals, counted: Bools, patterns: Floats, background: _Background | None = None) -> Self:
        """`own` has the members' columns only. Benchmarks outside them have a variance of 1."""
        values, direction, seen, family = own
        inside = np.square(direction).sum(1)
        projected = [seen * pattern - direction * (direction @ pattern)[:, None] for pattern in patterns]
        forms = [np.eye(len(counted)), *(np.outer(pattern, pattern) * counted for pattern in patterns)]
        observed, coefficients, leaks = [], [], []
        for form in forms:
            formed = direction @ form * seen
            on_ability = _dots(formed, direction)
            observed.append(_dots(values @ form, values) - on_ability * (1 - inside))
            of_own_variance = seen @ np.diag(form) + on_ability * (inside - 2)
            coefficients.append([of_own_variance, *(_dots(each @ form, each) for each in projected)])
            leaks.append(background.leak(direction, formed).T if background else np.zeros((0, len(family))))

        # Products grow as the square of a model's scores, and what they tell does not.
        weights = own.weights() / seen.sum(1)
        group = codes(family)
        size = len(np.unique(group))
        return cls(*(sum_by(group, np.array(terms) * weights, size) for terms in (observed, coefficients, leaks)))

    def effects(self) -> Floats:
        """The last unknown if no other concept shared anything, and then what a unit of each concept's adds to it."""
        sides = np.column_stack([self.observed.sum(-1), self.leaks.sum(-1)])
        return np.asarray(_solved(self.coefficients.sum(-1), sides)[-1])

    def share(self, background: Floats, fewest_families: int) -> Share:
        """That of the last pattern, in itself and the benchmarks' own variance."""
        families = self.observed.shape[-1]
        if families < max(fewest_families, 2):
            return Share(families=families)
        jackknife = Resamples.leave_one_out(families)
        observed = jackknife.sums(self.observed - np.einsum("ecf,c->ef", self.leaks, background))
        coefficients = np.moveaxis(jackknife.sums(self.coefficients), -1, 0)
        variances = _solved(coefficients, observed.T[..., None])[..., 0].T
        share = variances[-1] / np.maximum(variances[0] + variances[-1], _TINY)
        # A variance has a long upper tail.
        estimate, low, high = jackknife.intervals(share, level=LEVEL, clusters=families, skewed=True)
        # A strong skill also tilts the fitted ability toward itself, so that its neighbours seem to share something.
        low -= min(_TILT * np.abs(self.effects()[1:]) @ background**3, _MOST_TILT)
        # An estimate that chance or misfit puts far below 0 must not claim that the share is exactly 0.
        high = max(high, jackknife.standard_error(share))
        return Share(Estimate(*np.clip([estimate, low, high], 0, 1).tolist()), jackknife.p_above_zero(share), families)


def _solved(coefficients: Floats, sides: Floats) -> Floats:
    return np.asarray(np.linalg.solve(coefficients + _TINY * np.eye(coefficients.shape[-1]), sides))


def _dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", left, right))
