"""Noticing a benchmark written partly as fractions and partly as percentages."""

from collections.abc import Iterator

import numpy as np

from benchvalid.core.findings import Finding
from benchvalid.core.scores import Scores
from benchvalid.core.text import listing


def mixed_scale_findings(scores: Scores) -> Iterator[Finding]:
    """Scores of a hard benchmark run smoothly through 1, so only a gap above 1 counts."""
    for benchmark, values in zip(scores.benchmarks, scores.values.T, strict=True):
        small, large = (values > 0) & (values <= 1), values > 1
        if not (small.any() and large.any()) or (values < 0).any() or values[large].max() > 100:
            continue
        if values[large].min() < max(5, 10 * values[small].max()):
            continue
        odd, rest = (small, "above 5") if small.sum() <= large.sum() else (large, "at most 1")
        named = listing((f"{scores.models[row]} ({values[row]:g})" for row in np.flatnonzero(odd)), 4)
        message = f"{benchmark} may mix fractions with percentages: its scores are {rest}, except for {named}."
        yield Finding(
            "mixed-scales", "warning", benchmark, message, "They were read as written. Put them on one scale."
        )
