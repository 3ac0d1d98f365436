"""Would the leaderboard change with other items from the same source?"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.tables import ESTIMATE, Evidence, estimate_in
from benchvalid.core.text import count, listing, stated
from benchvalid.stats.arrays import ratio, sum_by
from benchvalid.stats.ranks import rank_intervals
from benchvalid.stats.resample import Resamples

DRAWS = 1000


def rank_evidence(matrices: Mapping[str, ItemMatrix], lower_is_better: frozenset[str], seed: int) -> Evidence:
    """The table `ranks`, from a bootstrap of item families. `behind` is the paired gap to the leader."""
    bootstrap = lru_cache(1)(lambda families: Resamples.bootstrap(families, DRAWS, seed=seed))
    tables = [
        _ranks(name, matrix, bootstrap(int(matrix.families.max()) + 1), -1 if name in lower_is_better else 1)
        for name, matrix in matrices.items()
        if matrix.counts.any()
    ]
    if not tables:
        return Evidence()
    return Evidence({"ranks": pl.concat(tables)}, _findings(tables))


def _ranks(name: str, matrix: ItemMatrix, resamples: Resamples, sign: int) -> pl.DataFrame:
    taken = np.flatnonzero(matrix.counts.any(1))
    totals, counts = (
        resamples.sums(sum_by(matrix.families, values[taken], resamples.clusters))
        for values in (np.nan_to_num(matrix.means()), matrix.counts > 0)
    )
    scores = sign * ratio(totals, counts).round(7)
    rank = rank_intervals(resamples, scores)
    behind = resamples.intervals(scores[scores[:, 0].argmax()] - scores)
    columns = {"benchmark": name, "model": [matrix.models[row] for row in taken], "score": sign * scores[:, 0]}
    numbers = dict(zip([*ESTIMATE, "behind", "behind_low", "behind_high"], [*rank.T, *behind.T], strict=True))
    return pl.DataFrame(columns | numbers).fill_nan(None).sort("estimate", maintain_order=True)


def _findings(tables: list[pl.DataFrame]) -> list[Finding]:
    leads: dict[bool, dict[str, str]] = {True: {}, False: {}}
    for table in tables:
        if table.height > 1 and table["behind_low"][1] is not None:
            first, second = table.head(2).to_dicts()
            gap = estimate_in(second, "behind")
            points = stated(gap, 1, scale=100, unit=" points") if 0 <= first["score"] <= 1 else stated(gap)
            clear = bool((table["behind_low"][1:] > 0).all())
            leads[clear][first["benchmark"]] = f"{first['model']} leads {second['model']} by {points}"
    findings = []
    for clear, code, upshot, remedy in (
        (False, "lead-within-noise", "could change with other items", "Treat the leaders as tied, or add items."),
        (True, "lead-clear", "survives resampling the items", "That says nothing of other prompts or shortcuts."),
    ):
        if names := list(leads[clear]):
            where = listing(names) if len(names) < 4 else count(len(names), "benchmark")
            example = f". On {names[0]}," if len(names) > 1 else ":"
            message = f"First place {upshot} on {where}{example} {leads[clear][names[0]]}."
            findings.append(Finding(code, "result", ", ".join(names), message, remedy))
    return findings
