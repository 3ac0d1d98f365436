"""Matched item rows from candidates whose true cell means are known."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from benchvalid.core.conditions import ALTERED, CELLS, FAMILIAR
from benchvalid.stats.arrays import Floats

_DEMO: dict[str, dict[str, Sequence[float]]] = {
    "toy-steady": {"lookup": (89, 88, 88, 87, 66, 89), "planning": (83, 82, 82, 81, 58, 83)},
    "toy-flashy": {"lookup": (95, 84, 82, 76, 92, 80), "planning": (91, 52, 40, 30, 90, 60)},
}
"""By candidate and task: cells A to D, then the positive and the negative control."""


def simulate_cells(
    means: Sequence[float], families: int, variants: int, generator: np.random.Generator, *, tied: float = 0.5
) -> Floats:
    """Cells by families by variants, each 0 or 1. A share `tied` of the answers follows the family's difficulty."""
    shape = (len(means), families, variants)
    luck = np.where(generator.random(shape) < tied, generator.random((families, 1)), generator.random(shape))
    return np.asarray(luck < np.array(means)[:, None, None] / 100, dtype=float)


def simulated_rows(
    candidates: Mapping[str, Mapping[str, Sequence[float]]] = _DEMO, families: int = 150, seed: int = 0
) -> pl.DataFrame:
    """A transport table with two items and two repeats in each family and condition."""
    generator, frames = np.random.default_rng(seed), []
    conditions: list[dict[str, str]] = [
        *({"shortcut": level, "interface": FAMILIAR if familiar else ALTERED} for level, familiar in CELLS.values()),
        *({"control": kind} for kind in ("positive", "negative")),
    ]
    family, variant = np.indices((families, 4)).reshape(2, -1)
    for model, tasks in candidates.items():
        for task, means in tasks.items():
            names = {"model": model, "task": task, "item_family": [f"{task}-{number}" for number in family]}
            for condition, scores in zip(conditions, simulate_cells(means, families, 4, generator), strict=False):
                columns = {"item": variant // 2, "repeat": variant % 2, "score": scores.ravel()}
                frames.append(pl.DataFrame(names | condition | columns))
    return pl.concat(frames, how="diagonal")
