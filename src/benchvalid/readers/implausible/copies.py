"""A column that repeats another for many of its models, as when scores were pasted into the wrong place."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchvalid.core.findings import Finding
from benchvalid.core.text import listing
from benchvalid.readers.catalogue import known_benchmark
from benchvalid.readers.implausible.common import doubt, resolution
from benchvalid.stats.arrays import Floats, Ints

_FEWEST_VALUES = 4
_PLENTY_OF_VALUES = 30
_LEAST_SHARE = 0.05
_NEAR_STEPS = 5
_TIES_FOR_EACH_NEAR_MISS = 3
"""Coarse scores tie by luck, and then miss by a few steps more often still."""
_CLOSE = 0.03
"""As a share of the spread. Two scorers of one run often tie, and are this close for many of the other models."""


class _Copy(NamedTuple):
    benchmarks: tuple[str, str]
    rows: Ints
    """Those in which the two are equal."""
    shared: int


def copy_findings(models: Sequence[str], benchmarks: Sequence[str], values: Floats) -> Iterator[Finding]:
    """One finding for the pairs of columns, those with the most equal scores first."""
    found = []
    for first, second in _often_equal(values):
        a, b = values[:, first], values[:, second]
        if _is_partial_copy(a, b) and not _of_one_benchmark(benchmarks[first], benchmarks[second]):
            found.append(_Copy((benchmarks[first], benchmarks[second]), np.flatnonzero(a == b), sum(~np.isnan(a - b))))
    if not found:
        return
    found.sort(key=lambda copy: -len(copy.rows))
    pairs = (f"{listing(copy.benchmarks)} in {len(copy.rows):,} of {copy.shared:,} rows" for copy in found)
    message = f"One column seems to be partly copied from another. The scores are identical on {listing(pairs, 3)}."
    examples = listing((models[row] for row in found[0].rows), 4)
    remedy = f"Check the sources for {examples}, and leave blank what was not measured."
    yield doubt((name for copy in found for name in copy.benchmarks), "copied-scores", message, remedy)


def _often_equal(values: Floats) -> Iterator[tuple[int, int]]:
    """Pairs of columns that tie for many models, though neither is coarse."""
    columns = np.ascontiguousarray(np.where(values == 0, np.nan, values).T, dtype=np.float32)
    for column in columns:
        scored = column[~np.isnan(column)]
        if len(np.unique(scored)) < min(len(scored) / 4, _PLENTY_OF_VALUES):
            column[:] = np.nan
    present = (~np.isnan(columns)).astype(np.float32)
    for second, column in enumerate(columns):
        ties = np.count_nonzero(columns[:second] == column, axis=1)
        shared = present[:second] @ present[second]
        for first in np.flatnonzero(ties >= np.maximum(_FEWEST_VALUES, _LEAST_SHARE * shared)):
            yield int(first), second


def _step(column: Floats) -> float:
    """The usual step between possible scores. Those that several models have show it past a few odd ones."""
    distinct, holders = np.unique(column[~np.isnan(column)], return_counts=True)
    repeated = distinct[holders > 1]
    return resolution(repeated if len(repeated) > _FEWEST_VALUES else distinct)


def _is_partial_copy(a: Floats, b: Floats) -> bool:
    """A column that is wholly a copy is left to the screen of `validity`, which knows copies in another unit too."""
    gaps = np.abs(a - b)
    equal, misses = gaps == 0, gaps[gaps > 0]
    if equal.sum() == min(np.count_nonzero(~np.isnan(a)), np.count_nonzero(~np.isnan(b))):
        return False
    if len(misses) >= _FEWEST_VALUES and np.quantile(misses, 0.25) < _CLOSE * (np.nanmax(a) - np.nanmin(a)):
        return False
    near_misses = int(np.sum(misses <= _NEAR_STEPS * max(_step(a), _step(b))))
    return len(np.unique(a[equal & (a != 0)])) >= _FEWEST_VALUES + _TIES_FOR_EACH_NEAR_MISS * near_misses


def _of_one_benchmark(*names: str) -> bool:
    """Whether the columns are parts or variants of one known benchmark, which may well be computed from each other."""
    return len({known_benchmark(name) or name for name in names}) == 1
