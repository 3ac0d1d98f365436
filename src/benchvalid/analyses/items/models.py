"""Models whose run looks broken, or whose score is too good for them."""

from collections.abc import Sequence

import numpy as np

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.core.findings import Finding
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import count, listing
from benchvalid.stats.item_fit import far_above

_SMALLEST_EXCESS = 0.1
_FEWEST_ITEMS = 10


def model_evidence(grid: Grid, benchmarks: Sequence[Benchmark]) -> Evidence:
    rows: list[Row] = []
    for benchmark in benchmarks:
        took = (benchmark.matrix.counts > 0).sum(1)
        zero = (np.nansum(np.abs(benchmark.means), 1) == 0) & (took >= _FEWEST_ITEMS) & benchmark.higher_is_better
        rows += [
            {"model": benchmark.matrix.models[row], "benchmark": benchmark.name, "flag": "all-zero", "score": 0}
            for row in np.flatnonzero(zero)
        ]
    values = np.where(grid.scores.values == 0, np.nan, grid.scores.values)
    shares = [
        column
        for column, label in enumerate(grid.benchmarks)
        if label.higher_is_better and label.domain != "safety"
        if len(known := values[~np.isnan(values[:, column]), column]) and 0 < known.min() < known.max() <= 1
    ]
    scores = values[:, shares]
    predicted, excess = far_above(scores)
    for row, column in sorted(
        np.argwhere((excess > 0) & (scores - predicted > _SMALLEST_EXCESS)).tolist(), key=lambda at: -excess[*at]
    ):
        names = {"model": grid.scores.models[row], "benchmark": grid.scores.benchmarks[shares[column]]}
        rows.append(names | {"flag": "far-above", "score": scores[row, column], "predicted": predicted[row, column]})
    findings = []
    for name in dict.fromkeys(row["benchmark"] for row in rows):
        own = [row for row in rows if row["benchmark"] == name]
        if zeros := [row["model"] for row in own if row["flag"] == "all-zero"]:
            message = f"On {name}, every item is 0 for {count(len(zeros), 'model')}: {listing(zeros, 3)}."
            remedy = "Read their replies: a broken run or parser is likelier than no ability at all."
            findings.append(Finding("all-zero", "alert", name, message, remedy))
        if high := [row for row in own if row["flag"] == "far-above"]:
            each = listing((f"{row['model']} ({row['score']:.0%}, not {row['predicted']:.0%})" for row in high), 3)
            message = f"On {name}, the score is far above what other benchmarks predict for {each}."
            remedy = "That is a leak or a specialist; fresh items tell the two apart."
            findings.append(Finding("far-above", "alert", name, message, remedy))
    if np.isnan(predicted).all():
        message = "No check for leaks: it needs 10 models that share three capability benchmarks scored from 0 to 1."
        findings.append(Finding("not-run", "info", "leak check", message, "Add the models' other scores."))
    return Evidence(
        {"model_flags": frame(rows, model=str, benchmark=str, flag=str, score=float, predicted=float)}, findings
    )
