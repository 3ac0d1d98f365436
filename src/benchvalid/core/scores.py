"""Scores as the analyses receive them."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchvalid.core.findings import Finding
from benchvalid.core.items import Item
from benchvalid.core.labels import BenchmarkLabel, ModelLabel
from benchvalid.core.metric import Authority, Metric
from benchvalid.core.provenance import Source
from benchvalid.core.results.replies import Outcome
from benchvalid.core.scale import SHARE, Direction, Scale

OUTCOMES = tuple(outcome.value for outcome in Outcome)
UNREADABLE = tuple(outcome.value for outcome in Outcome if outcome.is_unreadable)
STOPS = {"max_tokens": "truncated", "model_length": "truncated", "content_filter": "refused"}
"""The outcome that each of Inspect's stop reasons stands for, in its logs and from its providers."""
NOT_LISTED = "not in the benchmarks table"
"""A reason in `Scores.left_out`, which the readers give and the labelling looks for."""


def generator_for(name: str, seed: int) -> np.random.Generator:
    """Random choices that belong to one name, and do not change with what else is in the input."""
    return np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])


@dataclass(frozen=True, eq=False)
class ItemMatrix:
    """One benchmark's item scores, models by items, for the models that took it."""

    models: tuple[str, ...]
    items: tuple[str, ...]
    totals: NDArray[np.float32]
    """Sum of the scores over repeats; 0 where `counts` is 0."""
    counts: NDArray[np.uint16]
    """Scored repeats; 0 marks a missing cell."""
    families: NDArray[np.intp]
    """Each item's family, numbered from 0 without gaps. An item with none is a family of its own."""
    binary: bool
    """Whether every single score is 0 or 1."""

    def means(self) -> NDArray[np.float32]:
        """Item scores averaged over repeats, NaN where missing."""
        return np.divide(self.totals, self.counts, out=np.full_like(self.totals, np.nan), where=self.counts > 0)

    def of_models(self, wanted: Collection[str]) -> "ItemMatrix":
        """Those of the wanted models that have a score."""
        kept = np.array([name in wanted for name in self.models], dtype=bool) & self.counts.any(1)
        if kept.all():
            return self
        models = tuple(name for name, stays in zip(self.models, kept, strict=True) if stays)
        return replace(self, models=models, totals=self.totals[kept], counts=self.counts[kept])


@dataclass(frozen=True, eq=False)
class Scores:
    """A grid of models by benchmarks, with the item rows behind it where the input had them."""

    models: tuple[str, ...]
    benchmarks: tuple[str, ...]
    values: NDArray[np.float64]
    """Models by benchmarks, as written (not oriented), NaN where missing."""
    items: Mapping[str, ItemMatrix] = field(default_factory=dict)
    """By benchmark."""
    replies: pl.DataFrame | None = None
    """Item rows as text columns `model, benchmark, item, outcome, answer, target` and a float `score`, kept only
    where the input has an outcome, an answer or a target. Absent values are null."""
    families: Mapping[str, str] = field(default_factory=dict)
    """By model, where the score table had a family column."""
    release_dates: Mapping[str, date] = field(default_factory=dict)
    """By model, where the score table had a date column."""
    lower_is_better: frozenset[str] = frozenset()
    """Benchmarks that the input itself marks so."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Columns that were not taken as benchmarks, each with the reason."""
    corrupt: Mapping[str, str] = field(default_factory=dict)
    """Benchmarks on which no verdict may rest, each with a reason that follows its name. Their columns are all NaN."""
    findings: tuple[Finding, ...] = ()
    sources: tuple[Source, ...] = ()
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By benchmark, the lowest and highest possible score, where the input declares them."""
    higher_is_better: frozenset[str] = frozenset()
    """Benchmarks that the input itself marks so, which no guess from their names may overrule."""
    texts: Mapping[str, Mapping[str, Item]] = field(default_factory=dict)
    """By benchmark and item, the question and its choices, where the scores came with them."""

    def scale_of(self, benchmark: str) -> Scale:
        """The range that the input declares, or else the one that fits all of the benchmark's scores."""
        direction = Direction.of(higher_is_better=benchmark not in self.lower_is_better)
        values = self.values[:, self.benchmarks.index(benchmark)]
        if benchmark in self.ranges:
            low, high = self.ranges[benchmark]
            # A table joined to the logs may be in another unit.
            if not ((values < low) | (values > high)).any():
                return Scale(low, high, direction)
        return Scale.fitting(values.tolist(), direction)

    def certain_scales(self) -> dict[str, Scale]:
        """As `scale_of`, without the guess: beside larger scores, those under 1 may be percentages too."""
        scales = {benchmark: self.scale_of(benchmark) for benchmark in self.benchmarks}
        if all(scale.high == SHARE.high for scale in scales.values()):
            return scales
        for benchmark, scale in scales.items():
            binary = benchmark in self.items and self.items[benchmark].binary
            if scale.high == SHARE.high and benchmark not in self.ranges and not binary:
                scales[benchmark] = Scale(direction=scale.direction)
        return scales


@dataclass(frozen=True, eq=False)
class Grid:
    """Scores with one label for each benchmark and each model, in the scores' order and spelling."""

    scores: Scores
    benchmarks: tuple[BenchmarkLabel, ...]
    models: tuple[ModelLabel, ...]

    def scale_of(self, label: BenchmarkLabel) -> Scale:
        """A benchmark's scale, where its label overrides what the scores suggest."""
        read = self.scores.scale_of(label.benchmark)
        low = read.low if label.min is None else label.min
        high = read.high if label.max is None else label.max
        return Scale(low, high, Direction.of(higher_is_better=label.higher_is_better))

    def metric_of(self, label: BenchmarkLabel) -> Metric:
        scale = self.scale_of(label)
        direction_from = Authority.NAME if label.direction_guessed else Authority.USER
        if label.direction_uncertain:
            direction_from = Authority.NOBODY
        range_from = Authority.NOBODY if scale.width is None else Authority.SCORES
        if label.max is not None or label.benchmark in self.scores.ranges:
            range_from = Authority.USER
        return Metric(scale, direction_from, range_from)
