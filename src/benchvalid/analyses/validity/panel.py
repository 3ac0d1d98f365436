"""A grid made ready for statistics: oriented scores, family weights, resamples and resampled correlations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from benchvalid.core.labels import BenchmarkLabel, Domain, ModelLabel
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.stats.arrays import Bools, Floats, Ints, codes
from benchvalid.stats.ranks import pair_numbers, spearman_pairs
from benchvalid.stats.resample import UNBOUNDED, Estimate, Resamples

CORRELATION = (-1.0, 1.0)
DIFFERENCE = (-2.0, 2.0)


@dataclass(frozen=True, eq=False)
class Statistic:
    """A value on the full data and on each resample, with the families that have data for it."""

    values: Floats
    families: Bools

    @property
    def defined(self) -> bool:
        return not np.isnan(self.values[0])

    def __sub__(self, other: "Statistic") -> "Statistic":
        # A difference is known only as well as its thinner side.
        return Statistic(self.values - other.values, min(self.families, other.families, key=np.count_nonzero))


@dataclass(frozen=True, eq=False)
class Panel:
    """Models by benchmarks, higher being more desirable."""

    values: Floats
    benchmarks: tuple[BenchmarkLabel, ...]
    models: tuple[ModelLabel, ...]
    options: ValidityOptions
    given: Floats | None = None
    """A covariate to hold fixed in every correlation."""

    def of_models(self, chosen: Bools) -> Self:
        models = tuple(model for model, wanted in zip(self.models, chosen, strict=True) if wanted)
        return replace(self, values=self.values[chosen], models=models)

    def of_benchmarks(self, chosen: Sequence[int]) -> Self:
        benchmarks = tuple(self.benchmarks[column] for column in chosen)
        return replace(self, values=self.values[:, list(chosen)], benchmarks=benchmarks)

    @cached_property
    def names(self) -> list[str]:
        return [label.benchmark for label in self.benchmarks]

    @cached_property
    def concepts(self) -> dict[str, list[int]]:
        """Each concept's benchmarks: capability concepts first, then by name."""
        members: dict[str, list[int]] = {}
        for column, label in enumerate(self.benchmarks):
            if label.concept is not None:
                members.setdefault(label.concept, []).append(column)
        return dict(sorted(members.items(), key=lambda entry: (self._domain(entry[1]) or "unlabelled", entry[0])))

    def rows_of(self, models: Iterable[str]) -> Ints:
        place = {model.model: row for row, model in enumerate(self.models)}
        return np.array([place[name] for name in models], dtype=np.intp)

    def concepts_in(self, domain: Domain) -> list[str]:
        return [concept for concept, members in self.concepts.items() if self._domain(members) == domain]

    @cached_property
    def has_domains(self) -> bool:
        return any(label.domain for label in self.benchmarks)

    @cached_property
    def capability_concepts(self) -> list[str]:
        """All concepts, where no domain is labelled."""
        return self.concepts_in("capability") if self.has_domains else list(self.concepts)

    @cached_property
    def capability_benchmarks(self) -> list[int]:
        return [k for k, label in enumerate(self.benchmarks) if label.domain == "capability" or not self.has_domains]

    @cached_property
    def family(self) -> Ints:
        return codes([model.family for model in self.models])

    @cached_property
    def families(self) -> int:
        return len({model.family for model in self.models})

    @cached_property
    def model_weights(self) -> Floats:
        return np.ones(len(self.models)) if self.options.paper else 1 / np.bincount(self.family)[self.family]

    @cached_property
    def jackknife(self) -> Resamples:
        return Resamples.jackknife(self.families, seed=self.options.seed, fewest=self.options.min_families)

    @cached_property
    def resamples(self) -> Resamples:
        options = self.options
        if options.paper:
            return Resamples.bootstrap(self.families, options.draws, seed=options.seed, fewest=options.min_families)
        return self.jackknife

    def weights(self, resamples: Resamples) -> Floats:
        """Models by resamples."""
        return np.asarray(resamples.multiplicities()[self.family] * self.model_weights[:, None])

    @cached_property
    def rho(self) -> "Correlations":
        return self.correlations(self.resamples)

    def correlations(self, resamples: Resamples) -> "Correlations":
        present = ~np.isnan(self.values)
        a, b = np.triu_indices(len(self.benchmarks), 1)
        shared = (present.T.astype(np.float32) @ present)[a, b].astype(int)
        values = spearman_pairs(self.values, self.weights(resamples), self.given)
        counted = (shared >= self.options.min_shared) & ~np.isnan(values[:, 0])
        # The full data fixes which pairs count. A resample in which one cannot be ranked shows no agreement.
        values[np.isnan(values)] = 0
        values[~counted] = np.nan
        families = np.zeros((len(a), self.families), dtype=bool)
        for family in range(self.families):
            own = present[self.family == family].astype(np.float32)
            families[:, family] = (own.T @ own)[a, b] > 0
        return Correlations(values, counted, shared, families, pair_numbers(len(self.benchmarks)))

    def estimate(self, statistic: Statistic, bounds: tuple[float, float] = UNBOUNDED) -> Estimate:
        return self.resamples.estimate(statistic.values, bounds, clusters=int(statistic.families.sum()))

    def p_above_zero(self, statistic: Statistic) -> float:
        return self.resamples.p_above_zero(statistic.values, int(statistic.families.sum()))

    def average(self, statistics: Iterable[Statistic], resamples: Resamples | None = None) -> Statistic:
        """The plain mean of those that are defined."""
        usable = [statistic for statistic in statistics if statistic.defined]
        if not usable:
            return Statistic(np.full(1 + (resamples or self.resamples).size, np.nan), np.zeros(self.families, bool))
        values = np.mean([statistic.values for statistic in usable], axis=0)
        return Statistic(values, np.any([statistic.families for statistic in usable], axis=0))

    def _domain(self, members: list[int]) -> str | None:
        domains = sorted(domain for k in members if (domain := self.benchmarks[k].domain))
        return max(domains, key=domains.count, default=None)


@dataclass(frozen=True, eq=False)
class Correlations:
    """One row per pair of benchmarks, in np.triu_indices order."""

    values: Floats
    counted: Bools
    shared: Ints
    families: Bools
    numbers: Ints

    def between(self, left: Sequence[int], right: Sequence[int]) -> Ints:
        """The counted pairs with one member on each side."""
        pairs = np.unique(self.numbers[np.array(left, dtype=int)[:, None], np.array(right, dtype=int)])
        return self.counted_among(pairs[pairs >= 0])

    def counted_among(self, pairs: Ints) -> Ints:
        return pairs[self.counted[pairs]]

    def mean(self, left: Sequence[int], right: Sequence[int], *, absolute: bool = False) -> Statistic:
        return self.mean_of(self.between(left, right), absolute=absolute)

    def mean_of(self, pairs: Ints, *, absolute: bool = False) -> Statistic:
        chosen = np.abs(self.values[pairs]) if absolute else self.values[pairs]
        values = chosen.mean(0) if len(pairs) else np.full(self.values.shape[1], np.nan)
        return Statistic(values, np.asarray(self.families[pairs].any(0)))

    def matrices(self, members: Sequence[int], resamples: slice = slice(None)) -> tuple[Floats, Bools]:
        """Resamples by members by members, and which cells are known. An unknown cell holds the mean of the known."""
        numbers = self.numbers[np.ix_(members, members)]
        known = (numbers >= 0) & self.counted[numbers]
        values = self.values[:, resamples]
        matrices = np.ascontiguousarray(values[numbers].transpose(2, 0, 1))
        matrices[:, ~known] = values[numbers[known]].mean(0)[:, None] if known.any() else 0
        matrices[:, numbers < 0] = 1
        return matrices, known
