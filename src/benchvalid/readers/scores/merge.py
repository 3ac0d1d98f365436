"""Joining scores from several places, by model, benchmark and item.

Under --duplicates, wide tables are averaged within each file first, and long tables count as later than wide ones.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchvalid.core.findings import Finding
from benchvalid.core.items import Item
from benchvalid.core.limits import check_grid
from benchvalid.core.metric import joined_metric
from benchvalid.core.options import Duplicates
from benchvalid.core.scores import ItemMatrix, Scores
from benchvalid.core.text import listing, name_key, natural_key
from benchvalid.errors import InputError
from benchvalid.readers.agents import joined_agents
from benchvalid.readers.rows import RERUNS, settled, settled_finding

TOLERANCE = 1e-6
"""Relative difference up to which two scores are one, as after a trip through single precision."""
Fact = TypeVar("Fact")
NO_SCORES = Scores((), (), np.empty((0, 0)))
"""The start of a part that holds only findings, or facts about the models."""


@dataclass(frozen=True, eq=False)
class Part:
    scores: Scores
    place: Callable[[int, int], str]
    """Where the value at a row and column of the scores was written."""

    @classmethod
    def of(cls, scores: Scores) -> Self:
        return cls(scores, lambda model, benchmark: _origin(scores))


class _Spellings(dict[str, str]):
    """The first spelling of each name."""

    def __call__(self, name: str) -> str:
        return self.setdefault(name_key(name), name)


def differ(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Where both are present and not the same."""
    return np.abs(first - second) > TOLERANCE * np.abs(first)


class ConflictError(InputError):
    """Two different scores for one thing."""


def conflict(subject: str, values: tuple[float, float], places: tuple[str, str], remedy: str = "") -> ConflictError:
    return ConflictError(
        f"Conflicting duplicates: {subject} is {values[0]:.8g} at {places[0]} but {values[1]:.8g} at {places[1]}. "
        + (remedy or "Keep one, or give them different names.")
        + f" {RERUNS}"
    )


def merge_scores(parts: Iterable[Scores], duplicates: Duplicates = "refuse") -> Scores:
    """One grid from several. Equal duplicates count once; `duplicates` settles those that differ."""
    return merge_parts([Part.of(scores) for scores in parts], duplicates)


def merge_parts(parts: Sequence[Part], duplicates: Duplicates = "refuse") -> Scores:
    model, benchmark = _Spellings(), _Spellings()
    parts = [Part(_respelled(part.scores, model, benchmark), part.place) for part in parts]
    all_scores = [part.scores for part in parts]
    models = {name: n for n, name in enumerate(model.values())}
    benchmarks = {name: n for n, name in enumerate(benchmark.values())}
    items, clashed_items = {}, []
    for name, matrices in _gathered(all_scores, lambda scores: scores.items, benchmark).items():
        matrix, cells = _join_matrices(name, matrices, duplicates)
        items[name] = _with_families_in_name_order(matrix)
        clashed_items += cells
    values, clashed = _join_values(parts, models, benchmarks, items, duplicates)
    agents = _gathered(all_scores, lambda scores: scores.agents, model)
    joined = Scores(
        tuple(models),
        tuple(benchmarks),
        values,
        items,
        _join_rows([scores.replies for scores in all_scores]),
        _agreed("family", _gathered(all_scores, lambda scores: scores.families, model)),
        _agreed("release date", _gathered(all_scores, lambda scores: scores.release_dates, model)),
        agents=joined_agents({name: [agent for _, agent in said] for name, said in agents.items()}),
        trials=_join_rows([scores.trials for scores in all_scores]),
    )
    clashed += clashed_items
    return _with_notes(joined, all_scores, benchmark, [settled_finding(clashed, duplicates)] if clashed else [])


def _with_notes(joined: Scores, all_scores: Sequence[Scores], benchmark: _Spellings, reruns: list[Finding]) -> Scores:
    """All that the parts say beside their numbers."""
    metrics = _gathered(all_scores, lambda scores: scores.metrics, benchmark)
    texts = _gathered(all_scores, lambda scores: scores.texts, benchmark)
    left_out = {name: reason for scores in all_scores for name, reason in scores.left_out.items()}
    return replace(
        joined,
        metrics={name: joined_metric([metric for _, metric in said]) for name, said in metrics.items()},
        texts={name: _first_texts(said) for name, said in texts.items()},
        left_out={name: reason for name, reason in left_out.items() if name_key(name) not in benchmark},
        findings=(*dict.fromkeys(finding for scores in all_scores for finding in scores.findings), *reruns),
        sources=tuple(dict.fromkeys(source for scores in all_scores for source in scores.sources)),
    )


def _gathered(
    all_scores: Sequence[Scores], facts: Callable[[Scores], Mapping[str, Fact]], known: _Spellings
) -> dict[str, list[tuple[Scores, Fact]]]:
    """By model or benchmark, each part that says something of it, with what it says."""
    gathered: dict[str, list[tuple[Scores, Fact]]] = {}
    for scores in all_scores:
        for name, fact in facts(scores).items():
            if name_key(name) in known:
                gathered.setdefault(known(name), []).append((scores, fact))
    return gathered


def _agreed(what: str, said: Mapping[str, Sequence[tuple[Scores, Fact]]]) -> dict[str, Fact]:
    for name, ((first, earlier), *others) in said.items():
        for scores, fact in others:
            if name_key(str(earlier)) != name_key(str(fact)):
                raise InputError(
                    f"The {what} of {name} is '{earlier}' in {_origin(first)} but '{fact}' in {_origin(scores)}. "
                    "Keep one."
                )
    return {name: facts[0][1] for name, facts in said.items()}


def _first_texts(said: Sequence[tuple[Scores, Mapping[str, Item]]]) -> dict[str, Item]:
    """An item that several parts spell out keeps its first text."""
    known: dict[str, Item] = {}
    for _, items in said:
        known |= {key: item for key, item in items.items() if key not in known}
    return known


def _origin(scores: Scores) -> str:
    return listing((source.name for source in scores.sources), 3) or "the item rows"


def _respelled(scores: Scores, model: _Spellings, benchmark: _Spellings) -> Scores:
    models, benchmarks = tuple(map(model, scores.models)), tuple(map(benchmark, scores.benchmarks))
    if (models, benchmarks) == (scores.models, scores.benchmarks):
        return scores
    items = {benchmark(name): replace(m, models=tuple(map(model, m.models))) for name, m in scores.items.items()}
    names = pl.col("model").replace(scores.models, models), pl.col("benchmark").replace(scores.benchmarks, benchmarks)
    replies, trials = (None if rows is None else rows.with_columns(names) for rows in (scores.replies, scores.trials))
    return replace(scores, models=models, benchmarks=benchmarks, items=items, replies=replies, trials=trials)


def _join_values(
    parts: Sequence[Part],
    models: Mapping[str, int],
    benchmarks: Mapping[str, int],
    items: Mapping[str, ItemMatrix],
    duplicates: Duplicates,
) -> tuple[NDArray[np.float64], list[str]]:
    check_grid("The files together", len(models), len(benchmarks), "benchmarks")
    values = np.full((len(models), len(benchmarks)), np.nan)
    owners = np.zeros(values.shape, np.intp)
    seen = np.zeros(values.shape, np.intp)
    clashed: list[str] = []
    for index, part in enumerate(parts):
        rows = np.array([models[name] for name in part.scores.models], np.intp)
        for column, name in enumerate(part.scores.benchmarks):
            cells = rows, benchmarks[name]
            known, given = values[cells], _with_all_items(part.scores, column, items.get(name))
            clashes = np.flatnonzero(differ(known, given))
            clashed += [f"{part.scores.models[row]} on {name}" for row in clashes]
            if len(clashes) and duplicates == "refuse":
                row = int(clashes[0])
                who, other = part.scores.models[row], parts[owners[cells][row]]
                earlier = other.place(other.scores.models.index(who), other.scores.benchmarks.index(name))
                raise conflict(f"{who} on {name}", (known[row], given[row]), (earlier, part.place(row, column)))
            values[cells] = settled(known, given, seen[cells], duplicates)
            seen[cells] += ~np.isnan(given)
            owners[cells] = np.where(np.isnan(known), index, owners[cells])
    return values, clashed


def _with_all_items(scores: Scores, column: int, joined: ItemMatrix | None) -> NDArray[np.float64]:
    """A column of scores, averaged again for each model that has other items or reruns elsewhere."""
    values, own = scores.values[:, column].copy(), scores.items.get(scores.benchmarks[column])
    if own is None or joined is None or own is joined:
        return values
    rows = [joined.models.index(name) for name in own.models]
    means = model_means(joined.totals[rows], joined.counts[rows])
    more = joined.counts[rows].sum(axis=1) != own.counts.sum(axis=1)
    for row in np.flatnonzero(more | differ(model_means(own.totals, own.counts), means)):
        values[scores.models.index(own.models[row])] = means[row]
    return values


def _join_rows(given: Sequence[pl.DataFrame | None]) -> pl.DataFrame | None:
    """A reply or a trial given in two places counts once, while repeats within one place all stay."""
    frames = [frame for frame in given if frame is not None]
    if len(frames) < 2:
        return frames[0] if frames else None
    keys = ["model", "benchmark", "item"]
    joined = pl.concat([frame.with_columns(part=pl.lit(n)) for n, frame in enumerate(frames)], how="diagonal")
    scored = pl.col("score").count().over(*keys, "part")
    best = pl.col("part").get(pl.col("scored").arg_max()).over(keys)
    return joined.with_columns(scored=scored).filter(pl.col("part") == best).drop("part", "scored")


def model_means(totals: NDArray[Any], counts: NDArray[Any]) -> NDArray[np.float64]:
    """Each model's score: the mean over repeats, then over the items it has."""
    sums = (totals / np.maximum(counts, 1)).sum(axis=1, dtype=np.float64)
    taken = np.count_nonzero(counts, axis=1)
    means: NDArray[np.float64] = np.divide(sums, taken, out=np.full(len(sums), np.nan), where=taken > 0)
    return means


def _with_families_in_name_order(matrix: ItemMatrix) -> ItemMatrix:
    """Number the item families by their first item's name, so that no resample depends on the order of the rows."""
    by_name = sorted(range(len(matrix.items)), key=lambda item: natural_key(matrix.items[item]))
    _, first_seen = np.unique(matrix.families[by_name], return_index=True)
    numbers = first_seen.argsort().argsort()
    return replace(matrix, families=numbers[matrix.families])


def _positions(groups: Sequence[Sequence[str]]) -> dict[str, int]:
    """Each distinct name's position, in order of appearance."""
    distinct = dict.fromkeys(name for group in groups for name in group)
    return {name: position for position, name in enumerate(distinct)}


def _link_families(families: NDArray[np.intp], part: ItemMatrix, columns: NDArray[np.intp]) -> None:
    """Join, in place, the families of items that share one in `part`. `columns` places its items."""
    for family in np.flatnonzero(np.bincount(part.families) > 1):
        linked = families[columns[part.families == family]]
        if linked.min() != linked.max():
            families[np.isin(families, linked)] = linked.min()


def _join_matrices(
    benchmark: str, given_in: Sequence[tuple[Scores, ItemMatrix]], duplicates: Duplicates
) -> tuple[ItemMatrix, list[str]]:
    """The union of models and items, and the cells that `duplicates` settled. An equal cell counts once."""
    holders, matrices = zip(*given_in, strict=True)
    if len(matrices) == 1:
        return matrices[0], []
    models = _positions([part.models for part in matrices])
    items = _positions([part.items for part in matrices])
    check_grid(benchmark, len(models), len(items), "items")
    totals = np.zeros((len(models), len(items)), np.float32)
    counts = np.zeros(totals.shape, np.uint16)
    owners = np.zeros(totals.shape, np.int32)
    seen = np.zeros(totals.shape, np.uint16)
    families = np.arange(len(items))
    clashed: list[str] = []
    for index, part in enumerate(matrices):
        columns = np.array([items[name] for name in part.items], np.intp)
        block = np.ix_(np.array([models[name] for name in part.models], np.intp), columns)
        known, given = counts[block] > 0, part.counts > 0
        earlier, later = totals[block] / np.maximum(counts[block], 1), part.means()
        differing = known & given & ~np.isclose(earlier, later)
        clashes = np.argwhere(differing)
        clashed += [f"{part.models[row]} on {benchmark}, item {part.items[column]}" for row, column in clashes]
        if len(clashes) and duplicates == "refuse":
            row, column = clashes[0]
            raise InputError(
                f"{part.models[row]} on {benchmark}, item {part.items[column]} is {earlier[row, column]:g} in "
                f"{_origin(holders[owners[block][row, column]])} but {later[row, column]:g} in "
                f"{_origin(holders[index])}. Keep one. {RERUNS}"
            )
        fresh = part.counts > counts[block]
        totals[block] = np.where(fresh, part.totals, totals[block])
        counts[block] = np.where(fresh, part.counts, counts[block])
        owners[block] = np.where(fresh, index, owners[block])
        if len(clashes):
            chosen = settled(earlier.astype(float), later.astype(float), seen[block].astype(np.intp), duplicates)
            totals[block] = np.where(differing, chosen * counts[block], totals[block])
        seen[block] += given
        _link_families(families, part, columns)
    numbered = np.unique(families, return_inverse=True)[1]
    binary = all(part.binary for part in matrices) and bool((totals == totals.round()).all())
    return ItemMatrix(tuple(models), tuple(items), totals, counts, numbered, binary), clashed
