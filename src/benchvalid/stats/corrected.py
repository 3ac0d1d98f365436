"""A mean on the gold scale from a few gold labels among many judged items (Angelopoulos et al. 2023).

With n labels y among N judged scores f, it is mean(y) + slope * (mean of all f - mean of the labelled f). The slope is
that of y on f, kept between 0 and 1 if both are binary. The variance is var(y - slope * f) / n + slope² var(f) / N, on
Student's t with n - 2 degrees of freedom. A graded judge adds the uncertainty of the slope. More labels shrink only
the first part, so a small gap may need more items instead. A gap of binary labels adds half an item won by each side
(Agresti and Min 2005).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from benchvalid.stats.arrays import Floats
from benchvalid.stats.resample import TIE, UNBOUNDED, Estimate

_LEVEL = 0.05
_POWER = 0.8
_FITTED = 2
"""A mean and a slope each cost one degree of freedom."""
_PADDING = 0.5
"""The weight of the made-up observation at each corner of the table of judge against gold."""
_FEWEST_UNUSUAL = 10
"""Graded labels are padded as binary ones are, unless this many differ from the commonest grade."""


class Labelled(NamedTuple):
    """One model's items. Each array has an entry for every item, with NaN where there is no value."""

    judged: Floats
    """The judge's mean over all of the item's replies."""
    gold: Floats
    """The mean of its gold labels."""
    judged_where_labelled: Floats
    """The judge's mean over the replies that have a gold label."""

    @property
    def items(self) -> int:
        return int(np.isfinite(self.judged).sum())

    @property
    def labels(self) -> int:
        return int(np.isfinite(self.gold).sum())

    def on_items_of(self, other: "Labelled") -> "Labelled":
        shared = np.isfinite(other.judged)
        return Labelled(*(np.where(shared, values, np.nan) for values in self))


class Ends(NamedTuple):
    """The lowest and highest score of one scorer on one benchmark."""

    low: float
    high: float
    binary: bool

    @classmethod
    def of(cls, scores: Floats) -> "Ends":
        if np.isin(scores, (0, 1)).all():
            return cls(0, 1, binary=True)
        return cls(float(scores.min()), float(scores.max()), binary=False)


@dataclass(frozen=True, eq=False)
class CorrectedMean:
    mean: float
    slope: float
    labels: int
    variance: float
    bounds: tuple[float, float]
    padded_span: float
    """The width of the gold scale if the variance was padded, and otherwise 0."""
    label_errors: Floats
    """Each item's part in the mean's error through its label. Two models' parts give their covariance."""
    judge_errors: Floats
    """Each item's part in the mean's error through the judge's score."""

    def estimate(self) -> Estimate:
        return Estimate(*np.clip(_interval(self.mean, self.variance, self.labels), *self.bounds).tolist())


@dataclass(frozen=True)
class CorrectedGap:
    gap: float
    variance: float
    lasting_variance: float
    """The part that more labels do not remove."""
    labels: int

    def estimate(self) -> Estimate:
        return _interval(self.gap, self.variance, self.labels)

    @property
    def p(self) -> float:
        if self.variance < TIE**2:
            return math.nan
        return float(2 * stdtr(self.labels - _FITTED, -abs(self.gap) / math.sqrt(self.variance)))

    def labels_needed(self, tests: int) -> float:
        """The labels for each model that show a gap of this size four times in five. Infinite if no number does."""
        errors_away = float(ndtri(1 - _LEVEL / 2 / tests) + ndtri(_POWER))
        room = (self.gap / errors_away) ** 2 - self.lasting_variance
        if room <= 0:
            return math.inf
        return max(self.labels + 1, self.labels * (self.variance - self.lasting_variance) / room)


def corrected_mean(scores: Labelled, judge: Ends, gold: Ends) -> CorrectedMean:
    """The labels' mean, moved by how far the judge's mean on all items is from its mean on the labelled ones."""
    has_label = np.isfinite(scores.gold)
    labels, marks = scores.gold[has_label], scores.judged_where_labelled[has_label]
    all_marks = scores.judged[np.isfinite(scores.judged)]
    slope = _slope(marks, labels)
    if judge.binary and gold.binary:
        slope = min(max(slope, 0), 1)
    shift = float(all_marks.mean() - marks.mean())
    residuals = labels - slope * marks

    padded = gold.binary or _mostly_one_grade(labels)
    if padded:
        corners = [label - slope * mark for label in (gold.low, gold.high) for mark in (judge.low, judge.high)]
        variance = _padded_variance_of_mean(residuals, corners)
    else:
        variance = float(residuals.var(ddof=_FITTED)) / len(labels)
    if not judge.binary and marks.var() > TIE:
        # A slope fitted to a narrow band of grades is uncertain outside it.
        variance *= 1 + shift**2 / float(marks.var())
    variance += slope**2 * float(all_marks.var(ddof=1)) / len(all_marks)

    label_errors = np.zeros(len(has_label))
    label_errors[has_label] = (residuals - residuals.mean()) / len(labels)
    bounds = (gold.low, gold.high) if gold.binary else UNBOUNDED
    return CorrectedMean(
        mean=float(np.clip(labels.mean() + slope * shift, *bounds)),
        slope=slope,
        labels=len(labels),
        variance=variance,
        bounds=bounds,
        padded_span=gold.high - gold.low if padded else 0,
        label_errors=label_errors,
        judge_errors=np.nan_to_num(slope * (scores.judged - all_marks.mean()) / len(all_marks)),
    )


def corrected_gap(a: CorrectedMean, b: CorrectedMean) -> CorrectedGap:
    """`a` minus `b`. What their errors have in common on the same items cancels."""
    errors_a, errors_b = a.label_errors + a.judge_errors, b.label_errors + b.judge_errors
    variance = max(a.variance, float(errors_a @ errors_a)) + max(b.variance, float(errors_b @ errors_b))
    variance -= 2 * float(errors_a @ errors_b)
    # Half an item won by each side keeps a few one-sided items from deciding (Agresti and Min 2005).
    variance += a.padded_span * b.padded_span / (a.labels * b.labels)
    lasting = float(np.square(a.judge_errors - b.judge_errors).sum())
    return CorrectedGap(a.mean - b.mean, variance, min(lasting, variance), min(a.labels, b.labels))


def random_sample_p(scores: Labelled) -> float:
    """How readily a random sample would be this lopsided, in the judge's scores or in the items' order.

    Each is split at its quartiles, and each split gets an exact hypergeometric test, with Bonferroni's correction.
    """
    from scipy.stats import hypergeom  # Slow to import, and needed only here.

    is_judged = np.isfinite(scores.judged)
    marks, has_label = scores.judged[is_judged], np.isfinite(scores.gold[is_judged])
    splits = [marks < marks.max(), marks == marks.min()]
    for values in (marks, np.arange(len(marks))):
        splits += [values <= cut for cut in np.quantile(values, (0.25, 0.5, 0.75))]
    below = np.array(list({split.tobytes(): split for split in splits}.values()))
    drawn = below[:, has_label].sum(axis=1)
    urn = (len(marks), below.sum(axis=1), has_label.sum())
    tail = min(hypergeom.cdf(drawn, *urn).min(), hypergeom.sf(drawn - 1, *urn).min())
    return min(1.0, float(2 * tail * len(below)))


def _slope(marks: Floats, labels: Floats) -> float:
    spread = float(marks.var())
    if spread <= TIE:
        return 0.0
    return float(np.mean((marks - marks.mean()) * (labels - labels.mean()))) / spread


def _mostly_one_grade(labels: Floats) -> bool:
    commonest = int(np.unique(labels, return_counts=True)[1].max())
    return len(labels) - commonest < _FEWEST_UNUSUAL


def _padded_variance_of_mean(residuals: Floats, corners: list[float]) -> float:
    """A judge that made no mistake on a few labels may still make some, so the variance must not be zero."""
    values = np.append(residuals, corners)
    weights = np.append(np.ones(len(residuals)), np.full(len(corners), _PADDING))
    centre = np.average(values, weights=weights)
    return float(np.average((values - centre) ** 2, weights=weights)) / len(residuals)


def _interval(centre: float, variance: float, labels: int) -> Estimate:
    if variance < TIE**2:
        return Estimate(centre)
    half = float(stdtrit(labels - _FITTED, 1 - _LEVEL / 2)) * math.sqrt(variance)
    return Estimate(centre, centre - half, centre + half)
