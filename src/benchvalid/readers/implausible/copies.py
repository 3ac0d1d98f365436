"""A column that repeats another for many of its models, as when scores were pasted into the wrong place."""

from collections.abc import Iterator

import numpy as np

from benchvalid.core.findings import Finding
from benchvalid.core.scores import Scores
from benchvalid.core.text import listing
from benchvalid.readers.catalogue import lookup, whole_benchmark
from benchvalid.readers.implausible.common import doubt, resolution
from benchvalid.stats.arrays import Floats

_FEWEST_VALUES = 4
_LEAST_SHARE = 0.2
_NEAR_STEPS = 5
_TIES_FOR_EACH_NEAR_MISS = 3
"""Coarse scores tie by luck, and then miss by a few steps more often still."""
_CLOSE = 0.03
"""As a share of the spread. Two scorers of one run often tie, and are this close for many of the other models."""


def copy_findings(scores: Scores) -> Iterator[Finding]:
    found = []
    for first, second in _often_equal(scores.values):
        a, b = scores.values[:, first], scores.values[:, second]
        if _is_partial_copy(a, b) and not _of_one_benchmark(scores.benchmarks[first], scores.benchmarks[second]):
            found.append((scores.benchmarks[first], scores.benchmarks[second], a == b, ~np.isnan(a - b)))
    if not found:
        return
    found.sort(key=lambda pair: -pair[2].sum())
    pairs = [f"{a} and {b} for {equal.sum():,} of {shared.sum():,} models" for a, b, equal, shared in found]
    examples = listing((scores.models[row] for row in np.flatnonzero(found[0][2])), 4)
    message = f"One column seems to be partly copied from another. The scores are identical on {listing(pairs, 3)}."
    remedy = f"Check the sources for {examples}, and leave blank what was not measured."
    yield doubt((name for pair in found for name in pair[:2]), "copied-scores", message, remedy)


def _often_equal(values: Floats) -> Iterator[tuple[int, int]]:
    """Pairs of columns that tie for many models. Only scores that are alone in their column count."""
    columns = np.array([_lone_scores(column) for column in values.T], dtype=np.float32)
    present = (~np.isnan(columns)).astype(np.float32)
    for second, column in enumerate(columns):
        ties = np.count_nonzero(columns[:second] == column, axis=1)
        shared = present[:second] @ present[second]
        for first in np.flatnonzero(ties >= np.maximum(_FEWEST_VALUES, _LEAST_SHARE * shared)):
            yield int(first), second


def _lone_scores(column: Floats) -> Floats:
    """NaN in place of a score that several models have, which is as easily had twice by one."""
    _, which, holders = np.unique(column, return_inverse=True, return_counts=True)
    return np.where((holders[which] == 1) & (column != 0), column, np.nan)


def _is_partial_copy(a: Floats, b: Floats) -> bool:
    """A column that is wholly a copy is left to the screen of `validity`, which knows copies in another unit too."""
    gaps = np.abs(a - b)
    equal, misses = gaps == 0, gaps[gaps > 0]
    if equal.sum() == min(np.count_nonzero(~np.isnan(a)), np.count_nonzero(~np.isnan(b))):
        return False
    if len(misses) >= _FEWEST_VALUES and np.quantile(misses, 0.25) < _CLOSE * (np.nanmax(a) - np.nanmin(a)):
        return False
    near_misses = int(np.sum(misses <= _NEAR_STEPS * max(resolution(a), resolution(b))))
    return len(np.unique(a[equal])) >= _FEWEST_VALUES + _TIES_FOR_EACH_NEAR_MISS * near_misses


def _of_one_benchmark(*names: str) -> bool:
    """Whether the columns are parts or variants of one known benchmark, which may well be computed from each other."""
    wholes = {label.parent or whole_benchmark(name) if (label := lookup(name)) else name for name in names}
    return len(wholes) == 1
