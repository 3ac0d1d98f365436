"""Arithmetic on item matrices that reading needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchvalid.core.limits import check_grid
from benchvalid.core.options.duplicates import Duplicates
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.text import natural_key
from benchvalid.errors import InputError
from benchvalid.readers.rows import RERUNS
from benchvalid.readers.scores.reruns import settled


def model_means(totals: NDArray[Any], counts: NDArray[Any]) -> NDArray[np.float64]:
    """Each model's score: the mean over repeats, then over the items it has."""
    sums = (totals / np.maximum(counts, 1)).sum(axis=1, dtype=np.float64)
    taken = np.count_nonzero(counts, axis=1)
    means: NDArray[np.float64] = np.divide(sums, taken, out=np.full(len(sums), np.nan), where=taken > 0)
    return means


def with_families_in_name_order(matrix: ItemMatrix) -> ItemMatrix:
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


def join_matrices(
    benchmark: str, matrices: Sequence[ItemMatrix], origins: Sequence[str], duplicates: Duplicates
) -> tuple[ItemMatrix, list[str]]:
    """The union of models and items, and the cells that `duplicates` settled. An equal cell counts once."""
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
                f"{origins[owners[block][row, column]]} but {later[row, column]:g} in {origins[index]}. "
                f"Keep one. {RERUNS}"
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
