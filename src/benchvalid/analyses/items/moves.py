"""How scores and ranks move when the items are repaired."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.keys import corrected_scores
from benchvalid.core.findings import Finding
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import count, listing, number
from benchvalid.stats.arrays import Floats, mean_of_defined
from benchvalid.stats.ranks import places

_CHANGES = {"without-flagged": "Without the flagged items", "corrected-keys": "With your corrected keys"}


def move_evidence(benchmarks: Sequence[Benchmark], keys: pl.DataFrame | None) -> Evidence:
    rows: list[Row] = []
    findings = []
    for benchmark in benchmarks:
        for change, after in _repaired(benchmark, keys):
            both = np.column_stack([benchmark.scores, after])
            ranks = places(both.round(9) * (1 if benchmark.higher_is_better else -1))
            own = [
                {"benchmark": benchmark.name, "change": change, "model": benchmark.matrix.models[row]}
                | dict(zip(("score", "new_score", "rank", "new_rank"), (*both[row], *ranks[row]), strict=True))
                for row in np.argsort(ranks[:, 0], kind="stable")
                if not np.isnan(after[row])
            ]
            rows += own
            findings += [_finding(benchmark.name, change, own)] if own else []
    table = frame(rows, benchmark=str, change=str, model=str, score=float, new_score=float, rank=float, new_rank=float)
    return Evidence({"moves": table}, findings)


def _repaired(benchmark: Benchmark, keys: pl.DataFrame | None) -> Iterator[tuple[str, Floats]]:
    if keys is not None and (own := keys.filter(benchmark=benchmark.name)).height:
        yield "corrected-keys", corrected_scores(benchmark, own)
    if benchmark.reasons:
        yield (
            "without-flagged",
            mean_of_defined(np.delete(benchmark.means, list(benchmark.reasons), 1).astype(float), 1),
        )


def _finding(name: str, change: str, rows: list[Row]) -> Finding:
    shifts = [abs(row["rank"] - row["new_rank"]) for row in rows]
    largest = max((row["new_score"] - row["score"] for row in rows), key=abs)
    size = (
        f"{number(100 * largest, 1, signed=True)} points"
        if abs(rows[0]["score"]) <= 1
        else number(largest, signed=True)
    )
    before, after = (
        [r["model"] for r in rows if r[key] == min(row[key] for row in rows)] for key in ("rank", "new_rank")
    )
    moved = sum(shift > 0 for shift in shifts)
    ranks = f"the rank changes for {count(moved, 'model')}, by up to {max(shifts):g}" if moved else "no rank changes"
    dethroned = not set(before) & set(after)
    leader = f" First place passes from {listing(before, 2)} to {listing(after, 2)}." if dethroned else ""
    message = f"{_CHANGES[change]}, scores on {name} move by up to {size} and {ranks}.{leader}"
    return Finding(change, "alert" if dethroned else "result", name, message)
