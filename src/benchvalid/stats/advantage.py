"""How much better a model does on some items than on the rest, beyond what their difficulty and its peers explain.

A Rasch model (1960) gives each cell's expected score. A model's advantage on the exposed items is then the shift in its
ability there, in logits, within each topic. Its peers say how large such a shift is in a clean model.

A scan over dates is corrected by a bound, since permuting the dates would treat every drift in the items as exposure.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr, ndtri, owens_t

from benchvalid.stats.arrays import Bools, Floats, Ints, ratio, sum_by
from benchvalid.stats.irt import Responses, fit_alone
from benchvalid.stats.peer_line import TAIL, Expectation, Inflation, Peers, expected_from_peers

FEWEST_ITEMS = 15
"""On each side of a split, for a model to be tested on it."""
_LEAST_KEPT = 0.25
"""Where comparing within topics leaves less than this share of the information, the topics are the split itself."""
_TOPIC_STEPS = 6
_TOPIC_RIDGE = 0.05
_SMALLEST_P = 1e-300
_PLAUSIBLE_CUT = 7.35
"""The true cut's squared standard score is within this of the best one's 95% of the time (Siegmund 1987)."""
_BOUNDS = np.linspace(1.9, 4.5, 27)
"""The standard scores among which the critical value of a scan is sought."""


class Sums(NamedTuple):
    """Over some of each model's items. Each is models by splits."""

    items: Floats
    observed: Floats
    expected: Floats
    information: Floats
    skew: Floats
    """The third cumulant."""

    def shift(self) -> Floats:
        """The change in ability that would make the expected score the observed one."""
        return np.asarray((self._logit(self.observed) - self._logit(self.expected)) / self._slope())

    def score_at(self, shift: Floats) -> Floats:
        """The inverse of `shift`."""
        share = expit(self._logit(self.expected) + shift * self._slope())
        return np.asarray(np.clip(share * (self.items + 1) - 0.5, 0, self.items))

    def unforeseen_noise(self) -> Floats:
        """The variance of `shift` beyond the expected one. A score near 0 says less of ability than was expected."""
        at_observed = 1 / (self.observed + 0.5) + 1 / (self.items - self.observed + 0.5)
        at_expected = 1 / (self.expected + 0.5) + 1 / (self.items - self.expected + 0.5)
        return np.asarray(np.maximum(at_observed - at_expected, 0) / self._slope() ** 2)

    def _logit(self, total: Floats) -> Floats:
        return np.asarray(logit((total + 0.5) / (self.items + 1)))

    def _slope(self) -> Floats:
        """Items that differ in difficulty make the logit of their mean rise more slowly than ability."""
        return ratio(self.information * self.items, self.expected * (self.items - self.expected))


@dataclass(frozen=True, eq=False)
class Cells:
    """One benchmark's scores beside the Rasch model's, models by items. Both are 0 where a score is missing."""

    is_taken: Bools
    observed: NDArray[np.float32]
    expected: NDArray[np.float32]
    topics: Ints
    ability: Floats
    dispersion: Floats
    """Each model's variance over the binomial one. Partial credit lowers it, and families of items raise it."""

    @classmethod
    def fitted(cls, scores: NDArray[np.float32], topics: Ints, item_families: Ints) -> Self:
        """From scores between 0 and 1, with NaN where missing. Each model gets an ability in each topic."""
        is_taken = ~np.isnan(scores)
        observed = np.where(is_taken, scores, np.float32(0))
        responses = Responses.of(observed, is_taken.view(np.uint8))
        fit = fit_alone(responses)
        difficulty = fit.d[responses.classes].astype(np.float32)
        expected = np.zeros_like(observed)
        for topic in np.unique(topics):
            own = topics == topic
            expected[:, own] = _expected_in_topic(observed[:, own], is_taken[:, own], fit.t, difficulty[own])
        residuals = observed - expected
        if item_families.max() + 1 < len(item_families):
            residuals = sum_by(item_families, residuals, item_families.max() + 1)
        # Each item's difficulty was fitted to these same scores, which shrinks their residuals.
        models_per_item = max(float(is_taken.sum(0).mean()), 2)
        variance = (residuals**2).sum(1, dtype=float) * models_per_item / (models_per_item - 1)
        # Half an item is added to each, since a model that passes everything has no residual to go by.
        dispersion = (variance + 0.5) / ((expected * (1 - expected)).sum(1, dtype=float) + 0.5)
        return cls(is_taken, observed, expected, topics, fit.t, dispersion)

    def sums(self, topic: int, exposed: Bools) -> tuple[Sums, Sums]:
        """Over one topic's exposed items, and over the rest of them. `exposed` is splits by items."""
        own = self.topics == topic
        expected, masks = self.expected[:, own], exposed[:, own].T
        information = expected * (1 - expected)
        terms = (self.is_taken[:, own], self.observed[:, own], expected, information, information * (1 - 2 * expected))
        both = np.hstack([masks, ~masks]).astype(float)
        inside, outside = np.split(np.array([term @ both for term in terms]), 2, axis=2)
        return Sums(*inside), Sums(*outside)


def _expected_in_topic(
    observed: NDArray[np.float32], is_taken: Bools, ability: Floats, difficulty: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Newton's steps on each model's own offset."""
    offset = np.zeros(len(ability))
    for _ in range(_TOPIC_STEPS):
        expected: NDArray[np.float32] = expit((ability + offset).astype(np.float32)[:, None] - difficulty) * is_taken
        slope = (observed - expected).sum(1, dtype=float) - _TOPIC_RIDGE * offset
        offset += np.clip(slope / ((expected * (1 - expected)).sum(1, dtype=float) + _TOPIC_RIDGE), -1, 1)
    return expected


def topics_can_be_held_equal(topics: Ints, exposed: Bools) -> Bools:
    """For each split, whether enough topics have items on both sides."""
    sizes = np.bincount(topics)
    inside = sum_by(topics, exposed, len(sizes))
    within = (inside * (1 - ratio(inside, sizes))).sum(1)
    overall = exposed.sum(1) * (1 - exposed.mean(1))
    return np.asarray(within >= _LEAST_KEPT * overall)


@dataclass(frozen=True, eq=False)
class Advantage:
    """Each model's advantage on each split. Every array is models by splits, and NaN where there is no test."""

    exposed: Sums
    rest: Sums
    shift: Floats
    """In logits."""
    clean: Expectation
    """Of that shift."""
    p: Floats
    cells: Cells

    @classmethod
    def on(cls, cells: Cells, exposed: Bools, peers: Peers) -> Self:
        """`exposed` is splits by items. There is no test at a split with which the topics nearly coincide."""
        inside, outside, (score, information, skew) = _within_topics(cells, exposed)
        is_testable = np.minimum(inside.items, outside.items) >= FEWEST_ITEMS
        is_testable &= topics_can_be_held_equal(cells.topics, exposed)
        noise = np.where(is_testable, ratio(cells.dispersion[:, None], information), np.nan)
        normal = _without_skew(ratio(score, information) / np.sqrt(noise), ratio(skew, information**1.5))
        tested = normal * np.sqrt(noise)
        by_split = [
            expected_from_peers(cells.ability, tested[:, split], noise[:, split], peers, noise_is_known=True)
            for split in range(len(exposed))
        ]
        clean = Expectation(*np.transpose(by_split, (1, 2, 0)))
        # A model's ability in a topic takes up some of its advantage, which is given back here.
        share_kept = ratio(information, _harmonic(inside.information, outside.information))
        shift = ratio(inside.shift() - outside.shift(), share_kept)
        return cls(inside, outside, shift, clean, clean.p_above(tested), cells)

    def inflation(self, tail: Floats | float = TAIL) -> Inflation:
        """Of the score on all items. `tail` is the chance left below the interval."""
        without_advantage = self.exposed.shift() - self.shift + self.clean.centre

        def above(allowance: Floats | float) -> Floats:
            expected = self.exposed.score_at(without_advantage + allowance)
            return ratio(self.exposed.observed - expected, self.exposed.items + self.rest.items)

        def reach(tail: Floats | float) -> Floats:
            return np.asarray(np.sqrt(self.clean.reach(tail) ** 2 + ndtri(tail) ** 2 * self.rest.unforeseen_noise()))

        return Inflation(above(0), above(reach(tail)), above(-reach(TAIL)), self.p)

    def testable(self, allowed: Bools) -> Bools:
        return allowed & ~np.isnan(self.p)

    def at_the_best_cut(self, allowed: Bools) -> tuple[Inflation, Ints]:
        """For splits that each hold the one before: each model's largest advantage, and the split that gives it.

        The p-value and the low end allow for the search among the `allowed` splits. The high end holds for every
        split that the data do not rule out.
        """
        allowed = self.testable(allowed)
        scores = np.where(allowed, -ndtri(np.maximum(self.p, _SMALLEST_P)), -np.inf)
        best = scores.argmax(1)
        odds = np.where(allowed, ratio(self.exposed.information, self.rest.information), np.nan)
        p, tails = np.full(len(best), np.nan), np.full(len(best), TAIL)
        for model in np.flatnonzero(allowed.any(1)):
            own = odds[model, allowed[model]]
            p[model] = chance_of_a_peak(scores[model, best[model], None], own)[0]
            if len(own) > 1:
                tails[model] = ndtr(-np.interp(-TAIL, -chance_of_a_peak(_BOUNDS, own), _BOUNDS))
        found = self.inflation(tails[:, None])
        estimate, low = (values[np.arange(len(best)), best] for values in (found.estimate, found.low))
        fit = np.maximum(scores, 0) ** 2
        is_plausible = allowed & (fit >= fit.max(1, keepdims=True) - _PLAUSIBLE_CUT)
        high = np.where(is_plausible, found.high, -np.inf).max(1)
        return Inflation(*(np.where(np.isnan(p), np.nan, values) for values in (estimate, low, high, p))), best

    def by_period(self, periods: Bools, splits: Ints) -> tuple[Floats, Floats]:
        """Each model's mean score in each period, less what the items after its split predict; and the standard error.

        `periods` is periods by items, and `splits` has one for each model.
        """
        baseline = np.take_along_axis(self.rest.shift(), splits[:, None], 1)
        sums, *_ = _within_topics(self.cells, periods)
        gains = ratio(sums.observed - sums.score_at(baseline), sums.items)
        return gains, ratio(np.sqrt(sums.information * self.cells.dispersion[:, None]), sums.items)


class Scan(NamedTuple):
    """Each array has a value for each model."""

    found: Inflation
    best: Ints
    """The split that gives it."""
    is_within_topics: Bools
    across_topics: Inflation
    """What is found if topics are ignored."""


class Advantages(NamedTuple):
    """With topics held equal, and without."""

    within: Advantage | None
    """None if all items have one topic."""
    across: Advantage

    @classmethod
    def on(cls, scores: NDArray[np.float32], topics: Ints, item_families: Ints, exposed: Bools, peers: Peers) -> Self:
        across = Advantage.on(Cells.fitted(scores, 0 * topics, item_families), exposed, peers)
        if not topics.any():
            return cls(None, across)
        return cls(Advantage.on(Cells.fitted(scores, topics, item_families), exposed, peers), across)

    def scan(self, allowed: Bools) -> Scan:
        """A model is tested within topics if most of its `allowed` splits permit that.

        That test cannot see a gain on a topic whose items are all exposed, so the high end is the higher of the two.
        """
        across, best_across = self.across.at_the_best_cut(allowed)
        if self.within is None:
            return Scan(across, best_across, np.zeros(len(allowed), bool), across)
        within, best_within = self.within.at_the_best_cut(allowed)
        is_within = 2 * self.within.testable(allowed).sum(1) > self.across.testable(allowed).sum(1)
        found = Inflation(*np.where(is_within, within, across))
        found = found._replace(high=np.fmax(found.high, across.high))
        return Scan(found, np.where(is_within, best_within, best_across), is_within, across)

    def by_period(self, periods: Bools, scan: Scan) -> Floats:
        """As `Advantage.by_period`, from the test that each model got."""
        across = np.array(self.across.by_period(periods, scan.best))
        if self.within is None:
            return across
        return np.where(scan.is_within_topics[:, None], self.within.by_period(periods, scan.best), across)


def _within_topics(cells: Cells, exposed: Bools) -> tuple[Sums, Sums, Floats]:
    """The sums on each side; and the score test of a shift, with its second and third cumulants."""
    shape = (len(cells.ability), len(exposed))
    sides, (score, information, skew) = np.zeros((2, len(Sums._fields), *shape)), np.zeros((3, *shape))
    for topic in np.unique(cells.topics):
        inside, outside = cells.sums(topic, exposed)
        sides += (inside, outside)
        share = np.nan_to_num(ratio(inside.information, inside.information + outside.information))
        score += (1 - share) * (inside.observed - inside.expected) - share * (outside.observed - outside.expected)
        information += (1 - share) * inside.information
        skew += (1 - share) ** 3 * inside.skew - share**3 * outside.skew
    return Sums(*sides[0]), Sums(*sides[1]), np.array([score, information, skew])


def _harmonic(one: Floats, other: Floats) -> Floats:
    return ratio(one * other, one + other)


def _without_skew(scores: Floats, skew: Floats) -> Floats:
    """Wilson and Hilferty's cube root. A weak model's few lucky passes would otherwise look like a large advantage."""
    is_skewed = (skew > 1e-6) & (scores > 0)
    skew = np.where(is_skewed, skew, 1)
    return np.where(is_skewed, np.minimum(6 / skew * (np.cbrt(1 + skew * scores / 2) - 1) + skew / 6, scores), scores)


def chance_of_a_peak(heights: Floats, odds: Floats) -> Floats:
    """For each height, a bound on the chance that a clean model's standard score passes it at some cut.

    `odds` has, for each cut in order, the information before it over that after it. The bound adds the chance of
    starting above the height to those of crossing it between two cuts (Worsley 1982).
    """
    correlations = np.sqrt(np.minimum(odds[:-1] / odds[1:], 1))
    crossings = 2 * owens_t(heights[:, None], np.sqrt((1 - correlations) / (1 + correlations)))
    return np.asarray(np.minimum(ndtr(-heights) + crossings.sum(1), 1))
