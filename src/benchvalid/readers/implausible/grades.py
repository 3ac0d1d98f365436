"""Grades that lie off their scorer's scale, such as an 85 among grades of 1 to 5. A few of them ruin a kappa.

Strays must be a small share of their scorer's grades, or under half if all lie far above the others' scale.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.text import listing
from benchvalid.stats.arrays import Bools, Floats

_USUAL_SCALES = ((1, 5), (0, 5), (1, 10), (0, 10), (0, 100))
_FEWEST_AT_AN_END = 15
"""Scorers who give a grade this often, and never the next, have met the end of their scale."""
_MOST_STRAYS = 0.1
_FEWEST_GRADES, _MOST_GRADES = 3, 21
_GAP = 3
_CLIFF = 5
"""Before a gap, the upper half of a scale holds this many times the grades beyond. A true tail thins slowly."""

GRADES_OFF_SCALE = Outcome(
    "grades-off-scale",
    "warning",
    "Grades off their scale were left out: {grades}.",
    "Read those verdicts, whose parsing may have failed, and grade the replies again.",
    doubts_input=True,
)


def without_stray_grades(scores: pl.DataFrame) -> tuple[pl.DataFrame, list[Finding]]:
    """`scores` has the columns `model, benchmark, item, repeat, scorer, score`."""
    scores = scores.drop_nulls("score")
    is_stray = np.zeros(scores.height, dtype=bool)
    said = []
    for everyone in scores.with_row_index().partition_by("benchmark"):
        for own in everyone.partition_by("scorer"):
            theirs = everyone.filter(pl.col("scorer") != own["scorer"][0])
            grades = own["score"].to_numpy()
            strays = _past_a_gap(own, theirs) | _past_an_end(grades, theirs["score"].to_numpy())
            if strays.any():
                is_stray[own["index"].filter(strays)] = True
                said.append(_described(own, strays))
    if not said:
        return scores, []
    return scores.filter(~is_stray), [
        GRADES_OFF_SCALE.about(scores["scorer"].filter(is_stray), grades=listing(said, 3))
    ]


def _past_a_gap(own: pl.DataFrame, theirs: pl.DataFrame) -> Bools:
    """Grades far above their scale, on replies that others do not grade so high."""
    grades = own["score"].to_numpy()
    for top in tops_before_a_gap(grades):
        beyond = grades > top
        same_replies = theirs.join(own.filter(beyond), ["model", "item", "repeat"], "semi", nulls_equal=True)
        if 2 * (same_replies["score"] > top).sum() <= same_replies.height:
            return np.asarray(beyond)
    return np.zeros(len(grades), dtype=bool)


def tops_before_a_gap(grades: Floats) -> Iterator[float]:
    """Where a scale of a few steps, or of shares, seems to end, with a few grades far above it."""
    distinct = np.unique(grades)
    for place in np.flatnonzero((distinct[:-1] > 0) & (distinct[1:] > _GAP * distinct[:-1])):
        top = distinct[place]
        beyond = grades > top
        is_a_scale = place < _MOST_GRADES or (distinct[0] >= 0 and top <= 1 < distinct[place + 1])
        upper_half = np.count_nonzero(grades[~beyond] > top / 2)
        if is_a_scale and beyond.mean() <= _MOST_STRAYS and upper_half >= _CLIFF * beyond.sum():
            yield float(top)


def _past_an_end(grades: Floats, theirs: Floats) -> Bools:
    """A few grades outside a usual scale, such as 0 or 6, beyond an end that the other scorers keep to."""
    strays = np.zeros(len(grades), dtype=bool)
    for low, high in _USUAL_SCALES:
        if len(theirs) and low <= theirs.min() and 0.8 * high <= theirs.max() <= high:
            for end, beyond in ((low, grades < low), (high, grades > high)):
                if np.count_nonzero(theirs == end) >= _FEWEST_AT_AN_END and beyond.mean() <= _MOST_STRAYS:
                    strays |= beyond
            if _is_partly_on_another_scale(grades, high):
                strays |= grades > high
    return strays


def _is_partly_on_another_scale(grades: Floats, top: float) -> bool:
    """Most grades use the others' scale, and the rest lie far above it."""
    within, beyond = grades[grades <= top], grades[grades > top]
    uses_the_scale = len(within) > len(beyond) and len(np.unique(within)) >= _FEWEST_GRADES and within.max() > top / 2
    return bool(uses_the_scale and (beyond > _GAP * top).all())


def _described(own: pl.DataFrame, strays: Bools) -> str:
    kept = own["score"].to_numpy()[~strays]
    cells = own.filter(strays).select("model", "item", "score").iter_rows()
    examples = listing(f"{score:g} for {model} at {item}" for model, item, score in cells)
    whose = f"{strays.sum():,} of {own['scorer'][0]}'s {own.height:,} on {own['benchmark'][0]}"
    return f"{whose}, outside {kept.min():g} to {kept.max():g} ({examples})"
