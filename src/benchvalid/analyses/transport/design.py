"""One candidate's scores, by condition and item family."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from benchvalid.core.conditions import AVAILABLE, BLOCKED, CELLS
from benchvalid.stats.arrays import Floats
from benchvalid.stats.resample import Estimate
from benchvalid.stats.shares import share_interval

FEWEST_FAMILIES = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """Points by item family, NaN for a family that the condition lacks."""

    values: Floats
    rows: int

    @classmethod
    def of(cls, rows: pl.DataFrame, families: int) -> Self:
        """Repeats average into items, items into interfaces, and those into the family."""
        means = rows
        for keys in (["family", "interface", "task", "item"], ["family", "interface"], ["family"]):
            means = means.group_by(keys, maintain_order=True).agg(pl.col("score").mean())
        values = np.full(families, np.nan)
        values[means["family"].to_numpy()] = means["score"].to_numpy()
        return cls(values, rows.height)

    @cached_property
    def known(self) -> Floats:
        return np.asarray(self.values[~np.isnan(self.values)])

    @property
    def mean(self) -> float:
        return float(self.known.mean())

    def interval(self, level: float = 0.95, times: float = 1) -> Estimate:
        if len(self.known) * times < FEWEST_FAMILIES:
            return Estimate(self.mean)
        _, low, high = share_interval(self.known / 100, self.rows, level=level, times=times)
        return Estimate(self.mean, 100 * low, 100 * high)


@dataclass(frozen=True, eq=False)
class Design:
    """The operating conditions. With several altered interfaces, B and D pool them and `altered` keeps them apart."""

    cells: Mapping[str, Sample]
    altered: Mapping[str, Mapping[str, Sample]]
    """Cells B and D under each altered interface."""

    @classmethod
    def of(cls, rows: pl.DataFrame, families: int) -> Self:
        """Absent cells are left out."""

        def cells(part: pl.DataFrame) -> dict[str, Sample]:
            chosen = {name: part.filter(shortcut=level, familiar=familiar) for name, (level, familiar) in CELLS.items()}
            return {name: Sample.of(own, families) for name, own in chosen.items() if own.height}

        interfaces = rows.filter(~pl.col("familiar")).partition_by("interface", maintain_order=True)
        return cls(cells(rows), {part["interface"][0]: cells(part) for part in interfaces})

    @property
    def complete(self) -> bool:
        return len(self.cells) == 4 and all(len(cells) == 2 for cells in self.altered.values())

    @cached_property
    def blocked(self) -> dict[str, Sample]:
        """The conditions that set the floor."""
        found = {"C": self.cells["C"]} if "C" in self.cells else {}
        return found | {self.label("D", name): cells["D"] for name, cells in self.altered.items() if "D" in cells}

    @property
    def worst(self) -> Sample:
        return min(self.blocked.values(), key=lambda sample: sample.mean)

    def floor(self, level: float = 0.95) -> Estimate:
        intervals = [sample.interval(level) for sample in self.blocked.values()]
        return Estimate(*np.min(intervals, axis=0).tolist()) if intervals else Estimate()

    def label(self, name: str, interface: str) -> str:
        return f"{name} under {interface}" if len(self.altered) > 1 and name != "A-C" else name


def absent_cells(rows: pl.DataFrame, interfaces: Sequence[str], familiar: str) -> list[str]:
    present = set(rows.select("shortcut", "interface").unique().rows())
    names = {condition: name for name, condition in CELLS.items()}
    return [
        f"{names[level, interface == familiar]} (shortcut {level}, interface {interface})"
        for level in (AVAILABLE, BLOCKED)
        for interface in interfaces
        if (level, interface) not in present
    ]
