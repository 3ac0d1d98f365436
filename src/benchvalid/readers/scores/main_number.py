"""Choosing a benchmark's main number among the several that a table gives."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum

from benchvalid.core.text import name_key
from benchvalid.readers.directions import direction_headers
from benchvalid.readers.scores.headers import SUMMARY, non_score_reason
from benchvalid.readers.tables import Table

_METRIC_WORDS = {
    *("score", "accuracy", "acc", "em", "exact", "match", "f1", "correct", "resolved", "solved", "pass", "passed"),
    *("pass1", "success", "reward", "elo", "rating", "win", "winrate", "progress", "result", "performance"),
    *("wer", "cer", "perplexity"),
}
_SUMMARY_WORDS = {"overall", "average", "avg", "mean", "global", "weighted", "total", "final", "main", "best"}
_FILLER_WORDS = {
    *("%", "percent", "percentage", "pct", "rate", "is", "at", "1", "norm", "test"),
    *("metrics", "metric", "results", "scores"),
}
_NO_SCORE_WORDS = {"steps", "ci", "stderr", "uuid", "id", "version"}
_WELL_FILLED = 0.8
"""A column with fewer values than this share of the fullest one's is passed over."""
_CROWDED_TOP = 0.25
"""A column on which more than this share of rows have the top value tells few models apart."""
_ROWS_TO_SEE_A_CEILING = 12
_FEWEST_LEVELS = 5


class Fit(IntEnum):
    """How plainly a header names a benchmark's main number, best first."""

    GENERAL = 0
    """Only general words, as in 'Score', 'Percent correct' and 'Global average'."""
    PARTICULAR = 1
    """A measure of some part, as in 'Challenge score'."""
    UNKNOWN = 2


def _words(header: str) -> set[str]:
    bare = re.sub(r"\(.*?\)|\[.*?\]", " ", name_key(header))
    return set(re.findall(r"[^\W_]+|%", bare))


def fit(header: str) -> Fit:
    words = _words(header)
    general = _METRIC_WORDS | _SUMMARY_WORDS
    if words & general and words <= general | _FILLER_WORDS:
        return Fit.GENERAL
    if words & general or "%" in header:
        return Fit.PARTICULAR
    return Fit.UNKNOWN


def names_only_a_metric(header: str) -> bool:
    """True of 'Accuracy', which leaves open what was measured. An 'Average' may be of several benchmarks."""
    return fit(header) is Fit.GENERAL and non_score_reason(header) != SUMMARY


def number_columns(table: Table, taken: Collection[str | None] = ()) -> list[str]:
    """The columns that could hold scores, other than those `taken` for another role."""
    passed_over = {*taken, *table.unnamed, *direction_headers(table)}
    return [
        header
        for header in table.headers
        if header not in passed_over
        and non_score_reason(header) in (None, SUMMARY)
        and not _words(header) & _NO_SCORE_WORDS
        and (table.numeric_share(header) or 0) >= 0.5
    ]


def best_fitting(headers: Sequence[str]) -> list[str]:
    best = min(map(fit, headers), default=None)
    return [header for header in headers if fit(header) == best]


def main_number(table: Table, headers: Sequence[str]) -> str:
    """Of the headers that fit best, the first whose column is well filled and has no crowd at its top.

    Of one score at many levels, such as lengths of context, the first is the easiest. So the middle one stands for all.
    """
    fitting = best_fitting(headers)
    filled = {header: table.texts(header).count() for header in fitting}
    full = [header for header in fitting if filled[header] >= _WELL_FILLED * max(filled.values())]
    if len(full) >= _FEWEST_LEVELS and len({re.sub(r"\d+[kKmM]?", "", header) for header in full}) == 1:
        full = full[len(full) // 2 :]
    return next((header for header in full if not _has_ceiling(table, header)), full[0])


def _has_ceiling(table: Table, header: str) -> bool:
    values = table.texts(header).str.strip_chars("% ").cast(float, strict=False).drop_nulls()
    return len(values) >= _ROWS_TO_SEE_A_CEILING and (values == values.max()).sum() > _CROWDED_TOP * len(values)
