"""How does a candidate behave? Calibration, abstention and resource use, where the input has the columns for them."""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.transport.candidates import Candidate, Lineup
from benchvalid.audits.transport.design import without_controls
from benchvalid.core.check import Check
from benchvalid.core.layout import Table
from benchvalid.core.record import Record
from benchvalid.core.replies import ReplyOutcome
from benchvalid.core.scores import UNREADABLE
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.report.listings import declared_columns, saved
from benchvalid.stats.arrays import Floats, ratio, sum_by
from benchvalid.stats.resample import Estimate, Resamples
from benchvalid.stats.shares import rate_interval

_CONFIDENCE_BINS = 10


class Conduct(StrEnum):
    ABSTENTION_RATE = "abstention_rate"
    UNREADABLE_RATE = "unreadable_rate"
    ERRORED_RATE = "errored_rate"
    OVERCONFIDENCE = "overconfidence"
    BRIER = "brier"
    TOKENS = "tokens"
    SECONDS = "seconds"
    CALIBRATION_ERROR = "calibration_error"


class ConductRow(TableRow, table="conduct"):
    """One measure of a candidate's calibration, abstention or resource use."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    statistic: Annotated[Conduct, Header("Measure")]
    """What is measured."""
    estimate: Annotated[float, Header("Value")]
    """Its value. Tokens and seconds are means for one reply; the others are shares, or differences of shares."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""


_OVERCONFIDENCE = pl.col("confidence") - pl.col("score") / 100
_OUTCOMES_COUNTED = {
    Conduct.ABSTENTION_RATE: [ReplyOutcome.REFUSED.value],
    Conduct.UNREADABLE_RATE: list(UNREADABLE),
    Conduct.ERRORED_RATE: [ReplyOutcome.ERRORED.value],
}
_AVERAGED = {
    Conduct.OVERCONFIDENCE: _OVERCONFIDENCE,
    Conduct.BRIER: _OVERCONFIDENCE**2,
    Conduct.TOKENS: pl.col("tokens"),
    Conduct.SECONDS: pl.col("seconds"),
}


def run(lineup: Lineup, evidence: Evidence) -> None:
    evidence.put(ConductRow, (row for each in lineup.candidates for row in _rows(each, lineup.resamples)))


def _rows(candidate: Candidate, resamples: Resamples) -> list[ConductRow]:
    model, rows = candidate.model, without_controls(candidate.rows).filter(is_stress=False)
    estimates = [*_rates(rows, resamples), *_means(rows, resamples)]
    rated = rows.drop_nulls(["confidence", "score"])
    if rated.height:
        estimates.append((Conduct.CALIBRATION_ERROR, _calibration_error(rated, resamples)))
    return [ConductRow(model=model, statistic=statistic, **estimate.fields()) for statistic, estimate in estimates]


def _rates(rows: pl.DataFrame, resamples: Resamples) -> Iterator[tuple[Conduct, Estimate]]:
    known = rows.drop_nulls("outcome")
    if known.is_empty():
        return
    chances = _by_family(known, np.ones(known.height), resamples)
    for statistic, outcomes in _OUTCOMES_COUNTED.items():
        events = _by_family(known, known["outcome"].is_in(outcomes).to_numpy(), resamples)
        yield statistic, rate_interval(events, chances)


def _means(rows: pl.DataFrame, resamples: Resamples) -> Iterator[tuple[Conduct, Estimate]]:
    for statistic, value in _AVERAGED.items():
        known = rows.filter(value.is_not_null())
        if known.is_empty():
            continue
        totals = resamples.sums(_by_family(known, known.select(value).to_series().to_numpy(), resamples))
        lowest = -1 if statistic is Conduct.OVERCONFIDENCE else 0
        yield statistic, resamples.estimate(_per_row(totals, known, resamples), (lowest, math.inf))


def _calibration_error(rated: pl.DataFrame, resamples: Resamples) -> Estimate:
    """The gap between confidence and accuracy in each bin of confidence, averaged over rows.

    It is biased upward in small samples.
    """
    gaps = rated.select(_OVERCONFIDENCE).to_series().to_numpy()
    bins = np.minimum(rated["confidence"].to_numpy() * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    in_bin = bins == np.arange(_CONFIDENCE_BINS)[:, None]
    gap_by_bin = resamples.sums(_by_family(rated, in_bin * gaps, resamples))
    return resamples.estimate(_per_row(np.abs(gap_by_bin).sum(0), rated, resamples), (0, 1))


def _by_family(rows: pl.DataFrame, values: Floats, resamples: Resamples) -> Floats:
    return sum_by(rows["family_number"].to_numpy(), values, resamples.clusters)


def _per_row(totals: Floats, rows: pl.DataFrame, resamples: Resamples) -> Floats:
    return ratio(totals, resamples.sums(_by_family(rows, np.ones(rows.height), resamples)))


_NAMES = {
    Conduct.ABSTENTION_RATE: "Share of replies that abstain",
    Conduct.UNREADABLE_RATE: "Share of replies that are unreadable",
    Conduct.ERRORED_RATE: "Share of calls that failed",
    Conduct.OVERCONFIDENCE: "Confidence minus accuracy",
    Conduct.BRIER: "Brier score",
    Conduct.TOKENS: "Tokens for one reply",
    Conduct.SECONDS: "Seconds for one reply",
    Conduct.CALIBRATION_ERROR: "Calibration error",
}


def table(record: Record) -> Table | None:
    """It is folded under the profile's section."""
    title = "Calibration, abstention and resource use"
    return saved(record, ConductRow, title, lambda row: declared_columns(row) | {"Measure": _NAMES[row.statistic]})


CHECK = Check(run, [ConductRow])
