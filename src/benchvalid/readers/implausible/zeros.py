"""Zeros that stand for a benchmark that was not run, or whose run failed."""

from collections.abc import Iterator

import numpy as np

from benchvalid.core.findings import Finding
from benchvalid.core.scores import Scores
from benchvalid.core.text import count, listing
from benchvalid.readers.implausible.common import doubt, resolution, standings
from benchvalid.stats.arrays import Bools, Floats

_PEERS = 8
_FEWEST_PEERS = 3
_WELL_ABOVE = 0.1
"""As a share of the top score, or of 1."""
_FEWEST_ITEMS_RIGHT = 20
_FEWEST_STEPS = 6
"""Where a score counts a few trials, 0 is just the next step down."""
_SPREADS = 3
_SPREADS_IF_WEAKEST = 5
"""How many of their own standard deviations the peers' median must be from 0."""


def zero_findings(scores: Scores) -> Iterator[Finding]:
    """The zeros stay scores, since a model can truly collapse, and a gate must then see it."""
    is_zero = (scores.values == 0) & ~(scores.values < 0).any(0)
    if not is_zero.any():
        return
    standing = standings(np.where(is_zero, np.nan, scores.values))
    cells = []
    for column in np.flatnonzero(is_zero.any(0) & ((scores.values > 0).sum(0) >= _FEWEST_PEERS)):
        name, written = scores.benchmarks[column], scores.values[:, column]
        shares = written / max(np.nanmax(written), 1)
        items = len(scores.items[name].items) if name in scores.items else None
        rows = np.flatnonzero(is_zero[:, column])
        peers, is_weakest = _peers(shares[shares > 0], standing[shares > 0, column], standing[rows, column])
        is_far = _far_from_zero(peers, is_weakest, resolution(shares), items)
        for row, usual in zip(rows[is_far], np.median(peers, 1)[is_far], strict=True):
            cells.append((usual, name, f"{scores.models[row]} on {name}"))
    if cells:
        cells.sort(key=lambda cell: -cell[0])
        message = (
            f"0 likely means not run, or a failed run, in {count(len(cells), 'cell')} "
            f"where like models score far more: {listing((cell for *_, cell in cells), 4)}."
        )
        remedy = "A 0 is read as a score. Leave the cell blank if its benchmark was not run."
        yield doubt((name for _, name, _ in cells), "likely-not-run", message, remedy)


def _peers(others: Floats, their_standing: Floats, own_standing: Floats) -> tuple[Floats, Bools]:
    """For each model, the scores of those nearest in standing. One with few below it gets the lowest scores."""
    size = min(_PEERS, len(others))
    order = np.argsort(their_standing, kind="stable")
    behind = np.searchsorted(their_standing[order], own_standing, side="right")
    is_weakest = (behind < _FEWEST_PEERS) | np.isnan(own_standing)
    first = np.clip(behind - size // 2, 0, len(others) - size)
    nearest = others[order][first[:, None] + np.arange(size)]
    return np.where(is_weakest[:, None], np.sort(others)[:size], nearest), is_weakest


def _far_from_zero(peers: Floats, is_weakest: Bools, step: float, items: int | None) -> Bools:
    """`peers` has a row of scores for each model that scored 0."""
    lowest, lowish, usual = np.quantile(peers, [0, 0.25, 0.5], axis=1)
    spreads = np.where(is_weakest, _SPREADS_IF_WEAKEST, _SPREADS)
    is_far = (lowest >= max(_WELL_ABOVE, _FEWEST_STEPS * step)) & (usual >= spreads * peers.std(1, ddof=1))
    if items is None:
        return np.asarray(is_far)
    # Not one right of many items is telling, however the peers vary.
    return np.asarray((lowish * items >= _FEWEST_ITEMS_RIGHT) & np.where(is_weakest, is_far, usual >= _WELL_ABOVE))
