"""Numbers that stand where a score is missing.

Codes such as -999 and -1 must go before anything is averaged. A 0 may stand for a run that failed or was never made.

Without a declared range, a negative code is missing if the benchmark has no other negative score and is not named as a
signed measure, or else if it is far from the other scores. 999 and above must be far out too, so a rating of 999 stays.
99 is missing only as a rare item score among small grades.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
import polars as pl

from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.metric import Scale
from benchvalid.core.scores import Scores
from benchvalid.core.text import count, listing, name_key
from benchvalid.readers.implausible.common import resolution, standings
from benchvalid.readers.metrics.words import has_no_top
from benchvalid.stats.arrays import Bools, Floats

_NINES = (99.0, 999.0, 999.9, 999.99, 9999.0, 99999.0, 999999.0, 9999999.0)
CODES = (-1.0, -9.0, -100.0, *_NINES, *(-nines for nines in _NINES))
_SIGNED = re.compile(
    r"(?<![a-z])(rewards?|z|corr|correlation|spearman|pearson|kappa|mcc|delta|diff|gain|log\W?(prob|lik)\w*)(?![a-z])",
    re.IGNORECASE,
)
"""Names of measures that may be negative."""
_FAR = 3
"""A code is far out when it is this many times the largest other score."""
_TOP_GRADE = 10
_RARE = 0.1
"""Beside passes and failures, -1 may be a loss or a penalty. Those are more frequent than this."""
_IS_SUSPECT = pl.col("score").is_in(CODES)

Ranges = Mapping[str, Scale] | None
"""By name key, the ends that the user gave. None for a command that takes no benchmarks table."""

_PEERS = 8
_FEWEST_PEERS = 3
_WELL_ABOVE = 0.1
"""As a share of the top score, or of 1."""
_FEWEST_ITEMS_RIGHT = 20
_FEWEST_STEPS = 6
"""Where a score counts a few trials, 0 is just the next step down."""
_SPREADS = 3
_SPREADS_IF_WEAKEST = 5
"""How many of their own standard deviations the peers' median must be from 0."""

MISSING_MARKS = Outcome(
    "missing-marks",
    "warning",
    "Read {many} as missing, since a code stands in place of a score: {cells}.",
    "Leave such cells blank.{or_declare}",
    doubts_input=True,
)
MINUS_ONE = Outcome(
    "minus-one",
    "warning",
    "-1 was read as a score on {benchmarks}, as for a loss or a penalty.",
    "If it means missing, leave it blank.{or_declare}",
    doubts_input=True,
)
LIKELY_NOT_RUN = Outcome(
    "likely-not-run",
    "warning",
    "0 likely means not run, or a failed run, in {many} where like models score far more: {cells}.",
    "A 0 is read as a score. Leave the cell blank if its benchmark was not run.",
    doubts_input=True,
)


class _Reading(Enum):
    SCORE = auto()
    CODE = auto()
    EITHER = auto()


@dataclass
class _Totals:
    """The whole table's totals, which speak for a column that shows too little."""

    cells: pl.DataFrame

    @cached_property
    def plain_scores(self) -> Floats:
        return self.cells.filter(~_IS_SUSPECT)["score"].to_numpy()

    @cached_property
    def reach_minus_one(self) -> bool:
        """Whether several columns run down to -1 through true negative scores, as those corrected for chance do."""
        score = pl.col("score")
        reaches = (score.min() == -1) & score.is_between(-1, 0, "none").any()
        return bool(self.cells.group_by("benchmark").agg(reaches)["score"].sum() > 1)


def without_sentinels(rows: pl.DataFrame, ranges: Ranges = None) -> tuple[pl.DataFrame, list[Finding]]:
    """Rows of `model, benchmark, score`, and perhaps `item` and `scorer`, with null in place of each code."""
    if not rows.select(_IS_SUSPECT.any()).item():
        return rows, []
    optional = [name if name in rows else pl.lit(None, pl.String).alias(name) for name in ("item", "scorer")]
    cells = rows.select("model", "benchmark", "score", *optional).with_row_index().drop_nulls(["model", "score"])
    cells = cells.with_columns(is_total=pl.col("item").is_null())
    totals = _Totals(cells.filter("is_total"))
    scale = ("benchmark", "scorer", "is_total")
    coded, unclear = [], []
    for own in cells.filter(_IS_SUSPECT.any().over(scale)).partition_by(scale):
        name = own["benchmark"][0]
        for value in own.filter(_IS_SUSPECT)["score"].unique().sort():
            reading = _reading(value, own, totals, (ranges or {}).get(name_key(name), Scale()))
            if reading is _Reading.CODE:
                coded.append(own.filter(score=value))
            elif reading is _Reading.EITHER:
                unclear.append(name)
    findings = list(_about_unclear(unclear, ranges))
    if not coded:
        return rows, findings
    codes = pl.concat(coded).sort("index")
    blanked = rows["score"].clone().scatter(codes["index"], None)
    return rows.with_columns(blanked), [_about_codes(codes, ranges), *findings]


def blank_sentinels(
    grid: Floats, models: pl.Series, columns: Sequence[str], ranges: Ranges, items_of: str | None = None
) -> list[Finding]:
    """Put NaN in place of each code in a grid. Its columns are benchmarks, or else the items of one."""
    if not np.isin(grid, CODES).any():
        return []
    down, across = np.nonzero(~np.isnan(grid))
    names = pl.Series(columns).gather(across)
    labels = {"benchmark": names} if items_of is None else {"benchmark": items_of, "item": names}
    rows = pl.DataFrame({"model": models.gather(down), "score": grid[down, across], **labels})
    rows, findings = without_sentinels(rows, ranges)
    grid[down, across] = rows["score"].to_numpy()
    return findings


def _reading(value: float, own: pl.DataFrame, totals: _Totals, declared: Scale) -> _Reading:
    """What one of `CODES` stands for among a benchmark's `own` cells."""
    end = declared.low if value < 0 else declared.high
    if end is not None:
        is_outside = value < end if value < 0 else value > end
        return _Reading.CODE if is_outside else _Reading.SCORE
    others = own.filter(~_IS_SUSPECT)["score"].to_numpy()
    if own["is_total"][0] and not len(others):  # As in a table of one model, whose other columns show the scale.
        others = totals.plain_scores
    if value > 0:
        return _Reading.CODE if _is_a_high_code(value, own, others) else _Reading.SCORE
    return _negative_reading(value, own, others, totals)


def _is_a_high_code(value: float, own: pl.DataFrame, others: Floats) -> bool:
    largest = float(np.abs(others).max(initial=0))
    if value == 99:  # Anywhere but among grades, it is a percentage.
        return not own["is_total"][0] and largest <= _TOP_GRADE and _usual_share(own, value) < _RARE
    return value > _FAR * largest and not (has_no_top(own["benchmark"][0]) and value < 1000)


def _negative_reading(value: float, own: pl.DataFrame, others: Floats, totals: _Totals) -> _Reading:
    largest = np.abs(others).max(initial=0)
    if (others < 0).any() or _SIGNED.search(own["benchmark"][0]):
        return _Reading.CODE if -value > _FAR * max(largest, 100) else _Reading.SCORE
    if value != -1:
        return _Reading.CODE
    if _may_be_a_loss(own, others):
        return _Reading.EITHER
    return _Reading.SCORE if largest <= 1 and totals.reach_minus_one else _Reading.CODE


def _may_be_a_loss(own: pl.DataFrame, others: Floats) -> bool:
    """Whether -1 may be the third outcome beside a tie and a win, or the penalty for a wrong answer."""
    gains = np.unique(others[others != 0])
    largest_gain = 1 if own["is_total"][0] else _TOP_GRADE
    if len(gains) != 1 or gains[0] not in range(largest_gain + 1):
        return False
    return _usual_share(own, -1) >= min(_RARE, _usual_share(own, 0))


def _usual_share(own: pl.DataFrame, value: float) -> float:
    """The median model's share of cells with this value, as one model's run may have failed whole."""
    shares = own.group_by("model").agg((pl.col("score") == value).mean())
    return float(np.median(shares["score"].to_numpy()))


def _about_codes(codes: pl.DataFrame, ranges: Ranges) -> Finding:
    cells = codes.group_by("model", "benchmark", "score", maintain_order=True).agg(pl.col("item").drop_nulls())
    named = [
        f"{model} on {benchmark} ({code:g}{f' at {listing(items, 3)}' if items else ''})"
        for model, benchmark, code, items in cells.iter_rows()
    ]
    many = count(codes.height, "cell")
    return MISSING_MARKS.about(codes["benchmark"], many=many, cells=listing(named), or_declare=_or_declare(ranges))


def _about_unclear(benchmarks: Sequence[str], ranges: Ranges) -> Iterator[Finding]:
    if benchmarks:
        yield MINUS_ONE.about(benchmarks, benchmarks=listing(dict.fromkeys(benchmarks)), or_declare=_or_declare(ranges))


def _or_declare(ranges: Ranges) -> str:
    return "" if ranges is None else " If they are scores, give --benchmarks a table of benchmark, min and max."


def zero_findings(scores: Scores) -> Iterator[Finding]:
    """The zeros stay scores, since a model can truly collapse, and a gate must then see it."""
    is_zero = (scores.values == 0) & ~(scores.values < 0).any(0)
    if not is_zero.any():
        return
    standing = standings(np.where(is_zero, np.nan, scores.values))
    cells = []
    for column in np.flatnonzero(is_zero.any(0) & ((scores.values > 0).sum(0) >= _FEWEST_PEERS)):
        name, written = scores.benchmarks[column], scores.values[:, column]
        shares = written / max(np.nanmax(written), 1)
        items = len(scores.items[name].items) if name in scores.items else None
        rows = np.flatnonzero(is_zero[:, column])
        peers, is_weakest = _peers(shares[shares > 0], standing[shares > 0, column], standing[rows, column])
        is_far = _far_from_zero(peers, is_weakest, resolution(shares), items)
        for row, usual in zip(rows[is_far], np.median(peers, 1)[is_far], strict=True):
            cells.append((usual, name, f"{scores.models[row]} on {name}"))
    if cells:
        cells.sort(key=lambda cell: -cell[0])
        many, examples = count(len(cells), "cell"), listing((cell for *_, cell in cells), 4)
        yield LIKELY_NOT_RUN.about((name for _, name, _ in cells), many=many, cells=examples)


def _peers(others: Floats, their_standing: Floats, own_standing: Floats) -> tuple[Floats, Bools]:
    """For each model, the scores of those nearest in standing. One with few below it gets the lowest scores."""
    size = min(_PEERS, len(others))
    order = np.argsort(their_standing, kind="stable")
    behind = np.searchsorted(their_standing[order], own_standing, side="right")
    is_weakest = (behind < _FEWEST_PEERS) | np.isnan(own_standing)
    first = np.clip(behind - size // 2, 0, len(others) - size)
    nearest = others[order][first[:, None] + np.arange(size)]
    return np.where(is_weakest[:, None], np.sort(others)[:size], nearest), is_weakest


def _far_from_zero(peers: Floats, is_weakest: Bools, step: float, items: int | None) -> Bools:
    """`peers` has a row of scores for each model that scored 0."""
    lowest, lowish, usual = np.quantile(peers, [0, 0.25, 0.5], axis=1)
    spreads = np.where(is_weakest, _SPREADS_IF_WEAKEST, _SPREADS)
    is_far = (lowest >= max(_WELL_ABOVE, _FEWEST_STEPS * step)) & (usual >= spreads * peers.std(1, ddof=1))
    if items is None:
        return np.asarray(is_far)
    # Not one right of many items is telling, however the peers vary.
    return np.asarray((lowish * items >= _FEWEST_ITEMS_RIGHT) & np.where(is_weakest, is_far, usual >= _WELL_ABOVE))
