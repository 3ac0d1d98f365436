"""A few columns from which the rest of a grid is best predicted.

The choice is greedy, so it need not be the best set. Its error includes the cost of choosing, and so can differ from
that of the most-run columns even where the two lists agree.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from benchvalid.stats.ability import shared_counts
from benchvalid.stats.arrays import Bools, Floats, Ints, codes, mean_of_defined
from benchvalid.stats.conditional import Normal
from benchvalid.stats.grid_covariance import thinned
from benchvalid.stats.grid_model import FEWEST_SCORES
from benchvalid.stats.held_out import HeldOut
from benchvalid.stats.unique_share import family_means, fences_of

TIE_BREAKS = 20
_MOST_ROWS = 500
"""More rows than this cost time and barely narrow the errors' intervals."""
_ROWS_AT_ONCE = 100
_DIGITS_COMPARED = 8
_TINY = 1e-9


class Choice(NamedTuple):
    """What a covering set may take, and what it should predict. Each array has an entry for each column."""

    allowed: Bools
    series: Ints
    """Of the columns with one code, it takes at most one."""
    wanted: Bools


def covering_set(covariance: Floats, coverage: Floats, choice: Choice, size: int) -> list[int]:
    """Greedily, the column that explains most of what is left. `coverage` is each column's share of rows.

    The set is shorter than `size` if the allowed columns run out.
    """
    left = covariance
    allowed = choice.allowed & (coverage > 0)
    chosen: list[int] = []
    while len(chosen) < size and allowed.any():
        own = np.maximum(np.diag(left), _TINY)
        worth = coverage * (left**2 @ (coverage * choice.wanted)) / own
        best = int(np.where(allowed, worth.round(_DIGITS_COMPARED), -np.inf).argmax())
        chosen.append(best)
        allowed = allowed & (choice.series != choice.series[best])
        left = left - coverage[best] * np.outer(left[best], left[best]) / own[best]
    return chosen


def picks_of(held_out: HeldOut, choice: Choice, size: int) -> list[int]:
    """The covering set from all families."""
    whole = held_out.whole
    return _picks_from(whole.normal, whole.known(held_out.z), choice, size)


def _picks_from(normal: Normal, z: Floats, choice: Choice, size: int) -> list[int]:
    """Between columns that no chain of rows links, the covariance is only the prior's guess, so it earns nothing."""
    present = ~np.isnan(z)
    _, part = connected_components(shared_counts(present) > 0, directed=False)
    return covering_set(normal.covariance * (part[:, None] == part), np.asarray(present.mean(0)), choice, size)


def errors_on_new_families(held_out: HeldOut, choice: Choice, size: int, scored: Ints) -> tuple[Floats, Floats]:
    """The squared errors that the picks leave, and those that the most-run columns leave: sizes from 0, by families.

    Each fold makes its own picks, so that no family helps to choose its test. `scored` counts each column's models.
    Where those tie, the most-run error is a mean over ways to break the tie.
    """
    z = np.clip(held_out.z, *fences_of(held_out.z))
    sampled = thinned(z, _MOST_ROWS)
    most_run_lists = _most_run_lists(z, scored, size)
    by_picks, by_most_run = np.full((2, len(z), 1 + size), np.nan)
    for in_fold, predictor in held_out.folds:
        known = predictor.known(z)
        normal = predictor.normal
        picks = _picks_from(normal, known[~in_fold], choice, size)
        rows = in_fold & sampled & _test_of(picks, ~np.isnan(known), choice.wanted)
        if not rows.any():
            continue
        unaided = np.nansum(choice.wanted * (known[rows] - mean_of_defined(known[~in_fold])) ** 2, axis=1)
        left_by = partial(errors_left, normal, known[rows], choice.wanted, unaided)
        by_picks[rows] = np.pad(left_by(picks), ((0, 0), (0, size - len(picks))), mode="edge")
        by_most_run[rows] = sum(left_by(most_run) * times / TIE_BREAKS for most_run, times in most_run_lists.items())
    tested = ~np.isnan(by_picks[:, 0])
    family = codes(held_out.kinship.family[tested])
    return family_means(by_picks[tested], family), family_means(by_most_run[tested], family)


def _test_of(picks: Sequence[int], present: Bools, wanted: Bools) -> Bools:
    """The rows that test these picks. One that lacks even the first says little about running them.

    It still counts if it has a wanted column that few rows with the first pick have, or that error would be missed.
    """
    has_first = present[:, picks[:1]].any(1)
    unreached = wanted & (present[has_first].sum(0) < FEWEST_SCORES)
    return np.asarray(has_first | present[:, unreached].any(1))


def _most_run_lists(z: Floats, scored: Ints, size: int) -> Counter[tuple[int, ...]]:
    """How often each list comes up. Fixed draws go to the columns by their scores, so no name or seed moves them."""
    skew = np.nan_to_num(mean_of_defined(z**3)).round(_DIGITS_COMPARED)
    draws = np.random.default_rng(0).random((TIE_BREAKS, len(scored)))[:, np.argsort(np.argsort(skew))]
    return Counter(tuple(np.lexsort((draw, -scored))[:size].tolist()) for draw in draws)


def errors_left(normal: Normal, values: Floats, wanted: Bools, unaided: Floats, chosen: Sequence[int]) -> Floats:
    """Each row's sum of squared errors in the `wanted` columns, knowing none of `chosen`, then the first, and so on.

    A row is predicted from those of them that it has, and keeps its `unaided` error until it has one.
    """
    errors = values - normal.mean
    blocks = (errors[start : start + _ROWS_AT_ONCE] for start in range(0, len(values), _ROWS_AT_ONCE))
    sums = np.concatenate([_condition(normal.covariance, block, chosen, wanted) for block in blocks])
    is_aided = np.logical_or.accumulate(~np.isnan(values[:, list(chosen)]), axis=1)
    return np.column_stack([unaided, np.where(is_aided, sums, unaided[:, None])])


def _condition(covariance: Floats, errors: Floats, chosen: Sequence[int], wanted: Bools) -> Floats:
    """One step of a Cholesky factorisation for each chosen column, in each row that has it."""
    present = ~np.isnan(errors)
    errors, counted = np.nan_to_num(errors), present & wanted
    steps = np.zeros((len(errors), len(chosen), len(covariance)))
    sums = []
    for place, column in enumerate(chosen):
        earlier = steps[:, :place]
        left = covariance[column] - np.einsum("ik,ikj->ij", earlier[:, :, column], earlier)
        spread = np.sqrt(np.maximum(left[:, [column]], _TINY))
        steps[:, place] = present[:, [column]] * left / spread
        errors = errors - steps[:, place] * errors[:, [column]] / spread
        sums.append((errors**2 * counted).sum(1))
    return np.column_stack(sums)
