"""The profile that comes before any average: task families, hard minimums, use weights and conduct."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from benchvalid.analyses.transport.design import Design
from benchvalid.analyses.transport.verdict import REFUTING_TAIL, judge
from benchvalid.core.findings import Finding
from benchvalid.core.options.transport import Thresholds, by_task
from benchvalid.core.scores import UNREADABLE
from benchvalid.core.tables import Row
from benchvalid.core.text import listing, resolve, stated
from benchvalid.errors import InputError
from benchvalid.stats.arrays import ratio, sum_by
from benchvalid.stats.resample import Resamples
from benchvalid.stats.shares import rate_interval


@dataclass(frozen=True)
class TaskRules:
    minimums: Mapping[str, float]
    weights: Mapping[str, float]
    rule: str

    @classmethod
    def of(cls, options: Thresholds, tasks: Sequence[str]) -> Self:
        def resolved(entries: list[str], option: str, most: float) -> dict[str, float]:
            given = by_task(entries, option, most)
            every = dict.fromkeys(tasks, given.pop("")) if "" in given else {}
            return every | {resolve(name, tasks, option=option, what="operating task"): n for name, n in given.items()}

        weights = resolved(options.weight, "--weight", 1e9)
        if weights and (set(tasks) - set(weights) or not sum(weights.values())):
            raise InputError(f"--weight: give each of {listing(tasks, 12)} a weight, and one of them above 0.")
        total = sum(weights.values())
        shares = {task: weights[task] / total if weights else 1 / len(tasks) for task in tasks}
        listed = ", ".join(f"{task} {share:.0%}" for task, share in shares.items())
        rule = f"use weights: {listed}" if weights else "every task family weighs the same"
        return cls(resolved(options.minimum, "--minimum", 100), shares, rule)


def task_rows(
    designs: Mapping[str, Design], rules: TaskRules, options: Thresholds, *, engaged: bool, obstacles: Sequence[str]
) -> list[Row]:
    """Each task family's floor and verdict, worst first. `designs` has every task, also those without scores."""
    rows = []
    for task, design in designs.items():
        row: Row = {"task": task, "weight": rules.weights[task], "minimum": rules.minimums.get(task)}
        row |= design.floor().row() | {"canonical": design.cells["A"].mean if "A" in design.cells else None}
        row["item_families"] = min((len(cell.known) for cell in design.cells.values()), default=0)
        if options.floor is not None and options.tolerance is not None:
            row["verdict"] = judge(
                design, options.floor, options.tolerance, engaged=engaged, obstacles=obstacles
            ).verdict
        if row["minimum"] is not None:
            met = design.complete and design.floor(0.9).low >= row["minimum"]
            failed = design.floor(1 - 2 * REFUTING_TAIL).high < row["minimum"]
            row["status"] = "met" if met else "failed" if failed else "undecided"
        rows.append(row)
    rows.sort(key=lambda row: math.inf if math.isnan(row["estimate"]) else row["estimate"])
    return [row | {"worst": place == 0} for place, row in enumerate(rows)]


def task_findings(model: str, rows: list[Row]) -> Iterator[Finding]:
    for row in rows:
        if row["minimum"] is not None and row["estimate"] < row["minimum"]:
            verb = "fails" if row["status"] == "failed" else "may fail"
            message = f"{model} {verb} the hard minimum of {row['minimum']:g} on {row['task']}: {stated(row, 1)}."
            yield Finding("minimum-missed", "alert", model, message, "No average can make up for this.")
    if len(rows) > 1:
        refuted = [row["task"] for row in rows if row.get("verdict") == "refuted"]
        message = f"The worst task family for {model} is {rows[0]['task']}, with a floor of {stated(rows[0], 1)}."
        if 0 < len(refuted) < len(rows):
            message += f" Transport is refuted on {listing(refuted)}."
        yield Finding("worst-task", "alert" if 0 < len(refuted) < len(rows) else "result", model, message)


def average_rows(designs: Mapping[str, Design], rules: TaskRules, resamples: Resamples) -> Iterator[Row]:
    if not all(design.complete for design in designs.values()):
        return
    each = {
        "canonical": [resamples.means(design.cells["A"].values) for design in designs.values()],
        "floor": [resamples.means(design.worst.values) for design in designs.values()],
    }
    for measure, statistics in each.items():
        mean = np.array([rules.weights[task] for task in designs]) @ np.array(statistics)
        yield {"measure": measure, **resamples.estimate(mean, (0, 100)).row(), "rule": rules.rule}


def conduct_rows(rows: pl.DataFrame, resamples: Resamples) -> Iterator[Row]:
    """Calibration, abstention and resource use, where the columns exist."""
    size = resamples.clusters
    if (told := rows.drop_nulls("outcome")).height:
        family = told["family"].to_numpy()
        for name, kinds in (("abstention", ("refused",)), ("unreadable", UNREADABLE), ("errored", ("errored",))):
            events = sum_by(family, told["outcome"].is_in(kinds).to_numpy(), size)
            yield {
                "statistic": f"{name}_rate",
                **rate_interval(events, sum_by(family, np.ones(len(family)), size)).row(),
            }
    gap = pl.col("confidence") - pl.col("score") / 100
    for name, value in (
        ("overconfidence", gap),
        ("brier", gap**2),
        ("tokens", pl.col("tokens")),
        ("seconds", pl.col("seconds")),
    ):
        family, values = (each.to_numpy() for each in rows.select("family", value=value).drop_nulls())
        if len(values):
            total, count = (sum_by(family, each, size) for each in (values, np.ones(len(values))))
            mean = ratio(resamples.sums(total), resamples.sums(count))
            yield {
                "statistic": name,
                **resamples.estimate(mean, (-1 if name == "overconfidence" else 0, math.inf)).row(),
            }
    if (rated := rows.drop_nulls(["confidence", "score"])).height:
        family, gaps = rated["family"].to_numpy(), rated.select(gap).to_series().to_numpy()
        bins = np.minimum(rated["confidence"].to_numpy() * 10, 9).astype(int) == np.arange(10)[:, None]
        error = np.abs(resamples.sums(sum_by(family, bins * gaps, size))).sum(0)
        error = ratio(error, resamples.sums(sum_by(family, np.ones(len(gaps)), size)))
        yield {"statistic": "calibration_error", **resamples.estimate(error, (0, 1)).row()}
