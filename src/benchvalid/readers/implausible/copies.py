"""Scores that were pasted into the wrong place: a column that partly repeats another, or a model under two names."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.scores import ItemMatrix, Scores
from benchvalid.core.text import count, listing
from benchvalid.readers.catalogue import known_benchmark
from benchvalid.readers.implausible.common import resolution
from benchvalid.stats.arrays import Floats, Ints, mean_of_defined

_FEWEST_VALUES = 4
_PLENTY_OF_VALUES = 30
_LEAST_SHARE = 0.05
_NEAR_STEPS = 5
_TIES_FOR_EACH_NEAR_MISS = 3
"""Coarse scores tie by luck, and then miss by a few steps more often still."""
_CLOSE = 0.03
"""As a share of the spread. Two scorers of one run often tie, and are this close for many of the other models."""

_FEWEST_SURPRISES = 5
_FEWEST_EXPECTED_CHANGES = 10
"""Two checkpoints that differ on few items elsewhere can well agree on all of a short benchmark."""
_FEWEST_TOTALS = 3
_NEARBY = 0.1
"""Siblings may well score within this share of a benchmark's spread of each other."""
_BY_LUCK = 0.01
"""The number of pairs of models that may be expected to tie by luck."""

COPIED_SCORES = Outcome(
    "copied-scores",
    "warning",
    "One column seems to be partly copied from another. The scores are identical on {pairs}.",
    "Check the sources for {models}, and leave blank what was not measured.",
    doubts_input=True,
)
SAME_ANSWERS = Outcome(
    "same-answers",
    "warning",
    "These results are identical, and may be one model's under two names: {groups}.",
    "Check where each came from, and keep one of a kind: a copy counts as a second model.",
    doubts_input=True,
)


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
    examples = listing((models[row] for row in found[0].rows), 4)
    involved = (name for copy in found for name in copy.benchmarks)
    yield COPIED_SCORES.about(involved, pairs=listing(pairs, 3), models=examples)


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


def same_answer_findings(scores: Scores) -> Iterator[Finding]:
    benchmarks: dict[tuple[str, ...], list[str]] = {}
    for name, matrix in scores.items.items():
        for models in _same_items(matrix):
            benchmarks.setdefault(models, []).append(name)
    where = dict(_same_totals(scores))
    for models, names in benchmarks.items():
        if _is_beyond_kinship(scores, models, names):
            where[models] = f"every item of {listing(names, 4)}"
    if where:
        groups = listing((f"{' = '.join(models)} ({place})" for models, place in where.items()), 4)
        copied = list(dict.fromkeys(model for models in where for model in models))
        on = [name for models in where for name in benchmarks.get(models, ())]
        yield SAME_ANSWERS.about([*copied, *on], subject=", ".join(copied), groups=groups)


def _equal_rows(values: Floats) -> list[list[int]]:
    groups: dict[bytes, list[int]] = {}
    for row, cells in enumerate(np.nan_to_num(values, nan=np.inf)):
        groups.setdefault(cells.tobytes(), []).append(row)
    return [rows for rows in groups.values() if len(rows) > 1]


def _same_items(matrix: ItemMatrix) -> Iterator[tuple[str, ...]]:
    """Groups of models with the same score on every item, where equal ability alone would not bring that about."""
    means = matrix.means().astype(float)
    sums, takers = np.nansum(means, 0), (matrix.counts > 0).sum(0)
    for rows in _equal_rows(means):
        taken = matrix.counts[rows[0]] > 0
        own = means[rows[0], taken]
        ease_for_others = (sums[taken] - len(rows) * own) / np.maximum(takers[taken] - len(rows), 1)
        if _surprises(own, ease_for_others.round(4)) >= _FEWEST_SURPRISES:
            yield tuple(sorted(matrix.models[row] for row in rows))


def _surprises(own: Floats, ease: Floats) -> int:
    """How many items a model did well on, although they are not among as many that the others found easiest."""
    did_well = own > mean_of_defined(own)
    easiest_first = np.argsort(-ease, kind="stable")
    return int(did_well[easiest_first[did_well.sum() :]].sum())


def _is_beyond_kinship(scores: Scores, models: Sequence[str], identical: Sequence[str]) -> bool:
    """Whether models as close as these are on their other benchmarks would have differed on the `identical` ones."""
    changes: list[float] = []
    for matrix in scores.items.values():
        pair = matrix.of_models(models[:2]).means()
        if len(pair) == 2 and (changed := np.count_nonzero(np.abs(pair[0] - pair[1]) > 0)):
            changes.append(int(changed) / len(matrix.items))
    most_items = max(len(scores.items[name].items) for name in identical)
    return not changes or min(changes) * most_items >= _FEWEST_EXPECTED_CHANGES


def _same_totals(scores: Scores) -> Iterator[tuple[tuple[str, ...], str]]:
    """Groups of models whose rows are equal beyond luck, and where."""
    values = scores.values[:, [name not in scores.items for name in scores.benchmarks]]
    groups = _equal_rows(values)
    if not groups:
        return
    chances = _chances_of_a_tie(values)
    for rows in groups:
        scored = np.flatnonzero(~np.isnan(values[rows[0]]))
        # Columns that repeat one score are one piece of evidence.
        distinct = scored[np.unique(values[rows[0], scored], return_index=True)[1]]
        lucky_pairs = math.comb(len(values), 2) * chances[rows[0], distinct].prod()
        if len(distinct) >= _FEWEST_TOTALS and lucky_pairs < _BY_LUCK:
            yield tuple(sorted(scores.models[row] for row in rows)), f"all {count(len(scored), 'benchmark')}"


def _chances_of_a_tie(values: Floats) -> Floats:
    """For each cell, the chance that a like model has that score too: by rounding, or since many models have it."""
    chances = np.ones(values.shape)
    for column, written in enumerate(values.T):
        present = ~np.isnan(written)
        distinct, which, holders = np.unique(written[present], return_inverse=True, return_counts=True)
        if len(distinct) > 1:
            by_rounding = min(resolution(distinct) / (_NEARBY * np.ptp(distinct)), 1)
            chances[present, column] = np.maximum((holders[which] - 2) / present.sum(), by_rounding)
    return chances
