"""Two questions that are not transport: is the score repeatable, and is the rank stable?"""

import math
from collections.abc import Mapping

import numpy as np
import polars as pl

from benchvalid.analyses.transport.design import FEWEST_FAMILIES, Design, Sample
from benchvalid.core.tables import Row
from benchvalid.core.text import count, number
from benchvalid.stats.equivalence import Difference
from benchvalid.stats.ranks import rank_intervals
from benchvalid.stats.resample import Resamples


def repeatability(rows: pl.DataFrame, families: int, tolerance: float | None) -> Row:
    """The widest gap between two repeats of one condition."""
    gaps, most = [], 0
    for condition in rows.drop_nulls("repeat").partition_by("shortcut", "interface", maintain_order=True):
        runs = [Sample.of(run, families) for run in condition.partition_by("repeat", maintain_order=True)]
        if len(runs) > 1:
            runs.sort(key=lambda run: run.mean)
            gaps.append(Difference.of(runs[-1].values, runs[0].values))
            most = max(most, len(runs))
    if not gaps:
        return {"question": "repeatable", "answer": "untested", "detail": "no condition was run twice"}
    widest, answer = max(gaps, key=lambda gap: gap.mean), "undecided"
    if tolerance is not None and min(gap.families for gap in gaps) >= FEWEST_FAMILIES:
        tail = 0.025 / len(gaps) / math.comb(most, 2)
        if all(gap.within(tolerance) for gap in gaps):
            answer = "yes"
        elif any(gap.beyond(tolerance, tail) for gap in gaps):
            answer = "no"
    detail = f"{count(most, 'repeat')} differ by at most {number(widest.mean, 1)} points"
    return {"question": "repeatable", "answer": answer, "detail": detail}


def rank_stability(designs: Mapping[str, Design], families: int, seed: int) -> dict[str, Row]:
    """The canonical rank, over resamples of item families."""
    if len(designs) < 2 or families < FEWEST_FAMILIES:
        why = "there is one candidate" if len(designs) < 2 else "there are too few item families"
        return {model: {"question": "rank stable", "answer": "untested", "detail": why} for model in designs}
    resamples = Resamples.bootstrap(families, 2000, seed=seed)
    scores = resamples.means(np.array([design.cells["A"].values for design in designs.values()]))
    return {
        model: {
            "question": "rank stable",
            "answer": "yes" if low == high else "no",
            "detail": f"rank {rank:g} in 95% of resamples" if low == high else f"between ranks {low:g} and {high:g}",
        }
        for model, (rank, low, high) in zip(designs, rank_intervals(resamples, scores), strict=True)
    }
