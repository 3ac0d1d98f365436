"""How far scores spread across interfaces, and whether ranks hold."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchvalid.analyses.transport.design import Sample
from benchvalid.core.findings import Finding
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, number
from benchvalid.stats.arrays import Floats, mean_of_defined
from benchvalid.stats.ranks import places, spearman_pairs


def interface_evidence(rows: pl.DataFrame, families: int) -> Evidence:
    """With no `families` the rows are totals, and each task is a leaderboard of its own."""
    keys = ["shortcut"] if families else ["shortcut", "task"]
    scores: list[Row] = []
    if families:
        for part in rows.partition_by("model", "shortcut", "interface", maintain_order=True):
            labels = part.select("model", "shortcut", "interface", stress=pl.col("stress").all()).row(0, named=True)
            scores.append(labels | Sample.of(part, families).interval().row())
    else:
        means = rows.group_by("model", *keys, "interface", maintain_order=True)
        scores = means.agg(pl.col("stress").all(), estimate=pl.col("score").mean()).to_dicts()
    table = frame(scores, model=str, shortcut=str, task=str, interface=str, stress=bool, **ESTIMATE)
    spreads: list[Row] = []
    agreements: list[Row] = []
    for part in table.filter(~pl.col("stress")).partition_by(keys, maintain_order=True):
        models, names = (part[name].unique(maintain_order=True).to_list() for name in ("model", "interface"))
        if len(names) < 2:
            continue
        values = np.full((len(models), len(names)), np.nan)
        at = [
            part[name].cast(pl.Enum(own)).to_physical().to_numpy()
            for name, own in (("model", models), ("interface", names))
        ]
        values[*at] = part["estimate"].to_numpy()
        where = part.select("shortcut", "task").row(0, named=True)
        spreads += [where | row for row in _spreads(values, models, names)]
        agreements += [where | _agreement(values, models)] * (len(models) > 1)
    tables = {
        "interfaces": table,
        "spread": frame(
            spreads, model=str, shortcut=str, task=str, interfaces=int, lowest=float, highest=float, spread=float,
            worst=str, best=str, best_rank=float, worst_rank=float,
        ),
        "rank_agreement": frame(
            agreements, shortcut=str, task=str, interfaces=int, mean_rho=float, least_rho=float, leaders=int,
            ranks_hold=bool,
        ),
    }  # fmt: skip
    return Evidence(tables, list(_findings(spreads, agreements)))


def _spreads(values: Floats, models: list[str], names: list[str]) -> Iterator[Row]:
    ranks = places(values.round(9))
    for model, own, rank in zip(models, values, ranks, strict=True):
        low, high = int(np.nanargmin(own)), int(np.nanargmax(own))
        if (taken := np.count_nonzero(~np.isnan(own))) > 1:
            yield {
                "model": model, "interfaces": taken, "lowest": own[low], "highest": own[high],
                "spread": own[high] - own[low], "worst": names[low], "best": names[high],
                "best_rank": np.nanmin(rank), "worst_rank": np.nanmax(rank),
            }  # fmt: skip


def _agreement(values: Floats, models: list[str]) -> Row:
    values = values.round(9)
    rho = spearman_pairs(values, np.ones((len(models), 1)))[:, 0]
    first = {tuple(np.flatnonzero(column == np.nanmax(column))) for column in values.T}
    swapped = any(((gaps := values - own) > 0).any(1) @ (gaps < 0).any(1) for own in values)
    row = {"interfaces": values.shape[1], "mean_rho": mean_of_defined(rho), "least_rho": np.fmin.reduce(rho)}
    return row | {"leaders": len({model for tied in first for model in tied}), "ranks_hold": not swapped}


def _findings(spreads: list[Row], agreements: list[Row]) -> Iterator[Finding]:
    def place(row: Row) -> str:
        return (f" on {row['task']}" if row["task"] else "") + (
            f" with the shortcut {row['shortcut']}" if row["shortcut"] else ""
        )

    if spreads:
        widest = max(spreads, key=lambda row: row["spread"])
        message = (
            f"Across {count(widest['interfaces'], 'interface')}, the median spread of a score is "
            f"{number(float(np.median([row['spread'] for row in spreads])), 1)} points. The widest is {widest['model']}"
            f"{place(widest)}, from {number(widest['lowest'], 1)} ({widest['worst']}) to "
            f"{number(widest['highest'], 1)} ({widest['best']})."
        )
        yield Finding(
            "interface-spread", "result", widest["model"], message, "Report the range, not one prompt's score."
        )
    for row in agreements:
        message = f"The order of candidates{place(row)} is the same under every interface."
        if not row["ranks_hold"]:
            message = (
                f"The order of candidates{place(row)} changes with the interface: rankings correlate at "
                f"{number(float(row['mean_rho']))} on average, and first place goes to "
                f"{count(row['leaders'], 'candidate')}."
            )
        yield Finding("interface-ranks", "result", row["task"] or row["shortcut"] or "interfaces", message)
