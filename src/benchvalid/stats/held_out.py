"""How far the covariance misses the scores of families that it has not seen, and what follows from that.

Real errors are larger than a normal model expects, and their tails are heavier. So the widths of predictions and the
tests of single scores both go by these errors, and not by the model's own variances alone.

A model that is odd on many benchmarks widens its own spread, so none of its scores may be called a surprise.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from benchvalid.stats.arrays import Bools, Floats, Ints
from benchvalid.stats.conditional import Cells, Guess
from benchvalid.stats.grid_covariance import Fold, Kinship, Predictor, held_out_folds
from benchvalid.stats.grid_model import FEWEST_SCORES
from benchvalid.stats.multiplicity import benjamini_hochberg

LEVEL = 0.95
FEWEST_ERRORS = 40
"""With fewer, the level of an interval would rest on the single largest."""
FEWEST_OTHER_SCORES = 3
"""With fewer beside it, there is no telling which of a model's scores is the odd one."""
_LARGEST_COUNTED = 3
"""In a benchmark's or a model's typical error, no miss counts for more than this many typical ones."""
_PRIOR_CELLS = 10
"""The pull of each such typical error toward that of the whole grid, in cells."""
_TAIL_FREEDOM = 20
"""Errors are tested against a t distribution with these degrees of freedom, or fewer on a little-run benchmark."""
_MOST_SURPRISES_PER_MODEL = 5
_RIVAL = 0.8
"""A cell whose miss is this share of its row's worst may be the wrong one just as well."""
_TINY = 1e-9


class Band(NamedTuple):
    """Rows by columns: a predicted standard score, and the half width of its interval."""

    mean: Floats
    reach: Floats


class Surprises(NamedTuple):
    """Rows by columns. All are NaN but for the cells that are out of line."""

    band: Band
    p: Floats
    tested: int


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each cell, predicted from the rest of its row by a covariance that was fitted without its family."""

    z: Floats
    ends: Floats
    """As in `StandardScores`. No guess lies beyond them."""
    anchors: Bools
    """The benchmarks that say what ability is."""
    kinship: Kinship

    @cached_property
    def folds(self) -> list[Fold]:
        return held_out_folds(self.z, self.anchors, self.kinship)

    @cached_property
    def whole(self) -> Predictor:
        """The covariance from all families."""
        return Predictor.of(self.z, self.anchors, self.kinship)

    @cached_property
    def guess(self) -> Guess:
        """NaN for a cell that is alone in its row."""
        return self._guess_for(self.z)

    @cached_property
    def expected_variance(self) -> Floats:
        """What the rest of each cell's row should leave of it, which depends only on which scores the row has."""
        return self.whole.normal.each_from_the_rest(Cells(self.whole.known(self.z))).variance

    @cached_property
    def errors(self) -> int:
        return int((~np.isnan(self.guess.mean)).sum())

    def predictions(self) -> Band:
        """Each gap of a row that has a score. The intervals are conformal, and need `FEWEST_ERRORS`."""
        guess = self.whole.in_gaps(self.z)
        wanted = np.isnan(self.z) & ~np.isnan(self.whole.known(self.z)).all(1, keepdims=True)
        return Band(np.where(wanted, np.clip(guess.mean, *self.ends), np.nan), self._multiple * self._spread(guess))

    def surprises(self, rate: float, matters: Callable[[Floats, Floats], Bools]) -> Surprises:
        """The cells that Benjamini and Hochberg's rule calls at this false discovery rate.

        One wrong score makes the rest of its row look wrong too. So each round takes only the worst cell of a row, and
        the next one tests the row without it. `matters` says which scores lie far enough from their guesses to report.
        """
        left, guess = self.z.copy(), self.guess
        mean, spread, p = np.full((3, *left.shape), np.nan)
        tested = int(_testable(guess).sum())
        freedom = 1 / (1 / _TAIL_FREEDOM + 1 / np.maximum((~np.isnan(left)).sum(0) - FEWEST_SCORES, 1))
        active = np.ones(len(left), dtype=bool)
        for _ in range(_MOST_SURPRISES_PER_MODEL):
            spreads = self._spread(guess)
            sizes = np.where(_testable(guess), np.abs(left - guess.mean) / spreads, 0)
            rows, columns = self._worst_of_each_row(sizes * (matters(left, guess.mean) & active[:, None]))
            tried = p.copy()
            tried[rows, columns] = 2 * stdtr(freedom[columns], -sizes[rows, columns])
            called = _rates(tried, tested)[rows, columns] <= rate
            if not called.any():
                break
            cells = rows[called], columns[called]
            mean[cells], spread[cells], p[cells] = guess.mean[cells], spreads[cells], tried[cells]
            left[cells] = np.nan
            active = np.isin(np.arange(len(left)), cells[0])
            guess = self._guess_for(np.where(active[:, None], left, np.nan))
        return Surprises(Band(mean, self._multiple * spread), p, tested)

    def _worst_of_each_row(self, sizes: Floats) -> tuple[Ints, Ints]:
        """Two near-copies that disagree are equally far from their guesses. Ability then tells which one is off."""
        rows = np.flatnonzero(sizes.any(1))
        sizes, z, lines = sizes[rows], self.z[rows], self.whole.lines
        pull = np.nan_to_num(lines.slope / lines.noise**2)
        information = ~np.isnan(z) @ np.nan_to_num(lines.slope * pull)
        ability = np.nan_to_num(z - lines.intercept) @ pull / (information + 1)
        off_line = np.nan_to_num(np.abs(z - lines.intercept - np.outer(ability, lines.slope)) / lines.noise)
        rivals = sizes >= _RIVAL * sizes.max(1, keepdims=True)
        return rows, np.where(rivals, off_line, -1).argmax(1)

    def _guess_for(self, z: Floats) -> Guess:
        mean, variance = np.full((2, *z.shape), np.nan)
        for held_out, predictor in self.folds:
            rows = held_out & ((~np.isnan(predictor.known(z))).sum(1) > 1)
            mean[rows], variance[rows] = predictor.each_from_the_rest(z[rows])
        return Guess(np.clip(mean, *self.ends), variance)

    def _spread(self, guess: Guess) -> Floats:
        return np.asarray(np.sqrt(np.maximum(guess.variance, _TINY) * self._noisiness))

    @cached_property
    def _noisiness(self) -> Floats:
        """For each cell, the factor on its variance that the other errors of its benchmark and its model ask for."""
        squares = (self.z - self.guess.mean) ** 2 / self.guess.variance
        overall = np.nanmedian(squares) / ndtri(0.75) ** 2 + _TINY
        of_column = _mean_of_others(squares / overall, axis=0)
        of_row = _mean_of_others(squares / overall / of_column, axis=1)
        return np.asarray(overall * of_column * of_row)

    @cached_property
    def _multiple(self) -> float:
        """The half width, in spreads, that holds `LEVEL` of the held-out errors."""
        sizes = np.abs(self.z - self.guess.mean) / self._spread(self.guess)
        ordered = np.sort(sizes[~np.isnan(sizes)])
        return float(ordered[min(math.ceil(LEVEL * (len(ordered) + 1)), len(ordered)) - 1])


def _mean_of_others(squares: Floats, axis: int) -> Floats:
    """Each cell's mean of the other cells along an axis, drawn toward 1."""
    counted = np.nan_to_num(np.minimum(squares, _LARGEST_COUNTED**2))
    present = (~np.isnan(squares)).astype(float)
    total = counted.sum(axis, keepdims=True) - counted
    others = present.sum(axis, keepdims=True) - present
    return np.asarray((total + _PRIOR_CELLS) / (others + _PRIOR_CELLS))


def _testable(guess: Guess) -> Bools:
    guessed = ~np.isnan(guess.mean)
    return np.asarray(guessed & (guessed.sum(1, keepdims=True) > FEWEST_OTHER_SCORES))


def _rates(p: Floats, tests: int) -> Floats:
    """Benjamini-Hochberg q-values, where `p` holds only the smallest of that many tests."""
    given = ~np.isnan(p)
    q = np.full(p.shape, np.nan)
    q[given] = benjamini_hochberg(p[given]) * tests / given.sum() if given.any() else []
    return q
