"""Do two benchmarks' items measure one ability or two?"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from benchvalid.analyses.validity.panel import CORRELATION, Panel, Statistic
from benchvalid.analyses.validity.trait_findings import trait_findings
from benchvalid.core.parallel import fan_out
from benchvalid.core.scores import ItemMatrix, generator_for
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import defined
from benchvalid.stats.arrays import Floats, Ints, mean_of_defined
from benchvalid.stats.holdout import Comparison, Split, compare, held_out_cells
from benchvalid.stats.resample import Estimate, Resamples, clusters_needed
from benchvalid.stats.traits import Ability, Measured, latent_correlation, latent_estimate

_LATENT = ("latent_r", "latent_low", "latent_high")
_FEWEST_ITEMS, _FEWEST_TO_HALVE = 5, 20
_CELLS_PER_TASK = 400_000
Pair = tuple[int, int]


@dataclass(frozen=True, eq=False)
class _Fitted:
    split: Split
    ability: Ability
    converged: bool
    halves: Estimate
    """The latent correlation of the two sets of items that differ most."""


def trait_evidence(panel: Panel, matrices: Mapping[str, ItemMatrix], reversed_concepts: list[str]) -> Evidence:
    options = panel.options
    usable = {
        column: matrix
        for column, name in enumerate(panel.names)
        if (matrix := matrices.get(name)) and matrix.binary and len(matrix.items) >= _FEWEST_ITEMS and matrix.models
    }
    weights, tasks = panel.weights(panel.jackknife), []
    for column, matrix in usable.items():
        label, rows = panel.benchmarks[column], panel.rows_of(matrix.models)
        flipped = label.higher_is_better == (label.concept in reversed_concepts)
        context = (rows, panel.family, weights, panel.jackknife, generator_for(label.benchmark, options.seed))
        tasks.append(partial(_fit, matrix, flipped, *context))
    fitted = dict(zip(usable, fan_out(tasks, "Fitting benchmarks", options.jobs, options.scheduler), strict=True))
    comparisons = _compare_pairs(panel, {column: each.split for column, each in fitted.items()})
    pairs, statistics = [], {}
    for (a, b), comparison in comparisons.items():
        shared = np.intersect1d(fitted[a].split.models, fitted[b].split.models)
        measured = np.flatnonzero(~np.isnan(fitted[a].ability.value + fitted[b].ability.value))
        r, shrink = latent_correlation(fitted[a].ability, fitted[b].ability, weights)
        delta, latent = (
            Statistic(values, np.bincount(panel.family[rows], minlength=panel.families) > 0)
            for values, rows in ((comparison.delta_auc, shared), (r, measured))
        )
        statistics[a, b] = delta, latent, shrink
        result = latent_estimate(panel.jackknife, r, shrink, families := int(latent.families.sum()))
        pairs.append(
            {"a": panel.names[a], "b": panel.names[b], "models": len(shared), **_estimate(panel, delta).row()}
            | dict(zip(_LATENT, result, strict=True))
            | (_verdict(result, options.one_trait_at, families) if comparison.converged else {})
            | {"slope_ratio": math.tan(comparison.angle), "converged": comparison.converged, "steps": comparison.steps}
        )
    fits = [_fit_row(panel, column, usable[column], each) for column, each in fitted.items()]
    latent_columns = dict.fromkeys(_LATENT, float)
    concepts, domains = _means(panel, statistics)
    tables = {
        "item_pairs": frame(
            pairs, a=str, b=str, **ESTIMATE, **latent_columns, verdict=str, models=int, families_needed=int,
            slope_ratio=float, converged=bool, steps=int,
        ),
        "item_concepts": frame(concepts, a=str, b=str, pairs=int, **ESTIMATE, **latent_columns),
        "item_domains": frame(domains, a=str, b=str, concepts=str, pairs=int, **ESTIMATE, **latent_columns),
        "item_fits": frame(fits, benchmark=str, models=int, items=int, converged=bool, **ESTIMATE, verdict=str),
    }  # fmt: skip
    return Evidence(tables, trait_findings(panel, matrices, tables))


def _fit(
    matrix: ItemMatrix,
    flipped: bool,
    rows: Ints,
    family: Ints,
    weights: Floats,
    jackknife: Resamples,
    generator: np.random.Generator,
) -> _Fitted:
    passes, trials = matrix.counts - matrix.totals if flipped else matrix.totals, matrix.counts
    group = np.asarray(jackknife.deleted_in)[family[rows]]
    split = Split.of(passes, trials, held_out_cells(trials.shape, generator), rows, group, jackknife.size)
    measured = Measured.of(passes, trials, matrix.families)
    families, halves = np.unique(family[rows][~np.isnan(measured.ability.value)]), Estimate()
    if matrix.families.max() + 1 >= _FEWEST_TO_HALVE and len(families) >= 2 * jackknife.fewest:
        # Items split on some families are judged on the others, so that chance patterns cannot pass for a trait.
        first = np.isin(family[rows], generator.permutation(families)[::2])
        folds = [latent_correlation(*measured.halves(learn, generator), weights[rows]) for learn in (first, ~first)]
        r, shrink = (folds[0][0] + folds[1][0]) / 2, (folds[0][1] + folds[1][1]) / 2
        halves = latent_estimate(jackknife, r, shrink, len(families))
    return _Fitted(split, measured.ability.placed(rows, len(family)), measured.converged, halves)


def _compare_pairs(panel: Panel, splits: Mapping[int, Split]) -> dict[Pair, Comparison]:
    """A task takes all pairs between two blocks of benchmarks, so that little data travels for much work."""
    options = panel.options
    largest = max((split.training.trials.size for split in splits.values()), default=1)
    per_block = max(1, min(6, _CELLS_PER_TASK // largest))
    block = {column: place // per_block for place, column in enumerate(splits)}
    batches: dict[Pair, dict[Pair, tuple[Split, Split]]] = defaultdict(dict)
    for a, b in combinations(splits, 2):
        if panel.rho.shared[panel.rho.numbers[a, b]] >= options.min_shared:
            batches[block[a], block[b]][a, b] = splits[a], splits[b]
    tasks = [partial(_compare_all, batch, not options.paper) for batch in batches.values()]
    answers = fan_out(tasks, "Fitting pairs", options.jobs, options.scheduler)
    return dict(sorted((entry for answer in answers for entry in answer.items()), key=lambda entry: entry[0]))


def _compare_all(batch: Mapping[Pair, tuple[Split, Split]], slopes: bool) -> dict[Pair, Comparison]:
    return {pair: compare(*splits, slopes=slopes) for pair, splits in batch.items()}


def _estimate(panel: Panel, statistic: Statistic) -> Estimate:
    """Delta AUC is like a variance, and has a long upper tail."""
    result = panel.jackknife.intervals(statistic.values, clusters=statistic.families.sum(), skewed=True)
    return Estimate(*result.clip(*CORRELATION).tolist())


def _verdict(r: Estimate, cut: float, families: int) -> Row:
    if not defined(r.low):
        return {}
    if r.low > cut or r.high < -cut:
        return {"verdict": "one-trait"}
    if -cut < r.low and r.high < cut:
        return {"verdict": "separate"}
    return {"verdict": "undecided", "families_needed": clusters_needed(r, math.copysign(cut, r.estimate), families)}


def _fit_row(panel: Panel, column: int, matrix: ItemMatrix, fitted: _Fitted) -> Row:
    r, cut = fitted.halves, panel.options.one_trait_at
    verdict = "several" if r.high < cut else "none found" if r.low > cut else "undecided" if defined(r.low) else None
    row = {"benchmark": panel.names[column], "models": len(matrix.models), "items": len(matrix.items)}
    return row | {"converged": fitted.converged and fitted.split.fit.converged, **r.row(), "verdict": verdict}


def _means(panel: Panel, statistics: Mapping[Pair, tuple[Statistic, Statistic, float]]) -> tuple[list[Row], list[Row]]:
    concepts: dict[tuple[str, ...], list[Pair]] = defaultdict(list)
    domains: dict[tuple[str, ...], list[Pair]] = defaultdict(list)
    for pair in statistics:
        a, b = (panel.benchmarks[column] for column in pair)
        if a.concept and b.concept:
            relation = "same" if a.concept == b.concept else "different"
            concepts[tuple(sorted((a.concept, b.concept), key=list(panel.concepts).index))].append(pair)
            domains["all", "all", relation].append(pair)
            if a.domain and b.domain:
                domains[*sorted((a.domain, b.domain)), relation].append(pair)

    def row(names: tuple[str, ...], members: list[Pair]) -> Row:
        deltas, correlations, shrinks = zip(*(statistics[pair] for pair in members), strict=True)
        delta, mean = (
            _estimate(panel, panel.average(deltas, panel.jackknife)),
            panel.average(correlations, panel.jackknife),
        )
        shrink = float(mean_of_defined(np.array(shrinks)))
        latent = latent_estimate(panel.jackknife, mean.values, shrink, int(mean.families.sum()))
        labels = dict(zip(("a", "b", "concepts"), names, strict=False))
        return labels | {"pairs": len(members), **delta.row(), **dict(zip(_LATENT, latent, strict=True))}

    return [row(*entry) for entry in sorted(concepts.items())], [row(*entry) for entry in sorted(domains.items())]
