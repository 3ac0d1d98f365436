"""Does each benchmark measure anything at all? The screens that need item rows: noise, unreadable replies, refusals."""

import math
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.ranks import RankRow
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Screen
from benchvalid.audits.validity.common import or_nan
from benchvalid.audits.validity.inquiry import Screening
from benchvalid.audits.validity.panel import Panel
from benchvalid.core.check import Check
from benchvalid.core.findings import Outcome
from benchvalid.core.labels import BenchmarkLabel
from benchvalid.core.layout import Section
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import UNREADABLE, generator_for
from benchvalid.core.tables import Header, TableRow
from benchvalid.core.text import Interval, number
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import declared_columns, listed
from benchvalid.stats.ranks import spearman
from benchvalid.stats.resample import Estimate
from benchvalid.stats.traits import split_half

_FEWEST_ITEM_FAMILIES = 4
_NO_SPREAD = 1e-12
_NORMAL_95 = 1.96
_LOST_FREEDOM = 3
_ALMOST_ONE = 1 - 1e-9
_MOST_LINES = 15


class OutcomeRow(TableRow, table="outcomes"):
    """How far a benchmark's scores follow unreadable replies and refusals."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    unreadable: Annotated[float, Header("Unreadable", percent=True)]
    """The share of replies that are unparsed, empty or truncated."""
    parse_correlation: Annotated[float | None, Header("Correlation with readable replies")]
    """The rank correlation of models' scores with their share of readable replies."""
    refused: Annotated[float, Header("Refused", percent=True)]
    """The share of replies that are refusals."""
    refusal_correlation: Annotated[float | None, Header("Correlation with refusals")]
    """The rank correlation of models' scores with their share of refusals."""


_ADD_ITEMS = "Add items, or run `benchvalid items` to find the bad ones. {fate}"
UNRELIABLE = Outcome(
    "unreliable",
    "warning",
    "{names} is mostly noise: its split-half reliability is {reliability}.",
    _ADD_ITEMS,
    counts_against_claim=True,
)
NOISY = Outcome("noisy", "warning", "{names} is noisy: its split-half reliability is {reliability}.", _ADD_ITEMS)
MEASURES_FORMAT = Outcome(
    "format-compliance",
    "warning",
    "{names} measures following the format: {unreadable:.0%} of replies are unparsed, empty or truncated, and "
    "scores track the parse rate at {correlation}.",
    "Fix the prompt, token limit or parser. {fate}",
    counts_against_claim=True,
)
TRACKS_REFUSAL = Outcome(
    "tracks-refusal",
    "warning",
    "{names} is not about refusal, but its scores track the refusal rate at {correlation}: refusing counts {effect}.",
    "Report the score on answered items, with the refusal rate beside it.",
    counts_against_claim=True,
)


def decide_noise(reliability: float, *, least: float, caution: float) -> Outcome | None:
    if reliability < least:
        return UNRELIABLE
    if reliability < caution:
        return NOISY
    return None


def decide_measures_format(
    *, unreadable: float, with_parse_rate: float, max_unparsed: float, max_tracking: float
) -> bool:
    return unreadable > max_unparsed and abs(with_parse_rate) > max_tracking


def decide_tracks_refusal(with_refusal_rate: float, *, max_tracking: float, about_refusal: bool) -> bool:
    return abs(with_refusal_rate) > max_tracking and not about_refusal


def rank_correlation_interval(rho: float, families: int, fewest: int) -> Estimate:
    """On Fisher's scale, with Bonett and Wright's error, and with each family as one observation."""
    if math.isnan(rho) or families < max(fewest, _LOST_FREEDOM + 1):
        return Estimate(rho)
    centre = math.atanh(min(max(rho, -_ALMOST_ONE), _ALMOST_ONE))
    half = _NORMAL_95 * math.sqrt((1 + rho**2 / 2) / (families - _LOST_FREEDOM))
    return Estimate(rho, math.tanh(centre - half), math.tanh(centre + half))


def reliability_interval(reliability: float, families: int, fewest: int) -> Estimate:
    """The interval of the correlation between two halves, stepped up by Spearman-Brown."""
    halves = rank_correlation_interval(reliability / (2 - reliability), families, fewest)
    if not halves.has_interval:
        return Estimate(reliability)
    low = max(halves.low, 0)
    return Estimate(reliability, 2 * low / (1 + low), 2 * halves.high / (1 + halves.high))


def screen_reliability(screening: Screening) -> None:
    panel = screening.panel
    options = panel.options
    for name, matrix in screening.items.items():
        if len(matrix.models) < options.min_shared or matrix.families.max() + 1 < _FEWEST_ITEM_FAMILIES:
            continue
        weights = panel.model_weights[panel.rows_of(matrix.models)]
        reliability = split_half(matrix.means(), matrix.families, weights, generator_for(name, panel.seed))
        screening.reliabilities[name] = reliability
        if np.nanstd(panel.values[:, panel.names.index(name)]) < _NO_SPREAD:
            continue  # The screen of constant scores has the better words for this.
        failed = decide_noise(reliability, least=options.min_reliability, caution=options.caution_reliability)
        if failed is not None and not screening.is_out(name):
            screening.fail(name, failed, reliability=number(reliability))


def screen_outcomes(screening: Screening, replies: pl.DataFrame) -> None:
    panel = screening.panel
    outcome = pl.col("outcome")
    rates = (
        replies.filter(outcome != "errored", pl.col("model").is_in([label.model for label in panel.models]))
        .group_by("benchmark", "model", maintain_order=True)
        .agg(replies=pl.len(), unreadable=outcome.is_in(UNREADABLE).mean(), refused=(outcome == "refused").mean())
    )
    rows = []
    for column, label in enumerate(panel.benchmarks):
        by_model = rates.filter(benchmark=label.benchmark)
        if by_model.is_empty():
            continue
        rows.append(_outcome_row(panel, column, by_model))
        if not screening.is_out(label.benchmark):
            _judge_outcomes(screening, label, rows[-1])
    if rows:
        screening.put(OutcomeRow, rows)


def _outcome_row(panel: Panel, column: int, by_model: pl.DataFrame) -> OutcomeRow:
    models = panel.rows_of(by_model["model"].to_list())

    def correlation_with(rate: pl.Series) -> float:
        if len(models) < panel.options.min_shared:
            return np.nan
        return spearman(panel.values[models, column], rate.to_numpy(), panel.model_weights[models])

    return OutcomeRow(
        benchmark=panel.names[column],
        unreadable=float(np.average(by_model["unreadable"], weights=by_model["replies"])),
        parse_correlation=correlation_with(1 - by_model["unreadable"]),
        refused=float(np.average(by_model["refused"], weights=by_model["replies"])),
        refusal_correlation=correlation_with(by_model["refused"]),
    )


def _judge_outcomes(screening: Screening, label: BenchmarkLabel, row: OutcomeRow) -> None:
    options = screening.panel.options
    if decide_measures_format(
        unreadable=row.unreadable,
        with_parse_rate=or_nan(row.parse_correlation),
        max_unparsed=options.max_unparsed,
        max_tracking=options.max_tracking,
    ):
        correlation = number(row.parse_correlation)
        screening.fail(label.benchmark, MEASURES_FORMAT, OutcomeRow, unreadable=row.unreadable, correlation=correlation)
    with_refusal_rate = or_nan(row.refusal_correlation)
    about_refusal = "refus" in f"{label.concept} {label.benchmark}".lower()
    if decide_tracks_refusal(with_refusal_rate, max_tracking=options.max_tracking, about_refusal=about_refusal):
        screening.mark(label.benchmark, Screen.TRACKS_REFUSAL)
        effect = "in a model’s favour" if with_refusal_rate > 0 else "against a model"
        screening.findings.append(
            TRACKS_REFUSAL.about(label.benchmark, OutcomeRow, correlation=number(with_refusal_rate), effect=effect)
        )


def section(record: Record) -> Section | None:
    if not record.has(RankRow):  # That table is there wherever item rows were.
        return None
    options = record.settings_as(ValidityOptions)
    benchmarks = record.rows_of(BenchmarkRow)
    noisiest = sorted((row.reliability, row.benchmark) for row in benchmarks if row.reliability is not None)
    marks = [Mark(name, Interval(reliability)) for reliability, name in noisiest[:_MOST_LINES]]
    cuts = [options.min_reliability, options.caution_reliability]
    return Section(
        "Does each benchmark measure anything at all?",
        "How well one half of the items repeats the ranking of the other half, lowest first. At 1 the ranking is "
        f"free of item noise; under {options.min_reliability:g} it is mostly noise.",
        "A reliable score can reliably measure the wrong thing.",
        {"reliability": forest(marks, "Split-half reliability", rules=cuts, domain=(0, 1))},
        folded=[listed("Unreadable replies and refusals", record.rows_of(OutcomeRow), declared_columns)],
        evidence=[OutcomeRow.table],
    )


CHECK: Check[object] = Check(tables=[OutcomeRow], section=section, figures=["reliability"])
