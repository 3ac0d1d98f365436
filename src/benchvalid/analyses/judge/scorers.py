"""How far scorers agree on the same replies, and what swapping them does to scores and ranks."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, defined, number, stated
from benchvalid.stats.agreement import kappa
from benchvalid.stats.arrays import codes, sum_by
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.ranks import places
from benchvalid.stats.resample import Resamples

_REPLY = ["model", "benchmark", "item", "repeat"]
_MOST_CATEGORIES = 11
SOUND_KAPPA = 0.6


def scorer_evidence(scores: pl.DataFrame | None) -> Evidence:
    agreement: list[Row] = []
    swaps: list[Row] = []
    findings: list[Finding] = []
    parts = (
        {}
        if scores is None
        else {part["scorer"][0]: part for part in scores.partition_by("scorer", maintain_order=True)}
    )
    for a, b in combinations(sorted(parts), 2):
        other = parts[b].select(*_REPLY, other="score")
        both = parts[a].join(other, _REPLY, nulls_equal=True, maintain_order="left")
        if both.height:
            agreement.append({"a": a, "b": b, **_agreement(both)})
            own = [
                {"a": a, "b": b, **row}
                for part in both.partition_by("benchmark", maintain_order=True)
                for row in _swaps(part)
            ]
            swaps += own
            findings += _findings(agreement[-1], own)
    tables = {"agreement": frame(agreement, a=str, b=str, items=int, **ESTIMATE, same=float, cut=float, verdict=str)}
    if swaps:
        numbers = dict.fromkeys(("score_a", "score_b", "rank_a", "rank_b"), float)
        tables["swaps"] = frame(swaps, a=str, b=str, benchmark=str, model=str, **numbers, **ESTIMATE, p_holm=float)
    return Evidence(tables, findings)


def _agreement(both: pl.DataFrame) -> Row:
    marks, cut = both.select("score", "other").to_numpy(), None
    if len(np.unique(marks)) > _MOST_CATEGORIES:
        # Kappa needs categories, so a graded score counts as high or low.
        marks = marks >= (cut := float(marks.max() + marks.min()) / 2)
    item = both.select(pl.struct("benchmark", "item").rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()
    resamples, categories = Resamples.leave_one_out(item.max() + 1), codes(marks.ravel()).reshape(-1, 2)
    result = resamples.estimate(kappa(categories[:, 0], categories[:, 1], item, resamples), (-1, 1))
    verdict = "passed" if result.low >= SOUND_KAPPA else "failed" if result.high < SOUND_KAPPA else "undecided"
    return {
        "items": both.height,
        **result.row(),
        "same": (marks[:, 0] == marks[:, 1]).mean(),
        "cut": cut,
        "verdict": verdict,
    }


def _swaps(both: pl.DataFrame) -> list[Row]:
    """Each model's score under b minus its score under a, on the replies that both scored."""
    rows = []
    for own in both.partition_by("model", maintain_order=True):
        item = codes(own["item"].to_list())
        resamples = Resamples.leave_one_out(item.max() + 1)
        first, second = sum_by(item, own.select("score", "other").to_numpy().T, resamples.clusters) / np.bincount(item)
        change = resamples.means(second - first)
        p = 2 * min(resamples.p_above_zero(change), resamples.p_above_zero(-change))
        names = own.select("benchmark", "model").row(0, named=True)
        rows.append(
            names | {"score_a": first.mean(), "score_b": second.mean(), "p": p, **resamples.estimate(change).row()}
        )
    ranks = places(np.array([[row["score_a"], row["score_b"]] for row in rows]).round(9))
    adjusted = holm(np.array([row["p"] for row in rows]))
    return [row | {"rank_a": a, "rank_b": b, "p_holm": p} for row, (a, b), p in zip(rows, ranks, adjusted, strict=True)]


def _findings(row: Row, swaps: list[Row]) -> Iterator[Finding]:
    subject = f"{row['a']}, {row['b']}"
    halved = f", cut at {row['cut']:g}" if row["cut"] is not None else ""
    message = (
        f"{row['a']} and {row['b']} agree on {row['same']:.0%} of {count(row['items'], 'reply')}{halved}: "
        f"kappa is {stated(row)}."
    )
    remedy = "" if row["verdict"] == "passed" else "Read the replies on which they differ."
    yield Finding("scorer-agreement", "alert" if row["verdict"] == "failed" else "result", subject, message, remedy)
    largest = max(swaps, key=lambda swap: abs(swap["estimate"]))
    shares = max(max(swap["score_a"], swap["score_b"]) for swap in swaps) <= 1
    size = stated(largest, 1, signed=True, scale=100, unit=" points") if shares else stated(largest, signed=True)
    moved = sum(swap["rank_a"] != swap["rank_b"] for swap in swaps)
    real = any(defined(swap["p_holm"]) and swap["p_holm"] < 0.05 for swap in swaps)
    message = (
        f"Swapping {row['a']} for {row['b']} moves a score by up to {size} ({largest['model']} on "
        f"{largest['benchmark']}), and changes {number(moved, 0)} of {count(len(swaps), 'rank')}."
    )
    yield Finding(
        "scorer-swap",
        "alert" if real and moved else "result",
        subject,
        message,
        "Name the scorer beside the score." * real,
    )
