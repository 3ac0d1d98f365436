"""Right-or-wrong answers from abilities whose correlations are known."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from benchvalid.core.labels import BenchmarkLabel, ModelLabel
from benchvalid.core.scores import Grid, ItemMatrix, Scores
from benchvalid.stats.arrays import Floats


def simulate_traits(count: int, family_sizes: Sequence[int], generator: np.random.Generator) -> Floats:
    """Independent standard normal traits by models. Siblings share half the variance of each."""
    family = np.repeat(np.arange(len(family_sizes)), family_sizes)
    shared = generator.normal(size=(count, len(family_sizes)))[:, family]
    return np.asarray(math.sqrt(0.5) * (shared + generator.normal(size=shared.shape)))


def simulate_items(
    abilities: Mapping[BenchmarkLabel, Floats],
    family_sizes: Sequence[int],
    items: int,
    generator: np.random.Generator,
    *,
    missing: float = 0,
) -> Grid:
    """A benchmark's ability is in logits: one for each model, or models by items where items ask different things."""
    family = np.repeat(np.arange(len(family_sizes)), family_sizes)
    models = tuple(ModelLabel(f"model-{row + 1}", f"family-{own + 1}") for row, own in enumerate(family.tolist()))
    names, matrices = tuple(model.model for model in models), {}
    for label, ability in abilities.items():
        chance = expit(ability.reshape(len(models), -1) - generator.normal(size=items))
        taken = generator.random(chance.shape) >= missing
        passed = (generator.random(chance.shape) < chance) & taken
        ids = tuple(f"q{item + 1}" for item in range(items))
        matrices[label.benchmark] = ItemMatrix(
            names, ids, passed.astype(np.float32), taken.astype(np.uint16), np.arange(items), binary=True
        )
    values = np.column_stack([matrix.totals.sum(1, dtype=float) / matrix.counts.sum(1) for matrix in matrices.values()])
    return Grid(Scores(names, tuple(matrices), values, matrices), tuple(abilities), models)
