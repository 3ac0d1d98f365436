"""One benchmark's items with all that is known about them, and the flags raised so far."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from benchvalid.core.items import Item, readings
from benchvalid.core.scores import Grid, ItemMatrix
from benchvalid.core.tables import frame
from benchvalid.core.text import name_key
from benchvalid.stats.arrays import Floats, Ints, codes, mean_of_defined

FLAGS = ("unanswerable", "suspect-key", "duplicate", "constant")
"""Most urgent first."""


@dataclass(eq=False)
class Benchmark:
    name: str
    matrix: ItemMatrix
    family: Ints
    """Of each model."""
    higher_is_better: bool
    replies: pl.DataFrame
    """`model, item, answer, target, score`; empty without answers or targets."""
    text: Mapping[str, Item]
    reasons: dict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """By item's position, then by flag."""

    @cached_property
    def means(self) -> Floats:
        return self.matrix.means()

    @cached_property
    def scores(self) -> Floats:
        return mean_of_defined(self.means.astype(float), 1)

    @cached_property
    def weights(self) -> Floats:
        return np.asarray(1 / np.bincount(self.family)[self.family])

    @cached_property
    def targets(self) -> dict[str, str]:
        logged = self.replies.select("item", "target").drop_nulls().unique("item", keep="first")
        return dict(logged.iter_rows()) | {name: item.target for name, item in self.text.items()}

    def meaning(self, item: str, written: str) -> str:
        """The form in which two ways of writing one answer are equal: 'b', '(B)' and the second choice's text."""
        choices = self.text[item].choices if item in self.text else ()
        if ways := readings(written, choices):
            return name_key(choices[ways.get("letter", next(iter(ways.values())))])
        bare = name_key(written).strip("().")
        try:
            return repr(float(name_key(written).rstrip(".")))
        except ValueError:
            return bare


def benchmarks_of(grid: Grid, text: Mapping[str, Mapping[str, Item]]) -> Sequence[Benchmark]:
    family = {model.model: model.family for model in grid.models}
    replies = grid.scores.replies
    if replies is None:
        replies = frame([], model=str, benchmark=str, item=str, answer=str, target=str, score=float)
    benchmarks = []
    for label in grid.benchmarks:
        name = label.benchmark
        if name in grid.scores.items and (matrix := grid.scores.items[name].of_models(family)).models:
            families, own = codes([family[model] for model in matrix.models]), replies.filter(benchmark=name)
            benchmarks.append(Benchmark(name, matrix, families, label.higher_is_better, own, text.get(name, {})))
    return benchmarks
