"""Finding a column that is only a copy or an average of others."""

import numpy as np

from benchvalid.stats.arrays import Floats

_UNEXPLAINED = 0.01
"""As a share of the column's spread: room for rounding, and far below what separate measurements leave."""
_MOST_ROWS = 200


def made_from(values: Floats, column: int) -> list[int]:
    """The one column that `column` copies (on any linear scale), or the several that it averages; else nothing."""
    rows = np.flatnonzero(~np.isnan(values[:, column]))[:_MOST_ROWS]
    target, block = values[rows, column], values[rows]
    others = np.flatnonzero(~np.isnan(block).any(0) & (np.arange(values.shape[1]) != column))
    if len(rows) < 6 or not len(others) or len(np.unique(target)) < 4:
        return []
    block = block[:, others] - block[:, others].mean(0)
    target = target - target.mean()
    allowed = _UNEXPLAINED * np.linalg.norm(target)
    if len(others) > 1 and np.linalg.norm(target - block.mean(1)) < allowed:
        return [int(other) for other in others]
    chosen: list[int] = []
    left, free = target, block.copy()
    for _ in range(min(len(others), len(rows) // 3, 16)):
        lengths = np.linalg.norm(free, axis=0)
        free[:, lengths < 1e-9] = 0
        chosen.append(int(np.argmax(np.abs(left @ free) / np.maximum(lengths, 1e-9))))
        direction = free[:, chosen[-1]] / max(lengths[chosen[-1]], 1e-9)
        left, free = left - direction * (direction @ left), free - np.outer(direction, direction @ free)
        if np.linalg.norm(left) < allowed:
            weights = np.linalg.lstsq(block[:, chosen], target)[0]
            matters = np.abs(weights) * np.linalg.norm(block[:, chosen], axis=0) > 3 * allowed
            if matters.sum() == 1 or (weights[matters] > 0).all():
                return sorted(int(other) for other in others[chosen][matters])
            break
    return []
