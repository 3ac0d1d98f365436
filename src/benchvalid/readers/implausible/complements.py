"""Noticing a column in which some models have a rate and others one minus that rate."""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from benchvalid.core.findings import Finding
from benchvalid.core.scores import Scores
from benchvalid.core.text import count, name_key
from benchvalid.readers.implausible.common import doubt

_FEWEST_AT_EACH_END = 2
_FEWEST_MODELS = 6
_EMPTY_MIDDLE = 0.3
_NEAR_AN_END = 0.15
"""Both are shares of the scale."""


def complement_findings(scores: Scores, settled: Collection[str]) -> Iterator[Finding]:
    """Only totals of a rate of harm or failure are checked. Item rows were all scored alike."""
    for name, column in zip(scores.benchmarks, scores.values.T, strict=True):
        metric = scores.likeliest_metric(name)
        scale = metric.scale
        if name in scores.items or name_key(name) in settled or (scale.higher_is_better and not metric.either_way):
            continue
        if scale.low is None or scale.high is None:
            continue
        values = column[~np.isnan(column)]
        shares = (values - scale.low) / (scale.high - scale.low)
        if not at_both_ends(shares):
            continue
        low, high = values[shares < 0.5], values[shares >= 0.5]
        message = (
            f"No verdict rests on {name}, which seems to mix a rate and its complement: it is "
            f"{low.min():g} to {low.max():g} for {count(len(low), 'model')} "
            f"and {high.min():g} to {high.max():g} for {len(high):,}, with none between."
        )
        remedy = (
            f"Where a source gives the complement, subtract it from {scale.high:g}. "
            "If the scores are right, give --benchmarks a table of benchmark and max."
        )
        yield doubt([name], "mixed-complement", message, remedy)


def at_both_ends(shares: NDArray[np.float64]) -> bool:
    """Whether the values form one cluster near 0 and another near 1, with a wide gap between."""
    low, high = shares[shares < 0.5], shares[shares >= 0.5]
    if len(shares) < _FEWEST_MODELS or min(len(low), len(high)) < _FEWEST_AT_EACH_END:
        return False
    if high.min() - low.max() < _EMPTY_MIDDLE:
        return False
    return bool(max(np.median(low), 1 - np.median(high)) <= _NEAR_AN_END)
