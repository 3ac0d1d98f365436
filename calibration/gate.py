"""The exit status of `compare` itself, with subtasks, slices and the overall test, on simulated item scores."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

import benchvalid
from calibration.harness import Rate, covered, rates

REPLICATES = 400
SMALL_DROP = 1.5
"""In points, on every benchmark."""
_DIFFICULTY_SPREAD = 1.5
_SHARED_LUCK = 0.6
"""The share of items on which two checkpoints answer alike for reasons other than their skill."""


class Suite(NamedTuple):
    sizes: tuple[int, ...] = (500,) * 10
    subtasks: int = 1
    """Of the first benchmark."""
    slices: int = 1
    saturated: int = 0
    """How many of the last benchmarks both models nearly always pass."""
    totals: bool = False


SUITES = {
    "Ten of 500 items": Suite(),
    "Five, from 30 to 3,000 items": Suite((3000, 1000, 400, 150, 30)),
    "Ten, one with 57 subtasks": Suite((2850, *(500,) * 9), subtasks=57),
    "Ten, in 5 slices": Suite(slices=5),
    "Ten, of which 3 are saturated": Suite(saturated=3),
    "Ten totals of 2,000 items": Suite((2000,) * 10, totals=True),
}


def simulate(random, suite, drop):
    frames = []
    for number, size in enumerate(suite.sizes):
        ease = 6 if number >= len(suite.sizes) - suite.saturated else random.uniform(-1, 1.5)
        chance = expit(random.normal(ease, _DIFFICULTY_SPREAD, size))
        luck = random.random(size)
        # Totals are tested as if unpaired, so independent luck is their hardest case.
        is_shared = random.random(size) < (0 if suite.totals else _SHARED_LUCK)
        passed = {
            "old": luck < chance,
            "new": np.where(is_shared, luck, random.random(size)) < chance * (1 - drop / 100 / chance.mean()),
        }
        items = np.arange(size)
        names = [f"b{number}_{item % suite.subtasks}" for item in items] if number == 0 else f"b{number}"
        about = {"benchmark": names, "item": items, "topic": items % suite.slices}
        frames += [pl.DataFrame({"model": model, **about, "score": 1.0 * scores}) for model, scores in passed.items()]
    rows = pl.concat(frames)
    if suite.totals:
        return rows.group_by("model", "benchmark", maintain_order=True).agg(pl.mean("score"), n=pl.len())
    return rows


def gate(random, suite, drop):
    parts = [f"b0_{subtask}" for subtask in range(suite.subtasks)]
    labels = pl.DataFrame({"benchmark": parts, "parent": "b0", "higher_is_better": True})
    by = "topic" if suite.slices > 1 else None
    return benchvalid.compare(simulate(random, suite, drop), baseline="old", candidate="new", benchmarks=labels, by=by)


def replicate(seed, suite):
    random = np.random.default_rng(seed)
    alike, dropped = gate(random, suite, 0), gate(random, suite, SMALL_DROP)
    return {
        "False alarm": alike.settings["exit_status"] != 0,
        "A benchmark is `worse`": "worse" in dropped.tables["gaps"].filter(pl.col("parent").is_null())["verdict"],
        "`worse` overall": dropped.tables["overall"]["verdict"][0] == "worse",
        "Exit 1": dropped.settings["exit_status"] == 1,
        "Coverage": covered(dropped.tables["overall"], -SMALL_DROP),
    }


def run(replicates, jobs):
    targets = {"False alarm": (0, 0.05), "Coverage": (0.92, 1)}
    rows = []
    for name, suite in SUITES.items():
        found = rates(replicate, replicates, jobs, suite)
        rows.append({"Benchmarks": name, **{what: Rate(rate, targets.get(what)) for what, rate in found.items()}})
    return {f"The gate as a whole, with equal models and with a drop of {SMALL_DROP} points on every benchmark": rows}
